"""The lock that an environment keeps, and what a later envfix with other locks makes of it."""

import json

import pytest
from support.archives import wheel
from support.tiny import BULKY, PYTHON, SITE_PACKAGES, nvidia_wheel

LOCK = "etc/envfix/lock.json"


@pytest.fixture
def refreshed(tiny, tmp_path):
    """The options of a later envfix, whose lock has another patch and another package."""
    folder = tiny.write_matrices(tmp_path / "later", version="1.15.6")
    lock = folder / f"locks/tf1.15_linux-64_py{PYTHON}.json"
    content = json.loads(lock.read_text())
    newer = wheel(tmp_path, "bulky", "2.0", {"bulky/__init__.py": ""})
    content["packages"] = [newer if each["file"] == BULKY else each for each in content["packages"]]
    lock.write_text(json.dumps(content))
    return ["--matrices", folder, "--from", tmp_path / newer["file"], "--json"]


def files(plan):
    return [package["file"] for package in plan["packages"]]


def test_it_names_its_target_and_keeps_the_components_apart(prefix):
    lock = json.loads((prefix / LOCK).read_text())
    assert (lock["format"], lock["build"]) == (1, "pypi")
    assert lock["target"] == {"platform": "linux-64", "python": f"{PYTHON}.0"}
    assert {k: [p["name"] for p in each["packages"]] for k, each in lock["components"].items()} == {
        "python": ["python", "pip", "greeter"],
        "cuda": ["cudatoolkit"],
        "xla": [],
        "cudnn": ["cudnn"],
        "tensorflow": ["tensorflow-gpu", "bulky"],
    }


def test_a_refreshed_lock_leaves_the_environment_until_force(user, tiny, prefix, refreshed):
    before = (prefix / LOCK).read_bytes()
    again = tiny.install_offline(user, *refreshed).json
    assert (again["changed"], again["plan"]["tensorflow"]["version"]) == (False, "1.15.5")
    assert BULKY in files(again["plan"])
    assert "add --force" in again["plan"]["reasons"][-1]
    assert (prefix / LOCK).read_bytes() == before

    forced = tiny.install_offline(user, *refreshed, "--force").json
    assert forced["set_aside"] == {"files": [], "packages": []}
    assert BULKY not in files(forced["plan"])
    assert json.loads((prefix / LOCK).read_text())["tensorflow"]["version"] == "1.15.6"


def test_a_changed_binary_comes_back_from_the_saved_lock(user, tiny, prefix, refreshed):
    binary = prefix / SITE_PACKAGES / "bulky/noise.bin"
    original = binary.read_bytes()
    binary.unlink()
    binary.write_bytes(original[::-1])
    user.envfix("clean", "-y")
    assert tiny.install_offline(user, *refreshed).json["changed"]
    assert binary.read_bytes() == original


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}', '{"format": 9}'])
def test_a_damaged_lock_does_not_stop_a_repeated_install(user, tiny, prefix, content):
    (prefix / LOCK).write_text(content)
    assert tiny.install_offline(user, "--json").json["changed"] is False


def test_another_build_is_still_another_stack(user, tiny, prefix, tmp_path):
    options = ["--build", "nvidia", "--from", nvidia_wheel(tmp_path / "nvidia"), "--json"]
    assert tiny.install_offline(user, *options, status=2).error["code"] == "exists"


@pytest.mark.parametrize(("card", "is_kept"), [("7.5", True), ("8.9", False)])
def test_an_earlier_cuda_stays_only_while_it_suits_the_card(user, card, is_kept):
    stack = user.envfix("plan", "tf2.10", "--gpu", "7.5", "--json").json
    manifest = {key: stack[key] for key in ("format", "tensorflow", "python", "cuda")}
    prefix = user.write("env/bin/python", "").parents[1]
    user.write(
        "env/etc/envfix/environment.json",
        json.dumps(manifest | {"prefix": str(prefix), "cudnn": "8.1.1"}),
    )
    install = ["install", "tf2.10", "-p", prefix, "--offline", "--no-verify", "--json"]
    result = user.envfix(*install, "--gpu", card, status=0 if is_kept else 2)
    assert result.json["plan"]["cudnn"] == "8.1.1" if is_kept else result.error["code"] == "exists"


def test_a_kept_fallback_is_still_one(user):
    stack = user.envfix("plan", "tf1.15", "--gpu", "8.6", "--json").json
    prefix = user.write("env/bin/python", "").parents[1]
    manifest = stack | {"prefix": str(prefix), "cudnn": "8.7.0"}
    user.write("env/etc/envfix/environment.json", json.dumps(manifest))
    install = ["install", "tf1.15", "-p", prefix, "--offline", "--no-verify", "--json"]
    plan = user.envfix(*install, "--gpu", "8.6").json["plan"]
    assert (plan["verdict"], plan["cause"], plan["cudnn"]) == ("fallback", "gpu-too-new", "8.7.0")
    assert plan["reasons"][:2] == stack["reasons"][:2]
