"""Finds uses of other packages that would fail once a script runs, without running it.

Such a use is a name that a module lacks, or a call whose arguments the function does not take. It
counts only in code that the script seems to reach, and not under a condition or `try` there.
"""

import ast
import importlib
import inspect
import types
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

from proof_statements import FUNCTIONS, dotted_name, is_main_guard

# Python or Keras calls these, so no code has to name them.
CALLED_METHODS = {"__init__", "__call__", "__getitem__", "build", "call", "train_step"}
CONDITIONS = (ast.If, ast.IfExp, ast.BoolOp, ast.Try)


class Source(NamedTuple):
    file: str
    body: List[ast.stmt]
    names: Dict[str, Any]  # the module's, once it is loaded


Part = Tuple[Source, ast.stmt]


def definitions(source: Source, body: List[ast.stmt]) -> Iterator[Tuple[str, Part]]:
    """Each function and method, with the name that leads to it."""
    for statement in body:
        if isinstance(statement, FUNCTIONS):
            yield statement.name, (source, statement)
        elif isinstance(statement, ast.ClassDef):
            for name, part in definitions(source, statement.body):
                yield statement.name if name in CALLED_METHODS else name, part


def top_level(source: Source, is_script: bool) -> Iterator[Part]:
    for statement in source.body:
        if isinstance(statement, ast.If) and is_main_guard(statement):
            yield from ((source, each) for each in statement.body if is_script)
        elif not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            yield source, statement


def reached(sources: List[Source], script: str) -> List[Part]:
    """Goes by names alone, so a method of one class stands for all of its name."""
    unreached: Dict[str, List[Part]] = {}
    parts: List[Part] = []
    for source in sources:
        parts += top_level(source, source.file == script)
        for name, part in definitions(source, source.body):
            # tf.app.run() calls it without naming it.
            is_entry = name == "main" and source.file == script
            (parts if is_entry else unreached.setdefault(name, [])).append(part)
    for _, statement in parts:
        for node in ast.walk(statement):
            if isinstance(node, (ast.Name, ast.Attribute)):
                parts += unreached.pop(dotted_name(node).rpartition(".")[2], [])
    return parts


def certain(statement: ast.stmt) -> Iterator[ast.AST]:
    pending: List[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if not isinstance(node, CONDITIONS):
            yield node
            pending += reversed(list(ast.iter_child_nodes(node)))


def local_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def attributes_set(sources: List[Source]) -> Set[str]:
    nodes = (node for source in sources for each in source.body for node in ast.walk(each))
    return {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}


def member(module: types.ModuleType, name: str) -> Any:
    """Raises AttributeError. Some other code may import a submodule before this name is used."""
    try:
        return getattr(module, name)
    except AttributeError as error:
        try:
            return importlib.import_module(f"{module.__name__}.{name}")
        except ImportError:
            raise error from None


def refusal(function: Any, call: ast.Call) -> Optional[str]:
    """Why the function does not take the call's arguments. A wrapper may take more than it says."""
    is_class = type(function) is type
    inner = function.__init__ if is_class else function
    keywords = {each.arg or "": None for each in call.keywords}
    is_open = "" in keywords or any(isinstance(each, ast.Starred) for each in call.args)
    if is_open or not inspect.isfunction(inner) or hasattr(inner, "__signature__"):
        return None
    count = len(call.args) + is_class
    try:
        inspect.signature(inner, follow_wrapped=False).bind(*[None] * count, **keywords)
    except TypeError as error:
        return f"TypeError: {function.__module__}.{function.__name__}(): {error}"
    return None


class Checker:
    """`is_own` says if a module or function is the project's, whose names may be incomplete."""

    def __init__(self, sources: List[Source], is_own: Callable[[Any], bool]) -> None:
        self.sources = sources
        self.is_own = is_own
        self.patched = attributes_set(sources)

    def fault_in(self, node: ast.AST, names: Dict[str, Any], hidden: Set[str]) -> Optional[str]:
        root, *path = dotted_name(node.func if isinstance(node, ast.Call) else node).split(".")
        if root in hidden or root not in names:
            return None
        value = names[root]
        for name in path:
            if not isinstance(value, types.ModuleType) or self.is_own(value):
                return None
            try:
                value = member(value, name)
            except AttributeError:
                lack = f"AttributeError: module '{value.__name__}' has no attribute '{name}'"
                return None if name in self.patched else lack
            except Exception:
                return None
        if isinstance(node, ast.Call) and not self.is_own(value):
            return refusal(value, node)
        return None

    def first_fault(self, script: str) -> Optional[Tuple[str, str]]:
        """Its place and message."""
        for source, statement in reached(self.sources, script):
            hidden = set(local_names(statement))
            for node in certain(statement):
                if isinstance(node, (ast.Attribute, ast.Call)):
                    message = self.fault_in(node, source.names, hidden)
                    if message:
                        return f"{source.file}:{node.lineno}", message
        return None
