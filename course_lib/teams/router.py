"""A router: one classification picks one worker, and that worker's reply is the team's."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired

from langchain_core.decisions import BaseDecisionModel, Question
from langchain_core.runnables import Runnable
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer, Command

from course_lib.errors import ConfigError
from course_lib.teams.checks import check_not_named
from course_lib.teams.decisions import Decider, RouteRecord
from course_lib.teams.messages import noted, reply_of
from course_lib.teams.modes import node, run
from course_lib.teams.names import playing
from course_lib.teams.prices import Prices
from course_lib.teams.updates import changes
from course_lib.teams.worker import Worker, by_name, share_state

ROUTER = "router"


class RouterState(MessagesState):
    route: NotRequired[RouteRecord]


def router(
    classifier: BaseDecisionModel,
    workers: Sequence[Worker],
    *,
    fallback: str | Worker,
    min_confidence: float = 0.0,
    questions: Mapping[str, Question] | None = None,
    instructions: str | None = None,
    prices: Prices | None = None,
    state_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    context_schema: type[Any] | None = None,
) -> CompiledStateGraph:
    """A team in which a classifier picks one worker.

    `fallback` names one of the workers, or is a further worker that the classifier is never offered.
    """
    options = by_name(workers)
    if len(options) < 2:
        raise ConfigError("A router needs at least two workers to choose from. With one, call it directly.")
    is_extra = isinstance(fallback, Worker) and options.get(fallback.name) is not fallback
    team = by_name([*options.values(), fallback]) if is_extra else options  # type: ignore[list-item]
    last_resort = fallback.name if isinstance(fallback, Worker) else fallback
    if not isinstance(last_resort, str) or last_resort not in team:
        raise ConfigError(f"The fallback is {fallback!r}. Pass a worker, or one of: {', '.join(team)}.")
    check_not_named(team, ROUTER)
    team, schema = share_state(team, RouterState, state_schema)
    decider = Decider(classifier, options, last_resort, min_confidence, questions, instructions, prices)

    # A node of its own, so the choice is in the checkpoint, and a resumed run does not choose again.
    async def choose(state: RouterState) -> Command:
        record = await decider.decide(state["messages"])
        return Command(goto=record["worker"], update={"route": record})

    graph = StateGraph(schema, context_schema)
    graph.add_node(ROUTER, node(choose), destinations=tuple(team), metadata=playing(ROUTER, "router"))
    for name, worker in team.items():
        graph.add_node(name, answer_with(worker, decider), metadata={"lc_agent_name": name}).add_edge(
            name, END
        )
    graph.add_edge(START, ROUTER)
    return graph.compile(checkpointer, store=store, name=ROUTER)


def answer_with(worker: Worker, decider: Decider) -> Runnable:
    """A node that runs one worker, and passes its reply on as it is."""

    async def run_worker(state: RouterState) -> dict[str, Any]:
        record, messages = state["route"], state["messages"]
        if record["answers"]:
            messages = noted(messages, decider.note(record["answers"]))
        result = await run(worker, {"messages": messages, **worker.state_for(state)})
        route, reply = {**record, "reviews": result.get("reviews", [])}, reply_of(worker.name, result)
        return {"messages": [reply], "route": route, **changes(worker.keys, state, result)}

    return node(run_worker, runs=worker.graph)
