"""Today's program decides as the first release did, from its own matrices and from that release's.

A decision that changes on purpose needs a line in CHANGELOG.md, and an exception here.
"""

import json
import re
import shutil

import pytest

PLATFORMS = ["linux-64", "win-64"]
CAPABILITIES = "3.0 3.5 3.7 5.2 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 12.0".split()
DRIVERS = ["410.48", "418.87", "450.80.02", "470.82", "525.60.13", "580.65"]
DECIDED = ["verdict", "cause", "python", "cuda", "cudnn", "cuda_from", "cudnn_from"]
NEEDED = ["pythons", "oldest_cudnn", "oldest_driver", "oldest_capability", "machine_code", "ptx"]
ARCHIVE = ["name", "version", "source", "file", "size", "sha256"]
# They have a CUDA for Blackwell, TensorBoard, and an older numpy for their oldest Python.
RELOCKED = ["tf2.21", "tf2.22"]
STACK_FILES = ["tensorflow.json", "cuda.json", "cudnn.json", "gpus.json", "archives.json"]


@pytest.fixture(scope="session")
def old_matrices(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old-matrices")
    for name in STACK_FILES:
        shutil.copy(source / "matrices" / name, folder)
    for name in ("parts", "locks"):
        shutil.copytree(source / "matrices" / name, folder / name)
    return folder


@pytest.fixture(params=["embedded", "released"])
def matrices(request, old_matrices):
    """The option that gives today's program its matrices."""
    return ["--matrices", old_matrices] if request.param == "released" else []


def stack(plan):
    tensorflow = plan["tensorflow"] or {}
    decided = {key: plan[key] for key in DECIDED}
    return decided | {key: tensorflow.get(key) for key in ("distribution", "version")}


def plan(user, *arguments):
    result = user.envfix("plan", *arguments, "--json", status=None)
    if "error" in result.json:
        return {"status": result.status, "error": result.error["code"]}
    packages = {tuple(package[key] for key in ARCHIVE) for package in result.json["packages"]}
    licences = {licence["url"] for licence in result.json["licences"]}
    return stack(result.json) | {
        "status": result.status,
        "packages": packages,
        "licences": licences,
    }


def matrix(user, *options):
    releases = user.envfix("matrix", *options, "--json").json["releases"]
    return {row["name"]: stack(row) | {key: row[key] for key in NEEDED} for row in releases}


def is_relay(name, decided):
    """Only the relay takes TensorFlow 1's wheel for the CPU."""
    return name.startswith("tf1.") and decided.get("distribution") == "tensorflow"


def had_no_use_of_cuda(then):
    """The relay may take the place of a refusal or of DirectML, and of nothing else."""
    return then["verdict"] == "unsupported" or then["distribution"] == "tensorflow-directml"


def version(text):
    return tuple(map(int, text.split(".")))


def needs_later_driver(then, now):
    """It let any driver compile PTX that could read it, even one older than the card."""
    drivers = then["oldest_driver"], now["oldest_driver"]
    return all(drivers) and version(drivers[1]) > version(drivers[0])


def assert_same_matrix(user, old, matrices, *machine):
    then, now = matrix(old, *machine), matrix(user, *machine, *matrices)
    has_kepler = {"3.5", "3.7"} & set(machine)
    is_old_kepler = has_kepler and set(DRIVERS[:3]) & set(machine)
    has_hopper = any(re.fullmatch(r"9\.0|G?H\d+", word) for word in machine)
    assert len(then) > 30
    for name in then:
        # It had locks for only the oldest and the newest Python of each release.
        if set(then[name]["pythons"]) <= set(now[name]["pythons"]):
            now[name]["pythons"] = then[name]["pythons"]
        if is_relay(name, now[name]) and not matrices:
            assert had_no_use_of_cuda(then[name]), (name, *machine)
            continue
        # On Windows it blamed a Kepler card, which CUDA 11.2 suits, for a driver that was too old.
        was_card_blamed = (then[name]["cause"], then[name]["cuda"]) == ("gpu-too-old", "11.8")
        if was_card_blamed and then[name]["cudnn"] == "8.9.5" and is_old_kepler:
            assert (now[name]["cause"], now[name]["cuda"]) == ("driver-too-old", "11.2")
            continue
        # A build with no GPU support installs no CUDA, so which one it names decides nothing.
        if has_kepler and then[name]["cause"] == "cpu-build":
            assert now[name]["cause"] == "cpu-build"
            continue
        if name in RELOCKED and not matrices:
            now[name]["version"] = then[name]["version"]
            if now[name]["cuda"] == "12.9":
                assert then[name]["verdict"] == "unsupported"
                continue
        if needs_later_driver(then[name], now[name]):
            assert then[name]["verdict"] != "native" or has_hopper
            assert now[name]["cause"] in (then[name]["cause"], "driver-too-old")
            continue
        assert now.get(name) == then[name], (name, *machine)


def assert_same_plan(user, old, matrices, *arguments):
    then, now = plan(old, *arguments), plan(user, *arguments, *matrices)
    if is_relay(arguments[0], now) and not matrices:
        assert had_no_use_of_cuda(then), arguments
    else:
        assert now == then, arguments
    return then


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_release_on_each_generation(user, old, matrices, platform):
    for gpu in ["3.5", "6.1", "7.5", "8.6", "8.9", "9.0", "12.0"]:
        assert_same_matrix(user, old, matrices, "--platform", platform, "--gpu", gpu)
    for driver in ["418.87", "470.82"]:
        assert_same_matrix(
            user, old, matrices, "--platform", platform, "--gpu", "7.5", "--driver", driver
        )


def test_the_packages_of_each_kind_of_stack(user, old, matrices):
    windows = ["--platform", "win-64"]
    for *arguments, gpu in [
        ["tf1.13", "6.1"],
        ["tf1.15", "7.5"],
        ["tf1.15", "--python", "3.6", "7.5"],
        ["tf1.15", "8.6"],
        ["tf1.15", *windows, "7.5"],
        ["tf1.15", *windows, "8.6"],
        ["tf1.15", *windows, "12.0"],
        ["tf2.3", "7.0"],
        ["tf2.10", "8.6"],
        ["tf2.10", "8.9"],
        ["tf2.10", "--gpu", "3.7", "8.0"],
        ["tf2.10", *windows, "8.9"],
        ["tf2.14", "9.0"],
        ["tf2.20", "6.1"],
        ["tf2.20", "9.0"],
    ]:
        assert assert_same_plan(user, old, matrices, *arguments, "--gpu", gpu)["packages"]


def test_the_released_matrices_are_read_and_not_passed_over(user, old, old_matrices, tmp_path):
    """An edit of each kind of file shows in the plan, as it did."""
    folder = shutil.copytree(old_matrices, tmp_path / "edited")
    for name, text, replacement in [
        ("locks/tf1.15_linux-64_py3.7.json", '"astor-0.8.1-py2.py3-none-any.whl",', ""),
        ("gpus.json", '"GTX 1650"', '"Homemade 1"'),
    ]:
        path = folder / name
        path.write_text(path.read_text().replace(text, replacement))
    arguments = ["tf1.15", "--gpu", "Homemade 1", "--matrices", folder]
    packages = assert_same_plan(user, old, [], *arguments)["packages"]
    assert {name for name, *_ in packages} & {"astor", "gast"} == {"gast"}


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_release_on_every_card_and_driver(user, old, matrices, platform):
    for gpu in CAPABILITIES:
        for driver in DRIVERS:
            assert_same_matrix(
                user, old, matrices, "--platform", platform, "--gpu", gpu, "--driver", driver
            )
        for other in ["3.7", "6.1", "8.9"]:
            assert_same_matrix(
                user, old, matrices, "--platform", platform, "--gpu", gpu, "--gpu", other
            )


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_packages_of_every_release(user, old, matrices, platform):
    for name, row in matrix(old, "--platform", platform, "--gpu", "7.5").items():
        if name in RELOCKED and not matrices:
            continue
        arguments = [name, "--platform", platform]
        for gpu in ["3.7", "6.1", "7.5", "8.6", "8.9", "9.0", "12.0"]:
            assert_same_plan(user, old, matrices, *arguments, "--gpu", gpu)
        for python in row["pythons"]:
            assert_same_plan(user, old, matrices, *arguments, "--gpu", "7.5", "--python", python)


@pytest.mark.slow
def test_every_card_keeps_its_name(user, old, source):
    rows = json.loads((source / "matrices/gpus.json").read_text())["capabilities"]
    for card in (card for row in rows for card in row["cards"]):
        assert_same_matrix(user, old, [], "--gpu", card)
