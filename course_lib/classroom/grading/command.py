"""`course grade`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from course_lib.classroom.catalogue import Lab, lab_named
from course_lib.classroom.grading.batch import Batch
from course_lib.classroom.grading.exports import Gradebook, read_gradebook
from course_lib.classroom.grading.grade import Grade
from course_lib.classroom.grading.gradebook import Filled, fill
from course_lib.classroom.grading.limits import Limits
from course_lib.classroom.grading.output import JOURNAL, Output, output_in
from course_lib.classroom.grading.pages import feedback_page, page_names
from course_lib.classroom.grading.sandbox import require_sandbox
from course_lib.classroom.grading.submissions import submissions_in
from course_lib.classroom.grading.summary import headline, summary_page
from course_lib.classroom.marking import Marker
from course_lib.errors import ConfigError
from course_lib.tables import as_text_cell, write_table
from course_lib.views.transcript import printable

PUBLIC = (
    "Only the course's own checks were used. They are public: students can read them. --checks adds yours."
)
SANDBOX = {
    True: "The notebooks ran in a sandbox.",
    False: "No sandbox was used: the notebooks ran as you, and could reach the network. --sandbox confines them.",
}
MOST_LISTED = 20


def lab_with(name: str, checks: Path | None) -> Lab:
    return lab_named(name).with_private(checks) if checks else lab_named(name)


def grade(
    source: Path,
    lab: Lab,
    out: Path,
    *,
    gradebook: Path | None = None,
    column: str | None = None,
    max_points: float | None = None,
    jobs: int | None = None,
    limits: Limits | None = None,
    fork: bool = True,
    sandbox: bool = False,
) -> list[Grade]:
    if sandbox:
        require_sandbox()
    _refuse_overlap(source, out, gradebook)
    book = read_gradebook(gradebook, lab, column, max_points) if gradebook else None
    limits, grades = limits or Limits(), []
    ours = [path.resolve() for path in (out, gradebook, *(file.parent for file in lab.private)) if path]
    with submissions_in(source, ours) as submissions, output_in(out, lab.number) as output:
        pages = page_names(submission.student for submission in submissions)
        names = {"grades.csv", "summary.html", *["gradebook.csv"] * bool(book), *pages.values()}
        for name in sorted(names):
            output.claim(name)
        hidden = [path for path in (source, out, gradebook) if path]
        markers = [
            Marker(lab, limits, fork=fork, rehearse=not number or fork, hidden=hidden, sandbox=sandbox)
            for number in range(_jobs(jobs))
        ]
        batch = Batch(lab, limits, output, markers)
        with tqdm(total=len(submissions), desc=f"Lab {lab.number}", unit=" students", mininterval=0.5) as bar:

            def done(grade: Grade) -> None:
                grade.page = pages[grade.student]
                output.write(grade.page, feedback_page(grade, lab.number))
                grades.append(grade)
                bar.update()

            try:
                batch.run(submissions, done)
            except KeyboardInterrupt:
                bar.write("Stopped. Run the same command again to carry on from here.")
                raise
        grades.sort(key=lambda grade: (grade.student.casefold(), grade.student))
        notes = [*dict.fromkeys(doubt for marker in markers for doubt in marker.doubts)]
        notes += [SANDBOX[sandbox]] + ([] if lab.private else [PUBLIC])
        filled = _write_results(output, lab, grades, notes, book)
        output.keep_only(names)
    notes += [f"{batch.recalled} had not changed, and kept their marks."] * bool(batch.recalled)
    notes += [f"Your edited version is kept as {path}." for path in output.set_aside]
    print(printable("\n".join(_report(lab, grades, notes, filled, out))))
    return grades


def _refuse_overlap(source: Path, out: Path, gradebook: Path | None) -> None:
    source, inside = source.resolve(), out.resolve()
    is_a_students = inside.is_dir() and not (inside / JOURNAL).exists() and any(inside.iterdir())
    if source in (inside, inside / "feedback") or (inside.is_relative_to(source) and is_a_students):
        raise ConfigError(
            f"{out} holds submissions, which are never changed. Give another folder with --out."
        )
    if gradebook and gradebook.resolve() == inside / "gradebook.csv":
        raise ConfigError(f"The filled copy would replace {gradebook}. Move or rename the export.")


def _jobs(wanted: int | None) -> int:
    """More than two for each core would only take memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(wanted, 2 * cores) if wanted else min(cores, 8)


def _write_results(
    output: Output, lab: Lab, grades: Sequence[Grade], notes: list[str], book: Gradebook | None
) -> Filled | None:
    most = sum(lab.points.values())
    header = ["student", "score", "max_score", "status", *(exercise.name for exercise in lab.points)]
    rows = [[*header, "id", "late", "file", "feedback", "note"]]
    for grade in grades:
        marks = grade.marks or {"score": "", "exercises": [{"score": ""}] * len(lab.points)}
        cells = [grade.student, marks["score"], most, grade.status, *(r["score"] for r in marks["exercises"])]
        cells += [grade.id, "late" * grade.late, grade.file, grade.page, " ".join(grade.notes)]
        rows.append([as_text_cell(printable(str(cell))) for cell in cells])
    output.write("grades.csv", _saved(lambda path: write_table(path, rows)))
    filled = None
    if book:
        filled = copy = fill(book, grades, most)
        output.write("gradebook.csv", _saved(lambda path: book.table.save_copy(path, copy.rows)))
        notes[:0] = copy.notes
    output.write("summary.html", summary_page(grades, lab.number, most, notes, filled))
    return filled


def _saved(save: Callable[[Path], None]) -> bytes:
    with TemporaryDirectory() as folder:
        save(path := Path(folder, "gradebook.csv"))
        return path.read_bytes()


def _report(
    lab: Lab, grades: Sequence[Grade], notes: list[str], filled: Filled | None, out: Path
) -> list[str]:
    lines = [f"Lab {lab.number}: {headline(grades, sum(lab.points.values()))}"]
    lines += [f"  To review: {grade.student}. {grade.notes[0]}" for grade in grades if not grade.marks]
    lines += [
        f"  To look at: {g.student}. {g.marks['notes'][0]}" for g in grades if g.marks and g.marks["notes"]
    ]
    if filled:
        lines.append(f"The gradebook's copy is {out / 'gradebook.csv'}.")
        lines += [f"  Not matched to the gradebook: {student}" for student in filled.unmatched]
        lines += [f"  No submission matched: {student}" for student in filled.absent[:MOST_LISTED]]
        if (more := len(filled.absent) - MOST_LISTED) > 0:
            lines.append(f"  And {more} more, who are in the summary.")
        if grades and len(filled.unmatched) == len(grades):
            lines.append("NOBODY was matched. Is the gradebook from this course, and from the same platform?")
    return [*lines, *notes, f"Open {out / 'summary.html'}. The marks are in {out / 'grades.csv'}."]
