"""How repair chooses packages, with the real uv and a small index."""

import base64
import hashlib
import json
import shlex
import sys
from pathlib import Path

import pytest
from support.foreign import Foreign, snapshot, tensorflow_files
from support.gpu import GTX_1650, plug_in
from support.index import Index, add_solver

DAY = "2020-01-01"
FILES = tensorflow_files()
FILES["tensorflow/__init__.py"] += (
    "\nimport arrays\nassert arrays.version < '2', 'arrays is too new'\n"
)
KEEPS = (
    "Keep later installs to versions that suit TensorFlow, in etc/envfix/constraints.txt, pip.conf"
)


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "index") as index:
        for version in ("1.0", "1.5", "1.9", "2.0"):
            index.add("arrays", version, DAY)
        index.add("vision", "4.0", DAY, "arrays>=1")
        index.add("vision", "5.0", DAY, "arrays>=2")
        yield index


class Environment(Foreign):
    def __init__(self, user, tiny, index, version="1.15.5", files=FILES):
        super().__init__(user, "mine")
        self.user = user
        self.matrices, self.archives = add_solver(tiny, user.folder)
        user.env |= {"PIP_INDEX_URL": index.url, "PYTHONDONTWRITEBYTECODE": "1"}
        self.add("tensorflow-gpu", version, files, requires=["arrays<2"])

    def put(self, name, version, *requires, code=None, **options):
        module = {f"{name.replace('-', '_')}.py": code or f"version = '{version}'"}
        return self.add(name, version, module, requires=requires, **options)

    def envfix(self, command, *options, **more):
        return self.user.envfix(command, self.prefix, "--matrices", self.matrices, *options, **more)

    def repair(self, *options, **more):
        options = ["--from", self.archives, "-y", "--no-verify", "--json", *options]
        return self.envfix("repair", *options, **more).json

    def edits(self, *options, **more):
        changes = self.repair(*options, **more)["changes"]
        return [line.split(" (")[0] for line in changes if not line.startswith("Keep ")]

    def errors(self, **more):
        findings = self.envfix("doctor", "--json", status=None, **more).json["findings"]
        return [finding for finding in findings if finding["severity"] == "error"]


@pytest.fixture
def env(user, tiny, index, no_real_gpu):
    return Environment(user, tiny, index).put("arrays", "2.0")


def test_the_packages_around_tensorflow_move_too_and_no_others(env, index):
    index.add("idle", "2.0", DAY)
    env.put("vision", "5.0", "arrays>=2").put("idle", "1.0").put("private", "0.1", "vision")
    [finding] = env.errors()
    assert finding["evidence"] == (
        "`import tensorflow` fails: arrays 2.0 is installed, and TensorFlow 1.15 needs arrays<2"
    )
    before = snapshot(env.prefix)
    planned = env.repair("--dry-run")["changes"]
    assert snapshot(env.prefix) == before
    assert env.repair()["changes"] == planned
    assert [line.split(" (")[0] for line in planned] == [
        "Replace arrays 2.0 with arrays 1.9",
        "Replace vision 5.0 with vision 4.0",
        KEEPS,
    ]
    assert env.errors() == []
    env.envfix("repair", "--undo")
    assert snapshot(env.prefix) == before


def test_the_faulty_package_adapts_to_the_others(env, index):
    index.add("fast", "2.0", DAY, "arrays")
    env.put("fast", "1.0", "arrays<1.6")
    assert env.edits() == ["Replace arrays 2.0 with arrays 1.5"]


def test_what_a_new_version_needs_is_in_the_list(env, index):
    index.add("vision", "4.5", DAY, "arrays", "codec")
    index.add("codec", "1.0", DAY)
    env.put("vision", "5.0", "arrays>=2")
    assert "Add codec 1.0" in env.edits("--dry-run")


def test_a_version_that_has_only_source_is_built_with_the_indexs_tools(env, index):
    index.add("builder", "1.0", DAY)
    index.add_source("parser2", "1.0", DAY, "import builder", builds_with=["builder"])
    env.put("builder", "1.0").put("tensorflow-extra", "1.0", "tensorflow", "parser2")
    assert "Add parser2 1.0" in env.edits()


