"""Applies envfix's settings, however this environment's Python is started.

envfix.pth imports this module at start-up. The settings are in _envfix.cfg, beside it.

This file must stay ASCII and find every path from __file__: anything else crashes Python 3.6 under
the C locale. It must also stay cheap, so it imports only what site.py already has.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Callable

_HERE = os.path.dirname(os.path.abspath(__file__))


def _put_on_path(folder: str) -> None:
    search_path = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if os.path.normcase(folder) not in map(os.path.normcase, search_path):
        os.environ["PATH"] = os.pathsep.join([folder, *search_path])


def _activate_for_kernel() -> None:
    """Jupyter's entry names the folders, so that `!pip` in a notebook is this environment's."""
    folders = os.environ.pop("ENVFIX_KERNEL_PATH", "")
    if folders:
        os.environ["PATH"] = folders + os.pathsep + os.environ.get("PATH", os.defpath)


def _offer_dlls(folder: str) -> None:
    """Windows searches PATH for a DLL. From Python 3.8, it does not for what a module imports."""
    if os.path.isdir(folder):
        _put_on_path(folder)
        getattr(os, "add_dll_directory", str)(folder)


def _activate_conda() -> None:
    """An IDE starts python.exe with none of the folders that hold conda's DLLs on PATH."""
    if os.path.isdir(os.path.join(sys.prefix, "conda-meta")):
        for folder in ("Scripts", "Library/bin", "Library/usr/bin", "Library/mingw-w64/bin", "."):
            _offer_dlls(os.path.normpath(os.path.join(sys.prefix, folder)))


def _offer_programs() -> None:
    """Such as ffmpeg. On Windows they come last, so that their DLLs never win."""
    programs = os.path.join(sys.prefix, "programs")
    if not os.path.isfile(os.path.join(programs, "etc/envfix/environment.json")):
        return
    if os.name == "nt":
        os.environ["PATH"] += os.pathsep + os.path.join(programs, "Library", "bin")
    else:
        _put_on_path(os.path.join(sys.prefix, "bin"))


def _isolate() -> None:
    import site

    own = os.path.normcase(site.getusersitepackages())
    sys.path[:] = [path for path in sys.path if not os.path.normcase(path).startswith(own)]


def _search_last(folder: str) -> None:
    wanted = os.path.normcase(folder)
    sys.path.sort(key=lambda path: os.path.normcase(os.path.realpath(path)) == wanted)


class _Preloader:
    """Loads CUDA by absolute path just before TensorFlow, which later asks for it by name.

    The loader answers with a library that it already has, whatever a search path would have
    found.
    """

    def __init__(self) -> None:
        self.libraries: "list[str]" = []

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in ("tensorflow", "tensorflow_core"):
            self._load()

    def _load(self) -> None:
        import ctypes

        libraries, self.libraries = self.libraries, []
        for library in libraries:
            if os.name == "nt":
                _offer_dlls(os.path.dirname(library))
            try:
                ctypes.CDLL(library)
            except OSError as error:
                print(f"envfix: cannot load {library}: {error}", file=sys.stderr)


class _Patcher:
    """Hands a module to each function of `patches_for(name)`, before its importer sees it."""

    def __init__(self, patches_for: "Callable[[str], list[Callable[[Any], None]] | None]") -> None:
        self.patches_for = patches_for
        self.finding: "set[str]" = set()

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        patches = self.patches_for(name)
        if not patches or name in self.finding:
            return None
        self.finding.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self.finding.remove(name)
        loader: "Any" = spec and spec.loader
        if hasattr(loader, "exec_module"):
            execute = loader.exec_module

            def execute_and_patch(module: "Any") -> None:
                execute(module)
                module = sys.modules.get(module.__name__, module)
                if module.__name__ == name:  # Not an alias, nor another module of this loader.
                    for patch in patches:
                        patch(module)

            loader.exec_module = execute_and_patch
        return spec


