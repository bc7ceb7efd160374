"""envfix.exe itself, and the environments that it makes."""

import json
import shutil
import subprocess

import pytest
import zstandard
from support import wine
from support.archives import bytes_of, make_zip, wheel
from support.gpu import GTX_1650, RTX_5090, plug_in
from support.large import FILES
from support.paths import INSPECT, RELEASE, ROOT
from support.server import Server
from support.user import User

SYSTEM_DLLS = "advapi32 bcrypt crypt32 kernel32 msvcrt ntdll shell32 ws2_32".split()
UNIT_TESTS = sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c"))


def test_it_needs_only_the_systems_dlls():
    needed = json.loads(subprocess.check_output([INSPECT, wine.EXE]))["needed"]
    assert sorted(name.lower().removesuffix(".dll") for name in needed) == SYSTEM_DLLS
    assert b'level="asInvoker"' in wine.EXE.read_bytes()


@pytest.mark.parametrize("name", UNIT_TESTS)
def test_the_unit_tests_pass(user, name):
    assert "PASSED" in user.run(wine.BUILD / f"tests/{name}.exe").err


def test_a_large_wheel_is_unpacked_as_it_arrives(user, small, channel, tmp_path):
    (folder := channel.root / "pypi/simple/large").mkdir(parents=True)
    entry = wheel(folder, "large", "1", FILES)
    (folder / "index.html").write_text(f'<a href="{entry["file"]}">')
    matrices = shutil.copytree(small.options[1] / "locks", tmp_path / "matrices/locks").parent
    path = matrices / "locks/tf1.15_win-64_py3.10.json"
    lock = json.loads(path.read_text())
    path.write_text(json.dumps(lock | {"packages": [*lock["packages"], entry]}))
    channel.faults[entry["file"]] = ["cut"]
    small.install(user, "--no-verify", "--matrices", matrices)
    assert channel.offsets(entry["file"]) == [0, entry["size"] // 2]
    assert not (user.data / "store/archives" / entry["sha256"]).exists()
    for name, content in FILES.items():
        assert (user.prefix() / "Lib/site-packages" / name).read_bytes() == bytes_of(content)


def test_cuda_that_goes_by_name_is_pinned_on_first_use(user, small, owner):
    plan = user.envfix("plan", "tf1.15", "--json").json
    assert [each["name"] for each in plan["packages"] if not each["sha256"]] == [
        "cudatoolkit",
        "cudnn",
    ]
    assert "cudnn has no hash in the lock" in " ".join(plan["reasons"])
    pins = [json.loads(path.read_text()) for path in owner.data.glob("store/pins/*.json")]
    assert sorted(pin["file"] for pin in pins) == [
        "cudatoolkit-10.0.130-h_0.conda",
        "cudnn-7.6.5.32-h_1.conda",
    ]
    assert not [path for path in owner.prefix().rglob("*") if path.is_symlink()]


@pytest.mark.parametrize("route", ["compressed index", "client", "archives"])
def test_each_source_can_pin_it(tmp_path, dead_end, small, channel, route):
    """From Linux, for a mirror that will serve Windows."""
    user = User(tmp_path / "linux", dead_end, RELEASE)
    options = [*small.options[:-2], "--platform", "win-64", "-o", "mirror"]
    copy = user.home / "channel/conda-forge/win-64"
    for path in channel.root.rglob("*.*"):
        user.write(copy / path.name, path.read_bytes())
    with Server(copy.parents[1]) as server:
        if route == "compressed index":
            index = copy / "repodata.json"
            index.rename(f"{index}.zst").write_bytes(
                zstandard.compress(index.with_suffix(".json.zst").read_bytes())
            )
            options += ["--mirror", server.url]
        elif route == "client":
            user.provide("micromamba")
            user.write(copy.with_name("noarch") / "repodata.json", "{}")
            user.write(
                ".condarc", f"mirrored_channels:\n  conda-forge: [{server.url}/conda-forge]\n"
            )
            options += ["--fetch", "client"]
        else:
            options += ["--offline", "--from", copy]
        user.envfix("mirror", "tf1.15", *options)
    index = json.loads((user.home / "mirror/conda-forge/win-64/repodata.json").read_text())
    assert [file for file in index["packages.conda"] if file.startswith("cudnn")] == [
        "cudnn-7.6.5.32-h_1.conda"
    ]


def test_run_passes_arguments_and_the_status_on(user, prefix):
    words = ["a b", 'say "hi"', "end\\", "", "%PATH%", "a&b", "中文", 'x\\"y']
    show = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(7)"
    assert user.envfix("run", "tf1.15", "python", "-c", show, *words, status=7).json == words
    assert "no such command" in user.envfix("run", "tf1.15", "absent", status=127).err
    batch = user.write("show.bat", "@echo %1\r\n")
    assert user.envfix("run", "tf1.15", batch, "a&b").out == '"a&b"\n'
    assert "batch file" in user.envfix("run", "tf1.15", batch, "%PATH%", status=126).err


def test_run_explains_a_failure(user, prefix):
    fail = "print('out'); raise SystemExit('Could not locate zlibwapi.dll')"
    result = user.envfix("run", "tf1.15", "--explain", "--", "python", "-c", fail, status=1)
    assert (result.out, "[zlib-missing]" in result.err) == ("out\n", True)


def test_entry_points_and_a_shell_start_its_python(user, prefix):
    assert wine.native(prefix).lower() in user.run(prefix / "Scripts/pip.exe", "-V").out.lower()
    typed = "python -c \"print('in', 6 * 7)\"\r\nexit\r\n"
    assert "in 42" in user.envfix("shell", "tf1.15", stdin=typed, errors="replace").out


def test_a_bare_python_has_the_settings_and_ignores_the_users_packages(user, prefix):
    user.write("AppData/Roaming/Python/Python310/site-packages/numpy.py", "raise SystemExit(9)")
    show = "import numpy, os, ssl; print(os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    assert user.run(prefix / "python.exe", "-c", show).out == "true\n"


def test_jupyter_gets_an_entry(user, prefix):
    user.env["PYTHONPATH"] = wine.native(user.write("extra/ipykernel.py", "").parent)
    user.envfix("kernel", "tf1.15")
    entry = user.home / "AppData/Roaming/jupyter/kernels/envfix-tf1.15/kernel.json"
    spec = json.loads(entry.read_text())
    assert spec["argv"][0] == wine.printed(prefix / "python.exe")
    show = "import os; print(os.environ['PATH'])"
    folders = user.run(prefix / "python.exe", "-c", show, env=spec["env"]).out.strip().split(";")
    assert (folders[0], folders[-1]) == (wine.native(prefix), "C:\\windows\\system32")
    assert wine.native(prefix / "Library/bin") in folders


def test_a_long_path_an_archive_of_cudnn_and_a_removal_that_waits_for_python(user, small, prefix):
    header = "#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n#define CUDNN_PATCHLEVEL 5\n"
    library = (wine.SIM_RUNTIME / "cudnn64_7.dll").read_bytes()
    files = {"cuda/bin/cudnn64_7.dll": library, "cuda/include/cudnn.h": header}
    archive = user.write("下载/cudnn.zip", make_zip(files))
    other = user.home / ("很长" * 30) / "env"
    plug_in(user, GTX_1650)
    result = small.install(user, "-p", other, "--cuda", prefix, "--cudnn", archive).json
    assert (result["plan"]["cuda"], result["verify"]["status"]) == ("10.0", "passed")
    assert max(len(str(path)) for path in other.rglob("*")) > 200

    wait = "import os; print(os.getpid(), flush=True); input()"
    with user.start(other / "python.exe", "-c", wait, stdin=subprocess.PIPE) as python:
        pid = python.stdout.readline().strip()
        error = user.envfix("remove", other, "--json", status=1).error
        python.communicate("\n")
    assert (error["code"], f"process {pid} " in error["message"]) == ("in-use", True)
    user.envfix("remove", other)
    assert not other.exists()


def test_a_rebuild_and_a_removal_keep_the_users_files_and_shared_dlls_read_only(
    user, small, prefix
):
    other = user.home / "other"
    small.install(user, "-p", other, "--no-verify")
    weights = user.write(other / "Library/share/mine/w.h5", "mine")
    user.write(other / "Lib/site-packages/numpy/version.py", "patched")
    set_aside = small.install(user, "-p", other, "--no-verify", "--force").json["set_aside"]
    assert set_aside["files"] == ["envfix-kept/1/Lib/site-packages/numpy/version.py"]
    assert (prefix / "Lib/site-packages/numpy/version.py").read_text() != "patched"
    assert (other / "python310.dll").samefile(prefix / "python310.dll")
    assert user.envfix("remove", other, "--json").json["kept"] == [
        "Library/share/mine",
        "envfix-kept",
    ]
    assert weights.read_text() == "mine"
    assert not (prefix / "python310.dll").stat().st_mode & 0o222


def test_directml_takes_the_place_of_cuda_10_on_a_card_too_new_for_the_relay(user, small, prefix):
    plug_in(user, RTX_5090)
    result = small.install(user, "-p", user.home / "dml").json
    assert (result["plan"]["verdict"], result["plan"]["cuda"]) == ("fallback", None)
    assert [(check["level"], check["status"]) for check in result["verify"]["checks"]] == [
        ("native", "skipped")
    ] * 4 + [("tensorflow", "passed")] * 4
    assert user.envfix("doctor", user.home / "dml", "--json").json["findings"] == []
    assert len(user.envfix("list", "--json").json["environments"]) == 2
    failed = user.envfix(
        "verify", user.home / "dml", env={"SIM_TENSORFLOW": "cpu-fallback"}, status=1
    )
    assert "not DML" in failed.out
    user.envfix("remove", user.home / "dml")
