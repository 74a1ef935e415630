"""Deciding when a fault strikes. It depends on the seed and on what was asked, and never on which run came first."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from random import Random
from threading import Lock
from typing import Any

from langchain_core.runnables.config import ensure_config

from course_lib.errors import ConfigError
from course_lib.fake.faults import acting, breaking, hearing
from course_lib.fake.faults.moment import Moment, Move, as_move
from course_lib.fake.request import Request

_KINDS: tuple[Callable[[Moment], Any], ...] = (
    *(acting.skip_precondition, acting.repeat_step, acting.invent_argument, acting.claim_done),
    *(acting.finish_early, acting.never_finish, acting.describe_handoff, acting.derail, acting.overpromise),
    *(hearing.withhold_fact, hearing.ignore_report, hearing.ignore_prompt, hearing.forget_history),
    *(breaking.broken_json, breaking.refusal, breaking.rate_limit, breaking.timeout),
)
FAULTS = {kind.__name__: kind for kind in _KINDS}


@dataclass(frozen=True)
class Fault:
    """A mistake for a `FakeLLM` to make.

    `agent` is the name of the one that it afflicts, or None for all. `rate` is its chance at each opening.
    """

    kind: str
    agent: str | None = None
    rate: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind not in FAULTS:
            close = get_close_matches(str(self.kind), FAULTS, 1)
            advice = f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(FAULTS)}."
            raise ConfigError(f"There is no fault named {self.kind!r}. {advice}")
        if not isinstance(self.agent, str | None):
            raise ConfigError(
                f"A fault's agent is a name, or None for all, not {self.agent!r}. A rate goes in rate=."
            )
        if isinstance(self.rate, bool) or not isinstance(self.rate, int | float) or not 0 <= self.rate <= 1:
            raise ConfigError(f"A fault's rate must be a number from 0 to 1, not {self.rate!r}.")


class Injector:
    """Counts failed attempts, so that a retry of the very same request gets a fresh chance."""

    _lock = Lock()

    def __init__(self) -> None:
        self._failed = Counter[tuple[str, str]]()

    def alter(
        self,
        faults: Sequence[Fault],
        seed: int,
        request: Request,
        reply: Any,
        think: Callable[[Request], Any] | None,
    ) -> tuple[Any, list[str]]:
        """The reply to give, and the faults that changed it."""
        metadata = ensure_config().get("metadata", {})
        agent = metadata.get("lc_agent_name") or metadata.get("langgraph_node")
        names = {agent, metadata.get("member_name"), None}
        # A node's namespace belongs to one run, so other runs that share this model cannot disturb the count.
        key = (metadata.get("langgraph_checkpoint_ns", ""), str(request))

        def rethink(other: Request) -> Move | None:
            return as_move(think(other), other) if think else None

        struck = []
        for fault in faults:
            random = Random(
                f"{seed} {fault.kind} {agent} {self._failed[key]} {key[1]}".encode(errors="replace")
            )
            if (
                fault.agent in names
                and random.random() < fault.rate
                and (move := as_move(reply, request)) is not None
            ):
                altered = FAULTS[fault.kind](Moment(request, move, random, rethink))
                if altered and altered != move and not _breaks_the_form(altered, request):
                    reply = altered
                    struck.append(fault.kind)
        with self._lock:
            if isinstance(reply, Exception):
                self._failed[key] += 1
            else:
                self._failed.pop(key, None)
        return reply, struck


def _breaks_the_form(altered: object, request: Request) -> bool:
    """Prose in place of a form would be a different fault from the one that was asked for."""
    return isinstance(altered, str) and request.schema is not None
