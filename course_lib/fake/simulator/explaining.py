"""The simulator's own account of a reply, for the trace. No model is ever sent it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from course_lib.fake.request import Call
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.fit import Fit
from course_lib.fake.simulator.phrases import quoted
from course_lib.fake.simulator.reporting import excuse
from course_lib.fake.simulator.supervisor import Job, ranked
from course_lib.fake.simulator.tools import Team
from course_lib.fake.simulator.work import Step

ACTS = {
    **{
        "order": "an order",
        "ask": "a question",
        "write": "a request to write",
        "review": "a request to review",
    },
    **{
        "tell": "a remark",
        "no": "a refusal",
        "undo": "a withdrawal",
        "yes": "agreed to",
        "fix": "a correction",
    },
    **dict.fromkeys(("if", "unless", "so", "else"), "a condition"),
}
DECISIONS = {
    "calling": "It is working on this",
    "done": "{tool} has dealt with it",
    "missed": "{tool} found nothing",
    "refused": "A check that has to come before {tool} said no",
    "unmet": "Its condition is false",
    "withdrawn": "A later clause takes it back",
    "repeated": "The brief says that it has been done",
    "ignored": "It needs no call of its own",
    "missing": "It found no value for a parameter of {tool}",
    "unchecked": "Nothing that it has found bears on the condition",
    "unsure": "It is not sure enough that {tool} was asked for",
    "unwritable": "{tool} needs text that it cannot make up",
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
    own = {step.goal.clause: step for step in steps}
    reading = Reading()
    for clause in talk.turn:
        step = own.get(clause)
        decision = (
            DECISIONS[step.status].format(tool=step.tool.name if step.tool else "Its tool") if step else ""
        )
        reading.lines.append(_line(clause, step.closest if step else (), decision))
        if step and step.status in ("declined", "unsure", "unchecked", "unwritable") and not reading.trouble:
            reading.trouble, reading.said = reading.lines[-1], excuse(step, talk)
    return reading


def of_jobs(talk: Dialogue, team: Team, jobs: Sequence[Job]) -> Reading:
    given = {goal.clause.text: f"It goes to {job.worker.name}" for job in jobs for goal in job.goals}
    closest = {goal.clause: ranked(goal, team) for goal in talk.wanted}
    return Reading(
        [_line(clause, closest.get(clause, ()), given.get(clause.text, "")) for clause in talk.turn]
    )
