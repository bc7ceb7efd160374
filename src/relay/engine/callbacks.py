"""Answers the PyFunc operations in the engine's graphs. Their tokens come from front/translate.py.

local:KEY               an operation that the program's own TensorFlow runs
memory:SESSION:FIGURE   a figure about the memory of the device that the one argument names
"""

from functools import partial
from typing import Any, Callable, Dict, List

import numpy as np
from tensorflow.python import pywrap_tfe
from tensorflow.python.ops import script_ops

from ..wire import tensors
from ..wire.link import Link, RemoteError
from .session import Session

# The exceptions that PyFunc turns into these codes. Datasets act on them.
EXCEPTIONS = {3: ValueError, 8: MemoryError, 11: StopIteration, 12: NotImplementedError}


def _run_in_program(link: Link, key: str, *arguments: Any) -> List[Any]:
    layouts, parts = tensors.pack(arguments)
    try:
        reply, parts = link.start({"key": key, "layouts": layouts}, parts).result()
    except RemoteError as error:
        raise EXCEPTIONS.get(error.code, RuntimeError)(error.message) from None
    return tensors.unpack(reply["layouts"], parts)


class _MemoryReader:
    """Only an eager context can ask an allocator, which it shares with the sessions."""

    def __init__(self) -> None:
        self._context: Any = None

    def read(self, session: Session, figure: str, device: bytes) -> Any:
        name = device.decode()
        if figure == "limit":
            return np.int64(next(row[2] for row in session.devices() if row[0].endswith(name)))
        if self._context is None:
            options = pywrap_tfe.TFE_NewContextOptions()
            pywrap_tfe.TFE_ContextOptionsSetConfig(options, session.config)
            self._context = pywrap_tfe.TFE_NewContext(options)
        return np.int64(pywrap_tfe.TFE_GetMemoryInfo(self._context, name)[figure])


def install(link: Link, sessions: Dict[int, Session]) -> None:
    memory = _MemoryReader()

    def find(token: str, default: None = None) -> Callable[..., Any]:
        kind, _, subject = token.partition(":")
        if kind == "local":
            return partial(_run_in_program, link, subject)
        session, _, figure = subject.partition(":")
        return partial(memory.read, sessions[int(session)], figure)

    script_ops._py_funcs.get = find
