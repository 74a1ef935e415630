"""Whether a fact bears out a condition, such as "it costs less than $100"."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from course_lib.fake.simulator.meaning import PARTICLES, closeness, likeness, phrases_in
from course_lib.fake.simulator.network import Features, flags, level, named, network
from course_lib.fake.simulator.text import (
    GRAMMAR,
    NEGATIONS,
    Token,
    forms,
    ids,
    stems,
    tokens,
    unlabelled,
    vocabulary,
)
from course_lib.fake.simulator.values import MINUTES, MOMENT, moment_of, numbers, sign_before

NOTHING = ("0", "0.00", "false", "no", "none", "null")
DENIALS = NEGATIONS - {"than", "except"} | {"nothing", "nobody", "none"}


class Figure(NamedTuple):
    kind: str  # "time", "date", "money", "length" or "number".
    value: float
    near: tuple[str, ...]  # Its unit, and then the words that say what it measures.
    sign: str  # The comparison that is asked for.


def _figures(text: str) -> Iterator[Figure]:
    words, moments = tokens(text), [*MOMENT.finditer(text)]
    for found in moments:
        for kind, layout in (("time", "%H"), ("date", "%d")):
            is_dated = re.search(r"\d", found["date"] or found["then"] or "")
            if (kind == "time" or is_dated) and (
                moment := moment_of(found[0], "", datetime(2000, 1, 1), layout)
            ):
                hours = (moment - datetime.min).total_seconds() / 3600
                yield Figure(kind, hours, ("",), sign_before(text[: found.start()]))
    for first, last, value, unit in numbers(text):
        start, after = words[first].start, text[words[last].end :][:30]
        is_money = (first and words[first - 1].low in "$€£") or unit in (
            "dollar",
            "euro",
            "pound",
            "buck",
            "quid",
        )
        sign = sign_before(text[:start]) or (
            ">=" if re.match(r"\+|[ \w%]* or (?:more|over|above|\w+er)", after) else ""
        )
        sign = "<=" if re.match(r"[ \w%]* or (?:less|fewer|under|below|lower)", after) else sign
        is_a_name = words[first].is_id and not (sign or is_money or (unit.isalpha() and unit not in GRAMMAR))
        if not any(found.start() <= start < found.end() for found in moments) and not (
            is_a_name and first < 2
        ):
            near = f"{re.split('[,;] ', text[:start])[-1][-30:]} {re.split('[,;.] ', after)[0]}"
            kind = "money" if is_money else "length" if unit in MINUTES else "number"
            yield Figure(kind, value * MINUTES.get(unit, 1), (unit, *stems(near)), sign)


def _comparison(condition: str, fact: str, order: str, is_negative: bool) -> Features:
    """How the fact's figure compares with the condition's, or else with the order's."""
    own = sorted(
        (f for f in _figures(condition) if f.sign or not ids(f"{f.value:.0f}")), key=lambda f: not f.sign
    )
    wanted, figures = next(iter([*own, *_figures(order)]), Figure("", 0, ("",), "")), [*_figures(fact)][:20]
    if not figures:
        return (f"no figure {bool(own)} {wanted.sign}",)

    def nearness(figure: Figure) -> float:
        likes = (likeness(figure.near, near).max() for near in (wanted.near, stems(condition), stems(order)))
        is_alike = (figure.kind == wanted.kind, figure.near[0] == wanted.near[0] != "", figure.kind != "date")
        return float(np.dot([*likes, *is_alike], [1, 1, 0.5, 2, 1, 1]))

    best = max(figures, key=nearness)
    found = "above" if best.value > wanted.value else "below" if best.value < wanted.value else "equal"
    if wanted.sign and own:
        holds = {"above": ">", "below": "<", "equal": "="}[found] in wanted.sign
        is_reversed = is_negative and "=" not in wanted.sign
        return (
            *level(f"holds {holds != is_reversed}", nearness(best), 0.5),
            f"same kind={best.kind == wanted.kind}",
        )
    states = [f"{'own' if own else 'order' if wanted.kind else 'zero'} {found} {is_negative}"]
    states += [f"hour {int(figure.value) // 3}" for figure in figures if figure.kind == "time"][:1]
    return (*states, *(f"{state} {stem}" for state in states for stem in ("", *forms(condition))))


