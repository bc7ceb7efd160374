"""Which of TensorFlow 1's modules the relay changes, and how.

This file is all that `import tensorflow` pays for. The rest is imported at its first use.
"""

import functools
import importlib
import os
import sys
from typing import Any, Callable, Dict, List

engine_python = ""  # The package sets it.

NO_EAGER = """\
envfix's relay cannot put eager execution on the GPU: only sessions go to the engine.
To run this program on the CPU, set CUDA_VISIBLE_DEVICES=-1.
To run it on the GPU, port it to TensorFlow 2, where eager execution is the default."""

NO_CUDA_OPERATIONS = """\
envfix's relay cannot run a custom CUDA operation: it is built for TensorFlow 1, and the GPU \
belongs to the engine. Build the operation for the CPU, or replace it with TensorFlow's own."""

# In the loader's complaint about a library that needs CUDA, or the GPU build of TensorFlow.
CUDA_WORDS = ("libcu", "cudart", "cuda", "gpu", "stream_executor")


def hides_gpus() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")


def tell_user(text: str) -> None:
    print(f"envfix: {text}", file=sys.stderr, flush=True)


def _later(module: str, name: str) -> Callable[..., Any]:
    """A function of a module beside this one, which is imported at the first call."""
    function: Any = None

    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal function
        function = function or getattr(importlib.import_module(f".{module}", __package__), name)
        return function(*arguments, **keywords)

    return call


def _replace(owner: Any, **replacements: Any) -> None:
    """Of these names, each release has only some."""
    for name, replacement in replacements.items():
        if hasattr(owner, name):
            setattr(owner, name, replacement)


def _patch_library(library: Any) -> None:
    # Every engine is built with CUDA. Asking it would fix CUDA_VISIBLE_DEVICES too early.
    _replace(
        library,
        IsGoogleCudaEnabled=lambda: True,
        CudaSupportsHalfMatMulAndConv=lambda: True,
        GpuSupportsHalfMatMulAndConv=lambda: True,
        list_devices=_later("devices", "list_local_devices"),
        TF_ListPhysicalDevices=_later("devices", "list_physical_devices"),
        TF_NewServer=_later("server", "Server"),
        PyServer_New=_later("server", "Server"),
        TF_ServerStart=lambda server: server.start(),
        PyServer_Start=lambda server, status: server.start(),
        TF_ServerJoin=lambda server: server.join(),
        PyServer_Join=lambda server, status: server.join(),
        TF_ServerTarget=lambda server: server.target(),
        TF_ServerStop=lambda server: None,  # TensorFlow cannot stop a server either.
    )


def _patch_sessions(module: Any) -> None:
    from .session_api import relay_sessions

    relay_sessions(module)


def _patch_context(module: Any) -> None:
    """Outside eager execution, code asks the context in order to place a graph."""

    def outside_eager(name: str) -> Callable[..., Any]:
        own, engines = getattr(module.Context, name, None), _later("devices", name)

        def call(context: Any, *arguments: Any, **keywords: Any) -> Any:
            is_eager = getattr(context, "executing_eagerly", None) or context.in_eager_mode
            return (own if own and is_eager() else engines)(context, *arguments, **keywords)

        return call

    names = ("num_gpus", "devices", "list_logical_devices")
    _replace(module.Context, **{name: outside_eager(name) for name in names})


def _patch_eager(module: Any) -> None:
    if not hasattr(module, "enable_eager_execution"):  # It moved to another module in 1.5.
        return
    enable = module.enable_eager_execution

    @functools.wraps(enable)
    def enable_on_cpu_only(*arguments: Any, **keywords: Any) -> Any:
        if not hides_gpus():
            raise RuntimeError(NO_EAGER)
        tell_user("eager execution runs on the CPU, in TensorFlow 1 itself.")
        return enable(*arguments, **keywords)

    module.enable_eager_execution = enable_on_cpu_only


def _patch_loader(module: Any) -> None:
    load = module.load_op_library

    @functools.wraps(load)
    def load_or_explain(library_filename: str) -> Any:
        from tensorflow.python.framework.errors_impl import NotFoundError

        try:
            return load(library_filename)
        except NotFoundError as error:
            complaint = error.message.replace(str(library_filename), "").lower()
            if not any(word in complaint for word in CUDA_WORDS):
                raise
            raise NotFoundError(None, None, f"{error.message}\n{NO_CUDA_OPERATIONS}") from None

    module.load_op_library = load_or_explain


# By their names within tensorflow.python.
BY_MODULE: Dict[str, List[Callable[[Any], None]]] = {
    "pywrap_tensorflow": [_patch_library],
    "client.session": [_patch_sessions],
    "eager.context": [_patch_context, _patch_eager],
    "framework.ops": [_patch_eager],
    "framework.load_library": [_patch_loader],
}
