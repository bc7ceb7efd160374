"""Starts the real engine, but has it list two GPUs. Their description tells whether TF32 is on.

Usage: engine_with_gpus.py PROGRAM PID
"""

import importlib
import runpy
import sys

import tensorflow as tf
from tensorflow.core.framework.device_attributes_pb2 import DeviceAttributes

program = runpy.run_path(sys.argv.pop(1))
program["load_package"]()
service = importlib.import_module("_envfix_relay.engine.service")
list_local_devices, session_devices = service.device_lib.list_local_devices, service.Session.devices
NAMES = ["/device:GPU:0", "/device:GPU:1"]


def with_local_gpus(config):
    text = f"TF32: {tf.config.experimental.tensor_float_32_execution_enabled()}"
    gpus = [DeviceAttributes(name=n, device_type="GPU", physical_device_desc=text) for n in NAMES]
    return list_local_devices(config) + gpus


def with_session_gpus(session):
    gpus = [(f"/job:localhost/replica:0/task:0{name}", "GPU", 1 << 30, 1) for name in NAMES]
    return session_devices(session) + gpus


service.device_lib.list_local_devices, service.Session.devices = with_local_gpus, with_session_gpus
program["main"]()
