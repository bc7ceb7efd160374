"""The "tensorflow" probe, which follows the protocol in worker.h.

It runs in the environment's own Python, from 3.6 on, with TensorFlow 1.x or 2.x. It uses graphs and
sessions, which both have, because only they can tell where each operation really ran.

A kernel is built in, generated at its first use, or compiled by XLA. Each kind can fail alone, so
each has a step of its own.

Under the relay the sessions run in the engine, so the kernels, the libraries and the card are that
process's. The engine starts with the first request, and so sees the variables that it has set.
"""

import ctypes
import importlib
import importlib.util
import json
import os
import re
import sys
import traceback
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

STEPS = 5
LEARNING_RATE = 0.1
LAYERS = ("first", "second", "dense")
# Of the largest value. Ampere and later may round to TF32, and the errors add up over the steps.
TOLERANCE = 0.02
# From here on, Keras's optimizers compile with XLA unasked, so training needs ptxas and libdevice.
# Earlier releases generate kernels only for remainders and for rare types.
FIRST_TO_COMPILE = (2, 11)
GROWTH = "TF_FORCE_GPU_ALLOW_GROWTH"
FIRST_GROWTH_VARIABLE = (1, 12)
CUDA_LIBRARY = re.compile("(lib|nv)?cu(da|dnn|blas|fft|rand|solver|sparse)", re.IGNORECASE)
CONVOLUTIONS = {"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"}
# Under auto-clustering, these take their place.
XLA_CLUSTERS = {"_XlaRun", "XlaLaunch"}
XLA_CALLS = {"PartitionedCall"}
REWRITER_OFF = 2
# The engine's version, where the environment must be relayed.
ENGINE = os.environ.pop("ENVFIX_PROBE_ENGINE", "")
PROCESS_QUERY_AND_READ = 0x410


class CheckError(Exception):
    def __init__(self, call: str, text: str) -> None:
        super().__init__(text)
        self.call = call


def emit(event: str, **fields: object) -> None:
    print("@envfix " + json.dumps(dict(fields, event=event)), flush=True)


def emit_kernels_step(kind: str, device: str) -> None:
    kernels = None if device == "CPU" else kind
    emit("step", name=f"running {kind} kernels on the {device}", kernels=kernels)


def release_of(version: str) -> Tuple[int, ...]:
    return tuple(int(field) for field in version.split(".")[:2])


def engine_pid() -> Optional[int]:
    return importlib.import_module("_envfix_relay.front.process").engine().pid if ENGINE else None


def loaded_on_windows(pid: int) -> Set[str]:
    system: Any = vars(ctypes)["windll"].kernel32
    modules = (ctypes.c_void_p * 4096)()
    size = ctypes.c_uint32()
    process = ctypes.c_void_p(system.OpenProcess(PROCESS_QUERY_AND_READ, False, pid))
    system.K32EnumProcessModules(process, modules, ctypes.sizeof(modules), ctypes.byref(size))
    name = ctypes.create_unicode_buffer(4096)
    return {
        name.value.replace("\\", "/")
        for module in modules
        if module
        and system.K32GetModuleFileNameExW(process, ctypes.c_void_p(module), name, len(name))
    }


def loaded_on_linux(pid: Optional[int]) -> Set[str]:
    try:
        with open(f"/proc/{pid or 'self'}/maps", "rb") as maps:
            return {line.split(None, 5)[-1].strip().decode("utf-8", "replace") for line in maps}
    except OSError:
        return set()


def cuda_libraries(pid: Optional[int] = None) -> List[str]:
    """Of that process, or else of this one."""
    paths = loaded_on_windows(pid or os.getpid()) if os.name == "nt" else loaded_on_linux(pid)
    return sorted(path for path in paths if CUDA_LIBRARY.match(os.path.basename(path)))


def check_engines_card(cuda: Any, device: ctypes.c_int) -> None:
    """The engine knows its card only by the address on the bus."""
    address = ctypes.create_string_buffer(64)
    cuda.cuDeviceGetPCIBusId(address, len(address), device)
    expected = address.value.decode().lower()
    devices = importlib.import_module("tensorflow.python.client.device_lib").list_local_devices()
    cards = [each.physical_device_desc for each in devices if each.device_type == "GPU"]
    if not cards or expected not in cards[0].lower():
        raise CheckError("card", f"the engine trained on {cards[:1]}, and not on {expected}")


def gpu_uuid() -> Optional[str]:
    """Of this process's first card, as cuda_computing_uuid in host/cuda.h gives it."""
    cuda = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    device = ctypes.c_int()
    uuid = ctypes.create_string_buffer(16)
    if cuda.cuInit(0) or cuda.cuDeviceGet(ctypes.byref(device), 0):
        raise CheckError("placement", "the driver shows this process no GPU")
    if ENGINE:
        check_engines_card(cuda, device)
    for call in ("cuDeviceGetUuid_v2", "cuDeviceGetUuid"):
        if hasattr(cuda, call) and getattr(cuda, call)(uuid, device) == 0:
            digits = uuid.raw.hex()
            return "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])
    return None


