"""A package that is large enough for envfix to unpack it as it arrives."""

import json
import random
import shutil

from .archives import Program
from .foreign import snapshot

NOISE = random.Random(1).randbytes(17 << 20)
FILES = {
    "large/名字.py": "x = 1\n" * 99_999,
    "large/noise.bin": NOISE,
    "large/empty": "",
    "large/tool": Program(b"#!/bin/sh\necho ran\n"),
    **{f"large/small/{n}.h": f"{n}\n" * n for n in range(600)},
}


class Large:
    """The tiny stack and one large package, which only the server has."""

    def __init__(self, user, tiny, server):
        self.user, self.tiny, self.server = user, tiny, server

    def add(self, make, **changes):
        self.folder = self.server.root / "pypi/simple/large"
        self.folder.mkdir(parents=True)
        self.entry = make(self.folder) | changes
        self.file = self.entry["file"]
        (self.folder / "index.html").write_text(f'<a href="{self.file}">')
        (self.server.root / "conda-forge").mkdir()
        (self.server.root / "conda-forge/linux-64").symlink_to(self.folder)
        self.matrices = self.tiny.write_matrices(self.user.folder / "matrices", self.entry)
        self.sources = ["--matrices", self.matrices, "--from", self.tiny.archives]
        self.sources += ["--mirror", self.server.url]

    def install(self, *options, **run_options):
        return self.tiny.install(self.user, *self.sources, *options, **run_options)

    def start(self):
        return self.user.start(self.user.program, "install", "tf1.15", "--no-verify", *self.sources)

    def stored(self, kind, suffix=""):
        return self.user.data / "store" / kind / (self.entry["sha256"] + suffix)

    def requests(self):
        return self.server.offsets(self.file)

    def result(self):
        listed = json.loads((self.stored("trees") / "tree.json").read_text())
        return listed, snapshot(self.user.prefix())

    def assert_as_from_a_file(self):
        streamed = self.result()
        shutil.rmtree(self.user.data)
        self.install("--offline", "--from", self.folder)
        assert self.stored("archives").exists()
        assert streamed == self.result()