def test_metadata_as_old_packages_have_it(env):
    env.put("clock", "2011k", "arrays>=1.*", "zones (>=2011k)").put("zones", "2023.03rc1")
    env.put("nightly", "2.5.0.dev20210329").put("user", "1.0+local", "nightly~=2.5.0.dev")
    assert env.edits() == ["Replace arrays 2.0 with arrays 1.9"]


def test_a_conflict_names_both_requirements_and_offers_a_copy(user, env):
    plug_in(user, GTX_1650)
    env.put("private", "0.1", "arrays>=2").put("idle", "1.0")
    env.put("envfix", "0.1.0")  # from a file, as an old pip records it
    before = snapshot(env.prefix)
    [finding] = [f for f in env.repair(status=1)["findings"] if f["severity"] == "error"]
    assert snapshot(env.prefix) == before
    assert finding["evidence"] == (
        "tensorflow-gpu 1.15.5 needs arrays<2, and private 0.1 needs arrays>=2"
    )
    command = shlex.split(finding["fix"]["command"])
    assert command[:3] + command[-4:-1] == ["envfix", "install", "tf1.15", "-n", "mine-copy", "-r"]
    lines = Path(command[-1]).read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["idle<=1.0"]


def test_a_conflict_that_harms_nothing_does_not_stop_the_rest(env):
    env.put("old", "1.0", "zones<1").put("zones", "1.0").put("new", "1.0", "zones>=1")
    result = env.repair()
    assert result["changes"][0].startswith("Replace arrays 2.0 with arrays 1.9")
    [conflict] = [f for f in result["findings"] if f["cause"] == "python-deps"]
    assert (conflict["severity"], "zones<1" in conflict["evidence"]) == ("warning", True)


def test_a_package_that_was_left_out_on_purpose_is_not_added(env, index):
    index.add("huge", "1.0", DAY)
    env.put("arrays", "1.9").put("tool", "1.0", "huge")
    for path in env.site.glob("arrays-2.0*/*"):
        path.unlink()
    (env.site / "arrays-2.0.dist-info").rmdir()
    assert env.edits() == []
    env.put("tool", "1.0", "huge", code="import huge")
    assert env.edits() == ["Add huge 1.0"]


def test_an_egg_is_not_taken_for_missing(user, env, index):
    index.add("codec", "9.0", DAY)
    env.put("tensorflow-extra", "1.0", "tensorflow", "codec")
    user.write(env.site / "codec.egg-link", "/somewhere\n.")
    assert env.edits() == ["Replace arrays 2.0 with arrays 1.9"]


def test_an_add_on_moves_to_the_version_for_its_tensorflow(env, index):
    index.add("tensorflow-extra", "1.0", DAY, "tensorflow>=1.15,<2")
    index.add("tensorflow-extra", "2.0", DAY, "tensorflow>=2")
    index.add("tensorflow", "2.0", DAY)
    env.put("tensorflow-extra", "2.0", "tensorflow>=2", code="raise ImportError('a symbol')")
    assert env.edits("--only", "python-deps", status=1) == ["Replace arrays 2.0 with arrays 1.9"]
    [finding] = env.errors()
    assert finding["cause"] == "addon-mismatch"
    assert finding["evidence"].startswith("`import tensorflow_extra` fails: ")
    assert env.edits() == ["Replace tensorflow-extra 2.0 with tensorflow-extra 1.0"]


def test_an_undeclared_conflict_is_found_by_trying_and_undone_with_the_rest(env, index):
    index.add("tensorflow-extra", "1.0", "2019-01-01", "tensorflow")
    index.add("tensorflow-extra", "2.0", "2024-01-01", "tensorflow")
    env.put("tensorflow-extra", "2.0", "tensorflow", code="raise TypeError('unheard of')")
    before = snapshot(env.prefix)
    assert env.edits() == [
        "Replace arrays 2.0 with arrays 1.9",
        "Replace tensorflow-extra 2.0 with tensorflow-extra 1.0",
    ]
    assert "tensorflow-extra<=1.0" in (env.prefix / "etc/envfix/constraints.txt").read_text()
    assert env.envfix("repair", "--undo", "--json").json["can_undo"] is False
    assert snapshot(env.prefix) == before


def test_a_package_that_was_left_behind_moves_forward(env, index):
    env.repair()
    index.add("sockets", "2.0", "2024-01-01")
    env.put("sockets", "1.0", code="raise AttributeError('unheard of')")
    env.put("tensorflow-extra", "1.0", "tensorflow", "sockets", code="import sockets")
    assert env.edits() == ["Replace sockets 1.0 with sockets 2.0"]


