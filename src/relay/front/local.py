"""Runs single operations in the program's own TensorFlow, on the CPU, when the engine asks.

These are the operations that call Python, and those that the engine has no kernel for.
"""

import threading
import uuid
import weakref
from typing import Any, Callable, Dict, List, Optional, Sequence

from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.config_pb2 import ConfigProto, OptimizerOptions
from tensorflow.python import pywrap_tensorflow as library
from tensorflow.python.framework import dtypes, errors_impl

from ..wire import tensors
from ..wire.channel import Header, Message, Part
from ..wire.link import RemoteError
from . import messages, nodes, patches

THREADS = 64  # So many py_funcs can block at once.
FAILED_PRECONDITION = 9

Function = Callable[[List[Any]], List[Any]]

_functions: "weakref.WeakValueDictionary[str, Function]" = weakref.WeakValueDictionary()


def register(function: Function) -> str:
    """The key by which the engine can call it, for as long as the caller keeps it."""
    key = uuid.uuid4().hex
    _functions[key] = function
    return key


def answer(request: Header, parts: List[Part]) -> Message:
    function = _functions.get(request["key"])
    if function is None:
        text = "This operation runs only in the process that made its session, while that is open."
        raise RemoteError(FAILED_PRECONDITION, text)
    try:
        results = function(tensors.unpack(request["layouts"], [part.copy() for part in parts]))
    except errors_impl.OpError as error:
        raise RemoteError(error.error_code, messages.wrap(error)) from None
    layouts, parts = tensors.pack(results)
    return {"layouts": layouts}, parts


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    """From 1.8, these functions raise errors themselves, and take no status."""
    if library.TF_Version().split(".")[1] not in ("4", "5", "6", "7"):
        return function(*arguments)
    with errors_impl.raise_exception_on_not_ok_status() as status:
        return function(*arguments, status)


class LocalSession:
    """Holds the state of the operations that it runs, for one relayed session."""

    def __init__(self) -> None:
        self._session: Any = None
        self._lock = threading.Lock()
        self._pending: Dict[str, List[Any]] = {}  # Nodes that have not been needed yet.

    def add(
        self, name: str, node: Any, resources: Sequence[Optional[str]], versions: Any
    ) -> Function:
        """`resources` has an entry for each input: None, or the added node that gives it.

        The function takes the other inputs, and returns the outputs.
        """
        inputs = [each or f"{name}{nodes.SUFFIX}in{i}" for i, each in enumerate(resources)]
        graph = [
            nodes.new_node(inputs[i], "Placeholder", [], dtype=dtypes.as_dtype(dtype))
            for i, dtype in enumerate(nodes.input_types(node))
            if not resources[i]
        ]
        feeds = [f"{each.name}:0".encode() for each in graph]
        fetches = [f"{name}:{i}".encode() for i in range(len(nodes.output_types(node)))]
        attributes = {key: node.attr[key] for key in node.attr if key != "_class"}
        graph.append(type(node)(name=name, op=node.op, input=inputs, attr=attributes))
        self._pending[name] = graph

        def run(arguments: List[Any]) -> List[Any]:
            self._load([*filter(None, resources), name], versions)
            with errors_impl.raise_exception_on_not_ok_status() as status:
                values = dict(zip(feeds, arguments))
                return library.TF_Run(  # type: ignore[no-any-return]
                    self._session, None, values, fetches, [name.encode()], status, None
                )

        return run

    def _load(self, names: List[str], versions: Any) -> None:
        """One operation at a time, so that one with no CPU kernel spoils no other."""
        with self._lock:
            self._session = self._session or self._open()
            for name in filter(self._pending.__contains__, names):
                graph = GraphDef(node=self._pending[name], versions=versions)
                try:
                    with errors_impl.raise_exception_on_not_ok_status() as status:
                        library.TF_ExtendGraph(self._session, graph.SerializeToString(), status)
                except errors_impl.InvalidArgumentError as error:
                    if "device='GPU'" not in error.message:
                        raise
                    text = f"{graph.node[-1].op} has no CPU kernel. {patches.NO_CUDA_OPERATIONS}"
                    raise errors_impl.UnimplementedError(None, None, text) from None
                del self._pending[name]

    def _open(self) -> Any:
        config = ConfigProto(use_per_session_threads=True, inter_op_parallelism_threads=THREADS)
        # One operation leaves nothing to optimize.
        config.graph_options.optimizer_options.opt_level = OptimizerOptions.L0
        rewriting = config.graph_options.rewrite_options
        if hasattr(rewriting, "disable_meta_optimizer"):
            rewriting.disable_meta_optimizer = True
        options = library.TF_NewSessionOptions(config=config)
        try:
            session = _call(library.TF_NewDeprecatedSession, options)
        finally:
            library.TF_DeleteSessionOptions(options)
        weakref.finalize(self, _call, library.TF_DeleteDeprecatedSession, session).atexit = False
        return session
