"""A stack that installs in a moment: this Python, the simulated libraries and the stand-in.

It takes the place of tf1.15 through --matrices.
"""

import json
import random
import sys
from pathlib import Path

import numpy

from .archives import PLACEHOLDER, Link, Program, conda_package, wheel
from .paths import ROOT, SIM_RUNTIME

PYTHON = "{}.{}".format(*sys.version_info)
SITE_PACKAGES = f"lib/python{PYTHON}/site-packages"
INTERPRETER = Path(sys.executable).resolve()
# The probe needs numpy. Python skips .pth files in a folder that a .pth file names.
TEST_PACKAGES = str(Path(numpy.__file__).parents[1])
STAND_IN = ROOT / "tests/sim/tensorflow/__init__.py"
NVIDIA_VERSION = "1.15.5+nv22.12"
# What that wheel's setup.py asks for beyond Python's own packages.
NVIDIA_LIBRARIES = (
    "cuda-runtime cublas cufft cudnn curand cusolver cusparse nccl cuda-cupti cuda-nvcc"
)
NVIDIA_REQUIRES = [f"nvidia-{name}-cu11" for name in NVIDIA_LIBRARIES.split()]
NVIDIA_REQUIRES += ["nvidia-dali-nvtf-plugin==1.20.0+nv22.12", "tensorrt"]
BULKY = "bulky-1.0-py3-none-any.whl"
TOOLKIT = [f"libcu{name}.so.10.0" for name in "dart blas fft rand sparse solver".split()]
CUDNN = "cudnn-7.6.5-0.tar.bz2"


def library(name):
    return Program((SIM_RUNTIME / name).read_bytes())


def python_packages(folder):
    python = {
        f"bin/python{PYTHON}": Program(INTERPRETER.read_bytes()),
        "bin/python": Link(f"python{PYTHON}"),
        f"{SITE_PACKAGES}/test-packages.pth": TEST_PACKAGES,
        "bin/where": Program(f"#!{PLACEHOLDER}/bin/python\nprint('{PLACEHOLDER}')\n"),
    }
    greeter = {"site-packages/greeter.py": "def main():\n    print('hello from noarch')\n"}
    return [
        conda_package(folder, "python", f"{PYTHON}.0", python),
        # Conda clients will not fetch a Python from a channel that has no pip.
        conda_package(folder, "pip", "1.0", {}),
        conda_package(folder, "greeter", "1.0", greeter, entry_points=["greet = greeter:main"]),
    ]


def runtime_packages(folder):
    cudnn = {
        "lib/libcudnn.so.7.6.5": library("libcudnn.so.7"),
        "lib/libcudnn.so.7": Link("libcudnn.so.7.6.5"),
        "share/search.bin": f"\1{PLACEHOLDER}/lib:{PLACEHOLDER}/lib64\0tail",
    }
    toolkit = {f"lib/{name}": library(name) for name in TOOLKIT} | {"lib/libdevice.10.bc": "BC"}
    return [
        conda_package(folder, "cudatoolkit", "10.0.130", toolkit),
        conda_package(folder, "cudnn", "7.6.5", cudnn, old_style=True),
    ]


def newer_runtime(folder):
    """The part that NVIDIA's build takes."""
    cublas = {"lib/libcublas.so.11": library("libcublas.so.11")}
    names = ["libcudnn.so.8", "libcudnn_cnn_infer.so.8"]
    cudnn = {f"lib/{name}": library(name) for name in names}
    cudnn_part = {
        "packages": [conda_package(folder, "cudnn", "8.9.7", cudnn)],
        "libraries": [*cudnn],
    }
    return {
        "packages": [conda_package(folder, "cudatoolkit", "11.8.0", cublas)],
        "libraries": [*cublas],
        "cudnn": {"8.9.7": cudnn_part},
    }


