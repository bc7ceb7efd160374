"""explain on each cause's own messages, on tracebacks, and with an environment at hand."""

import json
import shlex
import tomllib

import pytest
from support.foreign import Foreign
from support.paths import ROOT

TABLE = tomllib.loads((ROOT / "tests/logs/cases.toml").read_text(encoding="utf-8"))
CASES = [(log, cause, fix) for cause in TABLE for fix, logs in TABLE[cause].items() for log in logs]
DESCRIPTORS = "TypeError: Descriptors cannot be created directly."
NO_SESSION = "AttributeError: module 'tensorflow' has no attribute 'Session'"
NO_RATE = "ValueError: Argument(s) not recognized: {'lr': 0.1}"


def explain(user, log, *operands, **options):
    return user.envfix("explain", "-", *operands, "--json", stdin=log, **options).json["findings"][
        0
    ]


def named(finding):
    return finding["cause"], finding["fix"]["id"]


def traceback(path, error, statement="f()"):
    frames = (f'  File "{each}", line 3, in <module>\n' for each in ("run.py", path))
    return f"Traceback (most recent call last):\n{''.join(frames)}    {statement}\n{error}\n"


def inside(package):
    return f"/e/lib/python3.9/site-packages/{package}/__init__.py"


def with_tensorflow(user, version, *requires):
    return Foreign(user, "venv").add("tensorflow", version, requires=requires)


@pytest.mark.parametrize(("log", "cause", "fix"), CASES)
def test_a_message_has_its_cause_and_fix_even_when_wrapped(user, log, cause, fix):
    wrapped = "".join(f"> {log[at : at + 41]}\r\n" for at in range(0, len(log), 41))
    assert named(explain(user, log)) == named(explain(user, wrapped)) == (cause, fix)


@pytest.mark.parametrize(
    ("path", "error", "cause", "fix"),
    [
        ("net.py", NO_SESSION, "tf-too-new", "tf1-code"),
        (inside("keras"), NO_SESSION, "python-deps", "python-deps"),
        (inside("tensorflow_hub"), NO_SESSION, "addon-mismatch", "addon-mismatch"),
        (inside("tensorflow"), DESCRIPTORS, "python-deps", "protobuf"),
        ("protos/box_pb2.py", DESCRIPTORS, "python-deps", "generated-code"),
        (
            "net.py",
            "AttributeError: module 'numpy' has no attribute 'int'",
            "python-deps",
            "removed-name",
        ),
        (
            inside("a"),
            "AttributeError: module 'b' has no attribute 'c'",
            "python-deps",
            "packages-disagree",
        ),
        ("net.py", "KeyError: 'label'", "none", "own-error"),
        ("net.py", "MemoryError", "data-too-large", "main-memory"),
        (inside("pip"), "MemoryError", "undetermined", "host-memory"),
        (inside("a"), "KeyError: 'label'", "undetermined", "unknown-error"),
        (
            "tensorflow.py",
            "AttributeError: module 'tensorflow' has no attribute 'constant'",
            "library-shadowed",
            "shadow-folder",
        ),
    ],
)
def test_the_file_that_failed_decides(user, path, error, cause, fix):
    assert named(explain(user, traceback(path, error))) == (cause, fix)


@pytest.mark.parametrize(
    ("statement", "error", "cause"),
    [
        ("tf.app.run()", "AttributeError: 'module' object has no attribute 'app'", "tf-too-new"),
        (
            "from keras.utils import np_utils",
            "ImportError: cannot import name 'np_utils'",
            "tf-too-new",
        ),
        ("use(gpus[0])", "IndexError: list index out of range", "undetermined"),
        ("raise ValueError(text)", "ValueError: no such split", "none"),
        ("raise ValueError(text)", "ValueError: Please upgrade TensorFlow", "undetermined"),
    ],
)
def test_the_statement_says_what_the_message_does_not(user, statement, error, cause):
    assert explain(user, traceback("net.py", error, statement))["cause"] == cause


def through(*frames, error):
    lines = (f'  File "{path}", line 3, in <module>\n    {code}\n' for path, code in frames)
    return f"Traceback (most recent call last):\n{''.join(lines)}{error}\n"


