"""envfix.lock: what it holds, and what install, dockerfile and mirror make of it."""

import json
import shutil

import pytest
from support.paths import ROOT
from support.tiny import SITE_PACKAGES
from support.user import User

THEN = ["--as-of", "2020-06-01"]
CARD = ["--gpu", "6.1"]


@pytest.fixture
def lock(project, index):
    index.add_source("plain", "1.0", "2019-01-01")
    project.write({"requirements.txt": "frame\nplain"})
    project.lock(*THEN, *CARD)
    return project.folder / "envfix.lock"


def installed(user, name="repo"):
    site = next(user.prefix(name).glob("lib/python*/site-packages"))
    records = {path.parent.name: path.read_text() for path in site.glob("*.dist-info/RECORD")}
    return {
        name: [line for line in text.splitlines() if ".py," in line]
        for name, text in records.items()
    }


def test_it_has_a_line_with_a_hash_for_each_package_and_no_place(project, user, index, tiny, lock):
    lines = lock.read_text().splitlines()
    for entry in [*tiny.packages, index.files["frame"][0][0], index.files["plain"][0][0]]:
        assert (
            len([line for line in lines if entry["file"] in line and entry["sha256"] in line]) == 1
        )
    for text in ("://", "127.0.0.1", str(user.folder)):
        assert text not in lock.read_text()
    assert project.lock("--json").json["changed"] is False
    assert project.envfix("run", "--", "python", "-V").err == ""


@pytest.mark.parametrize("alone", [False, True])
def test_an_empty_home_gets_the_same_offline_from_a_mirror(project, user, dead_end, lock, alone):
    mirror = user.folder / "mirror"
    project.envfix("mirror", "-o", mirror, "--from", project.archives)
    other = User(user.folder / "other", dead_end)
    if alone:
        spec = shutil.copy(lock, other.home)
    else:
        spec = shutil.copytree(project.folder, other.home / "repo")
    options = ["--matrices", project.matrices, "--offline", "--mirror", mirror]
    other.envfix("install", spec, *options, "--locked", "--no-verify", *CARD)
    assert installed(other) == installed(user)
    other.envfix("lock", "repo" if alone else spec, *options, "-o", "again.lock")
    assert (other.home / "again.lock").read_text() == lock.read_text()
    assert dead_end.requests == []


def test_other_bytes_under_the_same_name_are_refused(project, user, index, lock):
    index.files["engine"].clear()
    index.add("engine", "1.0", "2019-12-01", files={"engine.py": "changed = True"})
    user.envfix("clean")
    error = project.install("-n", "second", "--json", status=1).error
    assert error["code"] == "wrong-hash"
    assert project.versions("engine", environment="second") == [None]


def test_a_lock_that_is_behind_keeps_its_versions_unless_locked_forbids(project, index, lock):
    index.add("engine", "1.5", "2020-01-01")
    project.write({"requirements.txt": "frame\nplain\nruler"})
    before = lock.read_text()
    error = project.install("--locked", "--json", status=1).error
    assert "requirements.txt:3 asks for ruler" in error["message"]
    assert "envfix.lock is behind" in project.install("--force").err
    assert project.versions("engine", "ruler") == ["1.0", "1.0"]
    assert lock.read_text() == before
    project.lock()
    assert not project.install("--locked", "--json").json["changed"]


def test_locked_needs_a_lock(project):
    assert "there is none" in project.install("--locked", status=1).err


def test_another_card_moves_the_stack_and_keeps_the_packages(project, lock):
    newer = ["--gpu", "8.6", "--driver", "550.54"]
    plan = project.envfix("plan", *newer, "--json").json
    assert plan["build"] == "nvidia"
    assert "The stack moves from envfix.lock" in " ".join(plan["reasons"])
    assert "The other packages are those of envfix.lock." in plan["reasons"]
    assert "nvidia-tensorflow" in project.install("--locked", *newer, status=1).err


