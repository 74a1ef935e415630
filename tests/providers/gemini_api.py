"""POST /v1beta/models/NAME:generateContent, in the shapes of google.genai.types."""

import json
import re

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from tests.providers.openai_hosts import OpenAI
from tests.providers.replies import form_of, pieces, say, with_ids
from tests.providers.rules import parts, require

FINISH_REASONS = {
    "refusal": "SAFETY",
    "content_filter": "RECITATION",
    "length": "MAX_TOKENS",
    "malformed": "MALFORMED_FUNCTION_CALL",
    "broken": "OTHER",
}
STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
QUOTA = "You exceeded your current quota, please check your plan and billing details."
PATH = re.compile(r"/v1beta/models/([^:]+):(generateContent|streamGenerateContent\?alt=sse)")


class Gemini(OpenAI):
    base = ""
    models = ("gemini-3.5-flash", "gemini-2.5-flash")
    errors = {
        "unauthorized": (400, "API key not valid. Please pass a valid API key.", "API_KEY_INVALID"),
        "no_model": (404, "models/{model} is not found for API version v1beta.", None),
        "rate_limit": (429, QUOTA, "GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
        "daily_limit": (429, QUOTA, "GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
        "quota": (429, "Your prepayment credits are depleted.", None),
        "server_error": (503, "The model is overloaded. Please try again later.", None),
    }

    def key_in(self, received):
        return received.headers.get("x-goog-api-key", "")

    def model_in(self, received):
        return (found := PATH.fullmatch(received.path)) and found[1]

    serves = model_in

    def is_streamed(self, received):
        return "streamGenerateContent" in received.path

    def tokens_in(self, whole):
        return whole["usageMetadata"]["totalTokenCount"]

    def error_body(self, error):
        detail = {"violations": [{"quotaId": error.code}]} if error.status == 429 else {"reason": error.code}
        about = {"code": error.status, "message": str(error), "status": STATUSES[error.status]}
        return {"error": about | ({"details": [detail]} if error.code else {})}

    def answer(self, received, server, failure, number):
        body, model = received.body, self.model_in(received)
        functions = [
            {**function, "parameters": as_json_schema(function.get("parameters", {}))}
            for tool in body.get("tools", ())
            for function in tool["functionDeclarations"]
        ]
        form = form_of(body.get("generationConfig", {}).get("responseJsonSchema"))
        # LangChain's _supports_provider_strategy.
        require(not (form and functions) or "gemini-3" in model, "Function calling with JSON is unsupported.")
        calling = body.get("toolConfig", {}).get("functionCallingConfig", {})
        settings = {"tool_choice": calling.get("mode", "AUTO").lower()}
        said = say(settings, history(body, model), functions, form, server.respond, failure, number)

        def reply(parts, reason=None):
            written = said.written if reason else 0
            usage = {"promptTokenCount": said.sent, "candidatesTokenCount": written}
            candidate = {"content": {"role": "model", "parts": parts}} if parts else {}
            return {
                "candidates": [candidate | ({"finishReason": reason} if reason else {})],
                "usageMetadata": usage | {"totalTokenCount": said.sent + written},
                "modelVersion": model,
            }

        if failure == "blocked":  # GenerateContentResponsePromptFeedback: there are then no candidates.
            whole = {
                "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"},
                "usageMetadata": {"totalTokenCount": 0},
            }
            return whole, [whole]
        reason = FINISH_REASONS.get(failure, "STOP")
        if failure == "malformed":
            return reply([], reason), [reply([], reason)]
        calls = [{"functionCall": {"name": name, "args": args}} for _, name, args in said.parsed]
        for call in calls[:1]:
            call["thoughtSignature"] = "c2lnbmVk"
        words = [reply([{"text": piece}]) for piece in pieces(said.text)]
        whole = reply([{"text": said.text}] * bool(said.text) + calls, reason)
        return whole, [*words, reply(calls or [{"text": ""}], reason)]


def as_json_schema(parameters):
    """A `Schema` has its types in capitals."""
    text = re.sub(r'"type": "[A-Z]+"', lambda found: found[0].lower(), json.dumps(parameters))
    schema = json.loads(text.replace('"any_of"', '"anyOf"'))
    for at, part in parts(schema):  # Both reported.
        require(
            part.get("type") != "object" or part.get("properties"),
            f"{at}: should be non-empty for OBJECT type",
        )
        require(part.get("type") != "array" or part.get("items"), f"{at}.items: missing field")
    return schema


def history(body, model):
    system = [SystemMessage(part["text"]) for part in body.get("systemInstruction", {}).get("parts", ())]
    messages, unsigned, last_role = [], False, None
    for content in body["contents"]:
        require(content.get("parts"), "contents.parts must not be empty.")  # Reported, like the rules below.
        text = "".join(part.get("text", "") for part in content["parts"])
        calls = [part for part in content["parts"] if "functionCall" in part]
        results = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
        if content["role"] == "model":
            require(not calls or last_role == "user", "A function call must come straight after a user turn.")
            unsigned |= bool(calls) and "thoughtSignature" not in calls[0]
            made = [{"id": "", "args": {}, **part["functionCall"]} for part in calls]
            messages.append(AIMessage(text, tool_calls=made))
        elif results:
            for result in results:
                value = result["response"].get("output", result["response"])
                messages.append(
                    ToolMessage(value if isinstance(value, str) else json.dumps(value), tool_call_id="")
                )
        else:
            messages.append(HumanMessage(text))
            unsigned = False  # Only the current turn is checked.
        last_role = content["role"]
    require(last_role == "user", "The final turn must be a user message or a function response.")
    require(not (unsigned and "gemini-3" in model), "Function call is missing a thought_signature.")
    return [*system, *with_ids(messages)]
