"""`plan` and `matrix`, and the files that they read."""

import itertools
import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from support.gpu import GTX_1650, RTX_3090, plug_in
from support.paths import ROOT


def expand(case):
    each = case.pop("each", {})
    for values in itertools.product(*each.values()):
        yield case | {"args": case["args"].format(**dict(zip(each, values, strict=True)))}


WRITTEN = tomllib.loads(Path(__file__).with_name("decisions.toml").read_text())["case"]
CASES = [case for written in WRITTEN for case in expand(written)]
MACHINE = {"format": 1, "platform": "linux-64", "driver": None, "gpus": []}


@pytest.mark.parametrize("case", CASES, ids=[case["args"] for case in CASES])
def test_decision(user, case):
    arguments = shlex.split(case["args"])
    if "machine" in case:
        arguments += ["--machine", user.write("node.json", json.dumps(MACHINE | case["machine"]))]
    result = user.envfix("plan", *arguments, "--json", status=None)
    plan = result.json
    assert result.status == (plan["verdict"] == "unsupported")
    stack = "{tensorflow[distribution]} {tensorflow[version]} {python} {cuda} {cudnn}".format(
        **plan
    )
    seen = {"verdict": plan["verdict"], "cause": plan["cause"], "stack": stack}
    engine = "{tensorflow} {python}".format(**plan["engine"]) if plan["engine"] else "None"
    seen |= {"build": plan["build"], "engine": engine, "runtime": "{cuda} {cudnn}".format(**plan)}
    if asked := re.match(r"tf(\d\.\d+)", case["args"]):
        assert plan["tensorflow"]["version"].startswith(f"{asked[1]}.")
    for key in case.keys() - {"args", "machine", "says", "tries"}:
        assert seen[key] == case[key]
    assert case.get("says", "") in "\n".join(plan["reasons"])
    assert case.get("tries", "") in "\n".join(plan["alternatives"])
    assert not user.data.exists()


@pytest.mark.parametrize(
    "spec",
    ["TF1.15", "tf-1.15", "1.15", "tf1", "tensorflow==1.15.5", "tensorflow-gpu=1.15", "1.15.*"],
)
def test_a_spec_as_people_type_it(user, spec):
    plan = user.envfix("plan", spec, "--gpu", "6.1", "--json").json
    assert plan["tensorflow"]["version"] == "1.15.5"


def test_only_nvidias_own_wheel_is_unpinned(user):
    plan = user.envfix("plan", "tf1.15", "--gpu", "8.6", "--json").json
    [unpinned] = [package for package in plan["packages"] if not package["sha256"]]
    assert (unpinned["source"], unpinned["file"], unpinned["size"]) == ("nvidia", None, None)
    assert (
        "nvidia-tensorflow has no hash in the lock"
        in user.envfix("plan", "1.15", "--gpu", "8.6", "-v").out
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_detect_writes_is_a_machine_file(user, encoding):
    plug_in(user, GTX_1650, RTX_3090)
    here = user.envfix("plan", "tf2.10", "--json").json
    saved = user.envfix("detect", "--json").out.replace("\n", "\r\n").encode(encoding)
    plug_in(user)
    assert user.envfix("plan", "tf2.10", "--machine", user.write("m", saved), "--json").json == here


def test_a_broken_driver_makes_the_plan_unsupported(user):
    plug_in(user, GTX_1650, faults="nvmlInit_v2=18,cuInit=803")
    assert user.envfix("plan", "tf1.15", "--json", status=1).json["cause"] == "driver-mismatch"


@pytest.mark.parametrize(
    ("driver", "variables", "cause"),
    [
        ("470.82.01:12020", {}, "none"),
        ("470.82.01:11080", {}, "driver-too-old"),
        ("470.82.01:12020", {"CUDA_VISIBLE_DEVICES": ""}, "driver-too-old"),
        ("525.10:12000", {}, "driver-too-old"),
    ],
)
def test_forward_compatibility(user, driver, variables, cause):
    plug_in(user, "A100:8.0:40960", driver=driver)
    plan = user.envfix("plan", "tf2.15", "--json", env=variables, status=None).json
    assert plan["cause"] == cause
    assert ("forward-compatibility" in str(plan["reasons"])) == (cause == "none")


def test_a_driver_that_is_given_has_nothing_of_this_machines(user):
    plug_in(user, "A100:8.0:40960")
    plan = user.envfix("plan", "tf2.15", "--driver", "470.82", "--json", status=1).json
    assert plan["cause"] == "driver-too-old"


def test_arm_gets_no_advice_that_is_meant_for_x86(user):
    facts = {"platform": "linux-aarch64", "avx": False, "gpus": [{"capability": "9.0"}]}
    machine = user.write("arm.json", json.dumps(MACHINE | facts))
    plan = user.envfix("plan", "tf2.15", "--machine", machine, "--json", status=1).json
    assert plan["reasons"] == ["envfix has no stacks for linux-aarch64."]
    [alternative] = plan["alternatives"]
    assert "TensorFlow for ARM" in alternative


@pytest.mark.parametrize(
    ("capability", "cards"),
    [
        ("2.1", ["GTX 670M"]),
        ("3.0", ["GTX 780M", "GTX 670MX"]),
        ("3.5", ["GT 730", "Tesla K40m"]),
        ("5.0", ["Quadro M2000M", "GTX 860M", "Tesla M10"]),
        ("6.1", ["MX230", "MX330", "P106-100"]),
        ("7.5", ["MX550", "Quadro T2000", "Quadro RTX 3000"]),
        ("8.6", ["RTX A1000", "RTX A4500", "RTX A5500", "RTX 2050", "RTX 3060M"]),
        ("8.9", ["L20", "RTX 3500 Ada", "RTX 5880 Ada"]),
        ("9.0", ["H20", "sm_90a"]),
    ],
)
def test_cards_by_name(user, capability, cards):
    options = [f"--gpu={card}" for card in cards]
    reasons = user.envfix("plan", "tf2.10", *options, "--json", status=None).json["reasons"]
    assert re.findall(r"\(capability (\S+)\)", str(reasons)) == [capability] * len(cards)


def test_an_old_laptops_card_is_not_taken_for_the_desktop_one(user):
    assert "does not know" in user.envfix("plan", "tf1.15", "--gpu", "GTX 580M", status=2).err


def test_matrix_gives_this_machines_verdicts(user):
    plug_in(user, RTX_3090)
    rows = {row["name"]: row for row in user.envfix("matrix", "--json").json["releases"]}
    verdicts = [rows[name]["verdict"] for name in ("tf1.4", "tf1.15", "tf2.3", "tf2.4")]
    assert verdicts == ["native", "fallback", "unsupported", "native"]
    assert rows["tf2.10"]["pythons"] == ["3.7", "3.8", "3.9", "3.10"]
    assert len(user.envfix("matrix").out.splitlines()) == 1 + len(rows)
    assert "measured" in user.envfix("matrix", "tf2.4").out
    assert all("not stated" not in row["evidence"].values() for row in rows.values())


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ('{"format": 1,\n "gpus": [}', "line 2 is not valid JSON"),
        ("[]", "the top level must be an object"),
        (MACHINE | {"format": 2}, "format must be 1 (a higher number needs a newer envfix)"),
        (MACHINE | {"driver": 470.82}, "driver must be a version in quotes"),
        (MACHINE | {"gpus": [{"capability": "6.1"}, {}]}, "gpus[1].capability is missing"),
        (MACHINE | {"gpus": None}, "gpus is missing"),
        (MACHINE | {"avx": "yes"}, "avx must be true or false"),
    ],
)
def test_a_broken_machine_file_names_the_file_and_the_field(user, content, fault):
    path = user.write("node.json", content if isinstance(content, str) else json.dumps(content))
    error = user.envfix("plan", "tf1.15", "--machine", path, "--json", status=2).error
    assert error["code"] == "bad-file"
    assert error["message"].startswith(f"{path}: {fault}")


