"""Which tests each tier of scripts/test holds, and what has to be set up for them.

Patterns are matched against a test's id, without its leading "tests/".
"""

from fnmatch import fnmatchcase

import pytest

# Less those that have NEEDS. A test that is marked slow is only in the full tier.
QUICK = ["e2e/*", "projects/test_project_plans.py*"]

# What the default tier adds.
DEFAULT = [
    "projects/test_project_installs.py*",
    "projects/test_project_solver.py::test_loose_packages_*",
    "projects/test_project_solver.py::test_an_impossible_*",
    "projects/test_project_lock.py::test_an_empty_home_*",
    "projects/test_project_proof.py::test_no_script_runs_*",
    "projects/test_project_retries.py::test_a_lock_has_*",
    "released/*",
    "real/test_tf1.py::test_with_no_gpu_*",
    "real/test_tf1.py::test_a_keras_cnn_trains_*",
    "real/test_tf1.py::test_a_driver_that_lists_a_gpu_*",
    "relay/test_sessions.py::*?1.15?",
    "faults/test_interruptions.py::test_replacing_an_environment?9?",
    "fuzz/test_fuzz.py::test_target?requirements?",
    "windows/test_program.py::test_it_needs_only_*",
    "windows/test_program.py::test_the_unit_tests_pass*",
]

# By their names in scripts/setup.
NEEDS = {
    "release": ["real/*", "relay/*", "faults/test_interruptions.py*", "windows/*", "containers/*"],
    "history": ["released/*", "e2e/*[[]released*"],
    "portable": [
        "containers/*",
        "e2e/test_engines.py*",
        "e2e/test_portable*",
        "real/sweep.py*",
        "real/test_shipping.py*",
    ],
    "threads": ["faults/test_threads.py*", "faults/*?threads?"],
    "fuzzers": ["fuzz/*"],
    "windows": ["windows/*", "fuzz/*?binary?", "e2e/test_portable_sources.py::test_package_*"],
    "wine": ["windows/*"],
    "buildah": ["containers/*image*"],
    "slurm": ["containers/test_clusters.py*"],
    "xfs": ["faults/*clones*"],
}


def matches(item, patterns):
    return any(fnmatchcase(item.nodeid.removeprefix("tests/"), pattern) for pattern in patterns)


def needs(item):
    return [name for name, patterns in NEEDS.items() if matches(item, patterns)]


def is_in(tier, item):
    if tier == "full" or item.get_closest_marker("slow"):
        return tier == "full"
    is_quick = matches(item, QUICK) and not needs(item)
    return is_quick or (tier == "default" and matches(item, DEFAULT))


def pytest_addoption(parser):
    parser.addoption("--tier", choices=["quick", "default", "full"], default="full")
    parser.addoption("--write-needs", metavar="FILE", help="list what the chosen tests need there")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    tier = config.getoption("tier")
    items[:] = [item for item in items if is_in(tier, item)]
    lost = [each for each in DEFAULT if not any(matches(item, [each]) for item in items)]
    if tier == "default" and lost:
        raise pytest.UsageError(f"the default tier promises tests that do not exist: {lost}")
    if path := config.getoption("write_needs"):
        with open(path, "w") as file:
            print(*(name for name in NEEDS if any(name in needs(i) for i in items)), file=file)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that was chosen and cannot run is a failure."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"This test cannot run here. {report.longrepr[2]}"
    return report
