"""Files of a project that are huge, deep or damaged."""

import json

import pytest

PIN = "tensorflow==2.4.4\n"
CELL = {"cell_type": "code", "source": "import tensorflow as tf\ntf.contrib.slim"}


def plan(user, files):
    for name, content in files.items():
        user.write(f"repo/{name}", content)
    return user.envfix("plan", "./repo", "--gpu", "6.1", "--json").json


@pytest.mark.parametrize(
    ("name", "mib"), [("a.py", 64), ("a.ipynb", 256), ("README.md", 16), ("Pipfile.lock", 16)]
)
def test_a_file_past_its_size_is_named(user, name, mib):
    with user.write(f"repo/{name}", "").open("wb") as file:
        file.truncate((mib << 20) + 1)
    assert plan(user, {"requirements.txt": PIN})["project"]["skipped"] == [
        f"{name} is left out: it is too large to read (over {mib} MiB)"
    ]


REFUSED = {
    "line 3 is nested more than 32 deep": (
        "environment.yml",
        "dependencies:\n- tensorflow=1.15\n- " + "[" * 100_000,
    ),
    "more than 20000 values": ("environment.yml", "dependencies:\n" + "- a\n" * 20_000),
    "aliases": ("environment.yml", "dependencies: &a [tensorflow=1.15, *a]"),
    "more than 100000 lines": ("setup.cfg", "\n" * 100_001),
    "more than 5000 packages": ("uv.lock", "[[package]]\n" * 5001),
    "more than 5000 names": ("a.py", "".join(f"from os import a{i}\n" for i in range(5001))),
    "UTF-16 from line 2 on": ("reqs.txt", b"tqdm\r\n" + "nltk\r\n".encode("utf-16-le")),
    "not a text file": ("conda_list.txt", "tensorflow=1.15.0=a\0"),
    "out: line 2 is not valid JSON": ("a.ipynb", '{"cells":\n [}'),
    "default must be an object": ("Pipfile.lock", '{"default": 1}'),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refused_file_is_named_once_and_decides_nothing(user, words):
    name, content = REFUSED[words]
    project = plan(user, {"requirements.txt": PIN, name: content})["project"]
    (message,) = project["skipped"]
    assert message.startswith(f"{name} is left out")
    assert words in message
    assert [each["place"] for each in project["evidence"]] == ["requirements.txt:1"]


def test_includes_have_a_depth(user):
    files = {f"chain/{i}": f"-r {i + 1}" for i in range(30)}
    found = plan(user, files | {"requirements.txt": PIN + "-r chain/0"})
    assert found["project"]["skipped"] == ["chain/15:1: files include each other more than 16 deep"]


def test_code_counts_after_a_statement_of_several_batches(user):
    weights = "W = [\n" + "0.1, 0.25, -3, 4,\n" * 50_000 + "]\n"
    found = plan(user, {"a.py": f"import tensorflow as tf\n{weights}tf.contrib.slim"})
    assert [each["place"] for each in found["project"]["evidence"]] == ["a.py:50004"]


def test_a_notebooks_outputs_do_not_count_as_its_code(user):
    cell = {"outputs": [{"data": "x" * (17 << 20), "loss": float("nan")}]} | CELL
    found = plan(user, {"a.ipynb": json.dumps({"cells": [cell]})})
    assert (found["tensorflow"]["version"], found["project"]["skipped"]) == ("1.15.5", [])
