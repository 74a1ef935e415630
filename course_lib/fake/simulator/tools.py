"""What the simulator makes of a tool's or a colleague's name and description."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from course_lib.fake.request import Spec
from course_lib.fake.simulator.clauses import text_features
from course_lib.fake.simulator.network import Features, named, network
from course_lib.fake.simulator.schemas import LONGEST, Parameter, Schema, parameters
from course_lib.fake.simulator.text import has, sentences, spaced, stems, tokens

DELEGATE = re.compile(r"(?:delegate_to|ask(?=_\w*(?:expert|agent|worker|specialist|desk)$))_(.+)")
READS = re.compile(r"(?i)(?:get|look ?up|check(?! in| out)|find|search|view|show|fetch|read)s?\b")
HANDOFF = re.compile(r"(?:handoff|hand_off|transfer)_to_(.+)")
HANDOFF_PARAMETERS = {"reason", "context", "task", "task_description", "message", "note", "summary"}


@dataclass(frozen=True, eq=False)
class Tool:
    """A colleague is a tool whose `schema` is None."""

    name: str
    description: str
    schema: Schema | None = None

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters(self.schema or {}, self.description)

    @cached_property
    def title(self) -> str:
        return spaced(self.name)

    @cached_property
    def purpose(self) -> str:
        """What it is for. A docstring's later sentences are mostly about how to call it."""
        return " ".join(sentences(self.description)[: None if self.schema is None else 2])

    @cached_property
    def about(self) -> str:
        return f"{self.title} {self.purpose}"

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(stem for parameter in self.parameters for stem in stems(parameter.name))

    @cached_property
    def details(self) -> tuple[str, ...]:
        options = spaced(" ".join(str(option) for p in self.parameters for option in p.options[:30]))
        own = " ".join(f"{p.name} {p.description[:200]}" for p in self.parameters)
        return stems(f"{self.description} {own} {options}")

    @cached_property
    def question(self) -> str:
        """The name of its one required parameter, if that takes text."""
        needed = [parameter for parameter in self.parameters if parameter.required]
        return needed[0].name if [parameter.kind for parameter in needed] == ["text"] else ""

    @cached_property
    def features(self) -> Features:
        openings = (*tokens(self.title)[:1], *tokens(self.purpose)[:1])
        return (
            *named("name", text_features(self.title)),
            *text_features(self.purpose),
            *named("any", stems(self.about)[:30]),
            *named("opens", (trait for token in openings for trait in (token.stem, token.sort))),
            *named(
                f"input of {min(len(self.parameters), 2)}", (f"{p.name} {p.kind}" for p in self.parameters)
            ),
        )

    @cached_property
    def _chances(self) -> dict[str, float]:
        return network("kinds").chances(self.features)

    @cached_property
    def _says_it_reads(self) -> bool:
        return bool(READS.match(self.title) or READS.match(self.purpose))

    @cached_property
    def kind(self) -> str:
        """One of "look", "change", "agent" (a colleague that is called as a tool) and "colleague"."""
        if self.schema is None:
            return "colleague"
        if has(r"sql\b|create table", self.description) and len(self.parameters) == 1:
            return "look"  # It only ever writes a SELECT.
        if has("^returns? wh", self.purpose):
            return "look"
        chances = self._chances
        says_so = has(r"(?:sub)?agent\b|natural language", f"{self.title} {self.description}")
        if self.question and (
            chances["agent"] > 0.5 or (says_so and has("request$|task$|que", self.question))
        ):
            return "agent"
        # It feels free to try a look-up, so a tool that may be either counts as a change.
        return "look" if chances["change"] < (0.99 if self._says_it_reads else 0.2) else "change"

    @cached_property
    def is_harmless(self) -> bool:
        """Whether it so plainly only looks that it can be tried on the off chance."""
        return self._says_it_reads or has("^returns? ", self.purpose) or self._chances["change"] < 0.02

    @cached_property
    def is_search(self) -> bool:
        """Whether it is a look-up that can be asked anything in words."""
        return self.kind == "look" and has("(?:query|q|question|topic)$", self.question)

    @cached_property
    def role(self) -> str:
        """A colleague's part in a team. training/README.md lists them."""
        if stated := re.search(r"(?i)(?:^|you are (?:an?|the) )(writer|critic|researcher)\b", self.about):
            return stated[1].lower()
        return "database" if has(r"sql\b|database", self.about) else network("roles").label(self.features)


Team = tuple[Tool, ...]


@lru_cache(maxsize=2048)
def _tool(name: str, description: str, schema: str) -> Tool:
    return Tool(name, description[:LONGEST], json.loads(schema))


def tool_of(spec: Spec) -> Tool:
    """The same object for the same tool, so that what is worked out about it is kept."""
    return _tool(spec.name, spec.description, json.dumps(spec.parameters, default=str))


def colleague(name: str, description: str) -> Tool:
    return _tool(name, description, "null")


def peer_of(name: str, inputs: Iterable[str]) -> str:
    """Who a tool hands off to, if anyone. `transfer_to_savings(amount)` moves money, not the conversation."""
    match = HANDOFF.fullmatch(name)
    return match[1] if match and (name.startswith("hand") or {*inputs} <= HANDOFF_PARAMETERS) else ""
