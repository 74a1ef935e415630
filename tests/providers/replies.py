"""What the stand-in's model says, before an endpoint puts it in its own format."""

import json
import re
from dataclasses import dataclass

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.utils.json import parse_partial_json

from course_lib.fake.replies import to_message
from course_lib.fake.request import Request, Spec
from tests.providers.rules import check_messages, check_offer, require

ENDINGS = ("refusal", "content_filter", "length")
REFUSAL = "I'm sorry, I cannot help with that."


@dataclass
class Said:
    text: str
    calls: list  # Each is an id, a name and the arguments as JSON.
    ending: str | None  # One of ENDINGS, "context", or None if all went well.
    sent: int
    written: int

    @property
    def parsed(self):
        """The calls, for an API whose arguments are an object, even when they were cut off."""
        return [(id, name, parse_partial_json(arguments) or {}) for id, name, arguments in self.calls]


def say(body, messages, functions, form, respond, failure, number):
    check_messages(messages)
    check_offer(functions, form)
    tools = [Spec(f["name"], f.get("description") or "", f.get("parameters", {})) for f in functions]
    about = form and (form.get("description") or form["schema"].get("description", ""))
    schema = Spec(form["name"], about, form["schema"]) if form else None
    choice = _choice(body, tools)
    if is_a_tool := [tool.name for tool in tools] == [choice]:  # One forced tool is a form, as for FakeLLM.
        schema = tools.pop()
    request = Request(messages, tools, schema, choice, body.get("parallel_tool_calls") is not False)
    reply = (
        AIMessage("") if failure == "refusal" else to_message(respond(request), request, is_a_tool, number)
    )
    strict = {f["name"]: f["parameters"] for f in functions if f.get("strict")}
    calls = [
        (call["id"], call["name"], json.dumps(constrained(call["args"], strict.get(call["name"], {}))))
        for call in reply.tool_calls
    ]
    calls += [(call["id"], call["name"], call["args"]) for call in reply.invalid_tool_calls]
    text = str(reply.text)
    if form and form.get("strict") and text.startswith("{"):
        text = json.dumps(constrained(json.loads(text), form["schema"]))
    if failure in ("length", "content_filter", "context", "broken"):
        text, calls = (
            text[: len(text) // 2],
            [(*call[:2], call[2][: len(call[2]) // 2]) for call in calls[:1]],
        )
    sent = count_tokens_approximately(messages) + len(json.dumps([functions, form])) // 4
    return Said(
        text,
        calls,
        failure if failure in (*ENDINGS, "context") else None,
        sent,
        count_tokens_approximately([reply]),
    )


def form_of(schema):
    """For an API that takes a bare schema."""
    return schema and {"name": schema.get("title", "form"), "schema": schema}


def with_ids(messages):
    """For an API whose calls have no ids: results answer them in order."""
    waiting = []
    for at, message in enumerate(messages):
        for index, call in enumerate(getattr(message, "tool_calls", ())):
            call["id"] = f"call_{at}_{index}"
            waiting.append(call["id"])
        if isinstance(message, ToolMessage) and waiting:
            message.tool_call_id = waiting.pop(0)
    return messages


def _choice(body, tools):
    choice = body.get("tool_choice")
    if isinstance(choice, dict):
        choice = choice.get("function", choice)["name"]
        require(choice in [tool.name for tool in tools], f"Tool choice {choice!r} not found in 'tools'.")
    return {"auto": None, "required": "any"}.get(choice, choice)


def constrained(value, schema, root=None):
    """As strict decoding would write it: with every listed key, and no other. A free-form object comes out empty."""
    root = root or schema
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema and value is not None:
        return constrained(value, schema["anyOf"][0], root)
    if isinstance(value, dict) and schema.get("type") == "object":
        fields = schema.get("properties", {}).items()
        return {key: constrained(value.get(key, part.get("default")), part, root) for key, part in fields}
    if "items" in schema:
        return [constrained(item, schema["items"], root) for item in value] if isinstance(value, list) else []
    return value


def earlier_call(call_id, name, arguments):
    """A call in the history. The API does not parse its arguments, so they may be broken."""
    try:
        return {"id": call_id, "name": name, "args": dict(json.loads(arguments))}
    except ValueError:
        return {"id": call_id, "name": name, "args": {}}


def text_in(content, kinds):
    """Each endpoint and role takes its own kinds of part, as the SDK's *Param types list them."""
    if not isinstance(content, list):
        return content or ""
    for part in content:
        require(part.get("type") in kinds, f"Invalid content type {part.get('type')!r}. Supported: {kinds}.")
    return "".join(part.get("text") or part.get("refusal", "") for part in content)


def pieces(text):
    return re.findall(r".{1,24}", text, re.DOTALL)
