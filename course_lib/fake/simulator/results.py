"""Reading what tools return, and saying it in sentences."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from course_lib.fake.simulator.clauses import label
from course_lib.fake.simulator.text import ids, listed, sentence, spaced

Record = dict[str, str]
_NAME = r"[A-Za-z][A-Za-z_ ]{0,24}"
PAIR = re.compile(rf"(?:^|[,;|\n]) *({_NAME})(?:: |=)((?:(?!, {_NAME}(?:: |=))[^;|\n])+)")
SAID = re.compile(rf"^For ({_NAME}) (\S+),|\b[Tt]he ({_NAME}?) (?:is|are) (.+?)(?=,? and the |, the |\.?$)")


@dataclass(frozen=True)
class Result:
    """A tool call and its result."""

    name: str
    args: dict[str, Any]
    text: str
    failed: bool = False

    @property
    def is_hit(self) -> bool:
        return not self.failed and outcome(self.text) != "miss"

    @property
    def fact(self) -> str:
        """With what it is about, which a tool need not repeat."""
        given = [str(value) for value in self.args.values() if len(str(value)) < 40]
        if self.is_hit and re.fullmatch(r"(?i)[^a-z]+|true|false", self.text):
            return sentence(
                f"The result of {spaced(self.name)}{' for ' * any(given)}{listed(given)} is {self.text}"
            )
        keys = [value for value in self.args.values() if ids(str(value)) == [str(value).lower()]]
        unsaid = [key for key in keys if isinstance(key, str) and key.lower() not in self.text.lower()]
        return f"{', '.join(unsaid)}{': ' * any(unsaid)}{self.text or 'Nothing was found.'}"


def outcome(text: str) -> str:
    """One of "hit", "miss", "no", "beyond", "promise" and "question", which training/README.md explains."""
    return "miss" if text.strip() in ("", "null", "None", "[]", "{}") else label("results", text)


def parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{spaced(name)} {_flat(own)}" for name, own in value.items())
    if isinstance(value, list):
        return listed(map(_flat, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value)


@lru_cache(maxsize=1024)
def record(text: str) -> Record:
    """The fields of JSON or of "name: value" pairs. Prose has none."""
    if isinstance(data := parsed(text), dict):
        return {spaced(name): _flat(value) for name, value in data.items()}
    pairs = PAIR.findall(text.removesuffix("."))
    is_whole = PAIR.match(text) and (len(pairs) > 1 or (" " not in pairs[0][1] and pairs[0][0].islower()))
    return {spaced(name): value.strip() for name, value in pairs} if is_whole else {}


def rows(text: str) -> list[str]:
    """A result's records, or else the result."""
    if isinstance(data := parsed(text), list) and data:
        return [json.dumps(row) if isinstance(row, dict) else _flat(row) for row in data]
    lines = text.splitlines()
    return lines if lines and data is None and all(len(record(line)) > 1 for line in lines[:3]) else [text]


def by_subject(facts: Iterable[str]) -> list[str]:
    """The facts, split where `told` starts on another record."""
    return [own for fact in facts for own in re.split(r"(?<=\.) (?=For )", fact)]


def fields(text: str) -> Record:
    """As `record`, and also from sentences such as `told` writes."""
    found = SAID.findall(text) if len(text) < 1000 else []
    return record(text) or {
        re.sub("^(amount|number) (?!of)", "", (a or c).lower()): b or d for a, b, c, d in found
    }


def told(row: Record) -> str:
    """A record as a sentence."""
    (key, value), *rest = row.items()
    is_subject, parts = bool(rest) and ids(value) == [value.lower()], []
    for name, own in rest if is_subject else row.items():
        if re.fullmatch(r"\w+[^e]ed|paid|spent|due|left", name) and re.fullmatch(r"[$€£]?[\d.,]+", own):
            name = f"{'number' if own.isdigit() and name.endswith('ed') else 'amount'} {name}"
        parts.append(f"the {name} {'are' if re.fullmatch('[a-z]+[^sui]s', name) else 'is'} {own}")
    said = f"For {key.removesuffix(' id')} {value}, " * is_subject + listed(parts)
    said = said.replace(" and the ", ", and the ") if any(", " in own for own in row.values()) else said
    return sentence(said[0].upper() + said[1:])
