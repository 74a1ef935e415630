"""run.py, in a copy whose pip and uv only note that they were called."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DRIVER = """
import pathlib, subprocess, sys, sysconfig
import run

def step(title, command, remedy, real=run.step):
    tool = "uv" if command[0] == "uv" else command[2]
    with open(run.ROOT / "steps", "a") as file:
        file.write(tool + ("+added " if run.ADDED.name in command else " "))
    if tool == "venv":
        return real(title, [*command, "--without-pip"], remedy)
    site = subprocess.check_output([run.PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"])
    pathlib.Path(site.decode().strip(), "course_lib.py").write_text("import sys; print(sys.argv[1:]); sys.exit(7)")
    return real(title, [run.PYTHON, "-c", (run.ROOT / f"{tool}_does").read_text()], remedy)

run.step = step
run.shutil.which = lambda name: name if (run.ROOT / f"{name}_does").exists() else None
sys.exit(run.main(sys.argv[1:]))
"""


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "my course"
    folder.mkdir()
    for name in ("run.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    (folder / "driver.py").write_text(DRIVER)
    (folder / "pip_does").write_text("pass")
    return folder


def start(folder, *arguments):
    command = [sys.executable, folder / "driver.py", *arguments]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=folder.parent
    )


def launch(folder, *arguments):
    process = start(folder, *arguments)
    return process.communicate()[0], process.returncode


def steps(folder):
    return (folder / "steps").read_text().split()


def test_it_installs_once_and_passes_arguments_and_status_on(copy):
    first, status = launch(copy)
    assert "Installing packages" in first and first.endswith("['lab']\n") and status == 7
    assert launch(copy, "demo", "tool", "a $b; c")[0] == "['demo', 'tool', 'a $b; c']\n"
    assert steps(copy) == ["venv", "pip"]


def test_an_install_that_failed_is_explained_and_made_again(copy):
    (copy / "pip_does").write_text("raise SystemExit('no route to the index')")
    output, status = launch(copy)
    assert status == 1 and "no route to the index" in output and "same command again" in output
    (copy / ".course-env" / "half-written").touch()
    (copy / "pip_does").write_text("pass")
    assert launch(copy)[1] == 7
    assert not (copy / ".course-env" / "half-written").exists()


def test_an_update_keeps_the_environment_and_a_move_makes_it_again(copy):
    launch(copy)
    (copy / "constraints.txt").write_text("langchain==9\n")
    launch(copy)
    assert steps(copy) == ["venv", "pip", "pip"]
    moved = copy.rename(copy.with_name("moved"))
    assert launch(moved)[1] == 7
    assert steps(moved)[3:] == ["venv", "pip"]


def test_added_providers_are_installed_again_and_cannot_stop_the_course(copy):
    (copy / ".course-env.txt").write_text("langchain-anthropic\n")
    launch(copy)
    (copy / "constraints.txt").write_text("langchain==9\n")
    (copy / "pip_does").write_text("raise SystemExit(open('steps').read().endswith('+added '))")
    output, status = launch(copy)
    assert steps(copy) == ["venv", "pip", "pip+added", "pip", "pip+added"]
    assert status == 7 and "python run.py install NAME" in output


@pytest.mark.parametrize(("uv_does", "used"), [("pass", ["uv"]), ("raise SystemExit(2)", ["uv", "pip"])])
def test_uv_is_used_if_it_is_there_and_pip_if_it_fails(copy, uv_does, used):
    (copy / "uv_does").write_text(uv_does)
    assert launch(copy)[1] == launch(copy)[1] == 7
    assert steps(copy) == ["venv", *used]


def test_two_windows_share_one_install(copy):
    both = [start(copy), start(copy)]
    assert all(process.communicate()[0].endswith("['lab']\n") for process in both)
    assert steps(copy) == ["venv", "pip"]


def test_an_old_python_is_told_so(monkeypatch):
    import run

    monkeypatch.setattr(run, "OLDEST", (99, 0))
    with pytest.raises(SystemExit, match="or newer"):
        run.main([])


def test_constraints_are_pins_without_addresses():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert all("==" in line and "://" not in line and os.sep not in line for line in lines)
    assert any(line.startswith("langgraph==") for line in lines)
