"""Gradient descent for the simulator's networks and word vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from course_lib.fake.simulator.network import Features

Arrays = dict[str, np.ndarray]


def as_bytes(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def rounded(weights: np.ndarray, steps: int) -> tuple[np.ndarray, float]:
    """Whole numbers, and what one of them is worth."""
    step = float(np.abs(weights).max()) / steps
    return (weights / step).round().astype(np.int8), step


@dataclass
class Cases:
    """Choices to learn from. Each has options, and an option is the sum of some groups of features."""

    groups: dict[Features, int] = field(default_factory=dict)
    options: list[np.ndarray] = field(default_factory=list)  # A row of groups for each option.
    right: list[Sequence[int]] = field(
        default_factory=list
    )  # Options, or labels if there is only one option.

    def number(self, groups: Iterable[Features]) -> np.ndarray:
        return np.array([self.groups.setdefault(group, len(self.groups)) for group in groups], np.int32)

    def add(self, options: Sequence[Sequence[Features]], right: int) -> None:
        self.options.append(np.array([*map(self.number, options)]))
        self.right.append([int(right)])

    def __add__(self, other: "Cases") -> "Cases":
        numbers = self.number(other.groups)
        return Cases(
            self.groups, self.options + [numbers[own] for own in other.options], self.right + other.right
        )


class Adagrad:
    def __init__(self, weights: np.ndarray, rate: float) -> None:
        self.weights, self.rate = weights.astype(np.float32), rate
        self.seen = np.full((len(weights), 1), 1e-3, np.float32)

    def step(self, rows: np.ndarray | slice, slope: np.ndarray, pace: float) -> None:
        self.seen[rows] += (slope**2).mean(axis=1, keepdims=True)
        self.weights[rows] -= pace * self.rate * slope / np.sqrt(self.seen[rows])


def table(groups: Iterable[Iterable[str]], names: Sequence[str]) -> sparse.csr_array:
    column = {name: at for at, name in enumerate(names)}
    rows = [sorted({column[name] for name in group if name in column}) for group in groups]
    flat = np.fromiter((at for row in rows for at in row), np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(flat), np.float32), flat, starts), (len(rows), len(names)))


def thinned(
    part: sparse.csr_array, drop: float, random: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """With some features dropped, and with only the columns that are in use."""
    used, columns = np.unique(part.indices, return_inverse=True)
    kept = (random.random(len(columns), np.float32) >= drop) / np.float32(1 - drop)
    return sparse.csr_array((kept, columns, part.indptr), (part.shape[0], len(used))), used


def _descend(
    cases: Cases,
    features: sparse.csr_array,
    shape: tuple[int, int],
    epochs: int,
    drop: float,
    rate: float,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The two layers of one network. `shape` is that of the second."""
    random, (width, labels) = np.random.default_rng(seed), shape
    inner = Adagrad(random.normal(0, 0.02, (features.shape[1], width)), rate)
    outer = Adagrad(random.normal(0, width**-0.5, (width, labels)), rate)
    for epoch in range(epochs):
        for batch in np.array_split(random.permutation(len(cases.right)), -(-len(cases.right) // 64)):
            rows = np.concatenate([cases.options[at] for at in batch])
            groups, places = np.unique(rows, return_inverse=True)
            starts = np.arange(0, rows.size + 1, rows.shape[1])
            sums = sparse.csr_array((np.ones(rows.size, np.float32), places.ravel(), starts))
            part, used = thinned(features[groups], drop, random)
            hidden = np.maximum(sums @ (part @ inner.weights[used]), 0)
            scores = (hidden @ outer.weights).ravel()
            sizes = np.array([len(cases.options[at]) * labels for at in batch])
            firsts = sizes.cumsum() - sizes
            slope = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
            slope /= np.add.reduceat(slope, firsts).repeat(sizes)
            for first, at in zip(firsts, batch, strict=True):
                slope[first + np.array(cases.right[at])] -= 1 / len(cases.right[at])
            slope, pace = slope.reshape(len(hidden), -1), min(1, 2 - 2 * epoch / epochs)
            inner.step(used, part.T @ (sums.T @ ((slope @ outer.weights.T) * (hidden > 0))), pace)
            outer.step(slice(None), hidden.T @ slope, pace)
    return inner.weights, outer.weights


def train(
    name: str,
    cases: Cases,
    labels: Sequence[str] = ("score",),
    *,
    most: int,
    width: int = 16,
    epochs: int = 8,
    drop: float = 0.2,
    rate: float = 0.05,
    members: int = 1,
) -> Arrays:
    """A network over the `most` common features, as course_lib/fake/simulator/network.py reads it.

    Several `members` are trained apart and set side by side, so that their scores are averaged.
    """
    counts = Counter(feature for group in cases.groups for feature in set(group) if "\n" not in feature)
    names = sorted(sorted((f for f in counts if counts[f] > 1), key=lambda f: (-counts[f], f))[:most])
    features = table(cases.groups, names)
    own = [
        _descend(cases, features, (width, len(labels)), epochs, drop, rate, seed) for seed in range(members)
    ]
    inner, outer = np.hstack([first for first, _ in own]), np.vstack([second for _, second in own]) / members
    (first, step), (second, other) = rounded(inner, 63), rounded(outer, 127)
    return {
        f"{name}.features": as_bytes(names),
        f"{name}.labels": as_bytes(labels),
        f"{name}.inner": first,
        f"{name}.outer": second,
        f"{name}.scale": np.float32(step * other),
    }


class Pair(NamedTuple):
    """Two texts that mean the same, as their terms."""

    said: Features
    meant: Features
    group: int  # Batches keep a group together, so that similar tools have to be told apart.
    is_opposite: bool = False


def word_vectors(
    pairs: Sequence[Pair], terms: Sequence[str], width: int = 96, epochs: int = 12
) -> np.ndarray:
    """Vectors whose sums put the two texts of a pair closer than the other texts of a batch."""
    random = np.random.default_rng(0)
    vectors = Adagrad(random.normal(0, 0.02, (len(terms), width)), 0.06)
    vectors.weights[[" " in term for term in terms]] *= 0.1
    # Without the words that the two share, only what the others mean can bring them together.
    left = table([*(pair.said for pair in pairs), *({*pair.said} - {*pair.meant} for pair in pairs)], terms)
    texts = {text: at for at, text in enumerate(dict.fromkeys(pair.meant for pair in pairs))}
    right, wanted = table(texts, terms), np.array([texts[pair.meant] for pair in pairs])
    groups, signs = np.array([(pair.group, 1 - 2 * pair.is_opposite) for pair in pairs]).T
    for epoch in range(epochs):
        order = np.lexsort((random.random(len(pairs)), random.permutation(groups.max() + 1)[groups]))
        pieces = np.array_split(order, len(pairs) // 16)
        for some in np.array_split(random.permutation(len(pieces)), len(pieces) // 20):
            batch = np.concatenate([pieces[at] for at in some])
            others, answers = np.unique(wanted[batch], return_inverse=True)
            asked = left[batch + len(pairs) * (random.random(len(batch)) < 0.4)]
            part, used = thinned(sparse.vstack([asked, right[others]], format="csr"), 0.25, random)
            sums, sign = part @ vectors.weights[used], signs[batch, None].astype(np.float32)
            lengths = np.sqrt((sums**2).sum(axis=1, keepdims=True)) + 0.05
            a, b = np.split(unit := sums / lengths, [len(batch)])
            slope = np.exp(8 * sign * a @ b.T)
            slope /= slope.sum(axis=1, keepdims=True)
            slope[np.arange(len(batch)), answers] -= 1
            slope = np.concatenate([sign * slope @ b, (sign * slope).T @ a])
            slope = (slope - unit * (slope * unit).sum(axis=1, keepdims=True)) / lengths
            vectors.step(used, part.T @ slope, min(1, 2 - 2 * epoch / epochs))
    return rounded(vectors.weights, 20)[0]
