"""install DIR offline, where pip chooses: with the tiny stack and a folder of small wheels."""

import shlex
import shutil

import pytest
from support.archives import wheel
from support.gpu import GTX_1650, plug_in

OLD_CODE = "import tensorflow as tf\ndef train():\n    tf.Session()\n"
NO_DESKTOP = "raise ImportError('libGL.so.1: cannot open shared object file: No such file')"
# A build back end of its own keeps the test off the index.
BACK_END = """
import os, zipfile
def build_editable(folder, *settings, **more):
    name = "nets-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("nets.pth", os.getcwd())
        metadata = "Metadata-Version: 2.1\\nName: nets\\nVersion: 1\\n"
        wheel.writestr("nets-1.dist-info/METADATA", metadata)
        wheel.writestr("nets-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("nets-1.dist-info/RECORD", "")
    return name
"""
PYPROJECT = """
build-system = {requires = [], build-backend = "back_end", backend-path = ["."]}
project = {name = "nets", version = "1", dependencies = ["keras"]}
"""


@pytest.fixture
def install(user, tiny, tmp_path):
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for version in ("2.2.4", "2.3.1", "2.4.3"):
        wheel(wheels, "keras", version, {"keras.py": f"version = '{version}'"})
    wheel(wheels, "opencv-python", "4.5", {"cv2.py": NO_DESKTOP})
    wheel(wheels, "opencv-python-headless", "4.5", {"cv2.py": ""})
    wheel(wheels, "crasher", "1", {"crasher.py": "import os; os.abort()"})
    wheel(wheels, "frobnicate", "1", {"frobnicate.py": ""})

    def install(files, *options, **run_options):
        for name, text in ({"train.py": OLD_CODE} | files).items():
            user.write(f"my repo/{name}", text)
        sources = ["--matrices", tiny.matrices, "--offline", "--from", tiny.archives]
        return user.envfix(
            "install", "my repo", *sources, "--from", wheels, *options, **run_options
        )

    return install


def python(user, code):
    return user.envfix("run", "my repo", "--", "python", "-c", code).out.strip()


def test_a_package_is_installed_with_what_it_declares_and_imports(user, install):
    plug_in(user, GTX_1650)
    files = {"pyproject.toml": PYPROJECT, "back_end.py": BACK_END, "nets.py": "import keras, cv2"}
    result = install(files, "--json")
    assert (result.json["name"], result.json["verify"]["status"]) == ("my repo", "passed")
    assert result.json["findings"] == []
    assert {"name": "opencv-python-headless", "from": None, "to": "4.5"} in result.json["changes"]
    assert python(user, "import nets; print(nets.keras.version)") == "2.2.4"


def test_a_later_keras_that_works_is_let_in(user, install):
    install({"requirements.txt": "keras==2.3.1"}, "--no-verify")
    assert python(user, "import keras; print(keras.version)") == "2.3.1"


def test_an_unknown_import_is_reported_and_never_installed(user, install):
    findings = install({"a.py": "import frobnicate"}, "--no-verify", "--json").json["findings"]
    assert [each["severity"] for each in findings] == ["warning"]
    assert findings[0]["evidence"].startswith("a.py:1: import frobnicate: ModuleNotFoundError")


def test_a_declared_import_that_crashes_fails_the_install(install):
    files = {"requirements.txt": "crasher\nkeras", "train.py": "import crasher\n" + OLD_CODE}
    findings = install(files, "--no-verify", "--json", status=1).json["findings"]
    assert len(findings) == 1
    assert "Python ended while importing it" in findings[0]["evidence"]


def test_when_pip_fails_the_stack_stays_and_is_verified(user, install):
    plug_in(user, GTX_1650)
    result = install({"requirements.txt": "keras\nvanished==1.0"}, status=1)
    assert "cannot install vanished, from requirements.txt:2" in result.err
    assert "passed" in result.out
    assert user.envfix("run", "my repo", "greet").out == "hello from noarch\n"


