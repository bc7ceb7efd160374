"""NVIDIA's TensorFlow 1.15, from a loopback stand-in for its index."""

import hashlib
import json
from urllib.parse import quote

import pytest
from support import first_release
from support.archives import wheel
from support.gpu import RTX_3090, plug_in
from support.paths import ROOT
from support.server import Server
from support.tiny import NVIDIA_VERSION, SITE_PACKAGES, nvidia_wheel


class Index:
    def __init__(self, server, matrices):
        self.server = server
        self.options = ["--matrices", matrices, "--gpu", "8.6", "--json"]
        self.publish()

    def publish(self, fragment=None, **files):
        """Beside the wheel is one for another Python."""
        folder = self.server.root / "nvidia-tensorflow"
        other, self.wheel = nvidia_wheel(folder, "3.6"), nvidia_wheel(folder, **files)
        self.sha256 = hashlib.sha256(self.wheel.read_bytes()).hexdigest()
        fragment = f"#sha256={self.sha256}" if fragment is None else fragment
        links = [quote(other.name), quote(self.wheel.name) + fragment]
        (folder / "index.html").write_text("".join(f'<a href="{link}">x</a>' for link in links))


@pytest.fixture
def index(tiny, tmp_path):
    with Server(tmp_path / "index") as server:
        matrices = tiny.write_matrices(tmp_path / "matrices", nvidia_index=server.url)
        index = Index(server, matrices)
        index.options += ["--from", tiny.archives]
        yield index


@pytest.mark.parametrize("fragment", [None, ""], ids=["with a hash", "without"])
def test_it_is_pinned_on_first_use(user, tiny, index, fragment):
    index.publish(fragment)
    index.server.faults[index.wheel.name] = ["cut"]
    result = tiny.install(user, *index.options).json
    wheel = result["plan"]["packages"][-1]
    assert result["plan"]["verdict"] == "fallback"
    assert (wheel["file"], wheel["sha256"]) == (index.wheel.name, index.sha256)
    assert (user.prefix() / SITE_PACKAGES / f"tensorflow-{NVIDIA_VERSION}.dist-info").is_dir()

    user.envfix("clean")
    tiny.install(user, *index.options, "--force")
    user.envfix("clean")
    index.publish(fragment, changed="since then")
    assert tiny.install(user, *index.options, "--force", status=1).error["code"] == "wrong-hash"


def test_it_is_verified_like_any_other_stack(user, tiny, index):
    plug_in(user, RTX_3090)
    assert user.envfix("install", "tf1.15", *index.options).json["verify"]["status"] == "passed"


@pytest.mark.parametrize("name", ["tensorflow", "tensorflow-gpu"])
def test_pip_adds_a_package_that_requires_tensorflow(user, tiny, index, tmp_path, name):
    wheel(tmp_path, "model", "1.0", {"model.py": "import tensorflow"}, requires=[f"{name}>=1.15"])
    user.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path}
    tiny.install(user, *index.options, "-r", user.write("requirements.txt", "model"))
    user.run(user.prefix() / "bin/python", "-c", "import model")
    # The tiny stack has only some of CUDA 11's libraries.
    findings = user.envfix("doctor", "tf1.15", "--json", status=None).json["findings"]
    assert {finding["cause"] for finding in findings} <= {"library-missing", "no-driver"}


@pytest.mark.slow
def test_an_environment_of_an_earlier_release_is_mended_by_a_rebuild(user, tiny, index):
    own, user.program = user.program, first_release.program()
    tiny.install(user, *index.options)
    user.program = own
    alias = user.prefix() / SITE_PACKAGES / f"tensorflow-{NVIDIA_VERSION}.dist-info/METADATA"
    assert "Requires-Dist" in alias.read_text()
    user.envfix("run", "tf1.15", "python", "-c", "import tensorflow")
    rebuilt = tiny.install(user, *index.options, "--force").json
    assert rebuilt["set_aside"] == {"files": [], "packages": []}
    assert "Requires-Dist" not in alias.read_text()


def test_a_wheel_that_differs_from_its_index_is_not_pinned(user, tiny, index):
    index.publish("#sha256=" + "0" * 64)
    assert tiny.install(user, *index.options, status=1).error["code"] == "wrong-hash"
    assert user.leftovers() == []
    index.publish()
    tiny.install(user, *index.options)


def test_without_the_index_it_says_how_to_bring_the_wheel(user, tiny, index):
    error = tiny.install(user, *index.options, "--offline", status=1).error
    assert (error["code"], "--from" in error["hint"]) == ("no-archive", True)
    assert error["hint"].endswith("envfix install tf1.15 --build relay")
    tiny.install(user, *index.options, "--offline", "--from", index.wheel)
    assert index.server.requests == []


