"""Gradient descent for the tagger: an LSTM each way, which finds where clauses start and what each does."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from course_lib.fake.simulator.network import Features
from training.learning import Arrays, as_bytes, rounded, table, thinned


class Tagged(NamedTuple):
    words: list[Features]
    starts: list[bool]
    labels: list[int]


class Adam:
    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights.astype(np.float32)
        self.mean, self.square = np.zeros_like(self.weights), np.zeros_like(self.weights)

    def step(self, slope: np.ndarray, rate: float, rows: np.ndarray | slice = slice(None)) -> None:
        self.mean[rows] = mean = 0.9 * self.mean[rows] + 0.1 * slope
        self.square[rows] = square = 0.99 * self.square[rows] + 0.01 * slope**2
        self.weights[rows] -= rate * mean / (np.sqrt(square) + 1e-3)


def _forward(entering: np.ndarray, loop: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gates, cells and states. Axes: token, direction, text, unit. The last two start with a row of zeros."""
    width = loop.shape[1]
    cells, states = np.zeros((2, len(entering) + 1, *entering.shape[1:3], width), np.float32)
    gates = np.empty_like(entering)
    for at, own in enumerate(entering):
        gates[at] = 0.5 + 0.5 * np.tanh(own + states[at] @ loop)
        admit, keep, show, news = np.split(gates[at], 4, axis=-1)
        cells[at + 1] = keep * cells[at] + admit * (2 * news - 1)
        states[at + 1] = show * np.tanh(cells[at + 1])
    return gates, cells, states


def _backward(slopes: np.ndarray, gates: np.ndarray, cells: np.ndarray, loop: np.ndarray) -> np.ndarray:
    """The slope at what enters the gates, from the slope at each state."""
    found, back, shown = 2 * gates * (1 - gates), loop.transpose(0, 2, 1).copy(), np.tanh(cells[1:])
    state = cell = np.zeros_like(cells[0])
    for at in reversed(range(len(gates))):
        admit, keep, show, news = np.split(gates[at], 4, axis=-1)
        state = state + slopes[at]
        cell = cell + state * show * (1 - shown[at] ** 2)
        parts = [cell * (2 * news - 1), cell * cells[at], state * shown[at], 2 * cell * admit]
        found[at] *= np.concatenate(parts, axis=-1)
        state, cell = found[at] @ back, cell * keep
    return np.asarray(found)


def _turned(both: np.ndarray) -> np.ndarray:
    """With the second direction's tokens in the other order."""
    return np.stack([both[:, 0], both[::-1, 1]], axis=1)


def _by_direction(values: np.ndarray) -> np.ndarray:
    return values.swapaxes(0, 1).reshape(2, -1, values.shape[-1])


def train_tagger(
    name: str, texts: Sequence[Tagged], labels: Sequence[str], *, size: int, width: int, epochs: int
) -> Arrays:
    """As `Tagger` in course_lib/fake/simulator/network.py reads it. `size` is that of a word's vector."""
    random = np.random.default_rng(0)
    groups = {own: at for at, own in enumerate(dict.fromkeys(w for text in texts for w in text.words))}
    counts = Counter(feature for text in texts for word in text.words for feature in word)
    names = sorted(feature for feature, count in counts.items() if count > 11 and "\n" not in feature)
    features, rows = table(groups, names), [[groups[word] for word in text.words] for text in texts]
    inner, entry, loop, outer = (
        Adam(random.normal(0, spread, shape))
        for spread, shape in (
            (0.15, (len(names), size)),
            (0.07, (2, size, 4 * width)),
            (0.04, (2, width, 4 * width)),
            (0.05, (2, width, 1 + len(labels))),
        )
    )
    for epoch in range(epochs):
        # A batch holds texts of one length, so that none needs padding.
        order = sorted(random.permutation(len(texts)), key=lambda at: len(rows[at]))
        alike = [np.array([*own]) for _, own in groupby(order, key=lambda at: len(rows[at]))]
        batches = [batch for own in alike for batch in np.array_split(own, -(-len(own) // 48))]
        for done, number in enumerate(random.permutation(len(batches))):
            batch = batches[number]
            words = np.array([rows[at] for at in batch]).T
            part, used = thinned(features[words.ravel()], 0.2, random)
            inputs = (part @ inner.weights[used]).reshape(len(words), 1, len(batch), size)
            inputs = _turned(inputs.repeat(2, axis=1))
            gates, cells, states = _forward(inputs @ entry.weights, loop.weights)
            kept = (random.random(states[1:].shape, np.float32) >= 0.25) / np.float32(0.75)
            hidden = _turned(states[1:]) * kept
            scores = (hidden @ outer.weights).sum(axis=1)
            starts = np.array([texts[at].starts for at in batch]).T[..., None]
            wanted = np.eye(len(labels))[np.array([texts[at].labels for at in batch]).T]
            # A clause's label is learnt at each of its tokens, and its start only once.
            parts = [3 * (expit(scores[..., :1]) - starts), softmax(scores[..., 1:], axis=-1) - wanted]
            slope = (np.concatenate(parts, axis=-1) / len(words) ** 0.5).astype(np.float32)[:, None]
            at_states = _turned(slope @ outer.weights.transpose(0, 2, 1) * kept)
            at_gates = _backward(at_states, gates, cells, loop.weights)
            at_inputs = _turned(at_gates @ entry.weights.transpose(0, 2, 1)).sum(axis=1)
            rate = 0.004 * (1 - (epoch + done / len(batches)) / epochs)
            inner.step(part.T @ at_inputs.reshape(-1, size), 2 * rate, used)
            for layer, before, after in (
                (entry, inputs, at_gates),
                (loop, states[:-1], at_gates),
                (outer, hidden, slope.repeat(2, axis=1)),
            ):
                layer.step(_by_direction(before).transpose(0, 2, 1) @ _by_direction(after), rate / 2)
    (first, step), (second, other) = rounded(inner.weights, 24), rounded(outer.weights, 127)
    (third, entry_step), (fourth, loop_step) = rounded(entry.weights, 127), rounded(loop.weights, 127)
    return {
        f"{name}.features": as_bytes(names),
        f"{name}.labels": as_bytes(labels),
        f"{name}.inner": first,
        f"{name}.outer": second,
        f"{name}.scale": np.float32(other),
        f"{name}.entry": third,
        f"{name}.loop": fourth,
        f"{name}.steps": np.array([step * entry_step, loop_step], np.float32),
    }
