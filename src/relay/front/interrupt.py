"""Lets Ctrl-C cancel a step that could go on for ever: one with a loop, or that waits for a queue.

TensorFlow cancels a step only when one of its operations fails. So such a step gets one more
operation, which waits for a token from a queue of the relay's own. The step puts the token there
when its real work is done. Closing the queue makes the operation fail.
"""

import re
from typing import Any, Dict, FrozenSet, Iterable, List, Set, Tuple

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.types_pb2 import DT_INT32
from tensorflow.python.framework import dtypes

from .nodes import SUFFIX, new_constant, new_node, source_of, types

MAY_NEVER_END = re.compile(
    "Queue(De|En)queue|ReaderRead|BarrierTakeMany|.*AccumulatorTakeGradient|LoopCond|.*While$"
)
CHANGE_OF_DEPTH = {"Enter": 1, "RefEnter": 1, "Exit": -1, "RefExit": -1}
CPU = "/device:CPU:0"


class Interrupter:
    """Serves the main thread of one session. The session sends the nodes that it returns."""

    def __init__(self) -> None:
        self._endless: Set[str] = set()  # The nodes that may never end, or depend on one.
        self._depths: Dict[str, int] = {}  # For a node within loops: how many.
        self._watchers: Dict[FrozenSet[str], List[str]] = {}
        self._queues = 0

    @property
    def _queue(self) -> str:
        return f"interrupt{SUFFIX}{self._queues}"

    def note(self, nodes: Iterable[Any]) -> None:
        """Takes every node of the graph, each after its inputs."""
        for node in nodes:
            sources = list(map(source_of, node.input)) if self._endless or self._depths else []
            if MAY_NEVER_END.match(node.op) or not self._endless.isdisjoint(sources):
                self._endless.add(node.name)
            depth = max((self._depths.get(source, 0) for source in sources), default=0)
            depth += CHANGE_OF_DEPTH.get(node.op, 0)
            if depth:
                self._depths[node.name] = depth

    def watch(self, feeds: List[str], ends: List[str]) -> Tuple[List[str], List[Any]]:
        """The targets to add to a step with these fetches and targets, and their new nodes."""
        if not self._endless:
            return [], []
        sources = {source_of(end) for end in ends if end not in feeds} & self._endless
        # Nothing outside a loop can wait for a node within it.
        watched = frozenset(source for source in sources if source not in self._depths)
        if not watched or watched in self._watchers:
            return self._watchers.get(watched, []), []
        name, one_int = f"{self._queue}_{len(self._watchers)}", types([DT_INT32])
        nodes = [] if self._watchers else self._queue_nodes()
        nodes += [
            # Unlike any other node, it also runs after a branch that was not taken.
            new_node(
                f"{name}_done", "ControlTrigger", [f"^{each}" for each in sorted(watched)], CPU
            ),
            new_constant(f"{name}_token", 0, dtypes.int32, [f"^{name}_done"], CPU),
            new_node(
                f"{name}_put", "QueueEnqueueV2", [self._queue, f"{name}_token"], Tcomponents=one_int
            ),
            new_node(f"{name}_wait", "QueueDequeueV2", [self._queue], component_types=one_int),
        ]
        self._watchers[watched] = [f"{name}_wait", f"{name}_put"]
        return self._watchers[watched], nodes

    def cancel(self) -> str:
        """The target that cancels the watched step. Later steps get a new queue."""
        target = f"{self._queue}_close"
        self._queues += 1
        self._watchers = {}
        return target

    def _queue_nodes(self) -> List[Any]:
        shapes = AttrValue(list={"shape": [{}]})
        return [
            new_node(
                self._queue,
                "FIFOQueueV2",
                [],
                CPU,
                component_types=types([DT_INT32]),
                shapes=shapes,
            ),
            new_node(
                f"{self._queue}_close", "QueueCloseV2", [self._queue], cancel_pending_enqueues=True
            ),
        ]
