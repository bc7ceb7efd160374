"""What `install DIR` finds out, and mends, by trying the project's imports."""

import json
import shlex
import shutil

import pytest
from support.archives import wheel
from support.paths import ROOT

TRAIN = "import tensorflow as tf\n{}\ndef train():\n    tf.Session()\nif __name__ == '__main__':\n"
TRAIN += "    print('trained')\n"
# These stand in for setuptools: `build_ext --inplace` leaves a module beside the source.
SETUP = """
import sys
ext_modules = ["fast/overlap.pyx"]
assert sys.argv[1:] == ["build_ext", "--inplace"]
"""
BUILDS = SETUP + "open('fast/overlap.py', 'w').write('area = 1')"


def train(imports):
    return {"train.py": TRAIN.format(imports)}


class Repository:
    def __init__(self, user, tiny, wheels):
        self.user = user
        self.folder = user.home / "répo's"
        self.matrices = tiny.matrices
        self.sources = ["--offline", "--from", tiny.archives, "--from", wheels, "--no-verify"]

    def install(self, files, *options, status=0):
        for name, text in files.items():
            self.user.write(self.folder / name, text)
        command = ["install", self.folder, "-n", "repo", "--matrices", self.matrices, *self.sources]
        self.result = self.user.envfix(*command, "--json", *options, status=status)
        return [each for each in self.result.json["findings"] if each["cause"] == "python-deps"]

    def python(self, *arguments):
        return self.user.envfix("run", "repo", "--", "python", *arguments).out.strip()

    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*.*")}


@pytest.fixture
def repo(user, tiny, tmp_path):
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for name, text in {
        "crasher": "import os; os.abort()",
        "sleeper": "import time; time.sleep(600)",
        "asker": "import os, sys\nassert os.getenv('CUDA_VISIBLE_DEVICES') == '-1'\n"
        "assert not sys.stdin.read()",
        "counter": "import os\ndef add(): open(os.environ['COUNT'], 'a').write('+')",
        "speaker": "raise OSError('PortAudio library not found')",
        "loader": "import os\nclass NotFoundError(Exception): pass\ndef load_op_library(path):\n"
        "    if not os.path.exists(path):\n"
        "        raise NotFoundError(path + ': cannot open shared object file')",
        "utils": "owner = 'index'",
        "driverless": "raise ImportError('libcuda.so.1: cannot open shared object file')",
    }.items():
        wheel(wheels, name, "1", {f"{name}.py": text})
    return Repository(user, tiny, wheels)


def test_no_script_runs_and_nothing_is_written(repo):
    mark = f"open({str(repo.folder / 'it.ran')!r}, 'w')"
    files = train(
        "import config, steps\nfrom config import args\nfrom steps import *\nimport asker"
    )
    files |= {
        "requirements.txt": "asker",
        "config.py": "import argparse, os\nos.environ['CUDA_VISIBLE_DEVICES'] = '0'\n"
        f"args = argparse.ArgumentParser().parse_args()\n{mark}",
        "steps.py": f"def split():\n    {mark}\nsplit()\nwhile True:\n    pass",
        "tool.py": "import steps\nfrom steps import split\nsplit()\nsteps.split()",
        "classy.py": f"class A:\n    log = {mark}\ndef f(log={mark}): pass\nclass B(A): pass",
    }
    assert repo.install(files) == []
    assert repo.files() == set(files)


def test_imports_that_work_in_their_own_way_get_no_warning(repo):
    files = train("from nets import model") | {
        "nets/__init__.py": "from . import model",
        "nets/model.py": "from .layers import dense\ntry:\n    import absent\nexcept ImportError:\n"
        "    absent = None\nimport sys\nif sys.version_info < (3,):\n    import cPickle",
        "nets/layers.py": "def make(): return [open]\nfor dense in make(): pass",
        "nets/cli.py": "import layers\nif __name__ == '__main__':\n    pass",
        "a/helpers.py": "one = 1",
        "a/go.py": "from helpers import one",
        "b/helpers.py": "two = 2",
        "b/go.py": "from helpers import two",
        "c/paths.py": "import os.path as osp, sys\ndef add_path(p):\n    sys.path.insert(0, p)\n"
        "add_path(osp.join(osp.dirname(__file__), '..', 'b'))",
        "c/go.py": "import paths\nfrom helpers import two",
        "tests/test_it.py": "import frobnicate",
        "demo.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": ["import bert"]}]}),
    }
    assert repo.install(files) == []
    assert str(repo.folder) not in repo.python("-c", "import sys; print(*sys.path)")


