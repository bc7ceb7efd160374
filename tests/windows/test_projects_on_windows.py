"""Reading a project, through envfix.exe."""

import pytest

from projects.test_project_plans import check_shape


@pytest.mark.parametrize("name", ["setup-py", "imports", "notebook", "nested-requirements"])
def test_shape(user, name):
    check_shape(user, name)


def test_an_images_markers_are_those_of_linux(user):
    pins = 'tensorflow==2.4.4; sys_platform=="win32"\ntensorflow==2.8.4; sys_platform=="linux"'
    user.write("repo/requirements.txt", pins)

    def version(command):
        result = user.envfix(command, "./repo", "--gpu", "7.5", "--json").json
        return result.get("plan", result)["tensorflow"]["version"]

    assert (version("plan"), version("dockerfile")) == ("2.4.4", "2.8.4")
