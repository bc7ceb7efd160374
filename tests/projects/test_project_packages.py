"""Which of a project's requirements reach pip, in which versions, and why others do not."""

import pytest
from planner import RTX_5090, T4, TF, plan, project


def left_out(found):
    return {each["name"]: each["reason"] for each in found["project"]["left_out"]}


def conda(*names, code=""):
    listed = "".join(f"  - {name}\n" for name in ("tensorflow=2.4.1", *names))
    return {"environment.yml": f"dependencies:\n{listed}", "train.py": TF + code}


@pytest.mark.parametrize(
    ("day", "for_pip"),
    [
        ("2021-03-01", ["rawpy<0.17", "scikit-image<0.19", "tqdm"]),
        ("2023-03-01", ["rawpy<0.19", "scikit-image<0.20", "tqdm"]),
    ],
)
def test_only_pip_gets_the_limits_that_stand_for_the_date(user, day, for_pip):
    found = plan(user, project("tensorflow==2.1.0 rawpy scikit-image tqdm"), "--as-of", day)
    assert found["requirements"] == for_pip
    assert found["project"]["for_solver"] == ["rawpy", "scikit-image>=0.14.2", "tqdm"]


def test_a_limit_gives_way_to_the_projects_floor(user):
    found = plan(user, project("tensorflow==2.10.1 flask>=2.3"), "--as-of", "2022-01-01")
    assert found["requirements"] == found["project"]["for_solver"] == ["flask>=2.3,<3.0"]


def test_a_flask_of_its_time_gets_what_it_can_run_with(user):
    found = plan(user, project("tensorflow==2.4.1 flask"))
    companions = ["itsdangerous<2.1", "jinja2<3.1", "werkzeug<2.1"]
    assert found["requirements"] == ["flask<2.0", *companions]
    assert found["project"]["for_solver"] == ["flask", *companions]


def test_the_solver_takes_a_moved_projects_add_ons_from_the_new_time(user):
    found = plan(user, project("tensorflow==2.4.1 tensorflow-hub==0.11.0 scipy"), machine=RTX_5090)
    assert found["project"]["for_solver"] == ["tensorflow-hub>=0.16", "scipy>=1.10.0"]


@pytest.mark.parametrize(
    ("note", "line"), [("Keras 2.1.5", "keras==2.1.5.*"), ("Keras 2.4.3", "keras<=2.2.4")]
)
def test_a_note_limits_keras_where_that_works(user, note, line):
    files = project("tensorflow==1.15.5", "import keras") | {"README.md": note}
    assert plan(user, files)["requirements"] == [line]


def test_constraints_hold_unless_the_stack_contradicts_them(user):
    files = project("tensorflow==2.4.1 -cpins.txt tqdm")
    files["pins.txt"] = "tqdm==4.56.0\npytz==2021.1\nnumpy==1.13.3\npywin32==300"
    found = plan(user, files)
    assert found["requirements"] == ["tqdm==4.56.0"]
    assert found["project"]["constraints"] == ["pytz==2021.1"]


@pytest.mark.parametrize(("platform", "other"), [("linux-64", "pywin32"), ("win-64", "uvloop")])
def test_each_requirement_is_installed_or_named(user, platform, other):
    names = "futures enum34 typing python-apt cudatoolkit pywin32 uvloop tqdm".split()
    files = project(" ".join(["tensorflow==2.4.1", *names, 'appdirs;python_version<"3"']))
    found = plan(user, files, "--platform", platform)
    assert set(found["requirements"]) == {"pywin32", "uvloop", "tqdm"} - {other}
    assert set(left_out(found)) == {*names, "appdirs"} - set(found["requirements"])
    assert found["project"]["left_out"][0]["place"] == "requirements.txt:2"
    assert "Left out: futures, enum34, typing (part of" in user.envfix("plan", "./repo", *T4).out


def test_a_backport_stays_for_a_python_that_needs_it(user):
    files = project("tensorflow==2.4.1 dataclasses")
    assert plan(user, files, "--python", "3.6")["requirements"] == ["dataclasses"]
    assert plan(user, files)["requirements"] == []


def test_a_systems_freeze_gives_pip_no_unknown_name_that_nothing_imports(user):
    pins = "tensorflow==2.4.1 ufw==0.36 pandas==1.1.5 torch==1.7.1 site-tool==1.0 lab-kit==2.0"
    found = plan(user, project(pins, "import lab_kit"))
    assert found["requirements"] == ["pandas==1.1.5", "lab-kit==2.0"]
    assert list(left_out(found)) == ["ufw", "torch", "site-tool"]


def test_a_vast_freeze_gives_only_what_the_code_uses(user):
    others = " ".join(f"tool{number}==1.0" for number in range(200))
    pins = f"tensorflow==2.4.1 pandas==1.1.5 pillow==8.1.0 sympy==1.7 {others}"
    found = plan(user, project(pins, "import pandas"))
    assert found["requirements"] == ["pandas==1.1.5", "pillow==8.1.0"]
    assert "sympy==1.7" in found["project"]["constraints"]
    assert len(left_out(found)) == 201


def test_a_hand_written_conda_file_gives_pip_its_python_packages(user):
    names = "imageio-ffmpeg lab-kit python-graphviz ffmpeg cudatoolkit=11.0 cmake yaml".split()
    found = plan(user, conda(*names, code="import yaml"))
    assert found["requirements"] == ["imageio-ffmpeg<0.5", "lab-kit", "graphviz", "pyyaml<6"]
    assert found["project"]["programs"] == ["ffmpeg", "graphviz"]
    assert list(left_out(found)) == ["cudatoolkit", "cmake", "yaml"]


def test_a_conda_export_gives_pip_only_what_is_known_or_imported(user):
    names = "tqdm=4.56.0=py_0 site-tool=1.0=py38_0 libsomething=1.0=h0_0 lab-kit=2.0=py38_0".split()
    found = plan(user, conda(*names, code="import lab_kit"))
    assert found["requirements"] == ["tqdm==4.56.0.*", "lab-kit==2.0.*"]
    assert list(left_out(found)) == ["site-tool", "libsomething"]


def test_the_programs_that_packages_need(user):
    found = plan(user, project("tensorflow==2.4.1 pydub pybedtools"))
    assert found["project"]["programs"] == ["ffmpeg"]
    assert [each["name"] for each in found["project"]["missing_programs"]] == ["bedtools"]
    text = user.envfix("plan", "./repo", *T4).out
    assert "Program:  ffmpeg, from conda-forge" in text
    assert "requirements.txt:3: pybedtools needs bedtools" in text


def test_a_declared_package_provides_its_module_under_another_name(user):
    found = plan(user, project("tensorflow==2.4.1 progressbar2", "import progressbar"))
    assert {each["status"] for each in found["project"]["imports"]} == {"provided"}
