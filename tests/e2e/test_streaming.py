"""A large archive is unpacked as it arrives. The result is that of unpacking it afterwards."""

import io
import signal
import zipfile

import pytest
from support.archives import Link, conda_package, publish, wheel
from support.large import FILES, NOISE
from support.tiny import SITE_PACKAGES
from support.user import wait_until


class Pipe(io.BytesIO):
    """zipfile then writes each entry's sizes after its data."""

    def seek(self, *_):
        raise OSError


def rewritten(entry, folder, output=io.BytesIO, method=None, zip64=False, change=None):
    """The same files in a ZIP of another form. `change` may edit the directory."""
    buffer = output()
    with zipfile.ZipFile(folder / entry["file"]) as old, zipfile.ZipFile(buffer, "w") as new:
        new.writestr("large/", "")
        for member in old.infolist():
            content = old.read(member)
            member.compress_type = member.compress_type if method is None else method
            with new.open(member, "w", force_zip64=zip64) as file:
                file.write(content)
        if change:
            change(new.filelist)
    return publish(folder / entry["file"], buffer.getvalue(), {}, **entry) | {
        "unpacked_size": entry["unpacked_size"]
    }


def large_wheel(folder, **form):
    entry = wheel(folder, "large", "1", FILES)
    return rewritten(entry, folder, **form) if form else entry


def large_conda(folder):
    return conda_package(folder, "large", "1", FILES | {"large/link": Link("tool")})


def large_bzip2(folder):
    return conda_package(folder, "large", "1", FILES | {"large/link": Link("tool")}, old_style=True)


IN_ORDER = {
    "wheel": large_wheel,
    "conda": large_conda,
    "conda in bzip2": large_bzip2,
    "stored": lambda at: large_wheel(at, method=zipfile.ZIP_STORED),
    "sizes after the data": lambda at: large_wheel(at, output=Pipe),
    "zip64": lambda at: large_wheel(at, zip64=True),
}


@pytest.mark.parametrize("form", IN_ORDER)
def test_it_is_fetched_once_and_only_its_files_are_kept(user, tiny, large, form):
    large.add(IN_ORDER[form])
    large.install()
    assert large.requests() == [0]
    assert not large.stored("archives").exists()
    assert not large.stored("partial").exists()
    tool = user.prefix() / ("" if "conda" in form else SITE_PACKAGES) / "large/tool"
    assert user.run(tool).out == "ran\n"
    tiny.install(user, "--matrices", large.matrices, "--offline", "-n", "second")
    large.assert_as_from_a_file()


OUT_OF_ORDER = {
    "an entry is deleted": lambda members: members.pop(-1),
    "the order differs": lambda members: members.reverse(),
}


@pytest.mark.parametrize("form", OUT_OF_ORDER)
def test_a_directory_that_differs_from_the_entries_wins(large, form):
    large.add(lambda at: large_wheel(at, change=OUT_OF_ORDER[form]))
    large.install()
    assert large.stored("archives").exists()
    large.assert_as_from_a_file()


def test_a_link_that_only_the_directory_shows_is_not_taken_for_a_file(user, large):
    def change(members):
        members[-1].external_attr = 0o120777 << 16

    large.add(lambda at: large_wheel(at, change=change))
    assert large.install("--json", status=1).error["code"] == "bad-archive"
    assert user.leftovers() == []


def test_a_sound_archive_with_the_wrong_hash_leaves_nothing(user, large):
    large.add(large_wheel, sha256="0" * 64)
    assert large.install("--json", status=1).error["code"] == "wrong-hash"
    assert large.requests() == [0]
    assert list(user.data.glob(f"store/[apt]*/{'0' * 64}*")) == []
    assert user.leftovers() == []


@pytest.mark.parametrize("fault", ["corrupt", "login", "flood"])
def test_a_server_that_sends_something_else_is_named_as_the_cause(user, large, fault):
    large.add(large_wheel)
    large.server.faults[large.file] = [fault] * 9
    assert large.install("--json", status=1).error["code"] == "wrong-hash"
    assert user.leftovers() == []


