"""What checking an exercise comes to."""

from dataclasses import dataclass, field
from typing import Any, Literal

from course_lib.views.trace import Trace

Status = Literal["passed", "partial", "failed", "not_started"]


class Mistake(AssertionError):
    """What a check raises: a message for the learner, with the run and the route that it is about."""

    def __init__(self, message: str, trace: Trace | None = None, route: list[str] | None = None) -> None:
        super().__init__(message)
        self.trace, self.route = trace, route


class NotStarted(Mistake):
    """There is no answer to judge yet."""


class NotRun(NotStarted):
    """The answer's name is not defined, as after a restart."""


class Foul(Mistake):
    """The answer broke a rule of the exercise. No other answer is to blame for that."""


@dataclass(frozen=True)
class Part:
    """One test of an exercise."""

    goal: str
    points: int
    mistake: Mistake | None = None
    printed: str = ""  # Kept only in a notebook, since it could give away a private check's inputs.
    explained: str = ""  # The finding together with its causes, where some are known.

    @property
    def passed(self) -> bool:
        return self.mistake is None  # Not its truth value, which an answer's own exception could choose.

    @property
    def problem(self) -> str:
        """All that the learner is told."""
        return self.explained or self.finding

    @property
    def finding(self) -> str:
        """What the test itself saw."""
        if (mistake := self.mistake) is None:
            return ""
        if mistake.route is None or mistake.trace is None:
            return str(mistake)
        expected, taken = (
            " → ".join(route[:12]) or "no worker" for route in (mistake.route, mistake.trace.route)
        )
        return f"{mistake} Expected route: {expected}. Your route: {taken}."


@dataclass(frozen=True)
class Result:
    name: str
    parts: list[Part] = field(default_factory=list)
    untouched: bool = False  # Whether the answer is still the starter's.
    causes: tuple[str, ...] = ()  # Said before the findings.
    remarks: tuple[str, ...] = ()  # Possible causes, said after them.
    blocked: bool = False  # Whether it uses another answer that fails, so that the findings would mislead.

    @property
    def score(self) -> int:
        return sum(part.points for part in self.parts if part.passed)

    @property
    def max_score(self) -> int:
        return sum(part.points for part in self.parts)

    @property
    def status(self) -> Status:
        if self.score:
            return "passed" if self.score == self.max_score else "partial"
        waiting = all(isinstance(part.mistake, NotStarted) for part in self.parts)
        return "not_started" if (waiting and not self.causes) or self.untouched else "failed"

    @property
    def is_not_run(self) -> bool:
        return all(isinstance(part.mistake, NotRun) for part in self.parts)

    @property
    def message(self) -> str:
        return "\n".join(dict.fromkeys(part.problem for part in self.parts if not part.passed)) or "Correct."

    def as_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("name", "score", "max_score", "status", "message")}
