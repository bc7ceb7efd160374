"""Prints the GPU kernels that this TensorFlow has: for each operation, each kernel's types."""

import collections
import contextlib
import json
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import kernels

if tf.__version__.startswith("1."):
    for library in Path(tf.contrib.__file__).parent.rglob("_*.so"):
        with contextlib.suppress(tf.errors.OpError):
            tf.load_op_library(str(library))

found = collections.defaultdict(list)
for kernel in kernels.get_all_registered_kernels().kernel:
    if kernel.device_type in ("GPU", "DEFAULT"):
        found[kernel.op].append({c.name: c.allowed_values.list.type[:] for c in kernel.constraint})
print(json.dumps(found))
