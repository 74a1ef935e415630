"""Running a team that pauses to its end, with a function in place of the person."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel
from langgraph.types import Command

from course_lib.errors import ConfigError, LimitError
from course_lib.teams.worker import Worker

Approver = Callable[[Any], Any]  # From what a pause asks to what it is resumed with.
MOST_PAUSES = 50


def check_approver(approver: object) -> None:
    if approver is not None and not callable(approver):
        raise ConfigError(
            f'approver must be a function, such as lambda question: {{"type": "approve"}}, not {approver!r:.60}.'
        )


def with_checkpointer(team: Runnable) -> Runnable:
    """The team itself, or a copy with a checkpointer in memory if it has none."""
    graph = team.graph if isinstance(team, Worker) else team
    if isinstance(graph, Pregel) and not isinstance(graph.checkpointer, BaseCheckpointSaver):
        return graph.copy({"checkpointer": InMemorySaver()})
    return team


def run_to_end(
    team: Runnable, value: Any, config: RunnableConfig, approver: Approver | None, **kwargs: Any
) -> Any:
    """`team.invoke`, resumed after each pause if there is an approver."""
    for _ in range(1 + MOST_PAUSES):
        state = team.invoke(value, config, **kwargs)
        if approver is None or not (isinstance(state, Mapping) and state.get("__interrupt__")):
            return state
        value = Command(resume={pause.id: approver(pause.value) for pause in state["__interrupt__"]})
    raise LimitError(
        f"The team paused more than {MOST_PAUSES} times in one turn. Check what the approver answers."
    )
