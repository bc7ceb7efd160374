"""A stand-in for TensorFlow 1.15 that treats the simulated card's memory as the real one does.

Its first GPU session takes all but a reserve, unless growth is on, and nothing gives that back. It
learns nothing: each step shrinks the weights and the loss by a fixed share. The real TensorFlow
covers the probe's arithmetic. SIM_TENSORFLOW names a fault: cpu-build, cpu-fallback, wrong, nan,
leak, fraction (a memory fraction of 0.95), no-libdevice or no-ptxas. With those last two it calls
itself 2.15, which has XLA. SIM_LOG is a line for it to log and recover from.

SIM_RELEASE is another version for it to be. It then has a Keras that computes nothing, and leaves a
file in the driver's cache for each thing that it ran, but only if the process ends by itself.
SIM_KERNELS is SUBJECT=FAULT. The subject is built-in, generated, XLA, exit, or a name in the API
such as LSTM. The fault is error, abort, hang, wrong, cpu (it runs there) or absent (from Keras).
"""

import atexit
import contextlib
import ctypes
import operator
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

MIB = 1 << 20
MODEL_BYTES = 64 * MIB
FAULT = os.environ.get("SIM_TENSORFLOW")
RELEASE = os.environ.get("SIM_RELEASE")
BAD_KERNELS, _, KERNEL_FAULT = os.environ.get("SIM_KERNELS", "").partition("=")
GENERATED = {"FloorMod", "Pow", "Relu", "Sqrt", "Square"}
ERRORS = {
    "built-in": "'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'",
    "generated": "JIT compilation failed.",
    "XLA": "libdevice not found at ./libdevice.10.bc",
    "other": "no kernel image is available for execution",
}

__version__ = RELEASE or ("2.15.1" if FAULT in ("no-libdevice", "no-ptxas") else "1.15.5")

compat = SimpleNamespace(v1=sys.modules[__name__])
test = SimpleNamespace(is_built_with_cuda=lambda: FAULT != "cpu-build")
RunOptions = RunMetadata = SimpleNamespace
_state = SimpleNamespace(device=None, cuda=None, has_cudnn=False, launched=set(), is_nan=False)


class UnknownError(Exception):
    pass


errors = SimpleNamespace(OpError=UnknownError)


def _launch(subject):
    """Returns the fault that is left for the caller to show, or None."""
    _state.launched.add(subject)
    fault = KERNEL_FAULT if subject == BAD_KERNELS else None
    if fault == "error":
        raise UnknownError(ERRORS.get(subject, ERRORS["other"]))
    if fault == "absent":
        raise AttributeError(f"Keras has no {subject}")
    if fault == "abort":
        print("LLVM ERROR: PTX version 8.5 does not support target 'sm_100a'.", file=sys.stderr)
        os.abort()
    while fault == "hang":
        time.sleep(1)
    return fault


@atexit.register
def _write_cache():
    if BAD_KERNELS == "exit":
        _launch("exit")
    if RELEASE and _state.launched and os.environ.get("CUDA_CACHE_DISABLE") != "1":
        folder = Path(os.environ.get("CUDA_CACHE_PATH") or Path.home() / ".nv/ComputeCache")
        folder.mkdir(parents=True, exist_ok=True)
        for subject in _state.launched:
            (folder / subject).write_bytes(bytes(1000))


class Anything(contextlib.nullcontext):
    """The rest of the API. Calling a name launches its kernels."""

    def __init__(self, name):
        super().__init__(self)
        self.name = name

    def __getattr__(self, name):
        return Anything(name)

    def __call__(self, *arguments, **options):
        _state.is_nan |= _launch(self.name) == "wrong"
        return self

    def __float__(self):
        return float("nan") if _state.is_nan else 1.0

    def _same(self, other):
        return self

    __getitem__ = __add__ = __mul__ = __gt__ = _same


def __getattr__(name):
    if not RELEASE or name.startswith("_"):
        raise AttributeError(name)
    return Anything(name)


class Tensor:
    """Knows the operations that it was made from. Only element-wise ones can give a value."""

    def __init__(self, name, operands, compute=None):
        self.operands, self.compute, self.is_compiled = operands, compute, False
        earlier = [each.operations for each in operands if isinstance(each, Tensor)]
        self.operations = {name}.union(*earlier)

    def value(self, feed):
        if self in feed:
            return feed[self]
        return self.compute(*(x.value(feed) if isinstance(x, Tensor) else x for x in self.operands))


def _operation(name, compute=None):
    return lambda *operands: Tensor(name, operands, compute)


Tensor.__add__ = _operation("AddV2")
Tensor.__sub__ = _operation("Sub", operator.sub)
Tensor.__rsub__ = _operation("Sub")
Tensor.__mul__ = Tensor.__rmul__ = _operation("Mul")
Tensor.__truediv__ = _operation("RealDiv")
placeholder, cast, tanh, matmul, reshape, reduce_mean, sqrt = map(
    _operation, ["Placeholder", "Cast", "Tanh", "MatMul", "Reshape", "Mean", "Sqrt"]
)
pow = _operation("Pow", operator.pow)
floormod = _operation("FloorMod", operator.mod)
nn = Anything("nn")
nn.conv2d = _operation("Conv2D")
nn.relu = _operation("Relu", lambda x: x.clip(0))


