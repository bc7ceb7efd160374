"""Fetching on a machine with an old pip, an old conda, or a cluster's settings.

The clients are real. The stack is the tiny one, on a loopback mirror.
"""

import shutil

import pytest
from support import programs
from support.archives import conda_package, wheel
from support.foreign import Foreign, tensorflow_files
from support.gpu import GTX_1650, plug_in
from support.server import Server
from support.tiny import BULKY, CUDNN

OLD_PIPS = ["9.0.3", "18.1", "20.0.2"]


@pytest.fixture
def user(tiny_user):
    return tiny_user


@pytest.fixture
def wheels_at_hand(tiny):
    return [word for wheel in tiny.wheels for word in ("--from", tiny.archives / wheel["file"])]


@pytest.mark.parametrize("version", OLD_PIPS)
def test_an_old_pip_gives_way_to_the_stacks(user, tiny, mirror, version):
    user.provide_clients(mirror.url)
    programs.provide_pip(user, version)
    assert user.run("pip", "--version").out.startswith(f"pip {version} ")
    index = {"PIP_INDEX_URL": f"{mirror.url}/pypi/simple"}
    assert "too old" in tiny.install(user, "--fetch", "client", env=index).err
    assert mirror.offsets(BULKY) == mirror.offsets(CUDNN) == [0]
    assert user.leftovers() == [user.prefix()]


@pytest.mark.parametrize("version", OLD_PIPS)
def test_an_old_pip_says_where_it_fetches_from(user, tiny, mirror, version):
    user.provide_clients(mirror.url)
    programs.provide_pip(user, version, PIP_INDEX_URL=f"{mirror.url}/pypi/simple")
    assert f"Fetching from {mirror.url}/pypi/simple" in tiny.install(user, "--fetch", "direct").err
    assert mirror.offsets(BULKY) == [0]


@pytest.fixture
def recent_stack(user, tiny, tmp_path):
    """Its options and mirror. Like every real lock, it has a package that needs __unix."""
    package = conda_package(tmp_path, "ca-certificates", "1", {"ssl/a": ""}, depends=["__unix"])
    options = ["--matrices", tiny.write_matrices(tmp_path / "matrices", package)]
    places = ["--from", tiny.archives, "--from", tmp_path / package["file"]]
    user.envfix("mirror", "tf1.15", "--offline", "-o", tmp_path / "mirror", *options, *places)
    shutil.rmtree(user.data)
    with Server(tmp_path / "mirror") as server:
        yield options, server


@pytest.mark.parametrize("version", ["4.8", "23.9"])
def test_a_classic_conda_only_says_where_it_fetches_from(
    user, tiny, recent_stack, wheels_at_hand, version
):
    options, mirror = recent_stack
    programs.provide_conda(user, mirror.url, version)
    said = tiny.install(user, *options, *wheels_at_hand).err
    assert f"Fetching from {mirror.url}/conda-forge" in said
    assert mirror.offsets(CUDNN) == [0]
    assert not any("repodata" in request.target for request in mirror.requests)


def test_a_current_conda_downloads_by_itself(user, tiny, recent_stack, wheels_at_hand):
    options, mirror = recent_stack
    programs.provide_conda(user, mirror.url)
    said = tiny.install(user, *options, *wheels_at_hand).err
    assert ("Asking conda" in said, "Fetching from" in said) == (True, False)


@pytest.mark.parametrize("version", ["4.8", "23.9"])
def test_a_classic_conda_downloads_what_envfix_is_refused(
    user, tiny, mirror, wheels_at_hand, version
):
    mirror.login = "me:secret"
    mirror.faults[CUDNN] = [403]
    programs.provide_conda(user, mirror.url.replace("//", "//me:secret@"), version)
    said = tiny.install(user, *wheels_at_hand, "-v").err
    assert said.index("Fetching from") < said.index("Asking conda")
    assert "secret" not in said


