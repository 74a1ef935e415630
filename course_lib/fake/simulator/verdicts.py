"""Whether a condition is met. Plain cases are read off the fact, and a network judges the rest."""

import re
from collections.abc import Sequence
from functools import lru_cache

from course_lib.fake.simulator.conditions import NEGATIVE, comparison, condition_features, figures, stated
from course_lib.fake.simulator.network import network
from course_lib.fake.simulator.results import by_subject, fields
from course_lib.fake.simulator.text import has, ids, stems, tokens
from course_lib.fake.simulator.values import WEEKDAY

LISTED = (
    r"(?:on|in) (?:the|my|our) (?:\w+ )?list|already there|there already|(?:i|we) have (?:any|some|an?)\b"
)
LIGHT = stems("still already yet currently really shows comes uses nothing")
SURE = 0.7


def _is_listed(condition: str, fact: str, order: str) -> bool | None:
    """For "it is on the list already" or "I have any flour", if the fact is a list of names."""
    parts = re.split(r"[,;\n]|\. ", re.sub(r"\(.*?\)", "", fact))
    items, asked = [stems(part.rpartition(":")[2]) for part in parts], {*stems(f"{condition} {order}")}
    if not has(LISTED, condition) or len(items) < 2 or max(map(len, items)) > 4 or fields(fact):
        return None
    return any(own and {*own} <= asked for own in items) != has(NEGATIVE, condition)


def _is_said(condition: str, fact: str) -> bool | None:
    """For a fact that has the condition's own words, or that names another day."""
    asked, found = ({*re.findall(WEEKDAY, text.lower())} for text in (condition, fact))
    if len(asked) == len(found) == 1 and asked != found and not has("before|after|by|until", condition):
        return has(NEGATIVE, condition)
    claim, facts = {term: holds for term, holds in stated(condition).items() if " " not in term}, stated(fact)
    words = [term for term in claim if term not in LIGHT]
    if not words or not {*words} <= {*facts} or has(r"(?:or|and|all|every|only)\b", condition):
        return None
    # "Will ship" is not "has shipped", and "refund: pending" only names a field.
    last = re.escape(next((token.low for token in tokens(condition) if token.stem == words[-1]), words[-1]))
    if not has(rf"{last}\b(?!:)", fact):
        return None
    is_denied = has(rf"{last} (?:is|are|was)(?: not|n't)", fact)
    is_claimed = claim[words[-1]] and not has(NEGATIVE, condition)
    return is_claimed == (facts[words[-1]] and not is_denied)


@lru_cache(maxsize=1024)
def _reading(condition: str, fact: str, order: str) -> tuple[float, bool | None]:
    """The chance that the fact has no bearing, and the verdict. `order` is what depends on it."""
    plain = [comparison(condition, fact[:600], order)[0], _is_listed(condition, fact[:600], order)]
    plain += [] if any(figure.sign for figure in figures(condition)) else [_is_said(condition, fact[:600])]
    for verdict in (verdict for verdict in plain if verdict is not None):
        return -1, verdict
    chances = network("conditions").chances(condition_features(condition, fact, order))
    share = chances["true"] / (1 - chances["unknown"]) if chances["unknown"] < 0.5 else 0.5
    return chances["unknown"], True if share > SURE else False if share < 1 - SURE else None


def is_met(condition: str, facts: Sequence[str], order: str = "", subject: str = "") -> bool | None:
    """By the fact that bears on it most, of those about its id or else about `subject`'s. None if it is unsure."""
    keys = ids(condition) or ids(subject)
    own = by_subject(facts)
    own = [row for row in own if any(key in row.lower() for key in keys) or not ids(row)] or own
    readings = (_reading(condition, row, order) for row in own[-6:])
    return min(readings, key=lambda reading: reading[0], default=(1, None))[1]
