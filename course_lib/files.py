"""Reading and writing the course's own JSON files, each of which names its format and version."""

import json
from pathlib import Path
from typing import Any
from uuid import uuid4

from course_lib.errors import ConfigError


def read_document(
    path: Path, kind: str, version: int, max_bytes: int, oldest: int | None = None
) -> dict[str, Any]:
    remedy = f"Give the path of a saved {kind}."
    try:
        if path.stat().st_size > max_bytes:
            raise ConfigError(f"{path} is over {max_bytes / 10**6:g} MB, the limit for a {kind}. {remedy}")
        document = json.loads(path.read_bytes())  # From bytes, json works out the encoding and skips a BOM.
    except OSError as error:
        raise ConfigError(f"Could not read {path}: {error.strerror}. {remedy}") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not complete JSON in UTF-8 ({error}). {remedy}") from error
    if not isinstance(document, dict) or document.get("format") != f"course-{kind}":
        raise ConfigError(f"{path} is not a {kind}. {remedy}")
    if document.get("version") not in range(oldest or version, version + 1):
        found = document.get("version")
        advice = (
            "Update the course." if isinstance(found, int) and found > version else "Mend its version field."
        )
        raise ConfigError(
            f"{path} is a {kind} of version {found!r}, and this release reads {version}. {advice}"
        )
    return document


def write_document(path: Path, kind: str, data: bytes) -> None:
    """Replaces a file of the same kind, and no other."""
    try:
        with path.open("rb") as file:
            is_replaceable = f'"course-{kind}"'.encode() in file.read(200).replace(b"\0", b"")
    except FileNotFoundError:
        is_replaceable = True
    except OSError as error:
        raise _cannot_write(path, error) from error
    if not is_replaceable:
        raise ConfigError(f"{path} exists and is not a {kind}, so it was left alone. Choose another name.")
    write_whole(path, data)


def write_whole(path: Path, data: bytes) -> None:
    """A write that fails leaves the old file as it was."""
    draft = path.with_name(f"{path.name}.{uuid4().hex}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise _cannot_write(path, error) from error


def _cannot_write(path: Path, error: OSError) -> ConfigError:
    return ConfigError(
        f"Could not write {path}: {error.strerror}. Check the path and its folder's permissions."
    )
