"""A channel carries messages in both directions, for one thread at a time.

A message is a header, which is JSON, and parts, which are arrays of bytes. Small parts follow the
header. Large ones go through shared memory, where the receiver uses them without a copy.
"""

import json
import weakref
from typing import Any, Callable, Dict, List, Sequence, Tuple

import numpy as np

from . import system

Header = Dict[str, Any]
Part = Any  # A numpy array of uint8, with one dimension.
Message = Tuple[Header, List[Part]]

MAX_INLINE_BYTES = 64 << 10
MAX_REUSED_BYTES = 256 << 20
ALIGNMENT = 64  # TensorFlow copies a tensor that starts anywhere else.

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


def as_part(data: bytes) -> Part:
    return np.frombuffer(data, np.uint8) if data else np.empty(0, np.uint8)


def _place(sizes: Sequence[int]) -> List[int]:
    """Where each part starts in shared memory, and where the last one ends."""
    offsets = [0]
    for size in sizes:
        offsets.append(offsets[-1] + size + -size % ALIGNMENT)
    return offsets


class Channel:
    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self._outgoing: Any = None
        self._incoming: Any = None
        self._view_of_incoming: Callable[[], object] = lambda: None

    def send(self, header: Header, parts: Sequence[Part] = ()) -> None:
        """Whoever still holds a part of the last message keeps its memory for good."""
        is_kept = self._view_of_incoming() is not None
        sizes = [len(part) for part in parts]
        if sum(sizes) <= MAX_INLINE_BYTES:
            text = _encode([header, sizes, is_kept, 0]).encode()
            self.connection.send_bytes(b"".join([text, b"\n", *parts]))
            return
        offsets = _place(sizes)
        if self._outgoing is None or len(self._outgoing) < offsets[-1]:
            # Pages cost nothing until they are used, so leave room for a larger message.
            size = offsets[-1] + offsets[-1] // 4
            self.connection.send_bytes(b"%d" % size)
            self._outgoing = np.frombuffer(system.send_new_memory(self.connection, size), np.uint8)
        for part, offset in zip(parts, offsets):
            self._outgoing[offset : offset + len(part)] = part
        self.connection.send_bytes(_encode([header, sizes, is_kept, 1]).encode() + b"\n")

    def receive(self) -> Message:
        frame = self.connection.recv_bytes()
        if frame.isdigit():
            self._incoming = system.receive_memory(self.connection, int(frame))
            frame = self.connection.recv_bytes()
        text, _, inline = frame.partition(b"\n")
        (header, sizes, is_kept, is_shared), _ = _decode(text.decode())
        if is_kept or (self._outgoing is not None and len(self._outgoing) > MAX_REUSED_BYTES):
            self._outgoing = None
        self._view_of_incoming = lambda: None
        return header, self._shared_parts(sizes) if is_shared else _inline_parts(inline, sizes)

    def _shared_parts(self, sizes: List[int]) -> List[Part]:
        view = np.frombuffer(self._incoming, np.uint8)
        self._view_of_incoming = weakref.ref(view)
        if len(view) > MAX_REUSED_BYTES:
            self._incoming = None
        return [view[offset : offset + size] for size, offset in zip(sizes, _place(sizes))]


def _inline_parts(data: bytes, sizes: List[int]) -> List[Part]:
    parts, end = [], 0
    for size in sizes:
        parts.append(as_part(data[end : end + size]))
        end += size
    return parts
