"""Which packages a project gets from the real uv, and how they follow its files."""

import shutil
import subprocess

import pytest
from support.archives import wheel
from support.index import add_solver, source_files
from support.server import Server
from support.tiny import nvidia_wheel

THEN = ["--as-of", "2020-06-01"]
NO_DESKTOP = "raise ImportError('libGL.so.1: cannot open shared object file: No such file')"


def install(project, requirements, *options, **run_options):
    project.write({"requirements.txt": requirements})
    return project.install(*options, "--json", **run_options)


def changes(result):
    return {each["name"]: (each["from"], each["to"]) for each in result.json["changes"]}


def not_met(result):
    return {each["requirement"]: each["takes"] for each in result.json["not_met"]}


def test_loose_packages_and_what_they_need_are_those_of_the_day(project):
    assert changes(install(project, "frame", *THEN)) == {
        "frame": (None, "1.0"),
        "engine": (None, "1.0"),
    }
    install(project, "frame", "--as-of", "2022-06-01")
    assert project.versions("frame", "engine") == ["2.0", "2.0"]


def test_only_what_needs_a_later_day_gets_one_and_gets_the_nearest(project, index):
    index.add("ruler", "2.0", "2020-07-01")
    index.add("late", "1.0", "2021-03-01")
    index.add("late", "2.0", "2025-03-01")
    result = install(project, "ruler\nlate\nframe==2.0", *THEN)
    assert project.versions("ruler", "late", "frame", "engine") == ["1.0", "1.0", "2.0", "2.0"]
    assert not_met(result) == {}


def test_an_impossible_requirement_costs_no_other(project):
    result = install(project, "vanished==1.0\nruler==0.5\nframe==1.0\nkeras-none", *THEN)
    assert not_met(result) == {"vanished==1.0": None, "ruler==0.5": "ruler", "keras-none": None}
    assert project.versions("ruler", "frame") == ["1.0", "1.0"]
    assert "vanished==1.0 is left out, since the index does not have it" in result.err
    assert "It takes ruler 1.0 in place of ruler==0.5" in result.err


def test_a_left_out_package_that_the_code_needs_fails_the_install(project):
    project.write({"train.py": "import tensorflow as tf, vanished\ntf.Session"})
    result = install(project, "vanished\nruler", *THEN, status=1)
    assert result.json["findings"][0]["fix"]["command"].endswith("pip install vanished")
    assert project.versions("ruler") == ["1.0"]


@pytest.mark.parametrize("pins", ["frame==2.0\nengine==1.0", "engine==1.0\nframe==2.0"])
def test_of_two_pins_in_conflict_the_dependency_gives_way(project, pins):
    result = install(project, pins, *THEN)
    assert not_met(result) == {"engine==1.0": "engine"}
    assert project.versions("frame", "engine") == ["2.0", "2.0"]


def test_a_dependency_keeps_its_pin_where_giving_way_would_not_help(project, index):
    index.add("greedy", "1.0", "2019-01-01", "engine>=9")
    assert not_met(install(project, "engine==1.0\ngreedy", *THEN)) == {"greedy": None}
    install(project, "engine==1.0\ngreedy\nruler", "--as-of", "2022-06-01")
    assert project.versions("engine") == ["1.0"]


def test_an_old_pandas_is_installed_despite_its_metadata(project, index):
    for name in ("numpy", "python-dateutil", "pytz"):
        index.add(name, "2.0", "2018-01-01")
    index.add("pandas", "0.23.4", "2018-08-03", "pytz (>=2011k)")
    index.add("pandas", "0.25.3", "2019-11-01")
    index.add("sheets", "1.0", "2019-01-01", "pandas<0.24")
    index.add("sheets", "2.0", "2019-01-01", "pandas>=0.25")
    assert not_met(install(project, "sheets==1.0", *THEN)) == {}
    assert project.versions("pandas", "pytz") == ["0.23.4", "2.0"]
    assert changes(install(project, "sheets==2.0"))["pandas"] == ("0.23.4", "0.25.3")


