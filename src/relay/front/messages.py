"""Makes the engine's errors read as TensorFlow 1's own did."""

import re
from typing import Any

from tensorflow.core.lib.core import error_codes_pb2 as codes
from tensorflow.python.client.session import BaseSession
from tensorflow.python.framework import errors_impl

from .checks import MARK
from .nodes import ADDED_NAME

_WRAPPED = re.compile(r"<envfix-relay (\d+)>(.*?)(</envfix-relay>|\Z)", re.DOTALL)
_NODE = re.compile(r"\[\[\{\{node ([^}]*)\}\}\]\]")
# The engine makes an InternalError of whatever goes wrong in some functions of a dataset.
_NESTED = re.compile(r"Got error code (\w+) and message: \{\n(.*)\n\} \nfrom running", re.DOTALL)
_ENDED_EARLY = "Function invocation produced OutOfRangeError: "
_BAD_STRIDES = "does not yet support strides in the batch and depth dimensions"

# The engine's words, and TensorFlow 1's.
REWORDED = {
    rf"assertion failed: \[{MARK}([^\]]*)\]": r"\1",
    r"Could not find variable (\S+)\. .*container=(\S*), status( error message)?=": (
        r"Error while reading resource variable \1 from Container: \2. "
        "This could mean that the variable was uninitialized. "
    ),
    r"^(\d+) nodes in a cycle": r"Graph is invalid, contains a cycle with \1 nodes",
    r"Dimension \d+ in both shapes must be equal(?=: shape)": "Dimensions of inputs should match",
    r"Attempting to slice scalar input\.": "Index out of range using input dim 0",
    "tags and values are not the": "tags and values not the",
    "output_shape must be rank 1": "output_shape should be a vector",
    "Input must be at least rank 1 but is rank 0": "Input must be >= 1-D, got shape []",
    "n must be non-negative but is": "Need n >= 0, got",
    r"Input must have last dimension > n = \d+": "Input must have at least n+1 columns",
    r"Dimensions \[0,\d+\) of indices\[shape=(.*?)\] must match .* updates\[shape=(.*?\])\]": (
        r"Outer dimensions of indices and update must match. Indices shape: \1, updates shape:\2"
    ),
    "Unknown image file format.*": "Expected image (JPEG, PNG, or GIF), got unknown format",
    "Invalid PNG. Failed to initialize decoder.": "Invalid PNG header",
    r"Asserted transformation matching (\w+)": r"Asserted \1 transformation",
}


def wrap(error: Any) -> str:
    """Lets an error of the program's own TensorFlow pass through the engine unchanged."""
    return f"<envfix-relay {error.error_code}>{error.message}</envfix-relay>"


def restore(error: Any) -> Any:
    """The error that TensorFlow 1 would have raised, for one that came from the engine."""
    code, text = error.error_code, error.message
    nested = _NESTED.match(text)
    if nested:
        code, text = codes.Code.Value(nested[1]), nested[2]
    wrapped = _WRAPPED.search(text)
    if wrapped and _ENDED_EARLY in text:
        text = _ENDED_EARLY + wrapped[2]
    elif wrapped:
        code, text = int(wrapped[1]), wrapped[2]
    else:
        code = codes.INVALID_ARGUMENT if _BAD_STRIDES in text else code
        for pattern, replacement in REWORDED.items():
            text = re.sub(pattern, replacement, text)
    text = ADDED_NAME.sub("", text)
    # Session finds the operation, and so its traceback, by its own way of naming a node.
    if not BaseSession._NODEDEF_NAME_RE.search(text):
        text = _NODE.sub(r"[[Node: \1 = ...]]", text)
    return errors_impl._make_specific_exception(None, None, text, code)
