"""The limits that a lock puts on later `pip install`s, worked out from matrices/traps.json."""

import re

from .files import MATRICES, fields, load

# The ceiling of a requirement such as "keras>=2.3,<2.5". Floors are left to TensorFlow's metadata.
CEILING = re.compile(r"([\w-]+).*?((?:<=?|==)([\d.]*\d)[.*]*)$")


def constraints_for(version: str, overrides: list[str]) -> list[str]:
    """For each package, the lowest ceiling among the rules for that TensorFlow."""
    major, minor = fields(version)
    names = {"minor": f"{major}.{minor}", "next_minor": f"{major}.{minor + 1}"}
    ceilings: dict[str, list[tuple[tuple[int, ...], str]]] = {}
    for rule in load(MATRICES / "traps.json")["dependencies"]:
        applies = fields(rule.get("from", "0.0")) <= (major, minor) <= fields(rule.get("to", "99"))
        found = CEILING.match(rule.get("mend", rule["requirement"]).format(**names))
        if applies and found:
            ceilings.setdefault(found[1], []).append((fields(found[3]), found[1] + found[2]))
    by_project = {project: min(each)[1] for project, each in ceilings.items()}
    return [*(by_project | {re.split("[<=>]", each)[0]: each for each in overrides}).values()]
