"""The small files that lie beside a notebook, which its answers may read or import."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from course_lib.classroom.grading.archives import JUNK, Entry, read_file
from course_lib.classroom.notebooks import Notebook
from course_lib.errors import ConfigError

MAX_FILE, MAX_TOTAL, MAX_FILES, MAX_LISTED = 1_000_000, 5_000_000, 100, 2000


def with_files(notebook: Notebook, entries: Iterable[Entry]) -> Notebook:
    """The entries' paths start from the notebook's folder. Those that its code names go first."""
    files: dict[str, bytes] = {}
    code, room = "\n".join(notebook.code), MAX_TOTAL
    for entry in sorted(entries, key=lambda entry: (Path(entry.name).stem not in code, entry.name)):
        fits = entry.size <= min(MAX_FILE, room) and len(files) < MAX_FILES
        if entry.read and fits and not entry.name.lower().endswith(".ipynb"):
            with suppress(ConfigError):  # An answer that needs it will say so.
                files[entry.name] = entry.read(entry.size)
                room -= entry.size
    return replace(notebook, files=files)


def beside(path: Path) -> Iterator[Entry]:
    """On disk, up to two folders down."""
    with suppress(OSError):
        for file in islice(chain(*map(path.parent.glob, ("*", "*/*", "*/*/*"))), MAX_LISTED):
            parts = file.relative_to(path.parent).parts
            if not any(map(JUNK.fullmatch, parts)) and file.is_file() and not file.is_symlink():
                yield Entry(parts, file.stat().st_size, partial(read_file, file))


def lay_out(notebook: Notebook, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, data in notebook.files.items():
        with suppress(OSError, ValueError):  # A name that this system cannot have.
            if (path := folder / name).resolve().is_relative_to(folder.resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
