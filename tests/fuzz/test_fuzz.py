"""Runs each target for a seeded number of inputs, or for FUZZ_SECONDS."""

import bz2
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import zstandard
from support.archives import Link, Program, describe_path, make_tar, make_zip
from support.fatbin import PACKINGS, container, machine_code, ptx
from support.paths import FUZZ, ROOT, SIM_RUNTIME

TEXT = (ROOT / "LICENSE").read_bytes()
STREAMS = [bz2.compress(TEXT), bz2.compress(b"ab" * 9000) + bz2.compress(bytes(999) + TEXT[:99], 1)]
FATBINS = [container(machine_code(75), ptx("90a", packing)) for packing in PACKINGS]
WHEEL = make_zip({"a/b.py": Program(TEXT), "a-1.dist-info/RECORD": "a/b.py,,"})
CONDA = make_zip({"a.tar.zst": zstandard.compress(make_tar({"a": TEXT, "b": Link("a")}))}, 0)
GPU = {"name": "A", "uuid": None, "capability": "8.6", "memory_mib": 4096, "visible": True}
MACHINE = {"format": 1, "platform": "linux-64", "driver": "470.82", "gpus": [GPU], "findings": []}
WINDOWS_BUILD = ROOT / "build/windows/tests"
PROJECT_FILES = ["pyproject.toml", "README.md", "tests/real/train.py"]
PROJECT_TEXTS = [
    'A = ["keras[x]==2.1"]\nsetup(install_requires=A + ["tensorflow<2"], python_requires="<3.7")',
    "try:\n from keras import *\nexcept:\n print 'a'\nModel(input=1);e['CUDA_VISIBLE_DEVICES']='1'",
    "dependencies:\n- a::numpy=1.1=b\n- pip: [keras]\n",
    '[tool.poetry.dependencies]\nkeras = {version = "^2", extras = ["a"]}\n',
    "-e git+https://a.invalid/b#egg=c\n./d-1.whl\nTensorFlow 1.4 - 1.9 or later\ntensorflow>1",
    'package = [{name = "a", version = "1", source = {git = "b?subdirectory=c#d"}}]',
    json.dumps({"default": {"keras": {"version": "==2", "markers": "a", "git": "b:c"}}}),
    "build: {python_version: 3.7, python_packages: [keras, -c a], system_packages: [b]}",
    json.dumps({"cells": [{"cell_type": "code", "source": ["!tf==1\n", "import cv2, keras"]}]}),
]

# Each target's number of inputs, and its seeds.
TARGETS = {
    "bzip2": (300, STREAMS),
    "bzip2-block": (3000, STREAMS),
    "binary": (1500, [SIM_RUNTIME / "libcudart.so.10.0", WINDOWS_BUILD / "cmocka.dll"]),
    "fatbin": (5000, FATBINS),
    "loader-cache": (10000, [Path("/etc/ld.so.cache")]),
    "wheel": (1500, [WHEEL]),
    "arriving": (3000, [WHEEL, CONDA, make_tar({"a": TEXT, "b": Link("a")}, "w:bz2")]),
    "conda-paths": (
        3000,
        [json.dumps({"paths": [describe_path("a", "b")]}), '"/place hold" binary "a b"\n/place\0'],
    ),
    "requirements": (
        5000,
        [
            "a[b]>=1.0,!=1.2.*,~=1.1; (os_name not in 'nt' or extra == '')\\\n -c x # y\n-e ./z\n",
            "^0.1.2b1 || ~3 >= 1.x, != 2.*",
            "a=1=b\nc 2 d e\nhttps://a.invalid/f-3-g.conda#0\nh::i >=1, <2 j",
            "RUN a && python -m pip install -U 'b>=1' c == 2 -r d > e `pip install f`",
        ],
    ),
    "settings": (5000, ["[global]\nindex-url = a\n  b\n", "a: &x [1, {b: c}]\nd:\n  - *x\n"]),
    "toml": (20000, ['[[a."b.c"]]\nd = [{e = 1.5e3}, 0x1F, 2020-01-01T01:02:03Z, """\\\n é"""]']),
    "addresses": (10000, ['<a href="../a-1.0-x.whl#sha256=0&amp;">', "http://a:b@c:1/t/d/%41?e"]),
    "words": (20000, ["tensorflow-gpu==1.15.5", "a/./../b", "名字\r\n".encode("utf-16")]),
    "machine": (5000, [json.dumps(MACHINE)]),
    "project": (300, [(ROOT / name).read_bytes()[:1500] for name in PROJECT_FILES] + PROJECT_TEXTS),
    "log": (100, sorted(ROOT.glob("tests/logs/*.log"))),
}


def test_every_target_is_run():
    source = Path(__file__).with_name("targets.c").read_text()
    assert re.findall(r'\{"([\w-]+)", fuzz_', source) == list(TARGETS)


@pytest.mark.parametrize("target", TARGETS)
def test_target(target, tmp_path):
    runs, seeds = TARGETS[target]
    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        data = seed.read_bytes() if isinstance(seed, Path) else seed
        (tmp_path / f"corpus/{number}").write_bytes(data.encode() if type(data) is str else data)
    seconds = os.environ.get("FUZZ_SECONDS")
    limit = [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    result = subprocess.run(
        [FUZZ, "corpus", "-timeout=60", *limit],
        cwd=tmp_path,
        env={"FUZZ_TARGET": target, "PATH": os.defpath},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr.decode(errors="replace")[-5000:]
