"""LangGraph's stream as a few kinds of event that a user interface can show."""

from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.config import get_stream_writer
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from course_lib.errors import ConfigError
from course_lib.teams.checks import SUPERVISOR
from course_lib.teams.handoffs import handoffs_in
from course_lib.teams.messages import reply_in, text_of, update_of
from course_lib.teams.names import agent_of, part_of
from course_lib.teams.notices import NOTICE

Kind = Literal[
    "text",
    "tool_start",
    "tool_end",
    "delegation_start",
    "delegation_end",
    "handoff",
    "notice",
    "usage",
    "pause",
    "answer",
]
MODES = ["messages", "custom", "tasks", "values"]
DECISION = "decision"


@dataclass(frozen=True)
class Event:
    kind: Kind
    agent: str = ""
    name: str = ""  # The tool, the worker, the peer, or the kind of notice.
    text: str = ""  # A piece of text, a result, a brief, a report, a reason or the answer.
    data: Any = field(default=None, repr=False)  # The arguments, the usage, the interrupt or the final state.


def events(
    team: Runnable, value: Any, config: RunnableConfig | None = None, **kwargs: Any
) -> Iterator[Event]:
    """Like `team.stream(value, config)`. The last event is the `answer`, unless the run pauses."""
    reader = _Reader()
    for item in team.stream(value, _listening(config, kwargs), stream_mode=MODES, subgraphs=True, **kwargs):
        yield from reader.read(*item)
    yield from reader.ending()


async def aevents(
    team: Runnable, value: Any, config: RunnableConfig | None = None, **kwargs: Any
) -> AsyncIterator[Event]:
    """Like `team.astream(value, config)`."""
    reader = _Reader()
    async for item in team.astream(
        value, _listening(config, kwargs), stream_mode=MODES, subgraphs=True, **kwargs
    ):
        for event in reader.read(*item):
            yield event
    for event in reader.ending():
        yield event


def _listening(config: RunnableConfig | None, options: Mapping[str, Any]) -> RunnableConfig:
    if fixed := {"stream_mode", "subgraphs", "version"} & set(options):
        raise ConfigError(
            f"events sets {', '.join(sorted(fixed))} itself. Use team.stream to choose your own."
        )
    return merge_configs(config, {"callbacks": [_Announcer()]})


class _Announcer(BaseCallbackHandler):
    """Adds to the stream what it lacks: whose a tool call is, and the usage of calls that are not streamed."""

    run_inline = True

    def __init__(self) -> None:
        self.models: dict[UUID, str] = {}
        self.tools: dict[UUID, tuple[Kind, str, str]] = {}

    def on_chat_model_start(self, *args: Any, run_id: UUID, metadata: Any = None, **kwargs: Any) -> None:
        self.models[run_id] = agent_of(metadata)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        usage = getattr(reply_in(response), "usage_metadata", None)
        get_stream_writer()(Event("usage", self.models.pop(run_id, "model"), data=dict(usage or {})))

    def on_chain_start(self, *args: Any, run_id: UUID, metadata: Any = None, **kwargs: Any) -> None:
        if kwargs.get("run_type") == "llm":  # A decision model fires only chain callbacks.
            self.models[run_id] = agent_of(metadata)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if agent := self.models.pop(run_id, None):
            get_stream_writer()(
                Event("usage", agent, DECISION, data=dict(getattr(outputs, "usage", None) or {}))
            )

    def on_custom_event(self, name: str, data: Any, *, metadata: Any = None, **kwargs: Any) -> None:
        if name == NOTICE:
            get_stream_writer()(Event("notice", agent_of(metadata), data["kind"], data["text"], data["data"]))

    def on_tool_start(
        self, serialized: Any, input_str: str, *, run_id: UUID, metadata: Any = None, **kwargs: Any
    ) -> None:
        agent, args, worker = (
            agent_of(metadata),
            kwargs.get("inputs") or {},
            (metadata or {}).get("delegates_to"),
        )
        if worker:
            self.tools[run_id] = ("delegation_end", agent, worker)
            get_stream_writer()(Event("delegation_start", agent, worker, str(args.get("task", "")), args))
        else:
            self.tools[run_id] = ("tool_end", agent, serialized["name"])
            get_stream_writer()(Event("tool_start", agent, serialized["name"], data=args))

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if isinstance(output, Command):
            output = (update_of(output).get("messages") or [""])[-1]
        text = text_of(output) if isinstance(output, BaseMessage) else output
        text = "" if "nostream" in (kwargs.get("tags") or ()) else text  # A guardrail or a judge comes first.
        get_stream_writer()(Event(*self.tools.pop(run_id), str(text)))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if not isinstance(error, GraphBubbleUp):  # A pause is no ending: the call starts again on resuming.
            get_stream_writer()(Event(*self.tools.pop(run_id), f"Error: {type(error).__name__}", error))


