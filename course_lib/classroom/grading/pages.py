"""A student's feedback page, and what it shares with the class's summary. A page needs no other file."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from course_lib.classroom.feedback import LOOKS
from course_lib.classroom.grading.grade import Grade
from course_lib.views.style import attribute

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 56rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { font-size: 1.2rem; margin-top: 2rem } h3 { font-size: 1.05rem; margin: 0 }
section { border-left: 5px solid; border-radius: 4px; background: #f5f6f8; padding: .6rem 1rem; margin: 1rem 0 }
code { font: .9em Menlo, Consolas, monospace; background: #e9ebef; padding: 0 .2em }
table { border-collapse: collapse; width: 100% } td, th { padding: .3rem .6rem .3rem 0; text-align: left;
  vertical-align: top }
.number { text-align: right; white-space: nowrap; width: 1% } .quiet { color: #57606a; font-weight: normal }
.bar { display: flex; height: 1.7rem; color: #fff; font-size: .85rem; line-height: 1.7rem; text-align: center;
  gap: 1px; white-space: nowrap; print-color-adjust: exact } .bar span { min-width: fit-content }
.student { border-bottom: 1px solid #dde0e5; padding: .3rem 0 } .student summary { cursor: pointer }
.student .who, .student .score { display: inline-block; vertical-align: top } .student .who { width: 30% }
.student .score { width: 3rem } .student > div { margin-left: 1.2rem }
.name { white-space: nowrap; width: 1% } .key { padding: 0 .5em; color: #fff; white-space: nowrap }
"""
WORDS = {"passed": "Correct", "partial": "Partly right", "failed": "Wrong", "not_started": "Not started"}


def page(title: str, body: str) -> bytes:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{attribute(title)}</title>\n'
        f'<meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><style>{STYLE}</style>\n{body}\n</html>\n'
    ).encode()


def prose(text: str) -> str:
    """Anyone's text as text, with whatever stands between backticks set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", attribute(text)).replace("\n", "<br>")


def listing(title: str, lines: Iterable[str]) -> str:
    items = "".join(f"<li>{prose(line)}</li>" for line in lines)
    return f"<h2>{title}</h2><ul>{items}</ul>" if items else ""


def page_names(students: Iterable[str]) -> dict[str, str]:
    """File names that any system accepts, and that differ even where case does not count."""
    names: dict[str, str] = {}
    taken = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
    for student in students:
        stem = re.sub(r"[^\w-]+", "_", student).strip("_-")[:50]
        if not stem or stem.casefold() in taken:
            stem += "_" + hashlib.sha256(ascii(student).encode()).hexdigest()[:8]
        taken.add(stem.casefold())
        names[student] = f"feedback/{stem}.html"
    return names


def feedback_page(grade: Grade, lab: str) -> bytes:
    return page(
        f"Lab {lab}: {grade.student}", f"<h1><bdi>{attribute(grade.student)}</bdi></h1>{feedback(grade, lab)}"
    )


def feedback(grade: Grade, lab: str) -> str:
    if marks := grade.marks:
        return (
            f"<p><b>Lab {lab}: {marks['score']} of {marks['max_score']} points.</b> "
            f'<span class="quiet">Marked from {attribute(grade.file)}</span></p>'
            + "\n".join(map(_exercise, marks["exercises"]))
            + listing("While your notebook ran", marks["warnings"][:30])
        )
    return (
        f'<p><b>Lab {lab} has no mark yet.</b></p><section style="border-color:{LOOKS["partial"][2]}">'
        f"<h3>Your instructor needs to look at this</h3>{prose(grade.notes[0])}</section>"
    )


def _exercise(result: dict[str, Any]) -> str:
    sign, _, colour = LOOKS[result["status"]]
    said: set[str] = set()
    rows = []
    for part in result["parts"]:
        problem = part["problem"]
        detail = f"<br>{prose(problem)}" if problem and problem not in said else ""
        said.add(problem)
        rows.append(
            f'<tr><td class="number">{"✗" if problem else "✓"}</td><td><b>{prose(part["goal"])}</b>{detail}</td>'
            f'<td class="number">{0 if problem else part["points"]}/{part["points"]}</td></tr>'
        )
    causes = [
        line for line in result["message"].split("\n")[:1] if line.startswith("The cell") and line not in said
    ]
    return (
        f'<section style="border-color:{colour}"><h3>{sign} {attribute(result["name"])} <span class="quiet">'
        f"{WORDS[result['status']]}, {result['score']} of {result['max_score']} points</span></h3>"
        f"{''.join(map(prose, causes))}<table>{''.join(rows)}</table></section>"
    )