def test_the_last_lines_name_a_script_that_exists(install):
    assert install({}, "--no-verify").out.splitlines()[-2:] == [
        "Go to the project: cd 'my repo'",
        "Use it: envfix run 'my repo' -- python train.py",
    ]


def test_warnings_come_before_any_download(user, tiny, mirror):
    user.write("repo/train.py", OLD_CODE + "    tf.load_op_library('a.so')")
    options = ["--matrices", tiny.matrices, "--mirror", mirror.url, "--no-verify"]
    log = user.envfix("install", "./repo", *options).err
    assert log.index("[custom-ops]") < log.index("Tiny terms") < log.index("Linking")


def test_installing_again_widens_the_limit_on_keras_and_keeps_the_users_edits(user, install):
    install({}, "--no-verify")
    constraints = user.prefix("my repo") / "etc/envfix/constraints.txt"
    user.write(constraints, "tqdm<5\r\n" + constraints.read_text().strip())
    install({"requirements.txt": "keras==2.3.1"}, "--no-verify")
    assert python(user, "import keras; print(keras.version)") == "2.3.1"
    lines = constraints.read_text().splitlines()
    assert (lines[0], lines[-1]) == ("tqdm<5", "keras<=2.3.1")


def test_a_wider_limit_outlasts_a_rebuild_and_is_not_taken_for_an_edit(user, tiny, install):
    install({"requirements.txt": "keras==2.3.1"}, "--no-verify")
    tiny.install_offline(user, "-n", "my repo", "--force")
    assert "keras<=2.3.1" in (user.prefix("my repo") / "etc/envfix/constraints.txt").read_text()
    assert user.envfix("remove", "my repo", "--json").json["kept"] == []


@pytest.mark.parametrize("recorded", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_second_checkout_gets_an_environment_of_its_own(user, tiny, install, recorded):
    install({"pyproject.toml": PYPROJECT, "back_end.py": BACK_END, "nets.py": ""}, "--no-verify")
    if not recorded:
        (user.prefix("my repo") / "etc/envfix/request.json").unlink()
    shutil.copytree(user.home / "my repo", user.home / "second/my repo")
    second = {"cwd": user.home / "second"}
    taking = install({}, "-n", "my repo", "--json", status=2, **second).error
    assert (taking["code"], "another checkout" in taking["message"]) == ("exists", True)
    assert install({}, "--no-verify", "--force", "--json", **second).json["name"] == "my repo-2"
    assert python(user, "import nets; print(nets.__file__)") == str(user.home / "my repo/nets.py")
    user.envfix("remove", "my repo")
    assert install({}, "--no-verify", "--json", **second).json["name"] == "my repo-2"


def test_a_derived_name_is_one_that_a_prefix_can_have(user, tiny):
    user.write("Bob's $model/train.py", OLD_CODE)
    options = ["--matrices", tiny.matrices, "--offline", "--from", tiny.archives, "--no-verify"]
    assert user.envfix("install", "Bob's $model", *options, "--json").json["name"] == "Bob_s _model"


def test_the_rebuild_command_brings_back_the_project_and_the_requirements(user, tiny, install):
    user.write("more.txt", "frobnicate")
    install({"requirements.txt": "keras"}, "-r", "more.txt", "--gpu", "6.1", "--no-verify")
    for folder in ("bin", "lib"):
        shutil.rmtree(user.prefix("my repo") / folder)
    hint = user.envfix("run", "my repo", "python", status=125).err.partition("Rebuild it: ")[2]
    words = shlex.split(hint)[1:]
    assert words[words.index("--gpu") + 1] == "6.1"
    sources = ["--matrices", tiny.matrices, "--offline", "--from", user.folder / "wheels"]
    user.envfix(*words, *sources, "--no-verify", cwd="/")
    assert python(user, "import frobnicate, keras; print(keras.version)") == "2.2.4"
