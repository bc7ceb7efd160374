"""What plan and dockerfile make of a project's folder."""

import json
import os
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from support.foreign import snapshot
from support.paths import ROOT

SHAPES = tomllib.loads(Path(__file__).with_name("shapes.toml").read_text(encoding="utf-8"))
NO_GPU = {"format": 1, "platform": "linux-64", "driver": None, "gpus": [], "findings": []}
CARD = ["--gpu", "6.1"]
OLD_CODE = "import tensorflow as tf\ntf.Session()\n"


def write(user, files, folder="repo", save=str.encode):
    for name, text in files.items():
        user.write(f"{folder}/{name}", save(text))


def plan(user, options=CARD, folder="./repo", **run_options):
    return user.envfix("plan", folder, "--json", *options, **run_options).json


def check_shape(user, name):
    shape = SHAPES[name]
    write(user, shape["files"])
    user.write("no-gpu.json", json.dumps(NO_GPU))
    found = plan(user, shape.get("options", CARD))
    project = found["project"]
    minor = ".".join(found["tensorflow"]["version"].split(".")[:2])
    assert f"{minor} {found['python']}" == shape["stack"]
    assert found["build"] == shape.get("build", "pypi")
    assert found["requirements"] == shape.get("pip", found["requirements"])
    places = [f"{'' if e['met'] else '!'}{e['file']}:{e['line']}" for e in project["evidence"]]
    assert set(shape.get("evidence", [])) <= set(places)
    for words in shape.get("says", []):
        assert words in " ".join(found["reasons"])
    fates = {each["module"]: each["status"] for each in project["imports"]}
    assert shape.get("imports", {}).items() <= fates.items()
    assert {f["cause"]: f["evidence"] for f in found["findings"]} == shape.get("warnings", {})
    assert len(project["skipped"]) == len(shape.get("skipped", [])), project["skipped"]
    for pattern, message in zip(shape.get("skipped", []), project["skipped"], strict=True):
        assert fnmatchcase(message, pattern)


@pytest.mark.parametrize("name", SHAPES)
def test_shape(user, name):
    check_shape(user, name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["notebook", "poetry", "setup-py", "conda-export", "imports"])
def test_files_as_people_save_them(user, name, encoding):
    write(user, SHAPES[name]["files"])
    clean = plan(user)
    write(
        user, SHAPES[name]["files"], save=lambda text: text.replace("\n", "\r\n").encode(encoding)
    )
    assert plan(user) == clean


def test_files_that_are_wrong_are_named_and_the_rest_counts(user):
    files = {
        "requirements.txt": "-i https://me:secret@a.invalid/\nTensorFlow 1.14\ntqdm\n-r gone.txt\n",
        "pyproject.toml": "[project]\nname = [\n",
        "environment.yml": "dependencies: [\n",
        "empty.ipynb": "",
        "binary.py": "\0\1\0\0\2",
    }
    write(user, files)
    found = plan(user)
    assert (found["tensorflow"]["version"], found["requirements"]) == ("1.14.0", ["tqdm"])
    named = [line.split()[0].rstrip(":") for line in found["project"]["skipped"]]
    lines = [f"requirements.txt:{number}" for number in (1, 2, 4)]
    assert sorted(named) == sorted([*lines, *list(files)[1:]])
    assert "secret" not in json.dumps(found)


def test_data_environments_and_links_are_passed_over(user):
    foreign = "import tensorflow as tf, nltk\ntf.data.AUTOTUNE\n"
    places = ["myenv", "conda", ".git", "build/lib", "x/site-packages", "../outside"]
    write(user, {f"{place}/a.py": foreign for place in places} | {"train.py": OLD_CODE})
    write(user, {"myenv/pyvenv.cfg": "", "conda/conda-meta/history": ""})
    (user.home / "repo/loop").symlink_to(".")
    (user.home / "repo/data").symlink_to("../outside")
    (user.home / "repo/dangling.py").symlink_to("nowhere")
    os.mkfifo(user.home / "repo/pipe.py")
    project = plan(user)["project"]
    assert [each["place"] for each in project["evidence"]] == ["train.py:2"]
    assert ([each["module"] for each in project["imports"]], project["skipped"]) == (
        ["tensorflow"],
        [],
    )


