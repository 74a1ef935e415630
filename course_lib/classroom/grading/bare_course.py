"""The files that marking needs and no others, for Gradescope and the sandbox. There are no solutions among them."""

from collections.abc import Iterator
from pathlib import Path

from course_lib.classroom.building import as_file
from course_lib.classroom.catalogue import Lab, all_labs
from course_lib.classroom.checking import given_code
from course_lib.classroom.notebooks import Cell, Notebook
from course_lib.folder import FIRST_CHAPTER


def bare_course(lab: Lab) -> Iterator[tuple[str, bytes]]:
    """Each file's path, in the folder `course` or `private`, and its content."""
    yield f"course/{FIRST_CHAPTER}", _notebook([])  # It marks the course's folder.
    yield f"course/labs/{lab.starter.name}", _notebook(given_code(lab))
    for each in all_labs(lab.folder):  # The other labs' checks tell which lab was handed in by mistake.
        yield f"course/labs/checks/{each.checks.name}", each.checks.read_bytes()
    for path in private_files(lab):
        yield f"private/{path.name}", path.read_bytes()


def private_files(lab: Lab) -> list[Path]:
    """The private checks, and the modules beside them that they may import."""
    beside = sorted(lab.private[0].parent.glob("*.py")) if lab.private else []
    return [path for path in beside if path in lab.private or not path.name.startswith("test_")]


def _notebook(code: list[str]) -> bytes:
    cells = [Cell("code", source) for source in code]
    return as_file(Notebook(cells, {"checksum": Notebook(cells, {}).checksum()}))
