"""The store and the prefix, on the tiny stack."""

import base64
import csv
import hashlib
import json
import random
import signal
import subprocess

import pytest
from support.archives import PLACEHOLDER, Link, conda_package, publish, wheel
from support.gpu import GTX_1650, RTX_3090, plug_in
from support.tiny import BULKY, PYTHON, SITE_PACKAGES
from support.user import wait_until


@pytest.mark.parametrize("folder", ["env", "我的 环境/a b", "long/" + "x" * 130])
def test_every_kind_of_script_works_wherever_the_prefix_is(user, tiny, folder):
    prefix = user.home / folder
    tiny.install_offline(user, "-p", folder)
    assert user.run(prefix / "bin/where").out == f"{prefix}\n"
    assert user.run(prefix / "bin/greet").out == "hello from noarch\n"
    assert user.run(prefix / "bin/bulky").out == "hello from a wheel\n"
    assert user.run(prefix / "bin/bulky-script").out == f"{prefix}\n"


def test_a_binary_placeholder_keeps_the_files_size(prefix):
    room = len(f"\1{PLACEHOLDER}/lib:{PLACEHOLDER}/lib64")
    expected = f"\1{prefix}/lib:{prefix}/lib64".encode().ljust(room, b"\0") + b"\0tail"
    assert (prefix / "share/search.bin").read_bytes() == expected


def test_record_lists_every_file_of_a_wheel_with_its_hash(prefix):
    site = prefix / SITE_PACKAGES
    with (site / "bulky-1.0.dist-info/RECORD").open(encoding="utf-8") as record:
        rows = {path: rest for path, *rest in csv.reader(record)}
    assert rows.pop("bulky-1.0.dist-info/RECORD") == ["", ""]
    assert {
        "bulky/名字, too.txt",
        "bulky/__init__.py",
        "../../../bin/bulky",
        "../../../share/bulky/notes.txt",
        f"../../../include/python{PYTHON}/bulky/bulky.h",
    } <= rows.keys()
    for path, (digest, size) in rows.items():
        content = (site / path).read_bytes()
        encoded = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        assert (digest, size) == (f"sha256={encoded.decode()}", str(len(content)))


@pytest.mark.parametrize("size_error", [0, 1])
def test_a_large_file_of_a_wheel_is_recorded_with_its_hash(user, tiny, tmp_path, size_error):
    """The wheel's own RECORD spares hashing it, unless that row is plainly out of date."""
    data = random.Random(2).randbytes(1000) * 2000
    right, stale = (
        base64.urlsafe_b64encode(hashlib.sha256(each).digest()).decode().rstrip("=")
        for each in (data, b"")
    )
    row = f"large.bin,sha256={stale if size_error else right},{len(data) + size_error}\n"
    large = wheel(tmp_path, "large", "1", {"large.bin": data, "large-1.dist-info/RECORD": row})
    matrices = tiny.write_matrices(tmp_path / "m", large)
    tiny.install_offline(user, "--matrices", matrices, "--from", tmp_path)
    site = user.prefix() / SITE_PACKAGES
    assert (site / "large.bin").read_bytes() == data
    assert f"large.bin,sha256={right}," in (site / "large-1.dist-info/RECORD").read_text()


def test_conda_meta_and_licences_are_kept(prefix):
    record = json.loads((prefix / "conda-meta/greeter-1.0-0.json").read_text())
    assert record["files"] == [f"{SITE_PACKAGES}/greeter.py", "bin/greet"]
    assert (prefix / "share/envfix/licences/cudnn/LICENSE").read_text() == "Terms of cudnn\n"
    assert not (prefix / "info").exists()


def test_licences_are_shown_and_results_go_to_standard_output(user, tiny):
    result = tiny.install_offline(user)
    assert "Tiny terms: https://licence.invalid/terms" in result.err
    assert "The GPU is unverified" in result.out


def test_installing_again_changes_nothing(user, tiny, prefix):
    before = prefix.stat().st_ino
    user.envfix("clean")
    assert tiny.install(user, "--offline", "--json").json["changed"] is False
    assert prefix.stat().st_ino == before


