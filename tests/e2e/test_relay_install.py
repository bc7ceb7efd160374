"""The relay as an environment: two prefixes that every command takes for one."""

import json
import re
import shutil
import subprocess

import pytest
from support.archives import make_tar, wheel
from support.paths import ROOT
from support.server import Server
from support.tiny import SITE_PACKAGES, library
from support.tiny_relay import ENGINE_SITE_PACKAGES, KERNELS, TinyRelay

SOURCES = {path.relative_to(ROOT / "src/relay"): path for path in ROOT.glob("src/relay/**/*.py")}


@pytest.fixture(scope="module")
def relay(tmp_path_factory, tiny):
    return TinyRelay(tmp_path_factory.mktemp("relay"), tiny)


@pytest.fixture
def prefix(user, relay):
    relay.install(user)
    return user.prefix()


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_the_front_has_the_relays_code_and_knows_its_engine(prefix):
    site = prefix / SITE_PACKAGES
    assert files_in(site / "_envfix_relay") == set(map(str, SOURCES)) > {"engine/__main__.py"}
    for name, source in SOURCES.items():
        assert (site / "_envfix_relay" / name).read_bytes() == source.read_bytes()
    settings = (site / "_envfix.cfg").read_text()
    assert (site / re.search(r"(?m)^relay (.*)", settings)[1]).samefile(
        prefix / "engine/bin/python"
    )
    assert "preload" not in settings


def test_the_engine_is_an_ordinary_prefix_in_its_final_place(user, prefix):
    site = prefix / ENGINE_SITE_PACKAGES
    settings = (site / "_envfix.cfg").read_text()
    preloaded = [site / path for path in re.findall(r"(?m)^preload (.*)", settings)]
    assert [path.name for path in preloaded if path.is_file()] == [
        "libcublas.so.12",
        "libcudnn.so.9",
    ]
    assert "relay" not in settings
    assert not (site / "_envfix_relay").exists()
    assert user.run(prefix / "engine/bin/where").out == f"{prefix}/engine\n"


def test_list_shows_one_environment(user, prefix):
    [listed] = user.envfix("list", "--json").json["environments"]
    assert (listed["prefix"], listed["build"], listed["cuda"]) == (str(prefix), "relay", "12.5")
    assert listed["tensorflow"] == {"distribution": "tensorflow", "version": "1.15.5"}
    assert listed["engine"] == {"tensorflow": "2.21.0", "python": "3.10"}


def test_pip_sees_the_front_under_both_names_and_nothing_of_the_engine(user, prefix):
    pip = ["run", "tf1.15", "--", "python", "-m", "pip"]
    listed = user.envfix(*pip, "list", "--format=freeze", "--path", prefix / SITE_PACKAGES).out
    assert {"tensorflow==1.15.5", "tensorflow-gpu==1.15.5", "either==1.0"} <= set(listed.split())
    needy = wheel(user.home, "needy", "1.0", {}, requires=["tensorflow-gpu>=1.4", "tensorflow"])
    said = user.envfix(*pip, "install", "--no-index", user.home / needy["file"]).out
    assert "Successfully installed needy-1.0\n" in said
    user.envfix(*pip, "show", "nvidia-cublas", status=1)


def test_requirements_go_to_the_front(user, relay):
    folder = user.write("wheels/r.txt", "tensorflow-gpu==1.15.0\nextra\n").parent
    wheel(folder, "extra", "1.0", {"extra.py": ""})
    relay.install(user, "-r", folder / "r.txt", "--from", folder)
    assert [*user.prefix().rglob("extra.py")] == [user.prefix() / SITE_PACKAGES / "extra.py"]


def test_the_plan_has_each_archive_once_and_the_engines_licences(user, relay):
    plan = relay.install(user).json["plan"]
    packages = [(package["name"], package["version"]) for package in plan["packages"]]
    assert len(packages) == len(set(packages))
    assert {("both", "1.0"), ("either", "1.0"), ("either", "2.0")} <= set(packages)
    assert [licence["name"] for licence in plan["licences"]] == ["Engine terms"]


def test_a_repeat_changes_nothing_but_a_damaged_binary(user, relay, prefix):
    assert not relay.install(user).json["changed"]
    binary = prefix / KERNELS
    original = binary.read_bytes()
    binary.unlink()
    binary.write_bytes(original[::-1])
    user.envfix("clean", "-y")
    result = relay.install(user).json
    assert (result["changed"], binary.read_bytes()) == (True, original)
    assert (prefix / "envfix-kept/1" / KERNELS).read_bytes() == original[::-1]


