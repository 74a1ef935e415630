"""The simulator's own account of a reply, for the trace. No model is ever sent it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from course_lib.fake.request import Call
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.colleagues import ranked
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.fit import Fit
from course_lib.fake.simulator.phrases import quoted
from course_lib.fake.simulator.reporting import excuse
from course_lib.fake.simulator.supervisor import Jobs
from course_lib.fake.simulator.tools import Team
from course_lib.fake.simulator.work import Step

ACTS = {"order": "an order", "ask": "a question", "write": "a request to write", "tell": "a remark"}
ACTS |= {"review": "a request to review", "no": "a refusal", "undo": "a withdrawal", "yes": "agreed to"}
ACTS |= {"fix": "a correction"} | dict.fromkeys(("if", "unless", "so", "else"), "a condition")
DECISIONS = {
    "calling": "It is working on this",
    "done": "{} has dealt with it",
    "missed": "{} found nothing",
    "refused": "A check that has to come before {} said no",
    "unmet": "Its condition is false",
    "withdrawn": "A later clause takes it back",
    "repeated": "An earlier clause asked for the same",
    "ignored": "It needs no call of its own",
    "missing": "It found no value for a parameter of {}",
    "unchecked": "Nothing that it has found settles the condition",
    "unsure": "It is not sure enough that {} was asked for",
    "unwritable": "{} needs text that it cannot make up",
    "doubtful": "It is not sure that this is answered",
    "declined": "No tool is close enough",
}


@dataclass
class Reading:
    lines: list[str] = field(default_factory=list)  # One for each clause.
    trouble: str = ""  # What it may have failed to follow.
    said: str = ""  # The words in which its reply admits that.


@dataclass
class Answer:
    move: str | list[Call]
    reading: Reading = field(default_factory=Reading)
    aside: str = ""  # Text that goes with the calls.


def _line(clause: Clause, closest: Sequence[Fit] = (), decision: str = "") -> str:
    near = ", ".join(f"{fit.tool.name} {fit.chance:.0%}" for fit in closest[:3])
    read = f"{quoted(clause.bare[:200])} is {ACTS.get(clause.act, 'small talk')}"
    return ". ".join(filter(None, [read, near and f"Closest: {near}", decision])) + "."


def of_work(talk: Dialogue, steps: Sequence[Step] = ()) -> Reading:
    lines, trouble = {clause: _line(clause) for clause in talk.turn}, ("", "")
    for step in reversed(steps):
        decision = DECISIONS[step.status].format(step.tool.name if step.tool else "Its tool")
        lines[step.goal.clause] = line = _line(step.goal.clause, step.closest, decision)
        if step.status in ("declined", "unsure", "unchecked", "unwritable"):
            trouble = line, excuse(step, talk)
    return Reading([*lines.values()], *trouble)


def of_jobs(talk: Dialogue, team: Team, jobs: Jobs) -> Reading:
    given = {
        goal.clause.text: f"It goes to {worker.name}" for worker, goals in jobs.items() for goal in goals
    }
    closest = {goal.clause: ranked(goal, team) for goal in talk.wanted}
    return Reading([_line(own, closest.get(own, ()), given.get(own.text, "")) for own in talk.turn])
