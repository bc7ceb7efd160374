"""Runs a test's own functions in a real TensorFlow 1, relayed or plain.

Such a function takes `tf` and `np`, then its other arguments. It sees none of the test's names,
and must be valid in Python 3.6. Its arguments and its result travel as JSON.
"""

import inspect
import json
import subprocess
import textwrap
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

WORKER = Path(__file__).with_name("relay_worker.py")
PATIENCE_SECONDS = 180


class Interpreter:
    """One process, which runs each function with a new default graph."""

    def __init__(self, user, python, env=None, **options):
        self.log = user.home / f"{id(self)}.log"
        with self.log.open("w") as log:
            options = {"stdin": subprocess.PIPE, "stderr": log} | options
            self.process = user.start(python, "-I", WORKER, env=env, **options)

    def send(self, function, *arguments):
        source = textwrap.dedent(inspect.getsource(function))
        source = source[source.index("def ") :]
        print(
            json.dumps([source, function.__name__, arguments]), file=self.process.stdin, flush=True
        )

    def receive(self):
        """The next thing that the function returned, or passed to `report`."""
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        line = self.process.stdout.readline()
        watchdog.cancel()
        assert line, f"the program ended:\n{self.errors[-3000:]}"
        reply = json.loads(line)
        assert "traceback" not in reply, reply["traceback"]
        return reply["value"]

    def __call__(self, function, *arguments):
        self.send(function, *arguments)
        return self.receive()

    @property
    def errors(self):
        """All that it has written to its standard error and output."""
        return self.log.read_text(errors="replace")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()


class Environment:
    def __init__(self, user, prefix):
        self.user = user
        self.prefix = Path(prefix)
        self.python = self.prefix / "bin/python"
        self.engine_python = self.prefix / "engine/bin/python"

    def start(self, env=None, **options):
        return Interpreter(self.user, self.python, env, **options)

    @contextmanager
    def running(self):
        with self.start() as relayed, self.start({"ENVFIX_RELAY": "off"}) as plain:
            yield Pair(relayed, plain)


@dataclass
class Pair:
    relayed: Interpreter
    plain: Interpreter

    def same(self, function, *arguments):
        """Checks that the function gives the same result relayed as plain, and returns that."""
        self.plain.send(function, *arguments)
        try:
            result = self.relayed(function, *arguments)
        finally:
            expected = self.plain.receive()
        assert result == approximately(expected)
        return result


def approximately(value):
    if isinstance(value, dict):
        return {key: approximately(each) for key, each in value.items()}
    if isinstance(value, list):
        return [approximately(each) for each in value]
    return pytest.approx(value, rel=1e-4, abs=1e-6) if isinstance(value, float) else value


def children(pid):
    def parent(folder):
        try:
            return int((folder / "stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            return None

    return [int(each.name) for each in Path("/proc").glob("[0-9]*") if parent(each) == pid]
