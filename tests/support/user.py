"""Somebody at a terminal, with a home folder of their own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from .paths import PROGRAM, SIM_DRIVER

TOOLS = ("sh", "bash", "env", "cat", "sleep")
# Distinct from envfix's own statuses, so that no test can take a report for an expected failure.
SANITIZER_STATUS = 99
NO_RACES = Path(__file__).with_name("thread_sanitizer.txt")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error(self):
        return self.json["error"]


class User:
    """Has no conda and no pip until a test provides them, and reaches only loopback."""

    platform = "linux-64"
    python = sys.executable
    chinese_locale = {"LANG": "zh_CN.UTF-8"}
    # What envfix says on that platform:
    kill = "kill"
    export = "export"
    crash = "Segmentation fault"

    def __init__(self, folder, dead_end, program=PROGRAM):
        self.program = program
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.data = self.home / ".local/share/envfix"
        self.home.mkdir(parents=True)
        (self.folder / "bin").mkdir()
        for tool in TOOLS:
            self.provide(tool)
        self.process_options = {}
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.folder / "bin"),
            "PIP_CONFIG_FILE": os.devnull,
            "http_proxy": dead_end.url,
            "https_proxy": dead_end.url,
            "no_proxy": "127.0.0.1",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:suppressions={NO_RACES}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        }

    def install_driver(self):
        self.env["LD_LIBRARY_PATH"] = str(SIM_DRIVER)

    def provide(self, tool):
        (self.folder / "bin" / tool).symlink_to(shutil.which(tool))

    def wrap(self, name, *command, **variables):
        """Puts the command on PATH under that name, with variables that only it sees."""
        settings = [f"{key}={shlex.quote(str(value))}" for key, value in variables.items()]
        line = " ".join([*settings, "exec", shlex.join(map(str, command)), '"$@"'])
        wrapper = self.folder / "bin" / name
        wrapper.write_text(f"#!/bin/sh\n{line}\n")
        wrapper.chmod(0o755)

    def provide_clients(self, mirror_url):
        """The real micromamba and pip, told of the mirror in ways that envfix does not read."""
        self.wrap("micromamba", shutil.which("micromamba"), MAMBA_CHANNEL_ALIAS=mirror_url)
        pip = Path(sys.executable).with_name("pip")
        self.wrap("pip", pip, PIP_INDEX_URL=f"{mirror_url}/pypi/simple")

    def start(self, *command, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "cwd": self.home} | self.process_options | options
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        variables = {name: str(value) for name, value in (self.env | (env or {})).items()}
        return subprocess.Popen(command, env=variables, text=True, **options)

    def run(self, *command, status=0, stdin=None, **options):
        """Runs a command to its end, and checks its status unless that is None."""
        with self.start(*command, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=1200)
            finally:
                process.kill()
        assert process.returncode != SANITIZER_STATUS, err
        assert status in (None, process.returncode), f"status {process.returncode}\n{out}\n{err}"
        return Result(process.returncode, out, err)

    def envfix(self, *arguments, **options):
        return self.run(self.program, *arguments, **options)

    def prefix(self, name="tf1.15"):
        return self.data / "envs" / name

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def leftovers(self):
        """What a failed install must not leave."""
        patterns = ("envs/*", "store/scratch/*", "store/trees/*.new")
        return [path for pattern in patterns for path in self.data.glob(pattern)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
