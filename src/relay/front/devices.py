"""Answers TensorFlow 1's questions about devices with the engine's devices."""

import sys
from typing import Any, List, Optional

from tensorflow.core.framework.device_attributes_pb2 import DeviceAttributes

from ..wire.channel import as_part
from .process import engine


def list_local_devices(session_config: Any = None) -> List[bytes]:
    config = session_config.SerializeToString() if session_config else b""
    return [part.tobytes() for part in engine().ask("list_local_devices", as_part(config))[1]]


def list_physical_devices() -> List[bytes]:
    return [name.encode() for name in engine().describe()["devices"]]


# The rest take the place of the eager context's methods.


def _devices_of(context: Any) -> List[Any]:
    config = context.config if hasattr(type(context), "config") else context._config
    return [DeviceAttributes.FromString(device) for device in list_local_devices(config)]


def _full_name(device: Any) -> str:
    return f"/job:localhost/replica:0/task:0{device.name}"


def num_gpus(context: Any) -> int:
    return sum(device.device_type == "GPU" for device in _devices_of(context))


def devices(context: Any) -> List[str]:
    return [_full_name(device) for device in _devices_of(context)]


def list_logical_devices(context: Any, device_type: Optional[str] = None) -> List[Any]:
    logical_device = sys.modules[type(context).__module__].LogicalDevice
    return [
        logical_device(_full_name(device), device.device_type)
        for device in _devices_of(context)
        if device_type in (None, device.device_type)
    ]
