"""What `dockerfile` prints. tests/containers builds it."""

import re

import pytest
from support.gpu import RTX_3090, plug_in
from support.paths import ROOT

EXAMPLE = ROOT / "images/tf1.15.Dockerfile"


def dockerfile(user, *options, **run_options):
    return user.envfix("dockerfile", *options, **run_options)


def instructions(text):
    joined = re.sub(r"\\\n", "", re.sub(r"(?m)^\s*#.*\n", "", text))
    return [line.split()[0] for line in joined.splitlines() if line]


def test_the_example_is_current(user):
    written = dockerfile(user, "tf1.15", "--gpu", "7.5").out
    assert written == EXAMPLE.read_text(), "run scripts/images"


@pytest.mark.parametrize("stack", ["tf1.15", "tf2.19"])
def test_every_package_of_the_plan_has_its_hash(user, stack):
    result = dockerfile(user, stack, "--gpu", "7.5", "--json").json
    hashed = re.findall(
        r"'([\w.-]+)==([^= ]+)\S*(?:\[sha256=| --hash=sha256:)(\w+)", result["text"]
    )
    planned = [(p["name"], p["version"], p["sha256"]) for p in result["plan"]["packages"]]
    assert sorted(hashed) == sorted(planned)


def test_it_plans_for_this_machines_card(user):
    assert "(Kepler), 5.2 (Maxwell)" in dockerfile(user, "tf1.15", "--gpu", "6.1").out
    plug_in(user, RTX_3090)
    text = dockerfile(user, "tf1.15").out
    assert "/opt/env --no-deps nvidia-tensorflow==1.15.5+nv22.12 --extra-index-url" in text
    assert "8.0 8.6 (Ampere)" in text
    assert dockerfile(user, "tf2.1", "--json", status=1).error["code"] == "unsupported"
    assert "Ampere" not in dockerfile(user, "tf2.1", "--allow-unsupported").out


@pytest.mark.parametrize(
    ("stack", "gpu", "cuda"),
    [("2.1", "7.5", "10.1"), ("2.14", "8.6", "11.0"), ("2.14", "9.0", "11.8")],
)
def test_it_requires_the_driver_that_the_card_needs(user, stack, gpu, cuda):
    assert f'NVIDIA_REQUIRE_CUDA="cuda>={cuda}"' in dockerfile(user, stack, "--gpu", gpu).out


def test_it_is_for_linux_whatever_the_machine(user):
    facts = user.envfix("detect", "--json").out.replace("linux-64", "win-64")
    options = ["--machine", user.write("machine.json", facts), "--gpu", "7.5"]
    expected = dockerfile(user, "tf2.19", "--gpu", "7.5").out
    assert dockerfile(user, "tf2.19", *options).out == expected
    dockerfile(user, "tf2.10", "--platform", "win-64", status=2)


@pytest.mark.parametrize(
    "line",
    ["a; x == '\\", "a; x == \"' \\\\\nRUN-id", "a; x == '<<EOF @STEPS@ $(id)'", "a\rUSER-root"],
)
def test_a_requirement_cannot_add_an_instruction(user, line):
    def written(text):
        return dockerfile(user, "tf1.15", "--gpu", "7.5", "-r", user.write("r.txt", text)).out

    assert instructions(written(line)) == instructions(written("plain"))


@pytest.mark.parametrize("line", ["-e .", "./tool", "a @ file:///", "-f .", "a; x == '\x1b[2J'"])
def test_what_a_build_could_not_use_is_refused_with_its_line(user, line):
    file = user.write("r.txt", f"keras\n{line}\n")
    error = dockerfile(user, "tf1.15", "-r", file, "--json", status=2).error
    assert "r.txt:2" in error["message"]
