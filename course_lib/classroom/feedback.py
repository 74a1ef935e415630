"""A result as a learner reads it."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from course_lib.classroom.results import Mistake, NotStarted, Part, Result
from course_lib.views import style
from course_lib.views.sequence import sequence_html
from course_lib.views.style import (
    FIXED,
    MONO,
    PALETTE,
    RED,
    TINT,
    View,
    chip,
    escape,
    fold,
    frame,
    paragraph,
    quiet,
)
from course_lib.views.tracing.steps import USER
from course_lib.views.transcript import printable

if TYPE_CHECKING:
    from course_lib.classroom.standings import Standing

RUN_THE_CELLS = (
    "A kernel that has been restarted knows none of your answers, though they are still in the notebook. "
    "Run the cells again from the top (Run > Run All Cells)."
)
# A sign and a word go with each colour.
LOOKS = {
    "passed": ("✓", "Correct", PALETTE[0]),
    "partial": ("◐", "Partly right", PALETTE[4]),
    "failed": ("✗", "Not yet", RED),
    "not_started": ("○", "Not started", FIXED[USER]),
}


def _prose(text: str) -> str:
    """Text, with whatever stands between backticks set as code."""
    pieces = re.split(r"`([^`]+)`", text)
    code = f'<span style="{MONO};background-color:{TINT}">'
    inner = "".join(
        f"{code}{escape(piece)}</span>" if n % 2 else escape(piece) for n, piece in enumerate(pieces)
    )
    return f'<span style="white-space:pre-wrap">{inner}</span>'


def _card(colour: str, title: str, body: str) -> str:
    box = (
        f"padding:6px 12px 8px 12px;border-left:5px solid {colour};border-radius:4px;background-color:{TINT}"
    )
    return frame(f'<div style="{box}"><div style="font-size:16px">{title}</div>{body}</div>', "check")


def _routes(mistake: Mistake) -> str:
    if mistake.route is None or mistake.trace is None:
        return ""
    routes = {"Expected": mistake.route, "Yours": mistake.trace.route}
    colours = style.colours([*mistake.route, *mistake.trace.agents])
    rows = []
    for title, route in routes.items():
        chips = " → ".join(chip(agent, colours[agent]) for agent in route[:10]) + " → …" * (len(route) > 10)
        label = f'<div style="min-width:80px">{quiet(title)}</div>'
        rows.append(f'<div style="display:flex;margin:3px 0">{label}<div>{chips or "no worker"}</div></div>')
    return "".join(rows)


def _notes(notes: Sequence[str]) -> str:
    return "".join(f'<div style="margin-top:5px">{_prose(note)}</div>' for note in notes)


def _part(part: Part, explained: set[str]) -> str:
    detail = ""
    if (mistake := part.mistake) is not None and part.finding not in explained:
        explained.add(part.finding)
        run = fold("The run, step by step", sequence_html(mistake.trace)) if mistake.trace else ""
        detail = f"<div>{_prose(str(mistake))}</div>{_routes(mistake)}{run}"
    if part.printed:
        detail += f"<div>{quiet('Your code printed:')}</div>{paragraph(part.printed, MONO)}"
    sign, points = ("✓", part.points) if part.passed else ("✗", 0)
    return (
        f'<div style="display:flex;margin-top:5px"><b style="min-width:22px">{sign}</b>'
        f'<div style="min-width:0;width:100%"><b>{_prose(part.goal)}</b> {quiet(f"{points}/{part.points}")}'
        f"{detail}</div></div>"
    )


def sign_and_name(name: str, status: str) -> str:
    return f"{LOOKS[status][0]} {name}"


def headline(name: str, status: str, score: int, max_score: int) -> str:
    return f"{sign_and_name(name, status)}: {LOOKS[status][1].lower()}, {score}/{max_score}"


def _headline(result: Result) -> str:
    if result.is_not_run:
        return f"{sign_and_name(result.name, result.status)}: its cell has not been run"
    return headline(result.name, result.status, result.score, result.max_score)


def result_view(result: Result, warnings: Sequence[str] = ()) -> View:
    """One exercise's card. `warnings` are about what its cell did to other exercises."""
    sign, word, colour = LOOKS[result.status]
    word = "Not run" if result.is_not_run else word
    title = f"<b>{sign} {word}</b> {quiet(f'{result.name} · {result.score} of {result.max_score} points')}"
    notes = [*[RUN_THE_CELLS] * result.is_not_run, *(f"⚠ {warning}" for warning in warnings)]
    printed = [f"Your code printed:\n{part.printed}" for part in result.parts if part.printed]
    explained: set[str] = set()
    body = "".join(_part(part, explained) for part in result.parts)
    if result.blocked:
        body = _notes(result.causes) + fold("What the checks saw, which may be that answer's doing", body)
    elif all(isinstance(part.mistake, NotStarted) for part in result.parts) and not printed:
        body = f"<div>{_prose(result.message)}</div>"
    elif result.untouched:
        body = f"<div>This is still the code you were given.</div>{fold('What is wrong with it', body)}"
    else:
        body = _notes(result.causes) + body + _notes(result.remarks)
    body += _notes(notes)
    if result.status != "passed" and not (result.is_not_run or result.blocked):
        body += (
            f'<div style="margin-top:6px;opacity:0.75">{_prose(f"Stuck? Run `hint({result.name!r})`.")}</div>'
        )
    text = "\n".join([_headline(result), result.message, *notes, *printed])
    return View(_card(colour, title, body), printable(text))


