"""doctor and repair, on real Python with stand-ins for TensorFlow and CUDA."""

import os
import shutil
import subprocess

import pytest
from support import wine
from support.foreign import snapshot
from support.gpu import GTX_1650, plug_in

CORE = "Lib/site-packages/tensorflow/python/_pywrap_tensorflow_internal.pyd"
BUILD_INFO = "Lib/site-packages/tensorflow/python/platform/build_info.py"
OPEN_CUDNN = """
import ctypes, tensorflow
name = ctypes.create_unicode_buffer(999)
handle = ctypes.CDLL("cudnn64_7.dll", winmode=0)._handle
ctypes.windll.kernel32.GetModuleFileNameW(ctypes.c_void_p(handle), name, 999)
print(name.value)
"""


@pytest.fixture
def conda(user, owner):
    """As conda would have made it: the right CUDA, and nothing of envfix's."""
    prefix = user.home / ".conda/envs/myenv"
    ours = shutil.ignore_patterns("envfix*", "_envfix*")
    shutil.copytree(owner.prefix(), prefix, copy_function=os.link, ignore=ours)
    user.write(prefix / BUILD_INFO, "is_cuda_build = True\ncuda_version_number = '10.0'\n")
    plug_in(user, GTX_1650)
    user.env |= {"TF_FORCE_GPU_ALLOW_GROWTH": "true", "PYTHONDONTWRITEBYTECODE": "1"}
    return prefix


def doctor(user, status=0, name="myenv"):
    return user.envfix("doctor", name, "--json", status=status).json


def errors(user):
    findings = doctor(user, 1)["findings"]
    return [(each["cause"], each["evidence"]) for each in findings if each["severity"] == "error"]


def needing(path, missing, tmp_path):
    """Puts a DLL at the path that imports one which is nowhere."""
    absent = wine.compile_dll(tmp_path / "absent" / missing, "void absent(void) {}")
    return wine.compile_dll(path, "void absent(void); void use(void) { absent(); }", absent)


@pytest.mark.parametrize(
    "root",
    [
        "张 三/Anaconda3",
        "张 三/miniforge3",
        "张 三/AppData/Local/Continuum/miniconda3",
        "ProgramData/Anaconda3",
        "D/my conda",
    ],
)
def test_it_finds_conda_environments_by_name(user, owner, root):
    base = user.folder / root
    for prefix in (base, base / "envs/inner"):
        (prefix / "conda-meta").mkdir(parents=True)
        shutil.copy(owner.prefix() / "python.exe", prefix)
    if root.startswith("D/"):
        (base / "condabin").mkdir()
        user.write(".conda/environments.txt", wine.native(base) + "\r\n")
    assert doctor(user, 1, "base")["prefix"] == wine.printed(base)
    assert doctor(user, 1, "inner")["prefix"] == wine.printed(base / "envs/inner")
    assert doctor(user, 1, base / "python.exe")["python"] == "3.10"


def test_a_python_that_an_ide_starts_finds_no_cuda_until_repair(user, conda):
    result = doctor(user)
    assert {library["origin"] for library in result["libraries"]} == {"PATH"}
    assert {library["path"] for library in result["bare_libraries"]} == {None}
    assert [each["severity"] for each in result["findings"]] == ["warning"]
    user.run(conda / "python.exe", "-c", OPEN_CUDNN, status=1)

    assert user.envfix("repair", "myenv", "-y", "--json").json["verify"]["status"] == "passed"
    loaded = user.run(conda / "python.exe", "-c", OPEN_CUDNN).out.strip()
    assert loaded == wine.native(conda / "Library/bin/cudnn64_7.dll")
    assert doctor(user)["findings"] == []


def test_a_cudnn_that_was_copied_into_a_toolkit_on_path(user, conda):
    toolkit = user.write("CUDA/v10.1/bin/nvcc.exe", "").parent
    shutil.copy(wine.SIM_RUNTIME / "cudnn64_7.dll", toolkit)
    user.search_path += [toolkit, conda / "Library/bin"]
    result = doctor(user)
    picked = result["libraries"][-1]
    loaded = user.run(conda / "python.exe", "-c", OPEN_CUDNN).out.strip()
    assert picked["path"] == loaded.replace("\\", "/") == wine.printed(toolkit / "cudnn64_7.dll")
    assert picked["shadows"] == [wine.printed(conda / "Library/bin/cudnn64_7.dll")]
    assert result["findings"][-1]["cause"] == "library-shadowed"
    assert "copied into a CUDA toolkit" in result["findings"][-1]["evidence"]

    user.envfix("repair", "myenv", "-y", "--no-verify")
    assert "myenv" in user.run(conda / "python.exe", "-c", OPEN_CUDNN).out


