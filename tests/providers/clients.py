"""The real clients, pointed at the stand-in, and the ways to run a team on them."""

import asyncio
import warnings
from dataclasses import dataclass, replace

from langchain_openai import ChatOpenAI
from langchain_openai.decisions import OpenAIClassifier

from course_lib import Budget, Trace, aevents, events
from tests.providers.standin import StandIn
from tests.support import lead

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses"}


def leading(name):
    """`support.lead`, but going by a report's text, since the Responses API has no message names."""

    def respond(request):
        *earlier, last = request.messages
        if last.text.startswith(f"[Report from {name}]"):
            request = replace(request, messages=[*earlier, last.model_copy(update={"name": name})])
        return lead(name).respond(request)

    return respond


@dataclass
class Client:
    server: StandIn
    api: str | None = "chat"  # None for a model that comes from get_model.
    mode: str = "invoke"  # Or ainvoke, events or aevents.

    def __post_init__(self):
        self.budget, self.trace, self.events = Budget(), Trace(), []

    def model(self, **settings):
        defaults = {"model": "gpt-5-mini", "use_responses_api": self.api == "responses", "timeout": 20}
        # Both are off by default at a custom address. Without the second, half a stream passes for an answer.
        defaults |= {"stream_usage": True, "require_finish_signal": True}
        return ChatOpenAI(base_url=self.server.url, **{"api_key": self.server.key, **defaults, **settings})

    def classifier(self, **settings):
        settings = {"model": "gpt-6-luna", "api_key": self.server.key, "timeout": 20, **settings}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*is in beta")
            return OpenAIClassifier(base_url=self.server.url, **settings)

    def ask(self, team, value, thread="t", **kwargs):
        """The final state, or None if the run paused."""
        value = {"messages": [("user", value)]} if isinstance(value, str) else value
        config = {"callbacks": [self.budget, self.trace], "configurable": {"thread_id": thread}}
        if self.mode.endswith("invoke"):
            state = getattr(team, self.mode)(value, config, **kwargs)
            state = asyncio.run(state) if self.mode == "ainvoke" else state
            return None if "__interrupt__" in state else state

        async def listen():
            async for event in aevents(team, value, config, **kwargs):
                self.events.append(event)

        if self.mode == "aevents":
            asyncio.run(listen())
        else:
            self.events.extend(events(team, value, config, **kwargs))
        return self.events[-1].data if self.events[-1].kind == "answer" else None

    @property
    def streamed(self):
        return "".join(event.text for event in self.events if event.kind == "text")

    def check_accounts(self):
        """The server took every request, and each is counted once, at what it was billed."""
        requests = self.server.requests
        assert {request.status for request in requests} == {200}
        assert not self.api or {request.path for request in requests} <= {PATHS[self.api], "/v1/decisions"}
        billed = sum(request.tokens for request in requests)
        assert (self.budget.tokens, self.trace.tokens) == (billed, billed)
        assert self.budget.requests == len(requests)
        if self.events:
            assert sum(event.data["total_tokens"] for event in self.events if event.kind == "usage") == billed