LOADER = ("/e/site-packages/tensorflow/python/framework/load_library.py", "load(name)")
UNREADABLE = "NotFoundError: <exception str() failed>"
NO_ARGUMENT = "TypeError: register() got an unexpected keyword argument 'kind'"


@pytest.mark.parametrize(
    ("frames", "error", "cause"),
    [
        (
            [("keras.py", "f()")],
            "ImportError: cannot import name 'a' from 'keras'",
            "library-shadowed",
        ),
        ([("/p/tensorflow.py", "tf.Session()")], NO_SESSION, "library-shadowed"),
        ([("<stdin>", ""), ("tensorflow.py", "f()")], "KeyError: 1", "library-shadowed"),
        ([(inside("a"), "import random"), ("/p/random.py", "f()")], "", "library-shadowed"),
        (
            [("a.py", "from b import tensorflow"), ("b/tensorflow.py", "f()")],
            NO_SESSION,
            "tf-too-new",
        ),
        ([("a.py", "import net"), ("net.py", "f()")], "KeyError: 1", "none"),
        ([("a.py", "import random"), ("D:/Py/Lib/random.py", "f()")], "KeyError: 1", "none"),
        ([("ops.py", "tf.load_op_library(path)"), LOADER], UNREADABLE, "custom-ops"),
        ([(inside("tensorflow_text"), "load(path)"), LOADER], UNREADABLE, "addon-mismatch"),
        ([("a.py", "import tensorflow_addons as tfa"), LOADER], UNREADABLE, "addon-mismatch"),
        (
            [("a.py", "import tensorflow_hub"), (inside("tensorflow_hub"), "f()")],
            NO_ARGUMENT,
            "addon-mismatch",
        ),
        ([("a.py", "import keras"), (inside("keras"), "f()")], NO_ARGUMENT, "python-deps"),
        (
            [("a.py", "import keras"), (inside("keras"), "f()")],
            "NameError: name 'b'",
            "undetermined",
        ),
        (
            [("a.py", "text.decode()")],
            "AttributeError: 'str' object has no attribute 'decode'",
            "undetermined",
        ),
    ],
)
def test_the_way_to_the_failure_decides(user, frames, error, cause):
    assert explain(user, through(*frames, error=error))["cause"] == cause


@pytest.mark.parametrize(
    ("file", "cause"),
    [("C:\\work\\tensorflow.py", "library-shadowed"), (inside("tensorflow"), "python-deps")],
)
def test_a_failed_import_names_the_file_that_it_read(user, file, cause):
    log = f"ImportError: cannot import name 'keras' from 'tensorflow' ({file})"
    assert explain(user, log)["cause"] == cause


def test_an_environment_settles_why_tensorflow_lacks_a_basic_name(user):
    log = "AttributeError: module 'tensorflow' has no attribute 'keras'"
    venv = with_tensorflow(user, "2.17.1")
    assert named(explain(user, log, venv.prefix)) == ("python-deps", "damaged")


def test_a_failure_that_no_rule_knows_is_not_called_harmless(user):
    finding = explain(user, "a.cc:3:1: fatal error: b.h is absent\n")
    assert named(finding) == ("undetermined", "unknown-error")


def test_a_traceback_that_was_copied_from_a_web_page(user):
    log = traceback(inside("keras"), NO_SESSION).replace(" ", "\N{NO-BREAK SPACE}")
    assert explain(user, log)["cause"] == "python-deps"


def test_an_error_in_the_middle_of_a_notebook(user):
    error = {"output_type": "error", "evalue": NO_SESSION.removeprefix("AttributeError: ")}
    notebook = {"cells": [{"outputs": [error]}, {"source": ["x = 1\n"] * 3000}]}
    assert explain(user, json.dumps(notebook, indent=1))["cause"] == "tf-too-new"


def test_tensorflow_1_is_offered_for_the_environments_project(user):
    prefix = with_tensorflow(user, "2.10.1").prefix
    user.write(prefix / "etc/envfix/request.json", json.dumps({"project": str(user.home)}))
    command = shlex.split(explain(user, NO_SESSION, prefix)["fix"]["command"])
    assert command[:5] == ["envfix", "install", str(user.home), "--tf", "1.15"]


