"""One limit for a whole run. A callback hears of every model call in the tree, however deep it is."""

import logging
import warnings
from collections.abc import Mapping
from threading import RLock
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ModelError
from langchain_core.outputs import LLMResult

from course_lib.controls.list_prices import list_cost, seller_of
from course_lib.controls.spend import Spend
from course_lib.errors import ConfigError, StopError
from course_lib.teams.messages import reply_in
from course_lib.teams.names import agent_of
from course_lib.teams.prices import Prices, checked, dollars, is_amount, price_of

# LangChain logs every error that a callback raises, even one that is raised on purpose.
logging.getLogger("langchain_core.callbacks.manager").addFilter(
    lambda record: (
        not any(name in record.getMessage() for name in ("BudgetExceeded(", "BudgetUnenforceable("))
    )
)
# Under ainvoke it also drops its calls to the callbacks that come after, and Python warns of that.
warnings.filterwarnings("ignore", "coroutine 'ahandle_event' was never awaited")


class BudgetExceeded(StopError, ModelError):
    """A run reached its budget. As a `ModelError` that is not retryable, it gets past retry middleware."""

    def __init__(self, message: str, by_agent: dict[str, Spend] | None = None) -> None:
        super().__init__(message)
        self.by_agent = by_agent or {}


class BudgetUnenforceable(BudgetExceeded, ConfigError):
    """A limit was set on something that cannot be measured, so the run is stopped rather than left unlimited."""


class _Call(NamedTuple):
    agent: str
    model: str | None
    seller: str | None  # Whose list price applies, if anyone's.
    parent: UUID | None


class Budget(BaseCallbackHandler):
    """One limit for a whole team.

    Pass it as `config={"callbacks": [budget]}`. With no limits it only counts. It adds up over runs.
    A model that is not in `prices` costs its list price, if that is known.
    """

    raise_error = True  # Otherwise LangChain logs a callback's error and carries on.
    run_inline = True

    def __init__(
        self,
        requests: int | None = None,
        tokens: int | None = None,
        usd: float | None = None,
        *,
        prices: Prices | None = None,
    ) -> None:
        self.limits = {"requests": requests, "tokens": tokens, "usd": usd}
        for name, limit in self.limits.items():
            if limit is not None and not is_amount(limit):
                raise ConfigError(f"A budget's {name} must be a number, 0 or more, or None. It is {limit!r}.")
        self.prices = checked(prices)
        self.by_agent: dict[str, Spend] = {}  # Each agent's own calls, without those of its workers.
        self.total = Spend()
        self._running: dict[UUID, _Call] = {}
        self._due: dict[UUID, BudgetExceeded] = {}
        self._unmeasured = ""
        self._lock = RLock()

    @property
    def requests(self) -> int:
        return self.total.requests

    @property
    def tokens(self) -> int:
        return self.total.tokens

    @property
    def usd(self) -> float | None:
        return self.total.usd

    def __repr__(self) -> str:
        rows = [*self.by_agent.items(), ("total", self.total)]
        return "\n".join(f"{name:{max(len(name) for name, _ in rows)}}  {spend}" for name, spend in rows)

    def _add(self, agent: str, spend: Spend) -> None:
        self.by_agent[agent] = self.by_agent.get(agent, Spend()) + spend
        self.total += spend

    def _objection(self, before_a_call: bool) -> BudgetExceeded | None:
        if self._unmeasured:
            return BudgetUnenforceable(self._unmeasured, dict(self.by_agent))
        for name, limit in self.limits.items():
            spent = getattr(self.total, name)
            if limit is not None and (spent >= limit if before_a_call else spent > limit):
                amount = f"${limit:g}" if name == "usd" else f"{limit:,} {name}"
                message = (
                    f"The budget of {amount} is spent. Raise it, or find out why so much was needed:\n{self}"
                )
                return BudgetExceeded(message, dict(self.by_agent))
        return None

    def _cost(
        self, call: _Call, usage: Mapping[str, Any], reported: str | None, tier: str | None = None
    ) -> float | None:
        if price := price_of(self.prices, reported, call.model):
            return dollars(price, usage["input_tokens"], usage.get("output_tokens"))
        cost = list_cost(call.seller, reported or call.model, usage, tier)
        # OpenRouter may answer with a longer spelling. Elsewhere, another name means another model.
        if cost is None and call.seller == "openrouter":
            return list_cost(call.seller, call.model, usage, tier)
        return cost

    def _has_price(self, call: _Call) -> bool:
        return self._cost(call, {"input_tokens": 0}, None) is not None

    def _begin(self, *args: Any, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any) -> None:
        metadata = kwargs.get("metadata") or {}
        call = _Call(agent_of(metadata), metadata.get("ls_model_name"), seller_of(kwargs), parent_run_id)
        with self._lock:  # A request is counted as it starts, so parallel calls cannot slip past together.
            if self.limits["usd"] is not None and not self._has_price(call):
                raise BudgetUnenforceable(_no_price(call.agent, call.model), dict(self.by_agent))
            if objection := self._objection(before_a_call=True):
                raise objection
            self._running[run_id] = call
            self._add(call.agent, Spend(requests=1))

    def _finish(
        self, run_id: UUID, usage: Mapping[str, Any], reported: str | None, tier: str | None = None
    ) -> None:
        with self._lock:
            call, tokens_in = self._running.pop(run_id), usage.get("input_tokens")
            usd = None if tokens_in is None else self._cost(call, usage, reported, tier)
            self._add(call.agent, Spend(0, (tokens_in or 0) + (usage.get("output_tokens") or 0), usd))
            if tokens_in is None and (self.limits["tokens"], self.limits["usd"]) != (None, None):
                self._unmeasured = (
                    f"The limit cannot be enforced: the model of {call.agent} reported no token usage. "
                    "Turn that on (stream_usage=True for ChatOpenAI), or limit requests instead."
                )
            elif usd is None and self.limits["usd"] is not None:
                self._unmeasured = _no_price(call.agent, reported or call.model)
            if objection := self._objection(before_a_call=False):
                if call.parent is None:
                    raise objection
                self._due[call.parent] = objection  # Once other callbacks have seen the reply.

    on_chat_model_start = on_llm_start = _begin

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        reply = reply_in(response)
        usage = getattr(reply, "usage_metadata", None) or {}
        about = getattr(reply, "response_metadata", {})
        self._finish(run_id, usage, about.get("model_name"), about.get("service_tier"))

    def on_chain_start(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("run_type") == "llm":  # A decision model fires only chain callbacks.
            self._begin(**kwargs)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._running:
            usage, name = getattr(outputs, "usage", None) or {}, getattr(outputs, "model", None)
            self._finish(run_id, usage, name)
        elif objection := self._due.pop(run_id, None):
            raise objection

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        completion: Any = getattr(error, "completion", None)  # A cut-off form is still paid for.
        if (usage := getattr(completion, "usage", None)) and run_id in self._running:
            counts = {"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens}
            self._finish(run_id, counts, getattr(completion, "model", None))
        self._forget(error, run_id=run_id)

    def _forget(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._running.pop(run_id, None)
        self._due.pop(run_id, None)

    on_tool_end = on_chain_end  # type: ignore[assignment]
    on_chain_error = on_tool_error = _forget


def _no_price(agent: str, model: str | None) -> str:
    return (
        f"The dollar limit cannot be enforced: {agent} uses {model!r}, which has no known price. Pass "
        f"prices={{{model!r}: (dollars_in, dollars_out)}}, for a million tokens each. A command takes --price IN OUT."
    )
