"""A supervisor: who works next and on what, the brief that it writes, and its reply from the reports."""

import re
from collections.abc import Sequence

from course_lib.fake.simulator import phrases, writer
from course_lib.fake.simulator.candidates import REFERS_BACK
from course_lib.fake.simulator.clauses import Clause, label
from course_lib.fake.simulator.colleagues import PLAUSIBLE, loose_end, next_worker, ranked
from course_lib.fake.simulator.dialogue import Dialogue, Report
from course_lib.fake.simulator.goals import WANTS, Goal
from course_lib.fake.simulator.lookups import can_list
from course_lib.fake.simulator.newsroom import drafts, is_writing, next_in_line
from course_lib.fake.simulator.phrases import (
    AGREED,
    BACKGROUND,
    CORRECTION,
    DONE,
    DRAFT,
    FEEDBACK,
    HEADINGS,
    KNOWN,
)
from course_lib.fake.simulator.prompts import prerequisites
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.text import has, ids, joined, sentence, stems, unlabelled
from course_lib.fake.simulator.tools import Team, Tool
from course_lib.fake.simulator.verdicts import is_met

Jobs = dict[Tool, list[Goal]]
CHECK, LOOK_UP = "Check whether", "Check the status of"


def next_jobs(talk: Dialogue, team: Team) -> Jobs:
    """The workers that can start now. The rest of the request waits for their reports."""
    if is_writing(talk, team) and (worker := next_in_line(talk, team)):
        return {worker: talk.wanted}
    ready, heard = Jobs(), [report.worker for report in talk.reports]
    for goal in (
        goal for goal in talk.goals if goal.clause.act in ("order", "yes") or not is_writing(talk, team)
    ):
        for worker, job in _job_for(goal, talk, team).items():
            others = [other for w, goals in ready.items() if w is not worker for other in goals]
            first = [w for w in prerequisites(worker, team, talk.system) if w.name not in heard]
            if first and not ready:
                ready[first[0]] = [Goal(Clause(goal.clause.text, "tell"), goal.sources)]
            elif not first and not any(_waits_for(goal, other) for other in others):
                ready.setdefault(worker, []).extend(job)
    return ready


def _job_for(goal: Goal, talk: Dialogue, team: Team) -> Jobs:
    """A condition is looked into first, and so is trouble that the user reports, if that is for another worker."""
    theirs, given = ranked(goal, team)[0].tool, _reports_on(goal, talk)
    if goal not in talk.wanted:
        is_trouble = ids(goal.clause.text) and label("remarks", goal.clause.text) == "trouble"
        others = [
            w
            for w, chance in ranked(goal, team)
            if all(w is not ranked(g, team)[0].tool for g in talk.wanted)
        ]
        is_first = not talk.reports and not any(g.condition for g in talk.goals)
        return {others[0]: [goal]} if is_trouble and others and is_first else {}
    if goal.condition and (met := is_met(goal.condition.bare, talk.facts, goal.clause.bare)) is None:
        asked = [r.worker for r in _reports_on(goal.check, talk)]
        words = stems(unlabelled(goal.condition.text))
        untried = [
            fit for fit in ranked(goal.check, team) if fit.tool.name not in asked and fit.tool is not theirs
        ]
        is_outside = untried and untried[0].chance > PLAUSIBLE and not {*words} & {*stems(theirs.about)}
        is_stuck = any("unchecked" in phrases.remarks_on(goal.clause, report.text) for report in given)
        if untried and (is_stuck or (is_outside and not talk.reports)):
            return {untried[0].tool: [goal.check]}
    elif goal.condition and met == goal.unless:
        return {}
    worker = next_worker(goal, team, talk, given)
    return {worker: [goal]} if worker else {}


def _waits_for(goal: Goal, other: Goal) -> bool:
    refers_back = has(r"(?:then|after|it|that|them|the result)\b", goal.clause.text)
    own, theirs = {*ids(goal.clause.text)}, {*ids(other.clause.text)}
    may_race = "order" in (goal.clause.act, other.clause.act) and REFERS_BACK.search(goal.clause.text)
    is_shared = own & theirs if own else theirs and may_race
    return bool(goal.condition or refers_back or is_shared or other.clause.act in ("if", "tell"))


def _reports_on(goal: Goal, talk: Dialogue) -> list[Report]:
    """The reports of those who were given a goal. A task in someone else's words is taken to cover them all."""

    def is_on_it(task: str) -> bool:
        own = [g for g in (goal, *talk.goals) if phrases.wording(g.clause.bare) in phrases.wording(task)]
        return goal in own or not (own or task.startswith((CHECK, LOOK_UP)))

    return [r for r in talk.reports if is_on_it((r.task or "").partition(BACKGROUND)[0].partition(KNOWN)[0])]


