"""Turns TensorFlow 1's nodes into nodes that the engine can run.

Most need no change. Some are rewritten (rewrites.py). The rest become a PyFunc, with which the
engine hands the work back to the program's own TensorFlow (local.py). A node always keeps its name
and the order of its outputs, so feeds and fetches mean what they did.
"""

import re
from typing import Any, Dict, Iterable, List, Set

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.types_pb2 import DT_INT64, DT_RESOURCE, DT_STRING, DT_VARIANT
from tensorflow.python.framework import dtypes, errors_impl

from . import datasets, local, nodes, patches, rewrites
from .nodes import Editor

# They belong with the program: its functions, and its own standard output.
ALWAYS_LOCAL = {"PyFunc", "PyFuncStateless", "EagerPyFunc", "PrintV2"}
MEMORY_FIGURES = {"BytesInUse": "current", "MaxBytesInUse": "peak", "BytesLimit": "limit"}
PASS_ON_INPUT = {"Enter", "Identity", "Switch"}

_GPU = re.compile(r"/(?:device:)?gpu:(\d+|\*)", re.IGNORECASE)
_announced: Set[str] = set()


def _cannot_relay(node: Any) -> Any:
    text = (
        f"envfix's relay cannot run the operation {node.op}. The engine has no kernel for it, and "
        "TensorFlow 1 cannot run it alone, since it works on a variable, table or dataset that is "
        f"in the engine. To run the whole program on the CPU, set ENVFIX_RELAY=off.\n"
        f"\t [[{{{{node {node.name}}}}}]]"
    )
    return errors_impl.UnimplementedError(None, None, text)


def _announce(operation: str) -> None:
    if operation not in _announced | ALWAYS_LOCAL:
        _announced.add(operation)
        patches.tell_user(f"the engine has no {operation}, so TensorFlow 1 runs it on the CPU.")


