"""Reading what tools return, and saying it in sentences."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from course_lib.fake.simulator.network import Features, bag, flags, named, network
from course_lib.fake.simulator.text import forms, ids, listed, sentence, spaced, tokens

Record = dict[str, str]
_NAME = r"[A-Za-z][A-Za-z_ ]{0,24}"
PAIR = re.compile(rf"(?:^|[,;|\n]) *({_NAME})(?:: |=)((?:(?!, {_NAME}(?:: |=))[^;|\n])+)")
SAID = re.compile(
    rf"(?:^For ({_NAME}) (\S+),|\b[Tt]he ({_NAME}?) (?:is|are) (.+?)(?=,? and the |, the |\.?$))"
)


def outcome_features(text: str) -> Features:
    own = forms(text[:400])[:40]
    return (
        *bag("word", own),
        *named("early", own[:6]),
        *named("stem", (token.stem for token in tokens(text[:400])[:40] if token.is_word)),
        f"length={len(own) // 4}",
        *flags(record=record(text)),
    )


@lru_cache(maxsize=4096)
def outcome(text: str) -> str:
    """ "hit", "miss", "no", "beyond", "promise" or "question". training/README.md says what they mean."""
    return (
        "miss"
        if text.strip() in ("", "null", "None", "[]", "{}")
        else network("results").label(outcome_features(text))
    )


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{spaced(name)} {_flat(own)}" for name, own in value.items())
    if isinstance(value, list):
        return listed([*map(_flat, value)] or ["none"])
    return value if isinstance(value, str) else json.dumps(value)


@lru_cache(maxsize=1024)
def record(text: str) -> Record:
    """The fields of JSON or of "name: value" pairs. Prose has none."""
    with suppress(ValueError, RecursionError):
        return (
            {spaced(k): _flat(v) for k, v in data.items()}
            if isinstance(data := json.loads(text), dict)
            else {}
        )
    pairs = PAIR.findall(text.removesuffix("."))
    is_whole = PAIR.match(text) and (len(pairs) > 1 or (" " not in pairs[0][1] and pairs[0][0].islower()))
    return {spaced(name): value.strip() for name, value in pairs} if is_whole else {}


def rows(text: str) -> list[str]:
    """A result's records, or else the result."""
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text), list) and data:
            return [json.dumps(row) if isinstance(row, dict) else _flat(row) for row in data]
        return [text]
    lines = text.splitlines()
    return lines if lines and all(len(record(line)) > 1 for line in lines[:3]) else [text]


def fields(text: str) -> Record:
    """As `record`, and also from sentences such as `told` writes."""
    found = SAID.findall(text) if len(text) < 1000 and not record(text) else []
    return record(text) or {
        re.sub("^(amount|number) (?!of)", "", (a or c).lower()): b or d for a, b, c, d in found
    }


def told(row: Record) -> str:
    """A record as a sentence."""
    (key, value), *rest = row.items()
    is_subject = rest and ids(value) == [value.lower()]
    parts = []
    for name, own in rest if is_subject else row.items():
        if re.fullmatch(r"\w+[^e]ed|paid|spent|due|left", name) and re.fullmatch(r"[$€£]?[\d.,]+", own):
            name = f"{'number' if own.isdigit() and name.endswith('ed') else 'amount'} {name}"
        is_plural = re.fullmatch(r"\w+[^sui]s", name)
        parts.append(f"the {name} {'are' if is_plural else 'is'} {own}")
    said = f"For {key.removesuffix(' id')} {value}, " * bool(is_subject) + listed(parts)
    said = said.replace(" and the ", ", and the ") if any(", " in own for own in row.values()) else said
    return sentence(said[0].upper() + said[1:])
