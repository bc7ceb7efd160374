"""Runs one of TensorFlow's test files, in the old Python, and reports on each test as it goes.

    python conformance_child.py FILE DESCRIPTOR

The first line written to DESCRIPTOR lists the file's tests. The parent answers on stdin with those
to run, and gets one more line for each. All lines are JSON.
"""

import functools
import json
import os
import runpy
import sys
import unittest
from typing import Any, Iterator  # noqa: UP035 (this file runs on Python 3.6)


def send(message: object) -> None:
    print(json.dumps(message), file=channel, flush=True)


def name_of(test: unittest.TestCase) -> str:
    """id() would not do: that of a parameterised test can hold an address."""
    return f"{type(test).__name__}.{test._testMethodName}"


def flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for member in suite:
        yield from flatten(member) if isinstance(member, unittest.TestSuite) else [member]


class Reporter(unittest.TestResult):
    steps = 0

    def count_calls(self, owner: type, name: str) -> None:
        method = getattr(owner, name)

        @functools.wraps(method)
        def counted(*arguments: Any, **keywords: Any) -> Any:
            self.steps += 1
            return method(*arguments, **keywords)

        setattr(owner, name, counted)

    def startTest(self, test: unittest.TestCase) -> None:
        self.steps = 0
        self.errors, self.failures, self.skipped = [], [], []

    def stopTest(self, test: unittest.TestCase) -> None:
        faults = [text for _, text in self.errors + self.failures]
        faults += [f"Skipped: {reason}" for _, reason in self.skipped]
        send({"test": name_of(test), "steps": self.steps, "error": "".join(faults[:1])})


def run_tests(program: Any) -> None:
    is_relayed = "_envfix_relay.front.session_api" in sys.modules
    if is_relayed == ("ENVFIX_RELAY" in os.environ):
        raise RuntimeError(f"The relay is {'on' if is_relayed else 'off'}, and should not be.")
    tests = {name_of(test): test for test in flatten(program.test)}
    send(list(tests))
    chosen = json.loads(sys.stdin.readline())
    reporter = Reporter()
    if not is_relayed:
        session = sys.modules["tensorflow.python.client.session"].BaseSession
        reporter.count_calls(session, "_do_call")
        reporter.count_calls(session._Callable, "__call__")
    unittest.TestSuite(tests[name] for name in chosen).run(reporter)
    os._exit(0)


if __name__ == "__main__":
    channel = os.fdopen(int(sys.argv.pop()), "w")
    os.set_inheritable(channel.fileno(), False)
    del sys.argv[0], sys.path[0]
    # Many files make their tests under `if __name__ == "__main__"`, just before they call this.
    unittest.TestProgram.runTests = run_tests  # type: ignore[assignment]
    runpy.run_path(sys.argv[0], run_name="__main__")
