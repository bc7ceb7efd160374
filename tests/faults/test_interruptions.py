"""kill -9, Ctrl-C and a full disk, at seeded points of each command that changes the disk.

MISHAP_POINTS sets how many points of each kind a command gets.
"""

import os
import random
import re
import shutil
import signal

import pytest
from support.archives import wheel
from support.foreign import Foreign, snapshot, tensorflow_files
from support.gpu import GTX_1650, plug_in
from support.large import NOISE
from support.paths import MISHAP, RELEASE

FULL_DISK = 0
POINTS = int(os.environ.get("MISHAP_POINTS", 15))
pytestmark = pytest.mark.parametrize("kind", [signal.SIGKILL, signal.SIGINT, FULL_DISK])


class Ordeal:
    """Runs a command from the same start, again and again, with one mishap each time."""

    def __init__(self, user, kind, *command):
        self.user, self.kind, self.command = user, kind, command
        user.program = RELEASE
        self.start = user.folder / "start"
        user.run("/bin/cp", "-a", user.home, self.start)
        self.changes = int(re.search(r"changes: (\d+)", self.run(0, status=0).err)[1])

    def run(self, point, **options):
        env = {"LD_PRELOAD": MISHAP, "MISHAP": f"{int(self.kind)} {point}"}
        return self.user.envfix(*self.command, "--json", env=env, **options)

    def __iter__(self):
        """Yields after each mishap."""
        points = range(1, self.changes + 1)
        statuses = set()
        for point in random.Random(int(self.kind)).sample(points, min(POINTS, len(points))):
            print("at change", point)
            shutil.rmtree(self.user.home)
            self.user.run("/bin/cp", "-a", self.start, self.user.home, cwd="/")
            result = self.run(point, status=None)
            statuses.add(result.status)
            if self.kind == FULL_DISK and result.status:
                assert result.error["code"] == "disk-full", result.error
            yield
        assert statuses <= {0, -self.kind or 1}
        assert statuses != {0} or self.kind == FULL_DISK

    def again(self, **options):
        return self.user.envfix(*self.command, "--json", **options)


def assert_absent_or(prefix, *whole):
    assert not (prefix / "bin").exists() or without(snapshot(prefix), "mine") in whole


def without(state, name):
    return {path: content for path, content in state.items() if name not in path.parts}


def test_install(user, tiny, mirror, kind):
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--mirror", mirror.url]
    ordeal = Ordeal(user, kind, *command, "--no-verify", "--gpu", "6.1")
    whole = snapshot(user.prefix())
    for _ in ordeal:
        assert_absent_or(user.prefix(), whole)
        had = [p["file"] for p in tiny.packages if any(user.data.glob(f"*/archives/{p['sha256']}"))]
        mirror.requests.clear()
        ordeal.again()
        assert [file for file in had if mirror.offsets(file)] == []
        assert snapshot(user.prefix()) == whole
        assert user.leftovers() == [user.prefix()]


def test_a_wheel_that_is_unpacked_as_it_arrives(user, tiny, prefix, large, kind):
    large.add(lambda at: wheel(at, "large", "1", {f"large/{n}": NOISE[n::300] for n in range(300)}))
    command = ["install", "tf1.15", "-n", "new", *large.sources]
    ordeal = Ordeal(user, kind, *command, "--no-verify", "--gpu", "6.1")
    whole = snapshot(user.prefix("new"))
    for _ in ordeal:
        assert_absent_or(user.prefix("new"), whole)
        ordeal.again()
        assert not large.stored("archives").exists()
        assert snapshot(user.prefix("new")) == whole
        assert sorted(user.leftovers()) == [user.prefix("new"), prefix]


def add_own_files(user, prefix):
    return [user.write(prefix / name, "mine") for name in ("mine/notes.txt", "share/bulky/mine")]


def test_replacing_an_environment(user, tiny, prefix, kind, tmp_path):
    added = wheel(tmp_path, "added", "1", {"added.py": ""})["file"]
    user.run(prefix / "bin/python", "-B", "-m", "pip", "install", "--no-compile", tmp_path / added)
    tiny.install_offline(user, "--force", "--gpu", "6.1")
    with (prefix / "etc/envfix/constraints.txt").open("a") as constraints:
        constraints.write("tqdm<5\n")
    whole = snapshot(prefix)
    own = add_own_files(user, prefix)
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--offline", "--force"]
    ordeal = Ordeal(user, kind, *command, "--no-verify", "--gpu", "6.1")
    for _ in ordeal:
        assert_absent_or(prefix, whole)
        ordeal.again()
        assert [path.read_text() for path in own] == ["mine"] * 2
        assert without(snapshot(prefix), "mine") == whole
        assert user.leftovers() == [prefix]


def test_remove(user, prefix, kind):
    whole = snapshot(prefix)
    own = add_own_files(user, prefix)
    ordeal = Ordeal(user, kind, "remove", "tf1.15")
    for _ in ordeal:
        assert_absent_or(prefix, whole)
        assert ordeal.again(status=None).status in (0, 2)
        assert sorted(path for path in prefix.parent.rglob("*") if not path.is_dir()) == own
        assert [path.read_text() for path in own] == ["mine"] * 2
        assert user.leftovers() == [prefix]


@pytest.fixture
def broken(user):
    plug_in(user, GTX_1650)
    foreign = Foreign(user).add("tensorflow-gpu", "1.15.5", tensorflow_files())
    foreign.add("protobuf", "4.24.4", {"protobuf/__init__.py": "", "protobuf/new/only.py": ""})
    return foreign


def repair_command(foreign, tiny):
    sources = ["--offline", "--from", tiny.archives, "--from", foreign.wheels]
    return ["repair", foreign.prefix, "--matrices", tiny.matrices, "-y", "--no-verify", *sources]


def offer_protobuf(foreign):
    wheel(foreign.wheels, "protobuf", "3.20.3", {"protobuf/__init__.py": "old = True"})


def test_repair(user, tiny, broken, kind):
    offer_protobuf(broken)
    before = snapshot(broken.prefix)
    ordeal = Ordeal(user, kind, *repair_command(broken, tiny))
    repaired = without(snapshot(broken.prefix), "journal")
    for _ in ordeal:
        ordeal.again()
        assert without(snapshot(broken.prefix), "journal") == repaired
        user.envfix("repair", broken.prefix, "--undo")
        assert snapshot(broken.prefix) == before


def test_undo_takes_back_one_repair_only(user, tiny, broken, kind):
    broken.add("protobuf", "3.20.3")
    shutil.rmtree(broken.site / "protobuf-4.24.4.dist-info")
    user.envfix(*repair_command(broken, tiny))
    shutil.rmtree(broken.site / "protobuf-3.20.3.dist-info")
    broken.add("protobuf", "4.24.4")
    offer_protobuf(broken)
    before = snapshot(broken.prefix)
    user.envfix(*repair_command(broken, tiny))
    ordeal = Ordeal(user, kind, "repair", broken.prefix, "--undo")
    for _ in ordeal:
        if (broken.prefix / "lib/envfix/journal/2/journal.json").exists():
            ordeal.again()
            assert snapshot(broken.prefix) == before
        assert without(snapshot(broken.prefix), "journal") == without(before, "journal")
