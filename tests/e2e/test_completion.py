"""Completion in the real shells, and the manual page."""

import re
import shlex
import shutil

import pytest
from support import real
from support.paths import CACHE

BASH = """
eval "$(envfix completion bash)"
COMP_WORDS=($LINE)
[[ $LINE == *" " ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_envfix envfix "${COMP_WORDS[-1]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only at a terminal, which `script` gives it. It inserts every match, and ends.
ZSHRC = """
autoload compinit; compinit -uD; eval "$(envfix completion zsh)"
_every() { _main_complete; compstate[insert]=all }
zle -C every complete-word _every
zle-line-init() { LBUFFER=$LINE; zle every; print -r -- ${BUFFER#${LINE% *}} > matches; exit }
zle -N zle-line-init
"""
ZSH = "script -qc 'zsh -di' /dev/null </dev/null >/dev/null; cat matches"
FISH = "envfix completion fish | source; complete -C $LINE | cut -f1"
POWERSHELL = """
envfix completion powershell | Out-String | Invoke-Expression
(TabExpansion2 $env:LINE $env:LINE.Length).CompletionMatches.CompletionText
"""
SCRIPTS = {"bash": BASH, "zsh": ZSH, "fish": FISH, "pwsh": POWERSHELL}
LINES = {
    "envfix do": {"dockerfile", "doctor"},
    "envfix install -n x tf1.1": {f"tf1.{minor}" for minor in range(10, 16)},
    "envfix -v verify --level ": {"native", "tensorflow"},
    "envfix repair --u": {"--undo"},
    "envfix remove ": {"tf1.15"},
    "envfix completion z": {"zsh"},
}


def powershell():
    prefix = CACHE / "powershell"
    if not (prefix / "bin/pwsh").exists():
        real.conda_create(prefix, "powershell")
    return prefix / "bin/pwsh"


@pytest.mark.parametrize(
    "shell", [pytest.param(s, marks=[pytest.mark.slow] * (s == "pwsh")) for s in SCRIPTS]
)
@pytest.mark.usefixtures("prefix")
def test_each_shell_completes(user, shell):
    (user.folder / "bin/envfix").symlink_to(user.program)
    user.env["PATH"] += ":/usr/bin:/bin"
    user.env |= {"DOTNET_ROOT": CACHE / "powershell/lib/dotnet"}
    user.env |= {"POWERSHELL_TELEMETRY_OPTOUT": 1, "POWERSHELL_UPDATECHECK": "Off"}
    user.write(".zshrc", ZSHRC)
    program = powershell() if shell == "pwsh" else shutil.which(shell)
    for line, expected in LINES.items():
        assert (
            set(user.run(program, "-c", SCRIPTS[shell], env={"LINE": line}).out.split()) == expected
        )


def test_a_name_stays_text_in_bash(user, tiny):
    tiny.install_offline(user, "-n", "a b;c")
    (user.folder / "bin/envfix").symlink_to(user.program)
    offered = user.run("bash", "-c", BASH, env={"LINE": "envfix run a"}).out
    assert shlex.split(offered) == ["a b;c"]


def test_an_unknown_shell_gets_the_known_ones(user):
    assert "bash|zsh|fish|powershell" in user.envfix("completion", "csh", status=2).err


def test_the_manual_page_has_every_command_and_option(user):
    page = user.write("envfix.1", user.envfix("manual").out)
    env = {"PATH": "/usr/bin:/bin", "MANWIDTH": 200}
    shown = user.run("/usr/bin/man", "--warnings", "-l", page, env=env)
    assert shown.err == ""
    commands = re.findall(r"^  ([a-z]+) ", user.envfix("--help").out.split("Options")[0], re.M)
    assert len(commands) > 20
    for command in commands:
        assert f"envfix {command}" in shown.out
        for option in re.findall(r"^ +(?:-., )?(--[a-z-]+)", user.envfix(command, "-h").out, re.M):
            assert option in shown.out
