"""A session of TensorFlow 1 whose graph runs in the engine."""

import itertools
import os
import threading
import time
from contextlib import suppress
from typing import Any, Dict, List, Optional, Set, Tuple

from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.framework import errors_impl

from ..wire import tensors
from ..wire.channel import Header, Message, Part, as_part
from ..wire.link import Call
from . import messages
from .interrupt import Interrupter
from .process import engine
from .threads import is_main_thread, to_its_end
from .translate import Translator

# After Ctrl-C, a step has this long to end, on top of twice the time that the last one took.
GRACE_SECONDS = 1

_numbers = itertools.count()


def reset(target: str, config: bytes, containers: List[str]) -> None:
    engine().ask("reset", as_part(config), target=target, containers=containers)


class Session:
    """Any number of threads may use it at once."""

    def __init__(self, target: str, config: bytes) -> None:
        self._engine = engine()
        self._number = next(_numbers)
        self._target = target
        self._lock = threading.RLock()
        self._translator: Optional[Translator] = None
        self._versions: Any = None
        self._sent_version = 0  # Of the graph, whose version is the id of its last node.
        self._sent_functions: Set[str] = set()
        self._prints = False
        # These three serve the main thread, which alone gets signals.
        self._interrupter = Interrupter()
        self._step: Optional[Call] = None
        self._patience: Dict[Tuple[str, ...], float] = {}
        self._ask("open", as_part(config), target=target)
        self._engine.sessions.add(self._number)

    def _ask(self, do: str, *parts: Part, **fields: Any) -> Message:
        return self._finish(self._engine.start(dict(fields, do=do, session=self._number), parts))

    def _finish(self, call: Call) -> Message:
        try:
            return self._engine.finish(call)
        except errors_impl.OpError as error:
            raise messages.restore(error) from None

    def close(self) -> None:
        if os.getpid() != self._engine.owner_pid:
            return
        self._engine.sessions.discard(self._number)
        with suppress(errors_impl.InternalError):  # An engine that has gone holds no session.
            self._ask("close")
        self._translator = None

    def list_devices(self) -> Any:
        return self._ask("list_devices")[0]["devices"]

    def extend(self, graph: Any) -> None:
        """Sends what the graph has gained. As in TensorFlow 1, a node is never sent twice."""
        with self._lock:
            is_whole = graph.version == self._sent_version
        if not is_whole:
            to_its_end(self._send_growth, graph)

    def _send_growth(self, graph: Any) -> None:
        # From 1.9 the graph has a lock that keeps out half-made nodes.
        with self._lock, getattr(graph, "_session_run_lock", threading.Lock)():
            version = graph.version
            numbers = range(self._sent_version + 1, version + 1)
            operations = map(graph._nodes_by_id.get, numbers)
            self.add_nodes(graph, [each.node_def for each in operations if each is not None])
            self._sent_version = version

    def add_nodes(self, graph: Any, nodes: List[Any]) -> None:
        """Sends these nodes, and the graph's new functions."""
        with self._lock:
            translator = self._translator or self._start_translating(graph)
            self._versions = graph.graph_def_versions
            addition = GraphDef(node=nodes, versions=self._versions)
            names = [name for name in list(graph._functions) if name not in self._sent_functions]
            for function in map(graph._functions.get, names):
                addition.library.function.add().CopyFrom(function.definition)
                if function.grad_func_name:
                    addition.library.gradient.add(
                        function_name=function.name, gradient_func=function.grad_func_name
                    )
            self._interrupter.note(nodes)
            self._prints |= any(node.op == "Print" for node in nodes)
            translator.translate_functions(list(addition.library.function))
            addition.node.extend(
                [new for node in addition.node for new in translator.translate(node)]
            )
            self._ask("extend", as_part(addition.SerializeToString()))
            self._sent_functions.update(names)

    def _start_translating(self, graph: Any) -> Translator:
        operations = self._engine.describe()["operations"]
        self._translator = Translator(graph, self._number, operations, self._engine.has_gpu)
        if self._target:  # A server's datasets outlive the session, and may still call Python.
            vars(graph).setdefault("_envfix_translators", []).append(self._translator)
        return self._translator

    def set_up_partial_run(self, feeds: List[str], fetches: List[str], targets: List[str]) -> Any:
        reply, _ = self._ask("set_up_partial_run", feeds=feeds, fetches=fetches, targets=targets)
        return reply["handle"]

    def run_partial(
        self, handle: str, feeds: List[str], fetches: List[str], values: List[Any]
    ) -> List[Any]:
        layouts, parts = _pack(values)
        step = {"layouts": layouts, "feeds": feeds, "fetches": fetches, "targets": []}
        return _unpack(*self._ask("run", *parts, partial=handle, **step))

    def run(
        self,
        feeds: List[str],
        fetches: List[str],
        targets: List[str],
        values: List[Any],
        options: Optional[bytes] = None,
        metadata: Optional[bytearray] = None,
    ) -> List[Any]:
        """`options` are serialized RunOptions, and `metadata` gets serialized RunMetadata."""
        layouts, parts = _pack(values)
        step = {"do": "run", "session": self._number, "layouts": layouts}
        step.update(feeds=feeds, fetches=fetches, targets=targets)
        if options:
            step["has_options"] = True
            parts.append(as_part(options))
        if metadata is not None:
            step["has_metadata"] = True
        if is_main_thread():
            reply, parts = self._run_interruptibly(step, parts)
        else:
            reply, parts = self._finish(self._engine.start(step, parts))
        if metadata is not None:
            metadata[:] = parts.pop().tobytes()
        if self._prints:
            self._engine.wait_for_output()
        return _unpack(reply, parts)

    def _run_interruptibly(self, step: Header, parts: List[Part]) -> Message:
        ends = (*step["fetches"], *step["targets"])
        outer = self._step
        if outer:  # This is a signal handler, which must not see the variables half updated.
            outer.wait(max(self._patience.values(), default=GRACE_SECONDS))
        # The watchers would show in a trace, and a cluster would have to place them.
        can_watch = not (outer or self._target or "has_metadata" in step)
        watchers = self._watch(step["feeds"], list(ends)) if can_watch else []
        step["targets"] = step["targets"] + watchers
        started = time.monotonic()
        call = None
        try:
            call = self._step = self._engine.start(step, parts)
            reply = self._finish(call)
        except errors_impl.OpError:
            raise
        except BaseException:
            if watchers:
                cancel = self._interrupter.cancel()
                self._ask("run", layouts=[], feeds=[], fetches=[], targets=[cancel])
            if call:
                call.wait(self._patience.get(ends, GRACE_SECONDS))
            raise
        finally:
            self._step = outer
        self._patience[ends] = GRACE_SECONDS + 2 * (time.monotonic() - started)
        return reply

    def _watch(self, feeds: List[str], ends: List[str]) -> List[str]:
        watchers, nodes = self._interrupter.watch(feeds, ends)
        if nodes:
            to_its_end(self._send_watchers, nodes)
        return watchers

    def _send_watchers(self, nodes: List[Any]) -> None:
        with self._lock:
            graph = GraphDef(node=nodes, versions=self._versions)
            self._ask("extend", as_part(graph.SerializeToString()))


def _pack(values: List[Any]) -> Tuple[List[tensors.Layout], List[Part]]:
    try:
        return tensors.pack(values)
    except TypeError as error:
        raise errors_impl.InternalError(None, None, f"Unsupported feed type: {error}") from None


def _unpack(reply: Header, parts: List[Part]) -> List[Any]:
    """As in TensorFlow 1, a scalar is no array, and quantized numbers are plain integers."""
    arrays = tensors.unpack(reply["layouts"], parts)
    arrays = [each.view(each.dtype[0]) if _is_quantized(each) else each for each in arrays]
    return [each if each.ndim else each[()] for each in arrays]


def _is_quantized(array: Any) -> bool:
    return array.dtype.names not in (None, ("resource",))
