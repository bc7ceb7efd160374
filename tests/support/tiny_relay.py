"""The tiny stack as the relay: its Python is the front, and a made-up 2.21 is the engine.

The engine calls itself Python 3.10 and is never started. tests/relay runs the real one.
"""

import json
import random

from .archives import PLACEHOLDER, Link, Program, conda_package, wheel
from .tiny import INTERPRETER, PYTHON, library

ENGINE_SITE_PACKAGES = "engine/lib/python3.10/site-packages"
KERNELS = f"{ENGINE_SITE_PACKAGES}/tensorflow/kernels.so"


def engine_python(folder):
    files = {
        "bin/python3.10": Program(INTERPRETER.read_bytes()),
        "bin/python": Link("python3.10"),
        "bin/where": Program(f"#!/bin/sh\necho '{PLACEHOLDER}'\n"),
    }
    return conda_package(folder, "python", "3.10.0", files)


def runtime(folder, cuda, cudnn):
    def part(name, version, file):
        path = f"nvidia/{name}/lib/{file}"
        package = wheel(folder, f"nvidia-{name}", version, {path: library("libcublas.so.11")})
        return {"packages": [package], "libraries": [f"site-packages/{path}"]}

    terms = {"licences": [{"name": "Engine terms", "url": "https://licence.invalid/engine"}]}
    builds = {"cudnn": {cudnn: part("cudnn", cudnn, "libcudnn.so.9")}}
    return part("cublas", cuda, "libcublas.so.12") | terms | builds


def lock(folder, version, files, *others):
    return {
        "tensorflow": {"distribution": "tensorflow", "version": version},
        "packages": [wheel(folder, "tensorflow", version, files), *others],
    }


class TinyRelay:
    def __init__(self, folder, tiny):
        self.archives = folder / "archives"
        self.archives.mkdir()
        self.matrices = tiny.write_matrices(folder / "matrices")
        self.places = ["--offline", "--from", self.archives, "--from", tiny.archives]
        archives = self.archives
        parts = json.loads((self.matrices / "parts/linux-64.json").read_text())
        pip = next(package for package in tiny.python if package["name"] == "pip")
        parts["python"]["3.10"] = {"packages": [engine_python(archives), pip]}
        for cuda, cudnn in {"12.5": "9.3.0", "12.9": "9.10.2", "11.2": "8.1.0"}.items():
            parts["cuda"][cuda] = runtime(archives, cuda, cudnn)
        both = wheel(archives, "both", "1.0", {"both.py": ""})
        old, new = (wheel(archives, "either", v, {"either.py": f"V = {v}"}) for v in ("1.0", "2.0"))
        module = {"tensorflow/__init__.py": ""}
        engine = module | {"tensorflow/kernels.so": random.Random(2).randbytes(1 << 20)}
        front = lock(archives, "1.15.5", module, both, old) | {"constraints": ["keras<=2.2.4"]}
        for name, content in {
            "parts/linux-64.json": parts,
            f"locks/tf1.15-relay_linux-64_py{PYTHON}.json": front,
            "locks/tf2.21_linux-64_py3.10.json": lock(archives, "2.21.0", engine, both, new),
            "locks/tf2.10_linux-64_py3.10.json": lock(archives, "2.10.1", engine, both, new),
        }.items():
            (self.matrices / name).write_text(json.dumps({"format": 1} | content))
        self.spec = ["tf1.15", "--build", "relay", "--matrices", self.matrices]

    def install(self, user, *options, **run_options):
        command = ["install", *self.spec, "--no-verify", "--json", *self.places, *options]
        return user.envfix(*command, **run_options)