def test_a_projects_own_module_gets_its_folder(user):
    log = traceback("/code/my repo/lib/net.py", "ModuleNotFoundError: No module named 'lib'")
    assert explain(user, log)["fix"]["command"] == "export PYTHONPATH='/code/my repo'"


@pytest.mark.parametrize(("asked", "command"), [("==1.15.0", "tf1.15"), ("<2.11", "latest")])
def test_only_a_pin_names_the_release_to_install(user, asked, command):
    log = f"ERROR: No matching distribution found for tensorflow{asked}"
    assert explain(user, log)["fix"]["command"] == f"envfix install {command}"


def test_protobuf_stays_within_tensorflows_own_bound(user):
    venv = with_tensorflow(user, "2.10.1", "protobuf<3.20,>=3.9.2").add("protobuf", "4.25.3")
    fix = explain(user, DESCRIPTORS, venv.prefix)["fix"]
    assert (
        "protobuf 4.25.3 is too new. TensorFlow 2.10.1 needs protobuf<3.20,>=3.9.2." in fix["text"]
    )
    assert fix["command"] == f"envfix repair {venv.prefix}"
    assert explain(user, DESCRIPTORS)["fix"]["command"] == "envfix repair"


@pytest.mark.parametrize(
    ("bound", "words"),
    [(">=3.20.3", "'protobuf>=3.20.3,<3.21'"), (">=5.28", "IMPLEMENTATION=python")],
)
def test_no_pin_is_advised_that_tensorflow_rules_out(user, bound, words):
    venv = with_tensorflow(user, "2.17.1", f"protobuf{bound}")
    assert words in explain(user, traceback("a_pb2.py", DESCRIPTORS), venv.prefix)["fix"]["command"]


def test_an_add_on_is_named_with_both_versions(user):
    venv = with_tensorflow(user, "2.10.1").add("tensorflow-text", "2.19.0")
    log = traceback(
        inside("tensorflow_text"),
        "ImportError: libtensorflow_framework.so.2: version `tensorflow' not found",
    )
    text = explain(user, log, venv.prefix)["fix"]["text"]
    assert "tensorflow-text 2.19.0 does not go with TensorFlow 2.10.1" in text


def test_keras_2_is_that_of_the_active_named_or_running_environment(user):
    venv = with_tensorflow(user, "2.17.1").add("keras", "3.4.1")
    active = explain(user, NO_RATE, env={"VIRTUAL_ENV": str(venv.prefix)})
    assert active == explain(user, NO_RATE, venv.prefix)
    assert "tf-keras 2.17" in active["fix"]["text"]
    assert active["fix"]["command"] == f"envfix repair {venv.prefix} --keras 2"
    fail = ["sh", "-c", 'echo "$0" >&2; exit 1', NO_RATE]
    assert (
        "tf-keras 2.17" in user.envfix("run", venv.prefix, "--explain", "--", *fail, status=1).err
    )


def test_the_installed_keras_settles_a_doubt(user):
    log = "AttributeError: 'tuple' object has no attribute 'as_list'"
    venv = with_tensorflow(user, "2.17.1").add("keras", "3.4.1")
    assert explain(user, log)["cause"] == "undetermined"
    assert explain(user, log, venv.prefix)["cause"] == "keras-3"


def test_an_active_environment_that_cannot_have_written_the_log_is_ignored(user):
    venv = Foreign(user, "venv")
    active = {"VIRTUAL_ENV": str(venv.prefix)}
    assert explain(user, NO_RATE, env=active) == explain(user, NO_RATE)
    venv.add("tensorflow", "2.10.1")
    log = f"TensorFlow version 2.17.1\n{NO_RATE}"
    assert explain(user, log, env=active) == explain(user, log)


def test_a_named_environment_must_exist(user):
    result = user.envfix("explain", "-", "./absent", "--json", stdin="", status=2)
    assert result.error["code"] == "unknown-environment"