def brief(worker: Tool, goals: Sequence[Goal], talk: Dialogue, team: Team) -> str:
    """A worker's part of the request, with the values and findings that it would otherwise lack."""
    own = [clause.text for goal in goals for clause in (goal.clause, goal.condition) if clause]
    agreed = [goal for goal in goals if goal.clause.act == "yes" and not goal.condition]
    later = goals[0].forbidden  # A refusal keeps its place, since only a later one takes an order back.
    before = [c.bare for c in talk.turn if c.act == "no" and c not in later and c.bare != "not"]
    task = joined([*before, *(_wording(g, talk) for g in goals if g not in agreed), *(c.bare for c in later)])
    others = [c for c in talk.turn if c.text not in own and c.act in ("tell", "if", *WANTS)]
    others = [c for c in others if c.act == "tell" or not ids(task) or {*ids(c.text)} - {*ids(task)}]
    if not any(ids(clause.text) for clause in talk.turn):
        subjects = [turn for turn in talk.earlier_turns if any(ids(clause.text) for clause in turn)]
        others += [c for c in next(iter(subjects or talk.earlier_turns), ()) if c.act != "chat"]
    written, facts = drafts(talk, team), [fact for fact in talk.facts if not writer.is_critique(fact)]
    questions = [r.text for r in talk.reports if r.worker != worker.name and can_list(worker, r.text)]
    sections = {
        AGREED: " ".join(goal.clause.text for goal in agreed),
        CORRECTION: " ".join(clause.text for clause in talk.turn if clause.act == "fix"),
        DONE: joined(g.clause.bare for g in talk.goals if g not in goals and _has_done(worker, g, talk)),
        BACKGROUND: joined([*map(_as_said, others), talk.brief.get(BACKGROUND, ""), *questions]),
        KNOWN: joined(facts) if not written else written[-1].text,
    }
    if any(goal.clause.act == "write" for goal in goals) and is_writing(talk, team):
        task = HEADINGS.split(talk.request)[0]
        material = [f for f in facts if all(f != r.finding for r in written)]
        sections = {
            KNOWN: joined(material or [talk.last_reply]),
            FEEDBACK: talk.reports[-1].text if written else "",
        }
        sections = {DRAFT: written[-1].text} if written and worker.role == "critic" else sections
    return "\n".join(
        filter(None, [task, *(f"{heading} {text}" for heading, text in sections.items() if text)])
    )


def _has_done(worker: Tool, goal: Goal, talk: Dialogue) -> bool:
    own = (report for report in _reports_on(goal, talk) if report.worker == worker.name)
    return goal.clause.act == "order" and any(report.settles(goal.clause) for report in own)


def _as_said(clause: Clause) -> str:
    return clause.bare + "?" * clause.text.endswith("?")


def _wording(goal: Goal, talk: Dialogue) -> str:
    """The user's own words, unless the job is one that the supervisor thought of."""
    said = _as_said(goal.clause)
    if goal.clause.act == "if":
        return f"{CHECK} {goal.clause.bare}"
    if goal.is_remark and goal not in talk.wanted:
        return f"{LOOK_UP} {', '.join(key.upper() for key in ids(talk.request))}"
    if goal.is_remark:  # Out of its place, a remark may read as an order.
        return " ".join(clause.text for clause in talk.turn)
    if goal.condition and goal.condition.act in WANTS:
        then = "go ahead" if goal.clause.act == "yes" else said
        return f"{sentence(_as_said(goal.condition))} If {'not' if goal.unless else 'so'}, {then}"
    opening = f"{'Unless' if goal.unless else 'If'} {goal.condition.bare}, " if goal.condition else ""
    return re.sub(r"^\w", lambda letter: letter[0].upper(), opening + said)


def summary(talk: Dialogue, team: Team) -> str:
    """The reports as one reply, without the misses and remarks that a later report made obsolete."""
    written, reports = drafts(talk, team), [report for report in talk.reports if report.text != "It failed."]
    if written:
        later = reports[reports.index(written[-1]) :] if written[-1] in reports else written[-1:]
        return (
            joined(phrases.substance(r.text) for r in later if not writer.is_critique(r.text))
            or written[-1].text
        )
    useful, texts = [r.finding for r in reports if r.finding], [phrases.substance(r.text) for r in reports]
    known = ids(" ".join(useful))
    parts = [t for t in texts if t in useful or not useful or (outcome(t) == "miss" and {*ids(t)} - {*known})]
    for goal in talk.wanted:
        given = _reports_on(goal, talk)
        misses = [
            r.text for r in given if outcome(r.text) == "miss" and not phrases.remarks_on(goal.clause, r.text)
        ]
        is_unmet = goal.condition and is_met(goal.condition.bare, talk.facts, goal.clause.bare) == goal.unless
        excuses = (
            [phrases.UNMET] if is_unmet else [*map(phrases.substance, misses), loose_end(goal, given, useful)]
        )
        parts += [] if any(report.settles(goal.clause) for report in given) else excuses[:1]
    failed = ["I could not deal with part of your request."] * (len(reports) < len(talk.reports))
    return joined([*parts, *failed]) or phrases.NO_HELP
