"""The threaded code under ThreadSanitizer, whose report fails any command."""

import random

import pytest
from support.archives import conda_package, publish, wheel
from support.large import FILES
from support.paths import THREAD_SANITIZED
from support.tiny import BULKY


@pytest.fixture
def user(user):
    user.program = THREAD_SANITIZED
    return user


@pytest.fixture(scope="module")
def blocks():
    """Enough for several blocks of bzip2."""
    return bytes(random.Random(3).choices(b"abcdefgh", k=5_000_000))


def test_two_archives_decode_on_all_cores(user, tiny, tmp_path, blocks):
    packages = [conda_package(tmp_path, name, "1", {name: blocks}, old_style=True) for name in "ab"]
    matrices = tiny.write_matrices(tmp_path / "m", *packages)
    tiny.install_offline(user, "--matrices", matrices, "--from", tmp_path)
    assert (user.prefix() / "a").read_bytes() == (user.prefix() / "b").read_bytes() == blocks


def test_a_damaged_block_stops_the_other_threads(user, tiny, tmp_path, blocks):
    entry = conda_package(tmp_path, "a", "1", {"a": blocks}, old_style=True)
    data = bytearray((tmp_path / entry["file"]).read_bytes())
    data[len(data) // 2] ^= 1
    entry = publish(tmp_path / entry["file"], data, {"a": blocks}, **entry)
    options = ["--matrices", tiny.write_matrices(tmp_path / "m", entry), "--from", tmp_path]
    assert "bzip2" in tiny.install_offline(user, *options, "--json", status=1).error["message"]


def test_a_large_wheel_is_unpacked_as_it_arrives_and_placed_by_several_threads(large):
    large.add(lambda at: wheel(at, "large", "1", FILES))
    large.server.faults[large.file] = ["cut"]
    large.install()
    assert not large.stored("archives").exists()
    large.assert_as_from_a_file()


def test_a_large_bzip2_is_decoded_on_all_cores_as_it_arrives(large):
    large.add(lambda at: conda_package(at, "large", "1", FILES, old_style=True))
    large.server.faults[large.file] = ["cut"]
    large.install()
    assert not large.stored("archives").exists()
    large.assert_as_from_a_file()


def test_downloads_that_fail_resume_and_finish(user, tiny, mirror):
    mirror.faults[BULKY] = ["cut", "corrupt", "corrupt"]
    tiny.install(user, "--mirror", mirror.url, "-v", status=1)
    tiny.install(user, "--mirror", mirror.url, "-v")
    tiny.install(user, "--offline", "-n", "warm")
    assert user.run(user.prefix("warm") / "bin/bulky").out == "hello from a wheel\n"
