"""A link lets each of two processes call the other, from any number of threads at once.

Each call has a channel to itself, and each channel has a thread that serves it, so a call that
blocks holds up no other. New channels travel over the one connection that the child inherits.
"""

import threading
import traceback
import weakref
from contextlib import suppress
from typing import Any, Callable, List, Sequence

from . import system
from .channel import Channel, Header, Message, Part

Handler = Callable[[Header, List[Part]], Message]

INTERNAL = 13


class RemoteError(Exception):
    """A handler raises it, and the caller gets it. The code is one of TensorFlow's."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Call:
    """A request that has been sent."""

    def __init__(self, channel: Channel, idle: List[Channel]) -> None:
        self._channel = channel
        self._idle = idle
        self._is_over = False

    def wait(self, seconds: float) -> bool:
        """Whether the peer has answered, or gone, within that time."""
        try:
            return self._is_over or bool(self._channel.connection.poll(seconds))
        except (EOFError, OSError):
            return True

    def result(self) -> Message:
        """If this is interrupted, the channel is in an unknown state, and is not used again."""
        header, parts = self._channel.receive()
        self._is_over = True
        parts = [part.copy() for part in parts]
        self._idle.append(self._channel)
        if "error" in header:
            raise RemoteError(*header["error"])
        return header, parts


class Link:
    """EOFError or OSError from a call means that the peer has gone."""

    def __init__(self, control: Any, peer_pid: int, handler: Handler) -> None:
        self._control = control
        self._peer_pid = peer_pid
        self._handler = handler
        self._awake_seconds = 0.0
        self._idle: List[Channel] = []
        self._channels: "weakref.WeakSet[Channel]" = weakref.WeakSet()
        # Reentrant, since the garbage collector may close a session at any point.
        self._lock = threading.RLock()

    def start(self, header: Header, parts: Sequence[Part] = ()) -> Call:
        try:
            channel = self._idle.pop()
        except IndexError:
            channel = self._open_channel()
        channel.send(header, parts)
        return Call(channel, self._idle)

    def serve(self, awake_seconds: float = 0) -> None:
        """Answers the peer's calls, and returns when the peer has gone.

        After each answer, a thread stays awake so long. Waking up takes longer than a small step.
        """
        self._awake_seconds = awake_seconds
        with suppress(EOFError, OSError):
            while True:
                channel = Channel(system.receive_connection(self._control))
                threading.Thread(target=self._serve_channel, args=(channel,), daemon=True).start()

    def disconnect(self) -> None:
        system.disconnect(self._control)
        with self._lock:
            for channel in self._channels:
                system.disconnect(channel.connection)

    def _open_channel(self) -> Channel:
        ours, theirs = system.new_connections()
        channel = Channel(ours)
        with self._lock, theirs:
            self._channels.add(channel)
            system.send_connection(self._control, theirs, self._peer_pid)
        return channel

    def _serve_channel(self, channel: Channel) -> None:
        with suppress(EOFError, OSError), channel.connection:
            while True:
                channel.send(*self._answer(*channel.receive()))
                if self._awake_seconds:
                    system.stay_awake(channel.connection, self._awake_seconds)

    def _answer(self, header: Header, parts: List[Part]) -> Message:
        try:
            return self._handler(header, parts)
        except RemoteError as error:
            return {"error": [error.code, error.message]}, []
        except Exception:
            return {"error": [INTERNAL, f"envfix's relay failed:\n{traceback.format_exc()}"]}, []
