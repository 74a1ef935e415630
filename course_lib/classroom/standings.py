"""Every lab's marks, from the saved notebooks, and what to do next."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from course_lib.classroom import notebooks
from course_lib.classroom.catalogue import Lab, all_labs
from course_lib.classroom.marking import mark
from course_lib.errors import ConfigError
from course_lib.folder import command, own_folder


@dataclass(frozen=True)
class Standing:
    lab: Lab
    max_score: int
    advice: str  # What to do next in this lab, if anything.
    state: str = ""  # Why it has no marks.
    score: int = 0
    statuses: dict[str, str] = field(default_factory=dict)  # Each exercise's.


def standings(in_notebook: bool) -> Iterator[Standing]:
    """Each lab in turn, with advice for someone in a notebook or in a terminal."""
    labs = all_labs(own_folder())
    most = [sum(lab.points.values()) for lab in labs]  # Here, since loading the checks is not thread-safe.
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(partial(_standing, in_notebook=in_notebook), labs, most)


def next_step(rows: Sequence[Standing]) -> str:
    return next((f"Next: {row.advice}" for row in rows if row.advice), "Every lab has full marks.")


def _standing(lab: Lab, most: int, in_notebook: bool) -> Standing:
    chapter, starter = f"chapters/{lab.stem}.ipynb", f"labs/{lab.starter.name}"
    if not lab.starter.exists():
        reset = f"{'!' * in_notebook}{command()} reset {lab.number}"
        return Standing(lab, most, f"run `{reset}` to get {starter} back.", "missing")
    if notebooks.is_as_released(lab.starter):
        reading = f"read {chapter}, then " * (lab.folder / chapter).exists()
        return Standing(lab, most, f"{reading}open {starter}.", "not started")
    try:
        marks = mark(lab, notebooks.read(lab.starter))
    except ConfigError as error:
        return Standing(lab, most, str(error), "cannot be read")
    statuses = {result["name"]: result["status"] for result in marks["exercises"]}
    advice = ""
    if left := next((name for name, status in statuses.items() if status != "passed"), None):
        feedback = f'`check("{left}")` there' if in_notebook else f"`{command()} check {lab.number}`"
        advice = f"{left} in {starter}. {feedback} has the feedback."
    return Standing(lab, most, advice, score=marks["score"], statuses=statuses)
