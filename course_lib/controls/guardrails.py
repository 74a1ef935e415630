"""A rule about text that goes into a worker or comes out of it. LangChain's PIIMiddleware finds and masks it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass, replace
from itertools import takewhile
from typing import Any, Literal

from langchain.agents.middleware import ModelResponse, PIIMiddleware
from langchain_core.exceptions import ModelError
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.types import Command
from pydantic import BaseModel

from course_lib.controls.cards import find_cards
from course_lib.errors import ConfigError, StopError
from course_lib.teams.messages import as_json, is_from_user, this_turn
from course_lib.teams.notices import notify

PLACES = {"input": "what the worker was sent", "tool": "a tool's result", "output": "the worker's reply"}
ACTIONS = {"warn": "let it through", "mask": "masked it", "block": "stopped the run"}
# LangChain's pattern for an email starts again at every dot of a long text. This one starts once in each word.
EMAIL = r"(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}\b"
DETECTORS: dict[str, Any] = {"credit_card": find_cards, "email": EMAIL}


class GuardrailError(StopError, ModelError):
    """A guardrail blocked a run. As a `ModelError` that is not retryable, it gets past retry middleware."""


class Guardrail(PIIMiddleware):
    """Middleware for one worker. Each firing is a notice, which never quotes the text that was found.

    `pattern` is a regular expression. It can be left out for "email", "credit_card", "ip", "mac_address" and "url".
    """

    def __init__(
        self,
        name: str,
        action: Literal["warn", "mask", "block"] = "warn",
        *,
        on: Literal["input", "tool", "output"] = "output",
        pattern: str | None = None,
    ) -> None:
        for what, given, known in (("action", action, ACTIONS), ("on=", on, PLACES)):
            if not isinstance(given, str) or given not in known:
                raise ConfigError(f"A guardrail's {what} is one of {', '.join(known)}, not {given!r}.")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]*", name):
            raise ConfigError(
                f"{name!r} cannot name a guardrail. Use words, and give any pattern as pattern=."
            )
        self.action, self.on = action, on
        masks = action != "warn"  # Blocked text is masked too, so that the next turn does not trip over it.
        try:
            if pattern is not None and (not isinstance(pattern, str) or re.search(pattern, "")):
                raise re.error("give it as text, not compiled, and let it not match an empty text")
            super().__init__(
                name,
                detector=DETECTORS.get(name) if pattern is None else pattern,
                apply_to_input=masks and on == "input",
                apply_to_tool_results=masks and on == "tool",
                apply_to_output=masks and on == "output",
            )
        except (re.error, TypeError, ValueError) as error:
            raise ConfigError(
                f"The guardrail {name!r} needs a regular expression as pattern=, unless it is one of email, "
                f"credit_card, ip, mac_address and url. ({error})"
            ) from error

    @property
    def name(self) -> str:
        return f"Guardrail[{self.pii_type}, {self.on}, {self.action}]"

    def inspect(self, texts: Iterable[str]) -> None:
        if found := sum(len(self.detector(str(text))) for text in texts):
            what = f"The guardrail “{self.pii_type}” found {found} match{'es' * (found > 1)} in {PLACES[self.on]}"
            text = f"{what}, and {ACTIONS[self.action]}."
            notify(self.action, text, guardrail=self.pii_type, on=self.on, matches=found)
            if self.action == "block":
                raise GuardrailError(f"{text} Take that text out, or use the action 'mask'.")

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        messages = state["messages"]
        if self.on == "input" and not this_turn(messages):
            start = max((i for i, message in enumerate(messages) if is_from_user(message)), default=0)
            self.inspect(m.text for m in messages[start:] if isinstance(m, HumanMessage))
        if self.on == "tool":  # A tool that raised has no result for wrap_tool_call to see.
            latest = takewhile(lambda message: message.type == "tool", reversed(messages))
            self.inspect(m.text for m in latest if m.status == "error")
        return super().before_model(state, runtime)

    def _model_said(self, response: ModelResponse) -> ModelResponse:
        if self.on != "output":
            return response
        typed = response.structured_response
        if typed is None:
            self.inspect(message.text for message in response.result if isinstance(message, AIMessage))
            return response
        self.inspect([as_json(typed)])
        if self.action == "warn":
            return response
        return replace(
            response, result=[*map(self._masked, response.result)], structured_response=self._masked(typed)
        )

    def _masked(self, value: Any) -> Any:
        """A typed report is not a message's text, so LangChain's middleware does not reach it."""
        if isinstance(value, str):
            for match in sorted(self.detector(value), key=lambda match: -match["start"]):
                value = f"{value[: match['start']]}[REDACTED_{self.pii_type.upper()}]{value[match['end'] :]}"
            return value
        if isinstance(value, BaseModel):
            return value.model_copy(update=self._masked(dict(value)))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **self._masked(vars(value)))
        if isinstance(value, dict):
            return {key: self._masked(item) for key, item in value.items()}
        return type(value)(map(self._masked, value)) if type(value) in (list, tuple, set) else value

    def _tool_said(self, result: Any) -> Any:
        update = result.update if isinstance(result, Command) else {"messages": [result]}
        if self.on == "tool" and isinstance(update, dict):
            messages: list[BaseMessage] = update.get("messages", [])
            self.inspect(m.text for m in messages if isinstance(m, ToolMessage) and m.status != "error")
        return result

    def wrap_model_call(self, request: Any, handler: Callable[..., Any]) -> Any:
        return super().wrap_model_call(request, lambda request: self._model_said(handler(request)))

    async def awrap_model_call(self, request: Any, handler: Callable[..., Any]) -> Any:
        async def inspected(request: Any) -> ModelResponse:
            return self._model_said(await handler(request))

        return await super().awrap_model_call(request, inspected)

    def wrap_tool_call(self, request: Any, handler: Callable[..., Any]) -> Any:
        return super().wrap_tool_call(request, lambda request: self._tool_said(handler(request)))

    async def awrap_tool_call(self, request: Any, handler: Callable[..., Any]) -> Any:
        async def inspected(request: Any) -> Any:
            return self._tool_said(await handler(request))

        return await super().awrap_tool_call(request, inspected)
