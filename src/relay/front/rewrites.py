"""Operations of TensorFlow 1 that the engine has under another name, or with other inputs."""

from typing import Any, Dict

from tensorflow.python.framework import dtypes, tensor_util

from . import checks, datasets
from .nodes import Editor, Rewrite, attribute, control_inputs, with_more_inputs

REDUCTIONS = ("All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum")
SAMPLERS = ("FixedUnigram", "LearnedUnigram", "LogUniform", "ThreadUnsafeUnigram", "Uniform")


def _projective_transform(editor: Editor) -> None:
    """The later operation is told the output's height and width."""
    dtype = attribute(editor.node, "dtype")
    shape = editor.add("Shape", editor.inputs[:1], T=dtype, out_type=dtypes.int32)
    begin, size = editor.constant([1], dtypes.int32), editor.constant([2], dtypes.int32)
    editor.inputs += [editor.add("Slice", [shape, begin, size], T=dtypes.int32, Index=dtypes.int32)]
    editor.node.op = "ImageProjectiveTransformV2"


def _dense_hash_table(editor: Editor) -> None:
    """From 1.13 the table takes a second key that is never used, to mark deleted entries."""
    if len(editor.inputs) == 1:
        dtype = dtypes.as_dtype(attribute(editor.node, "key_dtype").type)
        step = editor.constant(b"\0deleted" if dtype == dtypes.string else -0x5BD1E995, dtype)
        editor.inputs += [editor.add("Add", [editor.inputs[0], step], T=dtype)]


def _reduction(editor: Editor) -> None:
    """TensorFlow 1 let an axis be named twice, perhaps once from each end."""
    tensor = editor.tensor(1)
    if tensor is None or tensor.op.type != "Const" or tensor.shape.num_elements() < 2:
        return
    axes = tensor_util.constant_value(tensor).ravel().tolist()
    known_rank = editor.tensor(0).shape.ndims
    if known_rank:
        may_repeat = len({axis % known_rank for axis in axes}) < len(axes)
    else:
        may_repeat = len(set(axes)) < len(axes) or min(axes) < 0 <= max(axes)
    if may_repeat:
        int32 = dtypes.int32
        rank = editor.add("Rank", editor.inputs[:1], T=editor.type_of(0))
        is_negative = editor.constant([int(axis < 0) for axis in axes], int32)
        offsets = editor.add("Mul", [is_negative, rank], T=int32)
        positive = editor.add("Add", [editor.constant(axes, int32), offsets], T=int32)
        editor.inputs = [editor.inputs[0], editor.add("Unique", [positive], T=int32)]
        editor.set(Tidx=int32)


def _candidate_sampler(editor: Editor) -> None:
    """TensorFlow 1 took a true class that is out of range. The samples do not depend on it."""
    int64 = dtypes.int64
    last = editor.constant(attribute(editor.node, "range_max").i - 1, int64)
    capped = editor.add("Minimum", [editor.inputs[0], last], T=int64)
    editor.inputs = [editor.add("Maximum", [capped, editor.constant(0, int64)], T=int64)]


def _zeros_for_new_variable(editor: Editor, is_initialized: str, shape: Any, dtype: Any) -> str:
    is_new = editor.add("LogicalNot", [is_initialized])
    editor.run_after(checks.require(editor, is_new, "input is already initialized"))
    sizes, zero = editor.constant(shape, dtypes.int32), editor.constant(0, dtype)
    return editor.add("Fill", [sizes, zero], T=dtype)


def _zero_initializer(editor: Editor) -> None:
    dtype, shape = editor.type_of(0), editor.tensor(0).shape.as_list()
    is_initialized = editor.add("IsVariableInitialized", editor.inputs, dtype=dtype)
    zeros = _zeros_for_new_variable(editor, is_initialized, shape, dtype)
    editor.become("Assign", [*editor.inputs, zeros], T=dtype)


def _zero_resource_initializer(editor: Editor) -> None:
    dtype = dtypes.as_dtype(attribute(editor.node, "dtype").type)
    shape = [each.size for each in attribute(editor.node, "shape").shape.dim]
    is_initialized = editor.add("VarIsInitializedOp", editor.inputs)
    zeros = _zeros_for_new_variable(editor, is_initialized, shape, dtype)
    inputs = [*editor.inputs, zeros, *control_inputs(editor.node)]
    editor.run_after(editor.add_node("AssignVariableOp", inputs, dtype=dtype))
    editor.become("Identity", editor.inputs, T=dtypes.resource)


BY_OPERATION: Dict[str, Rewrite] = {
    **checks.BY_OPERATION,
    **datasets.BY_OPERATION,
    **dict.fromkeys(REDUCTIONS, _reduction),
    **{f"{kind}CandidateSampler": _candidate_sampler for kind in SAMPLERS},
    "EmptyTensorList": with_more_inputs(1, -1),
    "ImageProjectiveTransform": _projective_transform,
    "MutableDenseHashTableV2": _dense_hash_table,
    "TensorListGather": with_more_inputs(2, -1),
    "TensorListGetItem": with_more_inputs(2, -1),
    "TensorListPopBack": with_more_inputs(1, -1),
    "TensorListStack": with_more_inputs(1, -1),
    "ZeroInitializer": _zero_initializer,
    "ZeroVarInitializer": _zero_resource_initializer,
}
