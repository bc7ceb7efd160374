"""What a package's files say of it: its modules, and when each of its series began."""

import re
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .files import fields

FIRST_MONTH = "2017-01"
MOST_SERIES = 60

# Projects use these names for their own files.
GENERIC = """
    api app apps base benchmark benchmarks bin box build cli common config configs core data dataset
    datasets demo demos doc docs eval example examples experiments external helpers layers lib libs
    loss losses main metrics model models nets networks notebooks ops samples script scripts
    settings setup src test testing tests third_party tools train tutorials util utils validate
    version
""".split()
# Packages ship these beside their own, and nobody imports them.
STRAYS = "SimPy easy_install psyco_full pyBigWigTest pytest_asdf yapftests".split()
# The stack provides these, so no package may be added for them.
OF_THE_STACK = ["nvidia", "tensorflow", "tensorflow_core"]
# Shared by many packages, and so known by two names, as in google.protobuf.
NAMESPACES = ["google"]


@dataclass(frozen=True)
class Release:
    version: str
    python: str
    month: str
    size: int
    is_pure: bool


def module_of(member: str) -> str | None:
    path = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", member)
    namespace = f"(?:(?:{'|'.join(NAMESPACES)})/)?"
    found = re.fullmatch(rf"({namespace}[A-Za-z]\w*)(/__init__\.py|\.py|(\.[\w-]+)?\.so)", path)
    return found[1].replace("/", ".") if found else None


def modules_among(members: list[str]) -> list[str]:
    """The members are paths from site-packages."""
    modules = {module for member in members if (module := module_of(member))}
    unwanted = {*GENERIC, *STRAYS, *OF_THE_STACK, *NAMESPACES, *sys.stdlib_module_names}
    return sorted(modules - unwanted)


def modules_in(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        return modules_among(archive.namelist())


def series_of(releases: list[Release]) -> str:
    """As in "0.13:2017-03 0.14:2018-05". Calendar versions, and crowded ones, go by the major."""
    numbers = {fields(release.version) for release in releases}
    length = 1 if len(numbers) > MOST_SERIES or max(numbers)[0] >= 2000 else 2
    months: dict[tuple[int, ...], str] = {}
    for release in sorted(releases, key=lambda release: release.month):
        months.setdefault((*fields(release.version), 0)[:length], release.month)
    return " ".join(
        f"{'.'.join(map(str, series))}:{month}"
        for series, month in sorted(months.items())
        if month >= FIRST_MONTH
    )
