"""Look-ups: to answer a question, to find a value that is missing, or to check a condition."""

import re

from course_lib.fake.simulator import sql
from course_lib.fake.simulator.arguments import Arguments, arguments
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.filling import fill
from course_lib.fake.simulator.fit import Fit, fits
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.phrases import BACKGROUND
from course_lib.fake.simulator.results import Result
from course_lib.fake.simulator.text import has, ids, stems, unlabelled
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.verdicts import is_met
from course_lib.fake.simulator.work import Step, Work

# The chances at which it makes a look-up, tries one that takes only a name, and trusts an answer.
LIKELY, WORTH_A_TRY, TRUSTED = 0.3, 0.1, 0.8
MOST_TOOLS, MOST_RETRIES = 3, 2


def _arguments(work: Work, tool: Tool, goal: Goal) -> Arguments:
    is_sql = sql.tables_in(tool.description)
    return sql.query(goal, tool) if is_sql else arguments(tool, goal, work.talk, work.facts)


def _attempt(work: Work, tool: Tool, found: Arguments) -> list[Result]:
    """After a miss, other readings of the names in the request are tried."""
    results = work.run(tool, found.calls)
    for args in found.retries[:MOST_RETRIES]:
        results = results if results[0].is_hit or results[0].failed else work.run(tool, [args])
    return results


def knows_more(goal: Goal, about: str, heard: str) -> bool:
    """Whether a question has a word that a description has too, and that what has been `heard` lacks."""
    asked = {*stems(unlabelled(goal.clause.text))} - {*stems(f"{heard} get check look tell show find")}
    return goal.clause.act in ("ask", "write") and bool(asked & {*stems(about)})


def _options(work: Work, step: Step) -> list[Fit]:
    """The likeliest first. A database comes before them, unless the question names another tool."""
    goal, options = step.goal, [fit for fit in step.closest if fit.tool.kind == "look"]
    options = options or [Fit(tool, 0) for tool, _ in fits(goal.clause, goal.sources, work.looks)]
    options = [fit for fit in options if not sql.tables_in(fit.tool.description)][:MOST_TOOLS]
    sure = [
        f
        for f in options[:1]
        if f.chance > TRUSTED and not f.tool.is_search and knows_more(goal, f.tool.title, "")
    ]
    return [*sure, *(Fit(tool, 1) for tool in work.looks if sql.query(goal, tool) != Arguments()), *options]


def _least_chance(work: Work, goal: Goal, tool: Tool, found: Arguments) -> float:
    """A look-up does no harm, so a question's id is tried in any that takes it, and its words in any search."""
    if not tool.is_harmless:
        return LIKELY
    has_id = ids(str([value for args in found.calls for value in args.values() if isinstance(value, str)]))
    is_question = goal.clause.act in ("ask", "write") or (goal.is_remark and goal in work.talk.wanted)
    if is_question and (
        has_id or tool.is_search or (not tool.parameters and knows_more(goal, tool.about, ""))
    ):
        return 0
    if any(step.tool for step in work.steps):  # A request's later clauses are often afterthoughts.
        return LIKELY if has_id else 1.5 * LIKELY if is_question else 2 * LIKELY
    return WORTH_A_TRY if is_question and found.calls and len(tool.parameters) < 2 else LIKELY


def look_up(work: Work, step: Step) -> str:
    """Tries look-ups in turn until one finds something, and gives the step's status."""
    goal, status = step.goal, "declined"
    for tool, chance in _options(work, step):
        if chance < _least_chance(work, goal, tool, found := _arguments(work, tool, goal)):
            continue
        if status == "declined" and chance >= LIKELY and (found := supplied(work, step, tool)).missing:
            step.tool, status = tool, "missing"
        if not found.calls:
            continue
        if goal.condition and verdict(work, goal, str(found.calls)) == "unmet":
            return "unmet"
        step.tool, status = tool, "missed"
        if any(result.is_hit or result.failed for result in _attempt(work, tool, found)):
            return _follow_up(work, step, tool, chance)
        if chance > TRUSTED:
            break
    return status


