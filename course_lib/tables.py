"""CSV as spreadsheets save it, and a changed copy saved in the same way."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path

from course_lib.decoding import Decoded, decode
from course_lib.errors import ConfigError
from course_lib.files import write_whole

MAX_BYTES, MAX_ROWS = 10_000_000, 200_000
SAMPLE = 200  # The rows that the separator and the quoting are worked out from.
SEPARATORS = "\t;,|"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .ods and .numbers are zip files; the other is .xls.
NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
# The cells that each style quotes, besides those that need it.
QUOTING: dict[str, Callable[[str], bool]] = {
    "minimal": lambda cell: False,
    "all": lambda cell: True,
    "filled": bool,
    "text": lambda cell: bool(cell) and not NUMBER.fullmatch(cell),
    "spaced": lambda cell: " " in cell,
}


@dataclass(frozen=True)
class Style:
    """How a file was saved."""

    encoding: str = "utf-8"
    bom: bool = False
    separator: str = ","
    line_ending: str = "\r\n"
    sep_line: str = ""  # Excel's "sep=;", as it was written.
    quoting: str = "minimal"  # A key of QUOTING.
    ends_with_newline: bool = True


@dataclass(frozen=True)
class Table:
    """`rows` is every row as it was saved: titles, the header, blank rows, padding and all."""

    path: Path
    style: Style
    rows: list[list[str]] = field(repr=False)
    lines: list[int] = field(repr=False)  # The line on which each row starts, for messages.
    _as_saved: dict[tuple[str, ...], str] = field(repr=False)

    def filled(self) -> Iterator[tuple[int, list[str]]]:
        """The index and trimmed cells of each row that is not blank, without its trailing empty cells."""
        for index, row in enumerate(self.rows):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield index, cells

    def cell(self, row: int | None, column: int | None) -> str:
        """The trimmed cell, or "" if there is no such row or column."""
        cells = [] if row is None else self.rows[row]
        return cells[column].strip() if column is not None and column < len(cells) else ""

    def column(self, header: int, *names: str) -> int | None:
        """Where row `header` has the first of `names` that it has at all, however cased, spaced or padded."""
        titles = [*map(_plain, self.rows[header])]
        for name in filter(None, map(_plain, names)):
            if titles.count(name) > 1:
                raise ConfigError(
                    f"{self.path}, line {self.lines[header]}: two columns are named {name!r}. Rename one."
                )
            if name in titles:
                return titles.index(name)
        return None

    def save_copy(self, path: str | PathLike[str], rows: Iterable[Sequence[str]]) -> None:
        """Saves `rows` in this table's style. A row that has not changed keeps its own quotes too."""
        records = [self._as_saved.get(tuple(row)) or _record(row, self.style) for row in rows]
        _write(Path(path), records, self.style)


def read_table(path: str | PathLike[str]) -> Table:
    path = Path(path)
    text, encoding, bom = _read(path)
    declared = re.match(r'(?i)("?sep=([^"\r\n])"?[\t;, ]*)(?:\r\n?|\n|$)', text)
    lines = io.StringIO(text[declared.end() if declared else 0 :], newline="").readlines()
    separator = declared[2] if declared else max(SEPARATORS, key=lambda mark: _fit(lines, mark))
    rows, starts, records = _parse(path, lines, separator, first_line=2 if declared else 1)
    if not any(cell.strip() for row in rows for cell in row):
        raise ConfigError(f"{path} is empty. Give a CSV file with a header row.")
    bare = [record.rstrip("\r\n") for record in records]
    endings = Counter(record[len(start) :] for record, start in zip(records, bare, strict=True))
    del endings[""]

    def reproduced(quoting: str) -> int:
        style = Style(separator=separator, quoting=quoting)
        return sum(_record(row, style) == saved for row, saved in zip(rows[:SAMPLE], bare, strict=False))

    style = Style(
        encoding,
        bom,
        separator,
        line_ending=max(endings, key=endings.__getitem__, default=Style.line_ending),
        sep_line=declared[1] if declared else "",
        quoting=max(QUOTING, key=reproduced),
        ends_with_newline=text.endswith(("\r", "\n")),
    )
    return Table(path, style, rows, starts, dict(zip(map(tuple, rows), bare, strict=True)))