@pytest.mark.parametrize(
    ("model", "evidence", "fix"),
    [
        ("print(open('x'))\nimport frobnicate", "2: import frobnicate: Module", "unknown-module"),
        ("from os import nothing", "1: from os import nothing: ImportError", "broken-module"),
        ("import os\nX = os.nothing", "2: AttributeError: module 'os'", "broken-module"),
        ("import nets.net_pb2", "1: import nets.net_pb2: ModuleNotFoundError", "own-module"),
    ],
)
def test_what_stops_training_is_the_one_finding(repo, model, evidence, fix):
    files = train("import nets.model") | {"nets/model.py": model, "demo.py": "import other"}
    [finding] = repo.install(files, status=1)
    assert finding["evidence"].startswith("train.py needs nets/model.py:" + evidence)
    assert (finding["severity"], finding["fix"]["id"]) == ("error", fix)


@pytest.mark.parametrize(
    ("model", "evidence"),
    [
        ("def fit():\n    os.path.nothing", "module 'posixpath' has no attribute 'nothing'"),
        ("def fit():\n    json.loads(a, b)", "json.loads(): too many positional arguments"),
        ("class fit:\n    def __init__(self): json.JSONDecoder(x=1)", "argument 'x'"),
        ("def fit():\n    json.loads(*a), json.loads(a, x=1), json.tool.main", None),
        ("def fit(os):\n    os.nothing", None),
        ("def fit():\n    if old:\n        os.nothing", None),
        ("def fit():\n    os.nothing = 1\n    os.nothing", None),
        ("def fit(): pass\ndef unused():\n    os.nothing", None),
        ("def fit(): pass\nif __name__ == '__main__':\n    print(open(a), os.nothing)", None),
    ],
)
def test_a_use_that_would_fail_in_training_gets_a_warning(repo, model, evidence):
    script = "import tensorflow as tf, model\ndef main(_):\n    model.fit(tf.Session)\nstart()"
    findings = repo.install({"train.py": script, "model.py": f"import json, os\n{model}"})
    assert [(each["severity"], each["fix"]["id"]) for each in findings] == (
        [("warning", "bad-use")] if evidence else []
    )
    for each in findings:
        assert each["evidence"].startswith("model.py:3: ")
        assert each["evidence"].endswith(evidence)


def test_a_name_that_a_loop_sets_is_not_missed_inside_a_try(repo):
    made = "for name in ['Beta']:\n    globals()[name] = 1"
    user = "try:\n    from made import Beta\nexcept Exception as e:\n    raise ImportError(str(e))"
    assert repo.install(train("import user") | {"made.py": made, "user.py": user}) == []


def test_the_command_for_an_unknown_module_works_once_it_is_declared(repo):
    [finding] = repo.install(train("import asker"), status=1)
    repo.user.write(repo.folder / "requirements.txt", "asker")
    words = shlex.split(finding["fix"]["command"])[1:]
    again = repo.user.envfix(*words, "--matrices", repo.matrices, *repo.sources, "--json", cwd="/")
    assert (again.json["name"], again.json["findings"]) == ("repo", [])


def test_side_tools_share_one_warning_and_a_crash_costs_one_module(repo):
    files = train("") | {"requirements.txt": "crasher", "a.py": "import crasher"}
    files |= {f"tool{n}.py": f"import absent{n}" for n in range(5)} | {"z.py": "import crasher"}
    [finding] = repo.install(files)
    assert finding["severity"] == "warning"
    assert finding["evidence"].startswith(
        "a.py:1: import crasher: Python ended while importing it; tool0.py:1: import absent0"
    )
    assert finding["evidence"].endswith("; and 3 more")


def test_one_training_script_that_works_is_enough(repo):
    files = {"train_a.py": TRAIN.format("import absent"), "train_b.py": TRAIN.format("")}
    assert [each["severity"] for each in repo.install(files)] == ["warning"]


def test_a_hang_costs_one_module_and_is_no_error(repo, tiny, tmp_path):
    repo.matrices = shutil.copytree(tiny.matrices, tmp_path / "matrices")
    traps = json.loads((ROOT / "matrices/traps.json").read_text()) | {"import_limit_s": 4}
    (repo.matrices / "traps.json").write_text(json.dumps(traps))
    files = train("import sleeper") | {"requirements.txt": "sleeper", "z.py": "import absent"}
    [finding] = repo.install(files)
    assert "import sleeper: it did not end in the time allowed; z.py:1" in finding["evidence"]


