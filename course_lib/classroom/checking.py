"""Running an exercise's pytest checks on a notebook's own objects."""

import builtins
import inspect
import io
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pytest

from course_lib.classroom.building import solution_of, starter_of
from course_lib.classroom.catalogue import Exercise, Lab
from course_lib.classroom.causes import with_causes
from course_lib.classroom.definitions import UNREADABLE, Definitions
from course_lib.classroom.notebooks import is_as_released, read
from course_lib.classroom.results import Foul, Mistake, NotRun, NotStarted, Part, Result
from course_lib.classroom.stopping import Stopped, run_with_limits
from course_lib.errors import ConfigError
from course_lib.fake import ScriptError
from course_lib.keys import without_keys
from course_lib.views.tracing.reading import error_text
from course_lib.views.transcript import shorten

READY_MADE = (
    *(
        f"course_lib.teams.{name}"
        for name in ("command_supervisor", "tool_supervisor", "swarm", "router", "planner")
    ),
    "course_lib.controls.review",
    *("langgraph_supervisor.supervisor", "langgraph_supervisor.handoff"),
    *("langgraph_swarm.swarm", "langgraph_swarm.handoff"),
)
SETTINGS = Path(__file__).with_name("checks.ini")
MOST_PRINTED = 2000  # Characters, for each part.
UNUSED_PLUGINS = (
    "cacheprovider",
    "faulthandler",
    "logging",
    "unraisableexception",
    "threadexception",
    "warnings",
)


