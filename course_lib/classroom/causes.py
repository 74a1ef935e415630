"""Why an exercise failed, where its checks cannot see the cause: another answer, another cell, a lost `return`."""

import re
from collections.abc import Callable
from dataclasses import replace

from course_lib.classroom.catalogue import Exercise, Lab
from course_lib.classroom.definitions import Definitions
from course_lib.classroom.results import Foul, NotStarted, Result
from course_lib.classroom.returns import missing_returns
from course_lib.views.transcript import shorten

MOST_NOTES = 3  # Of each kind.


def with_causes(
    result: Result,
    exercise: Exercise,
    lab: Lab,
    code: Definitions,
    result_of: Callable[[Exercise], Result | None],
) -> Result:
    """A failed result with its explanations. `result_of` gives another exercise's result, if that is known."""
    redefined = redefinitions(exercise, code)
    if not result.score and not redefined and code.is_untouched(exercise.answer):
        return replace(result, untouched=True)
    reach = code.reach(exercise.answer).values()
    used = {name for statement in reach for name in statement.uses_now | statement.uses_later}
    blockers, remarks = [], []
    for other in lab.points:
        if other.answer in used - {exercise.answer}:
            uses = f"This uses `{other.answer}`, your answer to the exercise `{other.name}`"
            if (found := result_of(other)) is None:
                remarks.append(f"{uses}. If that does not pass, mend it first.")
            elif found.is_not_run:
                blockers.append(f"{uses}, whose cell has not been run. Run the cells above this one first.")
            elif found.status != "passed":
                state = "started" if found.status == "not_started" else "right yet"
                blockers.append(
                    f"{uses}, which is not {state}. Get that to pass first, then check this again."
                )
    if blockers and not any(isinstance(part.mistake, Foul) for part in result.parts):
        return _told(replace(result, causes=(*blockers, *redefined.values()), blocked=True))
    sure: list[str] = []
    if not all(isinstance(part.mistake, NotStarted) for part in result.parts):
        saw_none = bool(re.search(r"\b(None|NoneType|null)\b", result.message))
        checks = lab.checks.read_text(encoding="utf-8")
        sure, possible = missing_returns([statement.node for statement in reach], checks, saw_none)
        remarks += [] if sure else possible[:MOST_NOTES]
    return _told(replace(result, causes=(*redefined.values(), *sure[:MOST_NOTES]), remarks=tuple(remarks)))


def _told(result: Result) -> Result:
    """Puts the causes in the parts' problems, which are all that the marker passes on."""
    first = next(part.finding for part in result.parts if not part.passed)
    text = "\n".join(result.causes if result.blocked else [*result.causes, first, *result.remarks])
    parts = [
        replace(part, explained=text)
        if not part.passed and (result.blocked or part.finding == first)
        else part
        for part in result.parts
    ]
    return replace(result, parts=parts)


def redefinitions(exercise: Exercise, code: Definitions) -> dict[str, str]:
    """A sentence for each name that the answer rests on, and that a later cell has redefined."""
    answer, notes = exercise.answer, dict[str, str]()
    used = {name for statement in code.reach(answer).values() for name in statement.uses_later}
    for name in [answer, *sorted(used - {answer})]:
        if len(notes) == MOST_NOTES or not (earlier := code.replaced(name)):
            continue
        later = code.of(name)[-1]
        if name != answer and later.cell == code.of(answer)[-1].cell:
            continue  # The answer's own cell made it so.
        what = f"`{name}`" if name == answer else f"`{name}`, which `{answer}` uses"
        start = shorten(code.cells[later.cell].strip().partition("\n")[0].replace("`", "'"), 50)
        notes[name] = (
            f"A later cell redefined {what}: {_cell(code, later.cell)}, which starts with `{start}`, replaced the "
            f"one in {_cell(code, earlier.cell)}. To keep the earlier one, give the later one another name or "
            "delete it, and run both cells again."
        )
    return notes


def _cell(code: Definitions, index: int) -> str:
    return f"code cell {index + 1}" if code.ids is None else f"cell [{index}]"
