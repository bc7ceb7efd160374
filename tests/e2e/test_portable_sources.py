"""How scripts/package chooses its libraries' sources, with the real apt and a loopback archive."""

import hashlib
import os
import platform
import shutil
import subprocess

import pytest
from support.paths import ROOT
from support.server import Server

RELEASE = platform.freedesktop_os_release().get("VERSION_CODENAME")
PATCH = "--- a/code.c\n+++ b/code.c\n@@ -1 +1 @@\n-flawed\n+mended in {}\n"
SETTINGS = """
Dir::Etc::SourceList "{folder}/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::Etc::Parts "/dev/null";
Acquire::AllowInsecureRepositories "true";
Acquire::Retries "0";
APT::Get::AllowUnauthenticated "true";
"""


def describe(path, name):
    content = path.read_bytes()
    return f" {hashlib.sha256(content).hexdigest()} {len(content)} {name}\n"


class Archive:
    """Has one source package, `demo`, in whatever versions a test publishes."""

    def __init__(self, folder, url):
        self.folder = folder
        suites = ["", "-updates", "-security", "-backports"]
        for suite in suites:
            self.add_to_index(suite, "")
        (folder / "sources.list").write_text(
            "".join(f"deb {url} {RELEASE}{suite} main\n" for suite in suites)
        )
        (folder / "apt.conf").write_text(SETTINGS.format(folder=folder))
        self.env = {"PATH": os.environ["PATH"], "APT_CONFIG": str(folder / "apt.conf")}

    def add_to_index(self, suite, entry):
        top = self.folder / f"dists/{RELEASE}{suite}"
        index = top / "main/source/Sources"
        index.parent.mkdir(parents=True, exist_ok=True)
        with index.open("a") as file:
            file.write(entry)
        head = f"Suite: {RELEASE}{suite}\nComponents: main\nDate: Sat, 01 Jan 2000 00:00:00 UTC\n"
        (top / "Release").write_text(f"{head}SHA256:\n{describe(index, 'main/source/Sources')}")

    def publish(self, suite, version):
        """Returns the folder of its files."""
        pool = self.folder / f"pool{suite}/{version}"
        for name, text in {
            "code.c": "flawed\n",
            "debian/source/format": "3.0 (quilt)\n",
            "debian/control": "Source: demo\nMaintainer: a <a@a.invalid>\n\n"
            "Package: demo\nArchitecture: any\n",
            "debian/changelog": f"demo ({version}) x; urgency=low\n\n  * x\n\n"
            " -- a <a@a.invalid>  Sat, 01 Jan 2000 00:00:00 +0000\n",
            "debian/patches/series": "mend\n",
            "debian/patches/mend": PATCH.format(version),
        }.items():
            (pool / "demo" / name).parent.mkdir(parents=True, exist_ok=True)
            (pool / "demo" / name).write_text(text)
        subprocess.run(["tar", "czf", "demo_1.orig.tar.gz", "demo/code.c"], cwd=pool, check=True)
        subprocess.run(["dpkg-source", "--build", "demo"], cwd=pool, check=True)
        files = "".join(describe(path, path.name) for path in pool.glob("demo_*"))
        entry = f"Package: demo\nBinary: demo\nVersion: {version}\n"
        entry += f"Directory: {pool.relative_to(self.folder)}\nChecksums-Sha256:\n{files}\n"
        self.add_to_index(suite, entry)
        return pool

    def run(self, *command, **env):
        options = {"cwd": self.folder, "capture_output": True, "text": True}
        return subprocess.run(command, env=self.env | env, **options)

    def ask(self, *arguments):
        return self.run(ROOT / "scripts/debian-sources", *arguments)


@pytest.fixture
def archive(tmp_path):
    with Server(tmp_path) as server:
        archive = Archive(tmp_path, server.url)
        archive.publish("", "1-1+u9")
        yield archive


@pytest.mark.parametrize("suite", ["-security", "-updates"])
def test_it_takes_the_newest_update_with_its_patches_but_no_backport(archive, suite):
    for version in ("1-1+u2", "1-1+u10"):
        archive.publish(suite, version)
    archive.publish("-backports", "1-2")
    result = archive.ask("unpack", "demo")
    assert result.stdout == "demo 1-1+u10\n", result.stderr
    assert (archive.folder / "demo/code.c").read_text() == "mended in 1-1+u10\n"


def test_a_version_whose_files_are_missing_gives_way_with_a_warning(archive):
    for version in ("1-1+u9", "1-1+u10"):
        shutil.rmtree(archive.publish("-security", version))
    result = archive.ask("unpack", "demo")
    assert result.stdout == "demo 1-1+u9\n", result.stderr
    assert "lists demo 1-1+u10, but apt cannot get it" in result.stderr
    # Or every run would build the libraries again, to no end.
    (archive.folder / "built").write_text(result.stdout)
    result = archive.ask("newer", "built")
    assert (result.returncode, result.stdout) == (0, "")
    assert "1-1+u10" in result.stderr


def test_a_source_that_cannot_be_had_is_a_failure(archive):
    shutil.rmtree(archive.folder / "pool")
    result = archive.ask("unpack", "demo")
    assert result.returncode == 1
    assert "apt can get no source of demo" in result.stderr


def test_package_rebuilds_for_a_newer_source_unless_told_to_use_its_cache(archive, tmp_path):
    """The copy of the scripts has nothing to compile, so each run ends after its decision."""
    scripts = shutil.copytree(ROOT / "scripts", tmp_path / "copy/scripts")
    recipe = hashlib.sha256((scripts / "portable-libraries.sh").read_bytes()).hexdigest()[:12]
    libraries = tmp_path / f"cache/portable/windows-{recipe}"
    libraries.mkdir(parents=True)
    (libraries / "sources").write_text("demo 1-1+u9\n")
    (libraries / "complete").touch()

    def package(*options):
        command = [scripts / "package", *options, "windows"]
        return archive.run(*command, ENVFIX_TEST_CACHE=tmp_path / "cache").stderr

    assert "Building static" not in package()
    archive.publish("-security", "1-1+u10")
    (tmp_path / "dists").rename(tmp_path / "away")
    assert "apt cannot say" in package()
    assert "apt" not in package("--cached").replace(str(tmp_path), "")
    assert (libraries / "complete").exists()
    (tmp_path / "away").rename(tmp_path / "dists")
    assert "newer sources:\ndemo 1-1+u10\nBuilding static" in package()
