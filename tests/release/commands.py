"""Describe the `course` command, and list the ways in which today's breaks such a description."""

import argparse
from unittest.mock import patch

from tests.release.signatures import is_simple

# The fewest and the most values, for each `nargs` that is not a number.
VALUES = {None: (1, 1), "?": (0, 1), "*": (0, 99), "+": (1, 99)}
REPEATABLE = (argparse._AppendAction, argparse._ExtendAction)


class Parsing(Exception):
    pass


def parser_of(main):
    """Caught as `main` starts to use it, so it does not matter where it is built."""

    def stop(parser, *args, **kwargs):
        raise Parsing(parser)

    with patch.object(argparse.ArgumentParser, "parse_known_args", stop):
        try:
            main(["--help"])
        except Parsing as parsing:
            return parsing.args[0]


def describe_commands(parser, words="course"):
    """One entry for each command, such as "course eval arena"."""
    own = {"positionals": [], "flags": {}}
    commands = {words: own}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            own["needs_command"] = action.required
            for name, inner in action.choices.items():
                commands |= describe_commands(inner, f"{words} {name}")
        elif isinstance(action, argparse._HelpAction):
            continue
        elif action.option_strings:
            own["flags"] |= dict.fromkeys(action.option_strings, _describe(action))
        else:
            own["positionals"].append(_describe(action))
    return commands


def command_breaks(pin, now):
    if now is None:
        yield "the command is gone"
        return
    if now.get("needs_command") and not pin.get("needs_command"):
        yield "it now needs a further command"
    before, after = _arguments(pin), _arguments(now)
    for name, old in before.items():
        yield from (f"{name} {b}" for b in (_breaks(old, after[name]) if name in after else ["is gone"]))
    yield from (f"{name} is new and required" for name in after.keys() - before if after[name]["required"])


def _arguments(command):
    return {f"positional {n}": one for n, one in enumerate(command["positionals"], 1)} | command["flags"]


def _describe(action):
    fewest, most = VALUES.get(action.nargs, (action.nargs, action.nargs))
    has_default = is_simple(action.default) and action.default is not None
    facts = {
        "values": [fewest, most],
        "required": action.required if action.option_strings else fewest > 0,
        "repeats": isinstance(action, REPEATABLE) or None,
        "numbers": None if _accepts(action, "word") else [n for n in ("2", "0.5") if _accepts(action, n)],
        "choices": list(action.choices) if action.choices else None,
        "default": action.default if has_default and most else None,
    }
    return {name: fact for name, fact in facts.items() if fact is not None}


def _accepts(action, text):
    try:
        (action.type or str)(text)
    except (ValueError, argparse.ArgumentTypeError):
        return False
    return True


def _breaks(old, new):
    if new["values"][0] > old["values"][0] or new["values"][1] < old["values"][1]:
        yield "takes another number of values"
    if new["required"] and not old["required"]:
        yield "is now required"
    if old.get("repeats") and not new.get("repeats"):
        yield "can no longer be repeated"
    for fact in sorted({"numbers", "choices"} & old.keys() & new.keys()):
        yield from (f"refuses {text}" for text in old[fact] if text not in new[fact])
    if "default" in old and new.get("default") != old["default"]:
        yield f"no longer defaults to {old['default']!r}"