def outsider(error: BaseException) -> Optional[str]:
    """The last file in the traceback that is from the user's own site, or from PYTHONPATH."""
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    folders.append(getattr(sys.modules.get("site"), "USER_SITE", None) or "")
    outside = tuple(os.path.join(os.path.abspath(folder), "") for folder in folders if folder)
    inside = (os.path.join(sys.prefix, ""), os.path.join(sys.base_prefix, ""))
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    found = [file for file in files if file.startswith(outside) and not file.startswith(inside)]
    return found[-1] if found else None


def check_placement(nodes: List[Any], watched: Set[str], device: str) -> None:
    # Builds with oneDNN rename their CPU operations, as in _MklNativeConv2D.
    places = {node.device for node in nodes if node.op.endswith((*watched, *XLA_CLUSTERS))}
    if not places or not all(f"{device}:0" in place.upper() for place in places):
        raise CheckError("placement", f"{min(watched)} ran on {sorted(places)}, not {device}")


def compare(subject: str, got: Any, expected: Any) -> None:
    error = abs(got - expected).max() / abs(expected).max()
    if not error <= TOLERANCE:
        raise CheckError("compare", f"{subject} differ by {error:.1%}")


class Trainer:
    def __init__(self) -> None:
        self.tf: Any = importlib.import_module("tensorflow")
        if getattr(self.tf, "__file__", None) is None and not hasattr(self.tf, "__version__"):
            raise ImportError("TensorFlow has files missing: it imports as an empty package")
        self.np: Any = importlib.import_module("numpy")
        if ENGINE and "_envfix_relay" not in sys.modules:
            raise CheckError("relay", "Python has started without the relay")
        self.version = release_of(self.tf.__version__)
        self.kernels_version = release_of(ENGINE) if ENGINE else self.version
        self.v1: Any = self.tf.compat.v1 if self.version >= (1, 13) else self.tf
        reads_variable = self.kernels_version >= FIRST_GROWTH_VARIABLE
        self.grows = reads_variable and os.environ.get(GROWTH) == "true"

    def data(self) -> Dict[str, Any]:
        random = self.np.random.RandomState(1)
        shapes_and_limits = {
            "images": ((8, 12, 12, 3), 1.0),
            "targets": ((8, 10), 1.0),
            "first": ((3, 3, 3, 8), 0.3),
            "second": ((3, 3, 8, 8), 0.2),
            "dense": ((12 * 12 * 8, 10), 0.05),
        }
        return {
            name: random.uniform(-limit, limit, shape).astype("float32")
            for name, (shape, limit) in sorted(shapes_and_limits.items())
        }

    def descend(self, adapt: Callable[[Any], Any], images: Any, targets: Any, *weights: Any) -> Any:
        """One step of a CNN, as the loss and the new weights. tanh keeps it free of kinks.

        Every kernel here is built in. The convolutions and the mean come from nvcc. In later
        releases the cast, tanh and the arithmetic come from MLIR, with PTX of their own.
        """
        v1 = self.v1
        maps = v1.cast(images, "float32")
        for filters in weights[:2]:
            maps = v1.tanh(v1.nn.conv2d(maps, filters, [1, 1, 1, 1], "SAME") + 0.1)
        errors = v1.matmul(v1.reshape(maps, [8, -1]), weights[2]) - targets
        loss = v1.reduce_mean(errors * errors)
        changes = [LEARNING_RATE * adapt(each) for each in v1.gradients(loss, list(weights))]
        return [loss] + [weight - changes[i] for i, weight in enumerate(weights)]

    def descend_plainly(self, *inputs: Any) -> Any:
        return self.descend(lambda gradient: gradient, *inputs)

    def descend_like_adam(self, *inputs: Any) -> Any:
        """XLA needs libdevice for the power and the root, and for nothing else here."""
        v1 = self.v1
        return self.descend(lambda g: (1 - v1.pow(0.2, g + 1)) * g / v1.sqrt(g * g + 1), *inputs)

    def session(self, graph: Any) -> Any:
        config = self.v1.ConfigProto(allow_soft_placement=False)
        config.gpu_options.allow_growth = self.grows
        # It would turn x * x into Square, which is a generated kernel.
        config.graph_options.rewrite_options.arithmetic_optimization = REWRITER_OFF
        return self.v1.Session(graph=graph, config=config)

    def run(self, session: Any, outputs: Any, feed: Dict[Any, Any]) -> Tuple[Any, List[Any]]:
        """The values, and the operations as they ran."""
        placement = self.v1.RunMetadata()
        options = self.v1.RunOptions(output_partition_graphs=True)
        values = session.run(outputs, feed, options, placement)
        return values, [node for graph in placement.partition_graphs for node in graph.node]

    def train(
        self, device: str, step: Callable[..., Any], watched: Set[str]
    ) -> Tuple[List[float], List[Any]]:
        v1 = self.v1
        data = self.data()
        values = [data["images"].astype("float16"), data["targets"]]
        first_weight = len(values)
        values += [data[name] for name in LAYERS]
        graph = v1.Graph()
        with graph.as_default(), v1.device(f"/device:{device}:0"):
            inputs = [v1.placeholder(value.dtype, value.shape) for value in values]
            outputs = step(*inputs)
        losses = []
        with self.session(graph) as session:
            for _ in range(STEPS):
                feed = {tensor: values[i] for i, tensor in enumerate(inputs)}
                (loss, *values[first_weight:]), nodes = self.run(session, outputs, feed)
                losses.append(float(loss))
        check_placement(nodes, watched, device)
        return losses, values[first_weight:]

    def check_training(self, device: str, kind: str) -> List[float]:
        """Compares what the weights learnt: their values would hide a wrong, small gradient."""
        step = self.descend_like_adam if kind == "XLA" else self.descend_plainly
        emit("step", name="training the reference on the CPU")
        cpu_losses, cpu_weights = self.train("CPU", step, CONVOLUTIONS)
        emit_kernels_step(kind, device)
        if kind == "XLA":
            compiled = self.tf.function(step, jit_compile=True, autograph=False)
            losses, weights = self.train(device, compiled, XLA_CALLS)
        else:
            losses, weights = self.train(device, step, CONVOLUTIONS)
        compare("the losses and the CPU's", self.np.array(losses), self.np.array(cpu_losses))
        data = self.data()
        for i, name in enumerate(LAYERS):
            start = data[name]
            compare(f"the {name} layer and the CPU's", weights[i] - start, cpu_weights[i] - start)
        if not losses[-1] < losses[0]:
            raise CheckError("compare", f"the loss did not fall: {losses}")
        return losses

    def check_generated(self, device: str) -> None:
        """FloorMod is generated in every release that gets here, and the others from 2.14.

        The operands are fed, so that nothing can fold them away.
        """
        v1, np = self.v1, self.np
        emit_kernels_step("generated", device)
        values = np.linspace(0.1, 2.9, 8, dtype="float32")
        graph = v1.Graph()
        with graph.as_default(), v1.device(f"/device:{device}:0"):
            x = v1.placeholder(values.dtype, values.shape)
            cases = {
                "FloorMod": (v1.floormod(x, 0.75), values % 0.75),
                "Pow": (v1.pow(0.9, x), 0.9**values),
                "Relu": (v1.nn.relu(x - 1), np.maximum(values - 1, 0)),
            }
        with self.session(graph) as session:
            for name, (output, expected) in cases.items():
                got, nodes = self.run(session, output, {x: values})
                check_placement(nodes, {name}, device)
                compare(f"{name}'s values and numpy's", got, expected)

    def check(self, device: str) -> str:
        if device == "GPU" and not self.tf.test.is_built_with_cuda():
            raise CheckError("build", f"TensorFlow {self.tf.__version__} was built without CUDA")
        losses = self.check_training(device, "built-in")
        summary = f"loss {losses[0]:.3f} to {losses[-1]:.3f}"
        if self.kernels_version >= FIRST_TO_COMPILE:
            self.check_generated(device)
        if self.version < FIRST_TO_COMPILE:
            return f"{summary}, relayed to TensorFlow {ENGINE}" if ENGINE else summary
        self.check_training(device, "XLA")
        return summary + ", also under XLA"


def report_failure(call: str, error: BaseException) -> None:
    traceback.print_exc()
    if isinstance(error, CheckError):
        emit("failure", call=error.call, code=0, text=str(error))
    else:
        text = f"{type(error).__name__}: {error}"
        emit("failure", call=call, code=0, text=text, outsider=outsider(error))


def main() -> None:
    emit("step", name="importing TensorFlow")
    if importlib.util.find_spec("tensorflow") is None:
        emit("failure", call="find", code=0, text="TensorFlow is not installed")
        return
    try:
        trainer = Trainer()
    except Exception as error:
        report_failure("import", error)
        return
    emit("ready", version=trainer.tf.__version__, grows=trainer.grows, libraries=cuda_libraries())

    for line in sys.stdin:
        device, *options = line.split()
        if "growth" in options:
            os.environ[GROWTH] = "true"
            trainer.grows = True
        try:
            text = trainer.check(device)
            emit("step", name="asking which card it was")
            uuid = gpu_uuid() if device == "GPU" else None
            engine = engine_pid()
            emit("passed", text=text, uuid=uuid, engine=engine, libraries=cuda_libraries(engine))
        except Exception as error:
            report_failure("train", error)


if __name__ == "__main__":
    main()
    emit("done")
