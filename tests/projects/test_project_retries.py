"""Other days, for a project that fails the proof with the packages of its own."""

import pytest
from support.index import OLD_CODE

IMPORTS = "from gauge import old\n" + OLD_CODE
CALLS = "import gauge\n" + OLD_CODE + "def fit():\n    gauge.old()\nfit()"


@pytest.fixture
def day(project):
    """The project's own. Its `gauge` has lost a function that it had a year before."""
    project.write({"requirements.txt": "gauge"})
    return project.envfix("plan", "--json").json["project"]["as_of"]["day"]


@pytest.fixture(autouse=True)
def gauge(index, day):
    index.add("gauge", "1.0", "2015-01-01", files={"gauge.py": "def old(): pass"})
    index.add("gauge", "2.0", f"{int(day[:4]) - 1}{day[4:8]}15")


@pytest.mark.parametrize("code", [IMPORTS, CALLS])
def test_an_earlier_day_that_works_is_taken_and_kept(project, day, code):
    project.write({"train.py": code})
    result = project.install("--json").json
    assert result["findings"] == []
    assert result["changes"] == [{"name": "gauge", "from": None, "to": "1.0"}]
    assert result["plan"]["project"]["as_of"]["day"] < day
    assert project.install("--json").json["changed"] is False


def test_a_lock_has_the_try_that_worked(project):
    project.write({"train.py": IMPORTS})
    project.lock()
    assert "gauge-1.0-" in (project.folder / "envfix.lock").read_text()


def test_if_none_works_the_first_choice_stands_and_is_not_tried_again(project, day):
    project.write({"train.py": IMPORTS.replace("old", "never")})
    result = project.install("--json", status=1)
    assert result.err.count("That fails too") == 2
    assert result.json["plan"]["project"]["as_of"]["day"] == day
    assert project.versions("gauge") == ["2.0"]
    assert "instead" not in project.install(status=1).err


def test_the_users_own_day_stands(project, day):
    project.write({"train.py": IMPORTS})
    assert "instead" not in project.install("--as-of", day, status=1).err
    assert project.versions("gauge") == ["2.0"]


def test_a_module_that_is_absent_gets_no_other_try(project):
    project.write({"train.py": "import absent\n" + OLD_CODE})
    assert "instead" not in project.install(status=1).err


def test_other_tries_keep_a_package_that_the_user_has_added(project, index):
    index.add("own", "1.0", "2015-01-01")
    project.write({"train.py": OLD_CODE})
    project.install()
    project.envfix("run", "--", "python", "-m", "pip", "install", "own")
    project.write({"train.py": IMPORTS.replace("old", "never")})
    assert "That fails too" in project.install("--force", status=1).err
    assert project.versions("own") == ["1.0"]
