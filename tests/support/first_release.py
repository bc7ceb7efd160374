"""The first release, from this repository's history. Run as a module, this builds it."""

import fcntl
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from . import paths
from .paths import CACHE, ROOT

COMMIT = "0dc4da6"


def extract(folder, *wanted):
    """Puts these paths of that release in the folder, or all of them if none is named."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", COMMIT, *wanted])
    subprocess.run(["tar", "-xC", folder], input=archive, check=True)
    return Path(folder)


def program():
    """That release's program, which is built once."""
    built = CACHE / f"release-{COMMIT}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"release-{COMMIT}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not built.exists():
            build(built)
    return built


def build(built):
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        extract(folder)
        for step in (["-B", "build"], ["--build", "build", "--parallel", "2"]):
            subprocess.run(["cmake", *step], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        Path(folder, "build/envfix").rename(built)


def tiny_module(source):
    """That release's tiny.py, whose locks keep its format. The simulated libraries are today's."""
    package = ModuleType("released_support")
    package.__path__ = [str(source / "tests/support")]
    sys.modules |= {"released_support": package, "released_support.paths": paths}
    return importlib.import_module("released_support.tiny")


def imitate(user, prefix):
    """Takes from a new environment what that release did not write, and shares its files."""
    for name in ("files.json", "lock.json", "request.json"):
        (prefix / "etc/envfix" / name).unlink()
    stored = {}
    for tree in user.data.glob("store/trees/*"):
        for entry in json.loads((tree / "tree.json").read_text())["entries"]:
            if "link" not in entry:
                path = tree / "files" / entry["path"]
                path.chmod(path.stat().st_mode | 0o200)
                stored[path.name, path.read_bytes()] = path
    for path in prefix.rglob("*"):
        if (
            path.is_file()
            and not path.is_symlink()
            and (key := (path.name, path.read_bytes())) in stored
        ):
            path.unlink()
            os.link(stored[key], path)


if __name__ == "__main__":
    program()
