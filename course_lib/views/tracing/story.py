"""From spans to steps: who did each thing, and how the work passed from one agent to the next."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from langchain_core.messages import AIMessage, message_chunk_to_message
from langgraph.types import Command

from course_lib.teams.messages import update_of
from course_lib.views.tracing.decisions import decision_step
from course_lib.views.tracing.reading import (
    as_text,
    error_text,
    last_text,
    plain_data,
    question_text,
    schema_data,
    structured_answers,
    without_keys,
)
from course_lib.views.tracing.spans import Span
from course_lib.views.tracing.steps import NOT_FOLLOWED, ROUTED, USER, Run, Status, Step, flatten

# Nodes with these names are the parts of one agent's loop. Any other node is an agent in its own right.
LOOP_NODE = re.compile(r"model|agent|tools|call_model|\w+_model_hook|generate_structured_response|.*\..*")
HANDOFF = re.compile(r"(?:handoff|hand_off|transfer)(_back)?_to_(.+)")


@dataclass(frozen=True)
class Place:
    """What the spans around a span say about whose it is."""

    agent: str = ""
    member: str | None = None  # The name that a team gave to whatever runs here.
    blackboard: dict[str, Any] | None = None


@dataclass
class Stretch:
    """Steps that belong together, with the agents at either end and the last thing said."""

    first: str
    last: str
    steps: list[Step] = field(default_factory=list)
    reply: AIMessage | None = None
    said: str = ""
    node: str = ""
    aside: bool = False  # Housekeeping, such as memory, through which the work does not pass.
    part: str = ""  # What the node says that it is.
    route: dict[str, Any] | None = None  # A router's record.


def tell(root: Span) -> Run:
    stretch = Teller().span(root, Place()) or Stretch("agent", "agent")
    given = root.data["input"]
    if root.data.get("thread") is not None and (given is None or isinstance(given, Command)):
        steps = [Step("resume", USER, stretch.first, as_text(getattr(given, "resume", None) or ""))]
    else:
        steps = [Step("request", USER, stretch.first, last_text(given) or as_text(given))]
    steps += stretch.steps
    if root.state == "failed":
        error = error_text(root.output)
        culprits = [step.agent for step in flatten(steps) if step.error == error]
        steps.append(Step("error", culprits[-1] if culprits else stretch.last, USER, error=error))
    elif root.state == "done":
        said = last_text(root.output)
        answer = as_text(root.output) if said is None else said
        steps += [*_not_followed(steps, answer), Step("answer", stretch.last, USER, answer)]
    return Run(root.data["id"], cast(Status, root.state), steps, root.seconds)


def _not_followed(steps: list[Step], answer: str) -> list[Step]:
    """A notice if the simulator's trouble has reached the answer. A worker that passes work on is no trouble."""
    lost = [step for step in flatten(steps) if step.reading.get("trouble") and step.reading["said"] in answer]
    lines = dict.fromkeys(f"{step.agent}: {step.reading['trouble']}" for step in lost)
    return (
        [Step("notice", lost[-1].agent, "", "\n".join([*lines, NOT_FOLLOWED]), "simulator")] if lost else []
    )


