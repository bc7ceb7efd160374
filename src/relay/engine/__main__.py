"""Starts the engine. Its one argument is the id of the program's process.

The relay's files are among the program's packages, which the engine must not see. So it loads
this one package by its path.
"""

import importlib
import importlib.util
import os
import sys

PACKAGE = "_envfix_relay"


def load_package() -> None:
    folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    spec = importlib.util.spec_from_file_location(PACKAGE, os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)


def main() -> None:
    program_pid = int(sys.argv[1])
    load_package()
    control = importlib.import_module(f"{PACKAGE}.wire.system").connect_to_parent(program_pid)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # TensorFlow 1 used neither TF32 nor oneDNN, and both change results.
    os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Keras would read the settings that the program's own Keras has saved.
    sys.modules["keras"] = None  # type: ignore[assignment]
    importlib.import_module(f"{PACKAGE}.engine.service").Service(control, program_pid).serve()
    os._exit(0)


if __name__ == "__main__":
    main()
