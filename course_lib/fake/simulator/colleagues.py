"""Which colleague a goal suits, and who should try it next. Supervisors, planners and peers all go by this."""

import re
from collections.abc import Sequence
from functools import lru_cache

from course_lib.fake.simulator.arithmetic import formula
from course_lib.fake.simulator.clauses import Clause, label
from course_lib.fake.simulator.dialogue import Dialogue, Report
from course_lib.fake.simulator.fit import Fit, fits
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.lookups import can_list, knows_more
from course_lib.fake.simulator.meaning import closeness, likeness, phrases_in
from course_lib.fake.simulator.phrases import REMARKS, remarks_on
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.text import has, ids, stems, unlabelled
from course_lib.fake.simulator.tools import Team, Tool, colleague

LISTED = re.compile(r"(?m)^[ \t]*[-*] ([\w-]+):")  # A name in a roster.
PLAUSIBLE = 0.15  # The chance at which a colleague is asked although another had the right tool.


def member(name: str, description: str, prompt: str) -> Tool:
    """If a description only names the worker, as langgraph-supervisor's does, the prompt may say more."""
    if description and not re.fullmatch(r"Ask agent '.*' for help", description):
        return colleague(name, description)
    named = re.escape(name).replace("_", "[_ ]")
    listed = re.findall(rf"(?im)^[^\w\n]*(?:an? |the )?{named}\b\W*(.+)", prompt)
    mentions = [part for part in re.split(r"[.;\n]|,? and (?=\w+_|an? )", prompt) if has(named, part)]
    return colleague(name, " ".join(dict.fromkeys(listed or mentions)))


@lru_cache(maxsize=1024)
def ranked(goal: Goal, team: Team) -> list[Fit]:
    """The likeliest first, and among equals in the order given. A description is short, so its words count twice."""
    text, odds = goal.clause.text, {}
    chances = dict(fits(Clause(text, goal.clause.act), goal.sources, team))
    for worker in team:
        others = stems(" ".join(other.about for other in team if other is not worker))
        own_words = {*stems(unlabelled(text))} & {*stems(worker.about)} - {*others}
        near = closeness(text, worker.purpose) + likeness(phrases_in(text), stems(worker.about)).max(
            initial=0
        )
        odds[worker] = float((chances[worker] + 1e-4) ** 0.6 * 12**near * 2 ** len(own_words))
    found = (Fit(worker, own / sum(odds.values()) * sum(chances.values())) for worker, own in odds.items())
    return sorted(found, key=lambda fit: -round(fit.chance * 20))


def next_worker(goal: Goal, team: Team, talk: Dialogue, tries: Sequence[Report]) -> Tool | None:
    """The likeliest who has not yet tried, or one who was stuck for something that has since been found."""
    names, sum_ = [report.worker for report in tries], formula(goal, talk.facts)
    untried = [fit for fit in ranked(goal, team) if fit.tool.name not in names]
    if any(report.settles(goal.clause) for report in tries):
        heard = " ".join([*talk.facts, *(worker.about for worker in team if worker.name in names)])
        return next(
            (w for w, _ in untried if " and " in goal.clause.bare and knows_more(goal, w.about, heard)), None
        )
    for worker, report in ((w, r) for w in team for r in [r for r in tries if r.worker == w.name][-1:]):
        said = remarks_on(goal.clause, report.text).keys()
        later = talk.reports[talk.reports.index(report) + 1 :] if report in talk.reports else []
        news = [r.finding for r in later] + [r.text for r in talk.results[report.results :] if r.is_hit]
        is_stuck = any(news) and (
            said & {"missing", "unchecked", "unwritable"} or (sum_ and "doubtful" in said)
        )
        # With several goals in view, a worker leaves a doubtful one until the others have had their turn.
        has_waited = (
            "unsure" in said and not untried and report is tries[0] is not tries[-1] and report.task is None
        )
        is_repeating = [r.text for r in tries if r.worker == worker.name].count(report.text) > 1
        if (is_stuck or has_waited) and not is_repeating and names.count(worker.name) < (4 if sum_ else 2):
            return worker
    if sum_ is not None:  # Whoever has the tools for a sum comes first, once there are figures for it.
        untried.sort(key=lambda fit: (fit.tool.role == "maths") != bool(sum_))
    first = remarks_on(goal.clause, tries[0].text) if tries else {"": ""}
    had_the_tool = first.keys() & {"missing", "unwritable"} or (
        not first and ids(tries[0].text) and outcome(tries[0].text) == "miss"
    )
    least = PLAUSIBLE if had_the_tool or (goal.is_remark and not ids(talk.request)) else 0
    return next(
        (w for w, chance in untried if chance >= least or can_list(w, first.get("missing", ""))), None
    )


def loose_end(goal: Goal, tries: Sequence[Report], facts: Sequence[str]) -> str:
    """The most useful thing that anyone has said about not dealing with a goal."""
    said = {status: text for r in reversed(tries) for status, text in remarks_on(goal.clause, r.text).items()}
    is_answered = facts and (goal.is_remark or ("doubtful" in said and goal.clause.act == "ask"))
    return "" if is_answered else next((said[status] for status in REMARKS if status in said), "")


def plan(talk: Dialogue, team: Team) -> tuple[list[Tool], bool]:
    """Every worker that a request needs, and whether they have anything to look up."""
    experts, needed = tuple(worker for worker in team if worker.role != "chat"), []
    asked = {key for goal in talk.wanted for key in ids(goal.clause.text)}
    # A remark about another id raises a matter of its own.
    goals = [g for g in talk.goals if g in talk.wanted or (asked and {*ids(g.clause.text)} - asked)]
    for goal in goals if experts else ():
        # A plan gets no second try, so the part that a worker plays counts beside its description.
        kind = "order" if goal.clause.act in ("order", "yes") else label("questions", goal.clause.text)
        has_subject = bool(ids(" ".join(source.text for source in goal.sources)))
        suited = {
            "order": "other",
            "other": "",
            "general": "database" if ids(goal.clause.text) else "reference",
        }
        role = suited.get(kind, "database")
        scores = {
            w: chance + (w.role == role) * (0.25 * has_subject if role == "other" else 0.7)
            for w, chance in ranked(goal, experts)
            if kind != "order" or w.role not in ("database", "reference")
        }
        needed += [
            w for w in sorted(scores, key=lambda w: -scores[w])[:1] if scores[w] >= 0.25 or has_subject
        ]
    hosts = [worker for worker in team if worker not in experts]
    fallback = hosts or [fit.tool for goal in goals for fit in ranked(goal, team)] or team
    return list(dict.fromkeys(needed or fallback[:1])), bool(needed or (goals and not hosts))
