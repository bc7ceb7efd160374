import fcntl
from functools import cache

import pytest
from support import real
from support.paths import RELEASE
from support.relay import Environment
from support.user import User

# 2.21 is the engine for the first card, and 2.10 for the second.
BLACKWELL = ("--gpu", "RTX 5090", "--driver", "580.65")
MAXWELL = ("--gpu", "5.2")


@pytest.fixture(scope="session")
def owner(tmp_path_factory, dead_end):
    """All of pytest's workers share this user's store and environments."""
    owner = User(tmp_path_factory.mktemp("relay"), dead_end, RELEASE)
    owner.env |= real.ON_CPU | {"ENVFIX_HOME": tmp_path_factory.getbasetemp().parent / "relay"}
    owner.env["no_proxy"] += ",localhost"  # for tf.train.Server
    return owner


@pytest.fixture(scope="session")
def install(owner):
    @cache
    def install(name, *stack):
        options = ["--offline", "--mirror", real.MIRROR, "--no-verify", "--json"]
        with open(owner.env["ENVFIX_HOME"].with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            real.gather(*stack)
            return owner.envfix("install", *stack, "-n", name, *options).json["prefix"]

    return install


@pytest.fixture(scope="session")
def environment(owner, install):
    """Gives the real, relayed environment of a release."""

    def environment(release, engine="2.21"):
        card = BLACKWELL if engine == "2.21" else MAXWELL
        name = f"tf{release}-on-{engine}"
        return Environment(owner, install(name, f"tf{release}", "--build", "relay", *card))

    return environment


@pytest.fixture(scope="module")
def tf15(environment):
    """1.15, with an interpreter of each kind that the module's tests share."""
    with environment("1.15").running() as running:
        yield running


@pytest.fixture(scope="module", params=["1.4", "1.8", "1.12", "1.15", "1.15 on 2.10"])
def tf1(request, environment):
    """As tf15, for releases that differ in how they reach a session, and for the other engine."""
    with environment(*request.param.split(" on ")).running() as running:
        yield running