class Translator:
    """Serves one session, and must live as long as the engine may run that session's nodes."""

    def __init__(self, graph: Any, session: int, known: Iterable[str], has_gpu: bool) -> None:
        self._graph = graph
        self._session = session
        self._known = set(known) - ALWAYS_LOCAL
        self._has_gpu = has_gpu
        self._local = local.LocalSession()
        self._callbacks: List[local.Function] = []
        # For a node whose output is the handle of a local resource: the node that made the handle.
        self._handles: Dict[str, str] = {}

    def translate_functions(self, functions: List[Any]) -> None:
        """Changes the FunctionDefs in place."""
        self._known.update(function.signature.name for function in functions)
        for function in functions:
            renamed: Dict[str, str] = {}
            for node in list(function.node_def):
                outputs = self._outputs_in_function(node)
                function.node_def.extend(self.translate(node, function.signature.name))
                renamed.update(zip(outputs, self._outputs_in_function(node)))
            for node in function.node_def:
                node.input[:] = [renamed.get(name, name) for name in node.input]
            for key, name in list(function.ret.items()):
                function.ret[key] = renamed.get(name, name)
            datasets.rewrite_factory(function)

    def translate(self, node: Any, function: str = "") -> List[Any]:
        """Changes the node in place, and returns the nodes that it now needs."""
        if self._handles and node.op in PASS_ON_INPUT and not function:
            handle = self._handles.get(nodes.source_of(node.input[0]))
            self._handles.update({node.name: handle} if handle else {})
        rewrite = rewrites.BY_OPERATION.get(node.op)
        if not rewrite and (node.op in self._known or not nodes.definition_of(node.op)):
            return []
        editor = Editor(node, function, self._graph)
        if rewrite:
            rewrite(editor)
        elif node.op in MEMORY_FIGURES:
            self._read_memory(editor)
        else:
            self._run_locally(editor)
        return editor.added

    def _outputs_in_function(self, node: Any) -> List[str]:
        """A function names a tensor by its node's output argument, which a PyFunc changes."""
        is_kept = node.op in self._known - {"IdentityN"} or node.op in rewrites.BY_OPERATION
        definition = None if is_kept else nodes.definition_of(node.op)
        return [
            f"{node.name}:{argument.name}:{i}"
            for argument in (definition.output_arg if definition else [])
            for i in range(len(nodes.argument_types(node, argument)))
        ]

    def _read_memory(self, editor: Editor) -> None:
        gpu = _GPU.search(editor.node.device)
        is_on_gpu = self._has_gpu and "CPU" not in editor.node.device.upper()
        device = f"GPU:{gpu[1].replace('*', '0') if gpu else 0}" if is_on_gpu else "CPU:0"
        token = f"memory:{self._session}:{MEMORY_FIGURES[editor.node.op]}"
        name = editor.constant(device, dtypes.string)
        editor.added[-1].device = _GPU.sub("/device:CPU:0", editor.node.device)
        _become_callback(editor, token, [name], [DT_STRING], [DT_INT64])

    def _run_locally(self, editor: Editor) -> None:
        node, definition = editor.node, nodes.definition_of(editor.node.op)
        if any(argument.is_ref for argument in definition.output_arg):
            raise _cannot_relay(node)
        inputs, outputs = nodes.input_types(node), nodes.output_types(node)
        name = re.sub(r"^[_/]*|[^\w./-]", "", f"{editor.function}/{node.name}")
        handles = [
            self._handles.get(nodes.source_of(source)) if dtype == DT_RESOURCE else None
            for source, dtype in zip(editor.inputs, inputs)
        ]
        is_fed = [dtype not in (DT_RESOURCE, DT_VARIANT) for dtype in inputs]
        function = self._local.add(name, node, handles, self._graph.graph_def_versions)
        if not inputs and outputs == [DT_RESOURCE] and not editor.function:
            self._handles[node.name] = name
            _become_unused_handle(editor)
            return
        can_run = (
            all(fed or handle for fed, handle in zip(is_fed, handles))
            and not {DT_RESOURCE, DT_VARIANT} & set(outputs)
            and not any(argument.is_ref for argument in definition.input_arg)
        )
        self._callbacks.append(_announcing(node.op, function) if can_run else _refusing(node))
        # The other inputs still say when, and in which branch or loop, the operation runs.
        for source, dtype, fed in zip(editor.inputs, inputs, is_fed):
            if not fed:
                editor.run_after(editor.add_node("Identity", [source], T=dtypes.as_dtype(dtype)))
        fed_inputs = [source for source, fed in zip(editor.inputs, is_fed) if fed]
        fed_types = [dtype for dtype, fed in zip(inputs, is_fed) if fed]
        token = f"local:{local.register(self._callbacks[-1])}"
        _become_callback(editor, token, fed_inputs, fed_types, outputs, definition.is_stateful)


def _announcing(operation: str, function: local.Function) -> local.Function:
    def run(arguments: List[Any]) -> List[Any]:
        results = function(arguments)
        _announce(operation)
        return results

    return run


def _refusing(node: Any) -> local.Function:
    error = _cannot_relay(node)

    def refuse(arguments: List[Any]) -> List[Any]:
        raise error

    return refuse


def _become_unused_handle(editor: Editor) -> None:
    """The resource itself is in the local session. In the engine, its handle only marks edges."""
    shape = AttrValue(shape={})
    editor.become("VarHandleOp", [], dtype=dtypes.float32, shape=shape, shared_name="envfix_relay")


def _become_callback(
    editor: Editor,
    token: str,
    inputs: List[str],
    input_types: List[int],
    output_types: List[int],
    is_stateful: bool = True,
) -> None:
    operation = "PyFunc" if is_stateful else "PyFuncStateless"
    attributes = {
        "token": token,
        "Tin": nodes.types(input_types),
        "Tout": nodes.types(output_types),
    }
    is_placed = _GPU.search(editor.node.device) or "_class" in editor.node.attr
    if editor.node.op in ALWAYS_LOCAL - {"EagerPyFunc"} or not is_placed:
        editor.become(operation, inputs, **attributes)
        return
    # A PyFunc is on the CPU. The node itself stays where the program put it, beside its neighbours.
    call = editor.add_node(operation, inputs + nodes.control_inputs(editor.node), **attributes)
    call.device = _GPU.sub("/device:CPU:0", editor.node.device)
    if output_types:
        results = [editor.output(call, i) for i in range(len(output_types))]
        editor.become("IdentityN", results, T=nodes.types(output_types))
    else:
        editor.become("NoOp", [])
        editor.run_after(call)
