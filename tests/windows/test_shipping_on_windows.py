"""The notices in dist/envfix.exe, and its wheel."""

import shutil

from support import shipped


def test_it_names_its_libraries_and_carries_their_notices(user):
    shipped.check_versions_and_notices(user, shipped.ON_WINDOWS, "win_amd64")


def test_pip_installs_the_wheel_and_the_program_works_from_path(user, small):
    small.install(user, "--no-verify", "-n", "host")
    host = user.prefix("host")
    pip = [host / "python.exe", "-m", "pip"]
    user.run(*pip, "install", "--no-index", shipped.wheel_for("win_amd64"))
    user.search_path.append(host / "Scripts")
    assert user.run("cmd", "/c", "envfix", "--version").out == user.envfix("--version").out
    user.program = host / "Scripts/envfix.exe"
    small.install(user, "--no-verify")
    assert user.envfix("run", "tf1.15", "--", "python", "-c", "print(6 * 7)").out == "42\n"
    user.run(*pip, "uninstall", "--yes", "envfix")
    assert not user.program.exists()
    shutil.rmtree(user.home)