class Answers:
    """The `nb` fixture: the notebook's names, as attributes."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace

    def __getattr__(self, name: str) -> Any:
        if name not in self._namespace:
            raise NotRun(f"`{name}` is not defined. Run the cell that defines it, and keep that name.")
        if self._namespace[name] is ...:
            raise NotStarted(f"`{name}` is still `...`. Write your answer in its place, and run that cell.")
        return self._namespace[name]


class Judge:
    """A pytest plugin that collects a lab's checks once, and hands itself to `work` to run them."""

    def __init__(
        self, lab: Lab, work: Callable[["Judge"], None], ids: Mapping[int, str] | None = None
    ) -> None:
        self.lab, self.work, self.ids = lab, work, ids
        self.given = given_code(lab)
        # An exercise's parts, each with its cases: several, if the test is parametrized.
        self.tests: dict[str, list[list[pytest.Function]]] = {}
        self.namespace: Mapping[str, Any] = {}
        self.by_hand, self.patience = False, 1
        self.outcomes: list[Mistake | None] = []
        self.stopped: Mistake | None = None
        self.after_test: Callable[[], Mistake | None] = lambda: None
        self.code = Definitions((), (), ())
        self.results: dict[str, Result | None] = {}  # Of the exercises judged on that code.
        self.printed = _Printed()
        self.failure: Exception | None = ConfigError(f"pytest could not start on {lab.checks}.")

    @pytest.fixture
    def nb(self) -> Answers:
        return Answers(self.namespace)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        cases: dict[tuple[Any, ...], list[pytest.Function]] = {}
        for item in session.items:
            if isinstance(item, pytest.Function) and (mark := item.get_closest_marker("exercise")):
                cases.setdefault((mark.args[0].name, item.path, item.originalname), []).append(item)
        for (name, *_), items in cases.items():
            self.tests.setdefault(name, []).append(items)
        self.failure = None
        try:
            for exercise, points in self.lab.points.items():
                if sum(_part(items).points for items in self.tests.get(exercise.name, ())) != points:
                    raise self._incomplete()
            self.work(self)
        except Exception as error:  # pytest would only print it.
            self.failure = error
        return True

    def _incomplete(self) -> ConfigError:
        if self.lab.private:
            return ConfigError(
                f"The checks in {self.lab.private[0].parent} did not all run. Each must be a function named "
                "test_..., outside any class, not skipped, and with fixtures that exist."
            )
        return ConfigError(f"The checks in {self.lab.checks} did not all run. Restore that file from git.")

    def outline(self, exercise: Exercise) -> list[dict[str, Any]]:
        parts = [(_part(items), items[0].path in self.lab.private) for items in self.tests[exercise.name]]
        return [{"goal": part.goal, "points": part.points, "private": private} for part, private in parts]

    def judge(self, exercise: Exercise, namespace: Mapping[str, Any], cells: Sequence[str]) -> Result:
        """Runs an exercise's checks. `cells` is the code behind `namespace`, and serves only to explain a failure."""
        result = self._run(exercise, namespace)
        if not cells:
            return result
        if self.code.cells != cells:
            answers = [known.answer for known in self.lab.points]
            self.code, self.results = Definitions(cells, self.given, answers, self.ids), {}
        self.results[exercise.name] = (
            None  # So that two answers that use each other do not wait for each other.
        )
        if result.score < result.max_score:
            with suppress(*UNREADABLE):
                result = with_causes(result, exercise, self.lab, self.code, self.result_of)
        self.results[exercise.name] = result
        return result

    def result_of(self, exercise: Exercise) -> Result | None:
        """A result that is known. Only in a notebook is one worked out: in the marker, a crash would cost marks."""
        if exercise.name not in self.results and self.ids is not None:
            self.judge(exercise, self.namespace, self.code.cells)
        return self.results.get(exercise.name)

    def _run(self, exercise: Exercise, namespace: Mapping[str, Any]) -> Result:
        self.namespace, self.stopped = namespace, None
        self.by_hand, self.patience = exercise.by_hand, exercise.patience
        parts = []
        for items in self.tests[exercise.name]:
            self.outcomes, self.printed = [], _Printed()
            for item in items:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            if len(self.outcomes) != len(items):
                raise self._incomplete()
            part = _part(items, next((found for found in self.outcomes if found is not None), None))
            parts.append(part if self.ids is None else replace(part, printed=self.printed.text()))
        return Result(exercise.name, parts)

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool:
        test, mistake, after_test = pyfuncitem.obj, self.stopped, self.after_test
        if mistake is None:  # One endless loop is enough to wait for.
            arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
            with (
                _off_limits(self.by_hand) as used,
                redirect_stdout(self.printed),
                redirect_stderr(self.printed),
            ):
                error = run_with_limits(partial(test, **arguments), self.patience)
            if (tampering := after_test()) is not None:
                mistake = Foul(str(tampering))
            elif used or error is not None:
                mistake = used[0] if used else self.explain(error)
            self.stopped = mistake if isinstance(error, Stopped) else None
        self.outcomes.append(mistake)
        return True

    def explain(self, error: Any) -> Mistake:
        if isinstance(error, Mistake):
            return error
        if isinstance(error, Stopped):
            return Mistake(str(error))
        trace = getattr(error, "trace", None)
        if isinstance(error, ScriptError):
            return Mistake(
                "Your code called a model more often than this job needs. Does it run something twice?", trace
            )
        own = [(f, n) for f, n in traceback.walk_tb(error.__traceback__) if f.f_globals is self.namespace]
        frame = traceback.StackSummary.extract(iter(own[-1:]))
        if isinstance(error, NotImplementedError) and frame and not str(error):
            return NotStarted(
                f"`{frame[0].name}` still raises NotImplementedError. Write it, and run its cell."
            )
        line = f", at `{shorten(frame[0].line, 100)}`" if frame and frame[0].line else ""
        where = (
            f"In `{frame[0].name}`{line}, your code raised" if frame else "With your answer, the run raised"
        )
        advice = _state_advice(error, frame[0].line if frame else "")
        if isinstance(error, NameError) and self.ids is not None and self._is_given(str(error.name)):
            advice = ". Run the cell that defines it. After a restart, every cell has to be run again."
        return Mistake(f"{where} {shorten(error_text(error), 400)}{advice}", trace)

    def _is_given(self, name: str) -> bool:
        return bool(Definitions((), self.given, ()).in_starter(name))


