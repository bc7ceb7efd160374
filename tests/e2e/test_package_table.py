"""matrices/packages.json, and how scripts/packages reads a package's files."""

import json
import re
import sys
import tomllib

import pytest
from support.paths import ROOT

from envfix_dev.files import fields
from envfix_dev.packages import GENERIC, Release, modules_among, series_of

TABLE = json.loads((ROOT / "matrices/packages.json").read_text())
SOURCES = tomllib.loads((ROOT / "matrices/packages.toml").read_text())
RELEASES = json.loads((ROOT / "matrices/tensorflow.json").read_text())["releases"]
NAME = r"[a-z0-9]+(-[a-z0-9]+)*"
MONTH = r"20\d\d-(0[1-9]|1[0-2])"


def months_of(package):
    return dict(word.split(":") for word in TABLE["series"][package].split())


def test_each_name_is_in_pips_normal_form():
    firsts = [providers.split()[0] for providers in TABLE["modules"].values()]
    compiled = " ".join(TABLE["compiled"]).split()
    for name in [*firsts, *TABLE["series"], *compiled, *TABLE["conda"].values()]:
        assert re.fullmatch(NAME, name)


def test_no_module_is_generic_or_pythons_own():
    assert not TABLE["modules"].keys() & {*GENERIC, *sys.stdlib_module_names, "tensorflow"}
    for module in TABLE["modules"]:
        assert re.fullmatch(r"(google\.)?[A-Za-z]\w*", module)


def test_the_table_has_all_that_its_sources_name():
    providers = set(" ".join(TABLE["modules"].values()).split())
    assert providers >= {*SOURCES["debian"].split(), *SOURCES["repositories"]}
    assert TABLE["modules"].keys() >= {*SOURCES["same_name"].split(), *SOURCES["other_name"]}
    assert list(TABLE["series"]) == SOURCES["pypi"].split()
    assert list(TABLE["conda"]) == SOURCES["conda"].split()
    assert TABLE["pythons"] == SOURCES["pythons"]


@pytest.mark.parametrize(
    ("module", "providers"),
    [
        ("cv2", "opencv-python opencv-*"),
        ("google.protobuf", "protobuf"),
        ("imageio_ffmpeg", "imageio-ffmpeg"),
        ("rawpy", "rawpy"),
        ("stl", "numpy-stl"),
        ("fitz", "pymupdf"),
        ("skopt", "scikit-optimize"),
        ("pasta", "google-pasta"),
    ],
)
def test_a_module_has_its_package(module, providers):
    assert TABLE["modules"][module] == providers


@pytest.mark.parametrize("package", TABLE["series"])
def test_series_are_in_order(package):
    assert re.fullmatch(rf"(\d+(\.\d+)?:{MONTH} )+", TABLE["series"][package] + " ")
    assert list(months_of(package)) == sorted(months_of(package), key=fields)


def test_known_facts():
    assert months_of("tensorflow")["2.0"] == "2019-09"
    assert months_of("tensorflow")["1.15"] == "2019-10"
    assert months_of("keras")["3.0"] == "2023-11"
    assert months_of("werkzeug")["3.0"] == "2023-09"
    assert TABLE["conda"]["python-graphviz"] == "graphviz"
    compiled = " ".join(TABLE["compiled"]).split()
    assert "rawpy" in compiled
    assert "flask" not in compiled


def test_each_release_is_dated_after_its_newest_python():
    for row in RELEASES:
        assert months_of("tensorflow")[row["minor"]] > TABLE["pythons"][row["python"]["to"]]


def test_modules_are_what_can_be_imported_from_the_top():
    members = """
        plain.py folder/__init__.py folder/inner.py fast.cpython-38-x86_64-linux-gnu.so
        thing-1.0.data/purelib/moved/__init__.py google/__init__.py google/auth/__init__.py
        thing-1.0.dist-info/RECORD thing-1.0.data/scripts/tool.py thing.libs/libz.so _private.py
        pictures/cat.png tests/__init__.py utils.py enum/__init__.py tensorflow/__init__.py
    """.split()
    assert modules_among(members) == ["fast", "folder", "google.auth", "moved", "plain"]


@pytest.mark.parametrize(
    ("releases", "series"),
    [
        ("0.9.2:2018-03 0.10.0:2018-05 0.9.0:2017-02", "0.9:2017-02 0.10:2018-05"),
        ("1.0.0:2016-11 1.0.4:2017-02 2:2019-01", "2.0:2019-01"),
        ("2020.6.3:2020-06 2020.7.4:2020-07 2021.1.8:2021-01", "2020:2020-06 2021:2021-01"),
        (" ".join(f"1.{minor}.0:2018-01" for minor in range(100)), "1:2018-01"),
    ],
    ids=["first month", "before 2017", "calendar", "crowded"],
)
def test_a_series_has_the_month_of_its_first_release(releases, series):
    pairs = (word.split(":") for word in releases.split())
    found = [Release(version, "3.8", month, size=1, is_pure=True) for version, month in pairs]
    assert series_of(found) == series