def gradients(loss, weights):
    return [Tensor("Conv2DBackpropFilter", [loss]) for _ in weights]


def function(body, autograph, jit_compile=False):
    def compiled(*inputs):
        outputs = body(*inputs)
        outputs[0].is_compiled = True
        return outputs

    return compiled if jit_compile else body


def _compile(operations):
    if FAULT == "no-ptxas":
        raise UnknownError("No PTX compilation provider is available.")
    if FAULT == "no-libdevice" and operations & {"Pow", "Sqrt"}:
        raise UnknownError("libdevice not found at ./libdevice.10.bc")


class ConfigProto:
    def __init__(self, allow_soft_placement):
        assert not allow_soft_placement
        self.gpu_options = SimpleNamespace(allow_growth=False)
        self.graph_options = SimpleNamespace(rewrite_options=SimpleNamespace())


class Graph:
    as_default = contextlib.nullcontext


def device(name):
    _state.device = name
    return contextlib.nullcontext()


def _load(on_linux, on_windows):
    return ctypes.CDLL(on_windows, winmode=0) if os.name == "nt" else ctypes.CDLL(on_linux)


def _allocate(size):
    address = ctypes.c_void_p()
    if _state.cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)):
        raise UnknownError("failed to allocate: CUDA_ERROR_OUT_OF_MEMORY")


def _claim_memory(grows):
    _state.cuda = cuda = _load("libcuda.so.1", "nvcuda.dll")
    print(os.environ.get("SIM_LOG", ""), end="", file=sys.stderr, flush=True)
    status = cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
    if status:
        names = {46: "DEVICE_UNAVAILABLE", 101: "INVALID_DEVICE"}
        name = names.get(status, "OUT_OF_MEMORY")
        raise UnknownError(f"Failed to create session: CUDA_ERROR_{name}")
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    reserve = 225 * MIB if free.value < 2048 * MIB else max(300 * MIB, free.value // 20)
    greed = total.value * 95 // 100 if FAULT == "fraction" else free.value - reserve
    _allocate(MODEL_BYTES if grows else max(greed, MODEL_BYTES))


def _bus_address():
    address = ctypes.create_string_buffer(64)
    _state.cuda.cuDeviceGetPCIBusId(address, len(address), 0)
    return address.value.decode()


def _start_cudnn():
    if _load("libcudnn.so.7", "cudnn64_7.dll").cudnnCreate(ctypes.byref(ctypes.c_void_p())):
        print("Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR", file=sys.stderr)
        raise UnknownError("Failed to get convolution algorithm.")
    _state.has_cudnn = True


class Session(contextlib.nullcontext):
    def __init__(self, graph, config):
        super().__init__(self)
        self.device = "CPU:0" if FAULT == "cpu-fallback" else _state.device.replace("/device:", "")
        self.on_gpu = self.device == "GPU:0"
        self.loss = 1.0
        if self.on_gpu and not _state.cuda:
            variable = os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH")
            _claim_memory(variable == "true" or config.gpu_options.allow_growth)
        if self.on_gpu and FAULT == "leak":
            _allocate(8 * MIB)

    def _execute(self, outputs):
        """Returns the operations as the graph would list them, and their kernels' fault."""
        operations = set().union(*(output.operations for output in outputs))
        is_compiled = outputs[0].is_compiled
        kind = "XLA" if is_compiled else "generated" if operations & GENERATED else "built-in"
        if self.on_gpu and not _state.has_cudnn:
            _start_cudnn()
        if self.on_gpu and is_compiled:
            _compile(operations)
        if "--tf_xla_auto_jit" in os.environ.get("TF_XLA_FLAGS", ""):
            operations = {"_XlaRun"}
        fault = _launch(kind) if self.on_gpu else None
        return {"PartitionedCall"} if is_compiled else operations, fault

    def run(self, outputs, feed, options=None, placement=None):
        is_step = isinstance(outputs, list)
        operations, fault = self._execute(outputs if is_step else [outputs])
        place = "CPU:0" if fault == "cpu" else self.device
        if placement is not None:
            nodes = [SimpleNamespace(op=operation, device=place) for operation in operations]
            placement.partition_graphs = [SimpleNamespace(node=nodes)]
        shares = {"wrong": 0.8, "nan": float("nan")} if self.on_gpu else {}
        share = shares.get(fault or FAULT, 0.9)
        if not is_step:
            return outputs.value(feed) * share / 0.9
        self.loss *= 0.9
        weights = list(feed.values())[len(feed) - len(outputs) + 1 :]
        return [self.loss] + [each * share for each in weights]
