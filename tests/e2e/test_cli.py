"""Options, help, errors and output, whatever the command."""

import re
import subprocess

import pytest
from support.paths import ROOT


def commands(user):
    section = user.envfix("--help").out.split("Commands:")[1].split("Options:")[0]
    return re.findall(r"^  (\w+)", section, re.MULTILINE)


def test_every_command_has_help_with_examples(user):
    names = commands(user)
    assert {"install", "plan", "run", "verify", "ps", "kernel", "mirror"} <= set(names)
    for name in names:
        assert f"\n  envfix {name}" in user.envfix(name, "--help").out.split("Examples:")[1]


def test_the_version_comes_first_and_then_those_of_the_libraries(user):
    first, _, *lines = user.envfix("--version").out.splitlines()
    assert re.fullmatch(r"envfix [\d.]+", first)
    versions = dict(line.split()[:2] for line in lines)
    for name in ("curl", "zstd", "lz4", "libarchive"):
        command = ["pkg-config", "--modversion", f"lib{name.removeprefix('lib')}"]
        assert versions[name] == subprocess.check_output(command, text=True).strip()
    assert (ROOT / "LICENSE").read_text() in user.envfix("notices").out


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["instal", "tf1.15"], "Did you mean install?"),
        (["install", "tf1.15", "--miror", "x"], "Did you mean --mirror?"),
        (["install"], "For example: envfix install tf1.15"),
        (["list", "--force"], "See `envfix list --help`."),
        (["install", "tf1.15", "--fetch", "fast"], "See `envfix install --help`."),
        (["install", "tf1.15", "-n", "a", "-p", "b"], "Give one of them."),
        (["install", "tf1.15", "--mirror", "tunna"], "Did you mean tuna?"),
        (["verify", "--runs", "0"], "See `envfix verify --help`."),
        (["plan", "tf1.15", "--driver", "new"], "For example: --driver 470.82"),
    ],
)
def test_bad_usage_says_what_to_do(user, arguments, hint):
    result = user.envfix(*arguments, "--json", status=2)
    assert result.json["format"] == 1
    assert (result.error["code"], result.error["hint"]) == ("usage", hint)
    assert hint in result.err


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("tf1.16", "tf1.15"), ("tf115", "tf1.15"), ("1,15", "tf1.15"), ("tensorflw2.4", "tf2.4")],
)
def test_an_unknown_spec_suggests_the_nearest(user, typed, meant):
    error = user.envfix("install", typed, "--json", status=2).error
    assert error["code"] == "unknown-spec"
    assert error["hint"].startswith(f"Did you mean {meant}?")
    assert not user.data.exists()


def test_control_characters_never_reach_the_terminal(user):
    result = user.envfix("plan", "\x1b[2Jtf\a", status=2)
    assert '"?[2Jtf?"' in result.err


def test_colour_only_on_request_when_piped(user):
    assert "\x1b[" not in user.envfix("plan", "tf1.15").out
    assert "\x1b[" in user.envfix("plan", "tf1.15", "--color", "always").out


@pytest.mark.parametrize(
    "command",
    ["detect", "detect --json", "--version", "--help", "dockerfile tf1.15 -q", "manual"]
    + ["completion bash"],
)
def test_a_result_that_cannot_be_written_is_a_failure_with_the_reason(user, command):
    with open("/dev/full", "w") as full:
        said = user.envfix(*command.split(), stdout=full, status=1).err
    assert re.search("^error: .* could not be written .*: No space left on device$", said, re.M)


def test_a_line_feed_in_a_name_starts_no_line(user):
    user.write("a\nforged/b\nforged.py", "import tensorflow.contrib\nimport unheard_of\n")
    user.write("a\nforged/c\nforged.cu", "")
    for command in ("plan", "dockerfile", "doctor", "explain"):
        result = user.envfix(command, "./a\nforged", status=None)
        assert "a?forged" in result.out + result.err
        assert "\nforged" not in result.out + result.err