def _keep_meaning(is_keras_2: bool, written_for: str) -> None:
    """The modules for this are installed only where a setting calls for them."""
    if is_keras_2:
        finder = __import__("_envfix_keras2").Finder(honours_lr=not written_for)
        sys.meta_path[:0] = [_Patcher(finder.patches_for), finder]
    if written_for:
        changes = __import__("_envfix_written_for").Changes(written_for)
        sys.meta_path.insert(0, _Patcher(changes.patches_for))


def _relay_sessions(engine_python: str) -> None:
    if os.environ.get("ENVFIX_RELAY") != "off":
        relay = __import__("_envfix_relay").Relay(engine_python)
        sys.meta_path.insert(0, _Patcher(relay.patches_for))


def _draw_without_display(matplotlib: "Any") -> None:
    """From version 3, matplotlib does this itself. Before it, the first figure ends the program."""
    if matplotlib.__version__[:2] in ("1.", "2.") and not os.environ.get("MPLBACKEND"):
        matplotlib.rcParams["backend"] = "agg"


def _restart_in_utf8() -> None:
    """Under the C locale, Python 3.6 and 3.7 cannot decode a path such as a Chinese one, and
    TensorFlow crashes when it is imported from there. Nothing of the user's has run yet."""
    import locale

    variable = "LC_ALL" if os.environ.get("LC_ALL") else "LC_CTYPE"
    is_embedded = not os.path.samefile("/proc/self/exe", sys.executable)
    if is_embedded or "ENVFIX_RESTARTED" in os.environ:
        return
    for name in ("C.UTF-8", "en_US.UTF-8", "zh_CN.UTF-8"):
        try:
            locale.setlocale(locale.LC_CTYPE, name)
        except locale.Error:
            continue
        with open("/proc/self/cmdline", "rb") as command:
            arguments = command.read().split(b"\0")[:-1]
        os.environ.update({variable: name, "ENVFIX_RESTARTED": "1"})
        os.execv(sys.executable, arguments)


def _point_xla_at(folder: str) -> None:
    """XLA takes libdevice from the folder in its flag, and ptxas from there or from PATH."""
    flags = os.environ.get("XLA_FLAGS", "")
    if "--xla_gpu_cuda_data_dir" not in flags:
        quoted = f'"{folder}"' if " " in folder else folder
        os.environ["XLA_FLAGS"] = f"{flags} --xla_gpu_cuda_data_dir={quoted}".strip()
    programs = os.path.join(folder, "bin")
    if any(os.path.exists(os.path.join(programs, name)) for name in ("ptxas", "ptxas.exe")):
        _put_on_path(programs)


def _apply() -> None:
    if any("\udc80" <= character <= "\udcff" for character in _HERE):
        _restart_in_utf8()
    os.environ.pop("ENVFIX_RESTARTED", None)
    _activate_for_kernel()
    if os.name == "nt":
        _activate_conda()
    _offer_programs()
    preloader = _Preloader()
    is_keras_2, written_for = False, ""
    with open(os.path.join(_HERE, "_envfix.cfg"), "rb") as settings:
        for line in settings:
            action, _, subject = os.fsdecode(line).strip().partition(" ")
            path = os.path.normpath(os.path.join(_HERE, subject))
            if action == "set":
                name, _, value = subject.partition("=")
                os.environ.setdefault(name, value)
            elif action == "preload":
                preloader.libraries.append(path)
            elif action == "xla":
                _point_xla_at(path)
            elif action == "isolate":
                _isolate()
            elif action == "last":
                _search_last(path)
            elif action == "keras":
                is_keras_2 = subject == "2"
            elif action == "written-for":
                written_for = subject
            elif action == "relay":
                _relay_sessions(path)
    sys.meta_path.insert(0, preloader)
    _keep_meaning(is_keras_2, written_for)
    if os.name != "nt" and sys.version_info < (3, 9) and not os.environ.get("DISPLAY"):
        patches: "dict[str, list[Callable[[Any], None]]]" = {"matplotlib": [_draw_without_display]}
        sys.meta_path.insert(0, _Patcher(patches.get))


_apply()
