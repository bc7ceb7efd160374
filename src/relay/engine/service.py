"""The requests that the engine answers. A request's "do" names a method of Service."""

import os
import sys
from typing import Any, Dict, List

import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import ConfigProto
from tensorflow.core.protobuf.tensorflow_server_pb2 import ServerDef
from tensorflow.python.client import device_lib
from tensorflow.python.framework import kernels

from ..wire.channel import Header, Message, Part, as_part
from ..wire.link import INTERNAL, Link, RemoteError
from . import callbacks
from .session import Session

CANCELLED = 1
AWAKE_SECONDS = 0.0003
# The engine replaces it before it looks for kernels.
WITHOUT_KERNELS = ["AccumulateNV2"]


class Service:
    def __init__(self, control: Any, program_pid: int) -> None:
        self._link = Link(control, program_pid, self._answer)
        self._sessions: Dict[int, Session] = {}
        self._servers: List[Any] = []
        tf.config.experimental.enable_tensor_float_32_execution(False)
        callbacks.install(self._link, self._sessions)

    def serve(self) -> None:
        self._link.serve(AWAKE_SECONDS)

    def _answer(self, request: Header, parts: List[Part]) -> Message:
        if "folder" in request:
            os.chdir(request.pop("folder"))
        try:
            return getattr(self, request.pop("do"))(parts, **request) or ({}, [])
        except tf.errors.OpError as error:
            raise RemoteError(error.error_code, error.message) from None

    def _find(self, session: int) -> Session:
        try:
            return self._sessions[session]
        except KeyError:
            raise RemoteError(CANCELLED, "Session has been closed.") from None

    def describe(self, parts: List[Part]) -> Message:
        operations = {kernel.op for kernel in kernels.get_all_registered_kernels().kernel}
        return {
            "operations": [*operations, *WITHOUT_KERNELS],
            "devices": [device.name for device in tf.config.list_physical_devices()],
        }, []

    def list_local_devices(self, parts: List[Part]) -> Message:
        try:
            devices = device_lib.list_local_devices(ConfigProto.FromString(parts[0].tobytes()))
        except RuntimeError as error:  # This function drops the error's code.
            raise RemoteError(INTERNAL, str(error)) from None
        return {}, [as_part(device.SerializeToString()) for device in devices]

    def mark_output(self, parts: List[Part]) -> None:
        """Lets the program tell when it has read all that the engine has printed so far."""
        os.write(sys.stderr.fileno(), b"\0")

    def open(self, parts: List[Part], session: int, target: str) -> None:
        self._sessions[session] = Session(target, parts[0].tobytes())

    def extend(self, parts: List[Part], session: int) -> None:
        self._find(session).extend(parts[0])

    def list_devices(self, parts: List[Part], session: int) -> Message:
        return {"devices": self._find(session).devices()}, []

    def run(self, parts: List[Part], session: int, **step: Any) -> Message:
        return self._find(session).run(parts, **step)

    def set_up_partial_run(self, parts: List[Part], session: int, **names: Any) -> Message:
        return {"handle": self._find(session).set_up_partial_run(**names)}, []

    def close(self, parts: List[Part], session: int) -> None:
        self._sessions.pop(session).close()

    def reset(self, parts: List[Part], target: str, containers: List[str]) -> None:
        tf.compat.v1.Session.reset(target, containers, ConfigProto.FromString(parts[0].tobytes()))

    def new_server(self, parts: List[Part]) -> Message:
        server = tf.distribute.Server(ServerDef.FromString(parts[0].tobytes()), start=False)
        self._servers.append(server)
        return {"server": self._servers.index(server)}, []

    def start_server(self, parts: List[Part], server: int) -> None:
        self._servers[server].start()

    def join_server(self, parts: List[Part], server: int) -> None:
        self._servers[server].join()

    def server_target(self, parts: List[Part], server: int) -> Message:
        return {"target": tf.compat.as_text(self._servers[server].target)}, []
