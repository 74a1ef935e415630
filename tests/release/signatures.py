"""A function's arguments as text, and whether every call that fitted that text still fits."""

import ast
import inspect
from inspect import Parameter

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def is_simple(value):
    """A prompt or an object may change. A number, a switch or a short word is part of the promise."""
    if isinstance(value, tuple):
        return all(map(is_simple, value))
    return isinstance(value, int | float | None) or (isinstance(value, str) and len(value) <= 30)


def as_text(parameters):
    """Without types, and with `...` for a default that is not simple."""
    bare = [
        Parameter(p.name, p.kind, default=p.default if p.default is p.empty or is_simple(p.default) else ...)
        for p in parameters
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def from_text(text):
    function = ast.parse(f"lambda {text[1:-1]}: None", mode="eval")
    return list(inspect.signature(eval(compile(function, "<pin>", "eval"))).parameters.values())


def signature_breaks(text, parameters):
    before, now = from_text(text), list(parameters)
    by_position = [p for p in now if p.kind in POSITIONAL]
    by_name = {p.name: p for p in now if p.kind in NAMED}
    kept = set()
    for place, old in enumerate(before):
        if old.kind in STARRED:
            if not any(p.kind is old.kind for p in now):
                yield f"{old} is gone"
            elif old.kind is old.VAR_POSITIONAL and len(by_position) != place:
                yield f"{old} starts at another position"
            continue
        at_place = by_position[place] if place < len(by_position) else None
        new = at_place if old.kind is old.POSITIONAL_ONLY else by_name.get(old.name)
        if new is None:
            yield f"the argument {old.name} is gone"
            continue
        kept.add(new.name)
        if old.kind in POSITIONAL and new is not at_place:
            yield f"{old.name} is no longer argument {place + 1}"
        if old.default is not old.empty and new.default is new.empty:
            yield f"{old.name} is now required"
        elif old.default not in (old.empty, ...) and new.default != old.default:
            yield f"the default of {old.name} was {old.default!r}, and is {new.default!r}"
    for new in now:
        if new.name not in kept and new.kind not in STARRED and new.default is new.empty:
            yield f"{new.name} is a new required argument"
