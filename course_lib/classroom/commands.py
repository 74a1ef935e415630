"""`course check`, `progress`, `reset` and `build`."""

import json
import textwrap
from pathlib import Path
from typing import Any

from course_lib.classroom import building, notebooks
from course_lib.classroom.catalogue import all_labs, lab_named, lab_of
from course_lib.classroom.feedback import headline, standing_line
from course_lib.classroom.marking import mark
from course_lib.classroom.standings import next_step, standings
from course_lib.errors import ConfigError
from course_lib.folder import command, own_folder
from course_lib.views.transcript import printable


def check(target: str, as_json: bool) -> int:
    path = Path(target).expanduser()
    if path.is_file() or path.suffix or len(path.parts) > 1:
        notebook = notebooks.read(path)
        lab = lab_of(notebook, path)
    else:
        own_folder()
        lab = lab_named(target)
        notebook = notebooks.read(lab.starter)
    marks = mark(lab, notebook)
    print(json.dumps(marks) if as_json else printable(_report(marks)))
    return int(marks["score"] < marks["max_score"])


def _report(marks: dict[str, Any]) -> str:
    lines = [f"Lab {marks['lab']}: {marks['score']} of {marks['max_score']} points"]
    for result in marks["exercises"]:
        lines.append(headline(result["name"], result["status"], result["score"], result["max_score"]))
        for line in result["message"].splitlines() if result["status"] in ("partial", "failed") else ():
            lines += textwrap.wrap(line, 100, initial_indent="    ", subsequent_indent="    ")
    return "\n".join([*lines, *marks["warnings"]])


def progress() -> int:
    rows = []
    for row in standings(in_notebook=False):
        print(standing_line(row), flush=True)
        rows.append(row)
    print(f"{'Total':28}{sum(row.score for row in rows):3}/{sum(row.max_score for row in rows)}")
    print(next_step(rows))
    return 0


def reset(name: str) -> int:
    own_folder()
    lab = lab_named(name)
    if (given := Path(name)).is_file() and given.resolve() != lab.starter.resolve():
        raise ConfigError(
            f"reset only restores the notebooks in labs/. For that, run `{command()} reset {lab.number}`."
        )
    existed, backup = lab.starter.exists(), building.reset(lab)
    print(f"Restored {lab.starter}")
    if backup:
        print(f"The version that you last saved is kept as {backup}")
    elif existed:
        print("The saved file had no edits, so no backup was made.")
    print(
        "Edits that you have not saved are in no backup. If the notebook is open in JupyterLab:\n"
        "  1. To keep them, save first, under another name: File > Save Notebook As.\n"
        "  2. Open the lab again, or choose File > Reload Notebook from Disk.\n"
        "  3. Restart the kernel, which still holds your old answers: Kernel > Restart Kernel."
    )
    return 0


def build(names: list[str], only_check: bool) -> int:
    own_folder()
    failures = []
    for lab in [*map(lab_named, names)] or all_labs():
        try:
            if only_check and not building.is_current(lab):
                raise ConfigError(
                    f"{lab.starter} differs from its solution's starter. Run `{command()} build`."
                )
            print(f"labs/{lab.starter.name}: {'built' if building.build(lab) else 'up to date'}")
        except ConfigError as error:
            failures.append(str(error))
    if failures:
        raise ConfigError("\n".join(failures))
    return 0
