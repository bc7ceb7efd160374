import copy

import pytest
from support import first_release
from support.archives import wheel
from support.foreign import Foreign, tensorflow_files


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The first release's docs, matrices and test data."""
    wanted = ["README.md", "docs", "matrices", "tests/logs", "tests/support"]
    return first_release.extract(tmp_path_factory.mktemp("source"), *wanted)


@pytest.fixture(scope="session")
def old_tiny(source):
    return first_release.tiny_module(source)


@pytest.fixture(scope="session")
def tiny(old_tiny, tmp_path_factory):
    """The tiny stack, with locks and parts as the first release wrote them."""
    return old_tiny.TinyStack(tmp_path_factory.mktemp("old-tiny"))


@pytest.fixture
def old(user):
    """The same user, with the same home and cards, who runs the first release."""
    earlier = copy.copy(user)
    earlier.program = first_release.program()
    return earlier


@pytest.fixture
def make_broken():
    """Makes a user's own environment with no CUDA, growth off, and too new a protobuf."""

    def make(user):
        foreign = Foreign(user).add("tensorflow-gpu", "1.15.5", tensorflow_files())
        foreign.add("protobuf", "4.24.4", {"protobuf/__init__.py": "", "protobuf/new/only.py": ""})
        wheel(foreign.wheels, "protobuf", "3.20.3", {"protobuf/__init__.py": ""})
        return foreign

    return make
