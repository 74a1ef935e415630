"""What the user wants now: a turn's clauses, with corrections, follow-ups and second thoughts worked in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.phrases import PATTERNS
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.slots import Source, sources_of
from course_lib.fake.simulator.text import ids, stems, tokens

Turn = tuple[Clause, ...]
FORBIDS = re.compile(r"(?i)(?:please )?(?:never|do ?n['’o]?t) (?!forget|suppose|you|hesitate|want|need)")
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
    def check(self) -> "Goal":
        """Its condition, as something to look up."""
        assert self.condition
        others = (source for source in self.sources[1:] if source.text != self.condition.text)
        own = (Source(self.condition.text, "own"), Source(self.clause.text, "order after"))
        return Goal(replace(self.condition, act="if"), (*own, *others))


def _corrected(turn: Sequence[Clause], fix: Clause) -> list[Clause]:
    """A new id takes the place of the latest one like it. Any other value is left for the slots to prefer."""
    old = [token for clause in turn for token in tokens(clause.text) if token.is_id]
    new = [token for token in tokens(fix.text) if token.is_id and token.low not in [own.low for own in old]]

    def kind(text: str) -> str:
        return "@" if "@" in text else re.sub(r"\d", "9", text)

    alike = [token.text for token in old if len(new) == 1 and kind(token.low) == kind(new[0].low)]
    if not alike:
        return [*turn, replace(fix, act="fix")]
    wrong = next((text for text in alike if text.lower() in ids(fix.text)), alike[-1])
    return [replace(c, text=re.sub(rf"\b{re.escape(wrong)}\b", lambda _: new[0].text, c.text)) for c in turn]


def _with_answer(said: Turn, before: Turn, reply: str) -> Turn:
    """A few words answer a question, however they were read. An id by itself is another try at what was asked."""
    *rest, end = said
    if len(tokens(end.bare)) > (5 if end.act == "chat" else 3) or end.act not in (
        "chat",
        "tell",
        "ask",
        "order",
    ):
        return said
    if _is_a_question(reply):
        is_other = re.search(r"(?i)thank|bye|sorry|never|forget", end.text) or (
            end.act == "ask" and stems(end.text)
        )
        return said if is_other else (*rest, Clause(end.text, "tell"))
    is_open = outcome(reply) in ("miss", "no") or all(clause.act != "order" for clause in before)
    is_retry = is_open and ids(end.text) and len(stems(end.bare)) < (1 if end.act == "order" else 2)
    return (*rest, Clause(end.text, "fix")) if is_retry and any(c.act in WANTS for c in before) else said


def _is_a_question(reply: str) -> bool:
    return "?" in reply and "help" not in reply[-40:]


def resolved(said: Turn, before: Turn, reply: str) -> Turn:
    """The turn as it would be if it stood alone. `before` is the last turn, and `reply` the answer to it."""
    was_asked, offer = _is_a_question(reply), PATTERNS["unsure"].search(reply)
    said = said and _with_answer(said, before, reply)
    acts, turn = {clause.act for clause in said}, list[Clause]()
    past = [clause for clause in before if clause.act not in ("chat", "undo")]
    if not acts & {"order", "ask", "write", "review"}:
        if "yes" in acts:  # To an offer, or to what the user asked about. What was ordered has been done.
            agreed = [c for c in past if (offer[1] in c.text if offer else c.act == "ask")]
            turn = [Clause(c.text, "yes" if c in agreed else "tell") for c in past if agreed]
            said = tuple(clause for clause in said if clause.act != "yes" or not agreed)
        elif acts & {"fix", "more"} or (was_asked and "tell" in acts and not acts & {"no", "undo"}):
            turn = past
            said = tuple(replace(c, act="fix") if c.act == "more" else c for c in said)
    for clause in said:
        if clause.act == "order" and FORBIDS.match(clause.bare):  # However it was read.
            clause = replace(clause, act="no")
        last = next((at for at in reversed(range(len(turn))) if turn[at].act in WANTS), None)
        if clause.act == "fix" and turn:
            turn = _corrected(turn, clause)
        elif clause.act == "more" and last is not None:
            again, *rest = _corrected([turn[last]], clause)
            turn.append(replace(turn[last], text=clause.text) if rest else again)
        elif clause.act == "undo" and last is not None:
            turn[last] = replace(turn[last], act="no" if turn[last].act == "order" else turn[last].act)
        elif clause.act == "yes":  # As in "check whether it can be, and if so go ahead".
            is_asked = last is not None and turn[last].act == "ask" and "order" not in acts
            turn.append(Clause(turn[last or 0].text, "yes") if is_asked else replace(clause, act="chat"))
        else:
            turn.append(replace(clause, act="tell") if clause.act in ("fix", "more") else clause)
    return tuple(turn)


def _ends_sentence(clause: Clause) -> bool:
    return clause.text.rstrip("\"'”)")[-1:] in ".!?;"


@lru_cache(maxsize=1024)
def goals_of(turn: Turn, earlier: tuple[str, ...] = ()) -> list[Goal]:
    goals: list[Goal] = []
    condition, unless, holds = None, False, False
    for at, clause in enumerate(turn):
        following = next((later for later in turn[at + 1 :] if later.act != "tell"), clause)
        asked = next((goal.clause for goal in reversed(goals) if goal.clause.act == "ask"), None)
        if clause.act in ("if", "unless"):
            leads = following.act in WANTS and not re.match("(?i)and|but|also", following.text)
            if holds and condition and condition.text == turn[at - 1].text:
                clause = replace(clause, text=f"{condition.text} {clause.text}")
            is_exception = re.search(
                r"(?i)\b(?:but not|except) (?:if|when)\b", f"{turn[at - 1].text} {clause.text}"
            )
            unless = clause.act == "unless" or bool(is_exception)
            condition = replace(clause, text=re.sub("(?i)^(?:but not|except) ", "", clause.text))
            holds = leads and not _ends_sentence(clause)
            last = next((n for n in reversed(range(len(goals))) if not goals[n].is_remark), None)
            if not holds and last is not None:
                goals[last] = replace(goals[last], condition=condition, unless=unless)
            holds = holds or last is None
        elif clause.act in ("so", "else"):
            # Under "if not" after a question, as under "otherwise" after an "if", the answer has to be no.
            unless = clause.act == "else" and not (condition and unless)
            condition, holds = condition or asked or (goals[-1].clause if goals else None), True
        elif clause.act in (*WANTS, "tell"):
            later = tuple(other for other in turn[at + 1 :] if other.act == "no" and other.bare != "not")
            own = condition if holds and clause.act != "tell" else None
            goals.append(Goal(clause, sources_of(turn, at, earlier), own, unless, later))
            holds = holds and not _ends_sentence(clause)
    return goals
