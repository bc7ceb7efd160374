import functools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).parents[1] / "engine/__main__.py"


class Engine:
    def __init__(self):
        command = [engine.python, "-I", PROGRAM, str(os.getpid())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, start_new_session=True, **pipes)
        self.pid = self.process.pid

    def call(self, *request):
        error_class = sys.modules["tensorflow"].UnknownError
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line and self.process.wait() > 0:
            raise error_class("The relay's engine ended with status 1. Its last output was:")
        if not line:
            name = signal.Signals(-self.process.wait()).name
            raise error_class(f"The relay's engine was killed by {name}.")
        result, error = json.loads(line)
        if error:
            raise error_class(error)
        return result


@functools.cache
def engine():
    return Engine()
