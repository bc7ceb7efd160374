"""Operations of TensorFlow 1 that the engine has under another name, or with other inputs.

A rewrite changes its node in place, and keeps the names of its output arguments.
"""

from typing import Any, Callable, Dict

from tensorflow.python.framework import dtypes

from .nodes import Editor, attribute

Rewrite = Callable[[Editor], None]


def _renamed(operation: str) -> Rewrite:
    def rewrite(editor: Editor) -> None:
        editor.node.op = operation

    return rewrite


def _with_more_inputs(old_count: int, *values: Any, dtype: Any = dtypes.int32) -> Rewrite:
    """For an operation that gained inputs within TensorFlow 1."""

    def rewrite(editor: Editor) -> None:
        if len(editor.inputs) == old_count:
            editor.inputs += [editor.constant(value, dtype) for value in values]

    return rewrite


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


def _sliding_window(editor: Editor) -> None:
    _with_more_inputs(3, 1, dtype=dtypes.int64)(editor)
    editor.node.op = "SlidingWindowDataset"


def _window(editor: Editor) -> None:
    if len(editor.inputs) == 2:
        stride, drops = editor.constant(1, dtypes.int64), editor.constant(False, dtypes.bool)
        editor.inputs += [editor.inputs[1], stride, drops]


def _map_and_batch(editor: Editor) -> None:
    captured = len(attribute(editor.node, "Targuments").list.type)
    _with_more_inputs(3 + captured, False, dtype=dtypes.bool)(editor)


def _sink(editor: Editor) -> None:
    """It only marked the end of a pipeline for the optimizer."""
    editor.inputs += [editor.constant(-1, dtypes.int64)]
    editor.node.op = "TakeDataset"


BY_OPERATION: Dict[str, Rewrite] = {
    "EmptyTensorList": _with_more_inputs(1, -1),
    "ExperimentalNumaMapAndBatchDataset": _renamed("MapAndBatchDataset"),
    "ImageProjectiveTransform": _projective_transform,
    "MapAndBatchDataset": _map_and_batch,
    "MapAndBatchDatasetV2": _renamed("MapAndBatchDataset"),
    "MutableDenseHashTableV2": _dense_hash_table,
    "SinkDataset": _sink,
    "SlideDataset": _sliding_window,
    "TensorListGather": _with_more_inputs(2, -1),
    "TensorListGetItem": _with_more_inputs(2, -1),
    "TensorListPopBack": _with_more_inputs(1, -1),
    "TensorListStack": _with_more_inputs(1, -1),
    "WindowDataset": _window,
}
