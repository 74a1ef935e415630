"""Text as tokens, stems and sentences."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from snowballstemmer import stemmer

from course_lib.fake.simulator.network import arrays, lines

TOKEN = re.compile(
    r"""https?://[^\s"'<>]*[\w/] | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+ | \w+?(?=n't\b) | n't\b | '(?:s|m|d|re|ve|ll)\b
    | (?:(?<![\w)])[-+](?=\d) | (?<!\S)(?:\.{0,2}|~)/)? \w+
      (?: (?:[-/:^] | \*\* | (?-i:\.(?![A-Z][a-z]|I\b)) | '(?=\w{3}) | (?<=\d),(?=\d{3}\b)) \w+ )*
    | \S | \n""",
    re.VERBOSE | re.IGNORECASE,
)
ID = re.compile(r"@\w|://|[a-z]-?\d|^(?!19\d\d$|20\d\d$)\d{3,}$|^\d+[a-z]$|\d-\d{3}|[a-z]/\d")
SENTENCE_END = re.compile(r"(?m)(?<=[.!?])(?<!\.[a-z]\.|[DM]r\.)(?<!^\d\.)(?<![.:] \d\.) +(?!\(source)|\n")
QUOTED = re.compile(r"""["“`]([^"“”`]{1,2000})["”`]|(?<!\w)['‘](.{1,300}?)['’](?!\w)""")
GRAMMAR = frozenset(
    """a an the this that these those i me my mine we us our you your he him his she her it its they them their
    am is are was were be been being do does did have has had can could will would shall should may might must
    's 'm 'd 're 've 'll n't ca wo not no of to for in on at by with from as into about and or but if so then than
    what which who whom how when where why there here please pls plz kindly just also too very some any u ur im
    whether unless such like want need hi hello hey thanks thank ok okay e.g i.e""".split()  # noqa: SIM905
)
NEGATIONS = frozenset(["not", "n't", "no", "never", "without", "non", "cannot", "dont", "nobody"])


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    start: int
    end: int
    low: str
    stem: str
    shape: str  # "Aa" for "Paris", and "A-99" for "B-17".
    form: str  # What the models see: a familiar word itself, and anything else by its shape.
    sort: str  # Coarser still: how often a word is an order's verb, in place of the word.
    is_word: bool  # Whether it says something: it is not grammar, punctuation or a value.
    is_id: bool


@cache
def vocabulary() -> dict[str, int]:
    """The terms that the examples use often enough to learn from, each with its row in the weights."""
    return {term: row for row, term in enumerate(lines("terms"))}


@lru_cache(maxsize=32_768)
def stem(word: str) -> str:
    return str(stemmer("english").stemWord(word)) if word.isalpha() and 3 < len(word) < 30 else word


@lru_cache(maxsize=32_768)
def consonants(word: str) -> str:
    """What survives most slips and shorthand: "cancel", "cancle" and "cncl" are all "cncl"."""
    return re.sub(r"(.)\1", r"\1", word[:1] + re.sub("[aeiou]", "", word[1:]))


@lru_cache(maxsize=32_768)
def shape(text: str) -> str:
    classes = "".join("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text)
    return re.sub(r"(a)a+|(AA)A+|(9999)9+", r"\1\2\3", classes)[:12]


@lru_cache(maxsize=32_768)
def _traits(text: str, is_shouted: bool) -> tuple[str, str, str, str, str, bool, bool]:
    low = text.lower()
    is_id, row = bool(ID.search(low)), vocabulary().get(stem(low))
    is_word = low[0].isalpha() and not is_id and low not in GRAMMAR
    looks = shape(low if is_shouted and not is_id else text)
    kind = "email" if "@" in low[1:] else "id" if is_id else "9" if low[0].isdigit() else looks[:2]
    form = sort = f"<{kind}>" if row is None and low[0].isalnum() and low not in GRAMMAR else low
    if is_word and row is not None:
        sort = f"<verb {arrays()['verbs'][row]}{low.endswith(('ed', 'ng', 's'))}>"
    return low, stem(low), looks, form, sort, is_word, is_id


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[Token, ...]:
    found, is_shouted = TOKEN.finditer(text.replace("’", "'")), text.isupper()
    return tuple(
        Token(text[m.start() : m.end()], m.start(), m.end(), *_traits(m[0], is_shouted)) for m in found
    )


@lru_cache(maxsize=4096)
def spaced(name: str) -> str:
    """A name from code as words: "lookUp_order" is "look up order"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_.-]+", " ", name).lower().strip()


@lru_cache(maxsize=4096)
def stems(text: str) -> tuple[str, ...]:
    """The stems of the words that say something, once each."""
    words = [own for own in TOKEN.findall(text.replace("’", "'").lower()) if own[0].isalpha()]
    parts = (part for word in words if not ID.search(word) for part in re.split("[_/-]", word))
    return tuple(dict.fromkeys(stem(part) for part in parts if part not in GRAMMAR))


def ids(text: str) -> list[str]:
    """What picks out one thing, as an order number or an email address does. A price does not."""
    found = (t for t in tokens(text) if t.is_id and text[t.start - 1 : t.start] not in ("$", "£", "€"))
    return list(dict.fromkeys(token.low for token in found))


def unlabelled(text: str) -> str:
    """Without the words that only introduce an id, as "order" does in "refund order 24680"."""
    return re.sub(r"(?<= )\w+ #?\w*-?\d{2,}\w*", "", text)


def has(pattern: str, text: str) -> bool:
    """Whether some word of a text starts with a match, in any case."""
    return bool(re.search(rf"(?i)\b(?:{pattern})", text))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in SENTENCE_END.split(text) if part.strip()]


def sentence(text: str) -> str:
    text = text.strip().rstrip(",;:")
    return text if not text or re.search(r"[.!?}\]][”\"')]*$", text[-200:]) else f"{text}."


def joined(parts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(sentence(part) for part in parts if part.strip()))


def listed(items: Iterable[str], word: str = "and") -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} {word} {last}" if others else last
