"""A project's programs, from a small conda channel, chosen by the real micromamba."""

import json
import shutil

import pytest
from support.archives import PLACEHOLDER, Link, Program, conda_package
from support.server import Server
from support.user import User

# It finds its library by the prefix that was written into it.
FFMPEG = f'#!/bin/sh\nread -r codec < "{PLACEHOLDER}/lib/libcodec.so.1"\necho "VERSION $codec"\n'
# As the real one, it works only once -c has listed its plugins.
DOT = f"""#!/bin/sh
if [ "$1" = -c ]; then echo png > "$GVBINDIR/config6"; exit; fi
read -r formats < "{PLACEHOLDER}/lib/graphviz/config6" && echo "$formats"
"""


def ffmpeg(version):
    program = Program(FFMPEG.replace("VERSION", version))
    return {"bin/ffmpeg": program, "bin/ffprobe": Link("ffmpeg")}


class Channel(Server):
    def __init__(self, root):
        super().__init__(root)
        self.entries = []
        codec = {"lib/libcodec.so.1": "codec\n", "bin/codec-tool": Program("#!/bin/sh\n")}
        self.add("codec", "1", codec, license="https://licence.invalid/codec")
        self.add("ffmpeg", "4.4", ffmpeg("4.4"), depends=["codec"])
        self.add("ffmpeg", "7.1", ffmpeg("7.1"), depends=["codec"])
        self.add("graphviz", "9", {"bin/dot": Program(DOT), "lib/graphviz/libpng.so": ""})

    def add(self, name, version, files, **fields):
        folder = self.root / "conda-forge/linux-64"
        folder.mkdir(parents=True, exist_ok=True)
        self.entries.append(conda_package(folder, name, version, files, **fields))
        self.write_index()

    def withdraw(self, start):
        self.entries = [each for each in self.entries if not each["file"].startswith(start)]
        self.write_index()

    def write_index(self):
        for subdir, entries in {"linux-64": self.entries, "noarch": []}.items():
            index = self.root / "conda-forge" / subdir / "repodata.json"
            index.parent.mkdir(exist_ok=True)
            index.write_text(json.dumps({"packages.conda": {e["file"]: e for e in entries}}))


@pytest.fixture
def channel(user, project):
    """The user's conda is set to it, and the pinned micromamba is this machine's."""
    script = Program(f'#!/bin/sh\nexec "{shutil.which("micromamba")}" "$@"\n')
    tool = conda_package(project.archives, "micromamba", "1", {"bin/micromamba": script})
    path = project.matrices / "parts/linux-64.json"
    parts = json.loads(path.read_text())
    parts["tools"]["micromamba"] = {"packages": [tool], "program": "bin/micromamba"}
    path.write_text(json.dumps(parts))
    with Channel(user.folder / "channel") as channel:
        user.write(".condarc", f"channel_alias: {channel.url}\n")
        yield channel


def declare(project, *names):
    project.write({"environment.yml": f"dependencies: {json.dumps(['python', *names])}\n"})


@pytest.fixture
def prefix(user, project, channel):
    declare(project, "ffmpeg")
    project.install()
    return user.prefix("repo")


def output(project, *command):
    return project.envfix("run", "--", *command).out.strip()


def test_only_the_named_packages_programs_reach_the_environment(user, project, prefix):
    assert output(project, "ffmpeg") == output(project, "ffprobe") == "4.4 codec"
    assert (prefix / "programs/bin/codec-tool").exists()
    assert not (prefix / "bin/codec-tool").exists()
    assert not (prefix / "lib/libcodec.so.1").exists()
    assert {path.name for path in user.home.iterdir()} <= {".condarc", ".local", "repo"}


def test_a_python_that_was_not_activated_finds_them(user, prefix):
    code = "import subprocess; subprocess.run('ffmpeg')"
    assert user.run(prefix / "bin/python", "-c", code).out == "4.4 codec\n"


def test_a_preference_for_a_small_build_gives_way(project, channel):
    channel.withdraw("ffmpeg-4")
    declare(project, "ffmpeg")
    project.install()
    assert output(project, "ffmpeg") == "7.1 codec"


def test_a_build_for_a_later_system_or_a_gpu_is_passed_over(project, channel):
    for version, need in [("4.5", "__glibc >=2.28"), ("4.6", "__cuda")]:
        channel.add("ffmpeg", version, ffmpeg(version), depends=["codec", need])
    declare(project, "ffmpeg")
    project.install(env={"CONDA_OVERRIDE_CUDA": "12"})
    assert output(project, "ffmpeg") == "4.4 codec"