def test_old_generated_code_gets_an_old_protobuf(project, index):
    check = "import protobuf\nif protobuf.version > '4':\n"
    check += "    raise TypeError('Descriptors cannot be created directly.')"
    index.add("protobuf", "3.20.3", "2019-01-01")
    index.add("protobuf", "4.21", "2020-01-01")
    index.add("schema", "1.0", "2019-01-01", "protobuf", files={"schema.py": check})
    project.write({"train.py": "import tensorflow as tf, schema\ntf.Session"})
    install(project, "schema", *THEN)
    assert project.versions("protobuf") == ["3.20.3"]


def test_a_version_that_fails_with_tensorflow_is_passed_over(project, index):
    index.add("scipy", "1.3.3", "2019-11-01")
    index.add("scipy", "1.4.0", "2019-12-01")
    index.add("learner", "1.0", "2019-01-01", "scipy")
    install(project, "learner", *THEN)
    assert project.versions("scipy") == ["1.3.3"]


def test_the_source_of_a_huge_package_is_not_even_fetched(project, index):
    index.add_source("spacy", "2.0", "2019-06-01")
    index.add("spacy", "1.0", "2019-01-01")
    install(project, "spacy", *THEN)
    assert project.versions("spacy") == ["1.0"]


def test_what_setup_computes_is_installed_and_stays(project):
    project.write(
        {
            "setup.py": "setup(name='nets', install_requires=needs())",
            "nets.egg-info/PKG-INFO": "Name: nets\nVersion: 1",
            "nets.egg-info/requires.txt": "tensorflow>=2\nframe<2\nruler\n\n[more]\nvanished",
        }
    )
    assert not_met(install(project, "", "--as-of", "2022-06-01")) == {}
    assert project.versions("frame", "ruler") == ["1.0", "1.0"]
    assert changes(install(project, "frame")) == {}


def test_a_compiled_wheel_gives_way_to_a_source_that_is_asked_for(project, index):
    index.add_source("native", "1.0", "2019-01-01")
    entry = index.add("native", "2.0", "2019-06-01")
    built = index.folder("native") / entry["file"]
    entry["file"] = built.rename(str(built).replace("-any.", "-linux_x86_64.")).name
    index.write_pages()
    assert changes(install(project, "native", *THEN)) == {"native": (None, "2.0")}
    assert changes(install(project, "native<2")) == {"native": ("2.0", "1.0")}


def test_the_users_own_uv_settings_do_not_count(project, user):
    user.write(".config/uv/uv.toml", "no-index = true")
    project.write({"uv.toml": "no-index = true"})
    assert changes(install(project, "ruler", *THEN)) == {"ruler": (None, "1.0")}


def test_the_users_own_line_is_never_changed(project, user):
    error = install(project, "frame", *THEN, "-r", user.write("r.txt", "ruler==7"), status=1).error
    assert "cannot install ruler==7" in error["message"]
    install(project, "frame", *THEN, "-r", user.write("r.txt", "ruler"))
    assert install(project, "frame").json["changes"] == []


def test_a_package_that_will_not_build_gives_way_to_one_with_a_wheel(project, index):
    index.add_source("plain", "1.0", "2019-01-01")
    index.add_source("native", "1.0", "2019-01-01", "raise SystemExit('no compiler')")
    index.add("native", "2.0", "2021-01-01")
    install(project, "plain\nnative", *THEN)
    assert project.versions("plain", "native") == ["1.0", "2.0"]


def test_a_dependency_on_tensorflow_leaves_the_stack_alone(project, index):
    index.add("layers", "1.0", "2019-01-01", "tensorflow>=2", "tensorflow-gpu==1.4")
    assert changes(install(project, "layers", *THEN)) == {"layers": (None, "1.0")}


def test_a_package_of_the_stack_goes_back_with_what_it_needs(project, user, tiny, index):
    new = [index.add("frame", "2.1", "2025-01-01", "engine>=3"), index.files["engine"][2][0]]
    add_solver(tiny, user.folder, *new)
    project.install(*THEN, "--from", index.root)
    assert changes(install(project, "engine")) == {
        "engine": ("3.0", "1.0"),
        "frame": ("2.1", "1.0"),
    }