def _is_denied(words: tuple[Token, ...], at: int) -> bool:
    before = re.split("[,;.:]", " ".join(token.low for token in words[max(0, at - 4) : at]))[-1].split()
    after = [token.low for token in words[at + 1 : at + 4] if token.low not in ('"', ":", "is", "$")]
    return (
        bool({*before} & (DENIALS | {"0"}))
        or before[-2:] == ["out", "of"]
        or any(word in NOTHING for word in after[:1])
    )


def denies(fact: str, words: str) -> bool:
    """As "no room is available" denies "check availability"."""
    known = tokens(fact[:600])
    return any(token.stem in stems(words)[1:] and _is_denied(known, at) for at, token in enumerate(known))


def condition_features(condition: str, fact: str, order: str) -> Features:
    claim, known = tokens(condition), tokens(fact := fact[:600].replace("_", " "))
    is_negative = any(
        token.low in DENIALS or re.search(r"(?<!'s)(?<!is)[ -]free$", condition) for token in claim
    )
    # Each term of the fact, with whether it is denied there.
    facts = [
        (t.stem, _is_denied(known, at)) for at, t in enumerate(known) if t.is_word or t.low in PARTICLES
    ][:60]
    facts += [
        (pair, _is_denied(known, at))
        for at, (a, b) in enumerate(pairwise(known))
        if (pair := f"{a.stem} {b.stem}") in vocabulary()
    ]
    asked = (*phrases_in(condition), *(token.low for token in claim[-1:] if token.low in PARTICLES))
    asked = (
        tuple(term for term in asked if term not in stems(order) and not {*term.split()} & DENIALS) or asked
    )
    alike = likeness(asked, tuple(term for term, _ in facts) or ("",))
    signed = alike * [-1 if denied != is_negative else 1 for _, denied in facts or [("", False)]]
    words = [at for at, term in enumerate(asked) if " " not in term]
    strongest = [float(row[abs(row).argmax()]) for row in signed]
    return (
        *level("agrees", max([0, *strongest])),
        *level("contradicts", -min([0, *strongest])),
        *level("last", strongest[words[-1]] if words else 0, 0.2),
        *level("least", min((abs(strongest[at]) for at in words), default=1), 0.2),
        *level("opposite", -alike.min(initial=0)),
        *level("topic", closeness(condition, fact)),
        *(f"{term} {round(own * 2)} {is_negative}" for term, own in zip(asked, strongest, strict=True)),
        *(f"fact={term} {denied != is_negative}" for term, denied in facts if term in vocabulary()),
        *named("claim", forms(condition)),
        *flags(negative=is_negative, listed=set(stems(order)) & set(stems(fact))),
        *_comparison(condition, fact, order, is_negative),
    )


@lru_cache(maxsize=1024)
def truth(condition: str, fact: str, order: str = "") -> dict[str, float]:
    """The chances of "true", "false" and "unknown". `order` is what depends on it."""
    return network("conditions").chances(condition_features(condition, fact, order))


def is_met(condition: str, facts: Sequence[str], order: str = "", subject: str = "") -> bool | None:
    """By the fact that bears on it most, of those about its id or else about `subject`'s. None if it is unsure."""
    keys = ids(condition) or ids(subject)
    own = [row for fact in facts for row in re.split(r"(?<=\.) (?=For )", fact)]
    own = [row for row in own if any(key in row.lower() for key in keys) or not ids(row)] or own
    if not re.search(r"(?i)fail|wrong|problem|issue|error", condition):  # What failed has not happened.
        own = [re.sub(r"(\w+) failed\b(?!:| is)", r"not \1, stopped", row) for row in own]
    chances = min(
        (truth(condition, row, order) for row in own[-6:]), key=lambda c: c["unknown"], default=None
    )
    if not chances or chances["unknown"] > 0.5:
        return None
    if abs(chances["true"] - chances["false"]) < 0.2 and not numbers(unlabelled(condition)):
        # In doubt, what a record does not say is not so.
        is_said = {*stems(unlabelled(condition))[-1:]} <= {*stems(" ".join(own))}
        return is_said != any(token.low in DENIALS for token in tokens(condition))
    said, is_negative = (
        phrases_in(unlabelled(condition)),
        any(token.low in DENIALS for token in tokens(condition)),
    )
    is_absent = (
        said and likeness(said, phrases_in(" ".join(own))).max() < 0.4 and not numbers(unlabelled(condition))
    )
    return chances["true"] > (0.85 if is_absent and not is_negative else chances["false"])