def test_code_that_was_generated_for_another_protobuf_is_found(env, index):
    env.repair()
    old = {"schemas/__init__.py": "", "schemas/table_pb2.py": ""}
    new = old | {"schemas/table_pb2.py": "raise TypeError('Detected incompatible Protobuf')"}
    index.add("schemas", "1.0", "2019-01-01", "protobuf", files=old)
    env.put("protobuf", "3.20.3").add("schemas", "2.0", new, requires=["protobuf"])
    assert env.edits() == ["Replace schemas 2.0 with schemas 1.0"]


def test_a_version_that_has_dropped_tensorflow_goes_back_unless_torch_is_there(env, index):
    env.repair()
    index.add("transformers", "4.0", DAY)
    env.put("transformers", "5.0")
    assert env.edits("--dry-run") == ["Replace transformers 5.0 with transformers 4.0"]
    assert env.put("torch", "2.0").edits("--dry-run") == []


def test_an_attempt_that_does_not_help_is_taken_back(env, index):
    env.repair()
    code = "raise TypeError('unheard of')"
    index.add("tensorflow-extra", "1.0", "2019-01-01", files={"tensorflow_extra.py": code})
    env.put("tensorflow-extra", "2.0", "tensorflow", code=code)
    before = snapshot(env.prefix)
    result = env.repair(status=1)
    assert (result["changed"], snapshot(env.prefix)) == (False, before)
    assert result["findings"][0]["fix"]["command"].startswith("envfix install tf1.15 ")
    assert [path for path in index.requests if "tensorflow_extra-1.0" in str(path)]


def test_two_versions_in_one_folder_become_one(env):
    env.put("arrays", "1.5", code="version = '1.5'  # of another size")
    assert env.edits() == ["Install arrays 1.5 again"]
    assert [path.name for path in env.site.glob("arrays-*")] == ["arrays-1.5.dist-info"]


def test_a_file_that_was_cut_short_is_put_back(env):
    env.repair()
    (env.site / "arrays.py").write_text("vers")
    assert "arrays.py is not as arrays 1.9 has it" in env.errors()[0]["evidence"]
    assert env.edits() == ["Install arrays 1.9 again"]


def test_a_file_of_the_right_size_and_the_wrong_content_is_put_back(env):
    env.repair()
    content = (env.site / "arrays.py").read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    row = f"arrays.py,sha256={digest},{len(content)}\n"
    (env.site / "arrays-1.9.dist-info/RECORD").write_text(row)
    (env.site / "arrays.py").write_bytes(bytes(len(content)))
    assert env.edits() == ["Install arrays 1.9 again"]


def test_what_another_version_has_left_behind_is_set_aside(user, env):
    env.repair()
    env.add("plugins", "1.0", {"plugins/__init__.py": "import plugins.main", "plugins/main.py": ""})
    env.put("tensorflow-extra", "1.0", "tensorflow", code="import plugins")
    stray = user.write(env.site / "plugins/main/__init__.py", "import gone")
    before = snapshot(env.prefix)
    assert env.edits() == [f"Set aside {stray}, and the like: 1 in all"]
    env.repair("--undo")
    assert snapshot(env.prefix) == before


def test_damaged_bytecode_is_set_aside(user, env):
    env.repair()
    user.run(env.python, "-m", "compileall", env.site / "arrays.py")
    [bytecode] = env.site.glob("__pycache__/arrays.*")
    bytecode.write_bytes(bytecode.read_bytes()[:30])
    assert env.edits() == [f"Set aside {bytecode}, and the like: 1 in all"]


def test_an_add_on_with_operations_moves_although_it_imports(env, index):
    env.repair()
    index.add("tensorflow-io", "0.8.1", DAY)
    env.add("tensorflow-io", "0.37.1", {"tensorflow_io/__init__.py": "", "tensorflow_io/io.so": ""})
    env.put("tensorflow-probability", "0.7.0")
    assert env.edits() == ["Replace tensorflow-io 0.37.1 with tensorflow-io 0.8.1"]


