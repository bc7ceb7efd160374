"""-r FILE, with a real pip and a folder of small wheels."""

import pytest
from support.archives import wheel
from support.tiny import SITE_PACKAGES

MESSY = """\
# 深度学习的依赖
TensorFlow_GPU == 1.14.0  # the stack has its own
KERAS
Needs-TF \\
    >=1.0
only-windows; sys_platform == "win32"

frozen @ file:///tmp/build/80754af9/frozen_1594/work
-r more/extra.txt
"""


@pytest.fixture
def wheels(tmp_path):
    folder = tmp_path / "wheels"
    folder.mkdir()
    for name, version in [("keras", "2.2.4"), ("keras", "2.4.3"), ("frozen", "1"), ("extra", "1")]:
        wheel(folder, name, version, {})
    wheel(folder, "needs-tf", "1.0", {}, requires=["tensorflow>=1.12"])
    wheel(folder, "tensorflow", "2.9.0", {"tensorflow/__init__.py": "overwritten"})
    return folder


def added_by_pip(user):
    records = (user.prefix() / SITE_PACKAGES).glob("*.dist-info/INSTALLER")
    return sorted(path.parent.stem for path in records if path.read_text() == "pip\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_as_people_save_it(user, tiny, wheels, encoding):
    path = user.write("my project/requirements.txt", MESSY.replace("\n", "\r\n").encode(encoding))
    user.write("my project/more/extra.txt", "extra\n-r ../requirements.txt")
    result = tiny.install_offline(user, "--from", wheels, "-r", path)
    assert added_by_pip(user) == ["extra-1", "frozen-1", "keras-2.2.4", "needs_tf-1.0"]
    assert f"warning: {path}:2 asks for TensorFlow_GPU == 1.14.0" in result.err


def test_the_plan_lists_them(user):
    path = user.write("r.txt", "tensorflow\nnumpy>=1.16 # arrays\n")
    plan = user.envfix("plan", "tf1.15", "--gpu", "6.1", "-r", path, "--json").json
    assert plan["requirements"] == ["numpy>=1.16"]


@pytest.mark.parametrize("name", ["", "tensorflow @ "])
def test_a_wheel_of_tensorflow_does_not_replace_the_stacks(user, name):
    wheel = "https://a.invalid/tensorflow-2.4.4-cp38-cp38-linux_x86_64.whl"
    path = user.write("r.txt", f"{name}{wheel}\ntqdm")
    plan = user.envfix("plan", "tf2.4", "--gpu", "6.1", "-r", path, "--json").json
    assert plan["requirements"] == ["tqdm"]


def test_a_conflict_is_explained_and_the_stack_stays(user, tiny, wheels):
    options = ["--from", wheels, "-r", user.write("r.txt", "keras==2.4.3"), "--json"]
    error = tiny.install_offline(user, *options, status=1).error
    assert "keras==2.4.3" in error["message"]
    assert "keras<=2.2.4" in error["message"]
    assert "constraints.txt" in error["hint"]
    assert user.envfix("run", "tf1.15", "greet").out == "hello from noarch\n"

    user.write("r.txt", "keras")
    assert tiny.install_offline(user, *options).json["changed"] is False
    assert added_by_pip(user) == ["keras-2.2.4"]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("numpy\npip install keras\n", 'r.txt:2: "pip install keras" is not a requirement'),
        ("-r gone.txt", "gone.txt"),
        ("PK\3\4\0\0\0\0\0\1", "r.txt"),
    ],
)
def test_a_bad_file_is_refused_before_any_download(user, tiny, mirror, content, fault):
    user.write("r.txt", content)
    error = tiny.install(user, "--mirror", mirror.url, "-r", "r.txt", "--json", status=2).error
    assert fault in error["message"]
    assert mirror.requests == []