def test_force_takes_another_lock_and_the_users_files_survive(user, tiny, prefix, tmp_path):
    other = tiny.write_matrices(tmp_path / "other", version="1.15.4")
    (prefix / "thesis.ipynb").write_text("mine")
    tiny.install_offline(user, "--matrices", other, "--force")
    [listed] = user.envfix("list", "--json").json["environments"]
    assert listed["tensorflow"]["version"] == "1.15.4"
    assert (prefix / "thesis.ipynb").read_text() == "mine"


def test_a_foreign_folder_is_never_overwritten(user, tiny):
    precious = user.write("project/data.txt", "mine")
    result = tiny.install_offline(user, "-p", "project", "--force", "--json", status=2)
    assert result.error["code"] == "not-ours"
    assert list(precious.parent.iterdir()) == [precious]


@pytest.mark.parametrize("folder", ["a:b", "it's", "$(x)", "new\nline", "x" * 250])
def test_a_path_that_packages_cannot_take_is_refused(user, tiny, folder):
    assert (
        tiny.install_offline(user, "-p", folder, "--json", status=2).error["code"] == "bad-prefix"
    )


@pytest.mark.parametrize(
    ("card", "driver", "cause"),
    [
        ("GTX 480:2.0:1536", "418.39:10010", "gpu-too-old"),
        (GTX_1650, "390.46:9010", "driver-too-old"),
    ],
)
def test_an_unfit_machine_is_refused_before_any_download(user, tiny, mirror, card, driver, cause):
    plug_in(user, card, driver=driver)
    error = tiny.install(user, "--mirror", mirror.url, "--json", status=1).error
    assert f"[{cause}]" in error["message"]
    assert mirror.requests == []
    tiny.install(user, "--mirror", mirror.url, "--allow-unsupported")


def test_disk_space_is_checked_before_any_download(user, tiny, mirror, tmp_path):
    huge = wheel(tmp_path, "huge", "1.0", {}) | {"unpacked_size": 1 << 52}
    options = ["--matrices", tiny.write_matrices(tmp_path / "m", huge), "--mirror", mirror.url]
    assert tiny.install(user, *options, "--json", status=1).error["code"] == "disk-full"
    assert mirror.requests == []


