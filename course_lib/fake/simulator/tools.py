"""What the simulator makes of a tool's or a colleague's name and description."""

import json
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from course_lib.fake.request import Spec
from course_lib.fake.simulator.network import Features, bag, named, network
from course_lib.fake.simulator.schemas import LONGEST, Parameter, Schema, parameters
from course_lib.fake.simulator.text import forms, sentences, spaced, stems, tokens

DELEGATE = re.compile(r"(?:delegate_to|ask(?=_\w*(?:expert|agent|worker|specialist|desk)$))_(.+)")
READS = re.compile(
    r"(?i)(?:get|look ?up|check(?! in| out)|find|search|view|show|fetch|read|return(?= wh| the))s?\b"
)
HANDOFF = re.compile(r"(?:handoff|hand_off|transfer)_to_(.+)")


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
        own = (
            f"{p.name} {p.description[:200]} {spaced(' '.join(map(str, p.options[:30])))}"
            for p in self.parameters
        )
        return stems(" ".join([self.description, *own]))

    @cached_property
    def features(self) -> Features:
        title, purpose = [token.stem for token in tokens(self.title)], forms(self.purpose)[:40]
        inputs = [f"{p.name} {p.kind}" for p in self.parameters]
        return (
            *bag("name", title),
            *bag("about", purpose),
            *named("any", [*title, *stems(self.purpose)[:30]]),
            *named("verb", [*title[:1], *stems(self.purpose)[:1]]),
            *named(
                "name opens", (token.sort for token in (*tokens(self.title)[:1], *tokens(self.purpose)[:1]))
            ),
            *named("same verb", [title[:1] == [token.stem for token in tokens(self.purpose)[:1]]]),
            *named("only input" if len(inputs) == 1 else "input", inputs),
        )

    @cached_property
    def kind(self) -> str:
        """ "look", "change", "agent" (a colleague that is called as a tool) or "colleague"."""
        if self.schema is None:
            return "colleague"
        if re.search(r"(?i)\b(?:sql|create table)\b", self.description) and len(self.parameters) == 1:
            return "look"  # It only ever writes a SELECT.
        chances = network("kinds").chances(self.features)
        needed = [p for p in self.parameters if p.required]
        if chances["agent"] > 0.5 and [p.kind for p in needed] == ["text"]:
            return "agent"
        # It feels free to try a look-up, so a tool that may be either counts as a change.
        is_usual = READS.match(self.title) or READS.match(self.purpose)
        return "look" if chances["change"] < (0.98 if is_usual else 0.3) else "change"

    @cached_property
    def is_agent(self) -> bool:
        """Whether it is a colleague that has been wrapped as a tool."""
        needed = [parameter.name for parameter in self.parameters if parameter.required]
        says_so = re.search(r"(?i)\b(?:sub-?)?agent\b|natural language", f"{self.title} {self.description}")
        return self.kind == "agent" or bool(
            says_so and needed in (["request"], ["task"], ["query"], ["question"])
        )

    @cached_property
    def is_search(self) -> bool:
        """Whether it is a look-up that can be asked anything in words."""
        needed = [parameter.name for parameter in self.parameters if parameter.required]
        return (
            self.kind == "look"
            and len(needed) == 1
            and bool(re.search(r"\b(?:query|q|question|topic)$", needed[0]))
        )

    @cached_property
    def role(self) -> str:
        """A colleague's part in a team. training/README.md lists them."""
        if re.search(r"(?i)\b(?:sql|database)\b", self.about):
            return "database"
        return network("roles").label(self.features)


Team = tuple[Tool, ...]


@lru_cache(maxsize=2048)
def _tool(name: str, description: str, schema: str) -> Tool:
    return Tool(name, description[:LONGEST], json.loads(schema))


def tool_of(spec: Spec) -> Tool:
    """The same object for the same tool, so that what is worked out about it is kept."""
    return _tool(spec.name, spec.description, json.dumps(spec.parameters, default=str))


def colleague(name: str, description: str) -> Tool:
    return _tool(name, description, "null")
