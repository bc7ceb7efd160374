"""Processes, connections and shared memory on Windows. posix.py says what each function does."""

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import mmap
import msvcrt
import os
import subprocess
import uuid
from multiprocessing import reduction
from multiprocessing.connection import PipeConnection
from typing import List

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = [
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("other_limits", ctypes.c_uint64 * 15),
    ]


def send_connection(through: PipeConnection, connection: PipeConnection, peer_pid: int) -> None:
    peer = _winapi.OpenProcess(_winapi.PROCESS_DUP_HANDLE, False, peer_pid)
    try:
        through.send_bytes(b"%d" % reduction.duplicate(connection.fileno(), peer))
    finally:
        _winapi.CloseHandle(peer)


def receive_connection(through: PipeConnection) -> PipeConnection:
    return PipeConnection(int(through.recv_bytes()))


def disconnect(connection: PipeConnection) -> None:
    """Nothing forks here, so a pipe always breaks when the peer ends."""


def send_new_memory(through: PipeConnection, size: int) -> mmap.mmap:
    name = f"envfix-relay-{uuid.uuid4().hex}"
    memory = mmap.mmap(-1, size, name)
    through.send_bytes(name.encode())
    return memory


def receive_memory(through: PipeConnection, size: int) -> mmap.mmap:
    return mmap.mmap(-1, size, through.recv_bytes().decode())


def _end_with_this_process(child: "subprocess.Popen[bytes]") -> None:
    """The job's only handle is never closed, so the system closes it when this process ends."""
    system = ctypes.WinDLL("kernel32", use_last_error=True)
    system.CreateJobObjectW.restype = ctypes.c_void_p
    job = ctypes.c_void_p(system.CreateJobObjectW(None, None))
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
    system.SetInformationJobObject(
        job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
    )
    system.AssignProcessToJobObject(job, ctypes.c_void_p(child._handle))


def start_child(command: List[str], connection: PipeConnection) -> "subprocess.Popen[bytes]":
    descriptor = msvcrt.open_osfhandle(reduction.duplicate(connection.fileno()), os.O_NOINHERIT)
    try:
        child = subprocess.Popen(
            command,
            stdin=descriptor,
            stderr=subprocess.PIPE,
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        )
    finally:
        os.close(descriptor)
    _end_with_this_process(child)
    return child


def connect_to_parent(parent_pid: int) -> PipeConnection:
    return PipeConnection(reduction.duplicate(msvcrt.get_osfhandle(0)))


def describe_exit(status: int) -> str:
    return f"ended with status {status:#x}" if status > 255 else f"ended with status {status}"
