"""Making a lab's starter from its solution, without ever losing what a learner has written."""

import json
import re
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from course_lib.classroom.catalogue import Lab
from course_lib.classroom.notebooks import KERNEL, VERSION, Cell, Notebook, is_as_released, read
from course_lib.errors import ConfigError
from course_lib.files import write_whole
from course_lib.folder import command, shipped_folder

MARKER = re.compile(r"\s*# --- (solution|starter|end)\s*")
MAY_FOLLOW = {"end": {"solution"}, "solution": {"starter", "end"}, "starter": {"end"}}


def starter_code(source: str, where: str) -> str:
    """Lines after `# --- solution` are dropped, and those after `# --- starter` lose their comment sign."""
    lines, part = [], "end"
    for line in source.split("\n"):
        if marker := MARKER.fullmatch(line):
            if marker[1] not in MAY_FOLLOW[part]:
                raise ConfigError(
                    f"{where}: '# --- {marker[1]}' is out of place. Use solution, starter, end."
                )
            part = marker[1]
        elif line.strip().startswith("# ---"):  # A misspelt marker would hand out the answer.
            raise ConfigError(f"{where}: {line.strip()!r} is not a marker. Use solution, starter or end.")
        elif part == "starter":
            lines.append(re.sub(r"^(\s*)# ?", r"\1", line).rstrip())
        elif part == "end":
            lines.append(line)
    if part != "end":
        raise ConfigError(f"{where}: '# --- {part}' is never closed. Add '# --- end'.")
    return "\n".join(lines)


def solution_of(lab: Lab) -> Path | None:
    """A student's folder has none, so there the one that came with the library is used."""
    shipped = shipped_folder()
    paths = [lab.solution, *([Lab(shipped, lab.stem).solution] if shipped else [])]
    return next(filter(Path.exists, paths), None)


def starter_of(lab: Lab) -> Notebook:
    if (solution := solution_of(lab)) is None:
        raise ConfigError(
            f"There is no {lab.solution} to make the starter from. Ask the lab's author for a new copy."
        )
    cells = [
        Cell(
            cell.kind,
            starter_code(cell.source, f"{solution}, cell {n}") if cell.kind == "code" else cell.source,
        )
        for n, cell in enumerate(read(solution).cells, 1)
        if "solution" not in cell.tags
    ]
    return Notebook(
        cells, {"version": VERSION, "lab": lab.number, "checksum": Notebook(cells, {}).checksum()}
    )


def is_current(lab: Lab) -> bool:
    try:
        present = read(lab.starter).checksum()
    except ConfigError:
        return False
    return present == starter_of(lab).checksum()


def build(lab: Lab) -> bool:
    """Write the starter if it is out of date, and say whether it was."""
    if is_current(lab):
        return False
    if lab.starter.exists() and not is_as_released(lab.starter):
        raise ConfigError(
            f"{lab.starter} has been edited, so it was left alone. `{command()} reset {lab.number}` keeps a "
            "backup and then rebuilds it."
        )
    _write(starter_of(lab), lab.starter)
    return True


def reset(lab: Lab) -> Path | None:
    """Restore the starter. Returns the backup of what was there, if that had been edited."""
    starter, backup = starter_of(lab), None
    try:
        if lab.starter.exists() and not is_as_released(lab.starter):
            backup = _back_up(lab.starter)
    except OSError as error:
        raise ConfigError(
            f"Could not back up {lab.starter} ({error.strerror}), so it was left alone."
        ) from error
    _write(starter, lab.starter)
    return backup


def _back_up(path: Path) -> Path:
    folder, content = path.parent / "backups", path.read_bytes()
    folder.mkdir(exist_ok=True)
    for attempt in count(1):
        backup = folder / f"{path.stem}_{datetime.now():%Y-%m-%d}_{attempt}.ipynb"
        try:
            with backup.open("xb") as file:
                file.write(content)
            break
        except FileExistsError:
            continue
    return backup


def _write(notebook: Notebook, path: Path) -> None:
    write_whole(path, as_file(notebook))


def as_file(notebook: Notebook) -> bytes:
    cells: list[dict[str, Any]] = [
        {"cell_type": cell.kind, "id": f"cell-{n:02}", "metadata": {}, "source": cell.source.splitlines(True)}
        | ({"execution_count": None, "outputs": []} if cell.kind == "code" else {})
        for n, cell in enumerate(notebook.cells)
    ]
    metadata = {"course": notebook.stamp, "kernelspec": KERNEL, "language_info": {"name": "python"}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
