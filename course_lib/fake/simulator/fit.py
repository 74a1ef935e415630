"""How likely it is that a clause calls for each tool or colleague, or for none of them."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.filling import fill
from course_lib.fake.simulator.meaning import closeness, likeness, nearest_phrase, phrases_in, rarity
from course_lib.fake.simulator.network import Features, flags, level, named, network, softmax
from course_lib.fake.simulator.slots import Source
from course_lib.fake.simulator.text import stems, tokens
from course_lib.fake.simulator.tools import Team, Tool
from course_lib.fake.simulator.values import numbers

SHORTLIST, FAR_BEHIND = 4, 6  # Only the likeliest tools are worth filling in.


class Fit(NamedTuple):
    tool: Tool
    chance: float


def _share(weights: np.ndarray, alike: np.ndarray) -> float:
    return float(weights @ (alike * 100).round()) / 100 / (weights.sum() or 1) if len(weights) else 0


@lru_cache(maxsize=8192)
def _measures(text: str, remarks: str, tool: Tool) -> dict[str, float]:
    """Ways in which the words of a clause, and of the remarks around it, resemble a tool's."""
    said, whole, words = stems(text), stems(f"{text} {remarks}"), tokens(text)
    title, purpose = stems(tool.title), stems(tool.purpose)
    # A word that only introduces an id, as "order" does in "order 24680", says little of what is wanted.
    labels = [token.stem for token, after in pairwise(words) if after.is_id and token is not words[0]]
    phrases = tuple(term for term in phrases_in(text) if term not in labels)
    to_title, to_purpose = likeness(title, phrases).max(axis=1), likeness(purpose, phrases).max(axis=1)
    known = likeness(said, (*title, *purpose)).max(axis=1)
    verbs = [token.stem for token in words if token.sort in ("<verb 2False>", "<verb 3False>")]
    in_details = likeness(whole, (*title, *tool.details)).max(axis=1)
    return {
        "gist": closeness(text, tool.about),
        "gist of name": closeness(text, tool.title),
        "gist of all": closeness(f"{text} {remarks}", tool.about),
        "phrase": nearest_phrase(text, tool.title),
        "name": _share(rarity(title), to_title),
        "name exactly": _share(rarity(title), to_title == 1),
        "name in all": _share(rarity(title), likeness(title, whole).max(axis=1)),
        "name at best": to_title.max(initial=0),
        "name at worst": to_title.min(initial=1),
        "verb": max(to_title[:1].sum(), to_purpose[:1].sum()),
        "noun": to_title[-1:].sum(),
        "purpose": _share(rarity(purpose), to_purpose),
        "first word": known[:1].sum(),
        "own verb": max((near for stem, near in zip(said, known, strict=True) if stem in verbs), default=0.5),
        "words": _share(rarity(said), known),
        "weight": float(rarity(said) @ (known > 0.7)) / 300,
        "details": _share(rarity(whole), in_details > 0.7),
        "weight of details": float(rarity(whole) @ (in_details > 0.7)) / 500,
    }


@lru_cache(maxsize=4096)
def _value_features(tool: Tool, sources: tuple[Source, ...]) -> Features:
    """Whether the values fit the tool, and what they leave unexplained."""
    filling, text = fill(tool, sources), sources[0].text
    own = [value for values in filling.values() for value in values if value.source == sources[0]]
    free = {at: t for at, t in enumerate(tokens(text)) if not any(v.start <= t.start < v.end for v in own)}
    left, figures = tuple(t.stem for t in free.values() if t.is_word), {n.first for n in numbers(text)}
    known = likeness(left, (*stems(tool.title), *tool.details)).max(axis=1)
    missing = [
        parameter.kind for parameter in tool.parameters if parameter.required and parameter not in filling
    ]
    counts = {
        "missing": len(missing),
        "filled": len(own),
        "filled elsewhere": sum(map(len, filling.values())) - len(own),
        "weakest": min((values[0].score for p, values in filling.items() if p.required), default=0),
        "strength": sum(min(value.score, 5) for value in own) / 2,
        "unused ids": sum(token.is_id for token in free.values()),
        "unused numbers": sum(at in figures and not token.is_id for at, token in free.items()),
        "unused names": sum(at > 0 and token.is_word and token.shape[0] == "A" for at, token in free.items()),
        "left": 10 * _share(rarity(left), known) if left else 10,
        "strange": float(rarity(left) @ (known < 0.3)) / 40 if left else 0,
    }
    takes = named(
        "takes", (p.kind for p, values in filling.items() if values[0] in own and values[0].score > 2)
    )
    return (*_levels(counts, 1), *takes, *named("lacks", missing))


def _levels(measures: dict[str, float], step: float = 0.1) -> Features:
    return tuple(feature for name, value in measures.items() for feature in level(name, value, step))


def options(
    clause: Clause, sources: tuple[Source, ...], tools: Team, previous: Tool | None
) -> tuple[list[Tool], list[tuple[Features, ...]]]:
    """The likeliest tools, and four groups of features for each of them and then for none."""
    said, opening, rows = stems(clause.text), tokens(clause.bare)[:2], []
    is_leaning = clause.act in ("if", "no") or len(said) < 2
    remarks = " ".join(
        s.text for s in sources[1:4] if is_leaning or s.relation.startswith(("tell", "no", "if"))
    )
    measures = {tool: _measures(clause.text, remarks, tool) for tool in tools}
    total = {tool: sum(measures[tool].values()) + 3 * (tool is previous) for tool in tools}
    short = sorted(tools, key=lambda tool: (-total[tool], tool.name))
    if not (is_team := short[0].kind == "colleague"):
        short = [tool for tool in short[:SHORTLIST] if total[tool] > total[short[0]] - FAR_BEHIND]
    common = (f"act={clause.act}", f"tools={min(len(tools), 5)}", f"team={is_team}", *flags(remarks=remarks))
    common += _levels({"size": len(said), "first": rarity(said)[:1].sum() / 10}, 1)
    common += named("opens", (*(token.form for token in opening), *(token.sort for token in opening[:1])))
    for tool in short:
        rivals, own = [measures[other] for other in short[:8] if other is not tool], measures[tool]
        gaps = {name: own[name] - max(rival[name] for rival in rivals) for name in own if rivals}
        lead = _levels({f"{name} ahead": max(-0.4, min(gap, 0.5)) for name, gap in gaps.items()})
        kind = (f"{clause.act} {tool.kind}", f"again={tool is previous}")
        rows.append((common, (*kind, *_levels(own)), lead, () if is_team else _value_features(tool, sources)))
    return short, [*rows, (common, ("none",), (), ())]


@lru_cache(maxsize=2048)
def fits(clause: Clause, sources: tuple[Source, ...], tools: Team, previous: Tool | None = None) -> list[Fit]:
    """The likeliest first. `previous` is the tool of the clause before, which "and 2 of pie" goes on with."""
    if not tools:
        return []
    (short, rows), model = options(clause, sources, tools, previous), network("fit")
    chances = softmax(model.scores(np.array([sum(map(model.vector, row)) for row in rows]))[:, 0])
    return sorted(map(Fit, short, chances), key=lambda fit: (-fit.chance, fit.tool.name))
