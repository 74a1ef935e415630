"""Asking a model who goes next, and asking again when the answer is unusable."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from langchain_core.exceptions import IncompleteStreamError, ModelError
from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.runnables import Runnable
from pydantic import BaseModel, Field, ValidationError, create_model

from course_lib.errors import RoutingError
from course_lib.teams.checks import FINISH
from course_lib.teams.failures import is_cut_off, is_malformed, is_refusal
from course_lib.teams.modes import run
from course_lib.teams.worker import Worker, roster

RETRIES = 2
Form = TypeVar("Form", bound=BaseModel)


class Route(BaseModel):
    """Choose who works next."""

    # A model writes fields in order, so it reasons before it chooses.
    reason: str = Field(description="What is known so far, and what is still needed.")
    next: str


def route_among(workers: Sequence[Worker]) -> type[Route]:
    """`Route`, with `next` narrowed to these workers. It carries the roster, so no prompt can hide it."""
    choices: Any = Literal[(*(worker.name for worker in workers), FINISH)]
    about = f"Who works next:\n{roster(workers)}\n- {FINISH}: nothing more can be done, so reply to the user."
    return create_model(
        "Route", __base__=Route, __doc__=Route.__doc__, next=(choices, Field(description=about))
    )


async def ask_for_route(chooser: Runnable, messages: Sequence[AnyMessage], names: Sequence[str]) -> Route:
    choices = [*names, FINISH]
    advice = f"Give a reason, and set next to one of: {', '.join(choices)}."
    return await ask_for(Route, "supervisor", chooser, messages, choices, advice)


async def ask_for(
    form: type[Form],
    who: str,
    chooser: Runnable,
    messages: Sequence[AnyMessage],
    choices: Sequence[str],
    advice: str,
) -> Form:
    """The model's choice. An unusable answer is explained to it, and it gets two more tries."""
    feedback: list[AnyMessage] = []
    cause = None
    for _ in range(1 + RETRIES):
        try:
            answer = await run(chooser, [*messages, *feedback])
        except Exception as error:
            if not (problem := _problem_with_answer(error, form.__name__)):
                raise
            cause = error
        else:
            if isinstance(answer, form):
                return answer
            problem, cause = f"it was prose or empty instead of a {form.__name__}", None
        feedback.append(HumanMessage(f"[Feedback] Your answer could not be used: {problem}. {advice}"))
    raise RoutingError(
        f"The {who} gave no usable {form.__name__.lower()} in {1 + RETRIES} tries. The last failed because "
        f"{problem}. It has to choose one of: {', '.join(choices)}. Check its prompt, or use a model that supports "
        "structured output."
    ) from cause


def _problem_with_answer(error: Exception, form: str) -> str | None:
    """What was wrong with the answer, or None for errors such as a bad key that asking again cannot mend."""
    if is_refusal(error):
        return "it was a refusal"
    if isinstance(error, IncompleteStreamError) or is_cut_off(error):
        return "it was cut off"
    if is_malformed(error):
        return "it was not valid JSON"
    if isinstance(error, ValidationError):
        wrong = [detail["input"] for detail in error.errors() if detail["type"] == "literal_error"]
        return f"{wrong[0]!r} is not a worker" if wrong else f"it was not a complete {form}"
    if isinstance(error, ValueError) and not isinstance(error, ModelError):
        return f"it could not be read ({str(error).partition(chr(10))[0][:200]})"
    return None
