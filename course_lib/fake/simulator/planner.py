"""A planner: every worker that a request needs, chosen all at once."""

import re

from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.sql import is_general
from course_lib.fake.simulator.supervisor import ranked
from course_lib.fake.simulator.text import ids
from course_lib.fake.simulator.tools import Team, Tool

FITS = 0.25


def plan(talk: Dialogue, team: Team) -> tuple[list[Tool], bool]:
    """Who is needed, and whether they have anything to look up."""
    experts = tuple(worker for worker in team if worker.role != "chat")
    asked = {key for goal in talk.wanted for key in ids(goal.clause.text)}
    # A remark about another id raises a matter of its own.
    goals = [g for g in talk.goals if g in talk.wanted or (asked and {*ids(g.clause.text)} - asked)]
    needed = [worker for goal in goals if experts and (worker := _worker_for(goal, experts, talk))]
    hosts = [worker for worker in team if worker not in experts]
    fallback = hosts or [fit.tool for goal in goals for fit in ranked(goal, team)] or team
    return list(dict.fromkeys(needed or fallback[:1])), bool(needed or (goals and not hosts))


def _worker_for(goal: Goal, team: Team, talk: Dialogue) -> Tool | None:
    """A plan gets no second try, so the part that a worker plays counts beside the words of its description."""
    has_subject = ids(" ".join(source.text for source in goal.sources))
    is_question = goal.clause.act not in ("order", "yes")
    is_about_records = (
        is_question
        and not is_general(goal)
        and (has_subject or re.search(r"(?i)\b(?:my|i|all|which|many)\b", goal.clause.text))
    )

    def score(worker: Tool, chance: float) -> float:
        if worker.role == "reference":
            return chance + (1 if is_general(goal) else -1 if is_about_records or not is_question else FITS)
        if worker.role == "database":
            return chance + (0.7 if is_about_records else -1 * (not is_question))
        return chance + FITS * bool(has_subject and not is_question)

    best = max(ranked(goal, team), key=lambda fit: score(*fit))
    return best.tool if score(*best) >= FITS or has_subject else None
