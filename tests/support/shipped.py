"""What the files in dist/ must say of the libraries inside them."""

import re
import zipfile

from .paths import ROOT

# Words that only the licence of each has.
NOTICES = {
    "curl": "COPYRIGHT AND PERMISSION NOTICE",
    "libarchive": "The libarchive distribution as a whole",
    "zlib": "Altered source versions must be plainly marked",
    "bzip2": 'the associated library "libbzip2"',
    "xz-utils": "liblzma",
    "libzstd": "For Zstandard software",
    "lz4": "LZ4 Library",
    "cjson": "cJSON contributors",
    "libyaml": "Permission is hereby granted",
    "pcre2": "PCRE2 LICENCE",
    "utf8proc": "Unicode data license",
    "tomlplusplus": "Permission is hereby granted",
}
ON_LINUX = {"openssl": "Apache License", "libisal": "Intel Corporation"}
ON_WINDOWS = {"mingw-w64": "winpthreads"}


def wheel_for(platform):
    (wheel,) = ROOT.glob(f"dist/envfix-*{platform}*.whl")
    return wheel


def check_versions_and_notices(user, more, platform):
    first, *rest = user.envfix("--version").out.splitlines()
    assert re.fullmatch(r"envfix [\d.]+", first)
    versions = dict(line.split() for line in rest if line.startswith("  "))
    assert set(versions) == set(NOTICES | more)
    printed = user.envfix("notices").out
    own, *parts = re.split(r"^======== (.*) ========$", printed, flags=re.M)
    assert (ROOT / "LICENSE").read_text() in own
    assert "GCC Runtime Library Exception" in own
    terms = dict(zip(parts[::2], parts[1::2], strict=True))
    for name, words in (NOTICES | more).items():
        assert words in terms[f"{name} {versions[name]}"], name
    with zipfile.ZipFile(wheel_for(platform)) as wheel:
        stem = first.replace(" ", "-")
        assert printed.endswith(wheel.read(f"{stem}.dist-info/NOTICES").decode())
        assert wheel.read(f"{stem}.data/scripts/{user.program.name}") == user.program.read_bytes()