def test_an_index_with_no_dates_gives_the_same_by_the_table(project, index):
    for version, day in {"1.0.1": "2020-03-31", "3.0.0": "2023-09-30"}.items():
        index.add("werkzeug", version, day)
    index.add("frame", "1.1", "2020-02-01", "werkzeug")
    index.forget_dates()
    result = install(project, "frame==1.1", *THEN)
    assert project.versions("werkzeug") == ["1.0.1"]
    assert "gives no dates" in result.err


def test_it_uses_pips_index_login_and_proxy(project, user, index):
    index.login = "me:s3cret"
    user.env |= {"PIP_INDEX_URL": "http://me:s3cret@index.invalid", "PIP_PROXY": index.url}
    del user.env["http_proxy"]
    result = install(project, "ruler", *THEN, "-v")
    assert "http://index.invalid/ruler/" in [request.target for request in index.requests]
    assert project.versions("ruler") == ["1.0"]
    assert "s3cret" not in result.out + result.err


@pytest.mark.slow
def test_an_index_that_is_down_leaves_nothing_out(project, user, tmp_path):
    with Server(tmp_path) as closed:
        user.env["PIP_INDEX_URL"] = closed.url
    assert install(project, "ruler", *THEN, status=1).error["code"] == "network"


def test_installing_again_follows_the_files_and_keeps_the_day(project, user, index):
    install(project, "frame\nruler", *THEN)
    index.requests.clear()
    again = project.install("--json")
    assert (again.json["changed"], index.requests) == (False, [])

    project.write({"requirements.txt": "ruler\nsix"})
    assert "requirements.txt" in project.envfix("run", "--", "python", "-V").err
    result = project.install("--json")
    assert result.json["changed"]
    assert changes(result) == {
        "frame": ("1.0", None),
        "engine": ("1.0", None),
        "six": (None, "1.0"),
    }
    assert project.envfix("run", "--", "python", "-V").err == ""
    assert changes(install(project, "ruler\nsix\nframe"))["frame"] == (None, "1.0")


def test_what_the_user_installed_stays_with_what_it_needs(project, user, tmp_path):
    install(project, "frame", *THEN)
    own = tmp_path / wheel(tmp_path, "own", "1", {"own.py": ""}, requires=["engine"])["file"]
    project.envfix("run", "--", "python", "-m", "pip", "install", own, "ruler")
    install(project, "frame\nruler")
    assert changes(install(project, "")) == {"frame": ("1.0", None)}
    assert project.versions("own", "engine", "ruler") == ["1", "1.0", "1.0"]


def test_opencv_without_windows_takes_over_where_they_cannot_load(project, index):
    index.add("opencv-python", "4.1", "2019-01-01", files={"cv2.py": NO_DESKTOP})
    for version in ("4.1", "4.2"):
        index.add("opencv-python-headless", version, "2019-01-01", files={"cv2.py": ""})
    project.write({"train.py": "import tensorflow as tf, cv2\ntf.Session"})
    assert install(project, "opencv-python\nopencv-python-headless", *THEN).json["findings"] == []
    assert project.versions("opencv-python-headless") == ["4.1"]
    assert not project.install("--json").json["changed"]


def test_a_repository_stays_at_its_commit(project, user):
    for tool in ("git", "basename", "sed", "uname"):  # git submodule is a shell script
        user.provide(tool)

    def commit(version):
        for name, text in source_files("tool", version).items():
            user.write(f"tool/{name}", text)
        git = ["git", "-C", user.home / "tool", "-c", "user.name=a", "-c", "user.email=a@a.invalid"]
        for words in (["init"], ["add", "."], ["commit", "-m", version]):
            subprocess.run([*git, *words], check=True, capture_output=True)

    commit("1.0")
    line = f"tool @ git+{(user.home / 'tool').as_uri()}"
    install(project, line, *THEN)
    project.lock()
    commit("2.0")
    install(project, f"{line}\nruler", "--force")
    assert project.versions("tool", "ruler") == ["1.0", "1.0"]
    assert str(user.home) not in (project.folder / "envfix.lock").read_text()


def test_a_version_that_the_user_chose_stays_while_the_files_allow_it(project):
    install(project, "frame", *THEN)
    project.envfix("run", "--", "python", "-m", "pip", "install", "engine==2.0")
    assert project.install("--json").json["changes"] == []
    assert changes(install(project, "frame\nengine<2")) == {"engine": ("2.0", "1.0")}


