"""Imports each module that is named, and reports as it goes, so that a crash shows where it was."""

import importlib
import sys


def report(*words: str) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write("\t".join(("\nenvfix", *words)).encode(errors="replace") + b"\n")
    sys.stdout.flush()


for module in sys.argv[1:]:
    report(module, "Python ended while importing it")
    try:
        importlib.import_module(module)
    except BaseException as error:
        report(module, " ".join(f"{type(error).__name__}: {error}".split())[:300])
    else:
        report(module)
