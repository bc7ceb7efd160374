"""The other end of relay.py. The functions that it runs may call `report` and `failure`."""

import builtins
import json
import linecache
import os
import sys
import traceback

import numpy as np
import tensorflow as tf

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def as_json(value):
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, complex):
        return [value.real, value.imag]
    return value.tolist()


def report(value):
    print(json.dumps({"value": value}, default=as_json), file=replies, flush=True)


def failure(function, *arguments, **keywords):
    """The class and the message of the error that the call must raise."""
    try:
        function(*arguments, **keywords)
    except Exception as error:
        return [type(error).__name__, getattr(error, "message", str(error))]
    raise AssertionError("it did not fail")


builtins.report, builtins.failure = report, failure
home = os.getcwd()
for line in sys.stdin:
    os.chdir(home)
    source, name, arguments = json.loads(line)
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    names = {"__name__": "program"}
    try:
        exec(compile(source, name, "exec"), names)
        with tf.Graph().as_default():
            tf.set_random_seed(1)
            np.random.seed(1)
            report(names[name](tf, np, *arguments))
    except BaseException:
        print(json.dumps({"traceback": traceback.format_exc()}), file=replies, flush=True)
