"""envfix's own commands, on real relayed environments."""

import subprocess

import pytest
from support.gpu import RTX_5090, plug_in
from support.user import User


def ask(environment, command, *options, status, user=None, **run_options):
    arguments = [command, environment.prefix, "--json", *options]
    return (user or environment.user).envfix(*arguments, status=status, **run_options).json


def errors(result):
    return [each for each in result["findings"] if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("release", "engine"), [("1.4", "2.21"), ("1.12", "2.21"), ("1.15", "2.21"), ("1.15", "2.10")]
)
def test_with_no_gpu_verify_trains_in_the_engine(environment, release, engine):
    relayed = environment(release, engine)
    report = ask(relayed, "verify", status=3)
    passed = [check for check in report["checks"] if check["status"] == "passed"]
    assert [check["run"] for check in passed] == ["first", "again"]
    assert f"relayed to TensorFlow {engine}." in passed[0]["detail"]
    assert report["tensorflow"].startswith(f"{release}.")
    for check in (report["checks"][0], passed[0]):
        [cudnn] = [path for path in check["libraries"] if "/libcudnn.so" in path]
        assert cudnn.startswith(f"{relayed.prefix}/engine/")


def test_a_card_that_the_engine_does_not_get_is_no_pass(environment, tmp_path, dead_end):
    """The simulated driver lists a card, on which the real engine cannot compute."""
    relayed = environment("1.12")
    user = User(tmp_path, dead_end, relayed.user.program)
    plug_in(user, RTX_5090, driver="580.65:13000")
    report = ask(relayed, "verify", "--level=tensorflow", user=user, status=1)
    assert report["checks"][0]["status"] == "failed"
    assert report["cause"] not in ("gpu-too-new", "cpu-build")
    assert errors(ask(relayed, "doctor", user=user, status=0)) == []


def test_doctor_and_repair_find_nothing_whatever_the_programs_keras_uses(environment, tmp_path):
    relayed = environment("1.12")
    (tmp_path / ".keras").mkdir()
    (tmp_path / ".keras/keras.json").write_text('{"backend": "theano"}')
    result = ask(relayed, "doctor", env={"HOME": tmp_path}, status=0)
    assert result["engine"]["tensorflow"]["version"].startswith("2.21.")
    assert not {"cpu-build", "memory-growth-off"} & {f["cause"] for f in result["findings"]}
    assert ask(relayed, "repair", "--dry-run", status=0)["changes"] == []


def test_doctor_takes_cudnns_version_from_the_engines_own_files(environment, tmp_path):
    command = ["gcc", "-shared", "-xc", "-", "-o", tmp_path / "libcudnn_graph.so.9"]
    subprocess.run(command, input=b"long cudnnGetVersion(void) { return 99900; }", check=True)
    result = ask(environment("1.12"), "doctor", env={"LD_LIBRARY_PATH": tmp_path}, status=0)
    versions = {each["name"]: each["version"] for each in result["libraries"]}
    assert versions["libcudnn.so.9"] == "9.10.2"


def test_run_explains_a_refusal(environment):
    relayed = environment("1.12")
    program = ["python", "-c", "import tensorflow as tf; tf.enable_eager_execution()"]
    command = ["run", relayed.prefix, "--explain", "--", *program]
    result = relayed.user.envfix(*command, env={"CUDA_VISIBLE_DEVICES": "0"}, status=1)
    assert "[not-relayed] The code turns on eager execution" in result.err
