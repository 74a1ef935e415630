"""A user's programs, in public names alone. The release runs them to make fixtures, and the tests run them again."""

from dataclasses import asdict

from langgraph.types import Command

from course_lib import (
    Memory,
    WordEmbeddings,
    chat_judge,
    command_supervisor,
    make_worker,
    remembering,
    reviewed,
    swarm,
    tool_supervisor,
)
from course_lib.evaluate import read_tickets
from course_lib.shop import build_team, order_expert, refund_expert
from course_lib.shop.counter import Counter
from course_lib.views import watch

PATTERNS = ("single", "command", "tool", "swarm", "router", "planner")
PAUSING = (*PATTERNS, "reviewed-command", "reviewed-tool", "reviewed-swarm", "reviewed-retry", "remembering")
THREAD, CONTEXT = {"configurable": {"thread_id": "anna-1"}}, {"customer": "anna"}
REFUND, FOLLOW_UP = "Please refund order 24680.", "Refund order 24680 again."
PAY_LESS = {"name": "issue_refund", "args": {"order_id": "24680", "amount": 100}}
DECISIONS = {
    "approve": {"type": "approve"},
    "edit": {"type": "edit", "edited_action": PAY_LESS},
    "reject": {"type": "reject", "message": "The parcel was found."},
}


def pausing_team(name, shop, model, saver, classifier=None):
    """A team whose refund of order 24680 waits for a person."""
    if name in PATTERNS:
        return build_team(
            name, shop, model=model, checkpointer=saver, approve_over=100, classifier=classifier
        )
    if name == "reviewed-retry":  # It pauses on its second draft, so the thread holds a rejected one.
        counter = Counter(shop, approve_over=100)
        tools, middleware = counter.tools("issue_refund"), counter.approval()
        clerk = make_worker(
            "clerk", model, tools, prompt="Refund.", middleware=middleware, checkpointer=saver
        )
        return reviewed(clerk, lambda task, output: output != "Later.").graph
    refunds = refund_expert(shop, model, approve_over=100)
    if name == "remembering":
        workers = [order_expert(shop, model), remembering(refunds, Memory(window=0, model=model))]
        return tool_supervisor(model, workers, checkpointer=saver)
    workers = [order_expert(shop, model), reviewed(refunds, chat_judge(model))]
    if name == "reviewed-swarm":
        return swarm(workers, entry="order_expert", checkpointer=saver)
    supervise = command_supervisor if name == "reviewed-command" else tool_supervisor
    return supervise(model, workers, checkpointer=saver)


def send(team, *requests, callbacks=(), **kwargs):
    """Each request is text, or a person's decision."""
    values = [request if isinstance(request, str) else Command(resume=request) for request in requests]
    return watch(team, *values, thread="anna-1", context=CONTEXT, callbacks=callbacks, **kwargs)


def outcome(trace, shop):
    return {
        "statuses": [run.status for run in trace.runs],
        "answer": trace.answer,
        "calls": trace.calls,
        "tools": sorted(step.name for step in trace.tool_calls() if step.name not in ("recall", "remember")),
        "payments": shop.payments,
    }


def said(message):
    calls = [[call["name"], call["args"]] for call in getattr(message, "tool_calls", ())]
    return [message.type, message.name, str(message.text), calls]


def thread_content(team):
    state = team.get_state(THREAD)
    kept = {key: state.values[key] for key in ("active_agent", "blackboard", "plan") if key in state.values}
    return {
        "messages": [*map(said, state.values["messages"])],
        "pending": [interrupt.value for interrupt in state.interrupts],
        **kept,
    }


def trace_content(trace):
    def content(step):
        plain = ("kind", "agent", "to", "text", "name", "args", "error", "finished", "seconds", "blackboard")
        return {name: getattr(step, name) for name in (*plain, "input_tokens", "output_tokens")} | {
            "sent": [len(message.text) for message in step.messages],
            "tools": step.tool_names,
            "has_schema": bool(step.schema),
            "reply": step.reply and said(step.reply),
            "children": [*map(content, step.children)],
        }

    return {
        "runs": [
            {"id": run.id, "status": run.status, "steps": [*map(content, run.children)]} for run in trace.runs
        ],
        "last_sent": [*map(said, trace.model_calls()[-1].messages)],
        "route": trace.route,
        "answer": trace.answer,
    }


def stored_vector():
    """What a store with an index keeps beside a turn, without the zeros."""
    (vector,) = WordEmbeddings().embed_documents(["My keyboards were Swedish, and order 24680 is missing."])
    return {
        "size": len(vector),
        "entries": [[at, round(value, 6)] for at, value in enumerate(vector) if value],
    }


def tickets_content(path):
    rows = map(asdict, read_tickets(path))
    return [
        {key: value if isinstance(value, str) else [*value] for key, value in row.items()} for row in rows
    ]
