"""A supervisor: who works next and on what, the brief that it writes, and its reply from the reports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from course_lib.fake.simulator import phrases, writer
from course_lib.fake.simulator.arithmetic import formula
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.conditions import is_met, truth
from course_lib.fake.simulator.dialogue import (
    AGREED,
    BACKGROUND,
    CORRECTION,
    DONE,
    DRAFT,
    FEEDBACK,
    HEADINGS,
    KNOWN,
    Dialogue,
    Report,
)
from course_lib.fake.simulator.fit import Fit, fits
from course_lib.fake.simulator.goals import WANTS, Goal
from course_lib.fake.simulator.lookups import knows_more
from course_lib.fake.simulator.meaning import closeness, likeness, phrases_in
from course_lib.fake.simulator.newsroom import drafts, is_writing, next_in_line
from course_lib.fake.simulator.prompts import prerequisites
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.text import NEGATIONS, forms, ids, joined, sentence, stems, unlabelled
from course_lib.fake.simulator.tools import Team, Tool, colleague
from course_lib.fake.simulator.values import numbers

LISTED = re.compile(r"(?m)^[ \t]*[-*] ([\w-]+):")  # A name in a roster.
CHECK, LOOK_UP = "Check whether", "Check the status of"
PLAUSIBLE = 0.15  # The chance at which a colleague is asked although another had the right tool.


@dataclass
class Job:
    worker: Tool
    goals: list[Goal] = field(default_factory=list)


def member(name: str, description: str, prompt: str) -> Tool:
    """If a description only names the worker, as langgraph-supervisor's does, the prompt may say more."""
    if description and not re.fullmatch(r"Ask agent '.*' for help", description):
        return colleague(name, description)
    named = re.escape(name).replace("_", "[_ ]")
    listed = re.findall(rf"(?im)^[^\w\n]*(?:an? |the )?{named}\b\W*(.+)", prompt)
    mentions = [
        part for part in re.split(r"[.;\n]|,? and (?=\w+_|an? )", prompt) if re.search(f"(?i){named}", part)
    ]
    return colleague(name, " ".join(dict.fromkeys(listed or mentions)))


@lru_cache(maxsize=1024)
def ranked(goal: Goal, team: Team) -> list[Fit]:
    """The likeliest first. Among those that fit alike, the order given decides.

    A description is short, so how close its words come counts again beside the learnt chance.
    """
    text, chances = (
        goal.clause.text,
        dict(fits(Clause(goal.clause.text, goal.clause.act), goal.sources, team)),
    )
    odds = []
    for worker in team:
        others = stems(" ".join(other.about for other in team if other is not worker))
        own_words = {*stems(unlabelled(text))} & {*stems(worker.about)} - {*others}
        near = closeness(text, worker.purpose) + likeness(phrases_in(text), stems(worker.about)).max(
            initial=0
        )
        odds.append((chances[worker] + 1e-4) ** 0.6 * 12**near * 2 ** len(own_words))
    found = (
        Fit(w, float(own / sum(odds) * sum(chances.values()))) for w, own in zip(team, odds, strict=True)
    )
    return sorted(found, key=lambda fit: -round(fit.chance * 20))


def next_jobs(talk: Dialogue, team: Team) -> list[Job]:
    """The workers that can start now. The rest of the request waits for their reports."""
    if is_writing(talk, team):
        return [Job(worker, talk.wanted)] if (worker := next_in_line(talk, team)) else []
    ready: dict[Tool, Job] = {}
    for goal in _to_hand_out(talk):
        if not (worker := _next_worker(goal, team, talk)):
            continue
        elsewhere = [other for job in ready.values() if job.worker is not worker for other in job.goals]
        first = [
            w
            for w in prerequisites(worker, team, talk.system)
            if all(r.worker != w.name for r in talk.reports)
        ]
        if first and not ready:
            ready[first[0]] = Job(first[0], [Goal(Clause(goal.clause.text, "tell"), goal.sources)])
        elif not first and not any(_waits_for(goal, other) for other in elsewhere):
            ready.setdefault(worker, Job(worker)).goals.append(goal)
    return list(ready.values())


def _to_hand_out(talk: Dialogue) -> list[Goal]:
    """A condition has to be looked into first. So does trouble that the user reports, if another worker would."""
    found = []
    for goal in talk.goals:
        if goal.condition and not _is_ruled_out(goal, talk):
            is_open = is_met(goal.condition.bare, talk.facts, goal.clause.bare) is None
            was_tried = any("unchecked" in phrases.remarks_on(goal.clause, r.text) for r in talk.reports)
            found += [goal.check, goal] if is_open and (was_tried or not talk.reports) else [goal]
        elif goal in talk.wanted and not goal.condition:
            found.append(goal)
        elif goal.is_remark and not talk.reports and not any(other.condition for other in talk.goals):
            is_trouble = (
                NEGATIONS & {*forms(goal.clause.text)}
                or truth("something went wrong", goal.clause.bare)["true"] > 0.6
            )
            found += [goal] if is_trouble and ids(goal.clause.text) else []
    return found


