"""scripts/layers, which keeps the includes under src/ pointing one way."""

import subprocess
import sys

import pytest
from support.paths import ROOT


@pytest.mark.parametrize(
    ("includes", "fault"),
    [
        ({"cli/a.c": "base/b.h", "base/b.c": "base/b.h"}, ""),
        ({"base/a.c": "cli/b.h"}, "base/a.c: includes cli/b.h"),
        ({"base/a.c": "base/../cli/b.h"}, "not in a folder below it"),
        ({"env/a.c": "env/b.h", "env/b.h": "env/c.h", "env/c.c": "env/a.h"}, "in a circle"),
        ({"new/a.c": "base/b.h"}, "has no place"),
    ],
)
def test_it_names_what_points_the_wrong_way(user, includes, fault):
    for name, header in includes.items():
        source = user.write(f"src/{name}", f'#include "{header}"\n').parents[1]
    command = [sys.executable, ROOT / "scripts/layers", source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, fault in result.stderr) == (bool(fault), True)
