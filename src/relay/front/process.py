"""The engine's process: it starts at the first need, and never outlives the program."""

import atexit
import collections
import multiprocessing
import os
import re
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Deque, Dict, Optional, Sequence, Set

from tensorflow.python.framework import errors_impl

from ..wire import system
from ..wire.channel import Header, Message, Part
from ..wire.link import Call, Link, RemoteError
from . import local, patches
from .threads import in_background, is_main_thread

PROGRAM = os.path.join(os.path.dirname(os.path.dirname(__file__)), "engine", "__main__.py")
LAST_LINES = 10
PATIENCE_SECONDS = 3
# The engine's log of an error that the program's own TensorFlow has logged already.
LOGGED_AGAIN = re.compile(rb"^[^\n]*<envfix-relay .*</envfix-relay>\s*", re.MULTILINE | re.DOTALL)

NO_GPU = "the relay's engine finds no GPU, so this program runs on the CPU. Run: envfix doctor"
FORKED = (
    "This session was made before this process was forked, and belongs to its parent. "
    "Make a new session here, or leave the sessions to the parent."
)


class Engine:
    """Its calls raise TensorFlow's own errors, whatever goes wrong."""

    def __init__(self) -> None:
        self.owner_pid = os.getpid()
        self.sessions: Set[int] = set()  # Those that are open.
        self._description: Optional[Header] = None
        self._is_stopping = False
        self._last_lines: Deque[bytes] = collections.deque(maxlen=LAST_LINES)
        self._output_marks = threading.Semaphore(0)
        started: "Future[None]" = Future()
        self._keeper = in_background(self._keep, started)
        started.result()
        atexit.register(self._stop)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    @property
    def has_gpu(self) -> bool:
        return any(":GPU:" in name for name in self.describe()["devices"])

    def _keep(self, started: "Future[None]") -> None:
        """Has a thread to itself, since the engine ends with the thread that started it."""
        command = [patches.engine_python, "-I", PROGRAM, str(self.owner_pid)]
        try:
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                self._process = system.start_child(command, theirs)
        except OSError as error:
            text = f"The relay's engine cannot start: {error}\nRun: envfix doctor"
            started.set_exception(errors_impl.InternalError(None, None, text))
            return
        self._link = Link(ours, self._process.pid, local.answer)
        in_background(self._link.serve)
        reader = in_background(self._forward_output, self._process.stderr)
        started.set_result(None)
        self._process.wait()
        self._link.disconnect()
        reader.join(PATIENCE_SECONDS)

    def _forward_output(self, output: Any) -> None:
        for chunk in iter(lambda: os.read(output.fileno(), 1 << 16), b""):
            text = LOGGED_AGAIN.sub(b"", chunk.replace(b"\0", b""))
            self._last_lines.extend(text.splitlines())
            with suppress(OSError), open(2, "wb", closefd=False) as stderr:
                stderr.write(text)
            for _ in range(chunk.count(b"\0")):
                self._output_marks.release()

    def _stop(self) -> None:
        """Closes the sessions, which flushes their files, and waits until the GPU is free."""
        if os.getpid() != self.owner_pid:
            return
        self._is_stopping = True
        with suppress(EOFError, OSError):
            for session in list(self.sessions):
                self._link.start({"do": "close", "session": session}).wait(PATIENCE_SECONDS)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(10 * PATIENCE_SECONDS)
        self._keeper.join(PATIENCE_SECONDS)

    def _explain(self, error: Exception) -> Any:
        if self._is_stopping and not is_main_thread():
            threading.Event().wait()  # A daemon thread, such as a queue runner. It ends in silence.
        if isinstance(error, RemoteError):
            return errors_impl._make_specific_exception(None, None, error.message, error.code)
        self._keeper.join(PATIENCE_SECONDS)
        status = self._process.returncode
        if status is None:
            return error
        last = b"\n  ".join(self._last_lines).decode(errors="replace")
        text = f"The relay's engine {system.describe_exit(status)}."
        text += f" Its last output was:\n  {last}" if last else ""
        # Not UnavailableError or AbortedError, after which MonitoredSession tries again for ever.
        return errors_impl.InternalError(None, None, text)

    def start(self, request: Header, parts: Sequence[Part] = ()) -> Call:
        if os.getpid() != self.owner_pid:
            raise errors_impl.FailedPreconditionError(None, None, FORKED)
        with suppress(FileNotFoundError):
            request["folder"] = os.getcwd()
        try:
            return self._link.start(request, parts)
        except (EOFError, OSError) as error:
            raise self._explain(error) from None

    def finish(self, call: Call) -> Message:
        try:
            return call.result()
        except (EOFError, OSError, RemoteError) as error:
            raise self._explain(error) from None

    def ask(self, do: str, *parts: Part, **fields: Any) -> Message:
        return self.finish(self.start(dict(fields, do=do), parts))

    def describe(self) -> Header:
        """Its physical "devices", and the "operations" that it has kernels for."""
        if self._description is None:
            self._description = self.ask("describe")[0]
            if not self.has_gpu and not patches.hides_gpus():
                patches.tell_user(NO_GPU)
        return self._description

    def wait_for_output(self) -> None:
        """Returns when all that the engine has printed so far has been passed on."""
        self.ask("mark_output")
        self._output_marks.acquire(timeout=PATIENCE_SECONDS)


# By process, since a forked one needs its own engine, and its own lock.
_engines: Dict[int, Engine] = {}
_locks: Dict[int, Any] = {}


def engine() -> Engine:
    """This process's engine. If that has died, its sessions are lost, and a new one starts."""
    pid = os.getpid()
    with _locks.setdefault(pid, threading.RLock()):
        if pid not in _engines or _engines[pid].has_ended:
            _engines[pid] = Engine()
        _engines[pid].describe()
        return _engines[pid]
