"""An agent with tools: one decision for each goal, and all that has to hold before it changes anything."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from course_lib.fake.simulator import lookups, sql
from course_lib.fake.simulator.arguments import arguments
from course_lib.fake.simulator.arithmetic import work_out
from course_lib.fake.simulator.clauses import Clause, clauses
from course_lib.fake.simulator.conditions import denies
from course_lib.fake.simulator.dialogue import DONE, Dialogue
from course_lib.fake.simulator.fit import Fit, fits
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import covered, likeness, mentions, phrases_in
from course_lib.fake.simulator.prompts import prerequisites
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.slots import Source, fill
from course_lib.fake.simulator.text import ids, stems, unlabelled
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.work import Step, Work

# The chances at which it offers a change, makes one, and makes one that may be a colleague's or no order at all.
POSSIBLE, SURE, CERTAIN = 0.2, 0.5, 0.9
DENIED = re.compile(
    r"(?i)\b(?:do ?n['’o]?t|never|rather not|no need to|rather \w+ than) (?:want |to |an? |get )*(\w+)"
)


def work_on(talk: Dialogue, tools: tuple[Tool, ...], goals: list[Goal], shared: Sequence[Goal] = ()) -> Work:
    """`shared` holds the goals that a colleague has yet to see."""
    work = Work(talk, tools)
    for goal in sorted(_merged(work, goals), key=lambda goal: goal.is_remark):
        step = Step(goal, _closest(work, goal))
        step.is_shared = any(goal.clause == other.clause for other in shared)
        step.status = _decide(work, step)
        work.steps.append(step)
    if talk.feedback and not work.calls:
        lookups.answer_feedback(work)
    return work


def _closest(work: Work, goal: Goal) -> list[Fit]:
    """A tool's chance takes in the chance that the clause is an order, or is not."""
    clause, previous = goal.clause, work.last.tool if work.last else None
    tools = tuple(tool for tool in work.tools if clause.act != "yes" or tool.kind == "change")
    own = fits(Clause(clause.text, clause.act), goal.sources, tools, previous)
    act, share = ("ask", clause.doubt) if clause.act == "order" else ("order", 1 - clause.doubt)
    if clause.act not in ("order", "ask", "tell") or share < 0.03:
        return own
    other = dict(fits(Clause(clause.text, act), goal.sources, work.tools, previous))
    mixed = [Fit(tool, (1 - share) * chance + share * other.get(tool, 0)) for tool, chance in own]
    return sorted(mixed, key=lambda fit: (-fit.chance, fit.tool.name))


def _merged(work: Work, goals: list[Goal]) -> list[Goal]:
    """A clause that asks for the same tool as an earlier one, and differs on no value, only adds to it."""
    firsts, added = dict[object, dict[Any, Any]](), list[Goal]()
    for goal in goals:
        for tool, chance in [] if goal.is_remark or len(goals) == 1 else _closest(work, goal)[:1]:
            filled = fill(tool, goal.sources).values.items()
            own = {p: values[0].value for p, values in filled if values[0].source == goal.sources[0]}
            is_meant = chance > (SURE if own else lookups.TRUSTED) and _is_named(work, goal, tool, chance)
            first = firsts.setdefault((tool, goal.condition, goal.unless), own) if is_meant else own
            agrees = all(first.get(parameter, value) == value for parameter, value in own.items())
            added += [goal] if first is not own and agrees and not tool.is_search else []
    texts, kept = [goal.clause.text for goal in added], []
    for goal in (goal for goal in goals if all(goal is not other for other in added)):
        others = (Source(s.text, "tell after") if s.text in texts else s for s in goal.sources[1:])
        kept.append(replace(goal, sources=(goal.sources[0], *others)))
    return kept


def _is_anothers(work: Work, step: Step) -> bool:
    """Among specialists who work side by side, each takes the parts that suit it best."""

    def suits(goal: Goal) -> float:
        is_a_query = any(sql.select(goal, tool) for tool in work.looks)
        said = unlabelled(goal.clause.text)
        own = [
            f
            for f in _closest(work, goal)
            if f.tool.kind != "look" or f.tool.is_search or mentions(said, f.tool.about)
        ]
        return 1 if is_a_query else max((fit.chance for fit in own), default=0)

    return "the rest" in work.talk.note and suits(step.goal) < 0.8 * max(map(suits, work.talk.wanted))