class _Reader:
    def __init__(self) -> None:
        self.state: Any = {}
        self.speaker = ""
        self.pauses: dict[str, Any] = {}
        self.announced: set[str] = set()
        self.leaders: dict[tuple[str, ...], str] = {}  # For each graph that has a supervisor node, its name.
        self.parts: dict[
            str, tuple[str, str]
        ] = {}  # For each running task: the part it plays, and its agent.
        self.planners: dict[tuple[str, ...], str] = {}
        self.held: list[Event] = []

    def read(self, graph: tuple[str, ...], mode: str, data: Any) -> Iterator[Event]:
        if mode == "custom" and isinstance(data, Event):
            if data.name == DECISION and ("router", data.agent) in self.parts.values():
                self.held.append(data)  # So that a router's stream opens with its handoff.
            else:
                yield data
        elif mode == "messages":
            yield from self.message(*data)
        elif mode == "tasks":
            yield from self.task(graph, data)
        elif mode == "values" and not graph:
            self.pauses |= {pause.id: pause for pause in data.get("__interrupt__", ())}
            self.state = data if "messages" in data else self.state

    def message(self, message: Any, metadata: Mapping[str, Any]) -> Iterator[Event]:
        if isinstance(message, AIMessage) and message.text:
            self.speaker = agent_of(metadata)
            yield Event("text", self.speaker, text=str(message.text))
        for handoff in handoffs_in([message]):
            if message.id not in self.announced:  # Each graph that it passes out of repeats it.
                self.announced.add(message.id)
                yield Event(
                    "handoff", handoff["sender"], handoff["to"], handoff["reason"], handoff["context"]
                )

    def task(self, graph: tuple[str, ...], task: Mapping[str, Any]) -> Iterator[Event]:
        """Under a Command supervisor, every other node is a delegation."""
        metadata = task.get("metadata") or {}
        if part := part_of(task["name"], metadata) or task["id"] in self.parts:
            yield from self.player(graph, task, part)
        elif task["name"] == SUPERVISOR:
            self.leaders.setdefault(graph, agent_of({**metadata, "lc_agent_name": SUPERVISOR}))
        elif "input" in task and (graph in self.leaders or metadata.get("proxy_for") == task["name"]):
            leader = self.leaders.setdefault(graph, agent_of({**metadata, "lc_agent_name": SUPERVISOR}))
            yield Event("delegation_start", leader, task["name"])
        elif graph in self.leaders and not task.get("error") and not task.get("interrupts"):
            last = (task["result"] or {}).get("messages") or [""]
            yield Event(
                "delegation_end", self.leaders[graph], task["name"], str(getattr(last[-1], "text", ""))
            )

    def player(self, graph: tuple[str, ...], task: Mapping[str, Any], part: Any) -> Iterator[Event]:
        """The start or the end of a router's or a planner's node."""
        if "input" in task:
            agent = agent_of({**task["metadata"], "lc_agent_name": task["name"]})
            self.parts[task["id"]] = (part, agent)
            if part == "planner":
                self.planners[graph] = agent
            elif part == "specialist":
                yield Event("delegation_start", self.planners.get(graph, "planner"), agent)
            return
        (part, agent), result = self.parts.pop(task["id"]), task["result"] or {}
        if part == "router" and (route := result.get("route")):
            yield Event("handoff", agent, route["worker"], route["reason"], route)
            yield from (self.held.pop(0) for _ in range(len(self.held)))
        elif part == "specialist" and (report := result.get("reports", {}).get(agent)):
            text = str(report["reply"].text) if report["reply"] else f"Error: {report['error']}"
            yield Event("delegation_end", self.planners.get(graph, "planner"), agent, text)

    def ending(self) -> Iterator[Event]:
        yield from (Event("pause", data=pause) for pause in self.pauses.values())
        if not self.pauses:
            last = (self.state.get("messages") or [None])[-1]
            yield Event("answer", self.speaker, text=str(getattr(last, "text", "")), data=self.state)
