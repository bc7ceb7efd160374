"""Inside a project, commands need no name, and a project's folder stands for its environment."""

import shutil

import pytest
from support.archives import wheel
from support.foreign import Foreign

CODE = "import tensorflow as tf\ndef train():\n    tf.Session()\n"


@pytest.fixture
def repo(user):
    user.write("repo/src/deep/notes.txt", "")
    return user.write("repo/train.py", CODE).parent


@pytest.fixture
def sources(tiny):
    return ["--matrices", tiny.matrices, "--offline", "--from", tiny.archives]


@pytest.fixture
def install(user, repo, sources):
    def install(*arguments, **options):
        return user.envfix("install", *arguments, *sources, "--no-verify", "--json", **options)

    return install


def runs_in(user, *words, **options):
    return user.envfix(
        "run", *words, "--", "/usr/bin/printenv", "ENVFIX_NAME", **options
    ).out.strip()


@pytest.mark.parametrize(
    ("files", "project"),
    [
        ([], "a/b/c"),
        (["a/requirements.txt"], "a"),
        (["a/setup.py", "a/b/Pipfile"], "a/b"),
        (["a/.git/HEAD", "a/b/requirements.txt"], "a"),
        (["a/.git/HEAD", "a/b/.git"], "a/b"),
        ([".git/HEAD", "requirements.txt", "envfix.lock"], "a/b/c"),
    ],
)
def test_which_folder_is_the_project(user, files, project):
    here = user.write("a/b/c/train.py", CODE).parent
    for name in files:
        user.write(name, "")
    plan = user.envfix("plan", "--gpu", "7.5", "--json", cwd=here).json
    assert plan["project"]["folder"] == str(user.home / project)


@pytest.mark.parametrize("command", ["install", "plan", "dockerfile", "image", "mirror -o usb"])
def test_the_home_folder_and_the_root_are_never_taken_silently(user, command):
    user.write("train.py", CODE)
    for folder in (user.home, user.home.parent, "/"):
        error = user.envfix(*command.split(), "--json", cwd=folder, status=2).error
        assert (error["code"], "needs SPEC" in error["message"]) == ("usage", True)


def test_no_command_needs_a_name_anywhere_in_the_project(user, repo, install, sources):
    assert install(cwd=repo).json["name"] == "repo"
    deep = repo / "src/deep"
    prefix = str(user.prefix("repo"))
    assert install(cwd=deep).json["prefix"] == prefix
    assert runs_in(user, cwd=deep) == runs_in(user, "--explain", cwd=deep) == "repo"
    shell = {"stdin": "/usr/bin/printenv ENVFIX_NAME", "env": {"SHELL": "/bin/sh"}}
    assert user.envfix("shell", cwd=deep, **shell).out == "repo\n"
    for words in (["doctor"], ["verify"], ["repair", "--dry-run"]):
        assert user.envfix(*words, "--json", cwd=deep, status=None).json["prefix"] == prefix
    wheel(user.folder, "ipykernel", "1.0", {"ipykernel.py": ""})
    index = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": user.folder}
    assert user.envfix("kernel", "--json", cwd=deep, env=index).json["prefix"] == prefix
    assert "FROM " in user.envfix("dockerfile", "--gpu", "7.5", cwd=deep).out
    assert user.envfix("mirror", "-o", "usb", *sources, "--json", cwd=deep).json["archives"]


def test_a_folder_stands_for_its_environment(user, repo, install):
    install(repo, "-n", "other")
    assert runs_in(user, ".", cwd=repo) == runs_in(user, "./repo/") == "other"
    assert user.envfix("run", ".", "/usr/bin/printenv", "ENVFIX_NAME", cwd=repo).out == "other\n"
    assert "write ./repo" in user.envfix("doctor", "repo", status=2).err
    for inner in ("./src", "./absent"):
        user.envfix("remove", inner, "-y", cwd=repo, status=2)
    assert user.envfix("remove", "./repo", "-y", "--json").json["name"] == "other"
    assert (repo / "train.py").exists()


