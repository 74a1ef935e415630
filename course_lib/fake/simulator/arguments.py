"""From a tool's filled slots to calls that keep to its schema."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from course_lib.fake.simulator.candidates import REFERS_BACK, RESULT, rewordings
from course_lib.fake.simulator.clauses import QUOTED
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.results import fields, rows
from course_lib.fake.simulator.schemas import Parameter, nested, problem
from course_lib.fake.simulator.slots import Filling, Value, fill
from course_lib.fake.simulator.text import ids, shape, stems, tokens
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import MINUTES, moment_of, numbers, plain, sign_before, today_in

# The clause itself will do for these, since it says what the matter is.
RESTATES = re.compile(
    r"\b(?:query|q|question|reason|details?|description|summary|subject|issue|problem|request|task)$"
)
PROSE = re.compile(r"\b(?:body|message|text|contents?|notes?)$")
MOST_CALLS = 12


@dataclass
class Arguments:
    calls: list[dict[str, Any]] = field(default_factory=list)  # One for each item of a list.
    retries: list[dict[str, Any]] = field(
        default_factory=list
    )  # Other readings, in case the first finds nothing.
    missing: list[Parameter] = field(default_factory=list)
    needs_result: bool = False  # Whether it takes the result of the step before.


def arguments(tool: Tool, goal: Goal, talk: Dialogue, result: str | None = None) -> Arguments:
    """`result` is that of the step before, if there is one."""
    filling, found = fill(tool, goal.sources, -5 if tool.kind == "look" else -1), Arguments()
    chosen: dict[Parameter, list[Any]] = {}
    for parameter in tool.parameters:
        said = _trusted(filling, parameter, goal, tool)
        is_implied = parameter.required and not said and result and REFERS_BACK.search(goal.clause.text)
        takes_it = (parameter.kind == "number" and len(numbers(result or "")) == 1) or PROSE.search(
            parameter.name
        )
        if any(value.value == RESULT for value in said) or (is_implied and takes_it):
            found.needs_result = True
            values = [_typed(result, parameter)] if result else []
        else:
            values = [_written(value, parameter, goal, talk, tool) for value in said]
        if not (values := [value for value in values if value is not None]) and parameter.required:
            values = [*_inferred(parameter, goal, talk, chosen)][:1]
        if values := [value for value in values if not problem(value, parameter.schema)]:
            chosen[parameter] = [values] if parameter.many else values[:MOST_CALLS]
        elif parameter.required:
            found.missing.append(parameter)
    if found.missing:
        return found
    schema, count = tool.schema or {}, max(map(len, chosen.values()), default=1)
    each = [{p: values[min(at, len(values) - 1)] for p, values in chosen.items()} for at in range(count)]
    for full in each:
        bare = {parameter: value for parameter, value in full.items() if parameter.required}
        valid = [args for own in (full, bare) if not problem(args := nested(own, schema), schema)]
        found.calls += valid[:1]
    found.missing = [] if found.calls else [p for p in tool.parameters if p.required] or tool.parameters
    names = [
        p for p, value in each[0].items() if p.kind == "text" and isinstance(value, str) and not ids(value)
    ]
    codes = {p: own[0] for p in names if (own := rewordings().get(each[0][p].lower()))}  # "EUR" for "euros".
    others = [(value, p) for p in names for value in filling.runners_up.get(p, [])[:3] if value.score > -1]
    readings = [
        {p: v.value} for v, p in sorted(others, key=lambda other: -other[0].score) if v.value != RESULT
    ]
    retries = (nested(each[0] | own, schema) for own in [codes, *readings] if own and count == 1)
    found.retries = [args for args in retries if not problem(args, schema)]
    return found


def _trusted(filling: Filling, parameter: Parameter, goal: Goal, tool: Tool) -> list[Value]:
    """A clause's own value comes before another request's. For a change, a guess counts as no value."""
    said = filling.values.get(parameter, [])
    if said and said[0].value == RESULT and parameter.kind == "text" and not PROSE.search(parameter.name):
        others = filling.runners_up.get(parameter, ())  # "It" may stand for an id that the user gave.
        said = [v for v in others if v.score > -2 and ids(str(v.value)) and "@" not in str(v.value)][
            :1
        ] or said
    if said and goal.clause.act == "if":  # The figure that a condition compares with is no argument.
        found = [*said, *filling.runners_up.get(parameter, ())]
        found.sort(
            key=lambda v: not (v.source == goal.sources[0] and str(v.value).lower() in ids(v.source.text))
        )
        said = [value for value in found if not sign_before(value.source.text[: value.start])][:1]
    elif said and said[0].source.relation.startswith(("order", "ask", "if", "no")):
        own = (value for value in filling.runners_up.get(parameter, ()) if value.source == goal.sources[0])
        said = [
            v
            for v in own
            if v.score > (-4 if ids(str(v.value)) == [str(v.value).lower()] else 0)
            and not any(map(v.overlaps, filling.used))
        ][:1] or said
    if said and tool.kind == "change":
        source, value = said[0].source, str(said[0].value).lower()
        alike = [key for key in ids(source.text) if shape(key) == shape(value)]
        is_ambiguous = source.relation == "earlier" and value in alike and len(alike) > 1
        is_a_guess = parameter.kind == "choice" and said[0].score < 1 and value not in source.text.lower()
        return [] if is_ambiguous or is_a_guess else said
    return said


def _written(value: Value, parameter: Parameter, goal: Goal, talk: Dialogue, tool: Tool) -> Any:
    """A value in the form that its parameter asks for, or None if that cannot be worked out."""
    if parameter.kind == "moment":
        around = " ".join(
            source.text for source in (value.source, *goal.sources) if source.relation != "earlier"
        )
        moment = moment_of(value.value, around, today_in(talk.system), parameter.layout)
        return moment.strftime(parameter.layout) if moment else value.value if tool.kind == "look" else None
    if tool.is_search and parameter.required and goal.clause.act == "ask" and value.source.relation == "own":
        asked = tuple(stem for stem in stems(goal.clause.text) if stem not in stems(tool.about))
        if (
            covered(asked, stems(str(value.value)), 1) < 0.5
            and not QUOTED.search(goal.clause.text)
            and len(asked) > 1
        ):
            return goal.clause.bare  # A search does better with too many words than with too few.
    if parameter.kind == "choice" and value.value not in (True, False):
        is_denied = re.search(
            r"(?i)\b(?:not|no|except)(?: on| in| by| an?| the)? $", value.source.text[: value.start]
        )
        is_said = value.source.text[value.start : value.end].lower() == str(value.value).lower()
        others = [option for option in parameter.options if option != value.value]
        return (others[0] if len(others) == 1 else None) if is_denied and is_said else value.value
    is_a_code = isinstance(value.value, str) and re.fullmatch(r"[a-z]{1,2}-\d+", value.value)
    return (
        value.value.upper() if is_a_code and not any(e.islower() for e in parameter.examples) else value.value
    )


def _typed(text: str, parameter: Parameter) -> Any:
    if parameter.kind == "number":
        return next((plain(number.value) for number in reversed(numbers(text))), None)
    keys = [token.text for token in tokens(text) if token.low in ids(text)]
    if re.search(r"\b(?:id|number|code|ref|reference)$", parameter.name):
        return keys[0] if len({*keys}) == 1 else None
    return text if parameter.kind == "text" else None


def _inferred(
    parameter: Parameter, goal: Goal, talk: Dialogue, chosen: dict[Parameter, list[Any]]
) -> Iterator[Any]:
    """A value that the user did not give in so many words: from the clause, or from what has been found."""
    if parameter.kind == "text" and RESTATES.search(parameter.name):
        yield (
            " ".join(source.text for source in goal.sources if source.relation == "tell before")
            or goal.clause.bare
        )
    if parameter.name in ("body", "message"):
        yield from re.findall(r"(?i)\b(?:saying|to say|(?=about |remind))\s*(.{8,})", goal.clause.bare)
    lengths = [n for source in goal.sources[:3] for n in numbers(source.text) if n.unit in MINUTES]
    starts = [values[0] for other, values in chosen.items() if other.layout == parameter.layout != ""]
    if starts and lengths and (start := moment_of(starts[0], "", None, parameter.layout)):
        yield (start + timedelta(minutes=min(lengths[0].value, 1e3) * MINUTES[lengths[0].unit])).strftime(
            parameter.layout
        )
    own = set(stems(parameter.name)) - {"id", "number"}
    taken = {str(value).lower() for values in chosen.values() for value in values}
    for fact in [*reversed(talk.facts), *talk.earlier_facts, *reversed(talk.memory)][:8]:
        if len(rows(fact)) > 1 or len(fact) > 600:  # A list does not say which of its rows is meant.
            continue
        named = [
            value
            for name, value in fields(fact).items()
            if own and set(stems(name)) - {"id", "number"} == own
        ]
        yield from (_typed(value, parameter) for value in named if ids(value))
        keys = re.findall(
            rf"(?i)\b(?:{'|'.join(map(re.escape, own)) or '$^'})\w*:? (?:(?:id|number|is|#):? ?)*([\w-]*\d[\w-]*)",
            fact,
        )
        if len({*keys}) == 1 and parameter.kind == "text" and ids(keys[0]) and keys[0].lower() not in taken:
            yield _typed(keys[0], parameter)