def write_table(path: str | PathLike[str], rows: Iterable[Sequence[str]], style: Style | None = None) -> None:
    """Replaces the file. Cells are written as given: pass other people's text through `as_text_cell`."""
    style = style or Style()
    _write(Path(path), [_record(row, style) for row in rows], style)


def as_text_cell(value: object) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula. A number stays a number."""
    text = "" if value is None else str(value)
    is_formula = re.match(r"[\t\r\n]|\s*[=+\-@＝＋－＠]", text) and not NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[_\-\ufeff\u200b]", " ", title).casefold().split())


def _read(path: Path) -> Decoded:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Could not read {path}: {error.strerror}. Give the path of a CSV file.") from error
    remedy = 'In your spreadsheet, save it as "CSV UTF-8".'
    if data.startswith(WORKBOOKS):
        raise ConfigError(f"{path} is a workbook, such as .xlsx, or a zip file, and not CSV. {remedy}")
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a table. Use fewer rows.")
    if (decoded := decode(data)) is None:
        raise ConfigError(f"{path} is not text in an encoding that can be read. {remedy}")
    return decoded


def _fit(lines: list[str], separator: str) -> tuple[int, ...]:
    """The true separator leaves the fewest rows whole, and splits the rest alike. Prose misleads csv.Sniffer."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for row in islice(filter(None, csv.reader(lines, delimiter=separator)), SAMPLE):
            widths[len(row)] += 1
    whole = widths.pop(1, 0)
    uneven = widths.total() - max(widths.values(), default=0)
    # With a single column nothing splits, and the comma is the usual choice.
    return bool(widths), -whole, -uneven, not widths and separator == ","


def _parse(
    path: Path, lines: list[str], separator: str, first_line: int
) -> tuple[list[list[str]], list[int], list[str]]:
    """Each row's cells, first line and text."""
    rows: list[list[str]] = []
    starts, records, done = [], [], 0
    # Strict, or one stray quote would silently swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, strict=True)
    try:
        for row in reader:
            if len(rows) == MAX_ROWS:
                raise ConfigError(f"{path} has over {MAX_ROWS:,} rows, the limit for a table. Use fewer.")
            rows.append(row)
            starts.append(first_line + done)
            records.append("".join(lines[done : reader.line_num]))
            done = reader.line_num
    except csv.Error as error:
        raise ConfigError(
            f"{path}, line {first_line + done}: a quote is not closed where its cell ends, or a cell is over "
            f'{csv.field_size_limit():,} characters. Put the whole cell in quotes, and write a " inside it as "".'
        ) from error
    return rows, starts, records


def _record(row: Sequence[str], style: Style) -> str:
    def written(cell: str) -> str:
        needs_quotes = any(mark in cell for mark in (style.separator, '"', "\r", "\n"))
        return '"' + cell.replace('"', '""') + '"' if needs_quotes or QUOTING[style.quoting](cell) else cell

    # One empty cell, unquoted, would read back as a blank line.
    return style.separator.join(map(written, row)) or '""' * len(row)


def _write(path: Path, records: list[str], style: Style) -> None:
    lines = [style.sep_line, *records] if style.sep_line else records
    text = "\ufeff" * style.bom + style.line_ending.join(lines) + style.line_ending * style.ends_with_newline
    try:
        data = text.encode(style.encoding)
    except UnicodeEncodeError as error:
        raise ConfigError(
            f"{path} was not written: its encoding, {style.encoding}, has no {text[error.start]!a}. "
            'Save the original as "CSV UTF-8", and try again.'
        ) from error
    write_whole(path, data)
