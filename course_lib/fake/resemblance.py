"""Choosing among options that have only a description: by the words and synonyms a text shares with each."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from course_lib.fake.simulator.meaning import likeness
from course_lib.fake.simulator.text import stems, tokens, unlabelled

MOST_TEXTS = 50  # Of each option.
SHARPNESS, RELATED = 8.0, 0.35


def _terms(text: str) -> tuple[str, ...]:
    # The second part is all that sets "not urgent" apart from "urgent".
    denied = (
        f"not {after.stem}" for word, after in pairwise(tokens(text)) if word.low in ("no", "not", "n't")
    )
    return (*stems(text), *denied)


class Resemblance:
    """`groups` holds the texts of each option, which is as close as its closest text."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self.groups = [[_terms(text) for text in group[:MOST_TEXTS]] for group in groups]
        # A word that many options use says little.
        self.users = Counter(term for group in self.groups for term in set().union(*group))

    def probabilities(self, text: str) -> list[float]:
        terms = _terms(unlabelled(text))
        odds = [
            math.exp(SHARPNESS * max((self._closeness(terms, other) for other in group), default=0))
            for group in self.groups
        ]
        total = math.fsum(odds)
        return [value / total for value in odds]

    def _closeness(self, terms: tuple[str, ...], other: tuple[str, ...]) -> float:
        alike = zip(other, likeness(other, terms).max(axis=1), strict=True)
        shared = math.fsum(near / self.users[term] for term, near in alike if near > RELATED)
        return shared and shared / math.sqrt(len(terms) * len(other))
