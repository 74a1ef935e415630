"""State keys of the user's own, which a team sends to each worker and takes back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from math import isclose
from typing import Annotated, Any, NotRequired, Required, get_args, get_origin, get_type_hints
from warnings import warn

from langchain.agents import AgentState
from langchain.agents.middleware import AgentMiddleware
from langgraph.channels import BaseChannel, BinaryOperatorAggregate, LastValue
from langgraph.errors import InvalidUpdateError
from langgraph.graph import StateGraph
from langgraph.types import Overwrite
from typing_extensions import TypedDict, is_typeddict

from course_lib.errors import ConfigError

Keys = dict[str, Any]  # Each key's annotation, which ends with its channel.


class ConflictError(ConfigError, InvalidUpdateError):
    """Two updates to one key were made at the same time, and cannot be merged."""


class Plain(LastValue):
    """A shared key with no reducer."""

    def update(self, values: Sequence[Any]) -> bool:
        if len(values) > 1:
            raise ConflictError(
                f"{len(values)} updates to {self.key!r} were made at the same time, and it has no reducer to merge "
                "them. Give it one, as in Annotated[list, operator.add], or give each worker a key of its own."
            )
        return super().update(values)


class Reduced(BinaryOperatorAggregate):
    """A shared key with a reducer. LangGraph's own would silently drop an update beside an `Overwrite`."""

    def update(self, values: Sequence[Any]) -> bool:
        if len(values) > 1 and any(isinstance(value, Overwrite) for value in values):
            raise ConflictError(
                f"{self.key!r} was updated twice at the same time, and one update replaced or removed some of its "
                "value. Let only one of the workers that run side by side change it."
            )
        return super().update(values)


class SharedKeys(AgentMiddleware):
    """Gives an agent its team's keys."""

    def __init__(self, keys: Keys) -> None:
        self.keys, self.state_schema = keys, with_keys(AgentState, keys)


def _parts(annotation: Any) -> tuple[Any, ...]:
    """A key's type, and then what it is annotated with."""
    if get_origin(annotation) in (Required, NotRequired):
        return _parts(get_args(annotation)[0])
    return get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)


def declared(schema: Any) -> Keys:
    """The keys that a `state_schema=` adds to an agent's."""
    if schema is None:
        return {}
    if not is_typeddict(schema):
        raise ConfigError(
            f"state_schema must be a TypedDict, such as a subclass of AgentState, not {schema!r:.60}."
        )
    channels, keys = StateGraph(schema).channels, {}
    for key, annotation in get_type_hints(schema, include_extras=True).items():
        channel, (kind, *marks) = channels.get(key), _parts(annotation)
        if key not in AgentState.__annotations__ and isinstance(channel, LastValue | BinaryOperatorAggregate):
            own = Plain(kind) if isinstance(channel, LastValue) else Reduced(kind, channel.operator)
            marks = [mark for mark in marks if not isinstance(mark, BaseChannel) and not callable(mark)]
            keys[key] = NotRequired[Annotated[kind, *marks, own]]
    return keys


def keys_of(graph: Any) -> Keys:
    """The keys that a worker or a team shares. Its other keys, such as a swarm's `active_agent`, stay inside it."""
    schema = getattr(getattr(graph, "builder", None), "output_schema", None)
    annotations = get_type_hints(schema, include_extras=True) if is_typeddict(schema) else {}
    return {key: own for key, own in annotations.items() if isinstance(_parts(own)[-1], Plain | Reduced)}


def merged(groups: Iterable[Keys]) -> Keys:
    """All of them. A key has a reducer if any of its declarations gives one."""
    keys = Keys()
    for key, annotation in (pair for group in groups for pair in group.items()):
        old, new = (_parts(own)[-1] for own in (keys.get(key, annotation), annotation))
        if isinstance(old, Reduced) and isinstance(new, Reduced) and old != new:
            raise ConfigError(
                f"The key {key!r} is declared with two reducers. Use one state_schema for the team."
            )
        keys[key] = keys.get(key, annotation) if isinstance(old, Reduced) else annotation
    return keys


def apart_from(schema: Any, keys: Keys) -> Keys:
    """Without those whose names a pattern uses for itself."""
    for key in sorted(keys.keys() & schema.__annotations__.keys()):
        warn(
            f"{schema.__name__} has a key named {key!r} already, so yours is not shared. Rename it.",
            stacklevel=4,
        )
    return {key: annotation for key, annotation in keys.items() if key not in schema.__annotations__}


def with_keys(schema: Any, keys: Keys) -> Any:
    """A schema that has these keys too."""
    if not keys:
        return schema
    return TypedDict(schema.__name__, get_type_hints(schema, include_extras=True) | keys)  # type: ignore[operator]


def sent_to(graph: Any, keys: Keys, state: Mapping[str, Any]) -> dict[str, Any]:
    """The keys' values as a graph's input. They are copies, since a reducer may work in place."""
    channels, values = getattr(graph, "channels", {}), {}
    for key in (key for key in keys if key in state and key in channels):
        is_reduced = isinstance(channels[key], BinaryOperatorAggregate) and channels[key].is_available()
        values[key] = Overwrite(copy(state[key])) if is_reduced else state[key]
    return values


def changes(keys: Keys, before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The update that a graph's run amounts to. Its result will not do: a reducer would add the old value again."""
    update = {}
    for key in (key for key in keys if key in after):
        channel = _parts(keys[key])[-1]
        if key not in before or not _is_same(before[key], after[key]):
            is_reduced = key in before and isinstance(channel, Reduced)
            update[key] = _update_to(after[key], before[key], channel) if is_reduced else after[key]
    return update


def _update_to(new: Any, old: Any, channel: Reduced) -> Any:
    """What the reducer has to be given to turn the old value into the new."""
    for update in _differences(old, new):
        with suppress(Exception):  # The user's reducer, given an update of a kind that it does not take.
            if _is_same(channel.operator(copy(old), update), new):
                return update
    return Overwrite(new)


def _differences(old: Any, new: Any) -> Iterator[Any]:
    """What may have been added, the smallest first."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        changed = {
            key: value for key, value in new.items() if key not in old or not _is_same(old[key], value)
        }
        yield Counter(new) - Counter(old) if isinstance(new, Counter) else changed
        yield {
            key: next(_differences(old[key], value)) if key in old else value
            for key, value in changed.items()
        }
    elif isinstance(old, list | tuple | str) and isinstance(new, type(old)):
        yield new[len(old) :]
        yield [item for item in new if item not in old]
        yield from new[-1:]
    elif (
        isinstance(old, int | float | set)
        and isinstance(new, int | float | set)
        and not isinstance(new, bool)
    ):
        yield new - old  # type: ignore[operator]
    yield new


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=1e-15)
    return one is other or (one == other) is True  # An array's comparison is another array.