@pytest.mark.parametrize(
    ("missing", "cause"), [("msvcp140_9.dll", "msvc-runtime"), ("other.dll", "library-missing")]
)
def test_dll_load_failed_gets_the_missing_name(user, conda, tmp_path, missing, cause):
    needing(conda / CORE, missing, tmp_path)
    [(found, evidence)] = errors(user)
    assert (found, evidence.endswith(f"for want of {missing}")) == (cause, True)


def test_from_python_3_8_path_does_not_serve_an_import(user, conda, tmp_path):
    needing(conda / CORE, "other.dll", tmp_path)
    load = ["-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", conda / CORE]
    user.search_path.append(tmp_path / "absent")
    user.run(conda / "python.exe", *load, status=1)
    assert "other.dll" in errors(user)[0][1]
    shutil.copy(tmp_path / "absent/other.dll", (conda / CORE).parent)
    user.run(conda / "python.exe", *load)
    doctor(user)


@pytest.mark.parametrize("folder", ["Library/bin", "bin"])
def test_condas_python_adds_its_own_folders_for_an_import(user, conda, tmp_path, folder):
    needing(conda / CORE, "other.dll", tmp_path)
    user.write(conda / folder / "other.dll", (tmp_path / "absent/other.dll").read_bytes())
    user.run(
        conda / "python.exe", "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", conda / CORE
    )
    assert "other.dll" not in str(doctor(user)["findings"])


def test_a_cudnn_that_needs_zlibwapi(user, conda, tmp_path):
    site, programs = conda / "Lib/site-packages", conda / "Library/bin"
    (site / "tensorflow_gpu-1.15.5.dist-info").rename(site / "tensorflow-2.10.1.dist-info")
    user.write(conda / BUILD_INFO, "{'cuda_version': '64_112', 'is_cuda_build': True}")
    for name in "cudart64_110 cufft64_10 curand64_10 cusparse64_11 cusolver64_11".split():
        shutil.copy(wine.SIM_RUNTIME / "cudart64_100.dll", programs / f"{name}.dll")
    for name in ("cublas64_11.dll", "cudnn64_8.dll"):
        shutil.copy(wine.SIM_RUNTIME / name, programs)
    needing(programs / "cudnn_cnn_infer64_8.dll", "zlibwapi.dll", tmp_path)
    assert [cause for cause, _ in errors(user)] == ["zlib-missing"]


def test_tensorflow_after_2_10(user, conda):
    site = conda / "Lib/site-packages"
    (site / "tensorflow_gpu-1.15.5.dist-info").rename(site / "tensorflow_intel-2.13.0.dist-info")
    user.write(conda / BUILD_INFO, "{'is_cuda_build': False}")
    [finding] = doctor(user, 1)["findings"]
    assert (finding["cause"], finding["fix"]["command"]) == ("cpu-build", "envfix install tf2.10")
    assert "WSL 2" in finding["fix"]["text"]


def test_a_32_bit_python(user, conda):
    program = (conda / "python.exe").read_bytes().replace(b"PE\0\0\x64\x86", b"PE\0\0\x4c\x01")
    (conda / "python.exe").unlink()
    user.write(conda / "python.exe", program)
    assert "32-bit" in errors(user)[0][1]


def test_a_dll_that_python_holds_stops_an_undo_whole(user, conda, channel):
    for path in conda.glob("Library/bin/cu*.dll"):
        path.unlink()
    before = snapshot(conda)
    user.envfix("repair", "myenv", "-y", "--mirror", channel.url)
    repaired = snapshot(conda)
    wait = "import os, tensorflow; print(os.getpid(), flush=True); input()"
    with user.start(conda / "python.exe", "-c", wait, stdin=subprocess.PIPE) as python:
        pid = python.stdout.readline().strip()
        error = user.envfix("repair", "myenv", "--undo", "--json", status=1).error
        python.communicate("\n")
    assert (error["code"], f"process {pid} " in error["message"]) == ("in-use", True)
    assert snapshot(conda) == repaired
    user.envfix("repair", "myenv", "--undo")
    assert snapshot(conda) == before
