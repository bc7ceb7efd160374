"""Where archives come from. Every server here is on loopback."""

import json
import os
import pty
import re
import sys
from pathlib import Path

import pytest
from support import first_release
from support.archives import conda_package
from support.paths import ROOT
from support.server import Server, closed_port_url, make_certificate
from support.tiny import BULKY, CUDNN
from support.user import wait_until


def configure_clients(user, url):
    del user.env["PIP_CONFIG_FILE"]
    user.write(".condarc", f"channel_alias: {url}\n")
    user.write(".config/pip/pip.conf", f"[global]\nindex-url = {url}/pypi/simple\n")


def provide_clients(user):
    user.provide("micromamba")
    (user.folder / "bin/pip").symlink_to(Path(sys.executable).with_name("pip"))


def test_a_mirror_by_address_folder_or_variable(user, tiny, mirror):
    tiny.install(user, "--mirror", mirror.url, "-n", "address")
    assert mirror.offsets(CUDNN) == [0]
    user.envfix("clean")
    tiny.install(user, "--offline", "--mirror", tiny.mirror, "-n", "folder")
    user.envfix("clean")
    tiny.install(user, "-n", "variable", env={"ENVFIX_MIRROR": mirror.url + "/"})
    assert mirror.offsets(CUDNN) == [0, 0]


def test_a_conda_package_cache_comes_before_a_mirror(user, tiny, mirror):
    user.write(f"miniconda3/pkgs/{CUDNN}", (tiny.archives / CUDNN).read_bytes())
    tiny.install(user, "--mirror", mirror.url)
    assert mirror.offsets(CUDNN) == []


