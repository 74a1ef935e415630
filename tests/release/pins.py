"""Reading and writing pins. Each release has a folder, which scripts/pin_release.py makes and nobody edits."""

import io
import json
import sqlite3
from contextlib import closing, redirect_stdout
from pathlib import Path

from course_lib.cli import main

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/names.json"))


def read_json(path):
    return json.loads(path.read_bytes())


def each_pin(file):
    """(release, key, pin) for every entry of that file, in every release."""
    return [(release.name, *entry) for release in RELEASES for entry in read_json(release / file).items()]


def write_entries(path, entries):
    """One entry to a line, so that a search for a name shows its whole pin."""
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in entries.items()]
    path.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def files_in(folder):
    """Folders are pinned as {name: text}. So git leaves line endings alone, and no tool finds their notebooks."""
    paths = sorted(
        path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".png", ".pyc")
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def dump(database, path):
    with closing(sqlite3.connect(database)) as connection:
        path.write_bytes("".join(f"{line}\n" for line in connection.iterdump()).encode())


def restore(path, database):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(path.read_text(encoding="utf-8"))
    return str(database)


def notebook_of(code):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in code]})


def course(*arguments, status=0):
    """Run the command, and return what it printed."""
    with redirect_stdout(io.StringIO()) as printed:
        ending = main([*map(str, arguments)])
    assert ending == status, printed.getvalue()
    return printed.getvalue()


def losses(before, now, where=""):
    """Where a JSON value differs from an earlier one, except by having more keys."""
    if isinstance(before, dict) and isinstance(now, dict):
        gone = [f"{where}.{key} is gone" for key in before if key not in now]
        return gone + [
            x for key in before if key in now for x in losses(before[key], now[key], f"{where}.{key}")
        ]
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        return [x for n, old in enumerate(before) for x in losses(old, now[n], f"{where}[{n}]")]
    return [] if before == now else [f"{where} was {before!r}, and is {now!r}"]


def shape(value):
    """A JSON value's keys and types. A list goes by its first item."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [*map(shape, value[:1])] if isinstance(value, list) else type(value).__name__
