"""What Session._make_callable_from_options returns. Keras runs every step through one."""

import collections
import itertools
from typing import Any, Dict, List, Set

from .nodes import SUFFIX, source_of
from .threads import to_its_end

_numbers = itertools.count()


def _full_name(name: str) -> str:
    return name if ":" in name or name.startswith("^") else f"{name}:0"


class Callable:
    def __init__(self, session: Any, options: Any) -> None:
        self._session = session  # TensorFlow's own, which closes when nothing refers to it.
        self._feeds = list(options.feed)
        self._fetches = list(options.fetch)
        self._targets = list(options.target)
        self._options = options.run_options.SerializeToString()
        session._extend_graph()
        if options.tensor_connection:
            connections = options.tensor_connection
            self._connect({_full_name(each.to_tensor): each.from_tensor for each in connections})

    def __call__(self, *values: Any, run_metadata: Any = None) -> Any:
        metadata = bytearray() if run_metadata else None
        results = self._session._session.run(
            self._feeds, self._fetches, self._targets, list(values), self._options, metadata
        )
        if metadata is not None:
            run_metadata.ParseFromString(bytes(metadata))
        return results

    def _connect(self, sources: Dict[str, str]) -> None:
        """Makes each tensor that is a key take its value from another, within the step.

        The engine's C interface cannot. So the step runs copies of the nodes that this affects.
        """
        graph = self._session.graph
        fed = set(map(_full_name, self._feeds))
        needed = _needed_nodes(graph, self._fetches + self._targets, fed, sources)
        affected = _affected_nodes(needed, fed, sources)
        suffix = f"{SUFFIX}copy{next(_numbers)}"

        def redirect(name: str) -> str:
            name = sources.get(_full_name(name), name)
            node = source_of(name)
            is_copied = node in affected and _full_name(name) not in fed
            return name.replace(node, node + suffix, 1) if is_copied else name

        copies = []
        for name in sorted(affected, key=lambda name: graph.get_operation_by_name(name)._id):
            copy = type(needed[name])()
            copy.CopyFrom(needed[name])
            copy.name += suffix
            copy.input[:] = [redirect(each) for each in copy.input]
            copies.append(copy)
        to_its_end(self._session._session.add_nodes, graph, copies)
        self._fetches = [redirect(name) for name in self._fetches]
        self._targets = [redirect("^" + name)[1:] for name in self._targets]


def _needed_nodes(
    graph: Any, ends: List[str], fed: Set[str], sources: Dict[str, str]
) -> Dict[str, Any]:
    needed: Dict[str, Any] = {}
    waiting = list(ends)
    while waiting:
        name = _full_name(waiting.pop())
        name = _full_name(sources.get(name, name))
        node = source_of(name)
        if name not in fed and node not in needed:
            needed[node] = graph.get_operation_by_name(node).node_def
            waiting.extend(needed[node].input)
    return needed


def _affected_nodes(needed: Dict[str, Any], fed: Set[str], sources: Dict[str, str]) -> Set[str]:
    consumers: Dict[str, List[str]] = collections.defaultdict(list)
    waiting = []
    for node in needed.values():
        for name in map(_full_name, node.input):
            if name in sources:
                waiting.append(node.name)
            elif name not in fed:
                consumers[source_of(name)].append(node.name)
    affected: Set[str] = set()
    while waiting:
        name = waiting.pop()
        if name not in affected:
            affected.add(name)
            waiting.extend(consumers[name])
    return affected
