"""Where an agent's work stands: one step for each goal, and the calls to make now."""

from dataclasses import dataclass, field
from typing import Any

from course_lib.fake.request import Call
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.fit import Fit
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.phrases import REMARKS
from course_lib.fake.simulator.results import Result
from course_lib.fake.simulator.schemas import Parameter
from course_lib.fake.simulator.text import ids
from course_lib.fake.simulator.tools import Team, Tool


class Waiting(Exception):
    """A step cannot go on until a call has returned."""


@dataclass
class Step:
    """What has become of a goal. `explaining.DECISIONS` lists the statuses."""

    goal: Goal
    closest: list[Fit]
    is_shared: bool  # Whether a colleague who has yet to see it may be meant.
    status: str = "calling"
    tool: Tool | None = None
    missing: list[Parameter] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.status in (*REMARKS, "missed")


@dataclass
class Work:
    """It is gone through from the start on every model call. A step knows only the `facts` that came before it."""

    talk: Dialogue
    tools: Team
    facts: list[str]
    done: list[Clause]  # What was dealt with before this agent was called.
    steps: list[Step] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def looks(self) -> Team:
        return tuple(tool for tool in self.tools if tool.kind == "look")

    def wait(self) -> None:
        if self.calls:
            raise Waiting

    def run(self, tool: Tool, calls: list[dict[str, Any]]) -> list[Result]:
        """The calls' results, if they have been made. Otherwise they are made next."""

        def key(args: dict[str, Any]) -> object:
            """Sent back by a reviewer, it makes no change twice, however the first was worded."""
            return (tool.kind == "change" and self.talk.feedback and ids(str([*args.values()]))) or args

        own = [result for result in self.talk.results if result.name == tool.name]
        if new := [Call(tool.name, args) for args in calls if all(key(r.args) != key(args) for r in own)]:
            self.calls += [call for at, call in enumerate(new) if call not in self.calls + new[:at]]
            raise Waiting
        results = [next(result for result in own if key(result.args) == key(args)) for args in calls]
        self.facts += [result.fact for result in results if result.is_hit]
        return results
