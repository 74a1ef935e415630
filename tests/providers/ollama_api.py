"""POST /api/chat, in the shapes of ollama._types. Ollama has no signal for a refusal."""

import json

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from tests.providers.openai_hosts import OpenAI
from tests.providers.replies import REFUSAL, form_of, pieces, say, with_ids


class Ollama(OpenAI):
    base = ""
    stream_type = "application/x-ndjson"
    models = ("qwen3",)
    errors = {  # A key and a rate limit are those of Ollama's hosted service, or of a proxy.
        "unauthorized": (401, "unauthorized", None),
        "no_model": (404, "model '{model}' not found", None),
        "rate_limit": (429, "too many requests", None),
        "server_error": (503, "server busy, please try again.  maximum pending requests exceeded", None),
        "no_tools": (400, "registry.ollama.ai/library/{model} does not support tools", None),
        "malformed": (500, "error parsing tool call: raw='{{', err=unexpected end of JSON input", None),
    }

    def serves(self, received):
        return received.path == "/api/chat"

    def tokens_in(self, whole):
        return whole["prompt_eval_count"] + whole["eval_count"]

    def error_body(self, error):
        return {"error": str(error)}

    def framed(self, event):
        return json.dumps(event) + "\n"

    def answer(self, received, server, failure, number):
        body = received.body
        functions = [tool["function"] for tool in body.get("tools") or ()]
        messages = with_ids([*map(read, body["messages"])])
        said = say({}, messages, functions, form_of(body.get("format")), server.respond, failure, number)
        text = REFUSAL if failure == "refusal" else said.text
        calls = [{"function": {"name": name, "arguments": args}} for _, name, args in said.parsed]

        def reply(content="", **more):
            return {
                "model": body["model"],
                "message": {"role": "assistant", "content": content, **more},
                "done": False,
            }

        end = {"done": True, "done_reason": "length" if failure == "length" else "stop"}
        end |= {"prompt_eval_count": said.sent, "eval_count": said.written}
        last = (
            {"error": "the model runner has unexpectedly stopped"} if failure == "broken" else reply() | end
        )
        events = [*map(reply, pieces(text)), *(reply(tool_calls=[call]) for call in calls), last]
        return reply(text, tool_calls=calls) | end, events


def read(message):
    role, text = message["role"], message.get("content", "")
    if role == "assistant":
        made = [call["function"] for call in message.get("tool_calls", ())]
        return AIMessage(
            text, tool_calls=[{"id": "", "name": f["name"], "args": f["arguments"]} for f in made]
        )
    if role == "tool":
        return ToolMessage(text, tool_call_id="")
    return (HumanMessage if role == "user" else SystemMessage)(text)
