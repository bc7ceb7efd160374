"""Reads and writes NodeDefs by the definitions in the program's own TensorFlow."""

import re
from typing import Any, Callable, Dict, List, Sequence

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.framework import dtypes, tensor_util

# A node that the relay adds is named after the one that it serves, with this ending.
SUFFIX = "/envfix_relay_"
ADDED_NAME = re.compile(rf"{SUFFIX}\w+")

_definitions: Dict[str, Any] = {}


def definition_of(operation: str) -> Any:
    """The OpDef, or None. The program may load more of them at any time."""
    if operation not in _definitions:
        buffer = pywrap_tensorflow.TF_GetAllOpList()
        _definitions.update(
            (each.name, each)
            for each in OpList.FromString(pywrap_tensorflow.TF_GetBuffer(buffer)).op
        )
        pywrap_tensorflow.TF_DeleteBuffer(buffer)
    return _definitions.get(operation)


def source_of(input_name: str) -> str:
    """The node that an input comes from."""
    return input_name.lstrip("^").partition(":")[0]


def data_inputs(node: Any) -> List[str]:
    return [name for name in node.input if not name.startswith("^")]


def control_inputs(node: Any) -> List[str]:
    return [name for name in node.input if name.startswith("^")]


def attribute(node: Any, name: str) -> Any:
    if name in node.attr:
        return node.attr[name]
    return next(each for each in definition_of(node.op).attr if each.name == name).default_value


def argument_types(node: Any, argument: Any) -> List[int]:
    """One argument of an OpDef may stand for any number of tensors."""
    if argument.type_list_attr:
        return list(attribute(node, argument.type_list_attr).list.type)
    dtype = attribute(node, argument.type_attr).type if argument.type_attr else argument.type
    return [dtype] * (attribute(node, argument.number_attr).i if argument.number_attr else 1)


def input_types(node: Any) -> List[int]:
    return [t for each in definition_of(node.op).input_arg for t in argument_types(node, each)]


def output_types(node: Any) -> List[int]:
    return [t for each in definition_of(node.op).output_arg for t in argument_types(node, each)]


def types(numbers: Sequence[int]) -> Any:
    return AttrValue(list=AttrValue.ListValue(type=numbers))


def _as_attribute(value: Any) -> Any:
    if isinstance(value, AttrValue):
        return value
    if isinstance(value, dtypes.DType):
        return AttrValue(type=value.as_datatype_enum)
    if isinstance(value, str):
        return AttrValue(s=value.encode())
    return AttrValue(**{{bool: "b", int: "i", float: "f"}[type(value)]: value})


def new_node(
    name: str, operation: str, inputs: Sequence[str], device: str = "", **attributes: Any
) -> Any:
    """An attribute is an AttrValue, a DType, a string, a number or a truth value."""
    attr = {key: _as_attribute(value) for key, value in attributes.items()}
    return NodeDef(name=name, op=operation, input=inputs, device=device, attr=attr)


def new_constant(
    name: str, value: Any, dtype: Any, inputs: Sequence[str] = (), device: str = ""
) -> Any:
    tensor = AttrValue(tensor=tensor_util.make_tensor_proto(value, dtype))
    return new_node(name, "Const", inputs, device, dtype=dtype, value=tensor)


class Editor:
    """Changes one node, of a graph or of a function, and collects the nodes that this adds."""

    def __init__(self, node: Any, function: str = "", graph: Any = None) -> None:
        self.node = node
        self.function = function  # Its name, or "" for a node of the graph itself.
        self.added: List[Any] = []
        self._graph = graph
        self._original = NodeDef()
        self._original.CopyFrom(node)
        self._anchor: List[str] = []

    @property
    def inputs(self) -> List[str]:
        """The data inputs."""
        return data_inputs(self.node)

    @inputs.setter
    def inputs(self, names: Sequence[str]) -> None:
        self.node.input[:] = [*names, *control_inputs(self.node)]

    def tensor(self, index: int) -> Any:
        """The program's own Tensor for an original input. None within a function."""
        if self.function:
            return None
        return self._graph.get_operation_by_name(ADDED_NAME.sub("", self.node.name)).inputs[index]

    def type_of(self, index: int) -> Any:
        """The DType of an original input."""
        return dtypes.as_dtype(input_types(self._original)[index])

    def output(self, node: Any, index: int = 0) -> str:
        """How an input names an output of an added node's first output argument."""
        if self.function:
            return f"{node.name}:{definition_of(node.op).output_arg[0].name}:{index}"
        return f"{node.name}:{index}"

    def add_node(self, operation: str, inputs: Sequence[str], **attributes: Any) -> Any:
        name = f"{self.node.name}{SUFFIX}{len(self.added)}"
        self.added.append(new_node(name, operation, inputs, self.node.device, **attributes))
        return self.added[-1]

    def add(self, operation: str, inputs: Sequence[str], **attributes: Any) -> str:
        """Adds a node on the same device, and returns its first output."""
        return self.output(self.add_node(operation, inputs, **attributes))

    def constant(self, value: Any, dtype: Any) -> str:
        tensor = AttrValue(tensor=tensor_util.make_tensor_proto(value, dtype))
        return self.add("Const", self._in_same_loop(), dtype=dtype, value=tensor)

    def run_after(self, node: Any) -> None:
        self.node.input.append("^" + node.name)

    def become(self, operation: str, inputs: Sequence[str], **attributes: Any) -> None:
        """Keeps only the node's name, device, control inputs and colocation."""
        self.node.op = operation
        self.inputs = list(inputs)
        for key in [key for key in self.node.attr if key != "_class"]:
            del self.node.attr[key]
        self.set(**attributes)

    def set(self, **attributes: Any) -> None:
        for key, value in attributes.items():
            self.node.attr[key].CopyFrom(_as_attribute(value))

    def _in_same_loop(self) -> List[str]:
        """A node with no inputs would be outside every loop. An Identity lets its input be fed."""
        first = data_inputs(self._original)[:1]
        if first and not self._anchor:
            is_variable = definition_of(self._original.op).input_arg[0].is_ref
            copy = "RefIdentity" if is_variable else "Identity"
            self._anchor = ["^" + self.add_node(copy, first, T=self.type_of(0)).name]
        return self._anchor or control_inputs(self._original)


# It changes its node in place, and keeps the names of its output arguments.
Rewrite = Callable[[Editor], None]


def renamed(operation: str) -> Rewrite:
    def rewrite(editor: Editor) -> None:
        editor.node.op = operation

    return rewrite


def with_more_inputs(old_count: int, *values: Any, dtype: Any = dtypes.int32) -> Rewrite:
    """For an operation that gained inputs within TensorFlow 1."""

    def rewrite(editor: Editor) -> None:
        if len(editor.inputs) == old_count:
            editor.inputs += [editor.constant(value, dtype) for value in values]

    return rewrite
