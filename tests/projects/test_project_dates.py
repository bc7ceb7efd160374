"""Where a project's date comes from, and which TensorFlow and Python follow from it."""

import json

import pytest
from planner import RTX_5090, T4, TF, plan, project, stack, write

PERSON = "Ada <ada@example.org>"
BOT = "dependabot[bot] <1+dependabot[bot]@example.org>"
WORK = TF + "step()\n" * 10
NO_GPU = {"format": 1, "platform": "linux-64", "driver": None, "gpus": [], "findings": []}


@pytest.fixture
def git(user):
    user.provide("git")

    def run(*arguments, env=None, folder="repo"):
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
        return user.run("git", "-C", user.home / folder, *identity, *arguments, env=env).out

    write(user, {"train.py": TF})
    run("init", "--quiet")
    return run


@pytest.fixture
def commit(user, git):
    def run(day, files, author=PERSON):
        write(user, files)
        git("add", "--all")
        stamp = {f"GIT_{role}_DATE": f"{day}T12:00:00Z" for role in ("AUTHOR", "COMMITTER")}
        git("commit", "--quiet", "--message=Work", f"--author={author}", env=stamp)
        return git("rev-parse", "--short", "HEAD").strip()

    return run


def day_of(found):
    return found["project"]["as_of"]["day"]


def test_the_last_commit_by_a_person_to_code_or_requirements_counts(user, commit):
    commit("2021-01-05", project("tensorflow tqdm"))
    last = commit("2021-03-09", {"net/model.py": TF})
    commit("2022-06-01", {"README.md": "A model.\n\n    pip install tqdm", "docs/conf.py": ""})
    commit("2023-02-02", project("tensorflow tqdm>=4.1"), BOT)
    found = plan(user, {})
    assert (day_of(found), stack(found)) == ("2021-03-09", "2.4 3.8")
    text = user.envfix("plan", "./repo", *T4).out
    assert f"As of:    2021-03-09 (commit {last}, the last to change code" in text
    assert "the project's date suggests TensorFlow 2.4" in text
    commit("2021-09-20", {"environment.yml": "dependencies:\n" + "  - pandas\n" * 10})
    assert day_of(plan(user, {})) == "2021-09-20"


def test_small_fixes_after_a_long_pause_do_not_count(user, commit):
    commit("2020-01-05", {"model.py": WORK})
    last = commit("2020-03-09", {"data.py": TF})
    commit("2021-06-01", {"data.py": TF + "fix()\n" * 4})
    commit("2023-02-02", {"data.py": TF + "fix()\n" * 10})
    date = plan(user, {})["project"]["as_of"]
    assert date["day"] == "2020-03-09"
    assert date["evidence"].startswith(f"commit {last}")
    assert date["evidence"].endswith("apart from small fixes")
    commit("2023-02-03", {"data.py": TF + "fix()\n" * 11})
    assert day_of(plan(user, {})) == "2021-06-01"


def test_only_the_folders_own_history_counts(user, commit, git):
    commit("2021-03-09", {"a/train.py": TF, "gone/train.py": TF})
    git("rm", "--quiet", "-r", "gone")
    commit("2022-06-01", {"b/train.py": TF})
    assert day_of(plan(user, {}, folder="./repo/a")) == "2021-03-09"
    for untracked in ("new", "gone"):
        files = {f"{untracked}/requirements.txt": "tensorflow==2.4.1"}
        assert day_of(plan(user, files, folder=f"./repo/{untracked}")) == "2021-05-01"


def test_a_repository_with_no_commit_is_no_error(user, git):
    date = plan(user, project("tensorflow==2.4.1"))["project"]["as_of"]
    assert date["day"] == "2021-05-01"
    assert date["evidence"] == "the time of TensorFlow 2.4, until 2.5 came out"


def test_a_shallow_clone_says_only_how_late_the_project_can_be(user, commit, git):
    commit("2021-03-09", project("tensorflow==2.4.1"))
    commit("2024-06-01", {"README.md": "A model."})
    git("clone", "--quiet", "--depth=1", (user.home / "repo").as_uri(), "clone", folder=".")
    assert day_of(plan(user, {}, folder="./clone")) == "2021-05-01"


def test_the_repositorys_settings_start_no_program(user, commit, git):
    commit("2021-03-09", project("tensorflow") | {".gitattributes": "*.py diff=own"})
    commit("2023-01-01", {"train.py": TF + "fix()"})
    mark = user.home / "ran"
    program = user.write("program", f"#!/bin/sh\n: >{mark}\n")
    program.chmod(0o755)
    for key in "core.fsmonitor core.pager pager.rev-list gpg.program diff.external".split():
        git("config", key, program)
    for key in ("diff.own.command", "diff.own.textconv"):
        git("config", key, program)
    git("config", "log.showSignature", "true")
    assert day_of(plan(user, {})) == "2021-03-09"

    # A partial clone that lacks an object asks its remote, by a program that the settings name.
    tree = git("rev-parse", "HEAD^{tree}").strip()
    (user.home / "repo/.git/objects" / tree[:2] / tree[2:]).unlink()
    for key, value in {
        "remote.origin.url": user.home / "repo",
        "remote.origin.promisor": "true",
        "remote.origin.uploadpack": program,
        "protocol.file.allow": "always",
    }.items():
        git("config", key, value)
    assert "commit" not in plan(user, {})["project"]["as_of"]["evidence"]
    assert not mark.exists()


