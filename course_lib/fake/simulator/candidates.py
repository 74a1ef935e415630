"""The values that a clause could give a parameter, each with the features that it is scored on."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from course_lib.fake.simulator.clauses import QUOTED
from course_lib.fake.simulator.meaning import likeness, nearest, nearest_phrase
from course_lib.fake.simulator.network import Features, flags, level, lines, named
from course_lib.fake.simulator.schemas import TIME_STEMS, Parameter
from course_lib.fake.simulator.text import GRAMMAR, NEGATIONS, Token, shape, spaced, stems, tokens
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import MINUTES, MOMENT, numbers, plain

LONGEST_NAME = 6  # Tokens. A longer value is a quotation, or runs to the end of its clause.
RESULT = "\0the last result"
REFERS_BACK = re.compile(r"(?i)\b(?:(?:the|that) (?:result|answer|total|sum|output|summary)|it|that|this)\b")


class Candidate(NamedTuple):
    first: int  # Tokens.
    last: int
    value: Any
    features: Features


@cache
def rewordings() -> dict[str, list[str]]:
    """What the examples pass for some words, as "EUR" for "euros" and 2 for "a couple"."""
    return {words: values for words, *values in (line.split("\t") for line in lines("rewordings"))}


def _tokens_of(text: str, start: int, end: int) -> tuple[int, int]:
    inside = [at for at, token in enumerate(tokens(text)) if token.end > start and token.start < end]
    return (inside[0], inside[-1]) if inside else (0, 0)


@lru_cache(maxsize=1024)
def _spans(text: str) -> list[Candidate]:
    words = tokens(text)
    solid = [at for at, token in enumerate(words) if token.low[-1].isalnum() and token.low[0] != "'"]
    quotes = {_tokens_of(text, *match.span(match.lastindex or 0)) for match in QUOTED.finditer(text)}
    moments = {_tokens_of(text, *match.span()) for match in MOMENT.finditer(text)}
    ends = [
        at for at in solid if words[at].low not in GRAMMAR or words[at].text[0].isupper() or at == solid[-1]
    ]
    starts = [at for at in solid if words[at].low not in GRAMMAR or words[at].shape[:2] in ("Aa", "AA")]
    spans = {(a, b) for a in starts for b in ends if 0 <= b - a < LONGEST_NAME}
    spans |= {(a, ends[-1]) for a in solid if a < ends[-1] - 1} if ends else set()
    found = []
    for a, b in sorted(spans | quotes | moments):
        inside = words[a : b + 1]
        features = (
            f"length={min(b - a, 9)}",
            f"shape={' '.join(token.shape[:4] for token in inside[:3])}",
            *named("inside", sorted({token.form for token in inside[1:-1] if not token.is_word})),
            *flags(
                quoted=(a, b) in quotes,
                moment=(a, b) in moments,
                capitals=all(t.shape[0] == "A" for t in inside),
            ),
            *flags(cuts=any((x, y) != (a, b) and x <= b and a <= y for x, y in quotes | moments)),
        )
        found.append(Candidate(a, b, text[words[a].start : words[b].end], features))
    return found


@lru_cache(maxsize=1024)
def _reworded(text: str) -> list[Candidate]:
    words, known = tokens(text), rewordings()
    spans = ((a, b) for a in range(len(words)) for b in range(a, min(a + 4, len(words))))
    said = ((a, b, text[words[a].start : words[b].end].lower()) for a, b in spans)
    return [
        Candidate(a, b, value, ("reworded", f"reworded={shape(value)}", f"reworded length={b - a}"))
        for a, b, own in said
        for value in known.get(own, ())
    ]


def _numbers(text: str, parameter: Parameter) -> Iterator[Candidate]:
    found = numbers(text)
    dated = [_tokens_of(text, *match.span()) for match in MOMENT.finditer(text)]
    for at, (first, last, value, unit) in enumerate(found):
        own: Features = (
            f"number {min(at, 3)} of {min(len(found), 4)}",
            f"digits={len(str(int(value)))}",
            f"unit={unit}",
        )
        own += flags(
            fraction=value % 1, dated=any(a <= first <= b for a, b in dated), year=1500 < value < 2100
        )
        if unit in MINUTES and parameter.unit and MINUTES[unit] != TIME_STEMS[parameter.unit]:
            yield Candidate(
                first, last, plain(value * MINUTES[unit] / TIME_STEMS[parameter.unit]), (*own, "converted")
            )
            own += ("not converted",)
        if unit in ("%", "percent"):
            yield Candidate(first, last, plain(value / 100), (*own, "as a share"))
        yield Candidate(first, last, plain(value), own)
    for other in _reworded(text):
        if re.fullmatch(r"\d+(\.\d+)?", other.value) and all(n.first != other.first for n in found):
            yield other._replace(value=plain(float(other.value)))


def _choices(text: str, parameter: Parameter) -> Iterator[Candidate]:
    """Each option, at the word that comes closest to it. Yes and no go by the parameter's own words."""
    words, found = tokens(text), []
    said = tuple(token.stem for token in words)
    is_said = np.array([token.low not in GRAMMAR for token in words])
    for option in parameter.options[:200]:
        label = spaced(str(option))
        is_flag = label in ("true", "false", "yes", "no")
        own = stems(parameter.name) or stems(parameter.description) if is_flag else ()
        alike = likeness(said, own or tuple(token.stem for token in tokens(label)))
        may_be_said = not is_flag and str(option).lower() in text.lower()
        exact = may_be_said and re.search(rf"(?i)(?<![\w']){re.escape(str(option))}(?![\w+'-])", text)
        at = int((alike.max(axis=1) * is_said).argmax())
        span = _tokens_of(text, *exact.span()) if exact else (at, at)
        whole = 1 if exact else max(float(alike.max(axis=0).mean()), nearest_phrase(text, label))
        denied = any(token.low in NEGATIONS for token in words[max(0, span[0] - 4) : span[0]])
        features = (*level("whole", whole), *level("part", alike[at].max()), f"option={label} {denied}")
        features += (f"option,word={label} {said[at]}", *flags(exact=exact, denied=denied, flag=is_flag))
        features += flags(default=str(option).lower() == str(parameter.schema.get("default")).lower())
        found.append((whole + len(label) / 1000, Candidate(*span, option, features)))
    best = max(whole for whole, _ in found)
    for whole, candidate in found:
        yield candidate._replace(
            features=(*candidate.features, *level("behind", best - whole), f"best={whole == best}")
        )