LOCK = "locks/tf1.15_linux-64_py3.7.json"


@pytest.mark.parametrize(
    ("file", "good", "bad", "fault"),
    [
        (
            "tensorflow.json",
            '"minor": "1.5"',
            '"minor": 1.5',
            "releases[1].minor must be a version",
        ),
        ("tensorflow.json", '"cuda": "8.0"', '"cuda": "7.5"', "releases[0].cuda must be a version"),
        ("tensorflow.json", '"kernels": "', '"kernels": "x', "releases[0].kernels must be one of"),
        ("cuda.json", '"367.48"', '"new"', "toolkits[0].driver.linux-64 must be a version"),
        ("cudnn.json", '"series"', '"rows"', "series is missing"),
        ("gpus.json", '"capability": "6.1"', '"capability": 6.1', "capabilities[8].capability"),
        (LOCK, '"gast-0.2.2', '"ghost-0.2.2', "must be a file that archives.json lists"),
        ("parts/linux-64.json", '"7.6.5"', '"7.6.4"', "cuda.10.0.cudnn.7.6.5.packages is missing"),
        (
            "parts/linux-64.json",
            '"lib/libcudart',
            '"../libcudart',
            "must be a path inside the prefix",
        ),
        ("archives.json", '"sha256": "', '"sha256": "x', "].sha256 must be 64"),
    ],
)
def test_a_broken_matrices_folder_names_the_file_and_the_field(user, file, good, bad, fault):
    path = shutil.copytree(ROOT / "matrices", user.home / "matrices") / file
    path.write_text(path.read_text().replace(good, bad))
    command = [
        "plan",
        "tf1.15",
        "--gpu",
        "GTX 1080",
        "--matrices",
        user.home / "matrices",
        "--json",
    ]
    error = user.envfix(*command, status=2).error
    assert error["message"].startswith(f"{path}: ")
    assert fault in error["message"]


def test_a_folder_that_holds_no_matrices_is_refused(user):
    assert "holds no matrices" in user.envfix("plan", "tf1.15", "--matrices", ".", status=2).err


def test_a_file_name_that_two_platforms_share_has_each_ones_hash(user):
    def hashes(platform):
        options = ["--platform", platform, "--python", "3.6", "--gpu", "7.5", "--json"]
        packages = user.envfix("plan", "tf1.15", *options).json["packages"]
        return {(p["file"], p["sha256"]) for p in packages if p["name"] == "python_abi"}

    (linux,), (windows,) = hashes("linux-64"), hashes("win-64")
    assert linux[0] == windows[0]
    assert linux[1] != windows[1]
