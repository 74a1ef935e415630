"""Where the course is, and how it was started."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from course_lib.errors import ConfigError

FIRST_CHAPTER = "chapters/00_start_here.ipynb"
PACKAGE = Path(__file__).resolve().parent
PACKAGED = PACKAGE / "_course"  # Only a wheel has it.


def command(folder: Path | None = None) -> str:
    """What to type to run the `course` command of this environment, in `folder` or else the current one."""
    found = shutil.which("course")
    if found and Path(found).resolve().parent == Path(sysconfig.get_path("scripts")).resolve():
        return "course"
    words = [sys.executable, "-m", "course_lib"]
    launcher = Path(sys.prefix).resolve().with_name("run.py")
    python = next(filter(shutil.which, ("python", "python3")), None)
    if python and Path(sys.prefix).name == ".course-env" and launcher.is_file():
        here = (folder or Path.cwd()).resolve()
        is_inside = here.is_relative_to(launcher.parent)
        words = [python, os.path.relpath(launcher, here) if is_inside else str(launcher)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def shipped_folder() -> Path | None:
    """The copy of the course that this library came with: the one in the wheel, or the clone."""
    return next((folder for folder in (PACKAGED, PACKAGE.parent) if (folder / FIRST_CHAPTER).is_file()), None)


def course_folder() -> Path:
    """The copy of the course that you are in, or else the one that this library came with."""
    here = Path.cwd()
    for folder in (here, *here.parents, shipped_folder()):
        if folder and (folder / FIRST_CHAPTER).is_file():
            return folder
    raise ConfigError(f"Cannot find {FIRST_CHAPTER}. Run this command in your copy of the course.")


def own_folder() -> Path:
    """For commands that let you change things. Work saved inside the package would be lost in an upgrade."""
    if (folder := course_folder()) == PACKAGED:
        raise ConfigError(
            f"There is no copy of the course in {Path.cwd()}. Change to yours, or make one with `{command()} init DIR`."
        )
    return folder
