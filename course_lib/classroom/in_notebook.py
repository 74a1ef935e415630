"""`check`, `hint` and `progress`, as a learner calls them."""

import inspect
import re
from collections import Counter
from typing import Any

from IPython.core.getipython import get_ipython

from course_lib.classroom.catalogue import Exercise, exercise_named, lab_named
from course_lib.classroom.causes import redefinitions
from course_lib.classroom.checking import Judge, with_judge
from course_lib.classroom.feedback import hints_view, lab_view, progress_view, result_view
from course_lib.errors import ConfigError
from course_lib.views.style import View, display_bundle

marking = False  # `course check` runs the checks itself, once, after the last cell.
_hints_given: Counter[str] = Counter()


class History:
    """The cells that a kernel has run, and which of them are versions of one cell of the notebook."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.ids: dict[int, str] = {}
        if shell:
            shell.events.register("pre_run_cell", self._note_id)

    def cells(self, namespace: dict[str, Any]) -> list[str]:
        is_the_kernels = self.shell and namespace is self.shell.user_ns
        return [*(self.shell.history_manager.input_hist_raw if is_the_kernels else namespace.get("_ih", ()))]

    def _note_id(self, info: Any) -> None:
        if info.store_history:
            index = len(self.shell.history_manager.input_hist_raw)
            # `%reset` empties the history, so its numbers can come round again.
            self.ids = {earlier: name for earlier, name in self.ids.items() if earlier < index}
            self.ids |= {index: info.cell_id} if info.cell_id else {}

    def note_passes(self, judge: Judge) -> None:
        """Where a front end sends no ids, code that has passed is no longer taken for a draft of later code."""
        for exercise in judge.lab.points if self.shell else ():
            if (result := judge.results.get(exercise.name)) and result.status == "passed":
                for name in judge.code.reach(exercise.answer):
                    index = judge.code.of(name)[-1].cell
                    self.ids.setdefault(index, str(index))


_history = History(get_ipython())


def _show(view: View) -> None:
    if get_ipython():
        display_bundle({"text/html": view.html, "text/plain": view.text})
    else:
        print(view.text)


def check(name: str) -> None:
    """Check an exercise, by its name, on what the notebook has defined. A lab's number checks the whole lab."""
    if marking:
        return
    caller: Any = inspect.currentframe()
    namespace = caller.f_back.f_globals
    cells = _history.cells(namespace)
    lab, exercise = (lab_named(name), None) if re.fullmatch(r"\d{1,2}", str(name)) else exercise_named(name)
    views = []

    def work(judge: Judge) -> None:
        if exercise:
            views.append(result_view(judge.judge(exercise, namespace, cells), _harm_done(exercise, judge)))
        else:
            views.append(lab_view(lab.number, [judge.judge(each, namespace, cells) for each in lab.points]))
        _history.note_passes(judge)

    with_judge(lab, work, _history.ids)
    _show(views[0])


def _harm_done(exercise: Exercise, judge: Judge) -> list[str]:
    """A warning, if this answer's cell redefined a name that another exercise rests on, and that one fails."""
    code = judge.code
    reach = code.reach(exercise.answer)
    own_cells = {code.of(name)[-1].cell for name in reach}
    for other in judge.lab.points:
        for name, note in redefinitions(other, code).items() if other.answer != exercise.answer else ():
            is_ours = code.of(name)[-1].cell in own_cells
            if is_ours and (result := judge.result_of(other)) and result.status != "passed":
                return [f"The exercise `{other.name}` does not pass now. {note}"]
    return []


def hint(name: str, number: int | None = None) -> None:
    """Show an exercise's hints, one more each time, or up to the given `number`."""
    hints = exercise_named(name)[1].hints
    if number is not None and number not in range(1, len(hints) + 1):
        raise ConfigError(f"{name} has hints 1 to {len(hints)}, so there is no hint {number!r}.")
    _hints_given[name] = number or _hints_given[name] + 1
    _show(hints_view(name, hints[: _hints_given[name]], len(hints)))


def progress() -> None:
    """Show the marks of every lab, as it was last saved, and what to do next."""
    if marking:
        return
    from course_lib.classroom.standings import (  # A lab does not need the marker to start.
        next_step,
        standings,
    )

    rows = [*standings(in_notebook=True)]
    _show(progress_view(rows, next_step(rows)))
