"""Turns the parts of a message into TF_Tensors, and back."""

import ctypes
import itertools
import math
from typing import Any, Dict, List, Sequence, Tuple

import numpy as np
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.types_pb2 import DT_RESOURCE, DT_STRING, DT_VARIANT

from ..wire.channel import MAX_INLINE_BYTES, Part, as_part
from ..wire.link import INTERNAL, RemoteError
from ..wire.tensors import Layout, pack_strings
from .c_api import Deallocator, buffer_of, c, checked, take_buffer

TSTRING_BYTES = 24

_keys = itertools.count(1)
_lent: Dict[int, Part] = {}  # The parts that TensorFlow uses in place.


_take_back = Deallocator(lambda data, size, key: _lent.__delitem__(key))


class Inputs:
    """The tensors of one step's feeds. With `lends`, the large ones are not copied."""

    def __init__(self, layouts: Sequence[Layout], parts: Sequence[Part], lends: bool) -> None:
        self._keys: List[int] = []
        self.pointers = (ctypes.c_void_p * len(layouts))()
        for i, (layout, part) in enumerate(zip(layouts, parts)):
            self.pointers[i] = self._new_tensor(*layout, part, lends)

    def _new_tensor(self, dtype: int, shape: Sequence[int], part: Part, lends: bool) -> int:
        tensor: int
        if dtype == DT_STRING:
            tensor = c.TF_AllocateTensor(dtype, ctypes.byref(ctypes.c_int64(0)), 1, 0)
            checked(c.TF_TensorFromProto, buffer_of(part), tensor)
            return tensor
        start = (dtype, (ctypes.c_int64 * len(shape))(*shape), len(shape))
        if lends and len(part) > MAX_INLINE_BYTES:
            key = next(_keys)
            _lent[key] = part
            self._keys.append(key)
            tensor = c.TF_NewTensor(*start, part.ctypes.data, len(part), _take_back, key)
            return tensor
        tensor = c.TF_AllocateTensor(*start, len(part))
        ctypes.memmove(c.TF_TensorData(tensor), part.ctypes.data, len(part))
        return tensor

    def delete(self) -> bool:
        """Returns whether something, such as a queue, still uses memory that was lent."""
        for tensor in self.pointers:
            c.TF_DeleteTensor(tensor)
        return any(key in _lent for key in self._keys)


class _Output:
    """Owns a tensor, and shows numpy its bytes."""

    def __init__(self, tensor: int) -> None:
        self.tensor = tensor
        self.dtype = c.TF_TensorType(tensor)
        self.shape = [c.TF_Dim(tensor, axis) for axis in range(c.TF_NumDims(tensor))]

    def __del__(self) -> None:
        c.TF_DeleteTensor(self.tensor)

    @property
    def __array_interface__(self) -> Dict[str, object]:
        data, size = c.TF_TensorData(self.tensor), c.TF_TensorByteSize(self.tensor)
        return {"version": 3, "typestr": "|u1", "shape": (size,), "data": (data, True)}

    def strings(self) -> List[bytes]:
        start = c.TF_TensorData(self.tensor) or 0
        return [
            ctypes.string_at(c.TF_StringGetDataPointer(place), c.TF_StringGetSize(place))
            for place in range(start, start + math.prod(self.shape) * TSTRING_BYTES, TSTRING_BYTES)
        ]

    def resource_handle(self) -> bytes:
        """The C interface serializes a handle only as the attribute of an operation."""
        if self.shape:
            raise RemoteError(3, "Fetching of non-scalar resource tensors is not supported.")
        graph, buffer = c.TF_NewGraph(), c.TF_NewBuffer()
        description = c.TF_NewOperation(graph, b"Const", b"handle")
        c.TF_SetAttrType(description, b"dtype", DT_RESOURCE)
        checked(c.TF_SetAttrTensor, description, b"value", self.tensor)
        operation = checked(c.TF_FinishOperation, description)
        checked(c.TF_OperationGetAttrValueProto, operation, b"value", buffer)
        c.TF_DeleteGraph(graph)
        handle = AttrValue.FromString(take_buffer(buffer)).tensor.resource_handle_val[0]
        return bytes(handle.SerializeToString())

    def part(self) -> Part:
        if self.dtype == DT_STRING:
            return pack_strings(self.strings(), self.shape)
        if self.dtype == DT_RESOURCE:
            return as_part(self.resource_handle())
        if self.dtype == DT_VARIANT:
            raise RemoteError(INTERNAL, "Unsupported object type: a variant cannot be fetched.")
        return np.asarray(self) if all(self.shape) else as_part(b"")


def take_outputs(pointers: Sequence[Any]) -> Tuple[List[Layout], List[Part]]:
    """Each tensor is deleted when nothing uses its part any longer."""
    outputs = [_Output(pointer) for pointer in pointers]
    return [(each.dtype, each.shape) for each in outputs], [each.part() for each in outputs]
