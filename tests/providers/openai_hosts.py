"""OpenAI's service, and the three that copy its Chat Completions: where they listen, and how they differ.

A failure is a status, a message and a code. SDKs hold the shape of an error but not its words, so those are the
ones that users have reported.
"""

import json
import re
from urllib.parse import parse_qs, urlsplit

from tests.providers import chat_api, decisions_api, responses_api
from tests.providers.rules import Rejected, require


class OpenAI:
    base = "/v1"  # What a client's base URL has to end in.
    stream_type = "text/event-stream"
    models = ("gpt-4.1-mini", "gpt-5-mini", "gpt-6-luna")
    endpoints = {
        "/v1/chat/completions": chat_api,
        "/v1/responses": responses_api,
        "/v1/decisions": decisions_api,
    }
    errors = {
        "unauthorized": (401, "Incorrect API key provided: {key}.", "invalid_api_key"),
        "no_model": (
            404,
            "The model `{model}` does not exist or you do not have access to it.",
            "model_not_found",
        ),
        "rate_limit": (
            429,
            "Rate limit reached for {model}. Please try again shortly.",
            "rate_limit_exceeded",
        ),
        "quota": (429, "You exceeded your current quota, please check your plan.", "insufficient_quota"),
        "server_error": (500, "The server had an error while processing your request.", "server_error"),
        "no_tools": (400, "{model} does not support tools", None),  # Ollama's words.
    }

    def key_in(self, received):
        return received.headers.get("authorization", "").removeprefix("Bearer ")

    def model_in(self, received):
        return received.body.get("model")

    def serves(self, received):
        return received.path in self.endpoints

    def is_streamed(self, received):
        return received.body.get("stream")

    def answer(self, received, server, failure, number):
        """The whole reply, and the same as the events of a stream."""
        return self.endpoints[received.path].answer(received.body, server, failure, number)

    def tokens_in(self, whole):
        return whole["usage"]["total_tokens"]

    def error_body(self, error):
        kind = error.code if error.code in ("insufficient_quota", "server_error") else "invalid_request_error"
        return {"error": {"message": str(error), "type": kind, "param": None, "code": error.code}}

    def framed(self, event):
        if isinstance(event, str):
            return f"data: {event}\n\n"
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"


class Azure(OpenAI):
    """From openai.lib.azure: the deployment is in the path, the version in the query, and the key in api-key."""

    base = ""
    PATH = re.compile(r"/openai/(?:deployments/([^/]+)/chat/completions|responses)\?")
    errors = OpenAI.errors | {
        "unauthorized": (401, "Access denied due to invalid subscription key or wrong API endpoint.", "401"),
        "no_model": (404, "The API deployment for this resource does not exist.", "DeploymentNotFound"),
        "rate_limit": (429, "Requests have exceeded the token rate limit. Ask for a quota increase.", "429"),
        "blocked": (
            400,
            "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
            "content_filter",
        ),
    }

    def key_in(self, received):
        return received.headers.get("api-key", "")

    def model_in(self, received):
        return (found := self.PATH.match(received.path)) and (found[1] or super().model_in(received))

    def serves(self, received):
        return self.model_in(received) and "api-version" in parse_qs(urlsplit(received.path).query)

    def answer(self, received, server, failure, number):
        if received.path.startswith("/openai/responses"):
            return responses_api.answer(received.body, server, failure, number)
        whole, events = chat_api.answer(received.body, server, failure, number)
        # A stream opens with the filter's verdict on the prompt, in a chunk that has no choices.
        verdict = {
            "id": "",
            "object": "",
            "created": 0,
            "model": "",
            "choices": [],
            "prompt_filter_results": [],
        }
        return whole, [verdict, *events]


class Groq(OpenAI):
    """From groq.types.chat."""

    base = ""
    models = ("openai/gpt-oss-120b", "llama-3.3-70b-versatile")
    endpoints = {"/openai/v1/chat/completions": chat_api}
    errors = OpenAI.errors | {
        "unauthorized": (401, "Invalid API Key", "invalid_api_key"),
        "daily_limit": (
            429,
            "Rate limit reached for {model} on tokens per day (TPD).",
            "rate_limit_exceeded",
        ),
        "malformed": (400, "Failed to call a function. Please adjust your prompt.", "tool_use_failed"),
    }

    def answer(self, received, server, failure, number):
        body = received.body
        if body.get("response_format"):  # Groq's guide to structured outputs.
            require(not body.get("tools"), "json mode cannot be combined with tool/function calling")
            require("gpt-oss" in body["model"], "This model does not support response format `json_schema`.")
        whole, events = super().answer(received, server, failure, number)
        events[-2]["x_groq"] = {"id": f"req_{number}", "usage": whole["usage"]}  # XGroq: in the last chunk.
        return whole, events


class OpenRouter(OpenAI):
    """From openrouter.components, whose models the SDK checks every reply against."""

    base = "/api/v1"
    models = ("openai/gpt-5-mini", "anthropic/claude-opus-4")
    endpoints = {"/api/v1/chat/completions": chat_api}
    errors = OpenAI.errors | {
        "unauthorized": (401, "User not found.", None),
        "quota": (402, "Insufficient credits. Add more using the settings page.", None),
        "daily_limit": (
            429,
            "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock more.",
            None,
        ),
        "blocked": (403, '{model} requires moderation. Your input was flagged for "violence".', None),
    }

    def answer(self, received, server, failure, number):
        if received.body.get("response_format") and "claude-opus-4" in received.body["model"]:
            raise Rejected("No endpoints found that can handle the requested parameters.", 404)
        whole, events = super().answer(received, server, failure, number)
        if failure == "broken":  # The provider behind it failed after the reply had begun.
            for reply in (whole, *events[-3:-2]):
                reply["choices"][0]["finish_reason"] = "error"
        return whole | {"system_fingerprint": None}, events

    def error_body(self, error):
        return {"error": {"code": error.status, "message": str(error)}}
