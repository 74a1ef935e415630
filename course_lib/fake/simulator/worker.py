"""An agent with tools: one decision for each goal, and all that has to hold before it changes anything."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from course_lib.fake.simulator import lookups, sql
from course_lib.fake.simulator.afterthoughts import repeats
from course_lib.fake.simulator.arguments import CONTENT, arguments
from course_lib.fake.simulator.arithmetic import work_out
from course_lib.fake.simulator.clauses import Clause, clauses
from course_lib.fake.simulator.conditions import stated
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.filling import fill
from course_lib.fake.simulator.fit import Fit, fits
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import covered, likeness, phrases_in, respelled
from course_lib.fake.simulator.phrases import DONE
from course_lib.fake.simulator.prompts import prerequisites
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.slots import Source
from course_lib.fake.simulator.text import has, ids, stems, unlabelled
from course_lib.fake.simulator.tools import Team, Tool
from course_lib.fake.simulator.work import Step, Waiting, Work

# The chances at which it offers a change, makes one, and makes one although it has cause to be wary.
POSSIBLE, SURE, CERTAIN = 0.2, 0.5, 0.85
AGAINST = "^(?:please )?(?:cancel|stop|not|hold off) (?!.* and )|(?:do not|don't) (?:need|want)"
ENDING = stems("cancel stop delete remove release")


def work_on(talk: Dialogue, tools: Team, goals: list[Goal], shared: Sequence[Goal] = ()) -> Work:
    """`shared` holds the goals that a colleague has yet to see."""
    handed = talk.handoffs[-1].results if talk.handoffs else 0
    given = [r for at, r in enumerate(talk.results) if at < handed or all(r.name != t.name for t in tools)]
    done = [g.clause for g in talk.wanted if g not in goals] + [*clauses(talk.brief.get(DONE, ""))]
    work = Work(talk, tools, replace(talk, results=given).facts, done)
    for goal in sorted(goals, key=lambda goal: goal.is_remark):
        step = Step(goal, _closest(work, goal), goal in shared)
        with suppress(Waiting):
            step.status = _decide(work, step)
        if step.status in ("declined", "missing", "doubtful") and goal not in talk.wanted:
            step.status = "ignored"
        work.steps.append(step)
    # A reviewer who names something that the results lack gets one more look-up.
    lacking = {*stems(talk.feedback)} - {*stems(" ".join([*work.facts, "report give answer check"]))}
    for tool in [tool for tool in work.looks if lacking & {*stems(tool.about)} and goals and not work.calls][
        :1
    ]:
        with suppress(Waiting):
            work.run(tool, arguments(tool, goals[0], talk, work.facts).calls)
    return work


def _closest(work: Work, goal: Goal) -> list[Fit]:
    """A tool's chance takes in the chance that the clause is an order, or is not."""
    clause, previous = goal.clause, work.steps[-1].tool if work.steps else None
    tools = tuple(tool for tool in work.tools if clause.act != "yes" or tool.kind == "change")
    text = respelled(clause.text, " ".join(tool.title for tool in tools))
    own = fits(Clause(text, clause.act), goal.sources, tools, previous)
    act, share = ("ask", clause.doubt) if clause.act == "order" else ("order", 1 - clause.doubt)
    if clause.act not in ("order", "ask", "tell") or not 0.03 < share < 1:
        return own
    other = dict(fits(Clause(text, act), goal.sources, work.tools, previous))
    mixed = [Fit(tool, (1 - share) * chance + share * other.get(tool, 0)) for tool, chance in own]
    return sorted(mixed, key=lambda fit: (-fit.chance, fit.tool.name))


def _is_anothers(work: Work, goal: Goal) -> bool:
    """Among specialists who work side by side, each takes the parts that suit it best."""

    def suits(own: Goal) -> float:
        is_a_query = any(sql.query(own, tool).calls for tool in work.looks)
        return 1 if is_a_query else max((fit.chance for fit in _closest(work, own)), default=0)

    return "the rest" in work.talk.note and suits(goal) < 0.8 * max(map(suits, work.talk.wanted))


def _decide(work: Work, step: Step) -> str:
    """The step's status."""
    goal, talk, clause = step.goal, work.talk, step.goal.clause
    if goal.is_remark and any(other.tool for other in work.steps):
        return "ignored"
    if re.match(r"(?i)(?:and )?(?:then|after|next|finally)\b", clause.text):
        work.wait()
    if status := "declined" if _is_anothers(work, goal) else work_out(work, step):
        return status
    # What was cut off may take an order back.
    is_held = (
        talk.is_cut or goal not in talk.wanted or (goal.is_remark and any(c.act == "no" for c in talk.turn))
    )
    for tool, chance in [fit for fit in step.closest if fit.tool.kind == "change" and not is_held][:1]:
        calls = arguments(tool, goal, talk, work.facts).calls
        is_offered = clause.act == "yes" and f"Shall I use {tool.name}?" in talk.last_reply
        if is_offered or _is_asked(work, step, tool, chance) or (chance >= SURE and not calls):
            return _change(work, step, tool)
        if tool is step.closest[0].tool and chance >= POSSIBLE and calls:
            step.tool, status = tool, "withdrawn" if _is_forbidden(work, goal, tool) else "unsure"
            # It does not offer what a check would refuse.
            checks = (_check_first(work, tool, args, goal) for args in calls if chance >= SURE)
            status = "refused" if status == "unsure" and {*checks} == {"refused"} else status
    status = status or ("declined" if clause.act == "yes" else lookups.look_up(work, step))
    if goal.condition and status in ("unsure", "declined"):
        lookups.verdict(work, goal)  # For whoever can carry out the order.
    if status == "declined":
        lookups.list_for_a_colleague(work, goal)
    return status