def lying_wheel(folder):
    """Its headers declare ten bytes for a file of 30 MB."""
    entry = wheel(folder, "bad", "1", {"x": bytes(30_000_000)})
    data = (folder / entry["file"]).read_bytes()
    data = data.replace((30_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    return publish(folder / entry["file"], data, {}, name="bad", version="1", source="pypi")


BAD_PACKAGES = {
    "climbs out": lambda at: wheel(at, "bad", "1", {"../../../../../../escaped": "x"}),
    "absolute": lambda at: conda_package(at, "bad", "1", {f"{at}/escaped": "x"}, old_style=True),
    "links out": lambda at: conda_package(at, "bad", "1", {"lib/up": Link("../../..")}),
    "bad command": lambda at: wheel(at, "bad", "1", {}, entry_points="[console_scripts]\n../x=a:b"),
    "too deep": lambda at: wheel(at, "bad", "1", {"a/" * 65 + "x": "x"}),
    "endless names": lambda at: conda_package(
        at, "bad", "1", {f"{n}": Link("x" * 900_000) for n in range(40)}
    ),
    "oversized tar": lambda at: (
        conda_package(at, "bad", "1", {"x": bytes(3 << 20)}, old_style=True) | {"unpacked_size": 1}
    ),
    "lies about a size": lying_wheel,
    "oversized": lambda at: wheel(at, "bad", "1", {"x": bytes(3 << 20)}) | {"unpacked_size": 1},
}


@pytest.mark.parametrize("kind", BAD_PACKAGES)
def test_a_malformed_archive_leaves_nothing(user, tiny, tmp_path, kind):
    matrices = tiny.write_matrices(tmp_path / "m", BAD_PACKAGES[kind](tmp_path))
    options = ["--matrices", matrices, "--from", tmp_path, "--json"]
    assert tiny.install_offline(user, *options, status=1).error["code"] == "bad-archive"
    assert user.leftovers() == []
    assert list(tmp_path.rglob("escaped")) == []


def test_an_archive_that_cannot_be_unpacked_stops_the_other_downloads(user, tiny, mirror, tmp_path):
    matrices = tiny.write_matrices(tmp_path / "m", BAD_PACKAGES["too deep"](tmp_path))
    mirror.faults[BULKY] = ["stall"]
    options = ["--matrices", matrices, "--from", tmp_path, "--mirror", mirror.url, "--json"]
    assert "cannot unpack bad" in tiny.install(user, *options, status=1).error["message"]
    # Had it waited, the download would have timed out, resumed and finished.
    assert not (user.data / "store/archives" / tiny.wheels[1]["sha256"]).exists()


@pytest.mark.parametrize("setting", ["option", "variable"])
def test_a_tilde_that_no_shell_expanded_is_the_home_folder(user, tiny, setting):
    elsewhere = user.write("elsewhere/notes.txt", "").parent
    if setting == "option":
        tiny.install_offline(user, "--prefix=~/data/envs/tf1.15", cwd=elsewhere)
    else:
        tiny.install_offline(user, env={"ENVFIX_HOME": "~/data"}, cwd=elsewhere)
    assert (user.home / "data/envs/tf1.15/bin/python").exists()
    assert tiny.install_offline(user, "--prefix=~ada/env", cwd=elsewhere, status=2).out == ""
    assert [path.name for path in elsewhere.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_install_shows_no_prefix_and_resumes(user, tiny, mirror, ending):
    mirror.faults[BULKY] = ["stall"]
    partial = user.data / "store/partial" / tiny.wheels[1]["sha256"]
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--mirror", mirror.url]
    with user.start(user.program, *command) as process:
        wait_until(lambda: partial.exists() and partial.stat().st_size)
        process.send_signal(ending)
        assert process.wait() == -ending
    assert not user.prefix().exists()
    tiny.install(user, "--mirror", mirror.url)
    assert mirror.offsets(BULKY)[1] > 0
    assert user.leftovers() == [user.prefix()]


def test_installs_at_once_fetch_each_archive_once(user, tiny, mirror):
    command = [user.program, "install", "tf1.15", "--matrices", tiny.matrices, "--no-verify"]
    command += ["--mirror", mirror.url]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [user.start(*command, "-n", name, **quiet) for name in "aabc"]
    assert [process.wait() for process in processes] == [0] * 4
    assert mirror.offsets(BULKY) == [0]


@pytest.mark.usefixtures("no_real_gpu")
def test_with_no_gpu_it_trains_on_the_cpu_and_says_unverified(user, tiny):
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--from", tiny.archives]
    report = user.envfix(*command, "--json").json["verify"]
    assert (report["status"], report["cause"]) == ("unverified", "no-driver")
    passed = [(c["level"], c["run"], c["gpu"]) for c in report["checks"] if c["status"] == "passed"]
    assert passed == [("tensorflow", "first", None), ("tensorflow", "again", None)]
    assert "unverified" in user.envfix(*command).out
    user.envfix(*command, "--require-gpu", status=3)


def test_it_verifies_again_after_a_failure_or_on_another_machine(user, tiny):
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--from", tiny.archives, "--json"]
    plug_in(user, GTX_1650)
    failed = user.envfix(*command, env={"SIM_FAULTS": "cublasSgemm_v2=nan"}, status=1)
    assert failed.json["verify"]["cause"] == "wrong-result"
    assert user.envfix(*command).json["verify"]["status"] == "passed"
    assert user.envfix(*command).json["verify"] is None
    plug_in(user, GTX_1650, driver="560.28.03:12060")
    assert user.envfix(*command).json["verify"]["status"] == "passed"


def test_installing_again_does_not_pass_a_tensorflow_that_has_lost_its_files(user, tiny):
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--from", tiny.archives, "--json"]
    user.envfix(*command)
    (user.prefix() / SITE_PACKAGES / "tensorflow/__init__.py").unlink()
    assert user.envfix(*command, status=1).json["verify"]["cause"] == "python-deps"
    user.envfix(*command, "--force")


def test_the_plan_for_another_machine_does_not_verify_this_one(user, tiny):
    plug_in(user, RTX_3090, faults="cudnnCreate=6")
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--from", tiny.archives]
    result = user.envfix(*command, "--gpu", "6.1", "--json", status=1).json
    assert (result["plan"]["verdict"], result["verify"]["cause"]) == ("native", "gpu-too-new")
