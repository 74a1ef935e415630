"""Every exercise's checks: the starter fails, right answers pass, and wrong ones fail for the right reason."""

import re
from functools import cache
from importlib import import_module

import pytest

from course_lib.classroom.building import is_current, starter_of
from course_lib.classroom.catalogue import all_labs
from course_lib.classroom.checking import run_checks
from course_lib.classroom.notebooks import read
from tests.released import ROOT, code_cells, skip_if_edited

LABS = all_labs(ROOT)
ANSWERS = {
    name: answers
    for lab in LABS
    for name, answers in import_module(f"tests.labs.answers.lab_{lab.number}").ANSWERS.items()
}
EXERCISES = [pytest.param(lab, exercise, id=exercise.name) for lab in LABS for exercise in lab.points]
RIGHT = [
    pytest.param(*case.values, right, id=f"{case.id}-{number}")
    for case in EXERCISES
    for number, right in enumerate(ANSWERS[case.id].right)
]
WRONG = [
    pytest.param(*case.values, *wrong, id=f"{case.id}-{number}")
    for case in EXERCISES
    for number, wrong in enumerate([ANSWERS[case.id].hard_coded, *ANSWERS[case.id].mistakes])
]


@cache
def code_of(lab, starter):
    cells = (starter_of(lab) if starter else read(lab.solution)).code
    return [cell for cell in cells if not cell.startswith("check(")]


def result_of(lab, exercise, answer="", starter=False):
    cells = code_of(lab, starter)
    if isinstance(answer, tuple):
        (cell,) = [cell for cell in cells if re.search(rf"(?m)^(def |class )?{exercise.answer}\b", cell)]
        assert answer[0] in cell
        answer = cell.replace(*answer)
    namespace = {"__name__": "__main__"}
    for cell in [*cells, answer]:
        exec(cell, namespace)
    return run_checks(lab, exercise, namespace, [*cells, answer])


@pytest.mark.parametrize(("lab", "exercise"), EXERCISES)
def test_the_starter_scores_nothing_and_is_not_started(lab, exercise):
    result = result_of(lab, exercise, starter=True)
    assert (result.score, result.status) == (0, "not_started"), result.message


@pytest.mark.parametrize(("lab", "exercise", "answer"), RIGHT)
def test_a_right_answer_that_is_not_the_solution_passes(lab, exercise, answer):
    result = result_of(lab, exercise, answer)
    assert result.status == "passed", result.message


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.number)
def test_the_solution_has_full_marks(lab, pytestconfig):
    """In its saved output, which nbval compares with a fresh run."""
    skip_if_edited(lab.solution, pytestconfig)
    last = code_cells(lab.solution)[-1]
    most = sum(lab.points.values())
    assert last.execution_count and last.source == f'check("{lab.number}")'
    assert last.outputs[0].data["text/plain"].startswith(f"Lab {lab.number}: {most} of {most} points")


@pytest.mark.parametrize(("lab", "exercise", "answer", "feedback"), WRONG)
def test_a_wrong_answer_gets_the_feedback_meant_for_it(lab, exercise, answer, feedback):
    result = result_of(lab, exercise, answer)
    assert result.status in ("failed", "partial")
    assert feedback in result.message


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.number)
def test_a_lab_is_complete(lab):
    text = "\n".join(cell.source for cell in starter_of(lab).cells)
    assert 3 <= len(lab.points) <= 5 and f"There are {sum(lab.points.values())} points" in text
    assert "Why this works" not in text and "# ---" not in text
    for exercise, points in lab.points.items():
        assert f"`{exercise.name}` ({points} points)" in text and f'check("{exercise.name}")' in text
        assert len(exercise.hints) == 3 and ANSWERS[exercise.name].mistakes


def test_exercise_names_are_unique():
    assert sorted(case.id for case in EXERCISES) == sorted(ANSWERS)


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.number)
def test_a_starter_has_not_drifted_from_its_solution(lab, pytestconfig):
    skip_if_edited(lab.starter, pytestconfig)
    assert is_current(lab), "Run `course build`."
