"""Holds matrices/ against docs/audit.json, which scripts/audit has read from the real archives."""

import json
import re
import tomllib

import pytest
from support.paths import ROOT

from envfix_dev.constraints import constraints_for


def load(name):
    return json.loads((ROOT / name).read_text())


def fields(version):
    return tuple(map(int, version.split(".")[:2]))


AUDIT = load("docs/audit.json")
TENSORFLOW = load("matrices/tensorflow.json")
PARTS = {name: load(f"matrices/parts/{name}.json") for name in ("linux-64", "win-64")}
ARCHIVES = load("matrices/archives.json")["archives"]
TOOLKITS = {toolkit["version"]: toolkit for toolkit in load("matrices/cuda.json")["toolkits"]}
ROWS = {row["minor"]: row for row in TENSORFLOW["releases"]}
LOCKS = {path.stem: json.loads(path.read_text()) for path in ROOT.glob("matrices/locks/*.json")}
RECIPES = tomllib.loads((ROOT / "matrices/recipes.toml").read_text())
OVERRIDES = {
    (*fields(stack["tensorflow"].partition("==")[2]), stack["build"]): stack["overrides"]
    for stack in RECIPES["stack"]
    if "overrides" in stack
}
RELAYS = [row for row in TENSORFLOW["builds"] if "engines" in row]
OTHER_BUILDS = [row for row in TENSORFLOW["builds"] if row not in RELAYS]
BUILDS = {(build["minor"], build["platform"]): build for build in AUDIT["tensorflow"]}
RUNTIMES = {(p["platform"], p["cuda"], p.get("cudnn")): p for p in AUDIT["runtimes"]}
ASSEMBLED = {(trial["file"], trial["capability"]): trial for trial in AUDIT["assembled"]}
GENERATED = {(trial["file"], trial["capability"]): trial for trial in AUDIT["generated"]}
CAPABILITIES = [group["capability"] for group in load("matrices/gpus.json")["capabilities"]]


def without_empty(facts):
    return {key: value for key, value in facts.items() if value}


def runtimes_of(row, platform):
    row = row | row.get(platform, {})
    return [
        (each["cuda"], each["cudnn"])
        for each in (row, row.get("for_newer_gpus"))
        if each and "cuda" in each
    ]


def test_every_row_was_audited_and_none_is_missing():
    assert set(BUILDS) == {(minor, "linux-64") for minor in ROWS} | {
        (minor, "win-64") for minor, row in ROWS.items() if "win-64" in row
    }
    newest = fields(list(ROWS)[-1])[1]
    assert list(ROWS) == [f"1.{n}" for n in range(4, 16)] + [f"2.{n}" for n in range(newest + 1)]


@pytest.mark.parametrize(("minor", "platform"), BUILDS)
def test_a_row_says_what_its_wheel_holds(minor, platform):
    build = BUILDS[minor, platform]
    row = ROWS[minor] | ROWS[minor].get(platform, {})
    assert build["file"].startswith(f"{row['distribution'].replace('-', '_')}-{row['last_patch']}-")
    assert build["cudnn"] == row["oldest_cudnn"]
    measured = {key: build.get(key) for key in ("machine_code", "ptx", "exclusive_ptx")}
    # Where the PTX is exclusive, the card is refused already.
    measured["generator_fails"] = [
        card
        for (file, card), trial in GENERATED.items()
        if file == build["file"] and trial["failed"] and not build["exclusive_ptx"]
    ]
    assert without_empty(TENSORFLOW["kernels"][row["kernels"]]) == without_empty(measured)
    # Before 1.11, Windows wheels do not state it, and their imports are the evidence.
    stated = (
        build["cuda"] or re.search(r"cublas(?:64_|\.so\.)([\d.]*\d)", str(build["asks_for"]))[1]
    )
    assert stated.removeprefix("64_").replace(".", "").startswith(row["cuda"].replace(".", ""))


def claims(user, card):
    """envfix's own verdict on each of PyPI's wheels for Linux that it says can use the card."""
    machine = ["--platform", "linux-64", "--gpu", card, "--driver", "580.65.06"]
    return [
        (BUILDS[row["name"].removeprefix("tf"), "linux-64"], row["verdict"])
        for row in user.envfix("matrix", *machine, "--json").json["releases"]
        if row["build"] == "pypi" and row["verdict"] in ("native", "jit")
    ]


@pytest.mark.parametrize("card", [card for card in CAPABILITIES if fields(card) >= (3, 5)])
def test_what_envfix_claims_for_a_card_has_compiled_for_it(user, card):
    claimed = claims(user, card)
    assert claimed
    for build, verdict in claimed:
        key = build["file"], card
        if verdict == "jit" or key in ASSEMBLED:
            assert ASSEMBLED[key]["assembled"]
            assert not ASSEMBLED[key]["refused"]
        if fields(build["minor"]) >= (2, 21) or key in GENERATED:
            assert GENERATED[key]["generated"]
            assert not GENERATED[key]["failed"]


