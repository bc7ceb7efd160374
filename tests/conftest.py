import ctypes.util
import signal

import pytest

pytest_plugins = ["tiers"]
pytest.register_assert_rewrite("support")

from support import first_release  # noqa: E402
from support.large import Large  # noqa: E402
from support.server import Server  # noqa: E402
from support.tiny import TinyStack  # noqa: E402
from support.user import User  # noqa: E402

# A background job ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def dead_end(tmp_path_factory):
    """The proxy for every address but loopback. It records each request, and refuses it."""
    with Server(tmp_path_factory.mktemp("nothing")) as proxy:
        yield proxy


@pytest.fixture
def user(tmp_path, dead_end):
    dead_end.requests.clear()
    return User(tmp_path, dead_end)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, dead_end):
    stack = TinyStack(tmp_path_factory.mktemp("tiny"))
    options = ["--matrices", stack.matrices, "--offline", "--from", stack.archives]
    maker = User(tmp_path_factory.mktemp("maker"), dead_end)
    maker.envfix("mirror", "tf1.15", "-o", stack.mirror, *options)
    return stack


@pytest.fixture
def mirror(tiny):
    with Server(tiny.mirror) as server:
        yield server


@pytest.fixture
def large(user, tiny, tmp_path):
    (tmp_path / "mirror").mkdir()
    with Server(tmp_path / "mirror") as server:
        yield Large(user, tiny, server)


@pytest.fixture
def prefix(user, tiny):
    """The tiny stack, installed as the user's tf1.15."""
    tiny.install_offline(user)
    return user.prefix()


@pytest.fixture
def no_real_gpu(user):
    """Hides this machine's own driver, if it has one, behind files that cannot be loaded."""
    if ctypes.util.find_library("nvidia-ml"):
        for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
            user.env.setdefault("LD_LIBRARY_PATH", user.write(f".no driver/{name}", "").parent)


@pytest.fixture(params=["new", "imitated", pytest.param("released", marks=pytest.mark.slow)])
def install_as_any_release(request, user, tiny):
    """Installs the tiny stack as this release does, or as the first one did."""

    def install(name="tf1.15"):
        own = user.program
        if request.param == "released":
            user.program = first_release.program()
        tiny.install_offline(user, "-n", name)
        user.program = own
        if request.param == "imitated":
            first_release.imitate(user, user.prefix(name))
        return user.prefix(name)

    return install
