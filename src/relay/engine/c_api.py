"""TensorFlow's C interface, as far as the engine needs it.

Only its "deprecated" sessions take a graph piece by piece, and without judging its shapes by
today's rules. TensorFlow's Python interface does not offer them.
"""

import ctypes
import sys
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any, Callable

from tensorflow.python.client import _pywrap_tf_session

from ..wire.link import RemoteError

Deallocator = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_void_p)


class Buffer(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("length", c_size_t), ("deallocator", c_void_p)]


_NAMES = [c_void_p, c_int]
_TENSORS = [c_void_p, c_void_p, c_int]
_PROTOTYPES: "dict[str, tuple[Any, list[Any]]]" = {
    "NewStatus": (c_void_p, []),
    "DeleteStatus": (None, [c_void_p]),
    "GetCode": (c_int, [c_void_p]),
    "Message": (c_char_p, [c_void_p]),
    "NewBuffer": (ctypes.POINTER(Buffer), []),
    "DeleteBuffer": (None, [c_void_p]),
    # Sessions
    "NewSessionOptions": (c_void_p, []),
    "DeleteSessionOptions": (None, [c_void_p]),
    "SetTarget": (None, [c_void_p, c_char_p]),
    "SetConfig": (None, [c_void_p, c_char_p, c_size_t, c_void_p]),
    "NewDeprecatedSession": (c_void_p, [c_void_p, c_void_p]),
    "CloseDeprecatedSession": (None, [c_void_p, c_void_p]),
    "DeleteDeprecatedSession": (None, [c_void_p, c_void_p]),
    "ExtendGraph": (None, [c_void_p, c_void_p, c_size_t, c_void_p]),
    "Run": (None, [c_void_p, c_void_p, *_TENSORS, *_TENSORS, *_NAMES, c_void_p, c_void_p]),
    "PRunSetup": (None, [c_void_p, *_NAMES, *_NAMES, *_NAMES, c_void_p, c_void_p]),
    "PRun": (None, [c_void_p, c_char_p, *_TENSORS, *_TENSORS, *_NAMES, c_void_p]),
    "DeletePRunHandle": (None, [c_char_p]),
    # Devices
    "DeprecatedSessionListDevices": (c_void_p, [c_void_p, c_void_p]),
    "DeleteDeviceList": (None, [c_void_p]),
    "DeviceListCount": (c_int, [c_void_p]),
    "DeviceListName": (c_char_p, [c_void_p, c_int, c_void_p]),
    "DeviceListType": (c_char_p, [c_void_p, c_int, c_void_p]),
    "DeviceListMemoryBytes": (c_int64, [c_void_p, c_int, c_void_p]),
    "DeviceListIncarnation": (ctypes.c_uint64, [c_void_p, c_int, c_void_p]),
    # Tensors
    "AllocateTensor": (c_void_p, [c_int, c_void_p, c_int, c_size_t]),
    "NewTensor": (c_void_p, [c_int, c_void_p, c_int, c_void_p, c_size_t, Deallocator, c_void_p]),
    "TensorFromProto": (None, [c_void_p, c_void_p, c_void_p]),
    "DeleteTensor": (None, [c_void_p]),
    "TensorType": (c_int, [c_void_p]),
    "NumDims": (c_int, [c_void_p]),
    "Dim": (c_int64, [c_void_p, c_int]),
    "TensorData": (c_void_p, [c_void_p]),
    "TensorByteSize": (c_size_t, [c_void_p]),
    "StringGetDataPointer": (c_void_p, [c_void_p]),
    "StringGetSize": (c_size_t, [c_void_p]),
    # Graphs
    "NewGraph": (c_void_p, []),
    "DeleteGraph": (None, [c_void_p]),
    "NewOperation": (c_void_p, [c_void_p, c_char_p, c_char_p]),
    "SetAttrType": (None, [c_void_p, c_char_p, c_int]),
    "SetAttrTensor": (None, [c_void_p, c_char_p, c_void_p, c_void_p]),
    "FinishOperation": (c_void_p, [c_void_p, c_void_p]),
    "OperationGetAttrValueProto": (None, [c_void_p, c_char_p, c_void_p, c_void_p]),
}


def _load() -> Any:
    # On Linux the search for a symbol goes on through the libraries that this module needs.
    path = _pywrap_tf_session.__file__
    if sys.platform == "win32":
        path = "_pywrap_tensorflow_internal.pyd"
    library = ctypes.CDLL(path)
    for name, (result, arguments) in _PROTOTYPES.items():
        function = getattr(library, "TF_" + name)
        function.restype, function.argtypes = result, arguments
    return library


c = _load()


def checked(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function whose last argument is a status."""
    status = c.TF_NewStatus()
    try:
        result = function(*arguments, status)
        code = c.TF_GetCode(status)
        if code:
            raise RemoteError(code, c.TF_Message(status).decode(errors="replace"))
        return result
    finally:
        c.TF_DeleteStatus(status)


def buffer_of(part: Any) -> Any:
    """A TF_Buffer argument, which is valid while the part is."""
    return ctypes.byref(Buffer(part.ctypes.data, len(part)))


def take_buffer(buffer: Any) -> bytes:
    """The content of what TF_NewBuffer returned, which this deletes."""
    content = ctypes.string_at(buffer.contents.data, buffer.contents.length)
    c.TF_DeleteBuffer(buffer)
    return content