class Teller:
    def __init__(self) -> None:
        # By a call's id, and by its tool's name for code that runs a tool without the id.
        self.callers: dict[str | None, tuple[str, AIMessage, int]] = {}

    def span(self, span: Span, place: Place) -> Stretch | None:
        if span.kind == "model":
            return self.model(span, place)
        if span.kind == "tool":
            return self.tool(span, place)
        if span.kind == "node":
            return self.node(span, place)
        if span.kind == "notice":
            text, args = without_keys(span.data["text"]), plain_data(span.data["data"])
            step = Step("notice", place.agent or "agent", "", text, span.name, args)
            return Stretch(step.agent, step.agent, [step])
        if span.kind in ("pause", "resume"):
            agent, value = place.agent or "agent", span.data["value"]
            text = "" if value is None else question_text(value)
            step = (
                Step("pause", agent, USER, text)
                if span.kind == "pause"
                else Step("resume", USER, agent, text)
            )
            return Stretch(agent, agent, [step])
        if any(child.kind == "node" for child in span.children):
            own_name = span.name if span.name != "LangGraph" else ""
            place = replace(place, agent=place.member or own_name or place.agent or "agent")
        return self.inside(span, place)

    def node(self, span: Span, place: Place) -> Stretch | None:
        member, part = span.data["member"], span.data["part"]
        leads = span.name == "supervisor" or part in ("router", "planner")
        if leads and place.member:  # A team inside a team goes by the name it was given.
            agent = member = place.member
        else:
            agent = member or (place.agent if LOOP_NODE.fullmatch(span.name) else span.name)
        inherited = place.member if LOOP_NODE.fullmatch(span.name) else None
        stretch = self.inside(
            span, Place(agent, member or inherited, span.data.get("blackboard", place.blackboard))
        )
        if stretch := stretch or (
            Stretch(member, member) if member and part not in ("aside", "gatherer") else None
        ):
            stretch.node, stretch.part, stretch.aside = span.name, part, part == "aside"
            if part == "router" and isinstance(span.output, Command):
                stretch.route = cast(Any, span.output.update)["route"]
            stretch.said = (last_text(span.output) if span.state == "done" else None) or stretch.said
        return stretch

    def model(self, span: Span, place: Place) -> Stretch:
        agent, data = place.agent or "model", span.data
        if "decision" in data:
            step = decision_step(
                Step("model", agent, name=span.name, **_outcome(span)), data["decision"], span.output
            )
            return Stretch(agent, agent, [step], step.reply)
        step = Step("model", agent, name=span.name, messages=data["messages"], **_outcome(span))
        step.tools = [schema_data(tool) for tool in data["tools"] or ()]
        step.schema = schema_data(data["schema"]) if data["schema"] else None
        step.blackboard = plain_data(place.blackboard)
        reply: Any = span.output
        if isinstance(reply, AIMessage):
            step.reply = reply = cast(AIMessage, message_chunk_to_message(reply))
            usage: Any = reply.usage_metadata or {}
            step.text = str(reply.text)
            step.input_tokens, step.output_tokens = (
                usage.get("input_tokens", 0),
                usage.get("output_tokens", 0),
            )
            for position, call in enumerate(reply.tool_calls):
                self.callers[call["id"]] = self.callers[call["name"]] = (agent, reply, position)
        return Stretch(agent, agent, [step], step.reply, step.text)

    def tool(self, span: Span, place: Place) -> Stretch | None:
        agent, reply, _ = self.callers.get(span.key or span.name, (place.agent or "agent", None, 0))
        if HANDOFF.fullmatch(span.name) and isinstance(span.output, Command):
            return Stretch(agent, agent, [], reply)  # Told as the arrow to whoever acts next.
        args, member = plain_data(span.data["args"]), span.data["member"]
        args = args if isinstance(args, dict) else {"input": args}
        result = ""
        if span.state == "done":
            is_update = isinstance(span.output, Command)
            result = (last_text(span.output) or "") if is_update else as_text(span.output)
        if aside := span.data["aside"]:
            step = Step("tool", aside, "", result, span.name, args, **_outcome(span))
            step.children = (self.inside(span, Place(aside)) or Stretch("", "")).steps
            return Stretch(place.agent, place.agent, [step], aside=True)
        if member or _has_model(span):
            worker = member or span.name
            inner = self.inside(span, Place(worker, member)) or Stretch(worker, worker)
            brief = as_text(next(iter(args.values())) if len(args) == 1 else args)
            step = Step("delegation", agent, inner.first, brief, span.name, args, **_outcome(span))
            report = [Step("report", inner.last, agent, result)] if span.state == "done" else []
            step.children = [*inner.steps, *report]
        else:
            step = Step("tool", agent, "", result, span.name, args, **_outcome(span))
            if isinstance(span.output, Command):
                step.update = {k: plain_data(v) for k, v in update_of(span.output).items() if k != "messages"}
            if getattr(span.output, "status", None) == "error":
                step.error = without_keys(result)
            step.children = (self.inside(span, replace(place, agent=agent)) or Stretch("", "")).steps
        return Stretch(agent, agent, [step], reply, result)

    def inside(self, span: Span, place: Place) -> Stretch | None:
        """A span's children one after another, with an arrow wherever the work changes hands."""
        steps: list[Step] = []
        whole: Stretch | None = None
        before: list[Stretch] = []
        waiting: set[str] = set()  # Those who have sent work out, so that what comes to them is a report.
        # A call that never ended, inside something that failed, was refused before it could start.
        children = [
            c for c in span.children if (c.kind, c.state, span.state) != ("model", "running", "failed")
        ]
        for group in self.in_order(children):
            is_pause = group[0].kind in ("pause", "resume")
            here = replace(place, agent=before[-1].last) if is_pause and before else place
            stretches = [stretch for child in group if (stretch := self.span(child, here))]
            if group[0].kind == "notice" and whole:  # It passes no work on, and the last reply still stands.
                steps += stretches[0].steps
                continue
            answered = [s for s in stretches if s.part == "specialist" and not _gave_up(s)]
            for stretch in stretches:
                if not stretch.aside:
                    whole = whole or Stretch(stretch.first, stretch.first, steps)
                    senders = {earlier.last: earlier for earlier in before if earlier.last != stretch.first}
                    steps += [_arrow(earlier, stretch, waiting) for earlier in senders.values()]
                    whole.last, whole.reply, whole.said = (
                        stretch.last,
                        stretch.reply or whole.reply,
                        stretch.said,
                    )
                steps += stretch.steps
            if whole and answered:
                whole.last = answered[-1].last
            if not (is_pause and before):
                before = [stretch for stretch in stretches if not stretch.aside] or before
        return whole or (Stretch(place.agent, place.agent, steps) if steps else None)

    def in_order(self, children: Sequence[Span]) -> list[list[Span]]:
        """Spans that ran side by side are grouped, and put in an order that does not depend on which won."""
        groups: list[list[Span]] = []
        for child in list(children):
            last = groups[-1][-1] if groups else None
            if last and "order" in last.data and "order" in child.data:
                together = last.data["order"][0] == child.data["order"][0]
            else:
                together = (
                    last is not None and last.kind == child.kind == "tool" and child.key in self.callers
                )
            if together:
                groups[-1].append(child)
            else:
                groups.append([child])
        return [sorted(group, key=self.position) for group in groups]

    def position(self, span: Span) -> list[str]:
        path = span.data["order"][1] if "order" in span.data else self.callers.get(span.key, (0,))[-1:]
        return [f"{part:09}" if isinstance(part, int) else str(part) for part in path]