def test_a_lock_that_states_its_day_comes_before_the_history(user, commit):
    lock = """version = 1
[[package]]
name = "tensorflow"
version = "2.18.0"
wheels = [{url = "tensorflow.whl", upload-time = "2024-11-05T10:00:00Z"}]
"""
    commit("2025-09-09", {"uv.lock": lock})
    date = plan(user, {})["project"]["as_of"]
    assert date["day"] == "2024-11-05"
    assert "uv.lock" in date["evidence"]


@pytest.mark.parametrize(
    ("pin", "options", "day", "words"),
    [
        ("1.15.5", ["--python", "3.7"], "2018-12-01", "had wheels for Python 3.7"),
        ("2.11.1", [], "2022-11-01", "TensorFlow 2.11 came out"),
        ("1.15.5", [], "2018-02-03", "the last to change"),
    ],
)
def test_the_date_is_never_too_early_for_the_stack(user, commit, pin, options, day, words):
    commit("2018-02-03", project(f"tensorflow=={pin}"))
    date = plan(user, {}, *options)["project"]["as_of"]
    assert date["day"] == day
    assert words in date["evidence"]
    assert day_of(plan(user, {}, "--as-of", "2018-01-01", *options)) == "2018-01-01"


def test_a_moved_project_has_the_time_of_its_own_release(user):
    assert day_of(plan(user, project("tensorflow==2.10.1"), machine=RTX_5090)) == "2022-11-01"


@pytest.mark.parametrize("day", ["2021-02-29", "2021-13-01", "2021-1-1", "2021-01-011", "x"])
def test_a_day_must_be_real(user, day):
    assert plan(user, project(), "--as-of", day, status=2)["error"]["code"] == "usage"


@pytest.mark.parametrize(
    ("day", "pins", "code", "expected"),
    [
        ("2018-05-01", "", "", "1.15 3.6"),
        ("2019-07-01", "", "", "1.15 3.7"),
        ("2020-02-29", "", "", "2.1 3.7"),
        ("2021-09-01", "", "", "2.6 3.9"),
        ("2021-09-01", "", "tf.Session()", "1.15 3.7"),
        ("2021-09-01", "tensorflow<2.4", "", "2.3 3.8"),
        ("2021-09-01", "tensorflow>=2.12", "", "2.12 3.9"),
    ],
)
def test_a_loose_tensorflow_is_that_of_the_projects_time(user, day, pins, code, expected):
    found = plan(user, project(pins, code), "--as-of", day)
    assert (stack(found), found["build"]) == (expected, "pypi")


def test_it_is_moved_like_a_pin_for_a_newer_card(user):
    found = plan(user, project(), "--as-of", "2021-03-01", machine=RTX_5090)
    assert (stack(found), found["written_for"]) == ("2.21 3.10", "2.4")


def test_the_date_is_no_reason_to_refuse_a_machine(user):
    found = plan(user, project(), "--as-of", "2024-01-01", "--driver", "470.82")
    assert (found["verdict"], stack(found)) == ("native", "2.14 3.11")
    found = plan(user, project(), "--as-of", "2025-01-01", "--platform", "win-64")
    assert stack(found) == "2.10 3.10"


@pytest.mark.parametrize(
    ("pins", "expected"),
    [
        ("tensorflow-probability==0.12.2", "2.4"),
        ("tensorflow-addons==0.13.0", "2.5"),
        ("tensorflow-text==2.8.2", "2.8"),
        ("tensorflow-io==0.26.0", "2.9"),
        ("tensorflow-estimator==1.14.0", "1.14"),
        ("tensorboard==2.11.2", "2.11"),
        ("tf-keras==2.17.0", "2.17"),
        ("tensorflow==2.10.1 tensorflow-probability==0.12.2", "2.10"),
    ],
)
def test_an_add_ons_pin_bounds_tensorflow(user, pins, expected):
    assert stack(plan(user, project(pins))).split()[0] == expected


def test_an_add_on_alone_makes_no_tensorflow_project(user):
    files = {"requirements.txt": "tensorboard==2.4.1", "train.py": "import torch"}
    assert plan(user, files, status=2)["error"]["code"] == "unknown-spec"


@pytest.mark.parametrize(
    ("python", "code", "expected"),
    [("3.6.13", "", "2.6 3.6"), ("3.8.5", "", "2.13 3.8"), ("2.7.18", "tf.Session()", "1.15 3.7")],
)
def test_a_claim_on_python_bounds_it_too(user, python, code, expected):
    files = project("tensorflow", code) | {"runtime.txt": f"python-{python}"}
    assert stack(plan(user, files)) == expected