def test_the_lack_of_a_driver_is_not_the_projects_fault(repo):
    assert repo.install(train("import driverless") | {"requirements.txt": "driverless"}) == []


def test_a_script_finds_the_top_folder_which_hides_no_package(repo):
    files = {
        "bin/train.py": TRAIN.format("from nets import model\nfrom utils import owner"),
        "nets/model.py": "",
        "utils.py": "",
        "requirements.txt": "utils",
    }
    assert repo.install(files) == []
    assert repo.python(repo.folder / "bin/train.py") == "trained"
    repo.install({}, "--force")
    assert repo.python("-c", "import nets.model, utils; print(utils.owner)") == "index"
    assert repo.user.envfix("remove", "repo", "--json").json["kept"] == []


def test_a_package_whose_setup_fails_is_used_from_its_folder(repo):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='my-nets', version=1 / 0)",
        "src/my_nets/model.py": "import tensorflow as tf\ndef f(): tf.Session()",
    }
    assert repo.install(files) == []
    assert "only its folder is used" in repo.result.err
    assert repo.python("-c", "import my_nets.model; print('found')") == "found"


def test_a_package_whose_top_module_fails_is_an_error(repo):
    files = train("") | {"setup.py": "setup(name='nets')", "nets/__init__.py": "import absent"}
    [finding] = repo.install(files, status=1)
    assert finding["evidence"].startswith("nets/__init__.py:1: import absent")


def test_a_folder_with_its_own_requirements_does_not_stop_a_package(repo):
    files = {
        "setup.py": "setup(name='nets')",
        "nets/__init__.py": TRAIN.format(""),
        "paper/train.py": TRAIN.format("from nets import gone"),
    }
    assert [each["severity"] for each in repo.install(files, status=1)] == ["error"]
    files["paper/requirements.txt"] = "tensorflow==1.15"
    assert [each["severity"] for each in repo.install(files)] == ["warning"]


def test_a_deeper_folder_with_its_own_requirements_is_not_the_main_code(repo):
    files = {
        "requirements.txt": "utils",
        "models/plain.py": TRAIN.format("def go(model): model.fit()"),
        "models/paper/train.py": TRAIN.format("import absent"),
    }
    assert [each["severity"] for each in repo.install(files, status=1)] == ["error"]
    files["models/paper/requirements.txt"] = "absent"
    assert [each["severity"] for each in repo.install(files)] == ["warning"]


@pytest.mark.parametrize("folder", ["research", "benchmarking"])
def test_experiments_beside_a_package_do_not_stop_it(repo, folder):
    files = {"setup.py": "setup(name='nets')", "nets/__init__.py": TRAIN.format("")}
    files[f"{folder}/train.py"] = TRAIN.format("import absent")
    assert [each["severity"] for each in repo.install(files)] == ["warning"]


def test_a_script_for_another_framework_is_not_the_main_code(repo):
    files = {"main.py": TRAIN.format(""), "train.py": "import torch\nprint(torch)"}
    assert "error" not in [each["severity"] for each in repo.install(files)]


def test_the_only_training_script_must_work_though_it_imports_another_framework(repo):
    files = {"model.py": "import tensorflow as tf\nopen_session = lambda: tf.Session()"}
    [finding] = repo.install(files | {"train.py": "import torch, model"}, status=1)
    assert finding["evidence"].startswith("train.py:1: import torch")


def test_a_script_that_a_decorator_starts_is_the_main_code(repo):
    script = "import absent, tensorflow\n@experiment.automain\ndef run():\n    tensorflow.Session()"
    [finding] = repo.install({"Training.py": script}, status=1)
    assert finding["evidence"].startswith("Training.py:1: import absent")


def test_an_example_that_is_the_only_way_in_must_work(repo):
    files = {"example/main.py": TRAIN.format("import absent")}
    assert [each["severity"] for each in repo.install(files, status=1)] == ["error"]


def test_operations_that_are_not_compiled_stop_the_project(repo):
    load = "import loader, os\nloader.load_op_library(os.path.dirname(__file__) + '/my_ops.so')"
    files = train("import ops") | {"ops.py": load, "requirements.txt": "loader"}
    [finding] = repo.install(files, status=1)
    assert finding["fix"]["text"].startswith("my_ops.so should be part of the project")
    assert repo.install({"my_ops.so": ""}) == []


