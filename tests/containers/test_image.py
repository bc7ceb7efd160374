"""image and verify --image, with real buildah and a small stack."""

import re
import shutil

import pytest
from support import real
from support.containers import BASE, BUILDER, IMAGES, SIMULATED_CARD
from support.gpu import GTX_1650
from support.paths import PORTABLE, SANITIZED, SIM_DRIVER
from support.server import Server

PASSWORD = "hunter2secret"
HOSTILE = "extra; os_name != \"'$(touch /opt/env/owned)' `id` {{ X }} \\\\\" # \nRUN"


@pytest.fixture(scope="module")
def built(builder, small):
    small.publish("extra", {"extra.py": "print('extra')"})
    builder.write("limits.txt", "extra<2")
    wanted = builder.write("wanted.txt", "-c limits.txt\n" + HOSTILE.removesuffix("\nRUN"))
    with Server(small.mirror) as server:
        server.login = f"someone:{PASSWORD}"
        mirror = server.url.replace("://", f"://{server.login}@")
        options = ["--mirror", mirror, "-r", wanted, "--json", *IMAGES, *small.options]
        return builder.envfix("image", "tf1.15", *options)


@pytest.mark.usefixtures("no_real_gpu")
def test_it_builds_and_with_no_gpu_is_unverified(builder, built):
    result = built.json
    assert (result["image"], result["engine"]) == ("envfix:tf1.15", "buildah")
    report = result["verify"]
    assert (report["status"], report["cause"]) == ("unverified", "no-driver")
    assert (report["prefix"], report["tensorflow"]) == ("/opt/env", "1.15.5")
    assert builder.buildah("containers", "--quiet").out == ""


def test_it_has_the_settings_the_requirements_and_a_user_who_is_not_root(builder, built):
    show = "import extra, os; print(os.getuid(), os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    assert builder.inside("envfix:tf1.15", "python", "-c", show).out == "extra\n1000 true\n"
    builder.inside("envfix:tf1.15", "test", "!", "-e", "/opt/env/owned")
    config = builder.describe("envfix:tf1.15")["config"]
    assert {
        "NVIDIA_VISIBLE_DEVICES=all",
        "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
        "NVIDIA_REQUIRE_CUDA=cuda>=10.0",
    } <= set(config["Env"])
    assert config["Labels"]["org.opencontainers.image.version"] == "1.15.5"


def test_it_keeps_the_licences_that_an_install_keeps(builder, small, built):
    builder.envfix("install", "tf1.15", "--no-verify", "--mirror", small.mirror, *small.options)
    installed = builder.prefix() / "share/envfix/licences"
    files = [path for path in installed.rglob("*") if path.is_file()]
    wanted = {str(path.relative_to(installed)): path.stat().st_size for path in files}
    assert {"cudatoolkit", "cudnn", "python"} <= {name.split("/")[0] for name in wanted}
    find = ["find", "-L", "/opt/env/share/envfix/licences", "-type", "f", "-readable"]
    lines = builder.inside("envfix:tf1.15", *find, "-printf", "%P %s\\n").out.splitlines()
    assert sorted(lines) == sorted(f"{name} {size}" for name, size in wanted.items())


def test_credentials_reach_neither_the_image_nor_the_terminal(builder, built):
    assert PASSWORD not in built.out + built.err + str(builder.describe("envfix:tf1.15"))
    with builder.files_of("envfix:tf1.15") as root:
        assert len([*root.glob("opt/env/conda-meta/*.json")]) > 20
        for secret in (PASSWORD, "someone:"):
            builder.run(shutil.which("grep"), "-rlF", secret, root / "opt", root / "home", status=1)


def test_the_relays_image_has_its_engine_inside_the_environment(builder, small):
    real.gather("tf2.21", "--python", "3.10", "--gpu", "7.5")
    builder.envfix(*small.gather, "1.15", "--build", "relay")
    options = ["--mirror", small.mirror, "--no-verify", "-t", "relay", *IMAGES, *small.options]
    builder.envfix("image", "tf1.15", "--build", "relay", *options)
    show = "import sys, tensorflow; print(sys.version_info[1], '_envfix_relay' in sys.modules)"
    assert builder.inside("relay", "python", "-c", show).out == "1.15.5\n7 True\n"
    engine = builder.inside("relay", "/opt/env/engine/bin/python", "-I", "-c", show)
    assert (engine.out, engine.err) == ("2.21.0\n10 False\n", "")
    with builder.files_of("relay") as root:
        assert (root / "opt/env/engine/lib/libcudnn.so.7").readlink().is_relative_to("/opt/runtime")
        assert not (root / "opt/env/lib/libcudnn.so.7").is_symlink()
        builder.run(shutil.which("grep"), "-rlF", small.mirror, root / "opt", status=1)


def test_stacks_with_one_runtime_share_its_layer_and_a_folder_serves(builder, small, built):
    options = ["--mirror", small.mirror, "--no-verify", "-t", "older", *IMAGES, *small.options]
    assert "older is built" in builder.envfix("image", "tf1.14", *options).out
    ours, theirs = (
        builder.describe(tag)["rootfs"]["diff_ids"] for tag in ("envfix:tf1.15", "older")
    )
    assert (ours[:-1], len(ours)) == (theirs[:-1], 4)
    assert ours[-1] != theirs[-1]


