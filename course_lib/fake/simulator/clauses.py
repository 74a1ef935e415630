"""Splitting text into clauses, and telling what kind of thing a text says. training/README.md lists the labels."""

import re
import unicodedata
from bisect import bisect
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from operator import mul

import numpy as np

from course_lib.fake.simulator.network import Features, named, network, softmax, tagger
from course_lib.fake.simulator.text import QUOTED, Token, consonants, ids, tokens

CONNECTIVE = re.compile(
    r"(?i)^(?:(?:and|but|then|also|so|plus|oh|otherwise|if|unless|provided|only)\b[, ]*)+"
)
LAST_FIGURE = re.compile(
    r"\d,? (?:and|plus|minus|times) [\d.]*\d(?=\W*(?:please\W*)?$)"
)  # Of a sum or a list.
HEDGES = ("no", "undo", "if", "unless")
AWAY, DOUBT = 1.5, -4  # The scores that a break needs away from a comma or a joining word, and at one.


@dataclass(frozen=True)
class Clause:
    text: str
    act: str
    doubt: float = 0  # The chance that it is no order.
    hedge: float = 0  # The chance that some part of it is a refusal or a condition.

    @property
    def bare(self) -> str:
        """Without the words and marks that join it to its neighbours."""
        return CONNECTIVE.sub("", self.text).strip(" ,;:.!?-") or self.text


def token_features(text: str, kind: str) -> list[Features]:
    def own(token: Token) -> Features:
        spelling = (
            (f"word={consonants(token.low)}", f"end={token.low[-3:]}") if token.is_word else (token.form,)
        )
        return (f"in {kind}", *spelling, f"stem={token.stem}", f"sort={token.sort}", f"shape={token.shape}")

    return [*map(own, tokens(text))]


def act_features(text: str, kind: str) -> Features:
    opening = tokens(Clause(text, "").bare)[:3]
    starts = (" ".join(token.sort for token in opening[:size]) for size in (1, 2, 3))
    return (f"in {kind}", *text_features(text), *named("opens", (*starts, *(t.stem for t in opening[:1]))))


def _alone(text: str, kind: str) -> np.ndarray:
    """The scores of a second model, which reads a clause by itself. The two seldom make the same mistake."""
    return network("acts").scores(network("acts").vector(act_features(text, kind)))


@lru_cache(maxsize=2048)
def clauses(text: str, kind: str = "request") -> tuple[Clause, ...]:
    """Those of a first "request", of a later "turn", or of a sentence of a "prompt". A quotation is never split."""
    if not (words := tokens(text)):
        return ()
    model, found = tagger("clauses"), []
    scores = model.read(token_features(text, kind))
    quotes = [whole.span() for whole in (*QUOTED.finditer(text), *LAST_FIGURE.finditer(text))]
    free = [at for at, word in enumerate(words) if at and not any(a < word.start < b for a, b in quotes)]
    joints = [at for at in free if words[at - 1].low in ",.!?;:-\n" or CONNECTIVE.match(words[at].low)]
    starts = [0, *(at for at in free if scores[at, 0] > (0 if at in joints else AWAY)), len(words)]

    def part(first: int, end: int) -> str:
        return text[words[first].start : words[end - 1].end].strip()

    # Where the tagger is in doubt, it is a break if the two sides plainly do different things.
    for at in sorted((at for at in joints if DOUBT < scores[at, 0] <= 0), key=lambda at: -scores[at, 0]):
        first, end = starts[(place := bisect(starts, at)) - 1], starts[place]
        sides = [softmax(_alone(part(*side), kind)) for side in ((first, at), (at, end))]
        if min(at - first, end - at) > 2 and sum(map(mul, *sides)) < 0.1 and min(map(max, sides)) > 0.7:
            starts.insert(place, at)
    for first, end in pairwise(starts):
        said, own = part(first, end), scores[first:end, 1:]
        # A part of an instruction means little without the rest.
        both = softmax(0.6 * own.mean(axis=0) + (0.1 if kind == "prompt" else 0.5) * _alone(said, kind))
        chances = dict(zip(model.labels, both, strict=True))
        if ids(said) and chances["chat"] < 0.95:  # Small talk seldom names an id.
            chances = {act: own / (1 - chances["chat"]) * (act != "chat") for act, own in chances.items()}
        hedge = max(sum(row[model.labels.index(act)] for act in HEDGES) for row in map(softmax, own))
        if said:
            found.append(Clause(said, max(chances, key=chances.__getitem__), 1 - chances["order"], hedge))
    return tuple(found)


@lru_cache(maxsize=4096)
def text_features(text: str) -> Features:
    own = tokens(text[:400])[:40]
    forms, words = [token.form for token in own], [token for token in own if token.is_word]
    foreign = [letter for letter in text[:400].lower() if letter.isalpha() and not letter.isascii()]
    return (
        *named("word", (*forms, *map(" ".join, pairwise(["^", *forms, "$"])))),
        *named("early", forms[:4]),
        *named("stem", (token.stem for token in words)),
        *named("end", (token.low[-2:] for token in words)),
        *named("script", (unicodedata.name(letter, "?").split()[0] for letter in foreign)),
        *named("letter", foreign),
        f"length={len(own) // 4}",
    )


def label(name: str, text: str) -> str:
    """What the network for "results", "sums", "questions" or "remarks" makes of a text."""
    return network(name).label(text_features(text))
