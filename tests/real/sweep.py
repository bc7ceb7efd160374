"""Installs every Linux lock for real, and checks it. scripts/sweep runs this."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import stack_checks
from support.paths import CACHE, PORTABLE, ROOT
from support.tiny import nvidia_wheel

ROWS = CACHE / "sweep"
RELEASES = json.loads((ROOT / "matrices/tensorflow.json").read_text())["releases"]
ENGINE = "2.21"


def cases():
    """One case for each lock. If a release has two CUDAs, its newest Python gets the newer."""
    for path in (ROOT / "matrices/locks").glob("*_linux-64_*"):
        minor, suffix, python = re.match(r"tf([\d.]+)(-\w+)?_linux-64_py(.*)", path.stem).groups()
        row = next(release for release in RELEASES if release["minor"] == minor)
        cuda, gpu = row["cuda"], "7.5"
        if suffix == "-relay":
            cuda = next(release for release in RELEASES if release["minor"] == ENGINE)["cuda"]
        elif suffix or ("for_newer_gpus" in row and python == row["python"]["to"]):
            cuda = row.get("for_newer_gpus", {"cuda": "11.8"})["cuda"]
            gpu = {"11.8": "8.9", "12.9": "12.0"}[cuda]
        group = pytest.mark.xdist_group(cuda)
        build = suffix[1:] if suffix else "pypi"
        yield pytest.param(minor, build, python, gpu, cuda, id=path.stem, marks=group)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    yield folder
    shutil.rmtree(folder)


def check(user, prefix, build):
    """Returns the table's cells for "Trains" and "Finds CUDA"."""
    stack_checks.check_xla_tools(user, prefix)
    probe = stack_checks.check_probe(user, prefix)
    if build == "nvidia":
        return ["stand-in", "stand-in"]
    stack_checks.check_training(user, prefix)
    lists_gpu = stack_checks.check_libraries(user, prefix)["gpus"]
    return ["yes, and XLA" if "XLA" in probe else "yes", "yes" if lists_gpu else "links"]


def check_relay(user, prefix):
    stack_checks.check_xla_tools(user, prefix / "engine")
    stack_checks.check_training(user, prefix)
    assert stack_checks.check_libraries(user, prefix / "engine")["gpus"]
    return ["yes, relayed", "yes, the engine"]


@pytest.mark.parametrize(
    ("minor", "name", "python", "gpu", "cuda"), sorted(cases(), key=lambda c: c.id)
)
def test_stack(user, homes, request, minor, name, python, gpu, cuda):
    # Stacks with the same CUDA share a store, because CUDA takes the longest to unpack.
    for other in set(homes.iterdir()) - {homes / cuda}:
        shutil.rmtree(other)
    user.program = PORTABLE
    user.env["ENVFIX_HOME"] = homes / cuda
    (CACHE / "archives").mkdir(exist_ok=True)
    stand_in = nvidia_wheel(user.folder / "stand-in", python)
    command = ["install", minor, "--python", python, "--gpu", gpu, "--no-verify", "--json"]
    command += ["--build", name]
    command += ["--fetch", "client", "--from", CACHE / "archives", "--from", stand_in]
    with_clients = dict.fromkeys(("http_proxy", "https_proxy", "PIP_CONFIG_FILE"), "")
    result = user.envfix(*command, env=with_clients | dict(os.environ)).json
    prefix, plan = Path(result["prefix"]), result["plan"]
    build = "{distribution} {version}".format(**plan["tensorflow"])
    try:
        outcome = check_relay(user, prefix) if plan["engine"] else check(user, prefix, name)
        unmet = ", ".join(stack_checks.unmet_requirements(user, prefix))
    finally:
        user.envfix("remove", prefix)
        largest = next(p for p in plan["packages"] if p["name"] == build.split()[0])["sha256"]
        for path in (homes / cuda / "store").glob(f"*/{largest}"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    size = f"{sum(package['size'] or 0 for package in plan['packages']) / 1e9:.1f}"
    cells = [build, python, plan["cuda"], plan["cudnn"], size, *outcome, unmet]
    ROWS.mkdir(exist_ok=True)
    (ROWS / request.node.callspec.id).write_text("| " + " | ".join(cells) + " |\n")
