"""Real programs of other times, installed once into the test cache by this machine's clients."""

import fcntl
import shutil

from . import real
from .paths import CACHE

# It runs every pip from 9 to 21.
OLD_PYTHON = "3.6"
CURRENT_CONDA = "26.7"


def cached(name, install):
    folder = CACHE / "programs" / name
    folder.parent.mkdir(exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "complete").touch()
    return folder


def from_conda_forge(*specs):
    name = "+".join(specs).replace("=", "-")
    return cached(name, lambda folder: real.conda_create(folder, *specs))


def old_python():
    return from_conda_forge(f"python={OLD_PYTHON}", "pip") / "bin/python"


def for_old_python(*requirements):
    """A folder to put on the old Python's path."""
    name = "+".join(requirements).replace("==", "-")
    python = old_python()
    return cached(name, lambda to: real.pip(python, "install", "--target", to, *requirements))


def conda(version=CURRENT_CONDA):
    """The current one has conda-pack beside it."""
    beside = {
        "4.8": ["python=3.7", "tqdm"],  # which it imports, but does not ask for
        "23.9": ["python=3.10"],
        CURRENT_CONDA: ["python=3.12", "conda-pack"],
    }
    return from_conda_forge(f"conda={version}", *beside[version]) / "bin/conda"


def provide_pip(user, version, **variables):
    folder = for_old_python(f"pip=={version}")
    user.wrap("pip", old_python(), "-m", "pip", PYTHONPATH=folder, **variables)


def provide_conda(user, mirror_url, version=CURRENT_CONDA):
    """It knows only conda-forge, and is told of the mirror in a way that envfix does not read."""
    settings = "channels: [conda-forge]\ndefault_channels: [conda-forge]\nreport_errors: false\n"
    user.write(".condarc", settings)
    user.wrap("conda", conda(version), CONDA_CHANNEL_ALIAS=mirror_url)
