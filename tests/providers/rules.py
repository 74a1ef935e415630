"""What the hosted API refuses. A rule marked "reported" is known from its error messages, not from any source."""

import re

from course_lib.fake.history import HistoryError, check_history

# Reported, and in the Structured Outputs guide. The SDK rewrites a lone allOf and a union's oneOf to avoid them.
UNSUPPORTED = {"allOf", "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas"}
UNSUPPORTED |= {
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "uniqueItems",
    "contains",
}


class Rejected(Exception):
    def __init__(self, message, status=400, code=None):
        super().__init__(message)
        self.status, self.code = status, code


def require(condition, message):
    if not condition:
        raise Rejected(message)


def check_messages(messages):
    """Reported: every call is answered once, and no result is an orphan."""
    try:
        check_history(messages)
    except HistoryError as error:
        raise Rejected(f"Invalid 'messages': {error}") from error
    for name in (message.name for message in messages if message.name is not None):
        require(re.fullmatch(r"[^\s<|\\/>]{1,64}", name), f"Invalid message 'name': {name!r}.")  # Reported.
    for message in messages:
        for call in getattr(message, "tool_calls", ()):
            check_name(call["name"])


def check_name(name):
    # The SDK's FunctionDefinition.name and JSONSchema.name.
    require(
        re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"Invalid 'name': {name!r} does not match the pattern."
    )


def check_offer(functions, form):
    for what, spec, key in [*(("function", f, "parameters") for f in functions), ("format", form, "schema")]:
        if spec:
            check_name(spec["name"])
            if spec.get("strict") and (problem := strict_problem(spec[key])):
                raise Rejected(f"Invalid schema for {what} {spec['name']!r}: {problem}")


def strict_problem(schema):
    """Why strict mode cannot take this schema, or None."""
    if schema.get("type") != "object" or "anyOf" in schema:
        return "the root must be of type 'object'."
    return next((f"In context={at}, {p}" for at, part in parts(schema) for p in _problems(part)), None)


def _problems(part):
    yield from (f"{keyword!r} is not permitted." for keyword in sorted(UNSUPPORTED & part.keys()))
    if not part.keys() & {"type", "anyOf", "$ref"}:  # Reported. It rules out `Any`.
        yield "schema must have a 'type' key."
    # The rest mirror what openai.lib._pydantic._ensure_strict_json_schema does to a schema before it is sent.
    if "$ref" in part and len(part) > 1:
        yield "$ref cannot have keywords."
    if part.get("type") == "object":
        if part.get("additionalProperties") is not False:
            yield "'additionalProperties' is required to be supplied and to be false."
        if set(part.get("required", ())) != set(part.get("properties", ())):
            yield "'required' is required to be supplied and to be an array including every key in properties."


def parts(schema, at=()):
    yield at, schema
    for key in ("properties", "$defs"):
        for name, part in schema.get(key, {}).items():
            yield from parts(part, (*at, key, name))
    for index, part in enumerate(schema.get("anyOf", ())):
        yield from parts(part, (*at, "anyOf", index))
    if isinstance(schema.get("items"), dict):
        yield from parts(schema["items"], (*at, "items"))
