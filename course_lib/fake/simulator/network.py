"""The one kind of model that the simulator learns: named features, a hidden layer, and scores.

The weights are whole numbers, so every sum is exact and every machine gets the same scores.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

Features = tuple[str, ...]
WEIGHTS = Path(__file__).with_name("weights.npz")
STORED: dict[str, np.ndarray] = {}  # Training puts its own here.


def arrays() -> dict[str, np.ndarray]:
    if not STORED:
        with np.load(WEIGHTS) as file:
            STORED.update(dict(file))
    return STORED


def lines(name: str) -> list[str]:
    return arrays()[name].tobytes().decode().split("\n")


class Network:
    def __init__(self, name: str) -> None:
        self.rows = {feature: row for row, feature in enumerate(lines(f"{name}.features"))}
        self.labels = lines(f"{name}.labels")
        self.inner, self.outer = arrays()[f"{name}.inner"], arrays()[f"{name}.outer"].astype(float)
        self.scale = float(arrays()[f"{name}.scale"])
        self.vector = lru_cache(maxsize=8192)(self._vector)

    def _vector(self, features: Features) -> np.ndarray:
        rows = [*{self.rows[feature] for feature in features if feature in self.rows}]
        return np.asarray(self.inner.take(rows, axis=0).sum(axis=0, dtype=np.float32))

    def scores(self, hidden: np.ndarray) -> np.ndarray:
        """A column for each label, from sums of vectors."""
        return np.asarray(np.maximum(hidden, 0) @ self.outer * self.scale)

    def chances(self, features: Features) -> dict[str, float]:
        return dict(zip(self.labels, softmax(self.scores(self.vector(features))), strict=True))

    def label(self, features: Features) -> str:
        return self.labels[self.scores(self.vector(features)).argmax()]


network = cache(Network)


def softmax(scores: np.ndarray) -> list[float]:
    odds = np.exp(scores - scores.max())
    return [*map(float, (odds / odds.sum()).round(6))]


def level(name: str, value: float, step: float = 0.1) -> Features:
    """A number as features: one for each step that it has passed, up to ten."""
    return _levels(name, max(-10, min(10, int(value / step + 1e-6))))


@cache
def _levels(name: str, steps: int) -> Features:
    return tuple(f"{name}>{n}" for n in range(1, steps + 1)) or tuple(f"{name}<{n}" for n in range(steps, 1))


def bag(name: str, words: Sequence[str]) -> Features:
    """Words, and pairs of neighbours."""
    return (*named(name, words), *(f"{name}={a} {b}" for a, b in pairwise(["^", *words, "$"])))


def named(name: str, values: Iterable[object]) -> Features:
    return tuple(f"{name}={value}" for value in values)


def flags(**facts: object) -> Features:
    return tuple(name for name, fact in facts.items() if fact)
