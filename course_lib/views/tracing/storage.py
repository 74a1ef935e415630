"""A trace as a JSON file. Each message and schema is stored once, however many calls it was sent in."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, message_to_dict, messages_from_dict
from pydantic import BaseModel, NonNegativeInt, ValidationError

from course_lib.errors import ConfigError
from course_lib.files import read_document, write_document
from course_lib.views.tracing.reading import plain_data, without_keys
from course_lib.views.tracing.steps import Kind, Run, Status, Step

FORMAT, VERSION = "course-trace", 2  # Version 2 adds steps of the kind "notice". Version 1 reads as it is.
MAX_BYTES = 100_000_000


class SavedStep(BaseModel):
    kind: Kind
    agent: str
    to: str = ""
    text: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    error: str = ""
    finished: bool = True
    messages: list[NonNegativeInt] = []  # These four are positions in the file's tables.
    tools: list[NonNegativeInt] = []
    form: NonNegativeInt | None = None
    reply: NonNegativeInt | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    blackboard: dict[str, Any] | None = None
    children: list["SavedStep"] = []
    update: dict[str, Any] = {}


class SavedRun(BaseModel):
    id: str
    status: Status
    seconds: float = 0
    children: list[SavedStep]


class SavedTrace(BaseModel):
    format: Literal["course-trace"]
    version: int
    messages: list[dict[str, Any]]
    schemas: list[dict[str, Any]]
    runs: list[SavedRun]


LINKED = {"messages", "tools", "schema", "reply", "children"}
DIRECT = [field.name for field in fields(Step) if field.name not in LINKED]


def save(runs: Sequence[Run], path: Path) -> None:
    messages: dict[int, tuple[int, BaseMessage]] = {}
    schemas: dict[str, int] = {}

    def message_at(message: BaseMessage) -> int:
        return messages.setdefault(id(message), (len(messages), message))[0]

    def schema_at(schema: dict[str, Any]) -> int:
        return schemas.setdefault(json.dumps(schema), len(schemas))

    def saved(step: Step) -> SavedStep:
        return SavedStep(
            **{name: getattr(step, name) for name in DIRECT},
            messages=[*map(message_at, step.messages)],
            tools=[*map(schema_at, step.tools)],
            form=None if step.schema is None else schema_at(step.schema),
            reply=None if step.reply is None else message_at(step.reply),
            children=[*map(saved, step.children)],
        )

    trees = [
        SavedRun(id=r.id, status=r.status, seconds=r.seconds, children=[*map(saved, r.children)])
        for r in runs
    ]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "messages": [plain_data(message_to_dict(message)) for _, message in messages.values()],
        "schemas": [*map(json.loads, schemas)],
        "runs": [tree.model_dump(exclude_defaults=True) for tree in trees],
    }
    data = without_keys(json.dumps(document, ensure_ascii=False)).encode(errors="backslashreplace")
    if len(data) > MAX_BYTES:
        raise ConfigError(f"This trace needs over {MAX_BYTES // 10**6} MB. Use a new Trace for each run.")
    write_document(path, "trace", data)


def load(path: Path) -> list[Run]:
    document = read_document(path, "trace", VERSION, MAX_BYTES, oldest=1)
    try:
        return _restore(SavedTrace.model_validate(document))
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path} is damaged at {first['loc']}: {first['msg']}. Save it again.") from error
    except (LookupError, ValueError, TypeError) as error:
        raise ConfigError(f"{path} has a damaged or missing message ({error}). Save it again.") from error


def _restore(saved: SavedTrace) -> list[Run]:
    messages = messages_from_dict(saved.messages)

    def step(own: SavedStep) -> Step:
        reply = None if own.reply is None else messages[own.reply]
        if not isinstance(reply, AIMessage | None):
            raise ValueError("a reply is not an AI message")
        return Step(
            **{name: getattr(own, name) for name in DIRECT},
            messages=[messages[index] for index in own.messages],
            tools=[saved.schemas[index] for index in own.tools],
            schema=None if own.form is None else saved.schemas[own.form],
            reply=reply,
            children=[*map(step, own.children)],
        )

    return [Run(run.id, run.status, [*map(step, run.children)], run.seconds) for run in saved.runs]
