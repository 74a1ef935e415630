"""Filling in a structured answer from what the conversation has established."""

import re
from typing import Any

from langchain_core.exceptions import ModelError

from course_lib.fake.request import Call
from course_lib.fake.simulator.arguments import arguments
from course_lib.fake.simulator.candidates import FOUND
from course_lib.fake.simulator.clauses import label
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.filling import fill
from course_lib.fake.simulator.fit import fits
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.results import fields, outcome
from course_lib.fake.simulator.schemas import Parameter, nested, problem
from course_lib.fake.simulator.slots import Source
from course_lib.fake.simulator.text import has, ids, sentence, sentences, spaced, stems
from course_lib.fake.simulator.tools import Team, Tool
from course_lib.fake.simulator.values import moment_of, numbers, today_in
from course_lib.fake.simulator.verdicts import is_met

PROSE = r"(?:answer|reply|response|summary|message|text|report|reason\w*|explanation|details|notes?|findings|content)$"
SUCCESS = r"(?:ok|success|successful|done|resolved|found|completed?|eligible|valid)\b"
NEUTRAL = ("false", "unknown", "other", "none", "neutral", "general")


class FormError(ModelError):
    """The simulator has no value for a field that has to be filled."""

    def __init__(self, form: Tool, why: str) -> None:
        super().__init__(
            f"The simulator cannot fill in {form.name} ({why}). Put that value in the request or in a tool's "
            "result, make the field optional, or use a script or a real model."
        )


def fill_form(form: Tool, talk: Dialogue, answer: str, /, **given: Any) -> Call:
    """A value for every required field. What is not known gets one that claims nothing, such as "unknown"."""
    own = {
        p: given[p.path[-1]] if p.path[-1] in given else _value(form, p, talk, answer)
        for p in form.parameters
    }
    values = {p: _placeholder(p) if v is None else v for p, v in own.items() if v is not None or p.required}
    if why := problem(args := nested(values, form.schema or {}), form.schema or {}):
        raise FormError(form, why)
    return Call(form.name, args)


def _placeholder(parameter: Parameter) -> Any:
    schema, options = parameter.schema, parameter.options
    if parameter.nullable or parameter.many:
        return None if parameter.nullable else []
    low = schema.get("exclusiveMinimum") or schema.get("minimum") or 0
    high = schema.get("exclusiveMaximum") or schema.get("maximum") or 0
    text = "unknown".ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
    neutral = [option for option in options if str(option).lower() in NEUTRAL]
    tries: list[Any] = [*neutral, *options, text, 0, low, high, low + 1, high - 1, (low + high) / 2, {}]
    return next((value for value in tries if not problem(value, schema)), text)


def _value(form: Tool, parameter: Parameter, talk: Dialogue, answer: str) -> Any:
    if parameter.many and parameter.name.endswith("facts") and not talk.facts:
        said = (
            own for c in talk.turn for own in re.split(r",? (?:and|but) (?=I\b|[Mm]y\b)|, (?=so)", c.bare)
        )
        return [
            sentence(own[0].upper() + own[1:]) for own in said if own and label("remarks", own) == "lasting"
        ]
    own = {*stems(parameter.name)} - {"id"}
    recorded = [f for fact in talk.facts[::-1] for f in fields(fact).items()]
    named = [value for name, value in recorded if own and {*stems(name)} - {"id"} == own]
    named += [
        v for name, v in recorded if not ids(v) and covered(stems(parameter.name)[-1:], stems(name), 0.45)
    ]
    found = [_typed(text, parameter, talk) for text in named]
    if parameter.options == [True, False] and talk.facts:
        is_success = all(outcome(result.text) == "hit" for result in talk.results)
        found.append(
            is_success if has(SUCCESS, parameter.name) else is_met(f"it is {parameter.name}", talk.facts)
        )
    elif parameter.kind == "text" and has(PROSE, parameter.name):
        text = answer if talk.facts or "summary" not in parameter.name else talk.request
        found += sentences(text) if parameter.many else [text[: parameter.schema.get("maxLength")]]
    if all(value is None for value in found):
        lines = [line for text in (*talk.facts[::-1], talk.request) for line in sentences(text[:2000])]
        values = fill(form, tuple(Source(line, "own") for line in lines[:24]), 0).get(parameter, [])
        found = [_typed(v.value, parameter, talk) if parameter.kind == "moment" else v.value for v in values]
    found = [value for value in found if value not in (None, FOUND) and not problem(value, parameter.schema)]
    return (found or None) if parameter.many else next(iter(found), None)


def _typed(text: str, parameter: Parameter, talk: Dialogue) -> Any:
    """A field of a record, as the form wants it."""
    if parameter.options == [True, False]:
        return text.lower() not in ("false", "no", "0") and outcome(text) != "no"
    if parameter.kind == "moment":
        moment = moment_of(text, talk.request, today_in(talk.system), parameter.layout)
        return moment and moment.strftime(parameter.layout)
    options = sorted(
        (o for o in parameter.options if spaced(str(o)) in spaced(text)), key=lambda o: -len(str(o))
    )
    found = {"choice": options, "number": [number.value for number in numbers(text)], "text": [text]}
    return next(iter(found.get(parameter.kind, ())), None)


def forced(allowed: Team, talk: Dialogue) -> Call:
    """A call to the likeliest of some tools, when one has to be made whether or not the request is for it."""
    tool = min(allowed, key=lambda tool: (tool.kind != "look", tool.name))
    for goal in talk.wanted[:1]:
        tool = fits(goal.clause, goal.sources, allowed)[0].tool
        for args in arguments(tool, goal, talk, talk.facts).calls:
            return Call(tool.name, args)
    return fill_form(tool, talk, talk.request)
