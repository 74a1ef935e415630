"""Which of the things that have been found some words mean: "the posters", "the second", "the cheapest"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from course_lib.fake.simulator.conditions import figures
from course_lib.fake.simulator.results import record, rows
from course_lib.fake.simulator.text import has, sentences, stems
from course_lib.fake.simulator.values import numbers

PLACES = {"first|former": 0, "second|latter": 1, "third": 2, r"last one|last\W*$": -1}
LEAST = r"cheap|(?:low|small|short|earli)e[rs]|le(?:ss|ast) \w+ive|morning"
MOST = r"(?:high|bigg|larg|long|prici|dear|lat)e[rs]|mo(?:re|st) \w+ive|evening"


class Entry(NamedTuple):
    heading: str
    text: str

    @property
    def words(self) -> set[str]:
        return {*stems(f"{self.heading} {self.text}")}


def entries(fact: str) -> Iterator[Entry]:
    """Its records, its sentences, or the items that a sentence lists."""
    for line in (line for row in rows(fact) for line in ([row] if record(row) else sentences(row))):
        heading, body = re.findall(r"(?s)^(The result of .* is |[^:;,]*: (?=.*[;,] ))?(.*)", line)[0]
        items = re.split(", (?:and )?| and ", body)
        is_list = len({len(numbers(item)) for item in items}) == 1 and all(map(stems, items))
        # "Tower: 330 metres, built 1889" is one thing.
        is_list &= bool(numbers(body)) and not (heading and body[0].isdigit())
        parts = body.split("; ") if "; " in body else items if is_list or "result of" in heading else []
        yield from [Entry(heading, part) for part in parts if not record(line)] or [Entry("", line)]


def named_in(said: str, found: Sequence[Entry]) -> list[Entry]:
    """Those that have a word of their own among these, in the order in which they are named."""
    users = Counter(word for entry in found for word in entry.words)
    own = (entry for word in stems(said) if users[word] == 1 for entry in found if word in entry.words)
    return list(dict.fromkeys(own))


def meant(said: str, found: Sequence[Entry], ignored: Sequence[str] = ()) -> list[Entry]:
    """Those that share the most words, cut down by a place in the list, a limit or a superlative."""
    words = {*stems(said)} - {*ignored}
    most = max((len(words & entry.words) for entry in found), default=0)
    best = [entry for entry in found if len(words & entry.words) == most]
    for limit in (figure for figure in figures(said) if figure.sign):
        own = ((entry, f.value) for entry in best for f in figures(entry.text) if f.kind == limit.kind)
        best = [
            entry
            for entry, value in own
            if "<=>"[(value >= limit.value) + (value > limit.value)] in limit.sign
        ]
    if has(f"{LEAST}|{MOST}", said):
        kinds = ("%H", "%d") if has("earli|late|morning|evening", said) else ("money", "number", "length")
        sizes = ({e: f.value for e in best for f in figures(e.text) if f.kind == kind} for kind in kinds)
        size = next(filter(None, sizes), {})
        best = sorted(size, key=size.__getitem__, reverse=not has(LEAST, said))[:1] or best
    places = [place for own, place in PLACES.items() if has(rf"the (?:{own})", said) and place < len(best)]
    return [best[places[0]]] if places and best else best
