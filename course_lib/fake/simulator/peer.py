"""A member of a swarm: which goals are left to it, and whom it passes the rest to."""

from dataclasses import replace
from typing import Any

from course_lib.fake.request import Call, Spec
from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.colleagues import loose_end, next_worker, ranked
from course_lib.fake.simulator.dialogue import Dialogue, Report
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import closeness
from course_lib.fake.simulator.reporting import excuse
from course_lib.fake.simulator.results import record
from course_lib.fake.simulator.text import joined, spaced
from course_lib.fake.simulator.tools import Team, Tool, colleague, tool_of
from course_lib.fake.simulator.work import Work


def goals_left(talk: Dialogue, tools: Team) -> list[Goal]:
    """Not those that a handoff leaves out, or that a colleague's report or result shows to be dealt with."""
    if passed := [
        g for g in talk.goals for last in talk.handoffs[-1:] if phrases.quoted(g.clause.bare) in last.text
    ]:
        return passed
    # Only a report that says what it left undone can be trusted to have done the rest.
    candid = [r for r in talk.reports if r.task is None and phrases.substance(r.text) != r.text]
    left = [goal for goal in talk.goals if not any(r.settles(goal.clause) for r in candid)]
    for result in (r for r in talk.results if r.is_hit and left[1:] and all(t.name != r.name for t in tools)):
        served = max(left, key=lambda goal: closeness(goal.clause.text, spaced(result.name)))
        left = [goal for goal in left if goal is not served or goal.condition]
    return left if any(goal in talk.wanted for goal in left) else talk.goals


def shared(talk: Dialogue, team: Team) -> list[Goal]:
    """The goals that may be meant for someone else: by a peer's description, or as a request's later parts."""
    if not (unvisited := tuple(peer for peer in team if peer.name not in talk.visited)):
        is_assigned = talk.reports or talk.visited or talk.note or any(talk.brief.values())
        return [] if is_assigned else talk.wanted[1:]
    me = colleague("", talk.system[:300])
    return [goal for goal in talk.goals if dict(ranked(goal, (me, *unvisited)))[me] < 0.7]


def next_peer(work: Work, team: Team) -> Tool | None:
    talk, me = work.talk, work.talk.visited[-1] if work.talk.visited else ""
    for step in sorted(work.steps, key=lambda step: not step.is_open):
        own = Report(
            me, excuse(step, talk) or ("Not found." if step.is_open else f"Done: {talk.system[:300]}")
        )
        # A reason leaves it unsaid that its writer had no tool.
        tries = [
            replace(h, text=f"{phrases.remark('declined', step.goal.clause)} {h.text}") for h in talk.handoffs
        ]
        if step.status not in ("ignored", "unmet") and (
            peer := next_worker(step.goal, team, talk, [*tries, own])
        ):
            return peer
    return None


def reason_for(work: Work) -> str:
    left = [step for step in work.steps if step.is_open] or work.steps
    obstacles = [excuse(step, work.talk) for step in left if step.status != "declined"]
    return joined([f"Still to do: {', '.join(phrases.quoted(s.goal.clause.bare) for s in left)}", *obstacles])


def excuses(work: Work) -> list[str]:
    """Why each step is not done. A peer may have had the tool, and only lacked a value or found nothing."""
    talk, found = work.talk, []
    for step in work.steps:
        own = (
            ""
            if step.status == "declined" and talk.handoffs and talk.results and not talk.facts
            else excuse(step, talk)
        )
        is_passed_on = talk.handoffs and step.is_open
        found.append(
            loose_end(step.goal, [*talk.handoffs, Report("", own)], talk.facts) if is_passed_on else own
        )
    return found


def handoff(spec: Spec, reason: str, talk: Dialogue, **notes: Any) -> Call:
    """The reason goes in every text parameter, and what has been found in any object."""
    for result in (result for result in talk.results if result.is_hit and "draft" not in notes):
        notes |= record(result.text) or {result.name: result.text}
    own = (p for p in tool_of(spec).parameters if not p.many and (p.kind != "object" or notes or p.required))
    return Call(spec.name, {p.path[0]: notes if p.kind == "object" else reason for p in own})
