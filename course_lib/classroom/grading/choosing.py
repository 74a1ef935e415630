"""Finding the one notebook to mark among a student's files, or saying why there is none."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from course_lib.classroom import notebooks
from course_lib.classroom.catalogue import Lab, all_labs
from course_lib.classroom.grading.archives import Entry, in_zip, open_zip
from course_lib.classroom.grading.side_files import with_files
from course_lib.classroom.grading.submissions import CANVAS, MOODLE
from course_lib.classroom.marking import Unmarkable
from course_lib.classroom.notebooks import Notebook
from course_lib.errors import ConfigError

MAX_ZIP, MAX_READ, MAX_FILES, MAX_DEPTH = 200_000_000, 500_000_000, 5000, 3
SPARE_COPIES = (("labs", "backups"), ("updates", "labs"))  # Made by `course reset` and `course init`.
JSON_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*\{")


def choose(files: list[Entry], lab: Lab) -> tuple[str, Notebook]:
    """The notebook's name, and the notebook with the small files that were handed in beside it."""
    with ExitStack() as archives:
        search = _Search(lab, archives)
        search.look_through(files, 0)
        return _found(search, lab)


def _found(search: "_Search", lab: Lab) -> tuple[str, Notebook]:
    if len(search.ours) > 1:
        raise Unmarkable(
            f"There are several candidate notebooks for lab {lab.number}: {_listed(search.ours)}. Keep only one."
        )
    if search.notebook and search.damaged:
        raise Unmarkable(f"There are several candidate notebooks: {search.ours[0]}, but {search.damaged[0]}")
    if search.notebook:
        return search.ours[0], with_files(search.notebook, _beside(search.place, search.seen))
    if causes := [*search.damaged, *search.unsuitable]:
        raise Unmarkable(" ".join(causes[:3]))
    if not search.others:
        raise Unmarkable("Nothing was handed in: the folder or zip file is empty.")
    if all(re.search(r"onlinetext|_(?:text|link)\.html$", name) for name in search.others):
        raise Unmarkable(
            "There is no notebook, only online text or a link. The .ipynb file itself is needed."
        )
    raise Unmarkable(
        f"There is no notebook, only {_listed(search.others)}. The .ipynb file itself is needed, alone or in "
        "a .zip, and not an export to PDF, HTML or Python."
    )


@dataclass
class _Search:
    lab: Lab
    archives: ExitStack  # Zips stay open until the notebook's own files have been read.
    notebook: Notebook | None = None
    place: tuple[str, ...] = ()
    seen: list[Entry] = field(default_factory=list)
    ours: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)  # Any of these may be the real answer.
    unsuitable: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    files: int = 0
    size: int = 0

    def look_through(self, entries: Iterable[Entry], depth: int) -> None:
        for entry in entries:
            self.files += 1
            if self.files > MAX_FILES:
                raise Unmarkable(f"There are over {MAX_FILES:,} files. Hand in only the notebook.")
            try:
                self.look_at(entry, depth)
            except Unmarkable:
                raise
            except ConfigError as error:
                may_be_it = entry.size and entry.name.lower().endswith((".ipynb", ".zip"))
                (self.damaged if may_be_it else self.unsuitable).append(str(error))

    def look_at(self, entry: Entry, depth: int) -> None:
        if not entry.read or tuple(entry.parts[-3:-1]) in SPARE_COPIES:
            return
        self.seen.append(entry)
        name, start = entry.name.lower(), entry.read(200)
        if name.endswith(".zip") or (name.endswith(".ipynb") and start.startswith(b"PK\3\4")):
            if depth == MAX_DEPTH:
                raise ConfigError(f"{entry.name} is inside {MAX_DEPTH} other zip files, which is too many.")
            archive = self.archives.enter_context(open_zip(self.content(entry, MAX_ZIP), entry.name))
            inner = (replace(each, parts=(*entry.parts, *each.parts)) for each in in_zip(archive))
            self.look_through(inner, depth + 1)
        elif name.endswith((".ipynb", ".ipynb.txt", ".ipynb.json")) or JSON_START.match(start):
            self.consider(entry, notebooks.parse(self.content(entry, notebooks.MAX_BYTES), entry.name))
        else:
            self.others.append(entry.name)

    def content(self, entry: Entry, limit: int) -> bytes:
        if entry.size > limit:
            raise ConfigError(
                f"{entry.name} is over {limit // 10**6} MB. Clear the outputs and save it again."
            )
        self.size += entry.size
        if self.size > MAX_READ:
            raise Unmarkable(f"The files come to over {MAX_READ // 10**6} MB. Hand in only the notebook.")
        return entry.read(entry.size + 1) if entry.read else b""

    def consider(self, entry: Entry, notebook: Notebook) -> None:
        if cause := _why_not(notebook, self.lab):
            self.unsuitable.append(f"{entry.name} {cause}")
        else:
            self.ours.append(entry.name)
            self.notebook, self.place = notebook, entry.parts


def _beside(notebook: tuple[str, ...], entries: list[Entry]) -> list[Entry]:
    """The files in and under the notebook's folder, by the paths that the student's code knows."""
    depth = len(notebook) - 1
    near = [replace(e, parts=e.parts[depth:]) for e in entries if e.parts[:-1][:depth] == notebook[:depth]]
    if not (platform := next((form for form in (MOODLE, CANVAS) if form.fullmatch(notebook[-1])), None)):
        return near
    # Loose in a download, each name has the student's in front. Canvas adds -1 to one that it has seen before.
    near = [replace(e, parts=(platform.sub(r"\g<rest>", e.parts[0]), *e.parts[1:])) for e in near]
    again = (replace(e, parts=(re.sub(r"-\d{1,2}(?=\.\w+$)", "", e.name),)) for e in near)
    return [*{entry.name: entry for entry in (*again, *near)}.values()]


def _why_not(notebook: Notebook, lab: Lab) -> str | None:
    """By the answers it defines, since editors drop metadata and people copy one lab to start another."""
    count, stamp = lab.answers_in(notebook), notebook.stamp
    if "checksum" in stamp and "lab" not in stamp and not re.search(r"\bcheck\(", "\n".join(notebook.code)):
        return None if count == len(lab.points) else f"is a chapter, not lab {lab.number}."
    if 2 * count > len(lab.points):
        return None
    likeliest = max(all_labs(lab.folder), key=lambda other: other.answers_in(notebook))
    if likeliest.answers_in(notebook) > max(count, stamp.get("lab") == lab.number):
        return f"is another lab: it looks like lab {likeliest.number}, not lab {lab.number}."
    return None if count or stamp.get("lab") == lab.number else f"has none of lab {lab.number}'s answers."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
