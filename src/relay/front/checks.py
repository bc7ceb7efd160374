"""Inputs that TensorFlow 1 refused with an InvalidArgumentError, and that the engine lets pass."""

from typing import Any, Dict, Tuple

from tensorflow.python.framework import dtypes

from .nodes import Editor, Rewrite, control_inputs, types

MARK = "envfix-relay: "  # Tells these assertions from the program's own.


def require(editor: Editor, condition: str, complaint: str) -> Any:
    """Adds a node that fails unless `condition` is true."""
    text = editor.constant(MARK + complaint, dtypes.string)
    return editor.add_node("Assert", [condition, text], T=types([dtypes.string.as_datatype_enum]))


def _with_ranks(*rules: Tuple[int, int, str]) -> Rewrite:
    """A rule is an input, its rank and the complaint. It costs nothing if the rank is known."""

    def rewrite(editor: Editor) -> None:
        for index, rank, complaint in rules:
            tensor = editor.tensor(index)
            if tensor is None or tensor.shape.ndims == rank:
                continue
            # The engine's optimizer would take the input's own rank on trust, from its consumer.
            dtype, int32 = editor.type_of(index), dtypes.int32
            zero = editor.constant(0, int32)
            longer = editor.add("ExpandDims", [editor.inputs[index], zero], T=dtype)
            ranks = [editor.add("Rank", [longer], T=dtype), editor.constant(rank + 1, int32)]
            editor.run_after(require(editor, editor.add("Equal", ranks, T=int32), complaint))

    return rewrite


def _has_nan(editor: Editor, tensor: str, dtype: Any) -> str:
    """IsNan takes no complex numbers."""
    is_nan = editor.add("NotEqual", [tensor, tensor], T=dtype)
    flat = editor.add("Reshape", [is_nan, editor.constant([-1], dtypes.int32)], T=dtypes.bool)
    return editor.add("Any", [flat, editor.constant(0, dtypes.int32)])


def _cholesky(editor: Editor) -> None:
    """The engine gives NaN for a matrix that is not positive definite. Programs catch the error."""
    dtype = editor.type_of(0)
    factor = editor.add("Cholesky", editor.inputs + control_inputs(editor.node), T=dtype)
    has_worked = editor.add("LogicalNot", [_has_nan(editor, factor, dtype)])
    is_right = editor.add("LogicalOr", [has_worked, _has_nan(editor, editor.inputs[0], dtype)])
    complaint = "Cholesky decomposition was not successful. The input might not be valid."
    editor.run_after(require(editor, is_right, complaint))
    editor.become("Identity", [factor], T=dtype)


BY_OPERATION: Dict[str, Rewrite] = {
    "Cholesky": _cholesky,
    "Concat": _with_ranks((0, 0, "concat_dim tensor should be a scalar integer")),
    "ConcatV2": _with_ranks((-1, 0, "axis tensor should be a scalar integer")),
    "Fill": _with_ranks((0, 1, "dims must be a vector"), (1, 0, "value must be a scalar")),
    "Range": _with_ranks(
        (0, 0, "start must be a scalar"),
        (1, 0, "limit must be a scalar"),
        (2, 0, "delta must be a scalar"),
    ),
    "Reshape": _with_ranks((1, 1, "sizes input must be 1-D")),
}
