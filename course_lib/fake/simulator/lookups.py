"""Look-ups: to answer a question, to find a value that is missing, or to check a condition."""

import re

from course_lib.fake.simulator import sql
from course_lib.fake.simulator.arguments import Arguments, arguments
from course_lib.fake.simulator.arithmetic import figures
from course_lib.fake.simulator.conditions import is_met
from course_lib.fake.simulator.dialogue import Result
from course_lib.fake.simulator.fit import Fit, fits
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import covered, mentions
from course_lib.fake.simulator.slots import fill
from course_lib.fake.simulator.text import ids, stems, unlabelled
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.work import Step, Work

# The chances at which it makes a look-up, tries one that takes only a name, and trusts an answer.
LIKELY, WORTH_A_TRY, TRUSTED = 0.3, 0.1, 0.8
MOST_TOOLS, MOST_RETRIES = 3, 2


def _arguments(work: Work, tool: Tool, goal: Goal) -> Arguments:
    if not sql.tables_in(tool.description):
        return work.arguments(tool, goal)
    query = sql.select(goal, tool)
    return Arguments([{tool.parameters[0].path[0]: query}] if query else [])


def _attempt(work: Work, tool: Tool, found: Arguments) -> list[Result | None]:
    """After a miss, other readings of the names in the request are tried."""
    first = [work.run(tool, args) for args in found.calls]
    if first[0] and not first[0].failed and not first[0].is_hit:
        for args in found.retries[:MOST_RETRIES]:
            if (result := work.run(tool, args)) is None or result.is_hit:
                return [result]
    return first


def knows_more(goal: Goal, about: str, heard: str) -> bool:
    """Whether a question has a word that a description has too, and that what has been `heard` lacks."""
    asked = {*stems(unlabelled(goal.clause.text))} - {*stems(f"{heard} get check look tell show find")}
    return goal.clause.act == "ask" and bool(asked & {*stems(about)})


def _options(work: Work, step: Step) -> list[Fit]:
    """The likeliest first. A database comes before them if a query can be written, unless another tool is sure."""
    goal, options = step.goal, [fit for fit in step.closest if fit.tool.kind == "look"]
    options = options or [Fit(tool, 0) for tool, _ in fits(goal.clause, goal.sources, work.looks)]
    options = [fit for fit in options if not sql.tables_in(fit.tool.description)][:MOST_TOOLS]
    sure = [fit for fit in options[:1] if fit.chance > TRUSTED and knows_more(goal, fit.tool.title, "")]
    sure = [fit for fit in sure if not fit.tool.is_search]
    return [*sure, *(Fit(tool, 1) for tool in work.looks if sql.select(goal, tool)), *options[len(sure) :]]


def _least_chance(work: Work, goal: Goal, tool: Tool, found: Arguments) -> float:
    """A look-up does no harm, so a question's id is tried in any that takes it, and its words in any search."""
    has_id = ids(str([value for args in found.calls for value in args.values() if isinstance(value, str)]))
    is_question = goal.clause.act in ("ask", "write") or (goal.is_remark and goal in work.talk.wanted)
    if is_question and (has_id or tool.is_search):
        return 0
    if any(step.tool for step in work.steps):  # A request's later clauses are often afterthoughts.
        return LIKELY if has_id else 2 * LIKELY
    return WORTH_A_TRY if is_question and found.calls and len(tool.parameters) == 1 else LIKELY


