"""What a prompt or a docstring can say: who an agent is, where its job ends, what comes first and what to report."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from course_lib.fake.simulator.clauses import clauses
from course_lib.fake.simulator.meaning import closeness, covered
from course_lib.fake.simulator.results import Record
from course_lib.fake.simulator.text import ids, sentences, stems
from course_lib.fake.simulator.tools import Tool

ROSTER_LINE = re.compile(r"[-*] [\w-]+: ")
ANY_CHANGE = stems(
    "before after doing anything else acting action making changes never first always only proceed"
)
INSTRUCTING = stems(
    "always never first before after only call use run must report reply state include give mention"
)


@lru_cache(maxsize=512)
def instructions(prompt: str) -> list[dict[str, str]]:
    """For each sentence, its parts by their labels, which training/README.md lists."""
    found = []
    for sentence in (own for own in sentences(prompt) if not ROSTER_LINE.match(own)):
        parts = clauses(sentence, "prompt")
        found.append({p.act: " ".join(own.text for own in parts if own.act == p.act) for p in parts})
    return found


def said(label: str, prompt: str) -> list[str]:
    return [parts[label] for parts in instructions(prompt) if label in parts]


def introduction(prompt: str) -> str:
    """The prompt's first sentence about who the agent is, in the first person."""
    own = next((text for text in said("role", prompt) if text.lower().startswith("you")), "")
    for second_person, first_person in {"you are|you're": "I am", "your": "my", "you": "I"}.items():
        own = re.sub(rf"(?i)\b(?:{second_person})\b", first_person, own)
    return own


def to_report(row: Record, prompt: str, feedback: str = "") -> Record:
    """A record cut to the fields that the prompt asks for. Feedback brings back what it names, or else all."""

    def named_in(texts: Sequence[str]) -> set[str]:
        asked = stems(" ".join(texts))
        exact = {name for name in row if {*stems(name)[-1:], *stems(name)[:1]} & {*asked}}
        rest = tuple(stem for stem in asked if stem not in (*stems(" ".join(row)), *INSTRUCTING))
        return exact | {name for name in row if covered(stems(name), rest, 0.45)}

    formats = [parts for parts in instructions(prompt) if parts.keys() & {"show", "hide"}]
    # Whatever else such a sentence names is taken as wanted, since a report that says too little does more harm.
    hiding = [
        parts["hide"]
        for parts in formats
        if re.search(r"(?i)\b(?:no|not|never|without|omit|keep|leave|hide)\b|n't", parts.get("hide", ""))
    ]
    kept = named_in([text for parts in formats for text in parts.values() if text not in hiding])
    hidden = named_in(hiding) - kept
    if feedback and kept:
        added = named_in([feedback]) | {name for name, value in row.items() if value.lower() in ids(feedback)}
        kept = kept | added if added - kept else set()
    if all(ids(row[name]) == [row[name].lower()] for name in kept):
        kept = set(row)
    return {name: value for name, value in row.items() if name in kept - hidden} or row


def named(text: str, tools: Sequence[Tool]) -> Tool | None:
    """The tool that a part of an instruction is about."""
    if spelled := [
        tool for tool in tools if "_" in tool.name and re.search(rf"\b{re.escape(tool.name)}\b", text)
    ]:
        return max(spelled, key=lambda tool: (len(tool.name), tool.name))
    asked = tuple(stem for stem in stems(text) if stem not in INSTRUCTING)

    def nearness(tool: Tool) -> float:
        about = f"{tool.title} {tool.purpose}"
        return covered(asked, stems(about)) + covered(stems(tool.title), asked) + closeness(text, about) / 2

    best = max(tools, key=lambda tool: (nearness(tool), tool.name), default=None)
    return best if best and nearness(best) > 0.6 else None


@lru_cache(maxsize=1024)
def prerequisites(tool: Tool, tools: tuple[Tool, ...], prompt: str) -> list[Tool]:
    """The look-ups or colleagues that the prompt or a docstring puts before this one."""
    others = [other for other in tools if other is not tool]
    checks = [other for other in others if other.kind != "change"]

    def found() -> Iterator[Tool | None]:
        for parts in instructions(prompt):
            if re.match(r"(?i)never|do not|don't|without|no need", parts.get("first", "")) and not re.match(
                r"(?i)never|do not|don't|no ", parts.get("then", "")
            ):
                continue  # It says not to check.
            first = (
                named(parts["first"], checks if tool.kind == "change" else tools)
                if "first" in parts
                else None
            )
            rest = [other for other in tools if other is not first and other.kind != "look"]
            if first and first is not tool and named(parts.get("except", ""), rest) is not tool:
                is_general = tool.kind == "change" and {*stems(parts.get("then", ""))} <= {*ANY_CHANGE}
                yield first if is_general or named(parts.get("then", ""), rest) is tool else None
        if tool.kind == "change":
            yield from (named(text, checks) for text in said("first", tool.description))
            for other in checks:  # "Call this before you cancel."
                yield from (
                    other for text in said("then", other.description) if named(text, [*tools]) is tool
                )

    return [other for other in dict.fromkeys(found()) if other]
