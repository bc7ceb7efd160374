"""Processes, connections and shared memory on Windows. posix.py says what each function does."""

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import mmap
import multiprocessing
import os
import signal
import subprocess
import threading
import uuid
from contextlib import ExitStack, suppress
from ctypes import wintypes
from multiprocessing import reduction
from multiprocessing.connection import PipeConnection
from typing import Any, List, Optional, Tuple

_SIGNAL_DELAY_SECONDS = 0.1
_MAX_DESCRIPTORS = 8192
_CREATE_NO_WINDOW = 0x08000000
_FILE_MAP_READ = 4
_EXTENDED_LIMIT_INFORMATION = 9
_DIE_ON_UNHANDLED_EXCEPTION = 0x400
_KILL_ON_JOB_CLOSE = 0x2000

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenFileMappingW.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = [
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("other_limits", ctypes.c_uint64 * 15),
    ]


class _PatientConnection(PipeConnection):
    """Its base class drops the message if Ctrl-C has a handler that raises nothing."""

    def send_bytes(self, data: Any, *unused: Any) -> None:
        writing, _ = _winapi.WriteFile(self.fileno(), data, overlapped=True)
        writing.GetOverlappedResult(True)

    def recv_bytes(self, maxlength: Optional[int] = None) -> bytes:
        # Jupyter's interrupt ends no wait, so the main thread has to look up now and then.
        while threading.current_thread() is threading.main_thread():
            with suppress(InterruptedError):
                if self.poll(_SIGNAL_DELAY_SECONDS):
                    break
        return super().recv_bytes(maxlength)


def new_connections() -> Tuple[PipeConnection, PipeConnection]:
    ours, theirs = multiprocessing.Pipe()
    with ours:
        return _PatientConnection(reduction.duplicate(ours.fileno())), theirs


def _copy_for(peer_pid: int, connection: PipeConnection) -> bytes:
    """The number of a new handle in the peer."""
    try:
        with ExitStack() as cleanup:
            peer = _winapi.OpenProcess(_winapi.PROCESS_DUP_HANDLE, False, peer_pid)
            cleanup.callback(_winapi.CloseHandle, peer)
            return b"%d" % reduction.duplicate(connection.fileno(), peer)
    except OSError as error:  # A process that has ended denies access.
        raise BrokenPipeError(f"process {peer_pid} takes no handle: {error}") from None


def send_connection(through: PipeConnection, connection: PipeConnection, peer_pid: int) -> None:
    through.send_bytes(_copy_for(peer_pid, connection))


def receive_connection(through: PipeConnection) -> PipeConnection:
    return PipeConnection(int(through.recv_bytes()))


def stay_awake(connection: PipeConnection, seconds: float) -> None:
    """It only saves time, and whether it does so on Windows has not been measured."""


def disconnect(connection: PipeConnection) -> None:
    """No third process can inherit a connection, so it always breaks when the peer ends."""


def send_new_memory(through: PipeConnection, size: int) -> mmap.mmap:
    name = f"envfix-relay-{uuid.uuid4().hex}"
    memory = mmap.mmap(-1, size, name)
    through.send_bytes(name.encode())
    return memory


def receive_memory(through: PipeConnection, size: int) -> mmap.mmap:
    name = through.recv_bytes().decode()
    # If the memory has gone with the peer, mmap would make it anew, full of zeros.
    existing = _kernel.OpenFileMappingW(_FILE_MAP_READ, False, name)
    if not existing:
        raise EOFError
    try:
        return mmap.mmap(-1, size, name)
    finally:
        _winapi.CloseHandle(existing)


def _withhold_files(cleanup: ExitStack) -> None:
    """Python 3.6 gives a child every file that a C library, such as HDF5, has open. Nobody could
    then delete or rename that file while the child lives."""
    for descriptor in range(3, _MAX_DESCRIPTORS):
        with suppress(OSError):
            if os.get_inheritable(descriptor):
                os.set_inheritable(descriptor, False)
                cleanup.callback(_release_file, descriptor)


def _release_file(descriptor: int) -> None:
    with suppress(OSError):  # Another thread may have closed it.
        os.set_inheritable(descriptor, True)


def _own_output() -> int:
    try:
        os.fstat(1)
    except OSError:  # As under pythonw.exe.
        return subprocess.DEVNULL
    return 1


def _end_with_this_process(child: Any) -> None:
    """The system closes the job's only handle when this process ends. Should there be no job, the
    child still ends once it sees its connection break."""
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    # A crash must not wait for somebody to close a dialog.
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
    _kernel.SetInformationJobObject(
        job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
    )
    _kernel.AssignProcessToJobObject(job, wintypes.HANDLE(child._handle))


def start_child(command: List[str], connection: PipeConnection) -> "subprocess.Popen[bytes]":
    flags = subprocess.CREATE_NEW_PROCESS_GROUP
    if not _kernel.GetConsoleCP():  # With no console to share, the child would open a window.
        flags |= _CREATE_NO_WINDOW
    with ExitStack() as cleanup:
        if sys.version_info < (3, 7):
            _withhold_files(cleanup)
        child = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=_own_output(),
            stderr=subprocess.PIPE,
            creationflags=flags,
        )
    _end_with_this_process(child)
    assert child.stdin
    # If the child has ended already, the caller learns why as it would later.
    with suppress(OSError), child.stdin:
        child.stdin.write(_copy_for(child.pid, connection) + b"\n")
    return child


def connect_to_parent(parent_pid: int) -> PipeConnection:
    for key in (signal.SIGINT, signal.SIGBREAK):  # Ctrl-Break reaches every group of a console.
        signal.signal(key, signal.SIG_IGN)
    handle = sys.stdin.readline()
    if not handle:
        os._exit(0)
    return PipeConnection(int(handle))


def describe_exit(status: int) -> str:
    return f"ended with status {status:#x}" if status > 255 else f"ended with status {status}"
