"""Processes, connections and shared memory on Linux. A connection is one end of a socket pair."""

import ctypes
import mmap
import multiprocessing
import os
import select
import signal
import socket
import subprocess
import time
from contextlib import suppress
from multiprocessing import reduction
from multiprocessing.connection import Connection
from typing import List, Optional, Tuple

_SYS_MEMFD_CREATE = 319  # glibc has a function for it only from 2.27.
_MFD_CLOEXEC = 1
_PR_SET_PDEATHSIG = 1
_SIGNAL_DELAY_MILLISECONDS = 100


class _WakefulConnection(Connection):
    """A signal that comes just before a read does not end it, so this looks up now and then."""

    def recv_bytes(self, maxlength: Optional[int] = None) -> bytes:
        readable = select.poll()
        readable.register(self, select.POLLIN)
        while not readable.poll(_SIGNAL_DELAY_MILLISECONDS):
            pass
        return super().recv_bytes(maxlength)


def _as_socket(connection: Connection) -> socket.socket:
    duplicate = socket.fromfd(connection.fileno(), socket.AF_UNIX, socket.SOCK_STREAM)
    duplicate.setblocking(True)  # The program may have set a default timeout for its sockets.
    return duplicate


def _send_descriptor(through: Connection, descriptor: int) -> None:
    with _as_socket(through) as carrier:
        reduction.sendfds(carrier, [descriptor])


def _receive_descriptor(through: Connection) -> int:
    with _as_socket(through) as carrier:
        descriptor = reduction.recvfds(carrier, 1)[0]
    os.set_inheritable(descriptor, False)
    return descriptor


def new_connections() -> Tuple[Connection, Connection]:
    """The end to keep, and the end to send. A signal that raises nothing disturbs neither."""
    ours, theirs = multiprocessing.Pipe()
    with ours:
        return _WakefulConnection(os.dup(ours.fileno())), theirs


def send_connection(through: Connection, connection: Connection, peer_pid: int) -> None:
    """Gives the peer a copy. Several threads may do so at once."""
    _send_descriptor(through, connection.fileno())


def receive_connection(through: Connection) -> Connection:
    return Connection(_receive_descriptor(through))


def stay_awake(connection: Connection, seconds: float) -> None:
    """Waits that long at most for a message, without giving up the core."""
    readable, end = select.poll(), time.perf_counter() + seconds
    readable.register(connection, select.POLLIN)
    while not readable.poll(0) and time.perf_counter() < end:
        os.sched_yield()


def disconnect(connection: Connection) -> None:
    """Ends every read at both ends, even if a forked process holds a copy of either."""
    with suppress(OSError), _as_socket(connection) as duplicate:
        duplicate.shutdown(socket.SHUT_RDWR)


def send_new_memory(through: Connection, size: int) -> mmap.mmap:
    """Memory that the peer shares. It is not in /dev/shm, which is small in a container."""
    descriptor = ctypes.CDLL(None, use_errno=True).syscall(
        _SYS_MEMFD_CREATE, b"envfix-relay", _MFD_CLOEXEC
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    try:
        os.ftruncate(descriptor, size)
        _send_descriptor(through, descriptor)
        return mmap.mmap(descriptor, size)
    finally:
        os.close(descriptor)


def receive_memory(through: Connection, size: int) -> mmap.mmap:
    descriptor = _receive_descriptor(through)
    try:
        return mmap.mmap(descriptor, size)
    finally:
        os.close(descriptor)


def start_child(command: List[str], connection: Connection) -> "subprocess.Popen[bytes]":
    """Ctrl-C does not reach the child. It lives no longer than the thread that calls this."""
    return subprocess.Popen(
        command, stdin=connection.fileno(), stderr=subprocess.PIPE, start_new_session=True
    )


def connect_to_parent(parent_pid: int) -> Connection:
    """The child's first step. It returns the connection that start_child was given."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        os._exit(0)
    return Connection(os.dup(0))


def describe_exit(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed by SIGKILL, which the system sends when it runs out of memory"
    if -status in set(signal.Signals):
        return f"was killed by {signal.Signals(-status).name}"
    return f"ended with status {status}"
