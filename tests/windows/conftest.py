import fcntl
import json
import shutil
import subprocess

import pytest
from support import real, wine
from support.archives import Program, conda_package, wheel
from support.paths import CACHE, ROOT
from support.server import Server
from support.tiny import STAND_IN
from support.wine import WindowsUser

TOOLKIT = [f"cu{name}64_100.dll" for name in "dart blas fft rand sparse solver".split()]
INTERNET = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings"


@pytest.fixture(scope="session", autouse=True)
def running_wine():
    with wine.keep_wine_running():
        yield


def dlls(*names):
    return {
        f"Library/bin/{name}": Program((wine.SIM_RUNTIME / name).read_bytes()) for name in names
    }


@pytest.fixture(scope="session")
def channel(tmp_path_factory):
    """A mirror with stand-ins for the CUDA 10.0 and cuDNN that the locks name by version only."""
    folder = tmp_path_factory.mktemp("channel") / "conda-forge/win-64"
    folder.mkdir(parents=True)

    def package(name, version, files, build, *depends):
        fields = {"subdir": "win-64", "build": f"h_{build}", "build_number": build}
        return conda_package(folder, name, version, files, depends=depends, **fields)

    records = [
        package("cudatoolkit", "10.0.130", dlls(*TOOLKIT), 0),
        package("cudnn", "7.6.5.32", dlls("cudnn64_7.dll"), 1, "cudatoolkit 10.0|10.0.*"),
        package("cudnn", "7.6.5.32", {}, 2, "cudatoolkit 10.1|10.1.*"),
    ]
    index = {"packages.conda": {record["file"]: record for record in records}}
    (folder / "repodata.json").write_text(json.dumps(index, indent=1))
    with Server(folder.parents[1]) as server:
        yield server


class SmallStack:
    """Real Python and numpy for Windows, with stand-ins for TensorFlow and CUDA."""

    def __init__(self, folder, channel):
        real.gather("tf2.10", "--platform", "win-64")
        lock = json.loads((ROOT / "matrices/locks/tf2.10_win-64_py3.10.json").read_text())
        numpy = next(file for file in lock["packages"] if file.startswith("numpy-"))
        # doctor reads the second, to see whether this numpy would break it.
        files = {
            "tensorflow/__init__.py": STAND_IN.read_text(),
            "tensorflow/python/ops/array_ops.py": "",
        }
        (folder / "locks").mkdir()
        for suffix, name in [("", "tensorflow-gpu"), ("-directml", "tensorflow-directml")]:
            lock = {
                "format": 1,
                "tensorflow": {"distribution": name, "version": "1.15.5"},
                "packages": [numpy, wheel(folder, name, "1.15.5", files)],
            }
            (folder / f"locks/tf1.15{suffix}_win-64_py3.10.json").write_text(json.dumps(lock))
        self.options = ["--matrices", folder, "--from", folder, "--from", real.MIRROR]
        self.options += ["--mirror", channel.url]

    def install(self, user, *options, **run_options):
        return user.envfix("install", "tf1.15", "--json", *self.options, *options, **run_options)


@pytest.fixture(scope="session")
def small(tmp_path_factory, channel):
    return SmallStack(tmp_path_factory.mktemp("small"), channel)


@pytest.fixture(scope="session")
def owner(tmp_path_factory, dead_end, small):
    """Has the small stack as tf1.15. Tests share it, so they leave it as it is."""
    owner = WindowsUser(tmp_path_factory.mktemp("owner"), dead_end)
    small.install(owner, "--no-verify")
    yield owner
    shutil.rmtree(owner.folder)


@pytest.fixture
def user(tmp_path, dead_end):
    return WindowsUser(tmp_path, dead_end)


@pytest.fixture
def prefix(user, owner):
    user.data = owner.data
    user.python = owner.prefix() / "python.exe"
    user.env["ENVFIX_HOME"] = wine.native(owner.data)
    return owner.prefix()


@pytest.fixture
def set_proxy(user):
    """Every test shares the registry. Those that set a proxy take turns, and the variables of the
    others outrank it."""

    def set_proxy(servers, exceptions="", is_on=True):
        for name, kind, value in [
            ("ProxyServer", "REG_SZ", servers),
            ("ProxyOverride", "REG_SZ", exceptions),
            ("ProxyEnable", "REG_DWORD", str(int(is_on))),
        ]:
            command = [wine.WINE, "reg", "add", INTERNET, "/f", "/v", name, "/t", kind, "/d", value]
            subprocess.run(command, env=wine.SETTINGS, check=True, capture_output=True)

    for name in ("http_proxy", "https_proxy", "no_proxy"):
        del user.env[name]
    with open(CACHE / "wine-proxy.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield set_proxy
        set_proxy("", is_on=False)
