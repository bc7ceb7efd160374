"""A stand-in for the relay, around the stand-in for TensorFlow. It goes over the real one's files.

All that touches the simulated card happens in a child, which starts as the real engine does.
SIM_ENGINE_BUS is the address of another card, for the engine to say that it used.
"""

import functools
import os
import sys
from types import SimpleNamespace

from .front.process import engine


def call(name, *arguments):
    return engine().call(name, *arguments)


def claim_memory(grows):
    call("_claim_memory", grows)
    sys.modules["tensorflow"]._state.cuda = True


def start_cudnn():
    call("_start_cudnn")
    sys.modules["tensorflow"]._state.has_cudnn = True


def list_local_devices():
    address = os.environ.get("SIM_ENGINE_BUS") or call("_bus_address")
    return [SimpleNamespace(device_type="GPU", physical_device_desc=f"pci bus id: {address}")]


class Relay:
    def __init__(self, engine_python):
        engine.python = engine_python

    def patches_for(self, name):
        return [self.patch] if name == "tensorflow" else []

    def patch(self, tf):
        tf.test.is_built_with_cuda = lambda: True
        tf._claim_memory, tf._start_cudnn = claim_memory, start_cudnn
        tf._allocate = functools.partial(call, "_allocate")
        tf._launch = functools.partial(call, "_launch")
        devices = SimpleNamespace(list_local_devices=list_local_devices)
        sys.modules["tensorflow.python.client.device_lib"] = devices