def _follow_up(work: Work, step: Step, tool: Tool, chance: float) -> str:
    """Asks any other tool that the question names, and says whether it is answered."""
    goal, heard = step.goal, f"{' '.join(work.facts[-1:])} {tool.about}"
    for other in (own for own in work.looks if not own.is_search and knows_more(goal, own.title, heard)):
        heard += " ".join(["", *(r.text for r in work.run(other, _arguments(work, other, goal).calls))])
    for other in (own for own in work.looks if not tool.parameters and any(p.is_key for p in own.parameters)):
        if covered(
            stems(other.title)[-1:], stems(tool.about)
        ):  # It opens the entry of a list that is asked about.
            heard += " ".join(["", *(r.text for r in work.run(other, _arguments(work, other, goal).calls))])
    check = re.match(r"(?i)check (?:whether (.*)|the status)", goal.clause.bare)
    is_checked = check and (not check[1] or is_met(check[1], work.facts[-1:]) is not None)
    is_sure = chance > (0.03 if tool.is_search else TRUSTED) and not step.is_shared
    is_about_it = covered(stems(unlabelled(goal.clause.text)), stems(heard)) > 0.6
    return (
        "done"
        if is_checked or is_sure or is_about_it or (goal.clause.act == "write" and tool.is_search)
        else "doubtful"
    )


def supplied(work: Work, step: Step, tool: Tool) -> Arguments:
    """A tool's arguments, after looking up what is missing, as a list of tasks yields the number of one."""
    goal, found = step.goal, _arguments(work, tool, step.goal)
    if found.missing or found.refers:
        work.wait()
    wanted = stems(
        re.sub(r"\b(?:id|number|type|name)\b", "", " ".join(p.name for p in found.missing))
    ) or stems(tool.title)
    others = tuple(own for own in work.looks if own is not tool and not sql.tables_in(own.description))
    if tool.kind == "change" and any(p.kind == "number" and not p.is_key for p in found.missing):
        others = ()  # A look-up would give the old price, and not the new one.
    for other, _ in fits(Clause(goal.clause.text, "ask"), goal.sources, others) if found.missing else ():
        said = [
            v
            for values in fill(other, goal.sources).values()
            for v in values
            if v.source.relation != "earlier"
        ]
        has_lead = any(v.score > 2 for v in said) and (found.refers or not other.is_search)
        is_useful = covered(wanted, stems(other.about), 0.7) > 0.5
        if found.missing and is_useful and (has_lead or found.refers):
            work.run(other, _arguments(work, other, goal).calls[:1])
            found = _arguments(work, tool, goal)
    step.missing = found.missing
    return found


def list_for_a_colleague(work: Work, goal: Goal) -> None:
    """If a colleague has asked "Which task do you mean?", a list of tasks may tell them."""
    heard = [
        work.talk.brief.get(BACKGROUND, ""),
        *(r.text for r in (*work.talk.reports, *work.talk.handoffs)),
    ]
    for tool in (tool for tool in work.looks if can_list(tool, " ".join(heard))):
        work.run(tool, _arguments(work, tool, goal).calls[:1])


def can_list(tool: Tool, report: str) -> bool:
    """Whether a tool or a colleague lists the kind of thing that a report asks about."""
    asked = stems(" ".join(re.findall(r"Which (\w+) do you mean", report)))
    return has("list|find|search|show", tool.about) and bool({*asked} & {*stems(tool.about)})


def verdict(work: Work, goal: Goal, subject: str = "") -> str:
    """Makes look-ups until one bears on a goal's condition. The status is "done" if the goal may go ahead."""
    check, met = goal.check, None
    # An order and its "otherwise" must get the same reading.
    order = next((g for g in work.talk.goals if g.condition == goal.condition), goal).clause.bare
    work.wait()
    known = [*work.facts]
    # In "run the tests, and if they fail…", the step before is what the condition is about.
    if work.steps and work.steps[-1].tool and not ids(check.clause.text):
        met = is_met(check.clause.bare, work.facts[-1:], order, subject)
    for tool, chance in (closest := fits(check.clause, check.sources, work.looks)[:MOST_TOOLS]):
        found = _arguments(work, tool, check)
        least = LIKELY if tool.is_search else 0 if ids(str(found.calls)) or tool is closest[0].tool else 0.02
        if met is None and found.calls and chance >= least:
            texts = [
                r.fact for r in _attempt(work, tool, found) if r.is_hit or (chance > TRUSTED and not r.failed)
            ]
            met = is_met(check.clause.bare, [*known, *texts], order, subject) if texts else None
    met = is_met(check.clause.bare, work.facts, order, subject) if met is None else met
    return "unchecked" if met is None else "unmet" if met == goal.unless else "done"
