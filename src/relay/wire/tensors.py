"""How a tensor travels: its type and shape in a header, and its content as one part.

Numbers go as they lie in memory. Strings go as a TensorProto, and a resource handle as a
ResourceHandleProto, which is also what TensorFlow 1 hands to Python.
"""

from functools import lru_cache
from typing import Any, List, Sequence, Tuple

import numpy as np
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.types_pb2 import DT_RESOURCE, DT_STRING
from tensorflow.python.framework import dtypes
from tensorflow.python.util import compat

from .channel import Part, as_part

Layout = Tuple[int, Sequence[int]]  # The type's number, and the shape.


@lru_cache(maxsize=None)
def _type_number(dtype: Any) -> int:
    if dtype.kind in "OSU":
        return int(DT_STRING)
    if dtype.names == ("resource",):
        return int(DT_RESOURCE)
    return int(dtypes.as_dtype(dtype).as_datatype_enum)


@lru_cache(maxsize=None)
def _numpy_type(number: int) -> Any:
    if number == DT_RESOURCE:
        return dtypes.np_resource
    return np.dtype(dtypes.as_dtype(number).as_numpy_dtype)


def pack_strings(strings: Sequence[bytes], shape: Sequence[int]) -> Part:
    proto = TensorProto(dtype=DT_STRING, string_val=strings)
    for size in shape:
        proto.tensor_shape.dim.add(size=size)
    return as_part(proto.SerializeToString())


def pack(values: Sequence[Any]) -> Tuple[List[Layout], List[Part]]:
    """TypeError means that a value cannot be a tensor."""
    layouts: List[Layout] = []
    parts = []
    for value in values:
        # numpy's own type for strings drops zeros at the end.
        array = np.asarray(value, object if isinstance(value, bytes) else None)
        number = _type_number(array.dtype)
        layouts.append((number, () if number == DT_RESOURCE else array.shape))
        if number == DT_STRING:
            parts.append(pack_strings(list(map(compat.as_bytes, array.flat)), array.shape))
        else:
            parts.append(array.ravel().view(np.uint8))
    return layouts, parts


def unpack(layouts: Sequence[Layout], parts: Sequence[Part]) -> List[Any]:
    """The arrays share the parts' memory."""
    arrays = []
    for (number, shape), part in zip(layouts, parts):
        if number == DT_STRING:
            flat = np.array(TensorProto.FromString(part.tobytes()).string_val[:], object)
        else:
            flat = part.view(_numpy_type(number))
        arrays.append(flat if number == DT_RESOURCE else flat.reshape(shape))
    return arrays
