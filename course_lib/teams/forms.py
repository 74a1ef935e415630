"""Asking a model for structured output, in the way that it supports."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableSequence, RunnableWithFallbacks
from pydantic import BaseModel

from course_lib.teams.failures import check_refusal
from course_lib.teams.modes import node


def method_for(model: BaseChatModel) -> dict[str, Any]:
    """The `method=` that the model's profile supports, if it says. Some models cannot be made to call a tool."""
    is_native = (getattr(model, "profile", None) or {}).get("structured_output")
    if is_native is None or isinstance(model, RunnableWithFallbacks):  # Each fallback has a way of its own.
        return {}
    return {"method": "json_schema" if is_native else "function_calling"}


def structured(model: BaseChatModel, form: type[BaseModel]) -> Runnable:
    """`model.with_structured_output(form)`, which raises if the reply was refused or cut off."""

    async def whole(reply: Any) -> Any:
        check_refusal(f"the {form.__name__} form", reply)
        return reply

    chain = model.with_structured_output(form, **method_for(model))
    if isinstance(chain, RunnableSequence):  # Before the parser, which would complete half a form.
        chain = RunnableSequence(chain.first, node(whole), *chain.steps[1:])
    # The tag keeps the form's JSON out of the text that is streamed to the user.
    return chain.with_config(tags=["nostream"])