def test_with_no_driver_it_leaves_a_release_that_cannot_be_imported(user):
    machine = ["--machine", user.write("no-gpu.json", json.dumps(NO_GPU))]
    found = plan(user, project("tensorflow-gpu==1.13.1"), machine=machine)
    assert stack(found) == "1.14 3.7"
    assert "moves from 1.13 to 1.14" in str(found["reasons"])


def test_a_project_for_keras_3_is_not_moved_down_on_windows(user):
    found = plan(user, project("tensorflow~=2.18.0"), "--platform", "win-64", status=1)
    assert found["cause"] == "cpu-build"
    assert "wsl --install" in found["alternatives"]


def lock(user, files, *options, machine=T4):
    """Writes a lock that has the plan's stack and no packages, so that nothing is fetched."""
    found = plan(user, files, *options, machine=machine)
    keys = "format build tensorflow python cuda cudnn keras written_for".split()
    components = ["python", "cuda", "xla", "cudnn", "tensorflow"]
    content = {key: found[key] for key in keys} | {
        "name": "repo",
        "as_of": day_of(found),
        "target": {"platform": "linux-64", "python": found["python"]},
        "components": {name: {"packages": []} for name in components},
    }
    content |= {key: [] for key in ("packages", "not_met", "programs", "program_packages")}
    content |= {"requirements": [], "more_requirements": []}
    write(user, {"envfix.lock": json.dumps(content)})


def test_an_earlier_stack_outweighs_the_date_and_notes_but_not_a_pin(user):
    lock(user, project("tensorflow"), "--as-of", "2020-02-01")
    later = ["--as-of", "2024-01-01"]
    assert stack(plan(user, {"README.md": "Needs TensorFlow 2.10."}, *later)) == "2.1 3.7"
    assert stack(plan(user, {"runtime.txt": "python-3.6.13"})) == "2.1 3.6"
    assert stack(plan(user, project("tensorflow>=2.5,<2.7"))) == "2.5 3.6"


def test_on_another_card_an_earlier_stack_moves_only_if_it_must(user):
    lock(user, project("tensorflow"), "--as-of", "2021-03-01")
    moved = plan(user, {}, "--as-of", "2025-01-01", machine=RTX_5090)
    assert (stack(moved), moved["written_for"], moved["keras"]) == ("2.21 3.10", "2.4", "2")
    lock(user, {}, machine=RTX_5090)
    kept = plan(user, {})
    assert (stack(kept), kept["written_for"], kept["keras"]) == ("2.21 3.10", "2.4", "2")


def test_an_earlier_keras_outweighs_a_hint(user):
    lock(user, project("tensorflow==2.19.0"))
    assert plan(user, {"old.py": TF + "model.fit_generator(batches)"})["keras"] == "3"
    assert plan(user, project("tensorflow==2.19.0 tf-keras"))["keras"] == "2"


def test_a_note_on_an_early_release_gives_way_to_much_later_commits(user, commit):
    commit("2018-06-01", {"README.md": "Needs TensorFlow 1.6.", "train.py": f"{TF}\ntf.Session()"})
    assert stack(plan(user, {})) == "1.6 3.6"
    commit("2019-07-01", {"model.py": WORK})
    found = plan(user, {})
    assert stack(found) == "1.15 3.7"
    assert not next(e for e in found["project"]["evidence"] if e["file"] == "README.md")["met"]


def test_a_few_old_names_that_may_never_run_do_not_hold_a_later_project_back(user, commit):
    files = {f"net{number}.py": TF for number in range(5)}
    commit(
        "2022-04-20", files | {"ode.py": f"{TF}\ndef step(old):\n    if old:\n        tf.contrib"}
    )
    assert stack(plan(user, {})).startswith("2.8")
    commit("2022-04-21", {"ode.py": f"{TF}\ndef step():\n    tf.contrib"})
    assert stack(plan(user, {})).startswith("1.15")


@pytest.mark.parametrize(
    ("day", "guard", "expected"),
    [
        ("2024-03-03", "gpus > 1", "2.15"),
        ("2021-06-01", "gpus > 1", "2.3"),
        ("2024-03-03", "", "2.3"),
    ],
)
def test_a_branch_for_a_name_that_went_years_ago_does_not_count(user, commit, day, guard, expected):
    opening = f"if {guard}:" if guard else "def build():"
    commit(day, {"net.py": f"{TF}\n{opening}\n    tf.keras.utils.multi_gpu_model(net)"})
    assert stack(plan(user, {})).split()[0] == expected


@pytest.mark.parametrize(("day", "expected"), [("2020-03-01", "2.0"), ("2023-08-20", "2.13")])
def test_a_note_on_2_0_gives_way_to_much_later_commits(user, commit, day, expected):
    commit(day, {"README.md": "A TensorFlow 2.0 implementation.", "net.py": TF})
    assert stack(plan(user, {})).split()[0] == expected