def test_a_classic_conda_with_a_token_downloads_by_itself(user, tiny, wheels_at_hand, tmp_path):
    shutil.copytree(tiny.mirror, tmp_path / "served/t/secret")
    with Server(tmp_path / "served") as mirror:
        programs.provide_conda(user, f"{mirror.url}/t/secret", "23.9")
        said = tiny.install(user, *wheels_at_hand).err
    assert ("Asking conda" in said, "Fetching from" in said) == (True, False)


def test_a_conda_that_forbids_the_channel_is_not_bypassed(user, tiny, mirror, wheels_at_hand):
    programs.provide_conda(user, mirror.url, "23.9")
    user.write(".conda/.condarc", "allowlist_channels: [approved]")
    assert tiny.install(user, *wheels_at_hand, "--json", status=1).error["code"] == "client"
    assert mirror.offsets(CUDNN) == []


@pytest.mark.parametrize("version", ["4.8", programs.CURRENT_CONDA])
def test_condas_pins_and_shared_cache(user, tiny, mirror, wheels_at_hand, version):
    programs.provide_conda(user, mirror.url, version)
    user.write(".conda/.condarc", "pkgs_dirs: [~/shared]")
    user.run("conda", "create", "--yes", "--prefix", user.home / "theirs", "cudatoolkit=10.0")
    user.run("conda", "clean", "--yes", "--tarballs")
    user.write(".conda/.condarc", "pkgs_dirs: [~/shared]\npinned_packages: [python=2.7]")
    refusal = tiny.install(user, *wheels_at_hand, "--fetch", "client", "--json", status=1).error
    assert ("cudatoolkit" in refusal["message"], "pkgs_dirs" in refusal["hint"]) == (True, True)
    user.envfix("clean")
    assert "Fetching from" in tiny.install(user, *wheels_at_hand).err


@pytest.mark.parametrize("version", OLD_PIPS)
def test_repair_adds_a_wheel_despite_an_old_pip(user, tiny, mirror, version):
    plug_in(user, GTX_1650)
    foreign = Foreign(user).add("tensorflow", "1.15.5", tensorflow_files(is_cuda_build=False))
    user.provide_clients(mirror.url)
    programs.provide_pip(user, version)
    options = ["--matrices", tiny.matrices, "--fetch", "client", "-y", "--json"]
    index = {"PIP_INDEX_URL": f"{mirror.url}/pypi/simple"}
    result = user.envfix("repair", foreign.prefix, *options, env=index)
    assert (result.json["verify"]["status"], "too old" in result.err) == ("passed", True)


def test_an_old_pip_does_not_stop_a_mirror_for_another_platform(user, tiny, mirror, tmp_path):
    matrices = tiny.write_matrices(tmp_path / "matrices")
    for path in [*matrices.glob("locks/tf1.15_*"), matrices / "parts/linux-64.json"]:
        shutil.copy(path, path.with_name(path.name.replace("linux-64", "win-64")))
    user.provide_clients(mirror.url)
    programs.provide_pip(user, OLD_PIPS[-1])
    options = ["--matrices", matrices, "--platform", "win-64", "--gpu", "7.5", "--fetch", "client"]
    index = {"PIP_INDEX_URL": f"{mirror.url}/pypi/simple"}
    user.envfix("mirror", "tf1.15", *options, "-o", "usb", env=index)
    assert len(list(user.home.glob(f"usb/**/{BULKY}"))) == 1


@pytest.mark.parametrize("version", OLD_PIPS)
def test_kernel_uses_the_old_pip_of_an_environment(user, tmp_path, version):
    venv = user.home / "venv"
    user.run(programs.old_python(), "-m", "venv", "--without-pip", venv)
    [site] = venv.glob("lib/*/site-packages")
    shutil.copytree(programs.for_old_python(f"pip=={version}"), site, dirs_exist_ok=True)
    wheel(tmp_path, "ipykernel", "1.0", {"ipykernel.py": ""})
    user.envfix("kernel", venv, env={"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path})
    assert (site / "ipykernel.py").exists()