def test_in_an_image_with_a_card_every_check_passes(builder, built):
    with builder.container("envfix:tf1.15") as name:
        builder.buildah("add", name, SIM_DRIVER, "/driver")
        builder.buildah("config", *(f"--env={k}={v}" for k, v in SIMULATED_CARD.items()), name)
        builder.buildah("commit", name, "with-card")
    report = builder.envfix("verify", "--image", "with-card", "--runs", "2", "--json").json
    assert [check["status"] for check in report["checks"]] == ["passed"] * 16
    assert report["image"] == "with-card"
    text = builder.envfix("verify", "--image", "with-card", "--level", "native").out
    assert re.search(r"GPU 0 +native +passed +passed +passed +passed", text)


@pytest.mark.usefixtures("no_real_gpu")
def test_a_missing_toolkit_is_not_the_images_fault(builder, built):
    card = SIMULATED_CARD | {"LD_LIBRARY_PATH": SIM_DRIVER, "SIM_GPUS": GTX_1650}
    card["SIM_LEDGER"] = builder.home
    report = builder.envfix("verify", "--image", "envfix:tf1.15", "--json", env=card, status=3).json
    assert [finding["cause"] for finding in report["findings"]] == ["container-toolkit"]
    assert "nvidia-ctk" in report["findings"][0]["fix"]["text"]


def test_an_image_that_is_absent_or_has_no_python_is_an_error(builder):
    error = builder.envfix("verify", "--image", "absent", "--json", status=1).error
    assert "must be on this machine" in error["hint"]
    error = builder.envfix("verify", "--image", BASE, "--json", status=2).error
    assert "PATH" in error["hint"]


def test_without_the_portable_program_it_is_unverified(builder, built, tmp_path):
    alone = shutil.copy(SANITIZED, tmp_path)
    command = [alone, "verify", "--image", "envfix:tf1.15", "--json"]
    report = builder.run(*command, status=3).json
    assert (report["status"], report["checks"]) == ("unverified", [])
    assert builder.run(*command, "--portable", PORTABLE, status=None).json["checks"]
    assert builder.run(*command, "--portable", alone, status=2).error["code"] == "bad-file"


@pytest.mark.parametrize("kind", ["conda", "wheel"])
def test_a_changed_archive_fails_the_build(builder, small, tiny, server, tmp_path, kind):
    """The mirror's index agrees with the changed file, as it would after an attack."""
    mirror = shutil.copytree(small.mirror, tmp_path / "mirror")
    entry = tiny.toolkit if kind == "conda" else small.tool
    archive = next(mirror.rglob(entry["file"]))
    archive.write_bytes(archive.read_bytes()[:-2] + b"\1\0x")  # a zip file's comment
    changed = builder.run(shutil.which("sha256sum"), archive).out.split()[0]
    for index in [*mirror.rglob("repodata.json"), *mirror.rglob("index.html")]:
        index.write_text(index.read_text().replace(entry["sha256"], changed))
    server.root = mirror
    options = ["--mirror", server.url, "-t", "changed", "--json", *IMAGES, *small.options]
    result = builder.envfix("image", "tf1.15", *options, status=1)
    assert result.error["code"] == "client"
    assert ("DO NOT MATCH THE HASHES" if kind == "wheel" else "cudatoolkit") in result.err
    builder.buildah("inspect", "--type=image", "changed", status=125)


def test_the_apptainer_definitions_steps_give_a_working_environment(builder, small, server):
    """buildah runs its sections, since Apptainer needs namespaces that a test may not have."""
    wanted = builder.write("odd.txt", "numpy; os_name != '{{{ X }}}'")
    command = ["dockerfile", "tf1.15", "--format", "apptainer", "-r", wanted, *small.options]
    definition = builder.envfix(*command).out
    assert set(re.findall(r"{{\s*(\w+)", definition)) == {"AGENT", "BUILD_IMAGE", "BASE_IMAGE"}
    sections = dict(re.findall(r"^%(.*)\n((?:(?!%|Bootstrap:).*\n)*)", definition, re.M))
    mirrors = [f"--env=CONDA_MIRROR={server.url}/conda-forge"]
    mirrors += [f"--env=PYPI_MIRROR={server.url}/pypi/simple"]
    with builder.container(BUILDER) as build, builder.container(BASE) as final:
        builder.buildah("run", *mirrors, build, "--", "sh", "-c", sections["post"])
        for line in sections["files from build"].strip().splitlines():
            builder.buildah("copy", "--from", build, final, *line.split())
        script = sections["environment"] + sections["runscript"]
        show = "import tensorflow; print(open('/proc/self/maps').read())"
        maps = builder.buildah("run", final, "--", "sh", "-c", script, "sh", "-c", show).out
    assert "/opt/runtime/conda/lib/libcudnn.so.7.6.5" in maps