def test_the_saved_lock_holds_the_engine_against_a_later_envfix(user, relay, prefix, tmp_path):
    later = shutil.copytree(relay.matrices, tmp_path / "later")
    path = later / "locks/tf2.21_linux-64_py3.10.json"
    lock = json.loads(path.read_text())
    lock["tensorflow"]["version"] = "2.21.1"
    lock["packages"][0] = wheel(tmp_path, "tensorflow", "2.21.1", {"tensorflow/__init__.py": ""})
    path.write_text(json.dumps(lock))
    options = ["--matrices", later, "--from", tmp_path / lock["packages"][0]["file"]]

    def engine(*more):
        plan = relay.install(user, *options, *more).json["plan"]
        wheels = [each["version"] for each in plan["packages"] if each["name"] == "tensorflow"]
        return plan["engine"]["tensorflow"], wheels

    assert engine() == ("2.21.0", ["1.15.5", "2.21.0"])
    assert engine("--force") == ("2.21.1", ["1.15.5", "2.21.1"])


def test_the_older_engine_stays_while_it_suits_the_card(user, relay):
    assert relay.install(user, "--gpu", "K80").json["plan"]["engine"]["tensorflow"] == "2.10.1"
    again = relay.install(user, "--gpu", "7.5").json
    assert (again["changed"], again["plan"]["engine"]["tensorflow"]) == (False, "2.10.1")
    error = relay.install(user, "--gpu", "12.0", status=2).error
    assert (error["code"], "relayed to TensorFlow 2.10.1" in error["message"]) == ("exists", True)


def test_a_rebuild_keeps_what_is_the_users(user, relay, prefix):
    extra = wheel(user.home, "extra", "1.0", {"extra.py": ""})["file"]
    user.envfix("run", "tf1.15", "--", "python", "-m", "pip", "install", "--no-index", extra)
    settings = prefix / SITE_PACKAGES / "_envfix.cfg"
    settings.write_text(settings.read_text() + "set MINE=1\n")
    user.write(prefix / "engine/notes.txt", "mine")
    user.write(prefix / ENGINE_SITE_PACKAGES / "either.py", "edited")
    user.write(prefix / ENGINE_SITE_PACKAGES / "__pycache__/both.cpython-310.pyc", "")

    result = relay.install(user, "--force", "--gpu", "12.0").json
    edited = f"envfix-kept/1/{ENGINE_SITE_PACKAGES}/either.py"
    assert edited in result["set_aside"]["files"]
    assert [path for path in result["set_aside"]["files"] if "/engine/" in path] == [edited]
    assert (prefix / "engine/notes.txt").read_text() == "mine"
    assert (prefix / SITE_PACKAGES / "extra.py").exists()
    assert {"set MINE=1", "relay ../../../engine/bin/python"} <= {*settings.read_text().split("\n")}
    assert [path.name for path in (prefix / ENGINE_SITE_PACKAGES).glob("nvidia_cublas*")] == [
        "nvidia_cublas-12.9.dist-info"
    ]


def test_changing_the_build_leaves_nothing_of_the_other(user, relay, tiny, prefix):
    before = files_in(prefix)
    tiny.install_offline(user, "--force")
    assert [path for path in files_in(prefix) if re.search("engine|relay|kept", path)] == []
    relay.install(user, "--force")
    assert files_in(prefix) == before


def test_remove_takes_the_engine_and_leaves_the_users_files(user, prefix):
    user.envfix("run", "tf1.15", "--", "python", "-c", "pass")
    user.write(prefix / "engine/lib/mine.txt", "mine")
    user.envfix("remove", "tf1.15")
    assert files_in(prefix) == {"engine/lib/mine.txt"}


def test_an_environment_that_the_user_named_engine_is_not_taken_for_one(user, tiny):
    tiny.install_offline(user)
    inner = user.prefix() / "engine"
    tiny.install_offline(user, "-p", inner)
    before = files_in(inner)
    user.envfix("remove", "tf1.15")
    assert files_in(inner) == before


@pytest.mark.parametrize(
    ("lost", "named"),
    [
        ("engine/bin/python3.10", "the relay's engine"),
        (f"{ENGINE_SITE_PACKAGES}/nvidia/cudnn/lib/libcudnn.so.9", "libcudnn.so.9"),
    ],
)
def test_a_damaged_engine_is_named_with_the_command_that_rebuilds_it(
    user, relay, prefix, lost, named
):
    (prefix / lost).unlink()
    said = user.envfix("run", "tf1.15", "--", "python", "-V", status=125).err
    assert named in said
    command = said.partition("Rebuild it: envfix")[2].split()
    user.envfix(*command, "--matrices", relay.matrices, *relay.places, "--no-verify")
    user.envfix("run", "tf1.15", "--", "python", "-V")


def test_a_moved_environment_is_rebuilt_with_its_engine(user, relay, prefix):
    moved = prefix.rename(user.home / "moved")
    result = relay.install(user, "-p", moved, "--force").json
    assert result["set_aside"] == {"files": [], "packages": []}
    assert user.run(moved / "engine/bin/where").out == f"{moved}/engine\n"