def _is_ruled_out(goal: Goal, talk: Dialogue) -> bool:
    """The worker whose order it is may know more, unless the facts bear on the condition."""
    assert goal.condition
    chances = [truth(goal.condition.bare, fact, goal.clause.bare) for fact in talk.facts[-3:]]
    is_plain = any(max(own["true"], own["false"]) > 0.55 for own in chances)
    return is_plain and is_met(goal.condition.bare, talk.facts, goal.clause.bare) == goal.unless


def _waits_for(goal: Goal, other: Goal) -> bool:
    keys = ids(goal.clause.text)
    refers_back = re.search(
        r"(?i)^(?:and )?(?:then|after)\b|\b(?:it|that|them|the result|what's left)\b", goal.clause.text
    )
    return bool(
        goal.condition
        or refers_back
        or {*keys} & {*ids(other.clause.text)}
        or other.clause.act in ("if", "tell")
    )


def _reports_on(goal: Goal, talk: Dialogue) -> list[Report]:
    """The reports of those who were given a goal. A task in someone else's words is taken to cover them all."""

    def holds(report: Report, clause: Clause) -> bool:
        task = (report.task or "").partition(BACKGROUND)[0].partition(DONE)[0].partition(KNOWN)[0]
        return phrases.wording(clause.bare) in phrases.wording(task)

    def is_ours(report: Report) -> bool:
        return (report.task or "").startswith((CHECK, LOOK_UP)) or any(
            holds(report, g.clause) for g in talk.goals
        )

    return [report for report in talk.reports if holds(report, goal.clause) or not is_ours(report)]


def _next_worker(goal: Goal, team: Team, talk: Dialogue) -> Tool | None:
    """The likeliest who has not yet tried, or one who was stuck for a fact that has since come in."""
    options, given = ranked(goal, team), _reports_on(goal, talk)
    given = [report for report in given if report.worker in [worker.name for worker in team]]
    untried = [fit for fit in options if all(report.worker != fit.tool.name for report in given)]
    if goal.clause.act == "if":
        # The worker whose order it is checks only a condition that is in its own field.
        theirs = [ranked(own, team)[0].tool for own in talk.wanted if own.condition]
        outside = [w for w in theirs if not {*stems(unlabelled(goal.clause.text))} & {*stems(w.about)}]
        others = [w for w, chance in untried if outside and w not in theirs and chance > PLAUSIBLE]
        return next(iter([*others, *(fit.tool for fit in untried)]), None)
    if any(report.settles(goal.clause) for report in given):
        asked = [worker.about for worker in team if all(worker is not fit.tool for fit in untried)]
        heard = " ".join([*talk.facts, *asked])
        return next(
            (w for w, _ in untried if " and " in goal.clause.bare and knows_more(goal, w.about, heard)), None
        )
    if goal.is_remark and goal not in talk.wanted:
        theirs = [ranked(other, team)[0].tool for other in talk.wanted]
        return next(
            (w for w, chance in untried if w not in theirs and chance > PLAUSIBLE / 2 and not given), None
        )
    if formula(goal.clause.text, (), "1"):  # Whoever has the tools for a sum does not need to be asked last.
        untried.sort(
            key=lambda fit: fit.tool.role != "maths" if talk.facts or formula(goal.clause.text, ()) else 0
        )
    had_the_tool, is_sum = False, bool(formula(goal.clause.text, talk.facts, "1"))
    for at, report in enumerate(given):
        said, news = (
            phrases.remarks_on(goal.clause, report.text),
            [r.finding for r in talk.reports[talk.reports.index(report) + 1 :]],
        )
        is_news = (
            {*ids(" ".join(news))} - {*ids(talk.request)} if "missing" in said else any(map(numbers, news))
        )
        can_go_on = bool(
            any(news)
            if "unchecked" in said
            else is_news and ("missing" in said or ("doubtful" in said and is_sum))
        )
        # With several goals in view, a worker leaves a doubtful one until the others have had their turn.
        can_go_on |= (
            "unsure" in said and at == 0 and not untried and len(talk.wanted) > 1 and report.task is None
        )
        own = [other for other in given if other.worker == report.worker]
        if (
            can_go_on
            and report is own[-1]
            and len({other.text for other in own}) == len(own) < (4 if is_sum else 2)
        ):
            return next(worker for worker in team if worker.name == report.worker)
        had_the_tool |= "missing" in said or (not said and at == 0 and outcome(report.text) == "miss")
    is_business = not goal.is_remark or ids(talk.request)
    return next(
        (w for w, chance in untried if chance >= (PLAUSIBLE if had_the_tool or not is_business else 0)), None
    )


