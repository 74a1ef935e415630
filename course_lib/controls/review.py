"""A worker whose reports are judged before anyone sees them. It is a small graph, so that it can pause and resume."""

from collections.abc import Callable, Sequence
from typing import Any, NotRequired

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.runnables import Runnable
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from course_lib.controls.judges import Verdict, as_judge
from course_lib.controls.repeats import FEEDBACK, NoRepeats
from course_lib.errors import ConfigError
from course_lib.teams.checks import check_cap
from course_lib.teams.failures import in_brief, must_propagate
from course_lib.teams.handoffs import handoffs_in
from course_lib.teams.messages import latest_request, remark, report_of
from course_lib.teams.modes import node, run
from course_lib.teams.names import playing
from course_lib.teams.notices import notify
from course_lib.teams.state import Keys, SharedKeys, apart_from, merged, with_keys
from course_lib.teams.updates import changes, sent_to
from course_lib.teams.worker import Worker

WORK, JUDGE, RELEASE = "agent", "judge", "agent.release"
UNSTREAMED = [
    "nostream",
    "langsmith:hidden",
]  # LangGraph's tags for a model's tokens, and for a node's output.


class Reviewed(MessagesState):
    structured_response: NotRequired[Any]
    reviews: NotRequired[list[dict[str, Any]]]  # One for each draft of this turn.


def reviewed(
    worker: Worker, judge: Runnable | Callable[[str, str], Verdict | bool], *, retries: int = 1
) -> Worker:
    """The same worker, sent back with the judge's feedback up to `retries` times."""
    if not isinstance(worker, Worker):
        raise ConfigError(
            f"reviewed needs a worker, not {type(worker).__name__}. Use make_worker or as_worker."
        )
    check_cap("retries", retries, least=0)
    judging = as_judge(judge)

    def build(tools: Sequence[Any] = (), middleware: Sequence[Any] = ()) -> Runnable:
        once = [] if any(isinstance(layer, NoRepeats) for layer in middleware) else [NoRepeats()]
        keys = merged([worker.keys, *(layer.keys for layer in middleware if isinstance(layer, SharedKeys))])
        agent = worker.build(tools, [*once, *middleware])
        return review_loop(worker.name, agent, judging, retries, apart_from(Reviewed, keys))

    return Worker(worker.name, worker.description, build, worker.extensible)


def review_loop(name: str, agent: Any, judge: Runnable, retries: int, keys: Keys) -> CompiledStateGraph:
    saver = getattr(agent, "checkpointer", None) or None  # A worker's own moves to the graph around it.
    agent = agent.copy({"checkpointer": None}) if saver and isinstance(agent, CompiledStateGraph) else agent
    quiet = agent.with_config(tags=UNSTREAMED)
    # Holds the worker's own transcript, which is not in `messages` yet.
    held = "held_draft" if "draft" in keys else "draft"

    async def work(state: Any) -> Command:
        if not state["messages"]:
            raise ConfigError(f"{name} was given no task. Send it a message.")
        earlier = state.get(held)
        is_retry = earlier and earlier["for"] == state["messages"][-1].id
        start = earlier if earlier and is_retry else state
        result = await run(quiet, {"messages": start["messages"], **sent_to(agent, keys, start)})
        draft = {**result, "for": state["messages"][-1].id}
        # A handoff is not a report, so there is nothing to judge.
        has_handed_off = "active_agent" not in result and handoffs_in(_new(state, result["messages"]))
        update = {held: draft} if is_retry else {held: draft, "reviews": []}
        return Command(goto=RELEASE if has_handed_off else JUDGE, update=update)

    async def review(state: Any) -> Command:
        draft = state[held]  # The task is as the worker saw it, after any guardrail had masked it.
        entry = await verdict_on(name, judge, latest_request(draft["messages"]), report_of(name, draft))
        reviews = [*state["reviews"], entry]
        if not entry["approved"] and len(reviews) <= retries:
            advice = remark(FEEDBACK, f"{entry['feedback']} Answer again, and repeat no action.")
            again = {**draft, "messages": [*draft["messages"], advice]}
            return Command(goto=WORK, update={held: again, "reviews": reviews})
        if not entry["approved"]:
            entry["warning"] = (
                f"{name} has no retries left, so its last report goes on although it was rejected."
            )
            notify("warning", entry["warning"], worker=name)
        return Command(goto=RELEASE, update={"reviews": reviews})

    async def release(state: Any) -> dict[str, Any]:
        draft = state[held]
        update = {key: draft[key] for key in ("structured_response",) if key in draft}
        update |= changes(keys, state, draft)
        return {"messages": _without_rejected(_new(state, draft["messages"])), held: None, **update}

    output = with_keys(Reviewed, keys)
    graph = StateGraph(with_keys(output, {held: NotRequired[dict[str, Any] | None]}), output_schema=output)
    own = {"lc_agent_name": name}
    graph.add_node(WORK, node(work, runs=agent), destinations=(JUDGE, RELEASE), metadata=own)
    graph.add_node(JUDGE, node(review), destinations=(WORK, RELEASE), metadata=playing(JUDGE, "aside"))
    graph.add_node(RELEASE, node(release), metadata=own).add_edge(START, WORK).add_edge(RELEASE, END)
    compiled = graph.compile(saver, store=getattr(agent, "store", None), name=name)
    compiled.stream_channels = compiled.output_channels  # Otherwise "updates" and "values" carry the draft.
    return compiled


async def verdict_on(name: str, judge: Runnable, task: str, output: str) -> dict[str, Any]:
    """Fails open: a broken judge should not take the whole team down with it. But it leaves a warning."""
    entry: dict[str, Any] = {"worker": name, "approved": True, "feedback": "", "score": None, "warning": ""}
    try:
        verdict = await run(judge, {"task": task, "output": output})
        verdict = Verdict(approved=verdict) if isinstance(verdict, bool) else verdict
        problem = "" if isinstance(verdict, Verdict) else "Its answer was not a verdict."
    except Exception as error:
        if must_propagate(error):
            raise
        problem = in_brief(error)
    if problem:
        entry["warning"] = f"The judge failed, so the report of {name} goes on unjudged. {problem}"
        notify("warning", entry["warning"], worker=name)
        return entry
    feedback = verdict.feedback.strip() or (
        "" if verdict.approved else "The report does not answer the task."
    )
    entry |= {"approved": verdict.approved, "feedback": feedback, "score": getattr(verdict, "score", None)}
    notify("approved" if verdict.approved else "rejected", feedback, worker=name, score=entry["score"])
    return entry


def _new(state: Reviewed, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    old = {message.id for message in state["messages"]}
    return [message for message in messages if message.id not in old]


def _without_rejected(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Tool calls stay, since they happened. What was written before the last feedback goes."""
    ends = [index for index, message in enumerate(messages) if isinstance(message, HumanMessage)]
    start = ends[-1] + 1 if ends else 0
    kept: list[AnyMessage] = []
    for message in messages[:start]:
        if isinstance(message, AIMessage) and (message.tool_calls or message.invalid_tool_calls):
            kept.append(message.model_copy(update={"content": ""}) if message.text else message)
        elif message.type == "tool":
            kept.append(message)
        elif (
            isinstance(message, AIMessage)
            and kept
            and kept[-1].text.startswith("Returning structured response")
        ):
            del kept[-2:]  # A typed draft is a tool call.
    return [*kept, *messages[start:]]
