"""What the user wants now: a turn's clauses, with corrections, follow-ups and second thoughts worked in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.phrases import PATTERNS
from course_lib.fake.simulator.references import Entry, meant
from course_lib.fake.simulator.results import fields, outcome
from course_lib.fake.simulator.slots import Source, sources_of
from course_lib.fake.simulator.text import has, ids, sentences, shape, stems, tokens

Turn = tuple[Clause, ...]
WANTS = ("order", "ask", "write", "review", "yes")


@dataclass(frozen=True)
class Goal:
    """A clause that may call for something. One whose act is "yes" is a question that has become an order."""

    clause: Clause
    sources: tuple[Source, ...]
    condition: Clause | None = None
    unless: bool = False
    forbidden: Turn = ()  # Refusals that come after it.

    @property
    def is_remark(self) -> bool:
        return self.clause.act == "tell"

    @property
    def near(self) -> str:
        """The text of it and its neighbours in this turn."""
        return " ".join(source.text for source in self.sources if source.relation != "earlier")

    @property
    def check(self) -> "Goal":
        """Its condition, as something to look up."""
        text = (self.condition or self.clause).text
        others = (source for source in self.sources[1:] if source.text != text)
        return Goal(
            Clause(text, "if"), (Source(text, "own"), Source(self.clause.text, "order after"), *others)
        )


def _corrected(turn: Sequence[Clause], fix: Clause) -> list[Clause]:
    """A new id takes the place of the latest one like it. Any other value is left for the slots to prefer."""
    old = {token.low: token.text for clause in turn for token in tokens(clause.text) if token.is_id}
    new = [token.text for token in tokens(fix.text) if token.is_id and token.low not in old]
    alike = [key for key in old if len(new) == 1 and shape(key)[-4:] == shape(new[0].lower())[-4:]]
    if not alike:
        return [*turn, replace(fix, act="fix")]
    wrong = old[next((key for key in alike if key in ids(fix.text)), alike[-1])]
    return [replace(c, text=re.sub(rf"\b{re.escape(wrong)}\b", lambda _: new[0], c.text)) for c in turn]


def with_subject(clause: Clause, earlier: Sequence[Turn], facts: Sequence[str]) -> Clause:
    """With the id that "the second one" or "the posters" stands for, if there have been several."""
    keys = [[token.text for c in turn for token in tokens(c.text) if token.is_id] for turn in earlier]
    things = next((own for own in keys if len(own) > 1), [key for own in reversed(keys) for key in own])
    lines = [line for fact in facts for line in sentences(fact)]
    found = {Entry(key, " ".join(line for line in lines if key.lower() in ids(line))): key for key in things}
    names = stems(" ".join(name for line in lines for name in fields(line)))
    chosen = meant(" ".join(re.findall(r"(?i)\bthe (?:\w+ ?){1,3}", clause.text)), [*found], names)
    if has("that one", clause.text) and len(ids(" ".join(c.text for c in earlier[0]))) > 1:
        chosen = [entry for entry in found if outcome(entry.text) == "hit"]  # The only one that was allowed.
    is_latest = has(r"it\b", clause.text) and not has("the (?:first|second)", clause.text)
    is_plain = ids(clause.text) or len(found) < 2 or len(chosen) != 1 or is_latest
    return (
        clause
        if is_plain
        else replace(clause, text=re.sub(r"(?<=\w)(?=\W*$)", f" ({found[chosen[0]]})", clause.text))
    )


def resolved(said: Turn, before: Turn, reply: str) -> Turn:
    """The turn as it would be if it stood alone. `before` is the last turn, and `reply` the answer to it."""
    was_asked, offer = "?" in reply and "help" not in reply[-40:], PATTERNS["unsure"].search(reply)
    past, text = [c for c in before if c.act not in ("chat", "undo")], " ".join(c.text for c in said)
    is_short = len(stems(text)) < 3 and not has(r"thank|bye|\w+\?", text)
    if was_asked and is_short and not offer and all(c.act not in ("no", "undo", "fix") for c in said):
        said = tuple(Clause(clause.text, "tell") for clause in said)  # A few words answer a question.
    elif past and not was_asked and ids(text) and not stems(text) and all(c.act == "tell" for c in said):
        said = (Clause(text, "fix"),)  # An id by itself is another try at what was asked.
    acts, turn = {clause.act for clause in said}, list[Clause]()
    # What was ordered has been done, so only a question can be agreed to.
    if "yes" in acts and len(acts & {*WANTS, "no", "undo"}) == 1:
        agreed = [c for c in past if (offer[1] in c.text if offer else c.act == "ask")]
        turn = [Clause(c.text, "yes" if c in agreed else "tell") for c in past if agreed]
    elif not acts & {*WANTS} and (acts & {"fix", "more"} or (was_asked and acts - {"chat"} == {"tell"})):
        turn, said = past, tuple(replace(c, act="fix") if c.act == "more" else c for c in said)
    for clause in said:
        last = next((at for at in reversed(range(len(turn))) if turn[at].act in WANTS), None)
        if last is None:
            turn.append(
                replace(
                    clause, act={"fix": "tell", "more": "tell", "yes": "chat"}.get(clause.act, clause.act)
                )
            )
        elif clause.act == "fix":
            turn = _corrected(turn, clause)
        elif clause.act == "more":
            again, *rest = _corrected([turn[last]], clause)
            turn.append(replace(turn[last], text=clause.text) if rest else again)
        elif clause.act == "undo" and turn[last].act in ("order", "yes"):
            turn[last] = replace(turn[last], act="no")
        elif clause.act != "yes" or (turn[last].act == "ask" and "order" not in acts):
            turn.append(Clause(turn[last].text, "yes") if clause.act == "yes" else clause)
    return tuple(turn)


@lru_cache(maxsize=1024)
def goals_of(turn: Turn, earlier: tuple[str, ...] = ()) -> list[Goal]:
    goals, condition, unless, holds = list[Goal](), None, False, False
    for at, clause in enumerate(turn):
        last = next((n for n in reversed(range(len(goals))) if not goals[n].is_remark), None)
        is_open = clause.text.rstrip("\"'”)")[-1:] not in ".!?;"
        is_alternative = clause.act in WANTS and re.match(
            "(?i)(?:and |or |but )?(?:otherwise|else)", clause.text
        )
        if clause.act in ("if", "unless"):
            following = next((later for later in turn[at + 1 :] if later.act != "tell"), clause)
            is_exception = has("(?:but not|except) (?:if|when)", f"{turn[at - 1].text} {clause.text}")
            condition = Clause(re.sub("(?i)^(?:but not|except) ", "", clause.text), clause.act)
            unless = clause.act == "unless" or is_exception
            holds = last is None or (
                is_open and following.act in WANTS and not re.match("and|but", following.text)
            )
            if last is not None and not holds:
                goals[last] = replace(goals[last], condition=condition, unless=unless)
        elif clause.act in ("so", "else") or is_alternative:
            # Under "if not" after a question, as under "otherwise" after an "if", the answer has to be no.
            unless = clause.act != "so" and not (condition and unless)
            asked = [goal.clause for goal in goals if goal.clause.act == "ask"] or [g.clause for g in goals]
            condition, holds = condition or next(reversed(asked), None), True
        if clause.act in (*WANTS, "tell"):
            later = tuple(other for other in turn[at + 1 :] if other.act == "no" and other.bare != "not")
            own = condition if holds and clause.act != "tell" else None
            goals.append(Goal(clause, sources_of(turn, at, earlier), own, unless, later))
            holds = holds and is_open
    return goals
