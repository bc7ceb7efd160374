import json
import os
import shutil

import pytest
from support import real
from support.archives import wheel
from support.containers import Builder
from support.paths import PORTABLE, ROOT
from support.server import Server
from support.tiny import STAND_IN, TOOLKIT
from support.user import User


@pytest.fixture(scope="module")
def builder(tmp_path_factory, dead_end):
    if os.geteuid():
        pytest.skip("these tests run buildah as root")
    builder = Builder(tmp_path_factory.mktemp("builder"), dead_end)
    yield builder
    builder.close()


class SmallStack:
    """Real Pythons and numpy, with stand-ins for the rest: tf1.14, tf1.15 and its relay."""

    def __init__(self, folder, tiny, maker):
        real.gather("tf1.15", "--gpu", "7.5")
        parts = json.loads((ROOT / "matrices/parts/linux-64.json").read_text())
        lock = json.loads((ROOT / "matrices/locks/tf1.15_linux-64_py3.7.json").read_text())
        numpy = next(file for file in lock["packages"] if file.startswith("numpy-"))
        self.tool = wheel(folder, "nvidia-tool", "1.0", {"nvidia/tool/notes.txt": "notes"})
        toolkit = {
            "packages": [tiny.toolkit, self.tool],
            "libraries": [f"lib/{name}" for name in TOOLKIT],
            "libdevice": "lib/libdevice.10.bc",
            "cudnn": {"7.6.5": {"packages": [tiny.cudnn], "libraries": ["lib/libcudnn.so.7"]}},
        }
        toolkits = {
            "10.0": toolkit,
            "12.5": toolkit | {"cudnn": {"9.3.0": toolkit["cudnn"]["7.6.5"]}},
        }
        documents = {"parts/linux-64.json": {"python": parts["python"], "cuda": toolkits}}
        for name, version in {
            "1.15-relay_linux-64_py3.7": "1.15.5",
            "2.21_linux-64_py3.10": "2.21.0",
        }.items():
            files = {"tensorflow/__init__.py": f"print('{version}')"}
            documents[f"locks/tf{name}.json"] = {
                "tensorflow": {"distribution": "tensorflow", "version": version},
                "packages": [wheel(folder, "tensorflow", version, files)],
            }
        for minor, version in {"1.14": "1.14.0", "1.15": "1.15.5"}.items():
            files = {"tensorflow/__init__.py": STAND_IN.read_text()}
            documents[f"locks/tf{minor}_linux-64_py3.7.json"] = {
                "tensorflow": {"distribution": "tensorflow-gpu", "version": version},
                "packages": [numpy, wheel(folder, "tensorflow-gpu", version, files)],
            }
        for name, content in documents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps({"format": 1} | content))
        self.options = ["--matrices", folder, "--gpu", "7.5"]
        self.mirror = folder / "mirror"
        places = [f"--from={place}" for place in (folder, tiny.archives, real.MIRROR)]
        self.gather = ["mirror", "-o", self.mirror, "--offline", *places, *self.options]
        maker.envfix(*self.gather, "1.14", "1.15")

    def publish(self, name, files):
        """Adds a package that no lock has."""
        folder = self.mirror / "pypi/simple" / name
        folder.mkdir()
        file = wheel(folder, name, "1.0", files)["file"]
        (folder / "index.html").write_text(f'<a href="{file}">{file}</a>')


@pytest.fixture(scope="session")
def small(tmp_path_factory, tiny, dead_end):
    maker = User(tmp_path_factory.mktemp("maker"), dead_end, PORTABLE)
    yield SmallStack(tmp_path_factory.mktemp("small"), tiny, maker)
    shutil.rmtree(maker.folder)


@pytest.fixture
def server(small):
    with Server(small.mirror) as server:
        yield server
