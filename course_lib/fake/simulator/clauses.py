"""Splitting text into clauses, and telling what each does. training/README.md lists the acts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from course_lib.fake.simulator.network import Features, bag, flags, named, network
from course_lib.fake.simulator.text import Token, forms, tokens

QUOTED = re.compile(r"""["“`]([^"“”`]{1,2000})["”`]|(?<!\w)['‘](.{1,300}?)['’](?!\w)""")
CONNECTIVE = re.compile(
    r"(?i)^(?:(?:and|but|then|also|so|plus|oh|otherwise|if|unless|provided|only)\b[, ]*)+"
)
NEXT_ORDER = re.compile(r"and (?:<verb [1-3]False> (?:it|them|<id>)$|i (?:want|need|would|'d))")
POLITE_ORDER = re.compile(r"(?i)\b(?:may|can|could) i (?:please )?(?:have|get) (?:an?|my) ")
LONGEST = 80  # Tokens in a clause.


@dataclass(frozen=True)
class Clause:
    text: str
    act: str
    doubt: float = 0  # The chance that an order is something else.

    @property
    def bare(self) -> str:
        """Without the words and marks that join it to its neighbours."""
        return CONNECTIVE.sub("", self.text).strip(" ,;:.!?-") or self.text


def break_features(words: Sequence[Token], at: int, start: int) -> Features:
    """For whether a clause ends before the word `at`, if it began at `start`."""
    a, b, c, d, e, f = (words[n].form if 0 <= n < len(words) else "|" for n in range(at - 3, at + 3))
    g, h, i, j, k = (words[n].sort if 0 <= n < len(words) else "|" for n in range(at - 2, at + 3))
    return (
        *named(
            "sorts", (f"{i}", f"_ {j}", f"{i} {j}", f"_ {j} {k}", f"{h} | {i}", f"{g} {h} |", f"{i} {j} {k}")
        ),
        *(f"-3={a}", f"-2={b}", f"-1={c}", f"0={d}", f"1={e}", f"2={f}"),
        *(f"-2,-1={b} {c}", f"-1,0={c} {d}", f"0,1={d} {e}", f"1,2={e} {f}", f"-1,0,1={c} {d} {e}"),
        f"shapes={words[at - 1].shape[:2]} {words[at].shape[:2]}",
        f"opens={words[start].form}",
        f"opens,-1={words[start].form} {c}",
        f"length={min(at - start, 7)}",
        f"left={min(len(words) - at, 6)}",
        *named("before", (word.form for word in words[max(start, at - 8) : at] if not word.is_word)),
        *named("after", (word.form for word in words[at + 1 : at + 7] if not word.is_word)),
    )


def may_break(text: str) -> list[int]:
    """The tokens that a clause could start at. A quotation is never split."""
    quotes = [quote.span() for quote in QUOTED.finditer(text)]
    free = (at for at, t in enumerate(tokens(text)) if not any(a < t.start < b for a, b in quotes))
    return [at for at in free if at and tokens(text)[at].low[0].isalnum()]


def act_features(pieces: Sequence[str], at: int, earlier: str) -> Features:
    """`earlier` is the act of the clause before, "turn" at the start of a later turn, or "start"."""
    own, bare = forms(pieces[at]), forms(Clause(pieces[at], "").bare)
    sorts = [token.sort for token in tokens(Clause(pieces[at], "").bare)]
    following = forms(pieces[at + 1]) if at + 1 < len(pieces) else ["|"]
    return (
        *bag("word", own),
        *named("stem", (token.stem for token in tokens(pieces[at]) if token.is_word)),
        *(f"opens{n}={' '.join(bare[:n])}" for n in (1, 2, 3)),
        *named("early", bare[:4]),
        *bag("sort", sorts),
        *named("opens as", (" ".join(sorts[:n]) for n in (1, 2, 3))),
        *(f"earlier={earlier}", f"next={following[0]}", f"length={min(len(own), 9)}"),
        *named("ends before", forms(pieces[at - 1])[-1:] if at else ()),
        *flags(alone=len(pieces) == 1),
    )


@lru_cache(maxsize=2048)
def clauses(text: str, kind: str = "request", earlier: str = "start") -> tuple[Clause, ...]:
    """The clauses of a "request", or the parts of a sentence of a "prompt"."""
    words, starts = tokens(text), [0]
    for at in may_break(text):
        # At a comma or a joining word, one break too few may hide a refusal. Elsewhere it is seldom needed.
        is_joint = not words[at - 1].low[-1].isalnum() or words[at].low in (
            "but",
            "so",
            "if",
            "unless",
            "then",
        )
        chance = network(f"{kind} breaks").chances(break_features(words, at, starts[-1]))["yes"]
        is_break = chance > (0.35 if is_joint else 0.5 if words[at].low == "and" or kind == "prompt" else 0.7)
        is_new = (
            words[at - 1].low in ".!?"
            and words[at - 1].end < words[at].start
            and len(words[max(0, at - 2)].low) > 3
        )
        ahead = " ".join(token.sort for token in words[at : at + 3])
        is_break |= kind == "request" and bool(NEXT_ORDER.match(ahead)) and any(t.is_id for t in words[:at])
        if is_break or (is_new and words[at].shape[0] == "A") or at - starts[-1] >= LONGEST:
            starts.append(at)
    edges = [*(words[at].start for at in starts), len(text)] if words else []
    pieces, found = [text[a:b].strip() for a, b in zip(edges, edges[1:], strict=False)], []  # noqa: RUF007
    for at, piece in enumerate(pieces):
        chances = network(f"{kind} acts").chances(act_features(pieces, at, earlier))
        if kind == "request" and POLITE_ORDER.search(piece):  # It may as well be an order as a question.
            chances |= dict.fromkeys(("order", "ask"), 0.6)
        earlier = max(chances, key=chances.__getitem__)
        found.append(Clause(piece, earlier, 1 - chances.get("order", 0)))
    return tuple(found)