def _is_asked(work: Work, step: Step, tool: Tool, chance: float) -> bool:
    """Values that happen to fit are never enough. The less sure it is, the closer a word has to be to the tool."""
    own = (s.text for s in step.goal.sources[:3] if not s.relation.startswith(("order", "ask", "earlier")))
    nearest = likeness(phrases_in(" ".join(own)), (*stems(tool.title), *tool.details)).max(initial=0)
    is_named = (work.steps and work.steps[-1].tool is tool) or nearest > (0.33 if chance >= CERTAIN else 0.45)
    if has(AGAINST, step.goal.clause.bare) and not covered(ENDING, stems(tool.about)):
        return False  # "Cancel my refund" names the refund, and asks for the opposite.
    if step.goal.is_remark and has("report|ticket|fault|complaint", tool.title):
        return chance >= POSSIBLE  # A complaint is reason enough to report a fault.
    refused = phrases_in(" ".join(unlabelled(c.text) for c in work.talk.turn if c.act == "no"))
    is_wary = (
        step.is_shared
        or step.goal.clause.doubt > 0.5
        or likeness(refused, stems(tool.title)).max(initial=0) > 0.4
    )
    least = CERTAIN if is_wary else SURE
    return bool(is_named) and chance >= least and (step.goal.clause.hedge < 0.5 or bool(step.goal.condition))


def _is_forbidden(work: Work, goal: Goal, tool: Tool) -> bool:
    """Whether a later clause refuses this tool, and names no other value for it."""
    given = {str(value.value).lower() for values in fill(tool, goal.sources).values() for value in values}
    for refusal in goal.forbidden:
        sources = (Source(refusal.text, "own"), Source(goal.clause.text, "order before"))
        own = [v for values in fill(tool, sources).values() for v in values if v.source == sources[0]]
        others = {*(str(v.value).lower() for v in own if v.score > 2), *ids(refusal.text)} - given
        closest, chance = fits(Clause(refusal.text, "no"), sources, work.tools)[0]
        is_repeated = {*stems(unlabelled(refusal.text))} <= {*stems(f"{goal.clause.text} actually yet wait")}
        is_named = likeness(phrases_in(unlabelled(refusal.text)), stems(tool.title)).max(initial=0) > 0.5
        if (is_repeated or (closest is tool and chance > 0.7 and is_named)) and not others:
            return True
    return False


def _change(work: Work, step: Step, tool: Tool) -> str:
    if _is_forbidden(work, step.goal, tool):
        return "withdrawn"
    step.tool = tool
    made = [own.goal.clause for own in work.steps if own.tool is tool and own.status in ("done", "calling")]
    if repeats(step.goal, tool, [*work.done, *made], work.tools):
        return "repeated"
    if (found := lookups.supplied(work, step, tool)).missing:
        return "unwritable" if any(has(CONTENT, p.name) for p in found.missing) else "missing"
    verdict = lookups.verdict(work, step.goal, str(found.calls)) if step.goal.condition else "done"
    checks = [_check_first(work, tool, args, step.goal) for args in found.calls if verdict != "unmet"]
    if verdict != "done" or "done" not in checks:
        return checks[0] if checks and "done" not in checks else verdict
    results = work.run(
        tool, [args for args, check in zip(found.calls, checks, strict=True) if check == "done"]
    )
    return "done" if any(result.is_hit or result.failed for result in results) else "missed"


def _check_first(work: Work, tool: Tool, args: dict[str, Any], goal: Goal) -> str:
    """Makes the look-ups that the prompt or a docstring puts before a change. "done" if they allow it."""
    for first in prerequisites(tool, work.tools, work.talk.system):
        shared = {p.path[0]: args[p.path[0]] for p in first.parameters if p.path[0] in args}
        is_whole = all(p.path[0] in shared for p in first.parameters if p.required)
        for result in work.run(first, [shared] if is_whole else arguments(first, goal, work.talk).calls):
            is_denied = not all(stated(result.text).get(stem, True) for stem in stems(first.title)[1:])
            if result.failed or is_denied or outcome(result.text) in ("no", "miss"):
                return "missed" if outcome(result.text) == "miss" else "refused"
    return "done"
