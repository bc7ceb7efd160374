"""Tries a project's imports without doing its work.

Each of the project's own modules is loaded a statement at a time. Imports and definitions run, and
whatever might parse arguments, train, download or write is passed over. Other packages are imported
as usual. trial.c writes the job and reads the reports, and describes both.
"""

import ast
import os
import re
import sys
import types
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Set

import proof_statements as statements
from proof_names import Checker, Source

SOURCE_SUFFIXES = (".pyx", ".c", ".cc", ".cpp", ".cu")
ENTRY_NAME = "_envfix_script"
SETS_NAMES = r"\b(globals|locals|setattr|exec|__getattr__)\b"
MAX_CAUSES = 3


class Fault(NamedTuple):
    place: str
    statement: str
    message: str
    missing: str  # the module that was not found, or ""
    kind: str


def read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def missing_module(error: Optional[BaseException]) -> str:
    """A package may catch the error for a module that it needs, and raise one of its own."""
    for _ in range(MAX_CAUSES):
        if isinstance(error, ModuleNotFoundError) and error.name:
            return error.name
        error = error and (error.__cause__ or error.__context__)
    return ""


class Project:
    """What its files say. Paths start at its folder, which is the current one."""

    def __init__(self, files: List[str]) -> None:
        self.folder = os.path.realpath(".")
        self.known = set(files)
        self.homes: Dict[str, List[str]] = {}  # for a name, the folders that could import it
        for file in files:
            parts = file[: -len(".py")].split("/")
            for depth, name in enumerate(parts):
                homes = self.homes.setdefault(name, [])
                home = "/".join(parts[:depth])
                homes += [] if home in homes else [home]

    def file_at(self, path: Optional[str]) -> Optional[str]:
        prefix = os.path.join(self.folder, "")
        for full in (os.path.abspath(path or "."), os.path.realpath(path or ".")):
            file = full[len(prefix) :].replace(os.sep, "/")
            if full.startswith(prefix) and file in self.known:
                return file
        return None

    def unbuilt_library(self, error: BaseException) -> str:
        """The name of the project's own library that TensorFlow did not find, or ""."""
        path, has_reason, _ = str(error).partition(": cannot open shared object file")
        # A bare name is that of a library which the project's own one needs.
        if type(error).__name__ != "NotFoundError" or not has_reason or os.sep not in path:
            return ""
        is_own = os.path.realpath(path).startswith(os.path.join(self.folder, ""))
        return os.path.basename(path) if is_own else ""

    def package_root(self, file: str) -> str:
        """The first folder above the file that is no package."""
        folder = os.path.dirname(file)
        while folder and folder + "/__init__.py" in self.known:
            folder = os.path.dirname(folder)
        return folder

    def home_of(self, name: str, importer: str) -> Optional[str]:
        """The folder to put on the path for a module: one above the importer, or the only one."""
        homes = sorted(self.homes.get(name, []), key=len)
        # In nets/back_ends/jax/, that name means the real one.
        wrappers = [each for each in homes if importer.startswith(f"{each}/{name}/")]
        homes = [e for e in homes if e not in wrappers or e + "/__init__.py" not in self.known]
        above = [each for each in homes if each in ("", "src") or importer.startswith(each + "/")]
        if above:
            return above[0]
        others = [each for each in homes if each + "/__init__.py" not in self.known]
        return others[0] if len(others) == 1 else None

    def builder_of(self, module: str) -> Optional[str]:
        """The nearest setup.py that compiles the module."""
        name = module.rpartition(".")[2]
        declared = rf"""Extension\(\s*(name\s*=\s*)?['"]([\w.]+\.)?{re.escape(name)}['"]"""
        folders = sorted({home for homes in self.homes.values() for home in homes}, key=len)
        candidates = (os.path.join(each, name + end) for each in folders for end in SOURCE_SUFFIXES)
        sources = list(filter(os.path.isfile, candidates))
        setups = ((each + "/setup.py").lstrip("/") for each in reversed(folders))
        for file in filter(os.path.isfile, setups):
            text = read(file)
            has_source = any(each.startswith(os.path.dirname(file)) for each in sources)
            if re.search(declared, text) or (has_source and "ext_modules" in text):
                return file
        return None


class OwnLoader(SourceFileLoader):
    def exec_module(self, module: types.ModuleType) -> None:
        trial.load(module, self.path)


