"""envfix inside an environment that is active, as after `pip install`."""

import shutil

import pytest
from support.foreign import Foreign


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_an_environment_that_only_holds_envfix_gives_way_to_the_projects(user, tiny, variable):
    tools = Foreign(user, "tools")
    user.program = shutil.copy(user.program, tools.python.parent)
    user.env[variable] = tools.prefix
    repo = user.write("repo/train.py", "import tensorflow as tf\ntf.Session()\n").parent

    def runs_in(*words):
        command = ["run", *words, "--", "/usr/bin/printenv", "ENVFIX_NAME"]
        return user.envfix(*command, cwd=repo).out.strip()

    assert runs_in() == "tools"
    sources = ["--matrices", tiny.matrices, "--offline", "--from", tiny.archives]
    user.envfix("install", *sources, "--no-verify", cwd=repo)
    assert runs_in() == "repo"
    assert user.envfix("doctor", "--json", cwd=repo, status=None).json["project"] == str(repo)
    assert runs_in(tools.prefix) == "tools"
    tools.add("tensorflow", "1.15.5")
    assert runs_in() == "tools"
