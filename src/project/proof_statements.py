"""Tells the statements that only define something from those that might do a script's work."""

import ast
from typing import Callable, Iterator, List, Optional, Set

# Calls that compute a small value or steer a later import, by the last part of their name.
HARMLESS_CALLS = set(
    """
    abs all any bool bytes classmethod dict dir enumerate float frozenset getattr hasattr int
    isinstance issubclass len list max min object print property range repr round set setattr sorted
    staticmethod str sum tuple type zip
    add append endswith extend format index insert items join keys lower lstrip partition
    rsplit rstrip setdefault split startswith strip update upper values
    Path PurePath abspath absolute addsitedir basename cwd dirname exists expanduser getcwd getenv
    is_dir is_file isdir isfile joinpath normpath read_text realpath relpath resolve splitext
    currentframe getfile get_logger setLevel get_path_to_datafile load_op_library
    AttrDict EasyDict Enum NamedTuple NewType OrderedDict TypeVar auto defaultdict edict field
    namedtuple partial LooseVersion StrictVersion Version getLogger filterwarnings simplefilter
    ArgumentParser add_argument array asarray dtype safe_load use
    ImportError ModuleNotFoundError RuntimeError warn
    """.split()
)
HARMLESS_IN_FULL = {"os.environ.get", "platform.system", "re.compile", "sys.path.pop"}
HARMLESS_IN_FULL |= {"sys.path.remove", "importlib.import_module", "__import__", "version.parse"}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def dotted_name(node: ast.AST) -> str:
    """As written, with "?" for a part that is computed."""
    if isinstance(node, ast.Attribute):
        return dotted_name(node.value) + "." + node.attr
    return node.id if isinstance(node, ast.Name) else "?"


def evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run with it. A decorator's own call is left out, as part of a definition."""
    yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        for each in node.decorator_list:
            children.remove(each)
            children += ast.iter_child_nodes(each) if isinstance(each, ast.Call) else []
    if isinstance(node, FUNCTIONS):
        children = [each for each in children if not isinstance(each, ast.stmt)]
    for child in children:
        yield from evaluated(child)


def bound_names(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        yield statement.name
        return
    for node in evaluated(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def is_main_guard(statement: ast.If) -> bool:
    test = statement.test
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and "__name__" in (dotted_name(test.left), dotted_name(test.comparators[0]))
    )


def steers_imports(statement: ast.stmt) -> bool:
    names = {dotted_name(each) for each in ast.walk(statement)}
    return bool(names & {"sys.path", "sys.meta_path", "sys.modules", "pyximport.install"})


def split_import(statement: ast.stmt) -> List[ast.stmt]:
    """One statement for each name, so that a failure has one subject."""
    parts: List[ast.stmt] = []
    if isinstance(statement, ast.Import):
        parts += [ast.Import([each]) for each in statement.names]
    elif isinstance(statement, ast.ImportFrom):
        parts += [ast.ImportFrom(statement.module, [n], statement.level) for n in statement.names]
    return [ast.copy_location(each, statement) for each in parts] or [statement]


def quote_import(statement: ast.AST) -> Optional[str]:
    if isinstance(statement, ast.Import):
        return "import " + statement.names[0].name
    if isinstance(statement, ast.ImportFrom):
        source = "." * statement.level + (statement.module or "")
        return f"from {source} import {statement.names[0].name}"
    return None


class Judge:
    """Judges one module's statements in order. `is_own` says if a name is the project's code."""

    def __init__(self, is_own: Callable[[str], bool]) -> None:
        self.is_own = is_own
        self.harmless_functions: Set[str] = set()

    def allows_call(self, name: str) -> bool:
        if name in self.harmless_functions or name in HARMLESS_IN_FULL:
            return True
        last = name.rpartition(".")[2]
        is_listed = last in HARMLESS_CALLS or last.startswith("DEFINE_")
        return is_listed and not self.is_own(name.partition(".")[0])

    def allows(self, node: ast.AST) -> bool:
        return not any(
            isinstance(each, (ast.For, ast.While, ast.With))
            or (isinstance(each, ast.Call) and not self.allows_call(dotted_name(each.func)))
            for each in evaluated(node)
        )

    def learn(self, statement: ast.stmt) -> None:
        """A harmless function of its own, such as one that extends sys.path, may be called."""
        self.harmless_functions -= set(bound_names(statement))
        is_plain = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
        if is_plain and all(map(self.allows, getattr(statement, "body", []))):
            self.harmless_functions.update(bound_names(statement))
