"""The files in a folder or a zip, under readable names. Nothing is ever unpacked to disk."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from course_lib.errors import ConfigError

MAX_DOWNLOAD, MAX_ENTRIES = 10_000_000_000, 200_000
JUNK = re.compile(
    r"(?i)\.(?![^_].*_assignsubmission_).*"  # Hidden files, but not a Moodle team such as ".NET".
    r"|__MACOSX|__pycache__|site-packages|node_modules|Thumbs\.db|desktop\.ini|~\$.*|.*~"
)
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, OverflowError)


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int = 0
    read: Callable[[int], bytes] | None = None  # Up to so many bytes. A folder has none.

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def in_folder(folder: Path, leave_out: Collection[Path] = ()) -> list[Entry]:
    entries: list[Entry] = []

    def visit(place: Path, above: tuple[str, ...]) -> None:
        for path in sorted(place.iterdir()):
            if JUNK.fullmatch(path.name) or path in leave_out:
                continue
            if len(entries) == MAX_ENTRIES:
                raise ConfigError(f"{folder} holds over {MAX_ENTRIES:,} files. Give only the submissions.")
            parts = (*above, _decoded(os.fsencode(path.name)))
            # A link inside a student's folder could point at anyone's work.
            is_followed = not (above and path.is_symlink())
            if is_followed and os.path.isdir(path):
                entries.append(Entry(parts))
                with suppress(OSError, RecursionError):
                    visit(path, parts)
            elif is_followed and os.path.isfile(path):
                entries.append(Entry(parts, path.stat().st_size, partial(read_file, path)))
            else:
                entries.append(Entry(parts, 0, partial(_refuse, path.name)))

    try:
        visit(folder.resolve(), ())
    except OSError as error:
        raise ConfigError(f"Could not read {folder}: {error.strerror}. Check its permissions.") from error
    return entries


def open_zip(source: Path | bytes, name: str) -> zipfile.ZipFile:
    if isinstance(source, Path) and source.stat().st_size > MAX_DOWNLOAD:
        raise ConfigError(f"{name} is over {MAX_DOWNLOAD // 10**9} GB. Download the class in parts.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except DAMAGED as error:
        raise ConfigError(f"{name} is not a zip file, or is cut off or damaged. Get it again.") from error
    if len(archive.infolist()) > MAX_ENTRIES:
        archive.close()
        raise ConfigError(f"{name} holds over {MAX_ENTRIES:,} files. Zip only the notebooks.")
    return archive


def in_zip(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for info in archive.infolist():
        name = info.filename if info.flag_bits & 0x800 else _decoded(_as_stored(info.filename))
        name = unicodedata.normalize("NFC", name).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part.strip(". "))
        if parts and not any(map(JUNK.fullmatch, parts)):
            yield Entry(parts, info.file_size, None if name.endswith("/") else partial(_unzip, archive, info))


def _as_stored(name: str) -> bytes:
    try:
        return name.encode("cp437")
    except UnicodeEncodeError:  # Newer Pythons find the Unicode name that some tools store beside it.
        return name.encode()


def _decoded(name: bytes) -> str:
    """A zip does not say which code page its names are in. The right one gives Latin letters."""
    with suppress(UnicodeDecodeError):
        return unicodedata.normalize("NFC", name.decode())

    def oddness(text: str) -> int:
        signs = sum(not c.isascii() and not unicodedata.name(c, "").startswith("LATIN") for c in text)
        return signs + sum(c.isupper() and not c.isascii() for c in re.findall(r"(?<=\w)\w", text))

    return min((name.decode(page, "replace") for page in ("cp437", "cp1252", "cp850")), key=oddness)


def _refuse(name: str, size: int) -> bytes:
    raise ConfigError(f"{name} is a link or a device, not a file.")


def read_file(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise ConfigError(f"Could not read {path.name}: {error.strerror}.") from error


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo, size: int) -> bytes:
    if info.flag_bits & 1:
        raise ConfigError(f"{info.filename} is locked with a password.")
    # Python unpacks the other methods with no limit on size.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ConfigError(f"{info.filename} is compressed in an unusual way. Unpack it, and grade it again.")
    try:
        with archive.open(info) as file:
            return file.read(size)
    except DAMAGED as error:
        raise ConfigError(f"{info.filename} is damaged inside its zip file.") from error