def _part(cases: list[pytest.Function], mistake: Mistake | None = None) -> Part:
    points = next(cases[0].iter_markers("exercise")).args[1]
    return Part(inspect.getdoc(cases[0].obj) or cases[0].originalname, points, mistake)


def _state_advice(error: BaseException, line: str | None) -> str:
    if isinstance(error, KeyError) and "state[" in (line or ""):
        return ". Either no node has set that key, or this node's `state` is annotated with a type that lacks it."
    return ""


@contextmanager
def _off_limits(by_hand: bool) -> Iterator[list[Mistake]]:
    """Every ready-made builder calls some function of its own module, under whatever name it was imported."""
    used: list[Mistake] = []

    def refuse(*args: Any, **kwargs: Any) -> None:
        used.append(
            Foul("This exercise is to build the pattern yourself, but your code calls a ready-made one.")
        )
        raise used[0]

    with ExitStack() as stack:
        for module in filter(None, map(sys.modules.get, READY_MADE if by_hand else ())):
            functions = {name: refuse for name, value in vars(module).items() if inspect.isfunction(value)}
            stack.enter_context(patch.dict(vars(module), functions))
        yield used


class _Printed(io.TextIOBase):
    """Keeps the start of what any thread writes."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.length = 0

    def write(self, text: str) -> int:
        if (
            text and self.length < 2 * MOST_PRINTED
        ):  # More than is shown, so that a key at the cut is still masked.
            self.pieces.append(str(text[: 2 * MOST_PRINTED]))
        self.length += len(text)
        return len(text)

    def text(self) -> str:
        text = without_keys("".join(self.pieces))
        more = f"\n[Cut here. It printed {self.length:,} characters.]" * (len(text) > MOST_PRINTED)
        return text[:MOST_PRINTED].rstrip() + more


def _no_input(prompt: object = "") -> str:
    raise EOFError("a check cannot type an answer to input()")


def run_checks(
    lab: Lab, exercise: Exercise, namespace: Mapping[str, Any], cells: Sequence[str] = ()
) -> Result:
    """Checks one exercise as a notebook does. `cells` is the code that has been run, oldest first."""
    results: list[Result] = []
    with_judge(lab, lambda judge: results.append(judge.judge(exercise, namespace, cells)), ids={})
    return results[0]


def with_judge(lab: Lab, work: Callable[[Judge], None], ids: Mapping[int, str] | None = None) -> None:
    """Collects a lab's checks and calls `work`. A notebook passes the `ids` of the cells that it has run."""
    plugin = Judge(lab, work, ids)
    arguments = [
        *map(str, (lab.checks, *lab.private)),
        *("-c", str(SETTINGS), "--rootdir", str(lab.checks.parent), "--noconftest"),
        # Or pytest lists every folder above the checks, which it may not be allowed to.
        *("--confcutdir", str(lab.checks.parent)),
        *("--disable-plugin-autoload", "--import-mode=importlib", "--assert=plain"),
        *("--capture=no", "--tb=line", *(f"-pno:{name}" for name in UNUSED_PLUGINS)),
    ]
    with (
        redirect_stdout(_Printed()),
        redirect_stderr(_Printed()),
        warnings.catch_warnings(action="ignore"),
        patch.object(builtins, "input", _no_input),
        patch.dict(os.environ, PYTEST_ADDOPTS="", PYTEST_PLUGINS="", COURSE_MODEL="fake"),
    ):
        status = pytest.main(arguments, [plugin])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if plugin.failure:
        raise plugin.failure


def given_code(lab: Lab) -> list[str]:
    """The starter's code cells, if they can be known here."""
    if solution_of(lab):
        return starter_of(lab).code
    return read(lab.starter).code if is_as_released(lab.starter) else []
