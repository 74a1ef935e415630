"""Whole classes, into gradebooks that are compared in every cell with ones made from the known scores."""

import html
from random import Random

import pytest

from course_lib.classroom.building import starter_of
from course_lib.classroom.catalogue import Lab
from course_lib.classroom.notebooks import read
from course_lib.cli import main
from tests.grading import platforms
from tests.grading.handing_in import cell_of, filled_from, lay_out, rows_in, saved, zipped
from tests.grading.platforms import as_csv, make_class, mark_of
from tests.released import ROOT


def download_and_export(people, form, lab, maximum):
    """The download, and a function from each person's mark to the gradebook's rows."""
    if form == "canvas":
        return platforms.canvas_download(people), lambda mark: platforms.canvas_export(
            people, lab, maximum, mark
        )
    download = platforms.moodle_download(people, form)
    return download, lambda mark: platforms.moodle_worksheet(people, maximum, mark, form)


@pytest.mark.parametrize("form", ["canvas", "teams", "copies", "alone", "blind"])
def test_any_class_is_matched_and_filled(tmp_path, form):
    for seed in range(12):
        random = Random(seed)
        people, maximum = make_class(random, 25, range(11)), random.choice([3, 10, 25, 100])
        download, export = download_and_export(people, form, 2, maximum)
        # Some have left the course since they handed in, and their marks must land on nobody else.
        del people[: random.randint(0, 5)]
        scores = {name: None if work == "unreadable" else work for name, work in download.items()}
        separator = random.choice(",;\t")
        copy, filled = filled_from(tmp_path, as_csv(export(lambda p: p.earlier), separator), scores)
        assert copy == as_csv(export(lambda p, maximum=maximum: mark_of(p, 10, maximum)), separator), seed
        assert len(filled.absent) == sum(p.work == "absent" for p in people), seed


@pytest.mark.services
@pytest.mark.parametrize(
    ("form", "column", "maximum", "separator"),
    [("canvas", "Lab 12 (99)", 25, ";"), ("teams", "Grade", 100, ",")],
)
def test_a_class_of_200(tmp_path, capsys, form, column, maximum, separator):
    lab = Lab(ROOT, "12_plan_synthesize_verify")
    solved, starter = read(lab.solution).code, starter_of(lab).code

    def solving(*answers):
        return saved([*starter, *(cell_of(answer, solved) for answer in answers)])

    work = {
        0: solving(),
        2: solving("join_reports"),
        5: solving("join_reports", "run_query"),
        7: solving("make_fan_out", "numbers_check"),
        12: saved(solved),
    }
    people = make_class(Random(200), 200, [*work])
    assert {p.work for p in people} == {*work, "absent", "unreadable"}
    work["unreadable"] = saved(solved)[:300]
    download, export = download_and_export(people, form, 12, maximum)
    files = {name: work[kind] for name, kind in download.items()}
    lay_out(tmp_path, {"in.zip": zipped(files), "in.csv": as_csv(export(lambda p: p.earlier), separator)})
    out = tmp_path / "out"

    arguments = [
        tmp_path / "in.zip",
        "--lab",
        12,
        "--out",
        out,
        "--gradebook",
        tmp_path / "in.csv",
        "--jobs",
        1,
    ]
    assert main(["grade", *map(str, arguments)]) == 0

    expected = as_csv(export(lambda p: mark_of(p, 12, maximum)), separator)
    assert (out / "gradebook.csv").read_bytes().splitlines() == expected.splitlines()
    rows = rows_in(out).values()
    assert {row["file"]: int(row["score"]) for row in rows if row["score"]} == {
        name: kind for name, kind in download.items() if kind != "unreadable"
    }
    assert len(rows) == len(files) and sum(bool(row["late"]) for row in rows) == sum(
        "_LATE" in n for n in files
    )
    count = sum(isinstance(p.work, int) and not p.closed for p in people)
    said = f"Filled {count} of 200 rows in the column {column!r}, out of {maximum}"
    printed = capsys.readouterr().out
    assert said in printed and "Not matched" not in printed
    assert said in html.unescape((out / "summary.html").read_text(encoding="utf-8"))
