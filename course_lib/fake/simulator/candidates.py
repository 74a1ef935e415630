"""The values that a clause could give a parameter, each with the features that it is scored on."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from course_lib.fake.simulator.meaning import likeness, nearest_phrase
from course_lib.fake.simulator.network import Features, flags, level, lines, named
from course_lib.fake.simulator.schemas import TIME_STEMS, Parameter
from course_lib.fake.simulator.text import GRAMMAR, NEGATIONS, QUOTED, has, shape, spaced, stems, tokens
from course_lib.fake.simulator.values import MINUTES, MOMENT, numbers, plain

LONGEST_NAME = 6  # Tokens. A longer value is a quotation, or runs to the end of its clause.
FOUND = "\0what has been found"
REFERS_BACK = re.compile(
    r"(?i)\b(?:(?:the|that|those|its|their|my) [a-z']+|it|that|this|them|her|him|wh\w+ever)\b"
)


class Candidate(NamedTuple):
    first: int  # Tokens.
    last: int
    value: Any
    features: Features


@cache
def rewordings() -> dict[str, list[str]]:
    """What the examples pass for some words, as "EUR" for "euros" and 2 for "a couple"."""
    return {words: values for words, *values in (line.split("\t") for line in lines("rewordings"))}


def _span(match: re.Match[str], group: int = 0) -> tuple[int, int]:
    start, end = match.span(group)
    inside = [at for at, token in enumerate(tokens(match.string)) if token.end > start and token.start < end]
    return (inside[0], inside[-1]) if inside else (0, 0)


@lru_cache(maxsize=1024)
def _spans(text: str) -> list[Candidate]:
    words, moments, found = tokens(text), {*map(_span, MOMENT.finditer(text))}, []
    quotes = {_span(match, match.lastindex or 0) for match in QUOTED.finditer(text)}
    solid = [at for at, token in enumerate(words) if token.low[-1].isalnum() and token.low[0] != "'"]
    ends = [at for at in solid if words[at].low not in GRAMMAR or words[at].shape[0] == "A"] + solid[-1:]
    starts = [at for at in solid if words[at].low not in GRAMMAR or words[at].shape[:2] in ("Aa", "AA")]
    spans = {(a, b) for a in starts for b in ends if 0 <= b - a < LONGEST_NAME}
    for a, b in sorted(spans | quotes | moments | {(a, solid[-1]) for a in solid[-80:-2]}):
        inside = words[a : b + 1]
        cuts = any((x, y) != (a, b) and x <= b and a <= y for x, y in quotes | moments)
        own = (f"length={min(b - a, 9)}", f"shape={' '.join(token.shape[:4] for token in inside[:3])}")
        marks = named("inside", sorted({token.form for token in inside[1:-1] if not token.is_word}))
        marks += flags(quoted=(a, b) in quotes, moment=(a, b) in moments, cuts=cuts)
        marks += flags(capitals=all(token.shape[0] == "A" for token in inside))
        found.append(Candidate(a, b, text[words[a].start : words[b].end], (*own, *marks)))
    return found


@lru_cache(maxsize=1024)
def _reworded(text: str) -> list[Candidate]:
    words = tokens(text)
    return [
        Candidate(a, b, value, ("reworded", f"reworded={shape(value)}", f"reworded length={b - a}"))
        for a in range(len(words))
        for b in range(a, min(a + 4, len(words)))
        for value in rewordings().get(text[words[a].start : words[b].end].lower(), ())
    ]


def _numbers(text: str, parameter: Parameter) -> Iterator[Candidate]:
    found, dated = numbers(text), [*map(_span, MOMENT.finditer(text))]
    for at, (first, last, value, unit) in enumerate(found):
        own = flags(
            fraction=value % 1, dated=any(a <= first <= b for a, b in dated), year=1500 < value < 2100
        )
        own += (
            f"number {min(at, 3)} of {min(len(found), 4)}",
            f"digits={len(str(int(value)))}",
            f"unit={unit}",
        )
        if unit in MINUTES and parameter.unit and (ratio := MINUTES[unit] / TIME_STEMS[parameter.unit]) != 1:
            yield Candidate(first, last, plain(value * ratio), (*own, "converted"))
            own += ("not converted",)
        if unit in ("%", "percent"):
            yield Candidate(first, last, plain(value / 100), (*own, "as a share"))
        yield Candidate(first, last, value, own)
    for other in _reworded(text):
        is_apart = all(n.last + 1 < other.first or other.last < n.first for n in found)
        if is_apart and re.fullmatch(r"\d+(\.\d+)?", other.value):
            yield other._replace(value=plain(float(other.value)))


def _choices(text: str, parameter: Parameter) -> Iterator[Candidate]:
    """Each option, at the word that comes closest to it. Yes and no go by the parameter's own words."""
    words, found = tokens(text), []
    said, is_said = tuple(token.stem for token in words), [token.low not in GRAMMAR for token in words]
    for option in parameter.options[:200]:
        is_flag = (label := spaced(str(option))) in ("true", "false", "yes", "no")
        own = stems(parameter.name) or stems(parameter.description) if is_flag else ()
        alike = likeness(said, own or tuple(token.stem for token in tokens(label)))
        may_be_said = not is_flag and str(option).lower() in text.lower()
        exact = may_be_said and re.search(rf"(?i)(?<![\w']){re.escape(str(option))}(?![\w+'-])", text)
        at = int((alike.max(axis=1) * is_said).argmax())
        first, last = _span(exact) if exact else (at, at)
        whole = 1 if exact else max(float(alike.max(axis=0).mean()), nearest_phrase(text, label))
        denied = any(
            token.low in {*NEGATIONS, "except", "than"} for token in words[max(0, first - 4) : first]
        )
        features = (*level("whole", whole), *level("part", alike[at].max()), f"option={label} {denied}")
        features += (f"option,word={label} {said[at]}", *flags(exact=exact, denied=denied, flag=is_flag))
        features += flags(default=str(option).lower() == str(parameter.schema.get("default")).lower())
        found.append((whole + len(label) / 1000, Candidate(first, last, option, features)))
    best = max(whole for whole, _ in found)
    for whole, one in found:
        yield one._replace(features=(*one.features, *level("behind", best - whole), f"best={whole == best}"))


def candidates(text: str, parameter: Parameter) -> list[Candidate]:
    if parameter.kind == "object" or not tokens(text):
        return []
    if parameter.kind == "choice":
        return list(_choices(text, parameter))
    if parameter.kind == "moment":
        found = enumerate(MOMENT.finditer(text))
        return [Candidate(*_span(m), m[0], (f"moment {at}", *flags(**m.groupdict()))) for at, m in found]
    references = REFERS_BACK.finditer(text)
    back = [Candidate(*_span(m), FOUND, ("refers back", f"refers={m[0][-3:]}")) for m in references]
    if parameter.kind == "number":
        return [*_numbers(text, parameter), *back]
    shapes = {shape(example) for example in parameter.examples}
    is_coded = shapes or has(
        "code|format|symbol|abbrev|ticker|curr", f"{parameter.name} {parameter.description}"
    )
    others = [(one, f"as example={shape(one.value) in shapes}") for one in _reworded(text) if is_coded]
    return [*_spans(text), *(one._replace(features=(*one.features, own)) for one, own in others), *back]
