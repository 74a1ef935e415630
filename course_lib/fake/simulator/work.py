"""Where an agent's work stands: one step for each goal, and the calls to make now."""

from dataclasses import dataclass, field
from typing import Any

from course_lib.fake.request import Call
from course_lib.fake.simulator.arguments import Arguments, arguments
from course_lib.fake.simulator.dialogue import Dialogue, Result
from course_lib.fake.simulator.fit import Fit
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.phrases import REMARKS
from course_lib.fake.simulator.schemas import Parameter
from course_lib.fake.simulator.text import ids
from course_lib.fake.simulator.tools import Tool


@dataclass
class Step:
    """What has become of a goal. `explaining.DECISIONS` lists the statuses."""

    goal: Goal
    closest: list[Fit] = field(default_factory=list)
    status: str = "declined"
    tool: Tool | None = None
    missing: list[Parameter] = field(default_factory=list)
    result: str | None = None
    is_shared: bool = False  # Whether a colleague who has yet to see it may be meant.

    @property
    def is_open(self) -> bool:
        return self.status in (*REMARKS, "missed")

    def ends_with(self, tool: Tool, results: list[Result | None]) -> str:
        """Takes in a tool's results, of which None is one that has yet to come, and gives the status."""
        self.tool, self.result = tool, results[-1].text if results[-1] and results[-1].is_hit else None
        if None in results:
            return "calling"
        return "done" if any(result and (result.is_hit or result.failed) for result in results) else "missed"


@dataclass
class Work:
    """It is worked out afresh from the messages on every call."""

    talk: Dialogue
    tools: tuple[Tool, ...]
    steps: list[Step] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def looks(self) -> tuple[Tool, ...]:
        return tuple(tool for tool in self.tools if tool.kind == "look")

    @property
    def last(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    @property
    def is_waiting(self) -> bool:
        """Whether the step before has yet to get its result."""
        return bool(self.last and self.last.status == "calling")

    def arguments(self, tool: Tool, goal: Goal) -> Arguments:
        return arguments(tool, goal, self.talk, self.last.result if self.last else None)

    def run(self, tool: Tool, args: dict[str, Any]) -> Result | None:
        """The call's result if it has been made. Otherwise it is made next."""
        # Sent back by a reviewer, it makes no change twice, however the first was worded.
        keys = ids(str([*args.values()])) if tool.kind == "change" and self.talk.feedback else None
        for result in (result for result in self.talk.results if result.name == tool.name):
            if result.args == args or (keys and keys == ids(str([*result.args.values()]))):
                return result
        if Call(tool.name, args) not in self.calls:
            self.calls.append(Call(tool.name, args))
        return None
