"""verify --image, with stand-ins for the engines that cannot run in a test."""

import json
import sys

import pytest
from support.gpu import GTX_1650, plug_in
from support.paths import PORTABLE

# Runs the mounted program on this machine. The driver is there only when the GPUs are asked for.
ENGINE = """#!{python}
import json, os, sys
words = sys.argv[1:]
with open("calls", "a") as calls:
    print(json.dumps([os.path.basename(sys.argv[0]), *words]), file=calls)
if words[0] in ("info", "build"):
    sys.exit({stopped!r})
asks = any(word in ("--gpus=all", "--device=nvidia.com/gpu=all", "--nv") for word in words)
if asks and {refusal!r}:
    sys.exit({refusal!r})
if not asks or {is_blind}:
    os.environ.pop("LD_LIBRARY_PATH", None)
program = next(word for word in words if word.endswith(":ro")).split(":")[0]
os.execv(program, [program, *words[words.index("verify"):]])
"""


def install_engine(user, name, stopped=None, refusal=None, is_blind=False):
    script = user.folder / "bin" / name
    script.write_text(ENGINE.format(python=sys.executable, **locals()))
    script.chmod(0o755)


def calls(user):
    return [json.loads(line) for line in (user.home / "calls").read_text().splitlines()]


@pytest.fixture
def verify(user, prefix, no_real_gpu):
    plug_in(user, GTX_1650)

    def verify(image="lab/train:1", **options):
        command = ["verify", "--image", image, prefix, "--portable", PORTABLE, "--json"]
        return user.envfix(*command, **options).json

    return verify


@pytest.mark.parametrize("engine", ["docker", "podman", "apptainer", "singularity"])
def test_each_engine_is_asked_for_the_gpus(user, verify, engine):
    install_engine(user, engine)
    image = "lab/train:1" if engine in ("docker", "podman") else user.write("train.sif", "")
    assert verify(image)["status"] == "passed"
    assert calls(user)[-1][:2] == [engine, "run" if image == "lab/train:1" else "exec"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"refusal": 'could not select device driver "" with [[gpu]]'}, "container-toolkit"),
        ({"refusal": "requirement error: unsatisfied condition: cuda>=12.0"}, "driver-too-old"),
        ({"is_blind": True}, "container-toolkit"),
    ],
)
def test_what_keeps_the_gpu_out_is_named(user, verify, fault, cause):
    install_engine(user, "docker", **fault)
    assert [finding["cause"] for finding in verify(status=3)["findings"]] == [cause]


def test_a_fault_in_the_image_is_the_images(user, verify, prefix):
    install_engine(user, "docker")
    (prefix / "lib/libcudnn.so.7").unlink()
    assert verify(status=1)["cause"] == "library-missing"


def test_an_engine_that_does_not_answer_is_passed_over(user, verify):
    assert verify(status=1)["error"]["code"] == "no-command"
    install_engine(user, "docker", stopped="Cannot connect to the Docker daemon")
    assert "Cannot connect" in verify(status=1)["error"]["message"]
    install_engine(user, "podman")
    verify()
    assert calls(user)[-1][:2] == ["podman", "run"]


def test_a_tag_cannot_be_an_option(user, verify):
    install_engine(user, "docker")
    assert verify("--privileged", status=2)["error"]["code"] == "usage"


def test_a_build_gets_the_users_mirrors_but_not_on_its_command_line(user):
    install_engine(user, "docker")
    command = ["image", "tf1.15", "--gpu", "7.5", "--no-verify"]
    user.envfix(*command, env={"PIP_INDEX_URL": "https://me:secret@index.invalid/simple"})
    assert (
        calls(user)[-1][:-1] == "docker build --tag envfix:tf1.15 --build-arg PYPI_MIRROR".split()
    )
    assert "cannot read the folder" in user.envfix(*command, "--mirror", ".", status=2).err
