"""A session in the engine. Any number of threads may use it at once."""

import ctypes
from functools import lru_cache
from typing import Any, List, Optional, Sequence, Set, Tuple

from ..wire.channel import Message, Part, as_part
from ..wire.tensors import Layout
from .c_api import buffer_of, c, checked, take_buffer
from .c_tensors import Inputs, take_outputs


@lru_cache(maxsize=1024)
def _c_names(*names: str) -> Tuple[Any, int]:
    return (ctypes.c_char_p * len(names))(*(name.encode() for name in names)), len(names)


class Session:
    def __init__(self, target: str, config: bytes) -> None:
        self._session: Optional[int] = None
        self.config = config
        # Steps that keep what they are fed, and so must be given a copy.
        self._keepers: Set[Tuple[str, ...]] = set()
        options = c.TF_NewSessionOptions()
        try:
            c.TF_SetTarget(options, target.encode())
            checked(c.TF_SetConfig, options, config, len(config))
            self._session = checked(c.TF_NewDeprecatedSession, options)
        finally:
            c.TF_DeleteSessionOptions(options)

    def __del__(self) -> None:
        """Frees the variables, once the last step has let go of this object."""
        if self._session:
            checked(c.TF_DeleteDeprecatedSession, self._session)

    def close(self) -> None:
        """Cancels the steps that are running."""
        checked(c.TF_CloseDeprecatedSession, self._session)

    def extend(self, graph: Part) -> None:
        checked(c.TF_ExtendGraph, self._session, graph.ctypes.data, len(graph))

    def devices(self) -> List[Tuple[str, str, int, int]]:
        devices = checked(c.TF_DeprecatedSessionListDevices, self._session)
        rows = [
            (
                checked(c.TF_DeviceListName, devices, i).decode(),
                checked(c.TF_DeviceListType, devices, i).decode(),
                checked(c.TF_DeviceListMemoryBytes, devices, i),
                checked(c.TF_DeviceListIncarnation, devices, i),
            )
            for i in range(c.TF_DeviceListCount(devices))
        ]
        c.TF_DeleteDeviceList(devices)
        return rows

    def set_up_partial_run(self, feeds: List[str], fetches: List[str], targets: List[str]) -> str:
        handle = ctypes.c_char_p()
        names = (*_c_names(*feeds), *_c_names(*fetches), *_c_names(*targets))
        checked(c.TF_PRunSetup, self._session, *names, ctypes.byref(handle))
        text = (handle.value or b"").decode()
        c.TF_DeletePRunHandle(handle)
        return text

    def run(
        self,
        parts: List[Part],
        layouts: Sequence[Layout],
        feeds: List[str],
        fetches: List[str],
        targets: List[str],
        partial: Optional[str] = None,
        has_options: bool = False,
        has_metadata: bool = False,
    ) -> Message:
        """RunOptions are the last of `parts`, and RunMetadata is the last part of the reply."""
        step = (*feeds, *fetches, *targets)
        inputs = Inputs(layouts, parts, lends=partial is None and step not in self._keepers)
        outputs = (ctypes.c_void_p * len(fetches))()
        (feed_names, feed_count), (fetch_names, fetch_count) = _c_names(*feeds), _c_names(*fetches)
        arguments = (feed_names, inputs.pointers, feed_count, fetch_names, outputs, fetch_count)
        buffer = c.TF_NewBuffer() if has_metadata else None
        try:
            if partial is None:
                options = buffer_of(parts[-1]) if has_options else None
                checked(c.TF_Run, self._session, options, *arguments, *_c_names(*targets), buffer)
            else:
                checked(c.TF_PRun, self._session, partial.encode(), *arguments, None, 0)
        finally:
            metadata = [as_part(take_buffer(buffer))] if buffer else []
            if inputs.delete():
                self._keepers.add(step)
        layouts, values = take_outputs(outputs[:])
        return {"layouts": layouts}, values + metadata
