"""Filling in a structured answer from what the conversation has established."""

import re
from typing import Any

from langchain_core.exceptions import ModelError

from course_lib.fake.request import Call
from course_lib.fake.simulator.arguments import arguments
from course_lib.fake.simulator.conditions import is_met
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.fit import fits
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.reporting import statements
from course_lib.fake.simulator.results import fields, outcome
from course_lib.fake.simulator.schemas import Parameter, nested, placeholder, problem
from course_lib.fake.simulator.slots import Source, fill
from course_lib.fake.simulator.text import ids, sentences, spaced, stems
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import moment_of, numbers, plain, today_in

PROSE = re.compile(
    r"\b(?:answer|reply|response|summary|message|text|report|reason\w*|explanation|details|notes?|findings|content)$"
)
SUCCESS = re.compile(r"\b(?:ok|success|successful|done|resolved|found|completed?|eligible|valid)\b")


class FormError(ModelError):
    """The simulator has no value for a field that has to be filled."""

    def __init__(self, form: Tool, why: str) -> None:
        super().__init__(
            f"The simulator cannot fill in {form.name} ({why}). Put that value in the request or in a tool's "
            "result, make the field optional, or use a script or a real model."
        )


def fill_form(form: Tool, talk: Dialogue, answer: str, **given: Any) -> dict[str, Any]:
    """A value for every required field. What is not known gets one that claims nothing, such as "unknown"."""
    schema, values = form.schema or {}, {}
    for parameter in form.parameters:
        value = (
            given.get(parameter.path[-1])
            if parameter.path[-1] in given
            else _value(form, parameter, talk, answer)
        )
        if value is not None or parameter.required:
            values[parameter] = placeholder(parameter) if value is None else value
    if why := problem(args := nested(values, schema), schema):
        raise FormError(form, why)
    return args


def _value(form: Tool, parameter: Parameter, talk: Dialogue, answer: str) -> Any:
    if parameter.many and parameter.name.endswith("facts") and not talk.facts:
        return statements(talk)
    own = set(stems(parameter.name)) - {"id"}
    recorded = [(name, value) for fact in reversed(talk.facts) for name, value in fields(fact).items()]
    named = [value for name, value in recorded if own and set(stems(name)) - {"id"} == own]
    named += [
        value
        for name, value in recorded
        if not ids(value) and covered(stems(parameter.name)[-1:], stems(name), 0.45)
    ]
    found = [_typed(text, parameter, talk) for text in named]
    if parameter.options == [True, False] and talk.facts:
        is_success = all(outcome(result.text) == "hit" for result in talk.results)
        found.append(
            is_success if SUCCESS.search(parameter.name) else is_met(f"it is {parameter.name}", talk.facts)
        )
    elif parameter.kind == "text" and PROSE.search(parameter.name):
        text = answer if talk.facts or "summary" not in parameter.name else talk.request
        found += sentences(text) if parameter.many else [text[: parameter.schema.get("maxLength")]]
    said = [
        Source(own, "own") for text in (*reversed(talk.facts), talk.request) for own in sentences(text[:2000])
    ]
    if not any(value is not None for value in found):
        values = fill(form, tuple(said[:24]), 0).values.get(parameter, [])
        found = [_typed(v.value, parameter, talk) if parameter.kind == "moment" else v.value for v in values]
    found = [
        v for v in found if v is not None and not str(v).startswith("\0") and not problem(v, parameter.schema)
    ]
    return (found or None) if parameter.many else next(iter(found), None)


def _typed(text: str, parameter: Parameter, talk: Dialogue) -> Any:
    """A field of a record, as the form wants it."""
    if parameter.options == [True, False]:
        return text.lower() not in ("false", "no", "0") and outcome(text) != "no"
    if parameter.kind == "choice":
        return max(
            (o for o in parameter.options if spaced(str(o)) in spaced(text)),
            key=lambda o: len(str(o)),
            default=None,
        )
    if parameter.kind == "moment":
        moment = moment_of(text, talk.request, today_in(talk.system), parameter.layout)
        return moment and moment.strftime(parameter.layout)
    if parameter.kind == "number":
        return next((plain(number.value) for number in numbers(text)), None)
    return text if parameter.kind == "text" else None


def forced(allowed: tuple[Tool, ...], talk: Dialogue) -> Call:
    """A call to the likeliest of some tools, when one has to be made whether or not the request is for it."""
    tool = min(allowed, key=lambda tool: (tool.kind != "look", tool.name))
    for goal in talk.wanted[:1]:
        tool = fits(goal.clause, goal.sources, allowed)[0].tool
        for args in arguments(tool, goal, talk).calls:
            return Call(tool.name, args)
    return Call(tool.name, fill_form(tool, talk, talk.request))
