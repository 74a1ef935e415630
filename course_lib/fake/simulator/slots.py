"""Filling a tool's parameters: score every candidate, and give out the best first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from course_lib.fake.simulator.candidates import Candidate, candidates, edges, links, parameter_features
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.network import Features, network, softmax
from course_lib.fake.simulator.schemas import Parameter, problem
from course_lib.fake.simulator.text import tokens
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import sign_before

KEPT, NEAR = 12, 6  # Candidates from each source, and sources on each side of a clause.
JOINS_A_LIST = re.compile(r"(?i)['\"]?\s*(?:,|(?:,? ?(?:and|&|plus|as well as)))\s*(?:\w+ )?[#$'\"]?")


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


@dataclass
class Filling:
    values: dict[Parameter, list[Value]] = field(default_factory=dict)  # Several make a list.
    runners_up: dict[Parameter, list[Value]] = field(default_factory=dict)
    missing: list[Parameter] = field(default_factory=list)

    @property
    def used(self) -> list[Value]:
        return [value for values in self.values.values() for value in values]


def sources_of(turn: Sequence[Clause], at: int, earlier: Sequence[str] = ()) -> tuple[Source, ...]:
    """For one clause of a turn: itself, its nearest neighbours, and then earlier turns, the latest first."""
    near = sorted(range(max(0, at - NEAR), min(len(turn), at + NEAR + 1)), key=lambda n: (abs(n - at), n))[1:]
    useful = (n for n in near if turn[n].act not in ("chat", "undo", "yes", "so", "else"))
    others = (Source(turn[n].text, f"{turn[n].act} {'before' if n < at else 'after'}") for n in useful)
    return (Source(turn[at].text, "own"), *others, *(Source(text, "earlier") for text in earlier))


def table(
    source: Source, tool: Tool, parameter: Parameter
) -> tuple[list[Candidate], list[Features], np.ndarray]:
    """The candidates, some groups of features, and for each candidate the six groups that describe it."""
    if not (found := candidates(source.text, parameter)):
        return [], [], np.zeros((0, 6), int)
    own = (*parameter_features(tool, parameter), f"from={source.relation}", f"own={source.relation == 'own'}")
    spans = (2 * np.array([(c.first, c.last) for c in found]) + [0, 1]).ravel()
    used, places = np.unique(spans, return_inverse=True)
    groups = [own, *(edges(source.text)[edge] for edge in used)]
    groups += [
        *(links(source.text, edge, tool, parameter) for edge in used.tolist()),
        *(c.features for c in found),
    ]
    ends, each = 1 + places.reshape(-1, 2), 1 + 2 * len(used) + np.arange(len(found))[:, None]
    return found, groups, np.hstack([0 * each, ends, ends + len(used), each])


def left_out(tool: Tool, parameter: Parameter) -> Features:
    return (*parameter_features(tool, parameter), "left out")


@lru_cache(maxsize=4096)
def ranked(source: Source, tool: Tool, parameter: Parameter) -> list[Value]:
    found, groups, rows = table(source, tool, parameter)
    if not found:
        return []
    model, words = network("slots"), tokens(source.text)
    hidden = np.array([*map(model.vector, groups)])[rows].sum(axis=1)
    scores = (model.scores(hidden) - model.scores(model.vector(left_out(tool, parameter))))[:, 0]
    best = ((float(scores[at]), found[at]) for at in np.argsort(-scores, kind="stable")[:KEPT])
    return [Value(score, c.value, source, words[c.first].start, words[c.last].end) for score, c in best]


def _fits(value: Value, parameter: Parameter) -> bool:
    """A date is checked once it is written out, and a result once it has come."""
    is_final = parameter.kind != "moment" and not str(value.value).startswith("\0")
    is_free = parameter.schema.keys() <= {"type", "description", "default"} and parameter.kind == "text"
    return is_free or not is_final or not problem(value.value, parameter.schema)


@lru_cache(maxsize=2048)
def fill(tool: Tool, sources: tuple[Source, ...], least: float = -1) -> Filling:
    """`least` is the lowest score at which a required parameter takes a value."""
    filling, now = Filling(), [source for source in sources if source.relation != "earlier"]
    open_ = {p: _candidates(now, tool, p) for p in tool.parameters}
    for parameter, values in open_.items():  # A correction replaces whatever it can.
        fixes = [value for value in values if value.source.relation.startswith("fix") and value.score > 0]
        open_[parameter] = [*fixes, *(value for value in values if value not in fixes)]
    while open_ := {p: own for p, values in open_.items() if (own := _usable(values, p, filling, least))}:
        parameter = max(
            open_, key=lambda p: (softmax(np.array([0, *(v.score for v in open_[p])]))[1], p.required)
        )
        best, *filling.runners_up[parameter] = open_.pop(parameter)
        filling.values[parameter] = [best]
        filling.values[parameter] = _list_with(best, parameter, filling) if parameter.many else [best]
    for parameter in (p for p in filling.values if not p.many):
        filling.values[parameter] = _list_with(filling.values[parameter][0], parameter, filling)
    for parameter in (p for p in tool.parameters if p.required and p not in filling.values):
        earlier = (_candidates([source], tool, parameter) for source in sources if source not in now)
        if values := next((usable for own in earlier if (usable := _usable(own, parameter, filling, 0))), []):
            filling.values[parameter] = values[:1]
        else:
            filling.missing.append(parameter)
    return filling


def _candidates(sources: Sequence[Source], tool: Tool, parameter: Parameter) -> list[Value]:
    found = [value for source in sources for value in ranked(source, tool, parameter) if value.score > -5]
    # The figure that a condition compares with is no argument.
    found = [
        v
        for v in found
        if not (v.source.relation.startswith(("if", "unless")) and sign_before(v.source.text[: v.start]))
    ]
    return sorted((value for value in found if _fits(value, parameter)), key=lambda value: -value.score)


def _usable(values: list[Value], parameter: Parameter, filling: Filling, least: float) -> list[Value]:
    """Those that no other parameter has taken, if the best of them is good enough. Options may share words,
    and so may a date and a time."""
    rivals = (
        p
        for p in filling.values
        if "choice" not in (p.kind, parameter.kind) and not "" != p.layout != parameter.layout != ""
    )
    taken = [value for rival in rivals for value in filling.values[rival]]
    free = [value for value in values if not any(map(value.overlaps, taken))]
    return free if free and free[0].score > (least if parameter.required else 0.3) else []


def _list_with(best: Value, parameter: Parameter, filling: Filling) -> list[Value]:
    """The values that stand in a list with the best. "Lyon, France" is no list without an "and"."""
    found, text, many, others = [best], best.source.text, parameter.many, filling.runners_up[parameter]
    good = [
        v for v in others if v.source == best.source and v.score > (-4 if many else max(0, best.score - 4))
    ]
    for value in good * 3:
        gaps = (text[min(value.end, v.end) : max(value.start, v.start)] for v in found)
        is_new = not any(map(value.overlaps, [*found, *filling.used]))
        if is_new and (
            any(map(JOINS_A_LIST.fullmatch, gaps))
            or (many and value.score > 0 and parameter.kind == "choice")
        ):
            found.append(value)
    whole = text[min(value.start for value in found) : max(value.end for value in found)]
    return (
        sorted(found, key=lambda value: value.start)
        if many or re.search(r"(?i)\b(?:and|plus|as well)\b|&", whole)
        else [best]
    )
