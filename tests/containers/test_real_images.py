"""Generated Dockerfiles, built from the real archives."""

import shutil
from pathlib import Path

import pytest
from support import real
from support.containers import BASE, SIMULATED_CARD
from support.server import Server
from support.stack_checks import LIBRARIES


@pytest.fixture(scope="module", params=["tf1.15", "tf2.19"])
def stack(request, builder):
    name = request.param
    real.gather(name, "--gpu", "7.5")
    with Server(real.MIRROR) as server:
        builder.build(builder.envfix("dockerfile", name, "--gpu", "7.5").out, name, server.url)
    yield name
    builder.buildah("rmi", name)


def test_tensorflow_trains_on_the_cpu(builder, stack):
    result = builder.inside(stack, "python", "/project/tests/real/train.py", env=real.ON_CPU)
    assert result.out.endswith("trained and reloaded\n")


def test_with_a_driver_it_loads_cuda_from_the_image(builder, stack):
    seen = builder.inside(stack, "python", "/project/tests/real/loaded.py", env=SIMULATED_CARD).json
    paths = [Path(path) for path in seen["libraries"]]
    assert (seen["gpus"], seen["growth"]) == (1, "true")
    assert [path.name for path in paths if not path.is_relative_to("/opt")] == ["libcuda.so.1"]
    assert {path.name.split(".")[0] for path in paths} >= LIBRARIES
    builder.inside(stack, "test", "-s", "/opt/env/nvvm/libdevice/libdevice.10.bc")
    if stack != "tf1.15":
        builder.inside(stack, "ptxas", "--version")


def packages(prefix):
    records = [*prefix.glob("conda-meta/*.json"), *prefix.glob("lib/*/site-packages/*-info")]
    return {path.name for path in records}


def size(builder, folder):
    return int(builder.run(shutil.which("du"), "-sb", folder).out.split()[0])


def test_it_has_the_packages_of_an_install_and_little_more(builder, stack):
    builder.envfix("install", stack, "--gpu", "7.5", "--no-verify", "--mirror", real.MIRROR)
    prefix = builder.prefix(stack)
    with builder.files_of(stack) as image, builder.files_of(BASE) as base:
        assert packages(image / "opt/env") == packages(prefix)
        assert len(packages(prefix)) > 40
        share = size(builder, image) / (size(builder, base) + size(builder, prefix))
    print(f"{stack}: the image is {share:.3f} of its base plus the prefix")
    assert share <= 1.1
    shutil.rmtree(builder.data)
