"""Marking cells as an answer to lab 02."""

import os

import pytest

from course_lib.classroom.notebooks import parse
from tests.grading.handing_in import saved, without

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="test_command.py covers marking with no fork")
FULL, NO_WAIVER, NOTHING = [2, 3, 2, 3], [2, 3, 0, 3], [0, 0, 0, 0]
WRONG = [*without("make_waiver"), "def make_waiver(fines, waived): return str"]


def marks_of(marker, cells):
    return marker.mark(parse(saved(cells), "test"))


def scores(marks):
    return [result["score"] for result in marks["exercises"]]


def mark(marker, cells):
    marks = marks_of(marker, cells)
    return scores(marks), " ".join(marks["warnings"])
