"""Describe a public name, and list the ways in which today's object breaks such a description."""

import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from importlib import import_module
from numbers import Real
from pathlib import Path

from tests.release.signatures import as_text, signature_breaks

CONSTANTS = {"text": str, "number": Real, "path": Path, "mapping": Mapping, "sequence": Sequence}
ATTRIBUTE = "attribute"
# What lets a class be passed to LangChain. Any other base, except an exception's, is only how it was built.
INTERFACES = (
    *("AgentMiddleware", "BaseCallbackHandler", "BaseChatModel", "BaseDecisionModel"),
    *("BaseModel", "Embeddings", "Runnable"),
)


def find(path):
    """What `from module import name` gives, for "module:name"."""
    module, _, name = path.partition(":")
    try:
        return getattr(import_module(module), name)
    except AttributeError:
        return import_module(f"{module}.{name}")


def describe(thing, public=None):
    """`public` maps paths to objects. It tells which of the library's own base classes are promised."""
    if inspect.ismodule(thing):
        return {"is": "module"}
    if inspect.isclass(thing):
        return _describe_class(thing, public or {})
    if callable(thing):
        return {"is": _style(thing), "takes": as_text(_parameters(thing))}
    kind = next(name for name, base in CONSTANTS.items() if isinstance(thing, base))
    return {"is": kind, "holds": _keys(thing)}


def members_of(cls):
    """Those that the library declares. What overrides a LangChain method is LangChain's to promise."""
    foreign = {name for base in cls.__mro__ if not _is_own(base, cls) for name in _declared(base)}
    own = {name for base in cls.__mro__ if _is_own(base, cls) for name in _declared(base)}
    return {name: _describe_member(cls, name) for name in sorted(own - foreign) if name[0] != "_"}


def name_breaks(path, pin):
    try:
        thing = find(path)
    except ImportError as error:
        return [f"it cannot be imported: {error}"]
    return list(breaks(pin, thing))


def breaks(pin, thing):
    kind = pin["is"]
    if kind in CONSTANTS:
        if not isinstance(thing, CONSTANTS[kind]):
            yield f"it is no longer a {kind}"
        else:
            yield from (f"it no longer holds {key}" for key in pin["holds"] if key not in _keys(thing))
    elif kind == "module":
        if not inspect.ismodule(thing):
            yield "it is no longer a module"
    elif kind == "class":
        yield from _class_breaks(pin, thing) if inspect.isclass(thing) else ["it is no longer a class"]
    elif not callable(thing) or _style(thing) != kind:
        yield f"it is no longer a {kind}"
    else:
        yield from signature_breaks(pin["takes"], _parameters(thing))


def member_breaks(members, owner):
    """`owner` is a class, or an instance if the members include what `__init__` sets."""
    cls = owner if inspect.isclass(owner) else type(owner)
    for name, pin in members.items():
        if not (name in dir(owner) or any(name in _declared(base) for base in cls.__mro__)):
            yield f".{name} is gone"
        elif (pin == ATTRIBUTE) != ((now := _describe_member(cls, name)) == ATTRIBUTE):
            yield f".{name} has changed between a method and an attribute"
        elif pin != ATTRIBUTE:
            if now["is"] != pin["is"]:
                yield f".{name} is no longer a {pin['is']}"
            yield from (
                f".{name}: {b}" for b in signature_breaks(pin["takes"], _method_parameters(cls, name))
            )


def _describe_class(cls, public):
    foreign = [base for base in cls.__mro__[:-1] if not _is_own(base, cls)]
    bases = [base.__name__ for base in foreign if issubclass(base, Exception) or base.__name__ in INTERFACES]
    bases += [path for path, thing in public.items() if any(thing is base for base in cls.__mro__[1:])]
    parameters = _parameters(cls)
    if hasattr(cls, "model_fields") and "__init__" not in vars(
        cls
    ):  # Its signature has LangChain's fields too.
        parameters = [p for p in parameters if p.name in members_of(cls)]
    return {"is": "class", "takes": as_text(parameters), "bases": bases, "members": members_of(cls)}


def _class_breaks(pin, cls):
    names = [base.__name__ for base in cls.__mro__]
    for base in pin["bases"]:
        if not (issubclass(cls, find(base)) if ":" in base else base in names):
            yield f"it is no longer a {base}"
    yield from signature_breaks(pin["takes"], _parameters(cls))
    yield from member_breaks(pin["members"], cls)


def _is_own(base, cls):
    return base.__module__.partition(".")[0] == cls.__module__.partition(".")[0]


def _declared(cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return {*vars(cls), *inspect.get_annotations(cls), *fields}


def _describe_member(cls, name):
    member = inspect.getattr_static(cls, name, None)
    if isinstance(member, classmethod | staticmethod):
        return {"is": "class method", "takes": as_text(_method_parameters(cls, name))}
    if inspect.isfunction(member):
        return {"is": _style(member), "takes": as_text(_method_parameters(cls, name))}
    return ATTRIBUTE


def _method_parameters(cls, name):
    has_self = inspect.isfunction(inspect.getattr_static(cls, name))
    return _parameters(getattr(cls, name))[has_self:]


def _parameters(thing):
    try:
        return list(inspect.signature(thing).parameters.values())
    except ValueError:  # An exception with no __init__ of its own. Programs raise one with a message.
        return _parameters(lambda message, /: None)


def _style(function):
    return "coroutine function" if inspect.iscoroutinefunction(function) else "function"


def _keys(constant):
    """What a program may look up in it by name."""
    if isinstance(constant, Path):
        return sorted(path.name for path in constant.iterdir())
    is_collection = isinstance(constant, Mapping | Sequence) and not isinstance(constant, str)
    return [key for key in constant if isinstance(key, str)] if is_collection else []
