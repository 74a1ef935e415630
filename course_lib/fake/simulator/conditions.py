"""How a fact bears on a condition, such as "it costs less than $100": its figures, and what it affirms or denies."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from course_lib.fake.simulator.meaning import PARTICLES, closeness, likeness, phrases_in
from course_lib.fake.simulator.network import Features, flags, level, named
from course_lib.fake.simulator.text import NEGATIONS, has, ids, stems, tokens, vocabulary
from course_lib.fake.simulator.values import MINUTES, MOMENT, moment_of, numbers, sign_before

DENIED = re.compile(
    r"(?i)(?:\b(?:no|not|never|non|without|cannot|nobody|nothing|0|out of)|n't)(?: \w+){0,3} $"
)
NOTHING = re.compile(r"(?i)\"?(?::| is)? \$?(?:0|0\.00|false|no|none|null)(?![.:]?\w)")
NEGATIVE = rf"(?:{'|'.join(sorted(NEGATIONS))}|\w+n't|nothing|none)\b"
PLAIN = 4  # How near a figure has to be to settle a comparison. It is one less for the only figure.


class Figure(NamedTuple):
    kind: str  # A layout for a time or a date, "money", "length" or "number".
    value: float
    near: tuple[str, ...]  # Its unit, and then the words that say what it measures.
    sign: str  # The comparison that is asked for.


def figures(text: str) -> Iterator[Figure]:
    for found in MOMENT.finditer(text):
        for layout in ("%H", "%d") if re.search(r"\d", found["date"] or found["then"] or "") else ("%H",):
            if moment := moment_of(found[0], "", datetime(2000, 1, 1), layout):
                hours = (moment - datetime.min).total_seconds() / 3600
                yield Figure(layout, hours, ("",), sign_before(text[: found.start()]))
    words = tokens(text := MOMENT.sub("", text))
    for first, last, value, unit in numbers(text):
        before, after = text[: words[first].start], re.split("[,;.] ", text[words[last].end :][:30])[0]
        sign = "<=" if has("or (?:less|fewer|under|below|lower)", after) else sign_before(before)
        sign = sign or ">=" * (after.startswith("+") or has(r"or (?:more|over|above|\w+er)", after))
        is_money = before.endswith(tuple("$€£")) or has("dollar|euro|pound|buck|quid", unit)
        if sign or is_money or first > 1 or not words[first].is_id or (unit.isalpha() and stems(unit)):
            near = stems(f"{re.split('[,;] ', before)[-1][-30:]} {after}")
            kind = "money" if is_money else "length" if unit in MINUTES else "number"
            yield Figure(kind, value * MINUTES.get(unit, 1), (unit, *near), sign)


def comparison(condition: str, fact: str, order: str) -> tuple[bool | None, Features]:
    """How the fact's figure compares with the condition's, or else with the order's. A plain case is settled."""
    is_negative = has(NEGATIVE, condition)
    own = sorted(
        (f for f in figures(condition) if f.sign or not ids(f"{f.value:.0f}")), key=lambda f: not f.sign
    )
    wanted, found = next(iter([*own, *figures(order)]), Figure("", 0, ("",), "")), [*figures(fact)][:20]

    def nearness(figure: Figure) -> float:
        likes = (likeness(figure.near, near).max() for near in (wanted.near, stems(condition), stems(order)))
        is_alike = (figure.kind == wanted.kind, figure.near[0] == wanted.near[0] != "", figure.kind != "%d")
        # A limit is usually close to what it limits, and the 1 in "1 USD = 0.92 EUR" is only a unit.
        sizes = sorted(abs(own.value) + 1 for own in (figure, wanted))
        usual = (sizes[0] / sizes[1] if wanted.sign else 0, figure.value != 1)
        return float(np.dot([*likes, *is_alike, *usual], [1, 1, 0.5, 2, 1, 1, 0.5, 0.4]))

    if not (best := max(found, key=nearness, default=None)):
        return None, (f"no figure {bool(own)} {wanted.sign}",)
    sign = ">" if best.value > wanted.value else "<" if best.value < wanted.value else "="
    if wanted.sign and own:
        holds = (sign in wanted.sign) != (is_negative and "=" not in wanted.sign)
        features = (*level(f"holds {holds}", nearness(best), 0.6), f"same kind={best.kind == wanted.kind}")
        return holds if nearness(best) > PLAIN - (len(found) == 1) else None, features
    states = [f"{'own' if own else 'order' if wanted.kind else 'zero'} {sign} {is_negative}"]
    states += [f"hour {int(figure.value) // 3}" for figure in found if figure.kind == "%H"][:1]
    return None, tuple(f"{state} {stem}" for state in states for stem in ("", *stems(condition)))


def stated(fact: str) -> dict[str, bool]:
    """Each term of a fact, with whether it holds. In "no room is available", neither does."""
    words = tokens(fact := fact[:600].replace("_", " "))
    holds = {t: not (DENIED.search(fact[: t.start]) or NOTHING.match(fact, t.end)) for t in words}
    pairs = {pair: holds[a] for a, b in pairwise(words) if (pair := f"{a.stem} {b.stem}") in vocabulary()}
    return {t.stem: holds[t] for t in words if t.is_word or t.low in PARTICLES} | pairs or {"": True}


def condition_features(condition: str, fact: str, order: str) -> Features:
    claim, facts, is_negative = tokens(condition), stated(fact), has(NEGATIVE, condition)
    asked = (*phrases_in(condition), *(token.low for token in claim[-1:] if token.low in PARTICLES))
    asked = (
        tuple(term for term in asked if term not in stems(order) and not {*term.split()} & NEGATIONS) or asked
    )
    signed = likeness(asked, tuple(facts)) * [1 if holds != is_negative else -1 for holds in facts.values()]
    strongest = {term: float(row[abs(row).argmax()]) for term, row in zip(asked, signed, strict=True)}
    words = [near for term, near in strongest.items() if " " not in term] or [0]
    known = [f"{term} {holds != is_negative}" for term, holds in facts.items() if term in vocabulary()][:40]
    return (
        *level("agrees", max([0, *strongest.values()])),
        *level("contradicts", -min([0, *strongest.values()])),
        *level(f"last {is_negative}", words[-1], 0.2),
        *level(f"least {is_negative}", min(map(abs, words)), 0.2),
        *level("topic", closeness(condition, fact)),
        *(f"{term} {round(near * 2)} {is_negative}" for term, near in strongest.items()),
        *(f"{term} by {own}" for term in ("", *asked[-4:]) for own in known),
        *(f"{term} {is_negative} by {own}" for term in asked[-3:] for own in known[-8:]),
        *named("claim", (token.form for token in claim)),
        *flags(negative=is_negative, listed=set(stems(order)) & set(stems(fact))),
        *comparison(condition, fact[:600], order)[1],
    )
