"""State keys of the user's own: which a team shares, and the schema that holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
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


def channel_of(annotation: Any) -> Any:
    return _parts(annotation)[-1]


def declared(schema: Any) -> Keys:
    """The keys that a `state_schema=` adds to an agent's."""
    if schema is None:
        return {}
    if not (is_typeddict(schema) or is_dataclass(schema) or hasattr(schema, "model_fields")):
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
    return {key: own for key, own in annotations.items() if isinstance(channel_of(own), Plain | Reduced)}


def merged(groups: Iterable[Keys]) -> Keys:
    """All of them. A key has a reducer if any of its declarations gives one."""
    keys = Keys()
    for key, annotation in (pair for group in groups for pair in group.items()):
        old, new = (channel_of(own) for own in (keys.get(key, annotation), annotation))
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