def look_up(work: Work, step: Step) -> str:
    """Tries look-ups in turn until one finds something, and gives the step's status."""
    goal, status = step.goal, "declined"
    for tool, chance in _options(work, step):
        found = _arguments(work, tool, goal)
        if chance < _least_chance(work, goal, tool, found):
            continue
        if found.needs_result and work.is_waiting:
            return "calling"
        if found.missing:
            status = seek(work, step, tool, found) if status == "declined" and chance >= LIKELY else status
        elif goal.condition and (said := verdict(work, goal, found)) in ("calling", "unmet"):
            return said
        elif (status := step.ends_with(tool, _attempt(work, tool, found))) == "done":
            is_about_it = (
                covered(stems(unlabelled(goal.clause.text)), stems(f"{step.result} {tool.about}")) > 0.6
            )
            if check := re.match(r"(?i)check (?:whether (.*)|the status)", goal.clause.bare):
                is_about_it |= not check[1] or is_met(check[1], [step.result or ""]) is not None
            is_answered = tool.is_search or (chance > TRUSTED and not step.is_shared) or is_about_it
            heard = f"{step.result} {tool.about}"
            for other in (own for own in work.looks if " and " in goal.clause.bare and not own.is_search):
                if knows_more(goal, other.title, heard) and (more := _arguments(work, other, goal).calls):
                    return step.ends_with(other, [work.run(other, args) for args in more])
            return (
                "done" if is_answered and not figures(goal.clause.text, [step.result or ""]) else "doubtful"
            )
        if status == "calling" or (status == "missed" and chance > TRUSTED):
            break
    if status == "declined" and (keys := [key for tool in work.looks if (key := sql.key_needed(goal, tool))]):
        status, step.missing = "missing", keys[:1]
    return status


def seek(work: Work, step: Step, tool: Tool, found: Arguments) -> str:
    """Looks a missing value up, as finding a customer by email yields their number, or else asks for it."""
    step.tool, step.missing = tool, found.missing
    wanted = re.sub(r"\b(?:id|number)\b", "", " ".join(parameter.name for parameter in found.missing))
    if re.search(r"\b(?:contents?|source code|patch|diff)\b", wanted):
        return "unwritable"
    for other in (other for other in work.looks if other is not tool and not other.is_search):
        said = fill(other, step.goal.sources).used
        has_lead = any(value.score > 2 and value.source.relation != "earlier" for value in said)
        if has_lead and mentions(other.about, wanted) and (own := _arguments(work, other, step.goal).calls):
            return "missing" if work.run(other, own[0]) else "calling"
    return "missing"


def look_into(work: Work, goal: Goal) -> bool:
    """Tries look-ups until one bears on a goal's condition. False while one is under way."""
    check = goal.check
    for tool, chance in fits(check.clause, check.sources, work.looks)[:MOST_TOOLS]:
        if (found := _arguments(work, tool, check)).calls and (chance > LIKELY or not tool.is_search):
            if (result := _attempt(work, tool, found)[0]) is None:
                return False
            if result.is_hit and is_met(check.clause.bare, [result.text], goal.clause.bare) is not None:
                break
    return True


def verdict(work: Work, goal: Goal, found: Arguments) -> str:
    """A status, which is "done" if the goal's condition lets it go ahead."""
    assert goal.condition
    # In "run the tests, and if they fail…", the step before is what the condition is about.
    last = work.last
    is_known = last and last.tool and last.result and not last.goal.condition and not ids(goal.condition.text)
    is_known = is_known and is_met(goal.condition.bare, work.talk.facts[-1:], goal.clause.bare) is not None
    if work.is_waiting or not (is_known or look_into(work, goal)):
        return "calling"
    met = is_met(goal.condition.bare, work.talk.facts, goal.clause.bare, str(found.calls))
    return "unchecked" if met is None else "unmet" if met == goal.unless else "done"


def answer_feedback(work: Work) -> None:
    """One more look-up, if a reviewer names something that the results so far lack."""
    talk, unused = work.talk, [t for t in work.looks if all(r.name != t.name for r in work.talk.results)]
    lacking = {*stems(talk.feedback)} - {*stems(" ".join(talk.facts)), *stems("report give answer check")}
    for tool in [tool for tool in unused if lacking & {*stems(tool.about)} and work.steps][:1]:
        for args in arguments(tool, work.steps[0].goal, talk).calls[:1]:
            work.run(tool, args)