@pytest.mark.parametrize(
    "build", [b for b in BUILDS.values() if b.get("exclusive_ptx")], ids=lambda b: b["minor"]
)
def test_ptxas_has_refused_exclusive_ptx_for_each_later_card(build):
    later = [card for card in CAPABILITIES if fields(card) > fields(build["exclusive_ptx"][-1])]
    assert later
    for card in later:
        assert "sm_90a" in ASSEMBLED[build["file"], card]["first_error"]


@pytest.mark.parametrize("minor", [minor for minor in ROWS if fields(minor) >= (2, 16)])
def test_hopper_gets_a_driver_that_reads_the_ptx_that_it_needs(user, minor):
    """PTX 8.0 to 8.5 came with CUDA 12.0 to 12.5."""
    version = fields(ASSEMBLED[BUILDS[minor, "linux-64"]["file"], "9.0"]["ptx_version"])
    assert (8, 0) <= version <= (8, 5)
    [row] = user.envfix("matrix", minor, "--gpu", "9.0", "--json").json["releases"]
    assert row["oldest_driver"] == TOOLKITS[f"12.{version[1]}"]["driver"]["linux-64"]


def test_a_sample_is_not_called_whole():
    for trial in ASSEMBLED.values():
        assert trial["whole"] == (trial["assembled"] == trial["ptx"])
    for trial in GENERATED.values():
        assert trial["whole"] == (trial["generated"] == trial["kernels"])


def provided_by(platform, cuda, cudnn=None):
    """For a part that goes by name, and cannot be audited, what its lock expects to find."""
    toolkit = PARTS[platform]["cuda"][cuda]
    expected = [
        path.rpartition("/")[2] for path in toolkit["cudnn"].get(cudnn, toolkit)["libraries"]
    ]
    return RUNTIMES.get((platform, cuda, cudnn), {"provides": expected})["provides"]


@pytest.mark.parametrize(
    ("minor", "platform"), [key for key in BUILDS if fields(key[0]) >= (1, 13)]
)
def test_each_runtime_has_what_tensorflow_asks_for(minor, platform):
    build = BUILDS[minor, platform]
    for cuda, cudnn in runtimes_of(ROWS[minor], platform):
        provided = provided_by(platform, cuda) + provided_by(platform, cuda, cudnn)
        assert set(build["asks_for"]) <= set(provided)
        assert fields(cudnn) >= fields(build["cudnn"])


@pytest.mark.parametrize("minor", ROWS)
def test_the_names_of_the_libraries_are_those_that_tensorflow_asks_for(minor):
    cuda, data = ROWS[minor]["cuda"], load("matrices/cuda.json")
    earlier = [each for each in data["library_versions"] if fields(each["from"]) <= fields(cuda)]
    endings = earlier[-1] if earlier else {}
    asked = dict(name.split(".so.") for name in BUILDS[minor, "linux-64"]["asks_for"])
    stems = [stem for stem in data["required_libraries"] if f"lib{stem}" in asked]
    assert len(stems) >= 3
    assert [asked[f"lib{stem}"] for stem in stems] == [endings.get(stem, cuda) for stem in stems]


@pytest.mark.parametrize(("platform", "cuda", "cudnn"), RUNTIMES)
def test_a_runtime_has_code_for_every_card_that_the_matrix_gives_it(platform, cuda, cudnn):
    audited = RUNTIMES[platform, cuda, cudnn]
    toolkit = PARTS[platform]["cuda"][cuda]
    part = toolkit["cudnn"][cudnn] if cudnn else toolkit
    assert audited["packages"] == part["packages"]
    ranges = [TOOLKITS[cuda]["capabilities"]]
    if cudnn:
        series = load("matrices/cudnn.json")["series"]
        ranges.append([s for s in series if fields(s["from"]) <= fields(cudnn)][-1]["capabilities"])
    for group in load("matrices/gpus.json")["capabilities"]:
        card = fields(group["capability"])
        if all(
            fields(each["from"]) <= card and card[0] <= fields(each["to"])[0] for each in ranges
        ):
            assert any(c[0] == card[0] and c <= card for c in map(fields, audited["machine_code"]))


def relay_rows():
    """A row for each release that a relay covers. It has no CUDA: that is its engine's."""
    for relay in RELAYS:
        for minor, row in ROWS.items():
            if fields(relay["from"]) <= fields(minor) <= fields(relay["to"]):
                patch = (row | row.get(relay["platform"], {}))["last_patch"]
                python = row["python"] | {"from": "3.6"}
                yield relay | {
                    "minor": minor,
                    "last_patch": patch,
                    "python": python,
                    "glibc": "2.17",
                }


def test_each_engine_is_a_release_with_an_ordinary_lock():
    assert {relay["platform"] for relay in RELAYS} == set(PARTS)
    for relay in RELAYS:
        for engine in relay["engines"]:
            assert f"tf{engine['minor']}_{relay['platform']}_py{engine['python']}" in LOCKS