def brief(job: Job, talk: Dialogue, team: Team) -> str:
    """A worker's part of the request, with the values and findings that it would otherwise lack."""
    own = [goal.clause for goal in job.goals] + [goal.condition for goal in job.goals if goal.condition]
    task = joined(_wording(goal, talk) for goal in job.goals if goal.clause.act != "yes" or goal.condition)
    later = job.goals[0].forbidden  # A refusal keeps its place, since only a later one takes an order back.
    before = (c.bare for c in talk.turn if c.act == "no" and c not in later and c.bare != "not")
    task = joined([*before, task, *(clause.bare for clause in later)])
    others = [
        c
        for c in talk.turn
        if c.text not in [clause.text for clause in own] and c.act in ("tell", "if", *WANTS)
    ]
    others = [c for c in others if c.act == "tell" or not ids(task) or {*ids(c.text)} - {*ids(task)}]
    if not ids(" ".join(clause.text for clause in talk.turn)):
        subjects = [turn for turn in talk.earlier_turns if any(ids(clause.text) for clause in turn)]
        others += next(iter(subjects or talk.earlier_turns), ())
    earlier = [report for report in talk.reports if report.worker == job.worker.name]
    done = [
        g.clause
        for g in talk.goals
        if any(r in earlier and r.settles(g.clause) for r in _reports_on(g, talk))
    ]
    written = drafts(talk, team)
    if is_writing(talk, team):
        task, others, done = HEADINGS.split(talk.request)[0], [], []
    is_review = written and job.worker.role == "critic"
    facts = [f for f in talk.facts if not writer.is_critique(f) and all(f != r.finding for r in written)]
    sections = {
        AGREED: " ".join(
            goal.clause.text for goal in job.goals if goal.clause.act == "yes" and not goal.condition
        ),
        CORRECTION: " ".join(clause.text for clause in talk.turn if clause.act == "fix"),
        DONE: joined(clause.bare for clause in done if clause.act == "order" and clause not in own),
        BACKGROUND: joined(
            [
                *(c.bare + "?" * c.text.endswith("?") for c in others if c.act != "chat"),
                talk.brief.get(BACKGROUND, ""),
            ]
        ),
        KNOWN: "" if is_review else joined(facts or ([talk.last_reply] if is_writing(talk, team) else [])),
        DRAFT: written[-1].text if is_review else "",
        FEEDBACK: talk.reports[-1].text if written and not is_review else "",
    }
    return "\n".join(
        filter(None, [task, *(f"{heading} {text}" for heading, text in sections.items() if text)])
    )


def _wording(goal: Goal, talk: Dialogue) -> str:
    """The user's own words, unless the job is one that the supervisor thought of."""
    said = goal.clause.bare + "?" * goal.clause.text.endswith("?")
    if goal.clause.act == "if":
        return f"{CHECK} {goal.clause.bare}"
    if goal.is_remark and goal not in talk.wanted:
        return f"{LOOK_UP} {', '.join(key.upper() for key in ids(talk.request))}"
    if not goal.condition:
        return said[0].upper() + said[1:]
    if goal.condition.act in WANTS:
        then = "go ahead" if goal.clause.act == "yes" else said
        return f"{sentence(goal.condition.bare)} If {'not' if goal.unless else 'so'}, {then}"
    return f"{'Unless' if goal.unless else 'If'} {goal.condition.bare}, {said}"


def loose_end(goal: Goal, said: Sequence[str], has_findings: bool) -> str:
    """The most useful thing that anyone has said about not dealing with a goal."""
    remarks = {
        status: text
        for own in reversed(said)
        for status, text in phrases.remarks_on(goal.clause, own).items()
    }
    if has_findings and (goal.is_remark or ("doubtful" in remarks and goal.clause.act == "ask")):
        return ""
    return next((remarks[status] for status in phrases.REMARKS if status in remarks), "")


def summary(talk: Dialogue, team: Team) -> str:
    """The reports as one reply, without the misses and remarks that a later report made obsolete."""
    if written := drafts(talk, team):
        return written[-1].text
    useful = [report.finding for report in talk.reports if report.finding and report.text != "It failed."]
    texts = [phrases.substance(report.text) for report in talk.reports if report.text != "It failed."]
    parts = [
        t
        for t in texts
        if t in useful or not useful or (outcome(t) == "miss" and {*ids(t)} - {*ids(" ".join(useful))})
    ]
    for goal in talk.wanted:
        given = _reports_on(goal, talk)
        misses = [r.text for r in given if not r.finding and not phrases.remarks_on(goal.clause, r.text)]
        if not any(report.settles(goal.clause) for report in given):
            is_unmet = goal.condition and _is_ruled_out(goal, talk)
            misses = [phrases.substance(text) for text in misses if outcome(text) == "miss"]
            parts += (
                [phrases.UNMET]
                if is_unmet
                else misses[:1] or [loose_end(goal, [r.text for r in given], bool(useful))]
            )
    failed = ["I could not deal with part of your request."] * (len(texts) < len(talk.reports))
    return joined([*parts, *failed]) or phrases.NO_HELP