def test_the_nearest_project_wins(user, repo, install):
    inner = user.write("repo/src/model.py", CODE).parent
    install(repo)
    install(inner)
    assert runs_in(user, cwd=inner / "deep") == "src"
    assert runs_in(user, cwd=repo) == "repo"


def test_of_several_environments_the_default_name_wins(user, repo, install):
    install(repo, "-n", "a")
    install(repo, "-p", "elsewhere/repo")
    said = user.envfix("run", "--", "true", cwd=repo, status=125).err
    assert f"{user.prefix('a')} or {user.home}/elsewhere/repo" in said
    assert "-n NAME" in install(cwd=repo, status=2).error["hint"]
    install("-n", "repo", cwd=repo)
    assert user.envfix("doctor", "--json", cwd=repo, status=None).json["prefix"] == str(
        user.prefix("repo")
    )


def test_an_active_environment_comes_first_and_says_so(user, repo, install):
    install(repo)
    active = {"VIRTUAL_ENV": Foreign(user, "venv").prefix}
    result = user.envfix("run", "--", "/usr/bin/printenv", "ENVFIX_NAME", cwd=repo, env=active)
    assert result.out == "venv\n"
    assert f"This project's environment is {user.prefix('repo')}" in result.err
    assert runs_in(user, ".", cwd=repo, env=active) == "repo"


def test_a_project_with_no_environment_is_told_to_install(user, repo):
    assert "`envfix install`" in user.envfix("run", "--", "true", cwd=repo, status=125).err
    assert "envfix install ." in user.envfix("doctor", ".", cwd=repo, status=2).err
    user.write("repo/envfix.lock", "")
    for command in ("doctor", "verify", "repair", "shell", "kernel"):
        said = user.envfix(command, cwd=repo / "src", status=2).err
        assert f"envfix install {repo}" in said


def test_doctor_reads_the_environments_project(user, repo, install):
    install(repo)
    user.write("repo/ops/nms.cu", "")
    result = user.envfix("doctor", "repo", "--json", status=None).json
    assert result["project"] == str(repo)
    assert "custom-ops" in {each["cause"] for each in result["findings"]}


def test_list_shows_the_folder_and_marks_one_that_is_gone(user, repo, install):
    install(repo)
    install("tf1.15")
    assert [line.split()[-1] for line in user.envfix("list").out.splitlines()] == [
        "PROJECT",
        str(repo),
        "-",
    ]
    shutil.rmtree(repo)
    assert f"{repo} (gone)" in user.envfix("list").out
    listed = user.envfix("list", "--json").json["environments"]
    assert [(each["project"], each["project_gone"]) for each in listed] == [
        (str(repo), True),
        (None, False),
    ]
    assert f"{repo} (gone)" in user.envfix("doctor", "repo", status=None).out
    assert user.envfix("remove", "./repo", "-y", "--json").json["name"] == "repo"


def test_a_stale_environment_is_reported_with_a_command_that_updates_it(user, repo, install):
    user.write("repo/requirements.txt", "tensorflow==1.15.5\n")
    install(repo)
    install(repo, "-n", "other")
    assert user.envfix("run", "--", "python", "-c", "", cwd=repo).err == ""
    user.write("repo/requirements.txt", "tensorflow-gpu==1.15.5\n")
    [line] = user.envfix("run", "--", "python", "-c", "", cwd=repo).err.splitlines()
    assert line.endswith(f"requirements.txt has changed. Update it: envfix install {repo}")
    assert line in user.envfix("shell", cwd=repo, stdin="", env={"SHELL": "/bin/sh"}).err
    assert line in user.envfix("doctor", cwd=repo, status=None).err
    assert f"{repo} -p {user.prefix('other')}\n" in user.envfix("doctor", "other", status=None).err
    assert "(stale: requirements.txt has changed)" in user.envfix("list").out
    install(repo)
    listed = user.envfix("list", "--json").json["environments"]
    assert [each["stale_file"] for each in listed] == ["requirements.txt", None]


def test_a_bare_install_goes_to_the_environment_that_was_named(user, repo, install):
    prefix = install(repo, "-p", "elsewhere").json["prefix"]
    assert install(cwd=repo / "src").json["prefix"] == prefix
