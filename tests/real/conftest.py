import shutil

import pytest
from support import real
from support.paths import RELEASE
from support.server import Server
from support.user import User

CARD = ["--gpu", "7.5"]


@pytest.fixture(scope="module")
def install(tmp_path_factory, dead_end):
    """Installs a real stack from a loopback mirror, with the file that is shipped."""
    folder = tmp_path_factory.mktemp("real")
    owner = User(folder, dead_end, RELEASE)

    def install(spec, *options):
        real.gather(spec, *CARD)
        with Server(real.MIRROR) as server:
            command = ["install", spec, "--mirror", server.url, "--json", *CARD, *options]
            return owner.envfix(*command, env=real.ON_CPU).json

    install.home = owner.data
    yield install
    shutil.rmtree(folder)


@pytest.fixture
def user(user, install):
    user.program = RELEASE
    user.env["ENVFIX_HOME"] = install.home
    return user


@pytest.fixture
def tiny_user(tmp_path, dead_end):
    """Has a home of their own, for the tiny stack. Their programs may ask only loopback."""
    dead_end.requests.clear()
    yield User(tmp_path, dead_end)
    assert dead_end.requests == []
