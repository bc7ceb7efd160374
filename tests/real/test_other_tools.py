"""What the real conda, conda-pack and Jupyter make of an environment."""

import json
import shutil

import pytest
from support import programs
from support.archives import wheel
from support.foreign import Foreign
from support.tiny import CUDNN

CONDAS = ["4.8", programs.CURRENT_CONDA]
# Starts the kernel as Jupyter does.
START_KERNEL = """
import sys, jupyter_client
assert jupyter_client.__version__ == sys.argv[2]
manager = jupyter_client.KernelManager(kernel_name=sys.argv[1])
manager.start_kernel()
manager.kernel.wait()
"""
LAUNCHER = "import json, shutil; print(json.dumps([shutil.which(n) for n in ('python', 'sh')]))"


@pytest.fixture
def user(tiny_user):
    return tiny_user


@pytest.fixture
def installed(user, tiny, mirror):
    tiny.install(user, "--mirror", mirror.url)
    return user.prefix()


@pytest.mark.parametrize("version", CONDAS)
def test_an_explicit_list_makes_the_environment_again(user, installed, mirror, version):
    programs.provide_conda(user, mirror.url, version)
    listed = user.run("conda", "list", "--explicit", "--prefix", installed).out
    assert f"{mirror.url}/conda-forge/linux-64/{CUDNN}" in listed.splitlines()
    assert "no URL" not in listed
    again = user.home / "again"
    user.run(
        "conda", "create", "--yes", "--prefix", again, "--file", user.write("list.txt", listed)
    )
    assert (again / "lib/libcudnn.so.7").exists()


@pytest.mark.parametrize("version", CONDAS)
def test_conda_clones_it_without_having_the_channel(user, installed, tmp_path, version):
    for subdir in ("noarch", "linux-64"):
        user.write(tmp_path / f"empty/conda-forge/{subdir}/repodata.json", "{}")
    programs.provide_conda(user, (tmp_path / "empty").as_uri(), version)
    clone = user.home / "clone"
    user.run("conda", "create", "--yes", "--prefix", clone, "--clone", installed)
    assert user.run(clone / "bin/where").out == f"{clone}\n"
    assert (clone / "lib/libcudnn.so.7").exists()
    assert user.run(clone / "bin/bulky").out == "hello from a wheel\n"


@pytest.mark.parametrize("has_store", [True, False])
def test_conda_pack_packs_it(user, installed, mirror, has_store):
    programs.provide_conda(user, mirror.url)
    if not has_store:
        user.envfix("clean")
    user.run(programs.conda().with_name("conda-pack"), "--prefix", installed, "-o", "packed.tar")
    unpacked = user.home / "unpacked"
    shutil.unpack_archive(user.home / "packed.tar", unpacked)
    user.envfix("remove", "tf1.15")
    user.run(unpacked / "bin/python", unpacked / "bin/conda-unpack")
    show = "import bulky, os; print(os.environ['TF_FORCE_GPU_ALLOW_GROWTH'], bulky.__file__)"
    assert user.run(unpacked / "bin/python", "-c", show).out.startswith(f"true {unpacked}/")


def start_kernel(user, environment, version):
    """Returns where a notebook would find python and sh."""
    files = {"ipykernel.py": "", "ipykernel_launcher.py": LAUNCHER}
    wheel(user.folder, "ipykernel", "1.0", files)
    index = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": user.folder}
    entry = user.envfix("kernel", environment, "--json", env=index).json["kernel"]
    folder = programs.for_old_python(f"jupyter_client=={version}")
    start = f"import sys; sys.path.insert(0, {str(folder)!r})\n{START_KERNEL}"
    name = entry.rpartition("/")[2]
    return json.loads(user.run(programs.old_python(), "-c", start, name, version).out)


@pytest.mark.parametrize("version", ["5.3.4", "6.1.12"])
def test_a_kernel_keeps_jupyters_path(user, prefix, version):
    found = start_kernel(user, prefix, version)
    assert found == [f"{prefix}/bin/python", f"{user.folder}/bin/sh"]


@pytest.mark.parametrize("version", ["5.3.4", "6.1.12"])
def test_a_kernel_without_the_hook_has_the_systems_programs(user, version):
    prefix = Foreign(user, "theirs").prefix
    python, sh = start_kernel(user, prefix, version)
    assert python == f"{prefix}/bin/python"
    assert sh in (["/usr/bin/sh", "/bin/sh"] if version < "6" else [f"{user.folder}/bin/sh"])