def _decide(work: Work, step: Step) -> str:
    """The step's status."""
    goal, talk = step.goal, work.talk
    is_aside = goal.is_remark and any(not other.is_remark for other in talk.goals)
    if goal.is_remark and any(other.tool for other in work.steps):
        return "ignored"
    if work.is_waiting and re.match(r"(?i)(?:and )?(?:then|after|next|finally)\b", goal.clause.text):
        return "calling"
    if _is_anothers(work, step):
        return "ignored" if is_aside else "declined"
    if status := work_out(work, step):
        return status
    # What was cut off may take an order back.
    is_held = talk.is_cut or is_aside or (goal.is_remark and any(c.act in ("no", "undo") for c in talk.turn))
    tool, chance = next((fit for fit in step.closest if fit.tool.kind == "change" and not is_held), (None, 0))
    was_offered = goal.clause.act == "yes" and tool and f"Shall I use {tool.name}?" in talk.last_reply
    # A complaint is reason enough to report a fault.
    is_reported = tool and goal.is_remark and re.search("report|ticket|fault|complaint", tool.title)
    least = CERTAIN if step.is_shared or goal.clause.doubt > 0.5 else SURE
    is_asked = tool and (
        (chance >= least and _is_named(work, goal, tool, chance))
        or (is_reported and chance >= lookups.LIKELY)
    )
    if tool and (was_offered or is_asked or (chance >= SURE and work.arguments(tool, goal).missing)):
        return _change(work, step, tool)
    if (
        tool
        and tool is step.closest[0].tool
        and chance >= POSSIBLE
        and not work.arguments(tool, goal).missing
    ):
        step.tool, status = tool, "withdrawn" if _is_forbidden(work, goal, tool) else "unsure"
    status = status or ("declined" if goal.clause.act == "yes" else lookups.look_up(work, step))
    if goal.condition and status in ("unsure", "declined"):
        lookups.look_into(work, goal)  # For whoever can carry out the order.
    return "ignored" if is_aside and status in ("declined", "missing", "doubtful") else status


def _is_named(work: Work, goal: Goal, tool: Tool, chance: float) -> bool:
    """Values that happen to fit are never enough. The less sure it is, the closer some word has to be to the tool."""
    own = (
        source for source in goal.sources[:3] if not source.relation.startswith(("order", "ask", "earlier"))
    )
    said = phrases_in(" ".join(source.text for source in own))
    nearest = likeness(said, (*stems(tool.title), *tool.details)).max(initial=0)
    return bool((work.last and work.last.tool is tool) or nearest > (0.33 if chance >= CERTAIN else 0.45))


def _is_forbidden(work: Work, goal: Goal, tool: Tool) -> bool:
    """Whether the clause itself refuses this tool, or a later one does and names no other value for it."""
    if covered(stems(" ".join(DENIED.findall(goal.clause.text))), stems(tool.title), 0.7):
        return True
    given = {*(str(value.value).lower() for value in fill(tool, goal.sources).used), *ids(goal.clause.text)}
    for refusal in goal.forbidden:
        sources = (Source(refusal.text, "own"), Source(goal.clause.text, "order before"))
        closest, chance = fits(Clause(refusal.text, "no"), sources, work.tools)[0]
        own = {
            str(v.value).lower() for v in fill(tool, sources).used if v.source == sources[0] and v.score > 2
        }
        verbs, said = (*stems(tool.title), *stems(goal.clause.text)[:1]), stems(unlabelled(refusal.text))
        is_named = likeness(phrases_in(unlabelled(refusal.text)), verbs[:1] + verbs[-2:]).max(initial=0) > 0.5
        is_repeated = {*stems(refusal.text)} >= {*stems(goal.clause.text)} or {*said} <= {
            *stems("actually yet wait")
        }
        is_the_same = is_repeated or (closest is tool and chance > 0.7 and is_named)
        if is_the_same and own | {*ids(refusal.text)} <= given:
            return True
    return False


def _change(work: Work, step: Step, tool: Tool) -> str:
    goal, found = step.goal, work.arguments(tool, step.goal)
    if _is_forbidden(work, goal, tool):
        return "withdrawn"
    if found.needs_result and work.is_waiting:
        return "calling"
    if found.missing:
        return lookups.seek(work, step, tool, found)
    step.tool = tool
    around = [Source(source.text, "tell after") for source in goal.sources]
    for done in (Goal(c, (Source(c.text, "own"), *around)) for c in clauses(work.talk.brief.get(DONE, ""))):
        if _closest(work, done)[0].tool is tool and arguments(tool, done, work.talk).calls == found.calls:
            return "repeated"
    verdict = lookups.verdict(work, goal, found) if goal.condition else "done"
    checks = [_check_first(work, tool, args, goal) for args in found.calls]
    if "calling" in (*checks, verdict) or "done" not in checks:
        return next(status for status in ("calling", "refused", "missed") if status in (*checks, verdict))
    cleared = [args for args, check in zip(found.calls, checks, strict=True) if check == "done"]
    if verdict != "done" and not any(r.name == tool.name and r.args in cleared for r in work.talk.results):
        return verdict
    return step.ends_with(tool, [work.run(tool, args) for args in cleared])


def _check_first(work: Work, tool: Tool, args: dict[str, Any], goal: Goal) -> str:
    """Makes the look-ups that the prompt or a docstring puts before a change. "done" if they allow it."""
    said = set()
    for first in prerequisites(tool, work.tools, work.talk.system):
        shared = {p.path[0]: args[p.path[0]] for p in first.parameters if p.path[0] in args}
        is_whole = all(p.path[0] in shared for p in first.parameters if p.required)
        for own in [shared] if is_whole else work.arguments(first, goal).calls:
            result = work.run(first, own)
            is_denied = result and (result.failed or denies(result.text, first.title))
            said.add("calling" if not result else "no" if is_denied else outcome(result.text))
    statuses = {"calling": "calling", "no": "refused", "miss": "missed"}
    return next((status for seen, status in statuses.items() if seen in said), "done")
