"""Clauses that go on with the one before, and so call for nothing of their own."""

from collections.abc import Iterable
from dataclasses import replace

from course_lib.fake.simulator.candidates import FOUND
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.filling import fill
from course_lib.fake.simulator.fit import fits
from course_lib.fake.simulator.goals import Goal, Turn, goals_of
from course_lib.fake.simulator.schemas import Parameter
from course_lib.fake.simulator.tools import Team, Tool


def _given(goal: Goal, tool: Tool, least: float) -> set[Parameter]:
    """The parameters that a clause has values of its own for."""
    filling = fill(tool, goal.sources[:1])
    return {p for p, (best, *_) in filling.items() if best.score > least and best.value != FOUND}


def without_afterthoughts(talk: Dialogue, tools: Team) -> Turn:
    """Of two clauses that give the values of one call between them, one becomes a remark."""
    extra, first, tool = list[Clause](), None, None
    for goal in talk.wanted if tools and talk.wanted[1:] else ():
        closest, chance = fits(Clause(goal.clause.text, goal.clause.act), goal.sources, tools, tool)[0]
        is_plain = chance > 0.5 and not goal.condition and goal.clause.act in ("ask", "order")
        if is_plain and first and closest is tool and _given(goal, tool, 0) - _given(first, tool, 0):
            least = 1.5 if tool.kind == "look" else 0
            if all(p.many for p in _given(goal, tool, least) & _given(first, tool, least)):
                is_surer = tool.kind == "change" and goal.clause.doubt < first.clause.doubt
                extra.append(first.clause if is_surer else goal.clause)
                first = goal if is_surer else first
                continue
        first, tool = (goal, closest) if is_plain else (None, None)
    return tuple(replace(clause, act="tell") if clause in extra else clause for clause in talk.turn)


def repeats(goal: Goal, tool: Tool, done: Iterable[Clause], tools: Team) -> bool:
    """Whether an order such as "book us in" only asks again for a change that one of these has made."""
    closest = (fits(own.clause, own.sources, tools)[0] for own in goals_of((*done, goal.clause))[:-1])
    is_new = goal.condition or _given(goal, tool, 0)
    return not is_new and any(fit.tool is tool and fit.chance > 0.5 for fit in closest)