@pytest.mark.parametrize(
    ("files", "changes", "said"),
    [
        ({"../../../../../../escaped": "x"}, {}, "leads outside"),
        ({"a/" * 65 + "x": "x"}, {}, "nests folders"),
        ({}, {"unpacked_size": 1}, "more than the lock"),
    ],
)
def test_the_limits_on_archives_hold(user, large, tmp_path, files, changes, said):
    large.add(lambda at: wheel(at, "large", "1", files | {"noise": NOISE}), **changes)
    assert said in large.install("--json", status=1).error["message"]
    assert user.leftovers() == []
    assert list(tmp_path.rglob("escaped")) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "changes", "said"),
    [
        ({"../../../../../../escaped": "x"}, {}, "leads outside"),
        ({}, {"unpacked_size": 1}, "more than the lock"),
        ({}, {"sha256": "0" * 64}, "0" * 64),
    ],
)
def test_the_limits_and_the_hash_hold_for_bzip2(user, large, tmp_path, files, changes, said):
    files = files | {"noise": NOISE}
    large.add(lambda at: conda_package(at, "large", "1", files, old_style=True), **changes)
    assert said in large.install("--json", status=1).error["message"]
    assert user.leftovers() == []
    assert not large.stored("trees").exists()
    assert list(tmp_path.rglob("escaped")) == []


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_cut_download_goes_on(large, has_ranges):
    large.add(large_wheel)
    large.server.has_ranges = has_ranges
    large.server.faults[large.file] = ["cut"]
    large.install()
    assert large.requests()[:2] == [0, large.entry["size"] // 2]
    assert large.stored("archives").exists() != has_ranges
    large.assert_as_from_a_file()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_tree_is_there_before_the_hash_and_the_next_run_resumes(user, large, ending):
    large.add(large_wheel)
    large.server.faults[large.file] = ["stall"]
    noise = large.stored("trees", ".new") / "files/large/noise.bin"
    with large.start() as process:
        wait_until(lambda: noise.exists() and noise.stat().st_size > 7 << 20)
        # A kill cannot clean up, so it waits until only this package is unfinished.
        wait_until(lambda: user.leftovers() == [large.stored("trees", ".new")])
        assert not large.stored("trees").exists()
        process.send_signal(ending)
        assert process.wait() != 0
    large.install()
    assert large.requests()[0] == 0
    assert large.requests()[1:] == [pytest.approx(large.entry["size"] // 2, abs=2 << 20)]
    assert user.leftovers() == [user.prefix()]
    assert not large.stored("archives").exists()
    large.assert_as_from_a_file()


@pytest.mark.parametrize("damaged_at", [0, 1 << 20])
def test_damaged_bytes_from_an_earlier_run_are_dropped(user, tiny, large, damaged_at):
    large.add(large_wheel)
    start = bytearray((large.folder / large.file).read_bytes()[: 2 << 20])
    start[damaged_at] ^= 1
    tiny.install_offline(user, "-n", "other")
    user.write(large.stored("partial"), bytes(start))
    large.install()
    assert (user.prefix() / SITE_PACKAGES / "large/noise.bin").read_bytes() == NOISE


def test_a_second_process_uses_the_tree_of_the_first(user, large):
    large.add(large_wheel)
    large.server.faults[large.file] = ["stall"]
    with large.start() as first:
        wait_until(large.requests)
        command = ["install", "tf1.15", "--no-verify", "-n", "second", *large.sources]
        with user.start(user.program, *command) as second:
            assert any("Waiting" in line for line in second.stderr)
            large.server.released.set()
            assert (first.wait(), second.wait()) == (0, 0)
    assert large.requests() == [0, large.entry["size"] // 2]


def test_mirror_fetches_the_archive_that_install_did_not_keep_and_keeps_it(user, tiny, large):
    large.add(large_wheel)
    large.install()
    command = ["mirror", "tf1.15", "--matrices", large.matrices, "--json"]
    assert user.envfix(*command, "--offline", "-o", "usb", status=1).error["code"] == "no-archive"
    user.envfix(*command, "--mirror", large.server.url, "-o", "usb")
    user.envfix(*command, "--offline", "-o", "second")
    user.envfix("clean")
    tiny.install(user, "--matrices", large.matrices, "--offline", "--mirror", "second", "-n", "new")
    assert (user.prefix("new") / SITE_PACKAGES / "large/noise.bin").read_bytes() == NOISE
