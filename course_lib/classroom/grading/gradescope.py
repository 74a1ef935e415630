"""`course export gradescope`: an autograder that carries the library and the checks, and no solutions."""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import course_lib
from course_lib.classroom.catalogue import Lab
from course_lib.classroom.grading.bare_course import bare_course
from course_lib.errors import ConfigError
from course_lib.files import write_whole
from course_lib.views.transcript import printable

FORMAT, VERSION = "course-autograder", 1
NEEDED = (
    *("ipython", "ipywidgets", "langchain", "langchain-openai", "langgraph", "langgraph-checkpoint-sqlite"),
    *("langgraph-supervisor", "matplotlib", "orjson", "psutil", "pytest", "python-dotenv", "regex"),
    *(
        "genai-prices",
        "jsonschema-rs",
        "python-dateutil",
        "scikit-learn",
        "snowballstemmer",
        "text2num",
        "tqdm",
    ),
)
LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "${AUTOGRADER_ROOT:-/autograder}/source"

# The version that the packages were pinned on. Ubuntu 22.04 has only 3.10, so uv may have to fetch it.
version=@VERSION@
if ! "python$version" -m venv --clear venv 2>/dev/null; then
    if ! python3 -m pip --version >/dev/null 2>&1; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
    fi
    python3 -m pip install --quiet --upgrade --target tools uv
    rm -rf venv
    UV_PYTHON_INSTALL_DIR="$PWD/python" tools/bin/uv venv --no-project --python "$version" venv
    venv/bin/python -m ensurepip
fi
venv/bin/python -m pip install --quiet --no-input -r requirements.txt

# A broken build fails here, and not on a student's submission.
PYTHONPATH="$PWD/course" venv/bin/python -c "import course_lib.classroom.grading.autograder"
"""
RUN = """\
#!/usr/bin/env bash
set -euo pipefail
root="$(cd "${AUTOGRADER_ROOT:-/autograder}" && pwd)"
# What stands if this run is killed, as it is when the container runs out of memory or time.
mkdir -p "$root/results"
cp "$root/source/unfinished.json" "$root/results/results.json"
cd "$root/source/course"
PYTHONPATH="$PWD" exec ../venv/bin/python -m course_lib.classroom.grading.autograder "$root"
"""
UNFINISHED = (
    "The autograder did not finish, so this is not your mark. Remove cells that take much time or memory, and "
    "hand it in again. If that does not help, tell your instructor."
)


def results(output: str, tests: list[dict[str, Any]]) -> dict[str, Any]:
    """The content of results.json. Gradescope would take text with no stated format for HTML."""
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    tests = [test | {"output": printable(test["output"]), "output_format": "text"} for test in tests]
    return {"output": printable(output), **formats, "tests": tests}


def no_marks(lab: Lab, why: str) -> dict[str, Any]:
    """Gradescope needs a score, and the student can hand it in again at once."""
    test = {"name": "A notebook that can be marked", "score": 0, "max_score": sum(lab.points.values())}
    return results(why, [test | {"output": why, "visibility": "visible"}])


def export(lab: Lab, path: Path) -> None:
    if path.exists() and not _is_ours(path):
        raise ConfigError(
            f"{path} exists and is not an autograder, so it was left alone. Choose another name."
        )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = FORMAT.encode()
        for name, content in _files(lab):
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, or the modes would be ignored.
            info.external_attr = (0o100755 if name in ("setup.sh", "run_autograder") else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    write_whole(path, buffer.getvalue())


def _is_ours(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == FORMAT.encode()
    except (OSError, ValueError, zipfile.BadZipFile):
        return False


def _files(lab: Lab) -> Iterator[tuple[str, str | bytes]]:
    yield "setup.sh", SETUP.replace("@VERSION@", f"{sys.version_info.major}.{sys.version_info.minor}")
    yield "run_autograder", RUN
    yield "unfinished.json", json.dumps(no_marks(lab, UNFINISHED))
    yield "requirements.txt", "".join(f"{pin}\n" for pin in _pins())
    settings = {"format": FORMAT, "version": VERSION, "lab": lab.number, "private": bool(lab.private)}
    yield "autograder.json", json.dumps(settings)
    yield from bare_course(lab)
    library = Path(course_lib.__file__).parent
    for path in sorted(library.rglob("*")):
        inner = path.relative_to(library)
        # An installed library holds a copy of the course.
        is_left_out = any(p in ("__pycache__", "_course") or p[0] == "." for p in inner.parts)
        if path.is_file() and path.suffix != ".ipynb" and not is_left_out:
            yield f"course/course_lib/{inner.as_posix()}", path.read_bytes()


def _pins() -> list[str]:
    """What is installed here, so that Gradescope gives the marks that `course grade` gives."""
    pins: dict[str, str] = {}
    waiting, seen = [(name, "") for name in NEEDED], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        name, extra = wanted
        try:
            package = distribution(name)
        except PackageNotFoundError:
            pins[name] = name
            continue
        pins[name] = f"{name}=={package.version.partition('+')[0]}"
        for needed in map(Requirement, package.requires or ()):
            if not needed.marker or all(needed.marker.evaluate({"extra": extra} | on) for on in ({}, LINUX)):
                waiting += [(canonicalize_name(needed.name), option) for option in ("", *needed.extras)]
    return sorted(pins.values())