def candidates(text: str, parameter: Parameter) -> list[Candidate]:
    if parameter.kind == "object" or not tokens(text):
        return []
    if parameter.kind == "choice":
        return list(_choices(text, parameter))
    if parameter.kind == "moment":
        moments = MOMENT.finditer(text)
        return [
            Candidate(*_tokens_of(text, *m.span()), m[0], (f"moment {at}", *flags(**m.groupdict())))
            for at, m in enumerate(moments)
        ]
    back = [
        Candidate(*_tokens_of(text, *m.span()), RESULT, ("refers back",)) for m in REFERS_BACK.finditer(text)
    ]
    if parameter.kind == "number":
        return [*_numbers(text, parameter), *back]
    shapes = {shape(example) for example in parameter.examples}
    others = [
        c._replace(features=(*c.features, f"as example={shape(c.value) in shapes}")) for c in _reworded(text)
    ]
    is_coded = shapes or re.search(
        r"(?i)code|format|symbol|abbrev", f"{parameter.name} {parameter.description}"
    )
    return [*_spans(text), *(others if is_coded else ()), *back]


@lru_cache(maxsize=1024)
def edges(text: str) -> list[Features]:
    """For each token, the features of a value that starts there, and then of one that ends there."""
    words, found = tokens(text), list[Features]()
    form = ["|", "|", "|", *(token.form for token in words), "|", "|"]
    looks = ["|", *(token.shape[:2] for token in words), "|"]
    sort = ["|", *(token.sort for token in words), "|"]
    for at, token in enumerate(words):
        a, b, c, own, d, e = form[at : at + 6]
        before = (
            f"-1={c}",
            f"-2={b}",
            f"-3={a}",
            f"-2,-1={b} {c}",
            f"shapes before={looks[at]} {looks[at + 1]}",
        )
        after = (f"+1={d}", f"+2={e}", f"+1,+2={d} {e}", f"shapes after={looks[at + 1]} {looks[at + 2]}")
        found.append(
            (f"first={own}", f"first shape={token.shape}", f"first={token.sort}", f"-1={sort[at]}", *before)
        )
        found.append(
            (f"last={own}", f"last shape={token.shape}", f"last={token.sort}", f"+1={sort[at + 2]}", *after)
        )
    return found


@lru_cache(maxsize=16_384)
def _tags(token: Token, tool: Tool, parameter: Parameter) -> Features:
    """How one token relates to a parameter."""
    unit = token.low.lstrip("0123456789.-") if token.low[0].isdigit() else token.stem
    near = nearest(unit, stems(parameter.name)) if unit.isalpha() and token.low not in GRAMMAR else 0
    examples = tokens(" ".join(parameter.examples))
    return flags(
        name=near == 1,
        close=near > 0.6,
        akin=near > 0.35,
        only=near == 1 and tool.inputs.count(unit) == 1,
        about=unit in stems(parameter.description),
        tool=unit in stems(tool.about),
        other=near < 1 and unit in tool.inputs,
        example=any(token.low == own.low for own in examples),
        shape=any(token.shape == own.shape for own in examples),
        initial=token.is_id and token.low[0] == parameter.name[0],
    )


def links(text: str, edge: int, tool: Tool, parameter: Parameter) -> Features:
    """As one of `edges`, for how the tokens there and just outside the value relate to the parameter."""
    words, (at, is_end), head = tokens(text), divmod(edge, 2), parameter.name.split()
    outside = words[at + 1 : at + 5] if is_end else words[max(0, at - 7) : at][::-1]
    outside = tuple(takewhile(lambda token: not token.low[0].isdigit() and token.low not in ",.?", outside))
    near = [words[at], *(token for token in outside if token.is_word)][:4]
    tags = [f"{tag}@{n}{is_end}" for n, token in enumerate(near) for tag in _tags(token, tool, parameter)]
    tags += [f"{tag} beside {is_end}" for token in outside[:1] for tag in _tags(token, tool, parameter)]
    beside = words[at + 2 * is_end - 1].form if 0 <= at + 2 * is_end - 1 < len(words) else "|"
    if is_end:
        return (*tags, *named(head[-1], (f"+1 {beside}", words[at].shape[:4], f"0 {words[at].form}")))
    place = f"{tool.title.partition(' ')[0]} {tool.parameters.index(parameter)}"
    return (*tags, *named(f"-1 {beside}", (head[0], head[-1], place)))


@lru_cache(maxsize=4096)
def parameter_features(tool: Tool, parameter: Parameter) -> Features:
    alike = [other for other in tool.parameters if other.kind == parameter.kind]
    return (
        *named("name", parameter.name.split()),
        *named("about", stems(parameter.description)[:14]),
        *named("example", (shape(example) for example in parameter.examples[:2])),
        f"head={parameter.name.split()[-1]}",
        f"{parameter.kind} {parameter.schema.get('type')} {parameter.layout}",
        f"{min(alike.index(parameter), 3)} of {min(len(alike), 4)}",
        *flags(required=parameter.required, many=parameter.many, only=len(tool.parameters) == 1),
    )