def test_a_tensorflow_that_pip_had_half_replaced_comes_back(env, index):
    env.repair()
    index.add("tensorflow-gpu", "1.15.2", DAY, "arrays<2", files=FILES)
    (env.site / "tensorflow").rename(env.site / "~ensorflow")
    [metadata] = env.site.glob("tensorflow_gpu-*")
    metadata.rename(env.site / "~ensorflow_gpu-1.15.2.dist-info")
    assert env.edits() == ["Add tensorflow-gpu 1.15.2"]
    assert env.errors() == []


def test_a_keras_backend_that_is_not_there_is_overridden_unless_the_user_set_it(env):
    env.repair()
    code = (
        "import os; assert os.getenv('KERAS_BACKEND') == 'tensorflow', 'Unable to import backend'"
    )
    env.put("tensorflow-extra", "1.0", "tensorflow", code=code)
    before = snapshot(env.prefix)
    result = env.repair(env={"KERAS_BACKEND": "jax"}, status=1)
    assert (result["changed"], result["findings"][0]["fix"]["command"]) == (
        False,
        "unset KERAS_BACKEND",
    )
    assert env.edits()[0] == "Set KERAS_BACKEND=tensorflow in this environment"
    assert env.errors() == []
    env.repair("--undo")
    assert snapshot(env.prefix) == before


def test_a_path_file_that_brings_in_a_namesake_is_named(user, tiny, index, no_real_gpu):
    files = FILES | {"tensorflow/__init__.py": FILES["tensorflow/__init__.py"] + "import firm.wire"}
    env = Environment(user, tiny, index, files=files).put("arrays", "1.9")
    env.add("wire", "1.0", {"firm/wire.py": ""})
    kit = user.write("kit/firm/__init__.py", "").parent.parent
    path_file = user.write(env.site / "kit.pth", f"{kit}\r\n")
    result = env.repair(status=1)
    assert result["changed"] is False
    assert str(kit / "firm") in result["findings"][0]["evidence"]
    assert result["findings"][0]["fix"]["text"].startswith(f"{path_file} adds that folder")


def strand(env):
    """As conda leaves pip's packages on Linux, when it changes Python."""
    old = env.prefix / "lib/python3.6/site-packages"
    old.parent.mkdir()
    env.site.rename(old)
    env.site.mkdir()
    (old / "test-packages.pth").rename(env.site / "test-packages.pth")


def retag(env, *projects):
    for path in (path for each in projects for path in env.site.glob(f"{each}-*/WHEEL")):
        path.write_text(path.read_text().replace("py3-none-any", "cp36-cp36m-linux_x86_64"))


def test_packages_follow_a_python_that_was_changed(user, tiny, index, no_real_gpu):
    index.add("tensorflow-gpu", "2.14.1", DAY, "arrays<2", files=FILES)
    env = Environment(user, tiny, index, "2.14.1").put("arrays", "1.5").put("vision", "3.0")
    strand(env.put("private", "0.1"))
    before = snapshot(env.prefix)
    [finding] = env.errors()
    assert (finding["cause"], "is for Python 3.6" in finding["evidence"]) == (
        "python-version",
        True,
    )
    unapproved = env.envfix("repair", "--from", env.archives, status=2)
    assert "private 0.1 cannot be fetched" in unapproved.err
    for result in (env.repair("--dry-run"), env.repair()):
        assert sorted(change.split(" (")[0] for change in result["changes"][:3]) == [
            "Add arrays 1.5",
            "Add tensorflow-gpu 2.14.1",
            "Add vision 5.0",
        ]
        [left] = [each for each in result["findings"] if each["cause"] == "python-version"]
        assert left["evidence"].startswith("private 0.1 cannot be fetched")
        assert "installed for Python 3.6" in left["fix"]["text"]
    assert env.errors() == []
    env.envfix("repair", "--undo")
    assert snapshot(env.prefix) == before


def test_condas_own_package_is_not_moved_to_a_changed_python(user, tiny, index, no_real_gpu):
    index.add("tensorflow-gpu", "2.14.1", DAY, "arrays<2", files=FILES)
    env = Environment(user, tiny, index, "2.14.1").put("arrays", "1.5").put("vision", "4.0")
    strand(env)
    files = ["lib/python3.6/site-packages/vision-4.0.dist-info/METADATA"]
    record = {"name": "vision", "version": "4.0", "build": "0", "files": files}
    user.write(env.prefix / "conda-meta/vision-4.0-0.json", json.dumps(record))
    assert sorted(env.edits("--dry-run")) == ["Add arrays 1.5", "Add tensorflow-gpu 2.14.1"]