def test_a_later_envfix_installs_the_archives_of_the_lock(project, user, tiny, lock):
    tiny.write_matrices(project.matrices, version="1.15.6")
    assert project.envfix("plan", "--json", *CARD).json["tensorflow"]["version"] == "1.15.5"


def test_a_new_lock_from_a_colleague_is_followed(project, lock):
    old = lock.read_text()
    project.lock("--as-of", "2022-06-01")
    assert project.versions("frame") == ["2.0"]
    lock.write_text(old)
    assert "envfix.lock" in project.envfix("run", "--", "python", "-V").err
    project.install()
    assert project.versions("frame", "engine") == ["1.0", "1.0"]


def test_a_dockerfile_has_the_hashes(project, index, lock):
    text = project.envfix("dockerfile", *CARD).out
    for name in ("frame", "engine", "plain"):
        assert f"{name}==1.0 --hash=sha256:{index.files[name][0][0]['sha256']}" in text
    assert "requirements.txt" not in text


def test_a_dockerfile_takes_the_locks_opencv_without_windows(project, index):
    for name in ("opencv-python", "opencv-python-headless"):
        index.add(name, "4.1", "2019-01-01", files={"cv2.py": ""})
    project.write({"requirements.txt": "opencv-python"})
    project.lock(*THEN, *CARD)
    project.write({"requirements.txt": "opencv-python  # for images"})
    text = project.envfix("dockerfile", "--locked", *CARD).out
    assert ("opencv-python-headless==4.1 --hash" in text, "opencv-python==" in text) == (
        True,
        False,
    )


def test_an_environment_is_locked_with_what_pip_added(project, user):
    project.envfix("install", "tf1.15", "--from", project.archives, "--no-verify")
    user.envfix("run", "tf1.15", "--", "python", "-m", "pip", "install", "frame")
    # envfix's own wheel, as an old pip records it. No index may be asked for that name.
    metadata = user.prefix() / SITE_PACKAGES / "envfix-0.1.0.dist-info/METADATA"
    user.write(metadata, "Metadata-Version: 2.1\nName: envfix\nVersion: 0.1.0\n")
    assert "envfix==0.1.0" in project.lock("tf1.15", cwd=user.home).err
    project.install("envfix.lock", "-n", "copy", "--locked", cwd=user.home)
    assert project.versions("frame", "engine", environment="copy") == ["2.0", "3.0"]


def test_a_lock_as_people_save_it_is_the_same_and_a_damaged_one_is_named(project, lock):
    clean = lock.read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        lock.write_bytes(clean.replace("\n", "\r\n").encode(encoding))
        project.envfix("plan", "--locked", *CARD)
    document = json.loads(clean)
    for text, words in {
        clean[:900]: "not valid JSON",
        clean.replace("\n", "\n<<<<<<< HEAD\n", 1): "conflict",
        json.dumps(document | {"format": 99}): "format",
        json.dumps(document | {"requirements": ["--index-url a"]}): "no address and no option",
        json.dumps(document | {"name": "../a"}): "no slash",
        clean.replace("keras<=2.2.4", "keras\\n-i a"): "control characters",
        clean + " " * (4 << 20): "4 MiB",
    }.items():
        lock.write_text(text)
        error = project.envfix("plan", "--json", status=2).error
        assert words in error["message"]
        assert "envfix.lock" in error["message"]


def test_a_later_envfix_with_other_tables_takes_the_lock_as_it_is(project, lock):
    tables = json.loads((ROOT / "matrices/projects.json").read_text())
    tables["floors"]["frame"] = ">=2"
    (project.matrices / "projects.json").write_text(json.dumps(tables))
    project.write({"requirements.txt": "frame\r\nplain"})
    project.envfix("plan", "--locked", *CARD)
    project.write({"requirements.txt": "plain\nframe"})
    assert "asks for frame>=2" in project.envfix("plan", "--locked", *CARD, status=1).err
