"""Filling the marks into a copy of the instructor's own gradebook."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from course_lib.classroom.grading.columns import PERCENTAGE
from course_lib.classroom.grading.exports import Gradebook, Student, amount
from course_lib.classroom.grading.grade import Grade
from course_lib.classroom.grading.matching import match
from course_lib.tables import as_text_cell

DECIMAL = re.compile(r"'?\d+([.,])\d+ ?%?")
IN_WORDS = (
    "It takes letters or the steps of a scale, not numbers. Export it as points, or enter the marks by hand."
)
NO_MAXIMUM = (
    "The gradebook does not give its maximum. Look it up in the assignment's settings, and run the command again "
    "with --max-points N."
)
PERCENTAGES = "Moodle imports any number as points, so import these only into an item whose maximum is 100."


@dataclass
class Filled:
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # Submissions with no row of their own.
    absent: list[str] = field(default_factory=list)  # Rows with no submission.


def fill(book: Gradebook, grades: Sequence[Grade], most: int) -> Filled:
    """`most` is what the lab is worth. The first note says which column was filled, and on what scale."""
    matches, unmatched = match(book, grades)
    is_usable = not book.in_words and any(student.maximum for student in book.students)
    scores: dict[int, float] = {}
    kept, replaced = [], []
    for student in book.students:
        if is_usable and student.row in matches and (marks := matches[student.row].marks):
            if reason := _reason_to_keep(book, student):
                kept.append(f"{student} ({reason})")
                continue
            scores[student.row] = round(marks["score"] * (student.maximum or 0) / most, 2)
            if amount(book.cell(student)) not in (None, scores[student.row]):
                replaced.append(f"{student} (was {book.cell(student)})")
    notes = [_outcome(book, len(scores), most)]
    if book.column.passed_over:
        notes.append(
            f"Similar columns that were left alone: {', '.join(map(repr, book.column.passed_over))}."
        )
    notes += [f"Cells that were left as they were: {'; '.join(kept)}."] * bool(kept)
    notes += [f"Earlier marks that were replaced ({len(replaced)}): {'; '.join(replaced)}."] * bool(replaced)
    absent = [str(student) for student in book.students if student.row not in matches]
    return Filled(_rows_with(book, scores), notes, unmatched, absent)


def _reason_to_keep(book: Gradebook, student: Student) -> str | None:
    rows, cell = book.table.rows, book.cell(student)
    if any(extra.strip() for extra in rows[student.row][len(rows[book.header]) :]):
        return "the row is longer than the header, so its cells may have moved"
    if student.locked:
        return "locked"
    if cell not in ("", "-") and amount(cell) is None:  # Such as Canvas's EX, for excused, and N/A.
        return f"it says {cell}"
    return None if student.maximum else "it has no maximum"


def _outcome(book: Gradebook, count: int, most: int) -> str:
    title, maxima = book.column.title, sorted({s.maximum for s in book.students if s.maximum})
    if book.in_words or not maxima:
        return f"NO marks were filled in the column {title!r}. {IN_WORDS if book.in_words else NO_MAXIMUM}"
    is_new, is_percentage = book.column.index is None, bool(PERCENTAGE.search(title))
    scale = "as percentages" if is_percentage else f"out of {' or '.join(f'{n:g}' for n in maxima)}"
    source = "the lab's own points" if maxima == [most] else f"scaled from the lab's {most} points"
    return (
        f"Filled {count} of {len(book.students)} rows in the {'new ' * is_new}column {title!r}, {scale}: {source}."
        + " To fill a column that exists, use --column." * is_new
        + f" {PERCENTAGES}" * (is_percentage and not book.platform)
    )


def _rows_with(book: Gradebook, scores: dict[int, float]) -> list[list[str]]:
    rows = [[*row] for row in book.table.rows]
    if not scores:
        return rows
    mark = _decimal_mark(book)
    sign = " %" * any(book.cell(student).endswith("%") for student in book.students)

    def written(number: float) -> str:
        return f"{number:.2f}".removesuffix(".00").replace(".", mark)

    cells = {
        row: written(score) + sign * bool(PERCENTAGE.search(book.column.title))
        for row, score in scores.items()
    }
    width, column = max(map(len, rows[book.header :])), book.column.index
    if column is None:
        width, column = width + 1, width
        cells[book.header] = as_text_cell(book.column.title)
        if book.points_row is not None:
            cells[book.points_row] = written(book.students[0].maximum or 0)
    # Canvas takes a separator for the true one only if it makes the rows equally long.
    for row in filter(None, rows[book.header :]):
        row += [""] * (width - len(row))
    for number, text in cells.items():
        rows[number][column] = text
    return rows


def _decimal_mark(book: Gradebook) -> str:
    """That of the numbers in the column or the next, which may be its maximum, or else anywhere."""
    rows, column = book.table.rows[book.header + 1 :], book.column.index or 0
    for part in ([row[column : column + 2] for row in rows], rows):
        numbers = (DECIMAL.fullmatch(cell.strip()) for row in part for cell in row)
        if marks := Counter(number[1] for number in numbers if number):
            return max(marks, key=marks.__getitem__)
    return "," if book.table.style.separator == ";" else "."