def test_packages_for_another_python_are_replaced_in_place(user, tiny, index, no_real_gpu):
    index.add("tensorflow-gpu", "2.14.1", DAY, "arrays<2", files=FILES)
    env = Environment(user, tiny, index, "2.14.1").put("arrays", "1.5").put("pure", "1.0")
    retag(env, "tensorflow_gpu")
    assert env.errors() == []
    retag(env.add("arrays", "1.5", {"arrays.cpython-36m-x86_64-linux-gnu.so": ""}), "arrays")
    assert sorted(env.edits()) == [
        "Install arrays 1.5 again",
        "Install tensorflow-gpu 2.14.1 again",
    ]


def test_a_tensorflow_that_the_new_python_lacks_needs_the_earlier_one(env):
    strand(env)
    (env.prefix / "conda-meta").mkdir()
    [finding] = env.errors()
    assert finding["fix"]["command"] == f"conda install -p {env.prefix} python=3.6"
    assert env.repair(status=1)["changed"] is False


@pytest.mark.parametrize(
    "settings",
    [
        "",
        pytest.param("[global]\ntimeout = 5", marks=pytest.mark.slow),
        pytest.param("[install]\r\n  retries = 2\r\n", marks=pytest.mark.slow),
        pytest.param("[install]\nconstraint = {}\n", marks=pytest.mark.slow),
        "[download]\nconstraint = {0}\n[global]\nConstraint: {0}\n",
    ],
)
def test_the_next_pip_install_keeps_to_the_repair(user, env, settings):
    user.write(env.prefix / "pip.conf", settings.format(user.write("theirs.txt", "vision<9")))
    env.repair()
    del user.env["PIP_CONFIG_FILE"]
    pip = [Path(sys.executable).with_name("pip"), "--python", env.python]
    user.run(*pip, "install", "--upgrade", "vision", "arrays")
    assert (env.site / "vision-4.0.dist-info").exists()
    assert env.errors() == []


def test_keras_2_comes_with_what_needs_it(user, tiny, index, no_real_gpu):
    index.add("tf-keras", "2.17.0", DAY, "tensorflow>=2.17,<2.18")
    index.add("tf-keras", "2.18.0", DAY, "tensorflow>=2.18,<2.19")
    env = Environment(user, tiny, index, "2.17.1").put("arrays", "1.9")
    assert env.edits("--dry-run") == []
    assert env.edits("--dry-run", env={"TF_USE_LEGACY_KERAS": "1"}) == ["Add tf-keras 2.17.0"]
    wanted = ["Add tf-keras 2.17.0", "Make keras and tf.keras mean Keras 2"]
    assert env.edits("--dry-run", "--keras", "2")[:2] == wanted
    user.write("code/train.py", "import tensorflow as tf\ntf.keras.optimizers.legacy.Adam()\n")
    findings = env.envfix("doctor", "--project", "code", "--json").json["findings"]
    [finding] = [each for each in findings if each["cause"] == "keras-3"]
    assert finding["fix"]["command"] == f"envfix repair {env.prefix} --keras 2"
    env.put("tensorflow-addons", "0.23.0", code="import keras.src.engine")
    assert [finding["cause"] for finding in env.errors()] == ["keras-3"]
    assert env.edits("--dry-run")[:2] == wanted


def test_an_undo_leaves_what_has_changed_or_is_needed_since(env, index):
    index.add("vision", "4.5", DAY, "arrays", "codec")
    index.add("codec", "1.0", DAY)
    env.put("vision", "5.0", "arrays>=2")
    env.repair()
    (env.site / "vision.py").write_text("version = 'edited'")
    env.put("player", "1.0", "codec")
    message = env.envfix("repair", "--undo", "--json", status=1).error["message"]
    assert "codec, since a package that was installed later needs it" in message
    assert f"vision, since {env.site}/vision.py has changed" in message
    assert sorted(path.stem for path in env.site.glob("[acv]*.dist-info")) == [
        "arrays-2.0",
        "codec-1.0",
        "vision-4.5",
    ]
    assert not (env.prefix / "pip.conf").exists()
