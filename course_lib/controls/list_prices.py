"""Hosted models' list prices, from the data that comes with genai-prices. Nothing is fetched."""

import re
from collections.abc import Mapping
from typing import Any

from course_lib.teams.prices import DATED

# From LangChain's `ls_provider` to the provider's id in the data. Nothing else has a list price: not Ollama,
# the simulator or a replay, whatever its model is called.
SELLERS = {
    "openai": "openai",
    "azure": "azure",
    "anthropic": "anthropic",
    "google_genai": "google",
    "groq": "groq",
    "openrouter": "openrouter",
}
DECISION_SELLERS = {"openai": "openai-decisions"}
# OpenAI publishes these models' weights. Behind its client, they are on some other server.
OPEN_WEIGHTS = "gpt-oss"
SNAPSHOT = re.compile(r"(?:-preview|-exp)?(?:-latest|-0\d*|[-@]\d{8}|(?:-\d{4})?-\d\d-(?:\d\d|\d{4}))?$")


def seller_of(started: Mapping[str, Any]) -> str | None:
    """Whose price list covers a call, if anyone's, from the keywords that a callback gets as it starts."""
    sellers = DECISION_SELLERS if started.get("run_type") == "llm" else SELLERS
    return sellers.get((started.get("metadata") or {}).get("ls_provider", ""))


def list_cost(
    seller: str | None, model: str | None, usage: Mapping[str, Any], tier: str | None = None
) -> float | None:
    """The dollars for one call with this `usage_metadata`, or None if the model has no list price."""
    if not (seller and model) or (seller == "openai" and model.lower().startswith(OPEN_WEIGHTS)):
        return None
    from genai_prices import Usage, calc_price  # It takes a third of a second to load.

    for name in (model, DATED.sub("", model)):
        try:
            found = calc_price(
                Usage(**_counts(usage)),
                name,
                provider_id=seller,
                price_context={"service_tier": tier} if tier else None,
            )
        except (LookupError, ValueError):  # No such model, or counts that do not add up.
            continue
        # The data gives $0 for a rate that it lacks. Decision models charge for input alone.
        rates = found.model_price
        has_rates = rates.input_mtok and (rates.output_mtok or seller in DECISION_SELLERS.values())
        # Some entries match any name that holds theirs, which would price claude-opus-4-10 as claude-opus-4-1.
        stem = SNAPSHOT.sub("", name)
        is_loose = found.model.is_match(stem[:-1]) or found.model.is_match(stem[1:])
        if has_rates and (not is_loose or name == found.model.id):
            return float(found.total_price)
    return None


def _counts(usage: Mapping[str, Any]) -> dict[str, int | None]:
    """LangChain's token counts under genai-prices' names."""

    def count(side: str, *endings: str) -> int | None:
        # By their endings, since OpenAI puts the service tier first, as in priority_cache_read.
        details = usage.get(f"{side}_token_details") or {}
        return sum(tokens or 0 for kind, tokens in details.items() if kind.endswith(endings)) or None

    return {
        "input_tokens": usage.get("input_tokens") or 0,
        "output_tokens": usage.get("output_tokens") or 0,
        "cache_read_tokens": count("input", "cache_read"),
        "cache_write_tokens": count("input", "cache_creation", "5m_input_tokens", "1h_input_tokens"),
        "cache_write_1h_tokens": count("input", "1h_input_tokens"),
        "input_audio_tokens": count("input", "audio"),
        "output_audio_tokens": count("output", "audio"),
        "output_reasoning_tokens": count("output", "reasoning"),
    }