def test_an_index_that_cannot_be_reached_leads_to_the_relay(user, tiny, index):
    index.server.faults[index.wheel.name] = [403]
    hint = tiny.install(user, *index.options, status=1).error["hint"]
    command = hint.partition("envfix install ")[2].split()
    assert user.envfix("plan", *command, "--gpu", "8.6", "--json").json["build"] == "relay"


def test_a_mirror_folder_carries_it(user, tiny, index):
    user.envfix("mirror", "tf1.15", *index.options, "-o", "usb", env={"ENVFIX_HOME": "other"})
    index.server.requests.clear()
    tiny.install(user, *index.options, "--offline", "--mirror", "usb")
    assert index.server.requests == []


def test_the_real_index_is_the_last_place_that_would_be_asked(
    user, tiny, index, tmp_path, dead_end
):
    address = json.loads((ROOT / "matrices/mirrors.json").read_text())["nvidia"]
    options = ["--matrices", tiny.write_matrices(tmp_path / "real", nvidia_index=address)]
    said = tiny.install(user, *index.options, *options, "--from", index.wheel, "-v").err
    assert f"nvidia mirror: {address}\n" in said
    assert dead_end.requests == []


def test_the_rebuild_command_names_the_build(user, tiny, index):
    options = [word for word in index.options if word not in ("--gpu", "8.6")]
    tiny.install(user, *options, "--build", "nvidia")
    (user.prefix() / "bin/python").unlink()
    hint = user.envfix("run", "tf1.15", "python", status=125).err.partition("Rebuild it: envfix")[2]
    plan = user.envfix(*hint.split(), *options, "--no-verify").json["plan"]
    assert plan["tensorflow"]["distribution"] == "nvidia-tensorflow"


@pytest.mark.parametrize(
    ("words", "distribution"),
    [
        ("--build pypi --gpu 8.6", "tensorflow-gpu"),
        ("--build nvidia --gpu 7.5", "nvidia-tensorflow"),
        ("--build directml --gpu 7.5 --platform win-64", "tensorflow-directml"),
    ],
)
def test_a_build_that_is_asked_for_is_taken(user, words, distribution):
    plan = user.envfix("plan", "tf1.15", *words.split(), "--json", status=None).json
    assert plan["tensorflow"]["distribution"] == distribution


def test_the_plan_says_that_directml_lists_no_gpu(user):
    options = ["--build", "directml", "--gpu", "7.5", "--platform", "win-64", "--json"]
    assert "/DML:0" in " ".join(user.envfix("plan", "tf1.15", *options).json["reasons"])


def test_a_build_that_the_release_lacks_is_refused(user):
    assert "no nvidia build" in user.envfix("plan", "tf2.4", "--build", "nvidia", status=2).err


def test_a_new_build_needs_only_data(user, tiny, tmp_path):
    folder = tiny.write_matrices(tmp_path / "data")
    matrix = json.loads((ROOT / "matrices/tensorflow.json").read_text())
    row = matrix["builds"][0] | {"name": "new", "distribution": "tensorflow-gpu", "note": None}
    matrix["builds"].insert(0, row)
    (folder / "tensorflow.json").write_text(json.dumps(matrix))
    [usual] = folder.glob("locks/tf1.15_*")
    usual.with_name(usual.name.replace("1.15", "1.15-new")).write_bytes(usual.read_bytes())

    def build(*options):
        plan = user.envfix("plan", "tf1.15", "--matrices", folder, "--json", *options).json
        return plan["build"], plan["cuda"]

    assert build("--gpu", "7.5") == ("pypi", "10.0")
    assert build("--gpu", "8.6") == build("--gpu", "7.5", "--build", "new") == ("new", "11.8")
    tiny.install_offline(user, "--matrices", folder, "--build", "new")
    assert user.envfix("list", "--json").json["environments"][0]["build"] == "new"
    (user.prefix() / "bin/python").unlink()
    assert "--build new" in user.envfix("run", "tf1.15", "--", "true", status=125).err


def test_a_build_with_no_cuda_does_not_claim_the_users(user):
    for name in ["cudart", "cublas", "cufft", "curand", "cusolver", "cusparse"]:
        user.write(f"cuda/lib64/lib{name}.so.10.0.130", "")
    options = ["--platform", "win-64", "--gpu", "12.0", "--cuda", "./cuda", "--json"]
    result = user.envfix("plan", "tf1.15", *options)
    assert [result.json[key] for key in ("build", "cuda", "cuda_from")] == ["directml", None, None]
    assert "--cuda and --cudnn have no effect" in result.err
