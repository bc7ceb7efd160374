"""The files of Debian's Python packages, from the Contents index that `apt-get update` fetches."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from .clients import project_name
from .files import ARCHIVES, run

APT = ARCHIVES / "apt"
SITE = "usr/lib/python3/dist-packages/"
CONTENTS = "Acquire::IndexTargets::deb::Contents-deb"


def fetch_contents(suite: str) -> list[Path]:
    """From the system's own Debian mirror. apt gets private lists, so the system's stay."""
    mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()
    (APT / "lists/partial").mkdir(parents=True, exist_ok=True)
    (APT / "sources.list").write_text(f"deb [arch=amd64] {mirrors[0]} {suite} main\n")
    settings = {
        "Dir::Etc::SourceList": APT / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": APT / "lists",
        "Dir::Cache": APT,
        "APT::Sandbox::User": "root",
        f"{CONTENTS}::MetaKey": "$(COMPONENT)/Contents-$(ARCHITECTURE)",
        f"{CONTENTS}::ShortDescription": "Contents",
        f"{CONTENTS}::Description": "$(RELEASE) $(ARCHITECTURE) Contents",
        f"{CONTENTS}::KeepCompressed": "true",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    run("apt-get", *options, "update", "--error-on=any")
    return sorted(APT.glob(f"lists/*_{suite}_main_Contents-*"))


def files_by_project(suite: str) -> dict[str, list[str]]:
    """Paths from site-packages, by the name in the package's one dist-info or egg-info."""
    files = defaultdict(list)
    for index in fetch_contents(suite):
        command = ["/usr/lib/apt/apt-helper", "cat-file", str(index)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:
            for line in reader.stdout or []:
                if line.startswith(SITE):
                    path, owners = line.removeprefix(SITE).rsplit(maxsplit=1)
                    for owner in owners.split(","):
                        files[owner].append(path)
    projects: dict[str, list[str]] = defaultdict(list)
    for paths in files.values():
        records = (re.match(r"([^/-]+)(-[^/]+)?\.(dist|egg)-info(/|$)", path) for path in paths)
        names = {project_name(record[1]) for record in records if record}
        if len(names) == 1:
            projects[names.pop()] += paths
    return dict(projects)
