import pytest
from support.index import Index, Project


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "index") as index:
        index.add("frame", "1.0", "2020-01-10", "engine>=1")
        index.add("frame", "2.0", "2022-01-10", "engine>=2")
        index.add("engine", "1.0", "2019-12-01")
        index.add("engine", "2.0", "2021-12-01")
        index.add("engine", "3.0", "2024-12-01")
        index.add("ruler", "1.0", "2019-01-01")
        yield index


@pytest.fixture
def project(user, tiny, index):
    return Project(user, tiny, index)
