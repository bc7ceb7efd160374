import os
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
def environment(tmp_path_factory, dead_end):
    """Gives the real, relayed environment of a release. All workers share them."""
    owner = User(tmp_path_factory.mktemp("relay"), dead_end, RELEASE)
    owner.env |= real.ON_CPU | {"ENVFIX_HOME": tmp_path_factory.getbasetemp().parent / "relay"}

    @cache
    def environment(release, engine="2.21"):
        if trial := os.environ.get("TRIAL"):
            return Environment(owner, f"{trial}{release[2:]}" + "e10" * (engine == "2.10"))
        stack = (f"tf{release}", "--build", "relay", *(BLACKWELL if engine == "2.21" else MAXWELL))
        real.gather(*stack)
        options = ["--offline", "--mirror", real.MIRROR, "--no-verify", "--json"]
        result = owner.envfix("install", *stack, "-n", f"tf{release}-on-{engine}", *options)
        return Environment(owner, result.json["prefix"])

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
