"""Runs one of TensorFlow's test files so that a hang or a crash costs only the test it is in."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHILD = Path(__file__).with_name("conformance_child.py")
MAX_START_SECONDS = 120


@dataclass
class Outcome:
    test: str
    steps: int = 0  # How often it ran a session. Only a plain run counts them.
    error: str = ""


class Lost(Exception):
    """The process hung or died."""


@dataclass
class Runner:
    python: Path
    checkout: Path
    relayed: bool
    max_test_seconds: float

    def run(self, file: str, choose: Callable[[list[str]], list[str]]) -> Iterator[Outcome]:
        """Runs those of the file's tests that `choose` picks. Raises Lost if it cannot load."""
        left: list[str] | None = None
        while left is None or left:
            with self.start(file) as (receive, send):
                names = receive(MAX_START_SECONDS)
                left = choose(names) if left is None else left
                send(left)
                while left:
                    try:
                        outcome = Outcome(**receive(self.max_test_seconds))
                    except Lost as why:
                        yield Outcome(left.pop(0), error=str(why))
                        break
                    while (name := left.pop(0)) != outcome.test:
                        yield Outcome(name, error="Its class could not be set up.")
                    yield outcome

    def variables(self, folder: Path) -> dict[str, str]:
        """Few are inherited, so that no proxy, credential or cluster reaches a test."""
        return {
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "CUDA_VISIBLE_DEVICES": "",
            "PYTHONHASHSEED": "0",
            **dict.fromkeys(("HOME", "TMPDIR", "TEST_SRCDIR"), str(folder)),
            **({} if self.relayed else {"ENVFIX_RELAY": "off"}),
        }

    @contextlib.contextmanager
    def start(self, file: str) -> Iterator[tuple[Callable[[float], Any], Callable[[Any], None]]]:
        ours, theirs = socket.socketpair()
        with tempfile.TemporaryDirectory() as name, ours, ours.makefile() as lines:
            folder = Path(name)
            # Tests look for their data where Bazel would have put it.
            (folder / "org_tensorflow").symlink_to(self.checkout)
            (folder / "tensorflow").symlink_to(self.checkout / "tensorflow")
            log = folder / "log"
            path = self.checkout / "tensorflow" / file
            with theirs, log.open("w") as output:
                process = subprocess.Popen(
                    [self.python, CHILD, path, str(theirs.fileno())],
                    cwd=folder,
                    env=self.variables(folder),
                    stdin=theirs.fileno(),
                    stdout=output,
                    stderr=output,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )

            def receive(seconds: float) -> Any:
                ours.settimeout(seconds)
                try:
                    line = lines.readline()
                except TimeoutError:
                    raise Lost(f"It did not end in {seconds} s.") from None
                if not line:
                    raise Lost(f"{log.read_text(errors='replace')[-4000:]}\nThe process died.")
                return json.loads(line)

            try:
                yield receive, lambda message: ours.sendall(f"{json.dumps(message)}\n".encode())
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