def pythons_of(row):
    first, last = (fields(row["python"][end])[1] for end in ("from", "to"))
    return [f"3.{number}" for number in range(max(first, 6), last + 1)]


def test_each_build_has_every_python_that_it_has_a_wheel_for():
    expected = {
        "tf{minor}-{name}_{platform}_py".format(**row) + python
        for row in [*OTHER_BUILDS, *relay_rows()]
        for python in pythons_of(row)
    }
    for minor, platform in BUILDS:
        if fields(minor) >= (1, 13):
            expected |= {f"tf{minor}_{platform}_py{python}" for python in pythons_of(ROWS[minor])}
    assert set(LOCKS) == expected


def oldest_glibc(file):
    tags = re.findall(r"manylinux_2_(\d+)", file) + ["17"] * bool(re.search(r"manylinux\d", file))
    return 2, min(map(int, tags), default=0)


@pytest.mark.parametrize("name", sorted(LOCKS))
def test_a_lock_is_whole(name):
    minor, build, platform, python = re.match(r"tf([\d.]+)-?(\w*)_(.*)_py(.*)", name).groups()
    rows = {
        (row["name"], row["minor"], row["platform"]): row for row in [*OTHER_BUILDS, *relay_rows()]
    }
    row = rows[build, minor, platform] if build else ROWS[minor]
    lock = LOCKS[name]
    assert lock["tensorflow"]["distribution"] == row["distribution"]
    assert row["distribution"] in load("matrices/distributions.json")["names"]
    assert fields(lock["tensorflow"]["version"]) == fields(minor)
    assert python != row["python"]["to"] or lock["tensorflow"]["version"] == row["last_patch"]
    catalogue = {e["file"]: e for e in ARCHIVES if e.get("subdir") in (None, "noarch", platform)}
    toolkits = PARTS[platform]["cuda"]
    runtimes = [(toolkits[a], toolkits[a]["cudnn"][b]) for a, b in runtimes_of(row, platform)]
    for runtime in runtimes or [()]:
        xla = [part["xla"] for part in runtime if "xla" in part]
        parts = (PARTS[platform]["python"][python], *runtime, *xla, lock)
        files = [file for part in parts for file in part["packages"] if isinstance(file, str)]
        names = [catalogue[file]["name"] for file in files]
        if build == "relay" and minor in ("1.9", "1.10", "1.11"):
            names.remove("setuptools")  # The lock's own takes the place of Python's.
        needs = {need.split()[0] for file in files for need in catalogue[file].get("depends", [])}
        assert len(names) == len(set(names))
        if platform == "win-64":
            assert needs - set(names) <= {"__win"}
            assert not [file for file in files if "linux" in file]
            continue
        assert needs - set(names) <= {"__glibc", "__linux", "__unix", "__cuda"}
        assert max(map(oldest_glibc, files)) <= fields(row["glibc"])
        if build != "relay":
            assert "libdevice" in runtime[0]
            assert ("ptxas" in runtime[0] and xla) or fields(row["cuda"]) < (11, 0)


@pytest.mark.parametrize("platform", PARTS)
@pytest.mark.parametrize("name", ["uv", "micromamba"])
def test_a_tool_is_one_archive_that_needs_no_more_than_python_does(platform, name):
    tool = PARTS[platform]["tools"][name]
    catalogue = {e["file"]: e for e in ARCHIVES if e.get("subdir") in (None, "noarch", platform)}
    [entry] = [catalogue[file] for file in tool["packages"]]
    [pin] = RECIPES.get(platform, RECIPES)["tools"][name].values()
    assert re.split("=+", pin) == [entry["name"], entry["version"]]
    assert tool["program"].endswith(f"/{name}.exe" if platform == "win-64" else f"/{name}")
    assert oldest_glibc(entry["file"]) <= (2, 17)
    needs = {need.split()[0] for need in entry.get("depends", [])} - {"__glibc"}
    for python in PARTS[platform]["python"].values():
        assert needs <= {catalogue[file]["name"] for file in python["packages"]}


def test_every_fact_names_its_evidence():
    identity = {"minor", "platform", "name", "distribution", "note", "evidence", "win-64"}
    for row in [*ROWS.values(), *OTHER_BUILDS]:
        evidence = TENSORFLOW["evidence"] | row.get("evidence", {})
        assert {evidence[key] for key in row.keys() - identity} <= TENSORFLOW["sources"].keys()
    for row in OTHER_BUILDS:
        evidence = TENSORFLOW["evidence"] | row["evidence"]
        assert "audit" not in {evidence[key] for key in row.keys() - identity}


@pytest.mark.parametrize("name", sorted(LOCKS))
def test_a_locks_constraints_are_those_of_the_traps(name):
    lock = LOCKS[name]
    minor, build = re.match(r"tf([\d.]+)-?([a-z]*)", name).groups()
    overrides = OVERRIDES.get((*fields(minor), build), [])
    held = [each for each in lock["constraints"] if not each.startswith("nvidia-")]
    assert held == constraints_for(lock["tensorflow"]["version"], overrides)
