"""A release's lab notebooks, course folders, grades and autograders keep working, and its solutions keep full marks."""

import csv
import json
import os
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.release.pins import (
    course,
    each_pin,
    files_in,
    lay_out,
    losses,
    notebook_of,
    read_json,
    shape,
)

LAB = "labs/02_workers.ipynb"
AUTOGRADER = "course_lib.classroom.grading.autograder"  # What a stored run_autograder runs.


def scores(marks):
    return [(each["name"], each["score"], each["max_score"], each["status"]) for each in marks["exercises"]]


@pytest.mark.services
@pytest.mark.parametrize(
    ("lab", "pin"),
    [pytest.param(lab, pin, id=f"{name}-{lab}") for name, lab, pin in each_pin("solutions.json")],
)
def test_a_released_solution_keeps_full_marks(lab, pin, tmp_path):
    lay_out(tmp_path, {"answer.ipynb": notebook_of(pin["code"])})
    marks = json.loads(course("check", tmp_path / "answer.ipynb", "--json"))
    assert (marks["lab"], marks["score"]) == (lab, sum(pin["points"].values()))
    assert scores(marks) == [(name, points, points, "passed") for name, points in pin["points"].items()]


def test_an_edited_starter_gets_the_same_marks_as_the_same_json(release, tmp_path):
    pin = read_json(release / "lab.json")
    lay_out(tmp_path, {"mine.ipynb": pin["edited"]})
    marks = json.loads(course("check", "mine.ipynb", "--json", status=1))
    assert losses(shape(pin["marks"] | {"warnings": []}), shape(marks | {"warnings": []})) == []
    assert isinstance(marks["warnings"], list) and scores(marks) == scores(pin["marks"])
    assert (marks["lab"], marks["score"], marks["max_score"]) == ("02", 2, 10)


@pytest.mark.parametrize("state", ["starter", "edited"])
def test_a_starters_stamp_still_tells_whether_it_was_edited(release, state, tmp_path):
    notebook = read_json(release / "lab.json")[state]
    course("init", ".")
    fresh = Path(LAB).read_bytes()
    lay_out(tmp_path, {LAB: notebook})
    course("reset", "02")
    assert [*files_in(tmp_path / "labs/backups").values()] == [notebook] * (state == "edited")
    assert Path(LAB).read_bytes() == fresh


def test_init_updates_what_a_release_laid_out_and_keeps_what_was_changed(release, tmp_path):
    files = read_json(release / "course_folder.json")
    changed = ("chapters/01_too_many_tools.ipynb", LAB)
    mine = {name: files[name].replace("An earlier edition", "My own work") for name in changed}
    only_saved = {
        "labs/01_too_many_tools.ipynb": json.dumps(json.loads(files["labs/01_too_many_tools.ipynb"]))
    }
    lay_out(tmp_path / "old", files | mine | only_saved)
    course("init", "old")
    course("init", "new")
    old, new = tmp_path / "old", tmp_path / "new"
    for name in files.keys() - {".course.json"}:
        updated = old / "updates" / name if name in mine else old / name
        assert updated.read_bytes() == (new / name).read_bytes() != files[name].encode(), name
    assert {name: (old / name).read_text(encoding="utf-8") for name in mine} == mine


def marks_in(text):
    """Without the columns whose words or paths are the grader's to choose."""
    rows = csv.DictReader(text.lstrip("\ufeff").splitlines())
    return [{key: cell for key, cell in row.items() if key not in ("note", "feedback")} for row in rows]


def test_grading_again_into_a_releases_folder_loses_nothing(release, tmp_path):
    pin = read_json(release / "grading.json")
    before = pin["files"]
    before["export.csv"] += (
        '"Four, Student",104,four,A,\n'  # So that a file which nobody edited has to change.
    )
    page = next(name for name in before if name.startswith("out/feedback/"))
    by_hand = {name: before[name] + "Changed by hand.\n" for name in ("out/grades.csv", page)}
    lay_out(tmp_path, before | by_hand | {"out/notes.txt": "Mine."})

    another_lab = ["grade", "submissions", "--lab", "03", "--out", "out"]
    course(*another_lab, status=1)
    course(*pin["command"].split())
    now = files_in(tmp_path)
    assert losses(marks_in(before["out/grades.csv"]), marks_in(now["out/grades.csv"])) == []
    assert marks_in(before["out/gradebook.csv"]) == marks_in(now["out/gradebook.csv"])[:-1]
    assert sorted(row["score"] for row in marks_in(now["out/grades.csv"])) == ["", "12", "4"]
    assert {*by_hand.values(), "Mine."} <= set(now.values())
    # What nobody edited is known to be the grader's own, so it is replaced and not set aside.
    assert {text for name, text in now.items() if ".edited-" in name} == set(by_hand.values())
    assert all(now[name] == text for name, text in before.items() if not name.startswith("out/"))
    assert all(f"out/{row['feedback']}" in now for row in csv.DictReader(now["out/grades.csv"].splitlines()))


def results_in(root):
    tests = read_json(root / "results/results.json")["tests"]
    return sum(test["score"] for test in tests), sum(test["max_score"] for test in tests)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_an_autograders_settings_name_its_lab_and_private_checks(release, tmp_path, monkeypatch):
    lay_out(tmp_path / "source", read_json(release / "autograder.json")["files"])
    lay_out(tmp_path, {"submission/lab.ipynb": ""})
    assert f"-m {AUTOGRADER} " in (tmp_path / "source/run_autograder").read_text()
    monkeypatch.setattr(sys, "argv", [AUTOGRADER, str(tmp_path)])
    runpy.run_module(AUTOGRADER, run_name="__main__")
    assert results_in(tmp_path) == (0, 12)


@pytest.mark.services
@pytest.mark.skipif(os.name != "posix", reason="the script is for bash")
def test_a_stored_run_autograder_marks_with_todays_library(release, tmp_path):
    source = lay_out(tmp_path / "source", read_json(release / "autograder.json")["files"])
    course("export", "gradescope", "02", "--out", "today.zip")
    with zipfile.ZipFile("today.zip") as archive:
        archive.extractall(source, [name for name in archive.namelist() if name.startswith("course/")])
    lay_out(source, {"venv/bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    (source / "venv/bin/python").chmod(0o755)
    lay_out(tmp_path, {"submission/lab.ipynb": read_json(release / "lab.json")["edited"]})
    subprocess.run(
        ["bash", source / "run_autograder"], env=os.environ | {"AUTOGRADER_ROOT": str(tmp_path)}, check=True
    )
    assert results_in(tmp_path) == (4, 12)


def test_a_releases_autograder_can_be_exported_over(release):
    pin = read_json(release / "autograder.json")
    with zipfile.ZipFile("autograder.zip", "w") as archive:
        archive.comment = pin["comment"].encode()
        for name, text in pin["files"].items():
            archive.writestr(name, text)
    course("export", "gradescope", "03", "--out", "autograder.zip")
    with zipfile.ZipFile("autograder.zip") as archive:
        assert json.loads(archive.read("autograder.json"))["lab"] == "03"
