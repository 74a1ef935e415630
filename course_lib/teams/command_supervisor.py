"""A supervisor built by hand: one node chooses who goes next, and every worker reports back to it."""

from collections.abc import Container, Sequence
from itertools import takewhile
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langchain_core.runnables import Runnable
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer, Command

from course_lib.errors import LimitError
from course_lib.teams.checks import FINISH, SUPERVISOR, check_cap, check_model, check_prompt
from course_lib.teams.failures import unless_refused
from course_lib.teams.forms import structured
from course_lib.teams.messages import Prompt, as_answer, prompt_text, report_of, signed
from course_lib.teams.modes import node, run
from course_lib.teams.routing import ask_for_route, route_among
from course_lib.teams.updates import changes
from course_lib.teams.worker import Worker, by_name, roster, share_state

PROMPT = """You supervise a team and do no work yourself. Your workers:
{roster}
Send the request to one worker at a time. When nothing more can be done, reply to the user from the reports."""


def command_supervisor(
    model: BaseChatModel,
    workers: Sequence[Worker],
    *,
    prompt: Prompt | None = None,
    max_rounds: int = 8,
    state_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    context_schema: type[Any] | None = None,
) -> CompiledStateGraph:
    """A team in which every worker sees the whole conversation, and only the supervisor answers the user."""
    team, schema = share_state(by_name(workers), MessagesState, state_schema)
    instructions = PROMPT.format(roster=roster(team.values())) if prompt is None else prompt
    check_model(SUPERVISOR, model)
    check_prompt(SUPERVISOR, instructions)
    check_cap("max_rounds", max_rounds)
    chooser = structured(model, route_among([*team.values()]))

    async def supervisor(state: MessagesState) -> Command:
        system = SystemMessage(prompt_text(SUPERVISOR, instructions, get_runtime().context))
        messages = [system, *state["messages"]]
        route = await ask_for_route(chooser, messages, list(team))
        if route.next == FINISH:
            reply: AIMessage = await unless_refused(SUPERVISOR, run(model, messages))
            return Command(goto=END, update={"messages": [as_answer(SUPERVISOR, reply)]})
        path = path_this_turn(state["messages"], team)
        if len(path) >= max_rounds:
            raise LimitError(
                f"The supervisor used its {max_rounds} rounds and wants another: "
                f"{' → '.join([*path, route.next])}. Say in its prompt when to finish, or raise max_rounds."
            )
        return Command(goto=route.next)

    graph = StateGraph(schema, context_schema)
    label = {"lc_agent_name": SUPERVISOR}
    graph.add_node(SUPERVISOR, node(supervisor), destinations=(*team, END), metadata=label)
    for name, worker in team.items():
        label = {"lc_agent_name": name, "proxy_for": name}
        graph.add_node(name, proxy(worker), destinations=(SUPERVISOR,), metadata=label)
    graph.add_edge(START, SUPERVISOR)
    return graph.compile(checkpointer, store=store, name="command_supervisor")


def proxy(worker: Worker) -> Runnable:
    """A node that runs one worker. Its tool calls stay behind, and only its report joins the conversation."""

    async def run_worker(state: MessagesState) -> Command:
        result = await run(worker, {"messages": state["messages"], **worker.state_for(state)})
        report = signed(worker.name, report_of(worker.name, result))
        return Command(goto=SUPERVISOR, update={"messages": [report], **changes(worker.keys, state, result)})

    return node(run_worker, runs=worker.graph)


def path_this_turn(messages: Sequence[AnyMessage], team: Container[str]) -> list[str]:
    """The workers that have reported since the user last spoke."""
    reports = takewhile(lambda message: message.name in team, reversed(messages))
    return [str(report.name) for report in reports][::-1]