def test_a_second_project_in_one_environment_takes_nothing_away(project, user):
    install(project, "frame", *THEN)
    shutil.copytree(project.folder, user.home / "guest")
    user.write("guest/requirements.txt", "ruler")
    project.install("../guest", "-n", "repo")
    project.install()
    assert project.versions("frame", "ruler") == ["1.0", "1.0"]


@pytest.mark.slow
def test_an_address_that_is_gone_costs_no_other(project, tmp_path):
    with Server(tmp_path) as closed:
        line = f"model @ {closed.url}/model-1-py3-none-any.whl"
    assert "it cannot be downloaded" in install(project, f"{line}\nruler", *THEN).err
    assert project.versions("ruler") == ["1.0"]


def test_an_old_packaging_brings_a_setuptools_that_works_with_it(project, user, tiny, index):
    index.add("packaging", "20.4", "2020-05-19")
    index.add("setuptools", "69.5.1", "2024-04-13")
    add_solver(tiny, user.folder, index.add("setuptools", "75.3.0", "2024-10-29"))
    project.install(*THEN, "--from", index.root)
    assert changes(install(project, "packaging"))["setuptools"] == ("75.3.0", "69.5.1")


def test_a_module_that_a_dependency_lacks_is_added_whatever_it_raises(project, index):
    code = "try:\n    import tqdm\nexcept ImportError:\n    raise RuntimeError('get the extra')"
    index.add("games", "1.0", "2019-01-01", files={"games.py": code})
    index.add("tqdm", "4.0", "2019-01-01")
    project.write({"train.py": "import tensorflow as tf, games\ntf.Session"})
    assert "tqdm" in changes(install(project, "games", *THEN))


@pytest.mark.parametrize("script", ["train.py", "align_faces.py"])
def test_a_slow_build_is_added_only_for_the_main_code(project, index, script):
    index.add("dlib", "19.0", "2019-01-01")
    project.write({script: "import tensorflow as tf, dlib\ntf.Session"})
    assert ("dlib" in changes(install(project, "", *THEN))) == (script == "train.py")


def test_numpy_rises_no_further_than_the_stack_needs_and_lifts_no_other(project, user, tiny, index):
    for version, day in {"1.15": "2018-07-23", "1.16": "2019-01-14", "1.17": "2019-07-26"}.items():
        index.add("numpy", version, day)
    index.add("images", "1.0", "2018-01-01", "numpy")
    index.add("images", "2.0", "2018-12-01", "numpy")
    needy = index.add("tensorboard", "1.15", "2019-10-01", "numpy>=1.16")
    add_solver(tiny, user.folder, needy, index.add("numpy", "1.18", "2019-12-22"))
    install(project, "images", "--as-of", "2018-09-09", "--from", index.root)
    assert project.versions("numpy", "images") == ["1.16", "1.0"]


def test_a_forced_rebuild_keeps_the_packages_and_knows_whose_they_are(project, user):
    install(project, "frame", *THEN, "-r", user.write("r.txt", "ruler"))
    assert project.install("--force", "--offline", "--json").json["changes"] == []
    assert changes(install(project, "")) == {"frame": ("1.0", None), "engine": ("1.0", None)}
    assert project.versions("ruler") == ["1.0"]


def test_another_stack_rebuilds_the_environment_and_sets_nothing_aside(project, tiny, index):
    install(project, "frame", *THEN, "--gpu", "6.1")
    nvidia_wheel(project.archives)
    result = project.install("--gpu", "8.6", "--driver", "550.54", "--json")
    assert (result.json["plan"]["build"], result.json["name"]) == ("nvidia", "repo")
    assert result.json["set_aside"] == {"files": [], "packages": []}
    assert project.versions("frame", "engine") == ["1.0", "1.0"]


def test_a_pinned_series_gets_its_last_patch(project, index):
    index.add("engine", "1.0.5", "2021-01-01")
    assert changes(install(project, "engine==1.0.*", *THEN)) == {"engine": (None, "1.0.5")}


def test_a_known_package_that_was_left_out_is_not_tried_again(project):
    project.write({"train.py": "import tensorflow as tf, tqdm\ntf.Session"})
    assert install(project, "tqdm", *THEN, status=1).err.count("Choosing packages") == 1
