"""What ran on the GPU in 1.15 has a GPU kernel in the engine, by both real registries."""

import itertools
from pathlib import Path

import pytest

HERE = Path(__file__).parent

# docs/relay.md says what becomes of these.
REWRITTEN = """BytesInUse BytesLimit ImageProjectiveTransform MaxBytesInUse ZeroInitializer
    ZeroVarInitializer"""
ON_THE_CPU = """AdjustHsvInYiq CompareAndBitpack GatherTree ReduceSliceMax ReduceSliceMin
    ReduceSliceProd ReduceSliceSum Resampler ResamplerGrad"""
TENSOR_RT = """CreateTRTResourceHandle GetCalibrationDataOp InitializeTRTResource
    SerializeTRTResource TRTEngineOp"""


@pytest.fixture(scope="module")
def old_kernels(owner, install):
    python = Path(install("gpu-build", "tf1.15", "--gpu", "7.5"), "bin/python")
    return owner.run(python, HERE / "gpu_kernels.py").json


def lost_operations(old, new):
    """Those that lack a kernel for any one of their old combinations of types."""

    def has(operation, types):
        return any(
            all(types[name] in allowed for name, allowed in kernel.items() if name in types)
            for kernel in new.get(operation, [])
        )

    return {
        operation
        for operation, kernels in old.items()
        for kernel in kernels
        for types in itertools.product(*kernel.values())
        if not has(operation, dict(zip(kernel, types, strict=True)))
    }


@pytest.mark.parametrize("engine", ["2.21", "2.10"])
def test_the_engine_has_the_gpu_kernels_of_1_15(environment, owner, old_kernels, engine):
    kernels = owner.run(environment("1.15", engine).engine_python, HERE / "gpu_kernels.py").json
    lost = lost_operations(old_kernels, kernels)
    assert lost - set(TENSOR_RT.split()) == set(f"{REWRITTEN} {ON_THE_CPU}".split())
    assert "ImageProjectiveTransformV2" in kernels

    lines = (HERE / "operations.txt").read_text().splitlines()
    used = {word for line in lines if not line.startswith("#") for word in line.split()}
    assert len(used & old_kernels.keys()) > 100
    assert not used & lost