def _marks_card(title: str, score: int, most: int, body: str) -> str:
    colour = LOOKS["passed" if score == most else "partial" if score else "not_started"][2]
    return _card(colour, f"<b>{title}</b>", body)


def lab_view(number: str, results: Sequence[Result]) -> View:
    score, most = sum(r.score for r in results), sum(r.max_score for r in results)
    title = f"Lab {number}: {score} of {most} points"
    lines, body = [title], ""
    for result in results:
        causes = [cause for cause in result.causes if f"    {cause}" not in lines]
        lines += [_headline(result), *(f"    {cause}" for cause in causes)]
        body += f"<div>{escape(_headline(result))}</div>"
        body += "".join(f'<div style="margin:0 0 5px 22px">{_prose(cause)}</div>' for cause in causes)
    notes = [RUN_THE_CELLS] * any(result.is_not_run for result in results)
    return View(_marks_card(title, score, most, body + _notes(notes)), printable("\n".join([*lines, *notes])))


def standing_line(row: "Standing") -> str:
    return f"{row.lab.stem:28}{row.score:3}/{row.max_score:<4}{_state(row)}"


def _state(row: "Standing") -> str:
    return row.state or "  ".join(sign_and_name(*entry) for entry in row.statuses.items())


def progress_view(rows: Sequence["Standing"], next_step: str) -> View:
    score, most = sum(row.score for row in rows), sum(row.max_score for row in rows)
    title = f"All labs: {score} of {most} points"
    body = "".join(
        f'<div style="display:flex"><div style="min-width:210px">{escape(row.lab.stem)}</div>'
        f'<div style="min-width:52px">{row.score}/{row.max_score}</div>'
        f"<div>{quiet(_state(row))}</div></div>"
        for row in rows
    )
    notes = ["These are the marks of the notebooks as they were last saved.", next_step]
    text = "\n".join([title, *map(standing_line, rows), *notes])
    return View(_marks_card(title, score, most, body + _notes(notes)), printable(text))


def hints_view(name: str, hints: Sequence[str], total: int) -> View:
    lines = [f"Hint {number} of {total}. {text}" for number, text in enumerate(hints, 1)]
    more = quiet("Run this again for a stronger hint.") if len(hints) < total else ""
    body = "".join(f'<div style="margin:4px 0">{_prose(line)}</div>' for line in lines) + more
    return View(_card(FIXED["supervisor"], f"<b>Hints</b> {quiet(name)}", body), "\n".join(lines))