def wheels(folder):
    data = "bulky-1.0.data"
    bulky = {
        "bulky/noise.bin": random.Random(1).randbytes(1 << 20),
        "bulky/名字, too.txt": "text",
        f"{data}/purelib/bulky/__init__.py": "def main():\n    print('hello from a wheel')\n",
        f"{data}/scripts/bulky-script": "#!python\nimport sys\nprint(sys.prefix)\n",
        f"{data}/data/share/bulky/notes.txt": "notes",
        f"{data}/headers/bulky.h": "/* header */",
    }
    commands = "[console_scripts]\nbulky = bulky:main [extra]\n"
    return [
        wheel(folder, "tensorflow-gpu", "1.15.5", {"tensorflow/__init__.py": STAND_IN.read_text()}),
        wheel(folder, "bulky", "1.0", bulky, entry_points=commands),
    ]


def nvidia_wheel(folder, python=PYTHON, **files):
    """The stand-in, under a name such as NVIDIA's index has."""
    folder.mkdir(parents=True, exist_ok=True)
    files["tensorflow/__init__.py"] = STAND_IN.read_text().replace("libcudnn.so.7", "libcudnn.so.8")
    entry = wheel(folder, "nvidia-tensorflow", NVIDIA_VERSION, files, requires=NVIDIA_REQUIRES)
    plain = folder / entry["file"]
    tag = "cp" + python.replace(".", "")
    return plain.rename(folder / plain.name.replace("py3-none-any", f"1-{tag}-{tag}-linux_x86_64"))


class TinyStack:
    def __init__(self, folder):
        self.archives = folder / "archives"
        self.archives.mkdir()
        self.python = python_packages(self.archives)
        self.toolkit, self.cudnn = runtime_packages(self.archives)
        self.newer_runtime = newer_runtime(self.archives)
        self.wheels = wheels(self.archives)
        self.packages = [*self.python, self.toolkit, self.cudnn, *self.wheels]
        self.matrices = self.write_matrices(folder / "matrices")
        self.mirror = folder / "mirror"

    def write_matrices(self, folder, *more_packages, version="1.15.5", nvidia_index=None):
        toolkit = {
            "packages": [self.toolkit],
            "libraries": [f"lib/{name}" for name in TOOLKIT],
            "libdevice": "lib/libdevice.10.bc",
            "licences": [{"name": "Tiny terms", "url": "https://licence.invalid/terms"}],
        }
        cudnn = {"packages": [self.cudnn], "libraries": ["lib/libcudnn.so.7"]}
        parts = {
            "python": {PYTHON: {"packages": self.python}},
            "cuda": {"10.0": toolkit | {"cudnn": {"7.6.5": cudnn}}, "11.8": self.newer_runtime},
        }
        usual = {
            "tensorflow": {"distribution": "tensorflow-gpu", "version": version},
            "packages": [*self.wheels, *more_packages],
            "constraints": ["keras<=2.2.4"],
        }
        nvidia = {"name": "nvidia-tensorflow", "version": NVIDIA_VERSION, "source": "nvidia"}
        fallback = {
            "tensorflow": {"distribution": nvidia["name"], "version": NVIDIA_VERSION},
            "packages": [nvidia],
        }
        for name, content in {
            "parts/linux-64.json": parts,
            f"locks/tf1.15_linux-64_py{PYTHON}.json": usual,
            f"locks/tf1.15-nvidia_linux-64_py{PYTHON}.json": fallback,
            "mirrors.json": json.loads((ROOT / "matrices/mirrors.json").read_text())
            | {"nvidia": nvidia_index},
        }.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps({"format": 1} | content))
        return folder

    def install(self, user, *options, **run_options):
        """Without a check, and by whatever route the options and the user's settings give."""
        command = ["install", "tf1.15", "--matrices", self.matrices, "--no-verify", *options]
        return user.envfix(*command, **run_options)

    def install_offline(self, user, *options, **run_options):
        return self.install(user, "--offline", "--from", self.archives, *options, **run_options)
