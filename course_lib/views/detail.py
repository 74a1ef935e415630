"""What a model was sent and what it answered, as HTML."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from course_lib.views.style import LINE, MONO, RED, View, escape, fold, frame, heading, paragraph, quiet
from course_lib.views.tracing.reading import as_text
from course_lib.views.tracing.steps import NOT_FOLLOWED, Step
from course_lib.views.transcript import call_text, count, printable, shorten


def _parts(message: BaseMessage) -> tuple[str, str, list[str]]:
    """Who speaks, the text, and whatever else the message holds."""
    role = "ai" if isinstance(message, AIMessage) else message.type
    if isinstance(message, ToolMessage) and message.status == "error":
        role = "tool error"
    blocks = message.content if isinstance(message.content, list) else []
    extras = [as_text(block) for block in blocks if isinstance(block, dict) and block.get("type") != "text"]
    if isinstance(message, AIMessage):
        extras += [call_text(call["name"], call["args"]) for call in message.tool_calls]
        extras += [f"{call['name']}({call['args']}) [not valid JSON]" for call in message.invalid_tool_calls]
    return role, str(message.text), extras


def message_html(message: BaseMessage) -> str:
    role, text, extras = _parts(message)
    body = (paragraph(text) if text else "") + "".join(paragraph(extra, MONO) for extra in extras)
    name = f'<div style="font-size:0.8em">{quiet(message.name)}</div>' if message.name else ""
    return (
        f'<div style="display:flex;padding:3px 0;border-top:1px solid {LINE}">'
        f'<div style="width:104px;min-width:104px;padding-right:6px"><b>{escape(role)}</b>{name}</div>'
        f'<div style="min-width:0">{body or quiet("(empty)")}</div></div>'
    )


def show_messages(messages: Sequence[Any]) -> View:
    """A list of messages, such as `result["messages"]` or `trace.seen_by(agent)`, one to a row."""
    converted = convert_to_messages(messages)
    lines = [f"{role}: {' '.join([text, *extras]).strip()}" for role, text, extras in map(_parts, converted)]
    return View(frame("".join(map(message_html, converted)), "messages"), printable("\n".join(lines)))


def _schemas(step: Step) -> str:
    parts = []
    for name, tool in zip(step.tool_names, step.tools, strict=True):
        about = shorten(str(tool.get("function", tool).get("description", "")), 140)
        parts.append(fold(f"{name}: {about}", paragraph(json.dumps(tool, ensure_ascii=False), MONO)))
    if step.schema:
        parts.append(
            fold("The form of the answer", paragraph(json.dumps(step.schema, ensure_ascii=False), MONO))
        )
    return "".join(parts)


def sent_html(step: Step, skip: int = 0, earlier: int = 0, tools_as_in: int = 0) -> str:
    """The request. What an `earlier` step has shown already can be left out: `skip` messages, or the tools."""
    parts = [heading(f"{step.agent} was sent {count(len(step.messages), 'message')}")]
    if skip:
        parts.append(f"<div>{quiet(f'The first {skip:,} are those of step {earlier}. Then:')}</div>")
    parts += map(message_html, step.messages[skip:])
    if step.tools or step.schema:
        parts.append(
            heading(f"and {count(len(step.tools), 'tool')}" if step.tools else "and a form to fill in")
        )
        same = quiet(f"{shorten(', '.join(step.tool_names), 200)} (as in step {tools_as_in})")
        parts.append(same if tools_as_in else _schemas(step))
    return "".join(parts)


def reply_html(step: Step) -> str:
    if step.reply is not None:
        lines = [*step.reading.get("lines", ()), *([NOT_FOLLOWED] if step.reading.get("trouble") else [])]
        reading = heading("How the simulator read it") + paragraph("\n".join(lines)) if lines else ""
        return heading("It replied") + message_html(step.reply) + reading
    return (
        heading("It failed") + paragraph(step.error, f"color:{RED}")
        if step.error
        else heading("No reply yet")
    )


def blackboard_html(notes: dict[str, Any]) -> str:
    lines = "\n".join(f"{key}: {as_text(value)}" for key, value in notes.items())
    return heading("Blackboard") + (paragraph(lines, MONO) if notes else quiet("(empty)"))
