"""POST /v1/messages, in the shapes of anthropic.types."""

import json
import re

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from tests.providers.openai_hosts import OpenAI
from tests.providers.replies import form_of, pieces, say, text_in
from tests.providers.rules import parts, require

STOP_REASONS = {
    "refusal": "refusal",
    "content_filter": "refusal",
    "length": "max_tokens",
    "context": "model_context_window_exceeded",
}
# langchain_anthropic's _supports_forced_tool_choice. Only the profile of the second says so.
CANNOT_BE_FORCED = ("claude-opus-5-5", "claude-sonnet-5-6")


class Anthropic(OpenAI):
    base = ""
    models = ("claude-haiku-4-5", "claude-haiku-4-5-20251001", *CANNOT_BE_FORCED)
    errors = {
        "unauthorized": (401, "invalid x-api-key", "authentication_error"),
        "no_model": (404, "model: {model}", "not_found_error"),
        "rate_limit": (429, "This request would exceed your rate limit per minute.", "rate_limit_error"),
        "quota": (400, "Your credit balance is too low to access the Anthropic API.", None),
        "server_error": (529, "Overloaded", "overloaded_error"),
    }

    def key_in(self, received):
        return received.headers.get("x-api-key") or super().key_in(received)  # Newer SDKs send the second.

    def serves(self, received):
        return received.path == "/v1/messages" and "anthropic-version" in received.headers

    def tokens_in(self, whole):
        return sum(whole["usage"].values())

    def error_body(self, error):
        return {
            "type": "error",
            "error": {"type": error.code or "invalid_request_error", "message": str(error)},
        }

    def answer(self, received, server, failure, number):
        body = received.body
        require("max_tokens" in body, "max_tokens: Field required")
        require(body["messages"][-1]["role"] == "user", "The conversation must end with a user message.")
        system = [SystemMessage(text_in(body["system"], ("text",)))] if body.get("system") else []
        messages = [*system, *(part for message in body["messages"] for part in read(message))]
        functions = [{**tool, "parameters": tool["input_schema"]} for tool in body.get("tools", ())]
        said = say(settings_in(body), messages, functions, form_in(body), server.respond, failure, number)
        blocks = [{"type": "text", "text": said.text}] if said.text else []
        blocks += [
            {"type": "tool_use", "id": id, "name": name, "input": args} for id, name, args in said.parsed
        ]
        reason = STOP_REASONS.get(said.ending, "tool_use" if said.calls else "end_turn")
        end = {"stop_reason": reason, "stop_sequence": None}
        usage = {"input_tokens": said.sent, "output_tokens": said.written}
        head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        opening = {**head, "content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        events = [
            {"type": "message_start", "message": opening},
            *(event for index, block in enumerate(blocks) for event in streamed(index, block)),
            {"type": "message_delta", "delta": end, "usage": usage},  # MessageDeltaUsage is cumulative.
            {"type": "message_stop"},
        ]
        return {**head, **end, "content": blocks, "usage": usage}, events


def settings_in(body):
    choice = body.get("tool_choice", {"type": "auto"})
    is_forced = choice["type"] in ("any", "tool")
    require(
        not (is_forced and body["model"] in CANNOT_BE_FORCED), "This model cannot be forced to use a tool."
    )
    return {
        "tool_choice": choice if choice["type"] == "tool" else choice["type"],
        "parallel_tool_calls": not choice.get("disable_parallel_tool_use"),
    }


def form_in(body):
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    for _, part in parts(schema) if schema else ():  # What anthropic.transform_schema sees to.
        is_closed = part.get("type") != "object" or part.get("additionalProperties") is False
        require(is_closed, "For 'object' type, 'additionalProperties' must be explicitly set to false")
    return form_of(schema)


def read(message):
    """One turn may hold several of LangChain's messages."""
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    require(blocks and all(map(str.strip, texts)), "text content blocks must be non-empty")  # Reported.
    if message["role"] == "assistant":
        calls = [
            {"id": b["id"], "name": b["name"], "args": b["input"]} for b in blocks if b["type"] == "tool_use"
        ]
        for call in calls:
            require(
                re.fullmatch(r"[\w-]+", call["id"]), "tool_use.id: String should match pattern"
            )  # Reported.
        return [AIMessage("".join(texts), tool_calls=calls)]
    return [
        ToolMessage(text_in(block["content"], ("text",)), tool_call_id=block["tool_use_id"])
        if block["type"] == "tool_result"
        else HumanMessage(text_in([block], ("text",)))
        for block in blocks
    ]


def streamed(index, block):
    if block["type"] == "text":
        empty, deltas = (
            {"text": ""},
            [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])],
        )
    else:
        written = pieces(json.dumps(block["input"]))
        empty, deltas = (
            {"input": {}},
            [{"type": "input_json_delta", "partial_json": piece} for piece in written],
        )
    yield {"type": "content_block_start", "index": index, "content_block": block | empty}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}