def test_a_damaged_copy_in_a_cache_is_passed_over(user, tiny, mirror):
    user.write(f"miniconda3/pkgs/{CUDNN}", "half a download")
    tiny.install(user, "--mirror", mirror.url)
    assert mirror.offsets(CUDNN) == [0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_mirrors_set_for_conda_and_pip_are_used(user, tiny, mirror, encoding):
    condarc = f"# 镜像\r\ncustom_channels:\r\n  conda-forge: {mirror.url}\r\n"
    user.write(".condarc", condarc.encode(encoding))
    config = f"[install]\r\nIndex_URL:\u00a0'{mirror.url}/pypi/simple/'  # nearby\r\n"
    user.env["PIP_CONFIG_FILE"] = user.write("pip.ini", config.encode(encoding))
    tiny.install(user)
    assert mirror.offsets(CUDNN) == mirror.offsets(BULKY) == [0]


def test_downloads_run_in_parallel(user, tiny, mirror):
    """Each of the two stalls until the other has been asked for."""
    mirror.faults = {BULKY: ["stall"], CUDNN: ["stall"]}
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--no-verify"]
    with user.start(user.program, *command, "--mirror", mirror.url) as process:
        wait_until(lambda: mirror.offsets(BULKY) and mirror.offsets(CUDNN))
        assert mirror.offsets(BULKY) == mirror.offsets(CUDNN) == [0]
        mirror.released.set()
        assert process.wait() == 0


def test_a_cut_download_resumes_and_a_busy_server_is_retried(user, tiny, mirror):
    mirror.faults = {BULKY: ["cut", "cut"], CUDNN: [503, 429]}
    tiny.install(user, "--mirror", mirror.url)
    size = (tiny.archives / BULKY).stat().st_size
    assert mirror.offsets(BULKY) == [0, size // 2, size // 2 + (size - size // 2) // 2]
    assert mirror.offsets(CUDNN) == [0, 0, 0]


@pytest.mark.slow
def test_a_stalled_download_is_given_up_and_resumed(user, tiny, mirror):
    mirror.faults[BULKY] = ["stall"]
    tiny.install(user, "--mirror", mirror.url)
    assert mirror.offsets(BULKY) == [0, (tiny.archives / BULKY).stat().st_size // 2]


@pytest.mark.parametrize(
    ("fault", "said"),
    [("loop", "redirects"), *(pytest.param(n, str(n), marks=pytest.mark.slow) for n in (429, 503))],
)
def test_a_server_that_never_delivers_is_given_up(user, tiny, mirror, fault, said):
    mirror.faults[CUDNN] = [fault] * 100
    error = tiny.install(user, "--mirror", mirror.url, "--json", status=1).error
    assert (error["code"], said in error["message"]) == ("network", True)
    assert len(mirror.offsets(CUDNN)) <= 11
    assert user.leftovers() == []


def test_a_server_without_ranges_starts_again(user, tiny, mirror):
    mirror.has_ranges = False
    mirror.faults[BULKY] = ["cut"]
    tiny.install(user, "--mirror", mirror.url)
    assert mirror.offsets(BULKY)[-1] == 0


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("corrupt", "wrong-hash"),
        ("login", "wrong-hash"),
        ("flood", "wrong-hash"),
        (404, "no-archive"),
    ],
)
@pytest.mark.parametrize("file", [CUDNN, BULKY])
def test_a_bad_or_missing_file_gives_one_error(user, tiny, mirror, file, fault, code):
    mirror.faults[file] = [fault]
    result = tiny.install(user, "--mirror", mirror.url, "--json", status=1)
    assert result.error["code"] == code
    assert file in result.error["message"]
    assert result.error["hint"]
    assert result.err.count("error:") == 1
    assert user.leftovers() == []
    tiny.install(user, "--mirror", mirror.url)


@pytest.mark.slow
def test_a_dead_mirror_gives_one_error_without_its_password(user, tiny):
    url = closed_port_url().replace("//", "//me:secret@")
    result = tiny.install(user, "--mirror", url, "--json", "-v", status=1)
    assert result.error["code"] == "network"
    assert result.err.count("error:") == 1
    assert "secret" not in result.out + result.err
    assert user.leftovers() == []


def test_credentials_reach_the_mirror_and_no_file(user, tiny, mirror):
    mirror.login = "me:secret"
    assert "credentials" in tiny.install(user, "--mirror", mirror.url, status=1).err
    tiny.install(user, "--mirror", mirror.url.replace("//", "//me:secret@"))
    assert not any(b"me:secret" in path.read_bytes() for path in user.data.rglob("*.json"))


@pytest.mark.parametrize("source", ["mirror", "settings", "client"])
def test_condas_records_have_the_channels_address_without_secrets(user, tiny, mirror, source):
    private = mirror.url.replace("//", "//me:secret@") + "/t/secret"
    if source == "client":
        user.provide_clients(private)
    elif source == "settings":
        user.write(".condarc", f"channel_alias: {private}")
    tiny.install_offline(user, *["--mirror", private] * (source == "mirror"))
    record = json.loads((user.prefix() / "conda-meta/cudnn-7.6.5-0.json").read_text())
    assert record["url"] == f"{mirror.url}/conda-forge/linux-64/{CUDNN}"
    assert mirror.requests == []
    first_release.imitate(user, user.prefix())
    assert user.envfix("remove", "tf1.15", "--json").json["kept"] == []


@pytest.mark.parametrize("setting", ["option", "clients"])
def test_a_user_name_may_be_an_email_address(user, tiny, mirror, setting):
    mirror.login = "me@a.invalid:s@cret"
    url = mirror.url.replace("//", f"//{mirror.login}@")
    if setting == "clients":
        configure_clients(user, url)
    said = tiny.install(user, "-v", *["--mirror", url] * (setting == "option")).err
    assert mirror.offsets(CUDNN) == mirror.offsets(BULKY) == [0]
    assert "cret" not in said


@pytest.mark.parametrize("names", ["http_proxy", "all_proxy", "PIP_PROXY HTTP_PROXY"])
def test_a_proxys_user_name_may_be_an_email_address(user, tiny, mirror, names):
    del user.env["http_proxy"], user.env["no_proxy"]
    proxy = mirror.url.replace("//", "//me@a.invalid:secret@")
    tiny.install(user, "--mirror", closed_port_url(), env=dict.fromkeys(names.split(), proxy))
    assert {request.proxy_login for request in mirror.requests} == {"me@a.invalid:secret"}


def test_offline_contacts_nobody(user, tiny, mirror, dead_end):
    configure_clients(user, mirror.url)
    provide_clients(user)
    assert "--offline" in tiny.install(user, "--offline", "--json", status=1).error["hint"]
    assert mirror.requests == dead_end.requests == []


@pytest.mark.parametrize("setting", ["variable", "clients"])
def test_a_proxy_is_used(user, tiny, mirror, setting):
    if setting == "variable":
        del user.env["http_proxy"]
        user.env["HTTP_PROXY"] = mirror.url
    else:
        user.write(".condarc", f"proxy_servers:\n  http: {mirror.url}\n")
        user.env["PIP_PROXY"] = mirror.url
    del user.env["no_proxy"]
    behind = closed_port_url()
    tiny.install(user, "--mirror", behind)
    assert all(request.target.startswith(behind) for request in mirror.requests)


def test_a_proxy_that_refuses_is_named(user, tiny):
    del user.env["no_proxy"]
    url = closed_port_url().replace("http:", "https:")
    assert "the proxy answered 403" in tiny.install(user, "--mirror", url, status=1).err


def test_a_private_certificate_authority(user, tiny, tmp_path):
    certificate = make_certificate(tmp_path)
    with Server(tiny.mirror, certificate) as server:
        assert "SSL_CERT_FILE" in tiny.install(user, "--mirror", server.url, status=1).err
        tiny.install(user, "--mirror", server.url, env={"SSL_CERT_FILE": certificate})
        user.envfix("clean")
        user.write(".condarc", f"ssl_verify: {certificate}\n")
        tiny.install(user, "--mirror", server.url, "-n", "again", env={"PIP_CERT": certificate})


@pytest.mark.parametrize("mode", ["client", "direct"])
def test_the_users_own_clients(user, tiny, mirror, mode):
    user.provide_clients(mirror.url)
    result = tiny.install(user, "--fetch", mode)
    assert ("Asking micromamba" in result.err) == ("Asking pip" in result.err) == (mode == "client")
    assert mirror.offsets(CUDNN) == mirror.offsets(BULKY) == [0]
    assert not (user.home / ".conda/environments.txt").exists()


def test_the_users_pins_and_shared_cache_do_not_stop_the_client(user, tiny, mirror):
    """A package that is unpacked in any cache is not downloaded again."""
    user.provide_clients(mirror.url)
    user.write(".condarc", "pkgs_dirs: [~/shared]")
    user.run("micromamba", "create", "-y", "-p", user.home / "env", "-c", "conda-forge", "cudnn")
    next(user.home.glob(f"shared/**/{CUDNN}")).unlink()
    user.write(".condarc", "pkgs_dirs: [~/shared]\npinned_packages: [python=2.7]")
    said = tiny.install(user).err
    assert said.index("Asking micromamba") < said.index(f"Fetching from {mirror.url}/conda-forge")


def test_a_pip_that_does_not_run_gives_way_to_the_stacks(user, tiny, mirror):
    configure_clients(user, mirror.url)
    user.provide("micromamba")
    user.wrap("pip", sys.executable, "-c", "from pip import removed_main")
    assert "does not run" in tiny.install(user, "--fetch", "client").err
    assert mirror.offsets(BULKY) == [0]


def test_a_client_that_fails_is_quoted(user, tiny, mirror):
    configure_clients(user, mirror.url)
    provide_clients(user)
    mirror.faults[BULKY] = [404]
    error = tiny.install(user, "--fetch", "client", "--json", status=1).error
    assert (error["code"], "404" in error["message"]) == ("client", True)
    assert user.leftovers() == []


def test_with_no_clients_it_takes_the_fallback_and_the_stacks_own_pip(user, tiny, mirror, tmp_path):
    """The stack's pip learns of its index from its own pip.conf."""
    files = {"pip.conf": f"[global]\nindex-url={mirror.url}/pypi/simple", "pyvenv.cfg": ""}
    pip = conda_package(tmp_path, "pip-settings", "1", files)
    matrices = tiny.write_matrices(tmp_path / "m", pip)
    presets = {
        "fallback": "here",
        "presets": [{"name": "here", "conda-forge": f"{mirror.url}/conda-forge"}],
    }
    (matrices / "mirrors.json").write_text(json.dumps({"format": 1} | presets))
    del user.env["PIP_CONFIG_FILE"]
    result = tiny.install(user, "--matrices", matrices, "--from", tmp_path / pip["file"])
    assert "Asking pip" in result.err
    assert mirror.offsets(CUDNN) == mirror.offsets(BULKY) == [0]
    assert user.leftovers() == [user.prefix()]


def test_presets_give_their_addresses_without_being_contacted(user, tiny, dead_end):
    presets = json.loads((ROOT / "matrices/mirrors.json").read_text())["presets"]
    for preset in presets:
        options = ["--mirror", preset["name"], "--from", tiny.archives, "--force", "-v"]
        said = tiny.install(user, *options).err
        for source in preset.keys() & {"conda-forge", "pypi"}:
            assert f"{source} mirror: {preset[source]}\n" in said
    assert len(presets) > 1
    assert dead_end.requests == []


def test_a_mirror_folder_serves_micromamba_and_pip(user, tiny):
    provide_clients(user)
    channel = ["--override-channels", "--channel", (tiny.mirror / "conda-forge").as_uri()]
    user.run("micromamba", "create", "-y", "-p", user.home / "env", *channel, "cudatoolkit")
    assert (user.home / "env/lib/libcublas.so.10.0").exists()
    user.run("pip", "download", "--index-url", (tiny.mirror / "pypi/simple").as_uri(), "bulky")
    assert (user.home / BULKY).exists()


def test_mirror_mends_its_own_folder_and_refuses_a_foreign_one(user, tiny):
    command = ["mirror", "tf1.15", "--matrices", tiny.matrices, "--from", tiny.archives, "--json"]
    assert user.envfix(*command, "-o", "usb").json["archives"] == len(tiny.packages)
    copy = user.write(f"usb/conda-forge/linux-64/{CUDNN}", "damaged")
    user.envfix(*command, "-o", "usb")
    assert copy.read_bytes() == (tiny.archives / CUDNN).read_bytes()
    user.write("theirs/conda-forge/noarch/repodata.json", "{}")
    assert user.envfix(*command, "-o", "theirs", status=2).error["code"] == "not-ours"


def test_progress_is_bars_on_a_terminal_and_lines_elsewhere(user, tiny, mirror):
    plain = tiny.install(user, "--mirror", mirror.url, "-n", "plain").err
    assert "fetch bulky: done, 1.1 MB at" in plain
    assert "\x1b" not in plain
    user.envfix("clean")
    mirror.faults[BULKY] = ["stall"]
    ours, theirs = pty.openpty()
    command = ["install", "tf1.15", "--matrices", tiny.matrices, "--mirror", mirror.url]
    with user.start(user.program, *command, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        screen = b""
        while not re.search(rb"fetch bulky +\[#+-+\] .* of 1.1 MB, .*/s, .* left", screen):
            screen += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
