"""Real file systems that are full, read-only or apart, and one store that many use at once."""

import os
import subprocess

import pytest
from support.foreign import snapshot
from support.paths import SANITIZED, THREAD_SANITIZED
from support.tiny import SITE_PACKAGES

FIEMAP_EXTENT_SHARED = 0x2000


@pytest.fixture
def on_own_disk(user):
    """Has envfix run with a file system mounted at ~/disk, where only it can see that."""
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this machine lets nobody mount a file system")
    user.provide("unshare")
    user.provide("mount")
    (user.home / "disk").mkdir()

    def mount(options):
        script = f'mount -t tmpfs -o {options} none disk && exec "$0" "$@"'
        user.program = user.write(
            "mounted", f'#!/bin/sh\nexec unshare -rm sh -c \'{script}\' "{SANITIZED}" "$@"'
        )
        user.program.chmod(0o755)

    return mount


@pytest.mark.parametrize("place", ["store", "prefix"])
@pytest.mark.parametrize(
    ("options", "code"), [("size=1m", "disk-full"), ("nr_inodes=30", "disk-full"), ("ro", "system")]
)
def test_a_disk_that_takes_no_more(user, tiny, on_own_disk, place, options, code):
    on_own_disk(options)
    env = {"ENVFIX_HOME": user.home / "disk/home"} if place == "store" else {}
    prefix = "./env" if place == "store" else "./disk/env"
    error = tiny.install_offline(user, "-p", prefix, "--json", env=env, status=1).error
    assert (error["code"], "disk" in error["message"], bool(error["hint"])) == (code, True, True)
    assert list(user.home.glob("*env*")) == []


def test_a_store_on_another_file_system(user, tiny, on_own_disk):
    tiny.install_offline(user, "-p", "./env")
    linked = snapshot(user.home / "env")
    user.envfix("remove", "./env")
    on_own_disk("size=200m")
    tiny.install_offline(user, "-p", "./env", env={"ENVFIX_HOME": user.home / "disk/home"})
    copied = snapshot(user.home / "env")
    differing = [path for path in linked if copied[path][1] != linked[path][1]]
    assert (copied.keys(), differing) == (linked.keys(), [])
    assert user.run(user.home / "env/bin/bulky").out == "hello from a wheel\n"


def test_a_file_system_that_clones_shares_blocks_and_no_file(user, tiny, tmp_path):
    if os.geteuid():
        pytest.skip("only root may mount an image of XFS")
    image, disk = tmp_path / "xfs.img", tmp_path / "disk"
    disk.mkdir()
    with image.open("w") as file:
        file.truncate(320 << 20)
    subprocess.run(["mkfs.xfs", "-q", "-m", "reflink=1", image], check=True)
    subprocess.run(["mount", "-o", "loop", image, disk], check=True)
    try:
        tiny.install_offline(user, env={"ENVFIX_HOME": disk})
        site = disk / "envs/tf1.15" / SITE_PACKAGES
        for path in (site / "bulky/noise.bin", site / "greeter.py"):
            assert (path.stat().st_nlink, bool(path.stat().st_mode & 0o200)) == (1, True)
            extents = subprocess.check_output(["xfs_io", "-rc", "fiemap -v", path], text=True)
            assert int(extents.split()[-1], 16) & FIEMAP_EXTENT_SHARED
    finally:
        subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize("program", [SANITIZED, THREAD_SANITIZED], ids=["memory", "threads"])
def test_eight_installs_with_clean_beside_them(user, tiny, mirror, program):
    command = [program, "install", "tf1.15", "--matrices", tiny.matrices, "--no-verify", "-q"]
    names = [f"env{number}" for number in range(8)]
    installs = []
    for name in names:
        installs.append(user.start(*command, "--mirror", mirror.url, "-n", name))
        installs.append(user.start(program, "clean"))
    while any(process.poll() is None for process in installs):
        user.run(program, "clean")
    for process in installs:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    for name in names:
        assert user.run(user.prefix(name) / "bin/bulky").out == "hello from a wheel\n"
