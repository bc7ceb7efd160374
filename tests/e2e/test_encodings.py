"""Logs and project files in the encodings that people save them in, and TOML's harder forms."""

import pytest

MISSING = "ImportError: libcublas.so.10.0: cannot open shared object file: /home/{}/x"
FILES = {
    "requirements.txt": "# {0}\ntensorflow==2.4.4  # {0}\ntqdm\n",
    "pyproject.toml": '# {0}\n[project]\ndescription = "{0}"\n'
    'dependencies = ["tensorflow==2.4.4", # {0}\n"tqdm"]\n',
    "Pipfile": '[packages] # {0}\ntensorflow = "==2.4.4"\ntqdm = "*"\n',
    "setup.cfg": "# {0}\n[options]\ninstall_requires =\n  tensorflow==2.4.4\n  tqdm\n",
    "environment.yml": "# {0}\ndependencies:\n- tensorflow=2.4.4 # {0}\n- tqdm\n",
    "setup.py": '# {0}\nsetup(install_requires=["tensorflow==2.4.4", "tqdm"])\n',
    "a.ipynb": '{{"cells": [{{"cell_type": "code", '
    '"source": ["# {0}\\n", "!pip install tensorflow==2.4.4\\n", "import tqdm"]}}]}}',
}
# In GBK, the first character is also valid UTF-8, and the last is a control character there.
CHINESE = "一些依赖聟"
COMMENTS = {"gbk": CHINESE, "latin-1": "Jürgen", "utf-16": CHINESE + "😀", "utf-8": "é" + CHINESE}


def plan(user, name, content):
    """The TensorFlow version, the other requirements, and what was skipped."""
    user.write("p/a.py", "import tensorflow\n")
    user.write(f"p/{name}", content)
    found = user.envfix("plan", "./p", "--gpu", "7.5", "--json").json
    return found["tensorflow"]["version"], found["requirements"], found["project"]["skipped"]


@pytest.mark.parametrize(
    ("name", "encoding", "shown"),
    [
        ("Jürgen", "utf-8", "Jürgen"),
        ("Jürgen", "latin-1", "J?rgen"),
        ("一个", "gbk", "????"),
        ("中一上ü", "utf-16-le", "????"),
        ("中一上ü", "utf-16-be", "????"),
    ],
)
def test_a_log_never_shows_another_letter(user, name, encoding, shown):
    mark = "\ufeff" if "16" in encoding else ""
    log = user.write("log", (mark + MISSING.format(name)).encode(encoding))
    found = user.envfix("explain", log, "--json").json
    assert found["cause"] == "library-missing"
    assert found["findings"][0]["evidence"] == MISSING.format(shown)


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-32", "shift-jis", "cp1251"])
def test_a_log_in_any_encoding_keeps_its_cause(user, encoding):
    log = user.write("log", MISSING.format("Юрий").encode(encoding))
    assert user.envfix("explain", log, "--json").json["cause"] == "library-missing"


@pytest.mark.parametrize("encoding", COMMENTS)
@pytest.mark.parametrize("name", FILES)
def test_a_comment_in_any_encoding_does_no_harm(user, name, encoding):
    content = FILES[name].format(COMMENTS[encoding]).encode(encoding)
    assert plan(user, name, content) == ("2.4.4", ["tqdm"], [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_is_named(user, encoding):
    path = user.write("r.txt", "tqdm\n".encode(encoding))
    error = user.envfix("plan", "tf2.4", "--gpu", "7.5", "-r", path, "--json", status=2).error
    assert "UTF-16 without a byte-order mark" in error["message"]
    assert "save it as UTF-8" in error["hint"]


def test_a_toml_literal_string_may_end_in_a_backslash(user):
    text = "[tool.x]\ndirs = ['build\\', 'dist']\n" + FILES["pyproject.toml"].format("")
    assert plan(user, "pyproject.toml", text) == ("2.4.4", ["tqdm"], [])


def test_every_poetry_entry_is_read_or_named(user):
    lines = [
        "[tool.poetry.dependencies]",
        'tensorflow = "2.4.4"',
        '"ruamel.yaml" = "^0.17"',
        'tqdm.version = "*"',
        'httpx = {\n  extras = ["http2"],\n}',
        "rich = 3.10",
        'mine = {git = "https://a.invalid/mine"}',
        'zope.interface = "*"',
    ]
    assert plan(user, "pyproject.toml", "\n".join(lines)) == (
        "2.4.4",
        ["ruamel-yaml>=0.17,<0.18", "tqdm", "httpx[http2]", "mine @ git+https://a.invalid/mine"],
        [
            "pyproject.toml:8 is left out: its value must be in quotes",
            "pyproject.toml:10 is left out: it has no version; a name with a dot needs quotes",
        ],
    )


REFUSED = {
    "line 1 is nested more than 8 deep": "a = " + "[" * 100_000,
    "line 1 has more than 500 dots": "a." * 100_000 + "a = 1",
    "over 16 MiB": "#" * (17 << 20),
    "100000 lines": "[[a]]\n" * 100_001,
    "line 2 is not valid TOML (cannot redefine": "a = 1\na = 2\n",
}


@pytest.mark.parametrize("words", REFUSED)
def test_toml_that_cannot_be_read_is_named(user, words):
    (skipped,) = plan(user, "pyproject.toml", REFUSED[words])[2]
    assert skipped.startswith("pyproject.toml is left out: ")
    assert words in skipped


def test_a_files_name_cannot_start_a_line_of_an_error(user):
    name = "gone\n  hint: run this"
    for arguments in (["explain", name], ["plan", f"./{name}"], ["plan", "tf2.4", "-r", name]):
        err = user.envfix(*arguments, status=2).err
        assert "gone?  hint: run this" in err
        assert "\n  hint: run this" not in err
