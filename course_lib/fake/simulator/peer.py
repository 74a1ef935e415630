"""A member of a swarm: which goals are left to it, and whom it passes the rest to."""

from typing import Any

from course_lib.fake.request import Call, Spec
from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.arithmetic import formula
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.lookups import knows_more
from course_lib.fake.simulator.meaning import closeness
from course_lib.fake.simulator.reporting import excuse
from course_lib.fake.simulator.results import record
from course_lib.fake.simulator.supervisor import PLAUSIBLE, loose_end, ranked
from course_lib.fake.simulator.text import spaced
from course_lib.fake.simulator.tools import Team, Tool, colleague, tool_of
from course_lib.fake.simulator.work import Work


def goals_left(talk: Dialogue, tools: Team) -> list[Goal]:
    """Not those that a handoff leaves out, or that a colleague's report or result shows to be dealt with."""
    reason = talk.handoffs[-1].text if talk.handoffs else ""
    if passed := [goal for goal in talk.goals if phrases.quoted(goal.clause.bare) in reason]:
        return passed
    # Only a report that says what it left undone can be trusted to have done the rest.
    candid = [r for r in talk.reports if r.task is None and phrases.substance(r.text) != r.text]
    left = [goal for goal in talk.goals if not any(r.settles(goal.clause) for r in candid)]
    for result in talk.results:
        if result.is_hit and len(left) > 1 and all(tool.name != result.name for tool in tools):
            served = max(left, key=lambda goal: closeness(goal.clause.text, spaced(result.name)))
            left = [goal for goal in left if goal is not served or goal.condition]
    return left if any(goal in talk.wanted for goal in left) else talk.goals


def shared(talk: Dialogue, team: Team) -> list[Goal]:
    """The goals that may be meant for someone else: by a peer's description, or as a request's later parts."""
    if not (unvisited := tuple(peer for peer in team if peer.name not in talk.visited)):
        return [] if talk.reports or talk.visited or any(talk.brief.values()) else talk.wanted[1:]
    me = colleague("", talk.system[:300])
    return [goal for goal in talk.goals if dict(ranked(goal, (me, *unvisited)))[me] < 0.7]


def next_peer(work: Work, team: Team) -> Tool | None:
    """Whoever passed on a condition, or a change that nobody else has a tool for, gets the conversation back once."""
    talk = work.talk
    is_fresh = any(result.name == tool.name for result in talk.results[-1:] for tool in work.tools)
    for step in (step for step in work.steps if step.is_open):
        options = ranked(step.goal.check if step.status == "unchecked" else step.goal, team)
        least = (
            PLAUSIBLE
            if step.status in ("missing", "missed") or (step.goal.is_remark and not step.tool)
            else 0
        )
        untried = [peer for peer, chance in options if chance >= least and peer.name not in talk.visited]
        for handoff in talk.handoffs:
            said = phrases.remarks_on(step.goal.clause, handoff.text)
            is_sum = "doubtful" in said and formula(step.goal.clause.text, talk.facts, "1") and is_fresh
            has_news = "unchecked" in said or is_sum
            is_waiting = (has_news and talk.facts) or ("unsure" in said and not untried)
            if is_waiting and talk.visited[::2].count(handoff.worker) < (3 if is_sum else 2):
                untried[:0] = [
                    peer for peer in team if peer.name == handoff.worker and peer.name != talk.visited[-1]
                ]
        if untried:
            return untried[0]
    heard = " ".join([*talk.facts, talk.system])
    unvisited = (peer for peer in team if peer.name not in talk.visited)
    asked = [step.goal for step in work.steps if " and " in step.goal.clause.bare]
    return next(
        (peer for peer in unvisited if any(knows_more(goal, peer.about, heard) for goal in asked)), None
    )


def reason_for(work: Work) -> str:
    left = [step for step in work.steps if step.is_open] or work.steps
    obstacles = [excuse(step, work.talk) for step in left if step.status != "declined"]
    return " ".join(
        [
            f"Still to do: {', '.join(phrases.quoted(step.goal.clause.bare) for step in left)}.",
            *filter(None, obstacles),
        ]
    )


def excuses(work: Work) -> list[str]:
    """Why each step is not done. A peer may have had the tool, and only lacked a value or found nothing."""
    talk, found = work.talk, []
    for step in work.steps:
        own, reasons = excuse(step, talk), [handoff.text for handoff in talk.handoffs]
        if reasons and step.is_open:
            was_tried = step.status == "declined" and talk.results and not talk.facts
            own = loose_end(step.goal, [*reasons, "" if was_tried else own], bool(talk.facts))
        found.append(own)
    return found


def handoff(spec: Spec, reason: str, talk: Dialogue, **notes: Any) -> Call:
    """The reason goes in every text parameter, and what has been found in any object."""
    for result in talk.results if not notes else ():
        notes |= (record(result.text) or {result.name: result.text}) if result.is_hit else {}
    parameters = tool_of(spec).parameters
    own = (p for p in parameters if not (p.kind == "object" or p.many) or notes or p.required)
    return Call(spec.name, {p.path[0]: notes if p.kind == "object" else reason for p in own if not p.many})
