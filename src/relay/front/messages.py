"""Makes the engine's errors read as TensorFlow 1's own did."""

import re
from typing import Any

from tensorflow.python.client.session import BaseSession
from tensorflow.python.framework import errors_impl

from .nodes import ADDED_NAME

_WRAPPED = re.compile(r"<envfix-relay (\d+)>(.*?)(</envfix-relay>|\Z)", re.DOTALL)
_NODE = re.compile(r"\[\[\{\{node ([^}]*)\}\}\]\]")


def wrap(error: Any) -> str:
    """Lets an error of the program's own TensorFlow pass through the engine unchanged."""
    return f"<envfix-relay {error.error_code}>{error.message}</envfix-relay>"


def restore(error: Any) -> Any:
    """The error that TensorFlow 1 would have raised, for one that came from the engine."""
    code, text = error.error_code, error.message
    wrapped = _WRAPPED.search(text)
    if wrapped:
        code, text = int(wrapped[1]), wrapped[2]
    text = ADDED_NAME.sub("", text)
    # Session finds the operation, and so its traceback, by its own way of naming a node.
    if not BaseSession._NODEDEF_NAME_RE.search(text):
        text = _NODE.sub(r"[[Node: \1 = ...]]", text)
    return errors_impl._make_specific_exception(None, None, text, code)