def test_planning_runs_nothing_and_changes_nothing(user):
    write(user, {"setup.py": "open('ran', 'w')\nsetup(name='a')", "a.py": OLD_CODE})
    before = snapshot(user.home)
    assert plan(user)["project"]["is_package"]
    assert snapshot(user.home) == before


def test_a_word_is_a_version_first_and_a_folder_second(user):
    for folder in ("tf2.4", "repo"):
        write(user, {"a.py": OLD_CODE}, folder)
    assert plan(user, folder="tf2.4")["project"] is None
    assert plan(user, folder="repo") == plan(user, folder=".", cwd=user.home / "repo")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["./gone"], "./gone is not a folder"),
        (["./repo/a.py"], "is not a folder"),
        (["./repo"], "nothing in"),
        (["./repo", "--tf", "1.99"], "1.99"),
        (["tf1.15", "--tf", "1.14"], "--tf is for a project"),
    ],
)
def test_bad_input(user, arguments, words):
    write(user, {"a.py": "import torch"})
    assert words in user.envfix("plan", *arguments, *CARD, status=2).err


def test_a_broken_file_is_named_when_nothing_else_speaks(user):
    write(user, {"train.ipynb": '{"cells": ['})
    assert "train.ipynb is left out" in user.envfix("plan", "./repo", *CARD, status=2).err


def test_an_old_driver_is_no_reason_to_leave_the_pin(user):
    write(user, {"requirements.txt": "tensorflow==2.15.0"})
    assert plan(user, [*CARD, "--driver", "470.82"], status=1)["cause"] == "driver-too-old"


def test_the_users_requirements_replace_the_projects(user):
    write(user, {"requirements.txt": "tensorflow<2\ntqdm==4.1\nnltk", "a.py": "import cv2"})
    mine = user.write("mine.txt", "tqdm==4.60\nopencv-contrib-python")
    assert plan(user, [*CARD, "-r", mine])["requirements"] == [*mine.read_text().split(), "nltk"]


def test_the_text_shows_places_and_no_control_characters(user):
    write(user, {"\x1b[2J.py": OLD_CODE + "import frobnicate"})
    text = user.envfix("plan", "./repo", *CARD).out
    assert "Evidence: ?[2J.py:2: tf.Session needs tensorflow<2" in text
    assert "frobnicate is in no table" in text


def test_a_dockerfile_has_the_dependencies_and_finds_the_package(user):
    files = {"setup.py": "setup(name='a')", "requirements.txt": "keras==2.3.1\n-e .\n./vendor/b"}
    write(user, files | {"a.py": OLD_CODE + "import cv2", "vendor/b/setup.py": ""})
    result = user.envfix("dockerfile", "./repo", *CARD)
    for word in ("keras==2.3.1", "keras<=2.3.1", "opencv-python-headless<4.6", "project.pth"):
        assert word in result.out
    assert "keras<=2.2.4" not in result.out
    assert str(user.home) not in result.out
    assert "requirements.txt:3 is left out" in result.err


def test_every_locked_release_has_its_requirements_on_record():
    wheels = json.loads((ROOT / "matrices/wheels.json").read_text())
    locked = {path.name.split("_")[0][2:] for path in ROOT.glob("matrices/locks/*.json")}
    locked = {name.removesuffix("-relay") for name in locked}
    assert set(wheels["tensorflow"]) == {minor for minor in locked if "-" not in minor}
    assert all("numpy" in line for line in wheels["tensorflow"].values())


def test_mirror_judges_each_project_by_its_own_files(user):
    write(user, {"requirements.txt": "tensorflow==1.15.5"}, "a")
    write(user, {"x.py": "print(1)"}, "b")
    mirror = ["mirror", "./a", "./b", "-o", "out", "--offline", "--json"]
    assert user.envfix(*mirror, status=2).error["code"] == "unknown-spec"
