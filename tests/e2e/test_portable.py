"""dist/envfix."""

import re
import subprocess

from support import shipped
from support.paths import CACHE, PORTABLE
from support.server import Server, make_certificate

OLD_GLIBC = CACHE / "portable/toolchain/x86_64-conda-linux-gnu/sysroot/lib64"


def test_it_needs_only_glibc_2_17():
    dynamic = subprocess.check_output(["readelf", "-dV", PORTABLE], text=True)
    needed = set(re.findall(r"Shared library: \[(lib\w+)", dynamic))
    assert needed <= {"libc", "libm", "libdl", "libpthread", "librt"}
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic)) <= 17
    assert "PATH)" not in dynamic
    assert bytes(CACHE) not in PORTABLE.read_bytes()


def test_it_names_its_libraries_and_carries_their_notices(user):
    user.program = PORTABLE
    shipped.check_versions_and_notices(user, shipped.ON_LINUX, "manylinux")


def test_it_fetches_over_tls_and_unpacks_under_glibc_2_17(user, tiny, tmp_path):
    loader = [OLD_GLIBC / "ld-linux-x86-64.so.2", "--library-path", OLD_GLIBC, PORTABLE]
    certificate = make_certificate(tmp_path)
    user.env["SSL_CERT_FILE"] = certificate
    with Server(tiny.mirror, certificate) as server:
        options = ["--matrices", tiny.matrices, "--mirror", server.url, "--gpu", "6.1"]
        user.run(*loader, "install", "tf1.15", "--no-verify", *options)
    assert user.run(user.prefix() / "bin/bulky").out == "hello from a wheel\n"


def test_it_reads_utf_16_without_glibcs_conversion_modules(user):
    loader = [OLD_GLIBC / "ld-linux-x86-64.so.2", "--library-path", OLD_GLIBC, PORTABLE]
    path = user.write("r.txt", "tqdm # 进度\r\n".encode("utf-16"))
    plan = user.run(*loader, "plan", "tf1.15", "--gpu", "6.1", "-r", path, "--json").json
    assert plan["requirements"] == ["tqdm"]
