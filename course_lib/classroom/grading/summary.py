"""The class's summary: which exercises failed most and why, and who needs a person's attention."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean, median
from typing import Any

from course_lib.classroom.feedback import LOOKS
from course_lib.classroom.grading.grade import Grade
from course_lib.classroom.grading.gradebook import Filled
from course_lib.classroom.grading.pages import WORDS, feedback, listing, page, prose
from course_lib.views.style import attribute
from course_lib.views.transcript import shorten

ORDER = ("failed", "partial", "not_started", "passed")
Results = Sequence[dict[str, Any]]  # One exercise's, a student each.


def headline(grades: Sequence[Grade], most: int) -> str:
    scores = [grade.marks["score"] for grade in grades if grade.marks]
    averages = f" Mean {mean(scores):.1f} and median {median(scores):g} of {most} points." if scores else ""
    return f"{len(scores)} graded, {len(grades) - len(scores)} to review.{averages}"


def summary_page(
    grades: Sequence[Grade], lab: str, most: int, notes: list[str], book: Filled | None
) -> bytes:
    exercises = zip(*(grade.marks["exercises"] for grade in grades if grade.marks), strict=True)
    worst_first = sorted(exercises, key=lambda results: sum(r["status"] == "passed" for r in results))
    body = [f"<h1>Lab {lab}</h1><p><b>{headline(grades, most)}</b></p>"]
    body += [f'<p class="quiet">{prose(note)}</p>' for note in notes]
    if worst_first:
        body += [_chart(worst_first), "<h2>Why points were lost</h2>", *map(_reasons, worst_first)]
    body.append(_students("To review", lab, [grade for grade in grades if not grade.marks]))
    if book:
        body.append(listing("Not matched to the gradebook", book.unmatched))
        body.append(listing("In the gradebook, with no submission matched", book.absent))
    body.append(_students("Graded", lab, [grade for grade in grades if grade.marks]))
    return page(f"Lab {lab}: the class", "\n".join(body))


def _chart(exercises: Sequence[Results]) -> str:
    key = " ".join(
        f'<span class="key" style="background:{LOOKS[s][2]}">{LOOKS[s][0]} {WORDS[s]}</span>' for s in ORDER
    )
    rows = []
    for results in exercises:
        counts = Counter(result["status"] for result in results)
        bars = "".join(
            f'<span style="flex:{counts[s]} 0 0;background:{LOOKS[s][2]}">&nbsp;{LOOKS[s][0]} {counts[s]}&nbsp;</span>'
            for s in ORDER
            if counts[s]
        )
        rows.append(
            f'<tr><th class="name">{attribute(results[0]["name"])}</th><td><div class="bar">{bars}</div></td></tr>'
        )
    return f'<h2>Students by exercise, the most failed first</h2><p>{key}</p><table id="chart">{"".join(rows)}</table>'


def _reasons(results: Results) -> str:
    tried = [result for result in results if result["status"] != "not_started"]
    rows = []
    for parts in zip(*(result["parts"] for result in tried), strict=True):
        if problems := Counter(shorten(part["problem"], 240) for part in parts if part["problem"]):
            lines = "".join(
                f'<br><span class="quiet">{count} ×</span> {prose(text)}'
                for text, count in problems.most_common(3)
            )
            goal = f"<b>{prose(parts[0]['goal'])}</b>" + " (private)" * parts[0]["private"]
            rows.append((problems.total(), goal + lines))
    if len(tried) < len(results):
        rows.append((len(results) - len(tried), "<b>Not started</b>"))
    cells = "".join(
        f'<tr><td class="number">{count} of {len(results)} students</td><td>{text}</td></tr>'
        for count, text in sorted(rows, key=lambda row: -row[0])
    )
    title = f"<h3>{attribute(results[0]['name'])}</h3>"
    return f'<section style="border-color:#9ca3af">{title}<table>{cells}</table></section>' if rows else ""


def _students(title: str, lab: str, grades: Sequence[Grade]) -> str:
    """Each one's feedback is folded in, since JupyterLab's viewer cannot follow a link to another file."""
    rows = "".join(
        f'<details class="student"><summary><bdi class="who">{attribute(grade.student)}</bdi> '
        f'<span class="score">{grade.marks["score"] if grade.marks else ""}</span> '
        f"{prose(' '.join(['Late.'] * grade.late + grade.notes))}</summary><div>{feedback(grade, lab)}"
        f'<p class="quiet">To hand back: {attribute(grade.page)}</p></div></details>\n'
        for grade in grades
    )
    return f'<h2>{title}</h2><p class="quiet">Click a name for its feedback.</p>{rows}' if rows else ""