def test_a_chosen_mirror_comes_before_the_users_settings(user, project, channel):
    with Channel(user.folder / "chosen") as chosen:
        chosen.add("ffmpeg", "4.5", ffmpeg("4.5"), depends=["codec"])
        declare(project, "ffmpeg")
        project.install("--mirror", chosen.root)
    assert output(project, "ffmpeg") == "4.5 codec"
    assert channel.requests == []


def test_a_program_that_no_channel_has_is_named(project, channel):
    channel.withdraw("ffmpeg")
    declare(project, "ffmpeg")
    assert "cannot provide ffmpeg for linux-64" in project.install(status=None).err


def test_another_set_replaces_it_and_none_removes_it(project, prefix):
    declare(project, "graphviz")
    project.install()
    assert output(project, "dot") == "png"
    assert not (prefix / "bin/ffmpeg").is_symlink()
    assert not (prefix / "programs/lib/libcodec.so.1").exists()
    declare(project)
    project.install()
    assert not (prefix / "bin/dot").is_symlink()
    assert list(prefix.glob("*programs*")) == []


def test_a_command_that_the_environment_has_stays(user, project, channel):
    project.install()
    own = user.write(user.prefix("repo") / "bin/ffmpeg", "mine")
    declare(project, "ffmpeg")
    assert "keeps its own bin/ffmpeg" in project.install().err
    assert own.read_text() == "mine"
    assert output(project, "ffprobe") == "4.4 codec"


def test_force_and_remove_take_them_for_envfixs_own(user, project, prefix):
    declare(project, "ffmpeg", "graphviz")
    project.install()
    project.install("--force")
    assert output(project, "ffmpeg") == "4.4 codec"
    # What a killed install leaves.
    user.write(prefix / ".programs.envfix-new/bin/ffmpeg", "")
    shutil.copytree(prefix / "programs", prefix / ".programs.envfix-old", symlinks=True)
    assert user.envfix("remove", "repo", "-y", "--json").json["kept"] == []
    assert not prefix.exists()


def test_the_users_files_among_them_are_kept(user, project, prefix):
    preset = user.write(prefix / "programs/lib/mine.preset", "mine")
    declare(project, "graphviz")
    project.install()
    user.envfix("remove", "repo", "-y")
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == [preset]


def test_the_lock_gives_the_same_offline_from_a_mirror(user, project, channel, prefix, dead_end):
    project.lock()
    lock = (project.folder / "envfix.lock").read_text()
    assert "://" not in lock
    assert all(entry["sha256"] in lock for entry in channel.entries[:2])
    mirror = user.folder / "mirror"
    project.envfix("mirror", "-o", mirror, "--from", project.archives)
    other = User(user.folder / "other", dead_end)
    repo = shutil.copytree(project.folder, other.home / "repo")
    options = ["--matrices", project.matrices, "--offline", "--mirror", mirror]
    other.envfix("install", repo, *options, "--locked", "--no-verify")
    assert other.envfix("run", repo, "--", "ffmpeg").out == "4.4 codec\n"


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_dockerfiles_step_installs_them(user, project, channel, prefix, is_locked):
    if is_locked:
        project.lock()
    recipe = project.envfix("dockerfile", "--gpu", "7.5", "--format", "apptainer").out
    marks = ("mkdir -p /opt/build", "/opt/env/programs")
    steps = [step for step in recipe.split("\n\n") if any(mark in step for mark in marks)]
    root = user.folder / "image"
    user.write(root / "env/bin/python", f'#!/bin/sh\nexec "{user.python}" "$@"\n').chmod(0o755)
    user.provide("micromamba")
    script = "\n".join(steps).replace("/opt/", f"{root}/")
    env = {"PATH": f"{user.env['PATH']}:/usr/bin:/bin"}
    user.run("/bin/sh", "-ec", script, env=env)
    assert user.run(root / "env/bin/ffprobe").out.endswith(" codec\n")
    assert not (root / "env/bin/codec-tool").exists()
    licence = root / "env/programs/share/envfix/licences/codec/LICENSE"
    assert licence.read_text() == "Terms of codec\n"
    records = (root / "env/programs/conda-meta").iterdir()
    assert not any(channel.url in path.read_text() for path in records)
