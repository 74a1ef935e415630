"""Reading text and plain data out of whatever a graph, a tool or a model was given or gave back."""

import json
import re
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command
from pydantic_core import to_jsonable_python

from course_lib.keys import without_keys as without_keys
from course_lib.teams.messages import text_of


def plain_data(value: Any) -> Any:
    """As JSON would hold it. An object's address is left out, since it differs on every run."""

    def describe(thing: Any) -> str:
        return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))

    try:
        return to_jsonable_python(value, fallback=describe, bytes_mode="base64", inf_nan_mode="strings")
    except (ValueError, TypeError):
        return describe(value)


def as_text(value: Any) -> str:
    if isinstance(value, BaseMessage):
        return text_of(value)
    return value if isinstance(value, str) else json.dumps(plain_data(value), ensure_ascii=False)


def question_text(value: Any) -> str:
    """What a pause asks. LangChain's approval requests hold it in a description."""
    is_described = isinstance(value, Mapping) and isinstance(value.get("description"), str)
    return str(value["description"]) if is_described else as_text(value)


def last_text(value: Any) -> str | None:
    """The text of the last message in a state, an update or a list of messages, if it has any."""
    if isinstance(value, Command):
        value = value.update
    if isinstance(value, Mapping):
        value = value.get("messages")
    if isinstance(value, list) and value:
        value = value[-1]
    if isinstance(value, Command):
        return last_text(value)
    try:
        return text_of(convert_to_messages([value])[0])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        return None


def schema_data(schema: Any) -> dict[str, Any]:
    data = plain_data(schema if isinstance(schema, Mapping) else convert_to_openai_tool(schema))
    return data if isinstance(data, dict) else {"name": data}


def structured_answers(reply: AIMessage | None) -> list[dict[str, Any]]:
    """The objects in a reply, whether it gave them as tool calls or as JSON text."""
    if reply is None:
        return []
    try:
        written = json.loads(reply.text) if reply.text.startswith("{") else None
    except (ValueError, RecursionError):
        written = None
    return [*(call["args"] for call in reply.tool_calls), *([written] if written else [])]


def error_text(error: BaseException) -> str:
    if isinstance(error, GeneratorExit):
        return "The stream was closed before the run ended."
    return without_keys(f"{type(error).__name__}: {error}".removesuffix(": "))
