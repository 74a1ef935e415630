"""A planner: one call makes a plan, specialists work side by side, and their reports become one answer."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.runnables import Runnable
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer, Command, Overwrite

from course_lib.errors import ConfigError, TeamError
from course_lib.teams.checks import check_model, check_not_named, check_prompt
from course_lib.teams.failures import in_brief, must_propagate, unless_refused
from course_lib.teams.forms import structured
from course_lib.teams.messages import Prompt, as_answer, noted, prompt_text, reply_of, signed
from course_lib.teams.modes import node, run
from course_lib.teams.names import playing
from course_lib.teams.notices import notify
from course_lib.teams.plans import PlannerState, Report, ask_for_plan, briefing, plan_among
from course_lib.teams.updates import changes
from course_lib.teams.verification import Check, ToolResults, verifier
from course_lib.teams.worker import Worker, by_name, share_state

PLANNER, SYNTHESIZER, VERIFIER = "planner", "synthesizer", "verifier"
PROMPT = "You plan the answer to the user's latest message. Choose as few specialists as will do."
SYNTHESIS = """Join the specialists' reports into one answer to the user's latest message. Add no facts of your own.
If a specialist failed, say which part could not be dealt with. Answer in {language}."""


def planner(
    model: BaseChatModel,
    workers: Sequence[Worker],
    *,
    synthesizer: BaseChatModel | None = None,
    checks: Sequence[Check] = (),
    prompt: Prompt = PROMPT,
    state_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    context_schema: type[Any] | None = None,
) -> CompiledStateGraph:
    """A team that plans once, and works in parallel.

    `synthesizer` is the model that joins two or more reports. `checks` look at investigative answers.
    """
    team, schema = share_state(by_name(workers), PlannerState, state_schema)
    writer = model if synthesizer is None else synthesizer
    check_not_named(team, PLANNER, SYNTHESIZER, VERIFIER)
    check_model(PLANNER, model)
    check_model(SYNTHESIZER, writer)
    check_prompt(PLANNER, prompt)
    chooser = structured(model, plan_among([*team.values()]))

    async def make_plan(state: PlannerState) -> Command:
        system = SystemMessage(prompt_text(PLANNER, prompt, get_runtime().context))
        plan = await ask_for_plan(chooser, [system, *state["messages"]], list(team))
        # A list of nodes runs in parallel. The last turn's reports and findings are cleared.
        update = {"plan": plan, "reports": Overwrite({}), "checks": []}
        return Command(goto=plan["specialists"], update=update)

    async def synthesize(state: PlannerState) -> Command:
        reply = await joined(writer, state)
        is_checked = checks and state["plan"]["investigative"]
        return Command(goto=VERIFIER if is_checked else END, update={"messages": [reply]})

    graph = StateGraph(schema, context_schema)
    graph.add_node(PLANNER, node(make_plan), destinations=tuple(team), metadata=playing(PLANNER, "planner"))
    for name, worker in team.items():
        graph.add_node(name, specialist(worker), metadata=playing(name, "specialist"))
        graph.add_edge(name, SYNTHESIZER)
    after, label = (VERIFIER, END) if checks else (END,), playing(SYNTHESIZER, "gatherer")
    graph.add_node(SYNTHESIZER, node(synthesize), destinations=after, metadata=label)
    if checks:
        graph.add_node(VERIFIER, verifier(checks), metadata=playing(VERIFIER, "aside"))
    return graph.add_edge(START, PLANNER).compile(checkpointer, store=store, name=PLANNER)


def specialist(worker: Worker) -> Runnable:
    """A node that runs one worker. If it fails while others are working, the failure is its report."""

    async def run_worker(state: PlannerState) -> dict[str, Any]:
        sent = noted(state["messages"], briefing(state["plan"], worker.name))
        overheard = ToolResults()
        try:
            given = {"messages": sent, **worker.state_for(state)}
            result = await run(worker.with_config(callbacks=[overheard]), given)
        except Exception as error:
            is_alone = len(state["plan"]["specialists"]) == 1
            if must_propagate(error) or isinstance(error, ConfigError) or is_alone:
                raise
            notify("warning", f"{worker.name} failed, and the others went on. {in_brief(error)}", failed=True)
            return {"reports": {worker.name: Report(reply=None, results=[], error=in_brief(error))}}
        old = {message.id for message in sent}
        results = [str(m.text) for m in result["messages"] if m.type == "tool" and m.id not in old]
        results = results if worker.extensible else overheard.results  # A team keeps its workers' to itself.
        report = Report(reply=reply_of(worker.name, result), results=results, error="")
        return {"reports": {worker.name: report}, **changes(worker.keys, state, result)}

    return node(run_worker, runs=worker.graph)


async def joined(writer: BaseChatModel, state: PlannerState) -> AIMessage:
    """One answer. A lone report needs no synthesis, so that call is saved."""
    reports = {name: state["reports"][name] for name in state["plan"]["specialists"]}
    replies = {name: reply for name, report in reports.items() if (reply := report["reply"])}
    if not replies:
        failures = " ".join(f"{name}: {report['error']}" for name, report in reports.items())
        raise TeamError(f"Every specialist failed, so there is no answer. {failures}")
    if len(replies) == 1:
        return next(iter(replies.values()))
    told = [signed(name, replies[name].text if name in replies else "It failed.") for name in reports]
    system = SystemMessage(SYNTHESIS.format(language=state["plan"]["language"]))
    answer: AIMessage = await unless_refused(SYNTHESIZER, run(writer, [system, *state["messages"], *told]))
    return as_answer(SYNTHESIZER, answer)
