"""Windows's own proxy settings, and Schannel's check for revoked certificates."""

import shutil
import subprocess

import pytest
from support import wine
from support.server import Server, closed_port_url
from support.tiny import CUDNN


@pytest.fixture
def fetch(user, tiny):
    """Downloads the tiny stack with envfix.exe, which a mirror for Linux lets it do."""

    def fetch(url, **options):
        shutil.rmtree(user.data, ignore_errors=True)
        shutil.rmtree(user.home / "usb", ignore_errors=True)
        stack = ["tf1.15", "--matrices", tiny.matrices, "--platform", "linux-64", "--gpu", "7.5"]
        return user.envfix("mirror", *stack, "--mirror", url, "-o", "usb", "--json", **options)

    return fetch


def address(server):
    return server.url.removeprefix("http://")


@pytest.mark.parametrize("servers", ["{proxy}", "https={other};http={proxy}"])
def test_the_systems_proxy_is_used(fetch, set_proxy, mirror, dead_end, servers):
    set_proxy(servers.format(proxy=address(mirror), other=address(dead_end)), "10.*;<local>")
    behind = closed_port_url()
    fetch(behind)
    assert mirror.offsets(CUDNN) == [0]
    assert all(request.target.startswith(behind) for request in mirror.requests)


@pytest.mark.parametrize("reason", ["exception", "off", "variable"])
def test_the_systems_proxy_is_passed_over(fetch, set_proxy, mirror, dead_end, reason):
    set_proxy(address(dead_end), "a.invalid;127.*" * (reason == "exception"), reason != "off")
    fetch(mirror.url, env={"no_proxy": "a.invalid"} if reason == "variable" else {})
    assert (mirror.offsets(CUDNN), dead_end.requests) == ([0], [])


def sign_for_loopback(folder, list_url):
    """Returns an authority and its certificate, whose list of revocations is at `list_url`."""
    new = "openssl req -x509 -newkey rsa:2048 -nodes -days 1"
    for command in [
        f"{new} -subj /CN=authority -out authority.pem -keyout authority.key",
        f"{new} -subj /CN=127.0.0.1 -out loopback.pem -keyout loopback.key"
        " -CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE"
        f" -addext crlDistributionPoints=URI:{list_url}/revoked.crl",
    ]:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "authority.pem", folder / "loopback.pem"


@pytest.mark.parametrize("no_revoke", [False, True])
def test_revocation_is_looked_up_unless_conda_says_not_to(user, tiny, fetch, tmp_path, no_revoke):
    """The list cannot be had. Wine looks for it as Windows does, but never refuses for that."""
    user.write(".condarc", f"ssl_no_revoke: {no_revoke}")
    with Server(tmp_path) as lists:
        authority, certificate = sign_for_loopback(tmp_path, lists.url)
        with Server(tiny.mirror, certificate) as server:
            fetch(server.url, env={"SSL_CERT_FILE": wine.native(authority)})
    assert bool(lists.requests) != no_revoke