def test_the_path_must_leave_room_for_the_engines(user, relay):
    folder = user.home / ("x" * (250 - len(str(user.home))))
    assert relay.install(user, "-p", folder, status=2).error["code"] == "bad-prefix"


def test_the_users_own_cudnn_goes_to_the_engine_that_accepts_it(user, relay):
    header = "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 1\n#define CUDNN_PATCHLEVEL 1\n"
    files = {"cuda/include/cudnn.h": header, "cuda/lib64/libcudnn.so.8": library("libcudnn.so.8")}
    archive = user.write("cudnn.tgz", make_tar(files, "w:gz"))
    plan = relay.install(user, "--cudnn", archive).json["plan"]
    assert (plan["engine"]["tensorflow"], plan["cudnn"]) == ("2.10.1", "8.1.1")
    assert [*user.prefix().rglob("libcudnn*")] == [user.prefix() / "engine/lib/libcudnn.so.8"]
    assert not relay.install(user, "--cudnn", archive).json["changed"]


def test_a_mirror_serves_each_card_that_the_engine_suits(user, relay):
    said = user.envfix("mirror", *relay.spec, *relay.places, "-o", "usb", env={"ENVFIX_HOME": "x"})
    assert "need TensorFlow 2.10.1 as the relay's engine" in said.err
    for gpu, cuda in {"7.5": "12.5", "12.0": "12.9"}.items():
        options = ["--offline", "--mirror", "usb", "--gpu", gpu, "-n", cuda, "--no-verify"]
        assert user.envfix("install", *relay.spec, *options, "--json").json["plan"]["cuda"] == cuda


def test_the_clients_are_asked_once_for_each_python(user, relay):
    user.envfix("mirror", *relay.spec, *relay.places, "-o", "usb", env={"ENVFIX_HOME": "x"})
    with Server(user.home / "usb") as mirror:
        user.provide_clients(mirror.url)
        said = user.envfix("install", *relay.spec, "--fetch", "client", "--no-verify").err
    assert said.count("Asking micromamba") == said.count("Asking pip") == 2
    assert (user.prefix() / SITE_PACKAGES / "either.py").read_text() == "V = 1.0"
    assert (user.prefix() / ENGINE_SITE_PACKAGES / "either.py").read_text() == "V = 2.0"


def test_matrix_names_the_engine(user):
    rows = user.envfix("matrix", "--gpu", "12.0").out.splitlines()
    relayed = [row.split()[0] for row in rows if row.endswith("jit, relayed to 2.21.0")]
    assert relayed == [f"tf1.{minor}" for minor in range(4, 16)]


@pytest.mark.parametrize("minor", ["1.9", "1.10", "1.11"])
def test_a_front_that_refuses_pythons_setuptools_gets_only_its_own(user, minor):
    packages = user.envfix("plan", minor, "--gpu", "7.5", "--json").json["packages"]
    front, engine = (each["version"] for each in packages if each["name"] == "setuptools")
    assert (front, engine[:3]) == ("39.1.0", "80.")


def steps_of(dockerfile):
    """Each RUN's text, as the shell is given it."""
    joined = re.sub(r"\\\n", "", re.sub(r"(?m)^#.*\n", "", dockerfile))
    return [line.removeprefix("RUN ") for line in joined.splitlines() if line.startswith("RUN ")]


def test_an_images_steps_fit_a_command_line_and_write_the_relay_whole(user, tmp_path):
    steps = steps_of(user.envfix("dockerfile", "tf1.12", "--gpu", "12.0").out)
    assert max(len(step.encode()) for step in steps) < 128 << 10
    (tmp_path / "env/engine").mkdir(parents=True)
    for step in steps:
        if re.match(r"set -e;\s+cd /opt/env", step):
            subprocess.run(["sh", "-c", step.replace("/opt/env", f"{tmp_path}/env")], check=True)
    site = tmp_path / "env/lib/python3.6/site-packages"
    for name, source in SOURCES.items():
        assert (site / "_envfix_relay" / name).read_bytes() == source.read_bytes()
    assert "\nrelay ../../../engine/bin/python\n" in (site / "_envfix.cfg").read_text()
    assert "libcudnn.so.9" in (tmp_path / "env" / ENGINE_SITE_PACKAGES / "_envfix.cfg").read_text()


@pytest.mark.parametrize("format", ["docker", "apptainer"])
def test_an_image_has_every_archive_of_both_prefixes(user, format):
    result = user.envfix("dockerfile", "tf1.15", "--gpu", "12.0", "--format", format, "--json").json
    hashes = set(re.findall(r"(?:\[sha256=|--hash=sha256:)(\w+)", result["text"]))
    assert hashes == {package["sha256"] for package in result["plan"]["packages"]}
    assert "pip_install /opt/env/engine --no-deps -r" in result["text"]
    assert "12.0" in result["text"].partition("By building")[0]
