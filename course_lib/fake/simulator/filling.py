"""Giving out values to a tool's parameters, the surest first."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from course_lib.fake.simulator.candidates import FOUND
from course_lib.fake.simulator.network import softmax
from course_lib.fake.simulator.schemas import Parameter
from course_lib.fake.simulator.slots import Source, Value, scored
from course_lib.fake.simulator.text import has, ids, tokens
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import numbers

Filling = dict[Parameter, list[Value]]  # Several values make a list.
JOINS_A_LIST = re.compile(r"(?i)['\"]?\s*(?:,|(?:,? ?(?:and|or|&|\+|plus|as well as)))\s*(?:\w+ )?[#$'\"]?")
TWO_THINGS, WHOLE = "[a-z]+(?: [a-z]+)? and [a-z]+(?: [a-z]+)?", "query|topic|title|name|text|message|dish"
OPTIONAL = 1  # The score that an optional word needs.


def choices(tool: Tool, parameter: Parameter, sources: Sequence[Source]) -> list[Value]:
    """The best first. A correction replaces what it can, and a clause's own value comes before another order's."""

    def rank(value: Value) -> float:
        is_fix = value.source.relation.startswith("fix") and value.score > 0 and value.value != FOUND
        is_own_id = value.source.relation == "own" and ids(str(value.value)) == [str(value.value).lower()]
        is_anothers = value.source.relation.startswith(("order", "ask", "no", "if", "unless"))
        return value.score + 20 * is_fix + 2 * is_own_id - 2 * is_anothers - 2 * bool(value.value == FOUND)

    return sorted((v for source in sources for v in scored(source, tool, parameter)), key=rank, reverse=True)


@lru_cache(maxsize=2048)
def fill(tool: Tool, sources: tuple[Source, ...], least: float = -1) -> Filling:
    """`least` is the lowest score at which a required parameter takes a value."""
    filling, now = Filling(), [source for source in sources if source.relation != "earlier"]

    def free(values: list[Value], parameter: Parameter, least: float) -> list[Value]:
        """Options may share words with other values, and so may a date and a time."""
        rivals = [p for p in filling if "choice" not in (p.kind, parameter.kind)]
        taken = [v for p in rivals if not "" != p.layout != parameter.layout != "" for v in filling[p]]
        own = [value for value in values if not any(map(value.overlaps, taken))]
        return own if own and own[0].score > (least if parameter.required else 0.3) else []

    left, others = {p: choices(tool, p, now) for p in tool.parameters}, Filling()
    while left := {p: own for p, values in left.items() if (own := free(values, p, least))}:
        surest = max(left, key=lambda p: (softmax(np.array([0, *(v.score for v in left[p])]))[1], p.required))
        others[surest] = left.pop(surest)
        filling[surest] = others[surest][:1]
        filling[surest] = (
            _list_with(tool, surest, others[surest], filling) if surest.many else filling[surest]
        )
    for parameter in (p for p in filling if not p.many and not p.name[-1].isdigit()):
        filling[parameter] = _list_with(tool, parameter, others[parameter], filling)
    for parameter in (p for p in tool.parameters if p.required and p not in filling):
        earlier = (free(scored(s, tool, parameter), parameter, 0) for s in sources if s not in now)
        filling |= next(({parameter: own[:1]} for own in earlier if own), {})
    return filling


def tidied(tool: Tool, own: Source, filling: Filling) -> Filling:
    """Without doubtful options, and with parameters such as `a`, `b` and `c` taking a list's values in order."""
    sure = {p: v for p, v in filling.items() if p.required or p.kind == "number" or v[0].score > OPTIONAL}
    options = {str(v.value).lower() for p, own in sure.items() if p.kind == "choice" for v in own}
    if tool.kind == "change":  # In "book an SUV", the word is the kind of car, and not the driver too.
        sure = {p: v for p, v in sure.items() if p.kind != "text" or str(v[0].value).lower() not in options}
    series, words = (
        [p for p in tool.parameters if p.required and re.search(r"\b\w$|\d$", p.name)],
        tokens(own.text),
    )
    values = sorted(
        (sure[p] for p in series if p in sure and sure[p][0].source == own), key=lambda v: v[0].start
    )
    if len(numbers(own.text)) == len(series) and all(p.kind == "number" for p in series):
        values = [
            [Value(0, n.value, own, words[n.first].start, words[n.last].end)] for n in numbers(own.text)
        ]
    if len(values) == len(series) > 1 and len({(p.name[:-1], p.kind, p.many) for p in series}) == 1:
        between = own.text[values[0][0].end : values[-1][0].start]
        if not re.search(r"=|\b(?:from|into|by|is)\b", between):
            return sure | dict(zip(series, values, strict=True))
    return sure


def _list_with(tool: Tool, parameter: Parameter, values: list[Value], filling: Filling) -> list[Value]:
    """The values that stand in a list with the best. "Lyon, France" is no list, but three names are."""
    (best, *others), taken = values, [value for own in filling.values() for value in own]
    found, text, least = [best], best.source.text, -4 if parameter.many else max(-1, best.score - 5)
    for value in [v for v in others if v.source == best.source and v.score > least and v.value != FOUND] * 3:
        gaps = (text[min(value.end, v.end) : max(value.start, v.start)] for v in found)
        is_option = parameter.many and value.score > 0 and parameter.kind == "choice"
        if not any(map(value.overlaps, found + taken)) and (
            is_option or any(map(JOINS_A_LIST.fullmatch, gaps))
        ):
            found.append(value)
    if re.fullmatch(TWO_THINGS, str(best.value)) and not has(WHOLE, parameter.name):
        halves = [
            value for value in others if value.value in best.value.split(" and ") and value.overlaps(best)
        ]
        found = halves if len(halves) == 2 else found
    found.sort(key=lambda value: value.start)
    whole = text[found[0].start : found[-1].end]
    if has(r"or\b", whole):  # It can look up both, but only the user can choose which to change.
        return found if tool.kind == "look" else [best]
    return (
        found
        if parameter.many or re.search(r"(?i)\b(?:and|plus|as well)\b|[&+]", whole) or found[2:]
        else [best]
    )
