"""A JSON Schema as a flat list of parameters, and whether values keep to it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from jsonschema_rs import Draft202012Validator

from course_lib.fake.simulator.text import QUOTED, spaced, stems
from course_lib.fake.simulator.values import LAYOUTS, MINUTES, layouts_in, plain

Schema = dict[str, Any]
DEEPEST, LONGEST = 3, 2000
TIME_STEMS = {unit.removesuffix("e"): minutes for unit, minutes in MINUTES.items()}
ABOUT_TIME = re.compile(r"date|time|\b(?:start|end|when|day|due|deadline|at)\b")


@dataclass(frozen=True, eq=False)
class Parameter:
    path: tuple[str, ...]  # More than one name for a field of an object.
    schema: Schema  # Of one value, even if it takes a list.
    description: str
    required: bool
    many: bool
    nullable: bool
    docstring: str  # Its tool's.

    @cached_property
    def name(self) -> str:
        return spaced(self.path[-1]) or "value"

    @cached_property
    def is_key(self) -> bool:
        return self.name.split()[-1] in ("id", "number")

    @cached_property
    def default(self) -> Any:
        """One that its schema gives, or a number that its description does."""
        stated = re.findall(r"(?i)\bdefaults? (?:value )?(?:is|to) (-?\d+(?:\.\d+)?)", self.description)
        return self.schema.get(
            "default", plain(float(stated[0])) if stated and self.kind == "number" else None
        )

    @cached_property
    def options(self) -> list[Any]:
        options = [self.schema["const"]] if "const" in self.schema else self.schema.get("enum", [])
        return (
            [True, False] if self.schema.get("type") == "boolean" else [o for o in options if o is not None]
        )

    @cached_property
    def kind(self) -> str:
        """ "number", "choice", "moment", "object" or "text"."""
        declared = self.schema.get("type")
        if declared in ("integer", "number"):
            return "number"
        if self.options or declared in ("object", "array"):
            return "choice" if self.options else "object"
        return "moment" if self.layout else "text"

    @cached_property
    def layout(self) -> str:
        own = [LAYOUTS.get(self.schema.get("format", "")), *layouts_in(self.description, self.name)]
        shared = layouts_in(self.docstring, self.name) if ABOUT_TIME.search(self.name) else []
        needed = "%d" if re.search("date|day", self.name) else "%H" if "time" in self.name else ""
        return next(filter(None, [*own, *(layout for layout in shared if needed in layout)]), "")

    @cached_property
    def examples(self) -> list[str]:
        quoted = [match[1] or match[2] for match in QUOTED.finditer(self.description)]
        given_plainly = re.findall(
            r"(?i)(?:e\.g\.?|such as|for example|like),? ([^\s'\"][^;()]*)", self.description
        )
        given = [*self.schema.get("examples", ()), *quoted, *(text.rstrip(".") for text in given_plainly)]
        return [str(example) for example in given[:6]]

    @cached_property
    def unit(self) -> str:
        """The length of time that it counts in, if any."""
        return next((word for word in stems(f"{self.name} {self.description}") if word in TIME_STEMS), "")


def resolved(schema: Any, root: Schema) -> tuple[Schema, bool]:
    """One plain schema out of references and unions, and whether it may be null."""
    nullable = False
    for _ in range(8):
        schema = schema if isinstance(schema, dict) else {}
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
        choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        if isinstance(schema.get("type"), list):
            choices, rest = [{"type": kind} for kind in rest.pop("type")], rest
        if "$ref" in schema:
            target: Any = root
            for step in str(schema["$ref"]).split("/")[1:]:
                target = target.get(step, {}) if isinstance(target, dict) else {}
            choices = [target]
        if not choices:
            break
        real = [choice for choice in choices if isinstance(choice, dict) and choice.get("type") != "null"]
        nullable, schema = nullable or len(real) < len(choices), (real[0] if real else {}) | rest
    return schema, nullable


def parameters(root: Schema, docstring: str = "") -> list[Parameter]:
    def fields(owner: Schema, path: tuple[str, ...], required: bool) -> Iterator[Parameter]:
        for name, declared in (owner.get("properties") or {}).items():
            schema, nullable = resolved(declared, root)
            needed, many = required and name in owner.get("required", ()), schema.get("type") == "array"
            if schema.get("properties") and len(path) < DEEPEST - 1:
                yield from fields(schema, (*path, name), needed)
                continue
            # A docstring's own line about it, where LangChain has left that in the tool's description.
            line = re.search(rf"(?m)^\W*{re.escape(name)}(?: \(.*\))?: (.*)", docstring)
            about = str(schema.get("description") or (line[1] if line else ""))[:LONGEST]
            one = resolved(schema.get("items"), root)[0] if many else schema
            yield Parameter((*path, name), one, about, needed, many, nullable, docstring)

    return list(fields(resolved(root, root)[0], (), True))


def nested(values: dict[Parameter, Any], root: Schema) -> dict[str, Any]:
    """Values as a call's arguments. A required object is there even if it is empty."""
    own, needed = resolved(root, root)[0].get("properties", {}), root.get("required", ())
    args: dict[str, Any] = {n: {} for n in own if n in needed and "properties" in resolved(own[n], root)[0]}
    for parameter, value in values.items():
        owner = args
        for name in parameter.path[:-1]:
            owner = owner.setdefault(name, {})
        owner[parameter.path[-1]] = value
    return {name: args[name] for name in own if name in args}


@lru_cache(maxsize=512)
def _validator(schema: str) -> Draft202012Validator:
    # JSON Schema wants a time zone on every time, which pydantic does not.
    formats = dict.fromkeys(("time", "date-time"), lambda text: bool(re.search(r"\d\d:\d\d", text)))
    elsewhere = dict[str, Any]().__getitem__  # A reference outside the schema fails, and is never fetched.
    return Draft202012Validator(
        json.loads(schema), formats=formats, validate_formats=True, retriever=elsewhere
    )


def problem(value: Any, schema: Schema) -> str:
    """How a value breaks a schema, or "" if it does not."""
    try:
        error = next(_validator(json.dumps(schema, default=str)).iter_errors(value), None)
    except (ValueError, TypeError, OverflowError) as unreadable:
        return str(unreadable).partition("\n")[0]
    return f"{'.'.join(map(str, error.instance_path)) or 'it'}: {error.message}" if error else ""