def test_a_library_that_the_system_lacks_is_named(repo):
    [finding] = repo.install(train("import speaker") | {"requirements.txt": "speaker"}, status=1)
    assert finding["fix"]["command"] == "sudo apt-get install libportaudio2"


def test_a_package_is_not_loaded_anew_for_each_folder_of_examples(repo, tmp_path):
    files = {f"examples/{n}/show.py": "import nets" for n in range(30)}
    files |= {
        "setup.py": "setup(name='nets')",
        "requirements.txt": "counter\ntensorflow==1.15",
        "nets/__init__.py": "import counter\ncounter.add()",
        "examples/own/nets.py": "import absent",
        "examples/own/show.py": "import nets",
    }
    repo.user.env["COUNT"] = str(tmp_path / "count")
    [finding] = repo.install(files)
    assert finding["evidence"].startswith("examples/own/nets.py:1: import absent")
    assert 1 <= len((tmp_path / "count").read_text()) <= 3


@pytest.mark.parametrize(
    "files",
    [
        {
            "nets/__init__.py": "from .graph import *",
            "nets/graph.py": "__all__ = ['Graph']\nimport heapq\n"
            "class Graph:\n    order = heapq.nlargest(1, [1])",
        },
        {
            "nets/__init__.py": "from .engines import jax",
            "nets/engines/__init__.py": "for name in ['jax']:\n    globals()[name] = None",
            "nets/engines/jax/__init__.py": "import jax.numpy",
        },
    ],
    ids=["all", "computed"],
)
def test_a_name_that_the_proof_passes_over_is_no_fault(repo, files):
    assert repo.install(train("import nets") | files) == []
    assert repo.python(repo.folder / "train.py") == "trained"
    found = "import importlib.util; print(importlib.util.find_spec('jax'))"
    assert repo.python("-c", found) == "None"


def test_an_extension_in_a_subfolder_is_built_in_place(repo):
    files = train("import sys; sys.path.append('lib')\nfrom fast.overlap import area")
    files |= {"lib/setup.py": BUILDS, "lib/fast/__init__.py": "", "lib/fast/overlap.pyx": ""}
    assert repo.install(files) == []
    assert (repo.folder / "lib/fast/overlap.py").exists()


def test_an_extension_that_will_not_build_gives_the_reason_and_the_command(repo, tmp_path):
    nvcc = tmp_path / "nvcc"
    check = f"import os\nif not os.path.exists({str(nvcc)!r}): raise OSError('no nvcc on PATH')\n"
    setup = check + BUILDS.replace("overlap.pyx", "overlap.cu")
    files = train("from fast import overlap") | {"lib/setup.py": setup}
    [finding] = repo.install(
        files | {"lib/fast/__init__.py": "", "lib/fast/overlap.cu": ""}, status=1
    )
    assert finding["evidence"].endswith("lib/setup.py: OSError: no nvcc on PATH")
    assert "nvcc of CUDA 10.0" in finding["fix"]["text"]
    nvcc.touch()
    _, folder, _, _, *words = shlex.split(finding["fix"]["command"])
    repo.user.envfix(*words, cwd=folder)
    assert repo.python(repo.folder / "train.py") == "trained"


def test_the_compilers_own_complaint_is_quoted(repo):
    complaint = "nvcc fatal   : Unsupported gpu architecture 'sm_52'"
    setup = f"ext_modules = ['overlap.cu']\nraise SystemExit('''{complaint}\\nerror: it failed''')"
    files = train("from fast import overlap") | {"lib/setup.py": setup}
    files |= {"lib/fast/__init__.py": "", "lib/fast/overlap.cu": ""}
    assert repo.install(files, status=1)[0]["evidence"].endswith(complaint)


@pytest.mark.parametrize(
    "error",
    [
        "module 'tensorflow._api.v1.data' has no attribute 'AUTOTUNE'",
        "module 'tensorflow.contrib' has no attribute 'gan'",
        "module 'collections' has no attribute 'Iterable'",
    ],
)
def test_a_hint_after_a_failed_run_keeps_the_project(repo, error):
    repo.install(train(""))
    code = f"import tensorflow; raise AttributeError({error!r})"
    log = repo.user.envfix("run", "repo", "--explain", "--", "python", "-c", code, status=1).err
    hint = shlex.split(log.splitlines()[-1])
    assert hint[:4] == ["envfix", "install", str(repo.folder), "-p"]
    repo.user.envfix(*hint[1:], "--matrices", repo.matrices, *repo.sources)
