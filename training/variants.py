"""More examples, made by putting the written ones together in new ways."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.text import tokens
from training.examples import Domain, Part, all_sentences

# What an order becomes after each of these openings.
OPENINGS = {
    "no": "don't|do not|please don't|no need to|never|dont|"
    "I don't want to|on no account|under no circumstances|"
    "there's no need to|I'd rather not|I don't want you to",
    "tell": "I might|I may|we might have to|I was going to|maybe later I'll|"
    "I'm not sure whether to|my friend says I should|I'm wondering whether to",
    "ask": "did you|why did you|what happens if I|how much does it cost to|how do I|did anyone|what would it take to",
    "order": "could you|I'd be grateful if you would|go ahead and|"
    "don't forget to|I'd like you to|don't suppose you could",
}
# Two acts, and ways to join them: what ends the first clause, and after "~" what opens the second.
COMPOSITIONS = (
    *["order|order|~and|~and|,~and|,~then|.~also|.|~and then|,"] * 2,
    "order|ask|~and|,~and|.|.~also",
    "ask|order|~and|,~then|.|?",
    "ask|ask|~and|,~and|?",
    *["tell|order|,|~so|,~so|.|.|,~so please|~and|,~and", "tell|ask|,|.|~so|,~so"] * 2,
    "ask|tell|,|?|~because",
    "no|ask|,~so|~but",
    "tell|no|~so|,~so|.|,|~but",
    "no|tell|,|.|~because",
    "no|order|,~just|,|.|,~only",
    "no|ask|,~just|,|.",
    "order|no|~but|,~but|.|,~and|.~actually,",
    "order|tell|,|,|.|~because|,~since|,~as",
    *["order|if|~if|~if|,~if|~only if|,~but only if|~as long as|~provided"] * 2,
    "order|unless|~unless|,~unless|,~but not if|,~except if",
    *["if|order|,|,|,||,~then|,~please"] * 2,
    "unless|order|,|,~please",
    "if|ask|,|,|,~then",
    "chat|order|,|.|!",
)


def _joined(opening: str, part: Part, start: int = 0, end: int | None = None) -> Part:
    """Some of a clause, after other words."""
    text, shift = part.text[start:end], len(opening) + 1 - start
    text = (
        text[0].lower() + text[1:]
        if not start and all(mark.start for mark in part.marks) and not text.isupper()
        else text
    )
    marks = [replace(mark, start=mark.start + shift, end=mark.end + shift) for mark in part.marks]
    return replace(part, text=f"{opening} {text}", marks=marks)


def _open_ended(part: Part) -> Part:
    return replace(part, text=part.text.rstrip(".!?"))


def varied(domain: Domain) -> Domain:
    """With two requests in one, lists of values, and orders that are refused, mused on or asked about."""
    random, more = Random(domain.name), list[list[Part]]()
    simple = [t[0][0] for t in domain.examples if len(t) == len(t[0]) == 1 and t[0][0].tool and t[0][0].marks]
    simple = [part for part in simple if len(part.text.split()) < 13 and part.act in ("order", "ask")]
    for part in simple:
        other, chance = random.choice(simple), random.random()
        twin = random.choice([own for own in simple if own.tool == part.tool])
        names = [mark.parameter for mark in part.marks]
        is_twin = twin is not part and sorted(names) == sorted(mark.parameter for mark in twin.marks)
        if is_twin and len({*names}) == len(names) > 1 and chance < 0.4:
            tail = _joined("and", twin, min(m.start for m in twin.marks), max(m.end for m in twin.marks))
            more += [[_open_ended(part), replace(tail, act=part.act)]] if len(tail.text.split()) < 8 else []
        elif (
            is_twin
            and chance < 0.55
            and (mark := part.marks[0]).value is None
            and not re.search("[\"']", part.text)
        ):
            added = next(twin.text[m.start : m.end] for m in twin.marks if m.parameter == mark.parameter)
            shift = len(f" and {added}")
            later = [
                replace(m, start=m.start + shift, end=m.end + shift)
                for m in part.marks
                if m.start >= mark.end
            ]
            marks = [mark, replace(mark, start=mark.end + 5, end=mark.end + shift), *later]
            text = f"{part.text[: mark.end]} and {added}{part.text[mark.end :]}"
            more += (
                [[replace(part, text=text, marks=marks)]]
                if added not in part.text and len(added.split()) < 3
                else []
            )
        elif chance > 0.88 and other.tool != part.tool:
            more.append(
                [_open_ended(part), _joined(random.choice(["and", "and", "and then", "and also"]), other)]
            )
        elif (
            chance > 0.7
            and part.act == "order"
            and re.match(r"[A-Z][a-z]+ ", part.text)
            and tokens(part.text)[0].is_word
        ):
            act = random.choice([*OPENINGS])
            said = replace(_joined(random.choice(OPENINGS[act].split("|")), part), act=act)
            more.append([said if act in ("no", "order") else replace(said, tool=None, marks=[])])
    return replace(domain, examples=[*domain.examples, *([turn] for turn in more)])


def composed(domains: Sequence[Domain], count: int) -> Iterator[list[Part]]:
    """Labelled clauses in new company, in one sentence or two, since few examples have more than two."""
    random, pool = Random(0), dict[str, list[str]]()
    turns = (example[0] for domain in domains for example in domain.examples)
    # One that follows another of its kind is often a fragment, such as "and 2 of pie".
    pairs = (pair for turn in turns for pair in pairwise([None, *turn]))
    for part in (own for before, own in pairs if own and (not before or before.act not in (own.act, "else"))):
        text = Clause(part.text, "").bare
        is_whole = not re.search(r"(?i)^(?:as|since|because) |[,.;:?!] ", text)
        if 1 < len(text.split()) < 14 and not text.isupper() and is_whole:
            is_name = re.match(r"I\b|\w+[A-Z\d-]", text)
            pool.setdefault(part.act, []).append(text if is_name else text[0].lower() + text[1:])
    pool["if"] = [Clause(row[1], "").bare for row in all_sentences("conditions")]

    def sentence(end: str) -> list[Part]:
        first, second, *joints = random.choice(COMPOSITIONS).split("|")
        before, _, after = random.choice(joints).partition("~")
        opening = {"if": ["if ", "if ", "if ", "as long as ", "provided "], "unless": ["unless "]}.get(
            first, [""]
        )
        own, other = (random.choice(pool["if" if act == "unless" else act]) for act in (first, second))
        text, rest = random.choice(opening) + own + before, f"{after} {other}".strip()
        rest += "?" if end and second == "ask" and random.random() < 0.5 else end
        rest = _capital(rest) if before in (".", "?") else rest
        return [Part(first, None, _capital(text) if end else text, []), Part(second, None, rest, [])]

    for _ in range(count):
        act, chance = random.choice(["tell", "tell", "tell", "ask", "order", "no", "chat"]), random.random()
        alone = Part(act, None, _capital(random.choice(pool[act])) + ("?" if act == "ask" else "."), [])
        pair = sentence("." if chance < 0.75 else "")
        yield [alone, *pair] if chance < 0.25 else [*pair, alone] if chance < 0.35 else pair


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _mistyped(text: str, random: Random) -> str:
    """With a vowel dropped or two letters swapped in some of its words."""

    def slip(match: re.Match[str]) -> str:
        word, at = match[0], random.randrange(1, len(match[0]) - 1)
        swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        return random.choice(
            [word, word, word, swapped, word[:at] + re.sub("[aeiou]", "", word[at:], count=1)]
        )

    return re.sub(r"[A-Za-z]{4,}", slip, text.replace("'", ""))


def roughened(turn: Sequence[Part], random: Random) -> list[Part]:
    """As it might be typed in haste, or as a supervisor passes one clause of it on."""
    chance, asked = random.random(), [part for part in turn if part.act in ("order", "ask")]
    if chance < 0.25 and len(turn) > 1 and asked:
        part = random.choice(asked)
        bare = Clause(part.text, "").bare
        return [replace(part, text=f"{bare[0].upper()}{bare[1:]}{'?' if part.text.endswith('?') else '.'}")]
    if chance < 0.4:
        return [replace(part, text=_mistyped(part.text, random)) for part in turn]
    case = str.upper if chance > 0.85 else str.lower if chance > 0.5 else str
    texts = (re.sub(r"[,.;!?]+(?= |$)", "", part.text) if chance < 0.95 else part.text for part in turn)
    return [replace(part, text=case(text) or part.text) for part, text in zip(turn, texts, strict=True)]