def _arrow(before: Stretch, after: Stretch, waiting: set[str]) -> Step:
    sender, receiver = before.last, after.first
    names = {receiver.lower(), after.node.lower()} - {""}
    if before.route:  # Without its latency, which differs on every run.
        record = {key: value for key, value in before.route.items() if key != "seconds"}
        return Step("handoff", sender, receiver, record["reason"], ROUTED, plain_data(record))
    if before.part == "planner":
        return Step("delegation", sender, receiver)
    if after.part == "gatherer":
        return Step("report", sender, receiver, before.said)
    calls = before.reply.tool_calls if before.reply else []
    for call in calls:
        if (handoff := HANDOFF.fullmatch(call["name"])) and handoff[2].lower() in names:
            args = plain_data(call["args"])
            if sender == "supervisor":
                waiting.add(sender)
            kind: Any = "delegation" if sender == "supervisor" else "handoff"
            return Step(kind, sender, receiver, as_text(args.get("reason", "")), call["name"], args)
    for choice in structured_answers(before.reply):
        picks = [
            item for value in choice.values() for item in (value if isinstance(value, list) else [value])
        ]
        if any(isinstance(pick, str) and pick.lower() in names for pick in picks):
            waiting.add(sender)
            return Step(
                "delegation", sender, receiver, as_text(choice.get("reason", "")), args=plain_data(choice)
            )
    if receiver in waiting:
        said = (
            before.reply.text if before.reply and before.said.startswith("Successfully transferred") else ""
        )
        return Step("report", sender, receiver, str(said) or before.said)
    return Step("handoff", sender, receiver)


def _gave_up(specialist: Stretch) -> bool:
    return any(step.kind == "notice" and step.args.get("failed") for step in specialist.steps)


def _outcome(span: Span) -> dict[str, Any]:
    error = error_text(span.output) if span.state == "failed" else ""
    return {"error": error, "finished": span.state in ("done", "failed"), "seconds": span.seconds}


def _has_model(span: Span) -> bool:
    return any(child.kind == "model" or _has_model(child) for child in span.children)
