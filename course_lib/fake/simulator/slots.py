"""Scoring each value that a text could give a parameter, by the words at its edges."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from course_lib.fake.simulator.candidates import FOUND, Candidate, candidates
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.meaning import likeness
from course_lib.fake.simulator.network import Features, flags, named, network
from course_lib.fake.simulator.schemas import Parameter, problem
from course_lib.fake.simulator.text import GRAMMAR, Token, shape, stems, tokens
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import sign_before

KEPT, NEAR = 12, 6  # Candidates from each source, and sources on each side of a clause.


class Source(NamedTuple):
    """A clause that values may come from."""

    text: str
    relation: str  # "own", "earlier" for another turn, or its act and whether it comes before or after.


class Value(NamedTuple):
    score: float  # Against leaving the parameter out.
    value: Any
    source: Source
    start: int
    end: int

    def overlaps(self, other: "Value") -> bool:
        return self.source.text == other.source.text and self.start < other.end and other.start < self.end


def sources_of(turn: Sequence[Clause], at: int, earlier: Sequence[str] = ()) -> tuple[Source, ...]:
    """For one clause of a turn: itself, its nearest neighbours, and then earlier turns, the latest first."""
    near = sorted(range(max(0, at - NEAR), min(len(turn), at + NEAR + 1)), key=lambda n: (abs(n - at), n))[1:]
    useful = (n for n in near if turn[n].act not in ("chat", "undo", "yes", "so", "else"))
    others = (Source(turn[n].text, f"{turn[n].act} {'before' if n < at else 'after'}") for n in useful)
    return (Source(turn[at].text, "own"), *others, *(Source(text, "earlier") for text in earlier))


@lru_cache(maxsize=16_384)
def _edge(text: str, at: int, step: int) -> Features:
    """For a value that starts at a token (`step` is -1) or ends there (1)."""
    words, off = tokens(text), tokens("|")[0]
    own, a, b, c = (words[n] if 0 <= n < len(words) else off for n in range(at, at + 4 * step, step))
    inside = (
        f"0 {own.form}",
        f"0 shape {own.shape}",
        f"0 {own.sort}",
        f"shapes {own.shape[:2]} {a.shape[:2]}",
    )
    outside = (f"1 {a.form}", f"1 {a.sort}", f"2 {b.form}", f"3 {c.form}", f"1,2 {a.form} {b.form}")
    return named(f"edge {step}", inside + outside)


@lru_cache(maxsize=16_384)
def _tags(token: Token, tool: Tool, parameter: Parameter) -> Features:
    """How one token relates to a parameter."""
    unit = token.low.lstrip("0123456789.-") if token.low[0].isdigit() else token.stem
    near = (
        likeness((unit,), stems(parameter.name)).max() if unit.isalpha() and token.low not in GRAMMAR else 0
    )
    examples = tokens(" ".join(parameter.examples))
    return (
        *flags(name=near == 1, close=near > 0.6, akin=near > 0.35, other=near < 1 and unit in tool.inputs),
        *flags(only=near == 1 and tool.inputs.count(unit) == 1, tool=unit in stems(tool.about)),
        *flags(about=unit in stems(parameter.description), example=any(token.low == t.low for t in examples)),
        *flags(shape=any(token.shape == own.shape for own in examples)),
        *flags(initial=(token.is_id or len(token.low) == 1) and token.low[0] == parameter.name[0]),
    )


def _links(text: str, at: int, step: int, tool: Tool, parameter: Parameter) -> Features:
    """As `_edge`, for how the tokens there and just outside the value relate to the parameter."""
    words, head = tokens(text), parameter.name.split()
    beyond = words[at + 1 : at + 5] if step > 0 else words[max(0, at - 7) : at][::-1]
    outside = tuple(takewhile(lambda token: not token.low[0].isdigit() and token.low not in ",.?", beyond))
    near = [words[at], *(token for token in outside if token.is_word)][:4]
    tags = [f"{tag}@{n}{step}" for n, token in enumerate(near) for tag in _tags(token, tool, parameter)]
    tags += [f"{tag} beside {step}" for token in outside[:1] for tag in _tags(token, tool, parameter)]
    beside = beyond[0].form if beyond else "|"
    if step > 0:
        return (*tags, *named(head[-1], (f"+1 {beside}", words[at].shape[:4], f"0 {words[at].form}")))
    place = f"{tool.title.partition(' ')[0]} {tool.parameters.index(parameter)}"
    return (*tags, *named(f"-1 {beside}", (head[0], head[-1], place)))


@lru_cache(maxsize=4096)
def parameter_features(tool: Tool, parameter: Parameter) -> Features:
    alike = [other for other in tool.parameters if other.kind == parameter.kind]
    return (
        *named("name", (*parameter.name.split(), f"head {parameter.name.split()[-1]}")),
        *named("about", (*stems(parameter.description)[:14], *map(shape, parameter.examples[:2]))),
        f"{parameter.kind} {parameter.schema.get('type')} {parameter.layout}",
        f"{min(alike.index(parameter), 3)} of {min(len(alike), 4)}",
        *flags(required=parameter.required, many=parameter.many, only=len(tool.parameters) == 1),
    )


def table(
    source: Source, tool: Tool, parameter: Parameter
) -> tuple[list[Candidate], list[Features], np.ndarray]:
    """The candidates, some groups of features, and for each candidate the six groups that describe it."""
    found, text = candidates(source.text, parameter), source.text
    own = (*parameter_features(tool, parameter), f"from={source.relation}", f"own={source.relation == 'own'}")
    edges = [edge for candidate in found for edge in ((candidate.first, -1), (candidate.last, 1))]
    used = {edge: place for place, edge in enumerate(dict.fromkeys(edges), 1)}
    groups = [own, *(_edge(text, *edge) for edge in used), *(_links(text, *e, tool, parameter) for e in used)]
    ends = np.array([used[edge] for edge in edges], int).reshape(-1, 2)
    each = len(groups) + np.arange(len(found))[:, None]
    return found, [*groups, *(c.features for c in found)], np.hstack([0 * each, ends, ends + len(used), each])


@lru_cache(maxsize=4096)
def scored(source: Source, tool: Tool, parameter: Parameter) -> list[Value]:
    """Those that keep to the schema, the best first. The figure that a condition compares with is no value."""
    (found, groups, rows) = table(source, tool, parameter)
    model = network("slots")
    words = tokens(source.text)
    left_out = model.scores(model.vector((*parameter_features(tool, parameter), "left out")))
    scores = (model.scores(np.array([*map(model.vector, groups)])[rows].sum(axis=1)) - left_out)[:, 0]
    best = (
        (float(scores[at]), found[at]) for at in np.argsort(-scores, kind="stable")[:KEPT] if scores[at] > -5
    )
    values = [Value(score, c.value, source, words[c.first].start, words[c.last].end) for score, c in best]
    if source.relation.startswith(("if", "unless")):
        values = [value for value in values if not sign_before(source.text[: value.start])]
    is_free = parameter.schema.keys() <= {"type", "description", "default"} and parameter.kind == "text"
    is_free |= parameter.kind == "moment"  # It is checked once it is written out.
    return [v for v in values if is_free or v.value == FOUND or not problem(v.value, parameter.schema)]
