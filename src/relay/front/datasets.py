"""Rewrites for tf.data, whose operations changed in almost every release."""

from typing import Any, Dict

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.types_pb2 import DT_INT64, DT_STRING
from tensorflow.python.framework import dtypes

from . import nodes
from .nodes import Editor, Rewrite, attribute, renamed, with_more_inputs

# These start a pipeline, which is their first input.
CONSUMERS = (
    "DatasetToSingleElement",
    "DatasetToTFRecord",
    "ExperimentalDatasetToTFRecord",
    "MakeIterator",
    "MultiDeviceIteratorInit",
    "ReduceDataset",
)
# The engine's Options message, with optimization_options.apply_default_optimizations = false.
NO_DEFAULT_OPTIMIZATIONS = b"\x1a\x02\x08\x00"


def _unoptimized(user: Any, dataset: str) -> Any:
    """TensorFlow 1 names the optimizations that it wants. The engine would add its own, and one of
    them reads ahead, so that a map's side effects would come early."""
    return nodes.new_node(
        f"{user.name}{nodes.SUFFIX}options",
        "OptionsDataset",
        [dataset],
        user.device,
        serialized_options=AttrValue(s=NO_DEFAULT_OPTIMIZATIONS),
        # The kernel takes the real ones from its input.
        output_types=nodes.types([DT_INT64]),
        output_shapes=AttrValue(list={"shape": [{"unknown_rank": True}]}),
    )


def _consumer(editor: Editor) -> None:
    options = _unoptimized(editor.node, editor.inputs[0])
    editor.added.append(options)
    editor.node.input[0] = options.name + (":handle:0" if editor.function else "")


def rewrite_factory(function: Any) -> None:
    """A one-shot iterator has no input: it gets its pipeline from a function of this name."""
    if function.signature.name.startswith("_make_dataset") and len(function.ret) == 1:
        [(key, dataset)] = function.ret.items()
        last = next(node for node in function.node_def if node.name == nodes.source_of(dataset))
        function.node_def.extend([_unoptimized(last, dataset)])
        function.ret[key] = f"{function.node_def[-1].name}:handle:0"


def _takes(editor: Editor, argument: str) -> bool:
    return any(each.name == argument for each in nodes.definition_of(editor.node.op).input_arg)


def _csv(editor: Editor) -> None:
    if not _takes(editor, "compression_type"):
        editor.node.input.insert(1, editor.constant("", dtypes.string))


def _map_and_batch(editor: Editor) -> None:
    """The first releases counted parallel batches, not calls."""
    size = 1 + len(attribute(editor.node, "Targuments").list.type)
    if _takes(editor, "num_parallel_batches"):
        calls = editor.add("Mul", editor.inputs[size : size + 2], T=dtypes.int64)
        editor.node.input[size + 1] = calls
    with_more_inputs(size + 2, False, dtype=dtypes.bool)(editor)


def _sink(editor: Editor) -> None:
    """It only marked the end of a pipeline for the optimizer."""
    editor.inputs += [editor.constant(-1, dtypes.int64)]
    editor.node.op = "TakeDataset"


def _sliding_window(editor: Editor) -> None:
    with_more_inputs(3, 1, dtype=dtypes.int64)(editor)
    editor.node.op = "SlidingWindowDataset"


def _sloppy_interleave(editor: Editor) -> None:
    block_length = editor.inputs[-1]
    sloppy, prefetched = editor.constant(True, dtypes.bool), editor.constant(0, dtypes.int64)
    editor.inputs += [sloppy, block_length, prefetched]
    editor.node.op = "ParallelInterleaveDataset"


def _window(editor: Editor) -> None:
    if len(editor.inputs) == 2:
        stride, drops = editor.constant(1, dtypes.int64), editor.constant(False, dtypes.bool)
        editor.inputs += [editor.inputs[1], stride, drops]


def _next_from_buffer(editor: Editor) -> None:
    """This is prefetch_to_device up to 1.12. Each element is now fetched when it is needed."""
    buffer = editor.tensor(0).op.node_def
    argument, target = nodes.data_inputs(buffer)
    takes, gives = nodes.types([DT_STRING]), nodes.types(nodes.output_types(editor.node))
    editor.become("RemoteCall", [target, argument], f=buffer.attr["f"], Tin=takes, Tout=gives)


def _reset_buffer(editor: Editor) -> None:
    editor.become("NoOp", [])


BY_OPERATION: Dict[str, Rewrite] = {
    **dict.fromkeys(CONSUMERS, _consumer),
    "CSVDataset": _csv,
    "ExperimentalFunctionBufferingResourceGetNext": _next_from_buffer,
    "ExperimentalFunctionBufferingResourceReset": _reset_buffer,
    "ExperimentalNumaMapAndBatchDataset": renamed("MapAndBatchDataset"),
    "FunctionBufferingResourceGetNext": _next_from_buffer,
    "FunctionBufferingResourceReset": _reset_buffer,
    "MapAndBatchDataset": _map_and_batch,
    "MapAndBatchDatasetV2": renamed("MapAndBatchDataset"),
    "SetStatsAggregatorDataset": with_more_inputs(2, "", "", dtype=dtypes.string),
    "SinkDataset": _sink,
    "SlideDataset": _sliding_window,
    "SloppyInterleaveDataset": _sloppy_interleave,
    "WindowDataset": _window,
}
