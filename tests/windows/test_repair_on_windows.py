"""Real conda environments of Windows packages, repaired with the real uv.exe and micromamba.exe.

The clients of this machine fill a mirror, which the programs under Wine reach on loopback.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support import real, wine
from support.paths import ROOT
from support.server import Server, closed_port_url
from support.windows_conda import create, download, install

TRAINS = ROOT / "tests/real/trains.py"
TOOLS = json.loads((ROOT / "matrices/parts/win-64.json").read_text())["tools"]
# Programs in Rust import this, and Wine has it only from version 8.15.
RANDOM_BYTES = """
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T length)
{
    return RtlGenRandom(bytes, (ULONG)length);
}
"""


@pytest.fixture
def user(user):
    shim = wine.compile_dll(user.folder / "shim/bcryptprimitives.dll", RANDOM_BYTES, "-ladvapi32")
    user.search_path.append(shim.parent)
    user.env["PYTHONDONTWRITEBYTECODE"] = "1"
    yield user
    shutil.rmtree(user.folder)


def version_of(tool):
    return TOOLS[tool]["packages"][0].split("-")[1]


def fill_index(folder, python, *requirements):
    wheels = folder / "wheels"
    download(wheels, python, f"uv=={version_of('uv')}", *requirements)
    for wheel in wheels.iterdir():
        page = folder / wheel.name.split("-")[0].lower().replace("_", "-") / "index.html"
        page.parent.mkdir(exist_ok=True)
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        page.write_text(f'<a href="../wheels/{wheel.name}#sha256={digest}">{wheel.name}</a>')


def fill_channel(folder, *prefixes):
    """With the packages that those environments have."""
    indexes = {subdir: {"packages": {}, "packages.conda": {}} for subdir in ("win-64", "noarch")}
    for path in (path for prefix in prefixes for path in prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        keys = "name version build build_number depends subdir noarch sha256 md5 size".split()
        kind = "packages.conda" if record["fn"].endswith(".conda") else "packages"
        indexes[record["subdir"]][kind][record["fn"]] = {k: record[k] for k in keys if k in record}
        (folder / record["subdir"]).mkdir(parents=True, exist_ok=True)
        cache = Path(record["link"]["source"]).parent
        shutil.copy(cache / record["fn"], folder / record["subdir"])
    for subdir, index in indexes.items():
        (folder / subdir / "repodata.json").write_text(json.dumps(index))


def identify_files(prefix):
    """Wine makes a file executable when it is renamed to NAME.exe."""
    files = real.identify_files(prefix)
    return {path: (mode | 0o111, rest) for path, (mode, rest) in files.items()}


def mend_and_undo(user, prefix, check):
    """Returns the changes to packages."""
    command = [prefix / "python.exe", "-c", f"exec(open(r'{wine.native(TRAINS)}').read()); {check}"]
    user.run(*command, status=1)
    before = identify_files(prefix)
    with Server(user.folder / "mirror") as server:
        result = user.envfix("repair", prefix, "-y", "--json", "--mirror", server.url).json
    assert result["verify"]["status"] == "unverified"
    user.run(*command)
    assert (
        "install.constraint" in user.run(prefix / "python.exe", "-m", "pip", "config", "list").out
    )
    user.envfix("repair", prefix, "--undo")
    assert identify_files(prefix) == before
    return sorted(line for line in result["changes"] if line.startswith(("Replace", "Add")))


def test_pip_has_put_numpy_2_over_condas_for_opencv(user):
    prefix = user.home / ".conda/envs/vision"
    create(prefix, "3.10", "2.10", "tensorflow==2.10.1", conda=["numpy=1.23.5"])
    fill_index(user.folder / "mirror/pypi/simple", "3.10", "numpy==1.26.4", "opencv-python<4.12")
    for path in prefix.glob("Lib/site-packages/numpy*"):
        shutil.rmtree(path)
    install(prefix, "3.10", "numpy==2.2.6", "opencv-python==4.12.0.88")
    numpy, opencv = mend_and_undo(user, prefix, "import cv2")
    # This mirror has no channel.
    assert numpy.startswith("Replace numpy 2.2.6 with numpy 1.26.4")
    assert "a wheel in place of conda's package" in numpy
    assert opencv.startswith("Replace opencv-python 4.12.0.88 with opencv-python 4.11.")


@pytest.mark.parametrize("route", ["direct", "the system's proxy"])
def test_micromamba_gives_condas_own_numpy_back(user, route, request):
    """With a stand-in TensorFlow. Under Wine, micromamba needs its own C library beside it, and a
    cache whose path the code page can spell."""
    prefix = user.home / ".conda/envs/vision"
    packages = ["python=3.10", "pip", "vc14_runtime", "ucrt", "numpy=1.23.5"]
    real.conda_create(prefix, "--platform", "win-64", *packages)
    shutil.rmtree(prefix / "lib")
    wanted = f"micromamba={version_of('micromamba')}"
    tools = real.conda_create(user.folder / "tools", "--platform", "win-64", wanted)
    fill_channel(user.folder / "mirror/conda-forge", prefix)
    user.search_path.append(tools / "Library/bin")
    user.env["ENVFIX_HOME"] = wine.native(user.folder / "data")
    site = prefix / "Lib/site-packages"
    user.write(site / "tensorflow/__init__.py", "import numpy; __version__ = '2.10.1'")
    user.write(site / "tensorflow-2.10.1.dist-info/RECORD", "tensorflow/__init__.py,,")
    (site / "numpy/version.py").unlink()
    before = identify_files(prefix)
    with Server(user.folder / "mirror") as server:
        if route != "direct":
            request.getfixturevalue("set_proxy")(server.url.removeprefix("http://"))
        mirror = server.url if route == "direct" else closed_port_url()
        options = ["-y", "--no-verify", "--json", "--mirror", mirror]
        changes = user.envfix("repair", prefix, *options).json["changes"]
    assert changes[0].startswith("Install numpy 1.23.5 again")
    assert "for conda" in changes[0]
    user.run(prefix / "python.exe", "-c", "import tensorflow")
    user.envfix("repair", prefix, "--undo")
    assert identify_files(prefix) == before


def test_tensorflow_1_with_todays_protobuf_h5py_and_keras(user):
    prefix = user.home / "Anaconda3"
    newest = ["protobuf==4.24.4", "h5py==3.8.0", "keras==2.11.0"]
    create(prefix, "3.7", "1.15", "tensorflow-gpu==1.15.5", *newest)
    older = ["protobuf==3.20.3", "h5py==2.10.0", "keras==2.3.1", "scipy==1.7.3", "pyyaml==6.0.1"]
    fill_index(user.folder / "mirror/pypi/simple", "3.7", *older)
    changes = mend_and_undo(user, prefix, "import keras")
    assert {line.split()[1] for line in changes} >= {"protobuf", "h5py", "keras"}


def test_conda_has_changed_python_under_pips_packages(user):
    prefix = user.home / ".conda/envs/vision"
    compiled = ["tensorflow==2.10.1", "numpy==1.23.5", "h5py==3.8.0"]
    create(prefix, "3.10", "2.10", *compiled, built_for="3.9")
    fill_index(user.folder / "mirror/pypi/simple", "3.10", *compiled)
    mend_and_undo(user, prefix, "import h5py")
