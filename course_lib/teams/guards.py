"""The guards that every agent has: a cap on model calls, a valid history, and failures it can read."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired
from uuid import uuid4

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
    ToolErrorMiddleware,
)
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableBinding
from langgraph.errors import is_invalid_resume
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from course_lib.errors import ConfigError, LimitError, TeamError
from course_lib.teams.checks import check_approvals, check_cap, check_model, check_prompt, check_tools
from course_lib.teams.failures import MalformedError, stop_if_interrupted, unless_refused
from course_lib.teams.messages import (
    Prompt,
    answer_open_calls,
    as_json,
    prompt_text,
    remark,
    this_turn,
    tool_error,
)
from course_lib.teams.modes import CallModel, ModelMiddleware, usable_async
from course_lib.teams.state import declared, with_keys

BROKEN_JSON = "The arguments were not valid JSON, so the tool did not run. Call it again with valid JSON."


def guarded_agent(
    name: str,
    model: BaseChatModel,
    tools: Sequence[Any],
    prompt: Prompt,
    max_calls: int,
    outer: Sequence[AgentMiddleware] = (),
    **kwargs: Any,
) -> CompiledStateGraph:
    """`create_agent`, with a team's `outer` middleware, then the guards, then the caller's middleware."""
    check_model(name, model)
    check_prompt(name, prompt)
    check_cap("max_calls", max_calls)
    if "system_prompt" in kwargs:
        raise ConfigError(f"Give {name} its instructions as prompt=..., not system_prompt=....")
    if schema := kwargs.get("state_schema"):
        kwargs["state_schema"] = with_keys(schema, declared(schema))
    guard = ModelGuard(name, prompt, max_calls)
    if outer and isinstance(outer[-1], ModelMiddleware):
        guards: list[AgentMiddleware] = [*outer[:-1], Around(outer[-1], guard)]
    else:
        guards = [*outer, guard]
    middleware = [*guards, ToolGuard(explain_failure), *map(usable_async, kwargs.pop("middleware", ()))]
    names = check_tools(
        name, [*tools, *(tool for layer in middleware for tool in getattr(layer, "tools", ()))]
    )
    check_approvals(name, names, middleware)
    return create_agent(model, tools, name=name, middleware=middleware, **kwargs)


class ToolGuard(ToolErrorMiddleware):
    """An agent takes one middleware of each name, so callers can still add a `ToolErrorMiddleware` of their own."""

    def wrap_tool_call(self, request: ToolCallRequest, handler: Any) -> Any:
        stop_if_interrupted()
        return super().wrap_tool_call(request, handler)


def explain_failure(error: Exception, request: ToolCallRequest) -> str | None:
    """What the model is told about a tool that raised, or None if the error has to stop the run."""
    name = request.tool_call["name"]
    is_delegation = request.tool is not None and "delegates_to" in (request.tool.metadata or {})
    if isinstance(error, TeamError) or is_invalid_resume(error) or is_delegation:
        return None
    if isinstance(error, NotImplementedError) and "sync" in str(error).lower().replace("async", ""):
        raise ConfigError(f"{name} can only run asynchronously. Use `await team.ainvoke(...)`.") from error
    return f"Error: {name} failed with {type(error).__name__}: {error}"


class CountedState(AgentState):
    calls_this_turn: NotRequired[Annotated[int, PrivateStateAttr]]
    tools_this_turn: NotRequired[Annotated[list[str], PrivateStateAttr]]


def called_this_turn(state: Any) -> list[str]:
    """The tools that an agent has called since the user last spoke, even if its history has been trimmed since."""
    return max(state.get("tools_this_turn", []), _called_in(this_turn(state["messages"])), key=len)


def _called_in(messages: Sequence[Any]) -> list[str]:
    return [call["name"] for message in messages for call in getattr(message, "tool_calls", ())]


class ModelGuard(ModelMiddleware):
    state_schema = CountedState

    def __init__(self, agent: str, prompt: Prompt, max_calls: int) -> None:
        self.agent, self.prompt, self.max_calls = agent, prompt, max_calls

    async def awrap_model_call(self, request: ModelRequest, handler: CallModel) -> ExtendedModelResponse:
        history = answer_open_calls(request.messages)
        new: list[Any] = []
        feedback: list[Any] = []  # Never stored, since a human message would start a new turn.
        # Counted in the state, so that trimming the history or pausing does not reset the cap.
        state: Any = request.state
        calls = 0 if not history or isinstance(history[-1], HumanMessage) else state.get("calls_this_turn", 0)
        called = called_this_turn(state) if calls else []
        system = SystemMessage(prompt_text(self.agent, self.prompt, request.runtime.context))
        while True:
            if calls >= self.max_calls:
                raise LimitError(self.out_of_calls([*history, *new]))
            stop_if_interrupted()
            calls += 1
            sent = request.override(
                system_message=system,
                messages=[*history, *new, *feedback],
                model_settings=bound_settings(request),
            )
            try:
                response = await unless_refused(self.agent, handler(sent))
            except MalformedError:  # The provider kept the broken call, so there is none to answer.
                if calls >= self.max_calls:
                    raise
                feedback = [remark("Feedback", BROKEN_JSON)]
                continue
            new += response.result
            reply = response.result[0]
            broken = reply.invalid_tool_calls if isinstance(reply, AIMessage) else []
            for call in broken:
                call["id"] = call.get("id") or f"call_{uuid4().hex[:24]}"
                new.append(tool_error(call, BROKEN_JSON))
            if not broken or getattr(reply, "tool_calls", None):
                break
        typed = response.structured_response
        if typed is not None and isinstance(new[-1], ToolMessage) and answer_open_calls(new) == new:
            new.append(AIMessage(as_json(typed), name=self.agent))  # Otherwise the last word is filler.
        counts = {"calls_this_turn": calls, "tools_this_turn": called + _called_in(new)}
        if len(history) != len(request.messages):
            new = [RemoveMessage(REMOVE_ALL_MESSAGES), *history, *new]
        return ExtendedModelResponse(ModelResponse(new, typed), Command(update=counts))

    def out_of_calls(self, messages: list[Any]) -> str:
        tools = [message.name or "?" for message in this_turn(messages) if isinstance(message, ToolMessage)]
        return (
            f"{self.agent} made {self.max_calls} model calls without finishing: {' → '.join(tools)}. "
            "Say in its prompt when to stop, or raise max_calls."
        )


class Around(ModelMiddleware):
    """A team's middleware and the guard as one layer, since LangChain wraps each layer in a costly tracer."""

    state_schema = CountedState

    def __init__(self, outer: ModelMiddleware, guard: ModelGuard) -> None:
        self.outer, self.guard = outer, guard

    async def awrap_model_call(self, request: ModelRequest, handler: CallModel) -> ExtendedModelResponse:
        count = None

        async def guarded(request: ModelRequest) -> ModelResponse:
            nonlocal count
            response = await self.guard.awrap_model_call(request, handler)
            count = response.command
            return response.model_response

        return ExtendedModelResponse(await self.outer.awrap_model_call(request, guarded), count)


def bound_settings(request: ModelRequest) -> dict[str, Any]:
    """Settings such as `parallel_tool_calls` that were bound to the model: `create_agent` drops them."""
    model: Any = request.model
    bound = model.kwargs if isinstance(model, RunnableBinding) else {}
    dropped = {"tools", "tool_choice"}
    if not request.tools and not request.response_format:
        dropped.add("parallel_tool_calls")
    return {key: value for key, value in bound.items() if key not in dropped} | request.model_settings