class Loading:
    """One of the project's modules, while its statements run."""

    def __init__(self, module: types.ModuleType, file: str) -> None:
        self.module = module
        self.file = file
        self.names = vars(module)
        self.judge = statements.Judge(self.is_own)
        self.errors: List[BaseException] = []
        self.is_whole = True  # no statement has been passed over

    def place(self, statement: ast.stmt) -> str:
        return f"{self.file}:{statement.lineno}" if self.file else ""

    def is_own(self, name: str) -> bool:
        return trial.is_own(self.names.get(name))

    def run_all(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            for part in statements.split_import(statement):
                self.run(part)
            self.judge.learn(statement)

    def run(self, statement: ast.stmt) -> None:
        try:
            if isinstance(statement, ast.If) and self.judge.allows(statement.test):
                self.run_all(statement.body if self.holds(statement) else statement.orelse)
            elif self.judge.allows(statement):
                self.execute(statement)
            else:
                self.pass_over(statement)
        except BaseException as error:
            self.fail(statement, error)

    def holds(self, statement: ast.If) -> bool:
        if self.module.__name__ == ENTRY_NAME and statements.is_main_guard(statement):
            return True
        return bool(eval(compile(ast.Expression(statement.test), "test", "eval"), self.names))

    def execute(self, statement: ast.stmt) -> None:
        tree = ast.parse("")
        tree.body = [statement]
        future = getattr(self.names.get("annotations"), "compiler_flag", 0)
        code = compile(tree, self.names["__file__"], "exec", future)
        quote = statements.quote_import(statement)
        if quote in trial.fatal:
            raise Fatal(trial.fatal[quote])
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
        if quote:
            trial.report("at", self.place(statement), quote)
        try:
            exec(code, self.names)
        except ModuleNotFoundError as error:
            if hasattr(error, "faults") or not trial.extend_path(error.name or "", self.file):
                raise
        else:
            return
        finally:
            if quote:
                trial.report("at")
        self.execute(statement)

    def pass_over(self, statement: ast.stmt) -> None:
        self.is_whole = False
        trial.is_path_unsure |= statements.steers_imports(statement)
        for name in statements.bound_names(statement):
            if not name.startswith("__"):
                self.names.pop(name, None)

    def fail(self, statement: ast.stmt, error: BaseException) -> None:
        if not hasattr(error, "faults") and self.is_real(statement, error):
            place = self.place(statement)
            vars(error)["faults"] = [
                trial.diagnose(place, statement, error, self.source(statement))
            ]
        if hasattr(error, "faults") and not self.is_wrong_submodule(statement):
            self.errors.append(error)
        self.pass_over(statement)

    def source(self, statement: ast.stmt) -> str:
        """The module that a `from` statement takes its name from, or ""."""
        if not isinstance(statement, ast.ImportFrom):
            return ""
        name = "." * statement.level + (statement.module or "")
        try:
            return resolve_name(name, self.module.__package__)
        except (ImportError, ValueError):
            return ""

    def is_wrong_submodule(self, statement: ast.stmt) -> bool:
        """Whether Python tried a submodule only because a package has not set that name."""
        source = self.source(statement)
        if source == self.module.__name__ or source in trial.whole or source in trial.failed:
            return False
        file = trial.loaded.get(source)
        return bool(file and source in sys.modules and re.search(SETS_NAMES, read(file)))

    def is_real(self, statement: ast.stmt, error: BaseException) -> bool:
        """Whether a true run would fail too, and not only this one, with its gaps."""
        message = str(error)
        if trial.project.unbuilt_library(error):
            return True
        if isinstance(error, ModuleNotFoundError) and trial.is_path_unsure:
            return not trial.is_own_name(error.name or "")
        if isinstance(statement, ast.ImportFrom) and message.startswith("cannot import name"):
            return not trial.might_define(self.source(statement), statement.names[0].name)
        if isinstance(statement, ast.Try) and "cannot import name" in message:
            imports = [each for each in statement.body if isinstance(each, ast.ImportFrom)]
            return not any(trial.might_define(self.source(e), e.names[0].name) for e in imports)
        if statements.quote_import(statement) or isinstance(error, ImportError):
            return True
        if not isinstance(error, AttributeError):
            return False
        lacking = re.match(r"module '(.*?)' has no attribute", message)
        if lacking:
            return self.is_whole and lacking.group(1) not in trial.loaded
        return "has been removed" in message


class Fatal(Exception):
    """Stands for an import that has already cost a Python."""


class Trial:
    def __init__(self, project: Project, fatal: Dict[str, str]) -> None:
        self.project = project
        self.fatal = fatal
        self.reports = os.fdopen(os.dup(1), "wb", 0)
        os.dup2(2, 1)
        self.plain_path = list(sys.path)
        self.folder: Optional[str] = None  # the one that is first on the path
        self.is_main = False
        self.is_path_unsure = False  # a statement that was passed over might have changed it
        self.added: List[str] = []  # the folders that the current attempt has needed
        self.loaded: Dict[str, str] = {}  # the project's modules, with their files
        self.whole: Set[str] = set()
        self.sources: List[Source] = []  # of the modules that a main script has loaded
        self.failed: Dict[str, BaseException] = {}
        self.installed: Dict[str, str] = {}  # packages that load from anywhere, with their roots

    def report(self, *words: str) -> None:
        line = "\t".join(("\nenvfix", *(word or "-" for word in words))) + "\n"
        self.reports.write(line.encode(errors="surrogateescape"))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        """As a finder: lets the later ones find the module, and takes over the project's own."""
        if name.rpartition(".")[2] not in self.project.homes:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec and self.project.file_at(spec.origin):
                spec.loader = OwnLoader(name, spec.origin or "")
            elif spec and not spec.has_location and finder is PathFinder:
                self.note_namespace(spec)
            if spec:
                return spec
        return None

    def note_namespace(self, spec: ModuleSpec) -> None:
        places = [os.path.realpath(each) for each in spec.submodule_search_locations or []]
        is_installed = any("site-packages" in each for each in places)
        if not is_installed and any(each.startswith(self.project.folder) for each in places):
            self.loaded[spec.name] = ""
            self.whole.add(spec.name)

    def load(self, module: types.ModuleType, path: str) -> None:
        name = module.__name__
        file = self.project.file_at(path) or path
        if name in self.failed:
            raise self.failed[name]
        self.loaded[name] = file
        self.whole.discard(name)
        loading = Loading(module, file)
        try:
            with open(path, "rb") as source:
                body = ast.parse(source.read(), path).body
        except SyntaxError as error:
            message = f"{type(error).__name__}: {error.msg}"
            vars(error)["faults"] = [Fault(f"{file}:{error.lineno}", "", message, "", "syntax")]
            raise
        if self.is_main:
            self.sources.append(Source(file, body, loading.names))
        loading.run_all(body)
        if loading.errors:
            first = loading.errors[0]
            faults = [fault for each in loading.errors for fault in vars(each)["faults"]]
            vars(first)["faults"] = list(dict.fromkeys(faults))
            self.failed[name] = first
            raise first
        if loading.is_whole:
            self.whole.add(name)
        elif isinstance(loading.names.get("__all__"), (list, tuple)):
            # `import *` would fail on a name whose statement was passed over.
            loading.names["__all__"] = [n for n in loading.names["__all__"] if n in loading.names]

    def is_own(self, value: Any) -> bool:
        attribute = "__name__" if isinstance(value, types.ModuleType) else "__module__"
        return str(getattr(value, attribute, "")) in self.loaded

    def is_own_name(self, module: str) -> bool:
        top = module.partition(".")[0]
        return top in self.loaded or (top not in sys.modules and top in self.project.homes)

    def might_define(self, module: str, name: str) -> bool:
        """Whether the name could come from a statement that has not run."""
        if not self.loaded.get(module):
            return False
        text = read(self.loaded[module])
        is_computed = re.search(rf"import\s*\*|{SETS_NAMES}", text)
        is_written = module not in self.whole and re.search(rf"\b{re.escape(name)}\b", text)
        is_compiled = self.project.builder_of(name)
        return bool(is_computed or is_written) and not is_compiled

    def extend_path(self, module: str, importer: str) -> bool:
        """Last on the path, as a .pth file would put it, where it hides no installed package."""
        home = self.project.home_of(module, importer)
        if home is None:
            return False
        full = os.path.normpath(os.path.join(self.project.folder, home))
        if full in sys.path:
            return False
        sys.path.append(full)
        self.added.append(home)
        return True

    def diagnose(self, place: str, statement: ast.stmt, error: BaseException, source: str) -> Fault:
        message = str(error) if isinstance(error, Fatal) else describe(error)
        if re.search(r"libcuda\.so|nvcuda\.dll", str(error)):
            self.report("no-driver")
            os._exit(0)
        library = self.project.unbuilt_library(error)
        if library:
            return Fault(place, "", message, library, "own")
        missing = missing_module(error)
        if isinstance(statement, ast.ImportFrom) and source in self.loaded and not missing:
            missing = source + "." + statement.names[0].name
        builder = self.project.builder_of(missing) if missing else None
        kind = "own" if missing and self.is_own_name(missing) else "other"
        kind = "build " + builder if builder else kind
        return Fault(place, statements.quote_import(statement) or "", message, missing, kind)

    def start_in(self, folder: Optional[str]) -> None:
        """Forgets the project's modules, since another folder may have others of the same names.

        An installed package stays for the side scripts, or each folder of them would load it anew.
        """
        for name in list(self.loaded):
            top = name.partition(".")[0]
            is_hidden = folder in self.project.homes.get(top, [])
            is_hidden &= folder != self.installed.get(top)
            if self.is_main or is_hidden or top not in self.installed or name in self.failed:
                sys.modules.pop(name, None)
                del self.loaded[name]
        self.failed.clear()
        self.sources = []
        self.folder = folder
        self.is_path_unsure = False
        first = [] if folder is None else [os.path.join(self.project.folder, folder)]
        sys.path[:] = [*map(os.path.normpath, first), *self.plain_path]

    def attempt(self, folder: Optional[str], subject: str) -> List[Fault]:
        """Loads a script, by its path, or imports a module, with that folder first on the path."""
        if folder != self.folder or self.is_main or self.added:
            self.start_in(folder)
        self.added = []
        try:
            if subject in self.project.known:
                self.load_script(subject)
            else:
                self.import_module(subject)
        except BaseException as error:
            faults: List[Fault] = vars(error).get("faults", [])
            return faults
        return []

    def load_script(self, file: str) -> None:
        path = os.path.join(self.project.folder, file)
        module = types.ModuleType(ENTRY_NAME)
        module.__file__ = path
        module.__spec__ = spec_from_file_location(ENTRY_NAME, path)
        sys.modules[ENTRY_NAME] = module
        sys.argv[:] = [path]
        self.failed.pop(ENTRY_NAME, None)
        self.load(module, path)

    def import_module(self, name: str) -> None:
        importer = types.ModuleType("importer")
        importer.__file__ = "-"
        loading = Loading(importer, "")
        statement = ast.Import([ast.alias(name, None)])
        loading.run(ast.fix_missing_locations(statement))
        if loading.errors:
            raise loading.errors[0]

    def try_file(self, file: str) -> List[Fault]:
        """It works if it does so as `python FILE` or as `python -m`."""
        root = self.project.package_root(file)
        folder = os.path.dirname(file)
        text = read(file)
        is_relative = re.search(r"^from\s+\.", text, re.MULTILINE)
        root = "" if is_relative and root == folder else root
        module = re.sub(r"(/__init__)?\.py$", "", file[len(root) :]).strip("/").replace("/", ".")
        ways = [(folder, file)]
        if root != folder:
            is_script = not is_relative and (self.is_main or "__main__" in text)
            ways.insert(1 if is_script else 0, (root, module))
        faults = self.attempt(*ways[0])
        if faults and ways[1:] and any(each.kind != "other" for each in faults):
            added = self.added
            if not self.attempt(*ways[1]):
                return []
            self.added = added
        return faults

    def note_installed(self, package: str) -> None:
        if self.loaded.get(package):
            self.installed[package] = self.project.package_root(self.loaded[package])

    def try_target(self, kind: str, subject: str) -> None:
        self.is_main = kind in ("package", "main")
        self.report("begin")
        is_file = kind in ("main", "side")
        try:
            faults = self.try_file(subject) if is_file else self.attempt(None, subject)
        except OSError:
            faults = []
        if kind == "package" and not (faults or self.is_path_unsure):
            self.note_installed(subject)
        for home in self.added:
            if self.is_main or (home in ("", "src") and not faults):
                self.report("path", home or ".")
        for fault in faults:
            self.report("fault", *fault)
        if kind == "main" and not faults:
            use = Checker(self.sources, self.is_own).first_fault(subject)
            if use:
                self.report("use", use[0], " ".join(use[1].split()))


def read_job(path: str) -> List[List[str]]:
    with open(path, "rb") as file:
        return [os.fsdecode(line).split("\t") for line in file.read().splitlines()]


def cache_only_packages() -> None:
    """Without bytecode, every proof would compile TensorFlow anew. The project must get none."""
    write = SourceFileLoader.set_data

    def write_in_prefix(loader: SourceFileLoader, path: str, data: bytes, **more: int) -> None:
        if path.startswith(os.path.join(sys.prefix, "")):
            write(loader, path, data, **more)

    SourceFileLoader.set_data = write_in_prefix  # type: ignore[method-assign, assignment]
    sys.dont_write_bytecode = False


cache_only_packages()
job = read_job(sys.argv[1])
os.chdir(job[0][1])
trial = Trial(
    Project([words[1] for words in job if words[0] == "file"]),
    {words[1]: words[2] for words in job if words[0] == "fatal"},
)
sys.meta_path.insert(0, trial)
for words in job:
    if words[0] == "try":
        trial.try_target(words[1], words[2])
trial.report("end")
os._exit(0)  # a thread that a package has started must not keep Python alive
