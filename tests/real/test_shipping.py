"""Each way to get envfix installs the real tf1.15, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from support import real, shipped
from support.paths import PORTABLE, ROOT
from support.server import Server


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def output(*command):
    return subprocess.check_output(command)


def copy_checkout(folder):
    return shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", "dist", ".*"))


def make_repository(folder):
    """Has today's files, whether or not they are committed."""
    git = ["git", "-C", copy_checkout(folder), "-c", "user.name=a", "-c", "user.email=a@a.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--message=All"]):
        run(*git, *arguments)
    return f"git+{folder.as_uri()}"


def pip_install(folder, *arguments):
    run(sys.executable, "-m", "venv", folder)
    real.pip(folder / "bin/python", "install", *arguments)
    listed = real.pip(folder / "bin/python", "list", "--format=freeze").splitlines()
    assert output(PORTABLE, "--version").decode().splitlines()[0].replace(" ", "==") in listed
    return folder / "bin/envfix"


def from_wheel(folder):
    return pip_install(folder, "--no-index", shipped.wheel_for("manylinux"))


def from_git(folder):
    program = pip_install(folder, make_repository(folder.with_name("clone")))
    shutil.rmtree(folder.with_name("clone"))
    return program


def from_deb(folder):
    run("dpkg-deb", "--extract", PORTABLE.with_suffix(".deb"), folder)
    share = folder / "usr/share"
    assert {str(path.relative_to(share)) for path in share.rglob("*") if path.is_file()} == {
        "bash-completion/completions/envfix",
        "zsh/vendor-completions/_envfix",
        "fish/vendor_completions.d/envfix.fish",
        "man/man1/envfix.1.gz",
        "doc/envfix/copyright",
    }
    assert (folder / "usr/bin/envfix").read_bytes() == PORTABLE.read_bytes()
    assert (share / "doc/envfix/copyright").read_bytes() == output(PORTABLE, "notices")
    return folder / "usr/bin/envfix"


def from_source(folder):
    clone = copy_checkout(folder / "clone")
    run("cmake", "-S", clone, "-B", clone / "build")
    run("cmake", "--build", clone / "build", "--parallel", "2")
    run("cmake", "--install", clone / "build", "--prefix", folder)
    shutil.rmtree(clone)
    assert (folder / "share/man/man1/envfix.1").read_text().startswith(".TH ENVFIX")
    return folder / "bin/envfix"


@pytest.mark.parametrize("obtain", [from_deb, from_source, from_wheel, from_git])
def test_it_installs_and_trains(user, tmp_path, obtain):
    real.gather("tf1.15", "--gpu", "7.5")
    folder = tmp_path / "shipped"
    user.env["PATH"] = f"{obtain(folder).parent}:{user.env['PATH']}"
    user.env["ENVFIX_HOME"] = tmp_path / "data"
    if (folder / "pyvenv.cfg").exists():
        user.env["VIRTUAL_ENV"] = folder
    with Server(real.MIRROR) as server:
        command = ["envfix", "install", "tf1.15", "--mirror", server.url, "--gpu", "7.5", "--json"]
        checks = user.run(*command, env=real.ON_CPU).json["verify"]["checks"]
    assert {check["level"] for check in checks if check["status"] == "passed"} == {"tensorflow"}
    shutil.rmtree(tmp_path / "data")


@pytest.mark.parametrize("version", ["9.0.3", "18.1", "20.0.2"])
def test_an_old_pip_installs_the_wheel(tmp_path, version):
    python = real.conda_create(tmp_path / "old", "python=3.6", "pip") / "bin/python"
    real.pip(python, "install", f"pip=={version}")
    real.pip(python, "install", "--no-index", shipped.wheel_for("manylinux"))
    assert output(python.with_name("envfix"), "--version") == output(PORTABLE, "--version")
    real.pip(python, "uninstall", "--yes", "envfix")
    assert not python.with_name("envfix").exists()


def test_pip_names_every_library_that_is_missing(tmp_path):
    known = tmp_path / "pkgconfig"
    known.mkdir()
    for folder in output("pkg-config", "--variable=pc_path", "pkg-config").strip().split(b":"):
        if os.path.isdir(folder):
            shutil.copytree(os.fsdecode(folder), known, dirs_exist_ok=True)
    (known / "libcjson.pc").unlink()
    (known / "yaml-0.1.pc").unlink()
    command = [sys.executable, "-m", "pip", "wheel", make_repository(tmp_path / "clone")]
    env = real.own_pip_settings() | {"PKG_CONFIG_LIBDIR": known}
    result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "sudo apt-get install libcjson-dev libyaml-dev\n" in result.stderr
