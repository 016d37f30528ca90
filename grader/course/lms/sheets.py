"""Reading text and CSV files as people and spreadsheets save them, and writing a sheet back."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from grader.errors import GraderError
from grader.spreadsheet import csv_text

MAX_TEXT_MB = 32

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .ods and .numbers; .xls
# A roster has too few letters to choose among more: Müller passes for Baltic, Иванов for Japanese.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def labels(self) -> list[str]:
        return [label(cell) for cell in self.cells]


@dataclass(frozen=True)
class Sheet:
    """The header and the rows below it that are not blank, all of one width and all text."""

    path: Path
    header: Row
    rows: list[Row]

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` that heads a column."""
        labels = self.header.labels
        return next((labels.index(label(name)) for name in names if label(name) in labels), None)

    def error(self, row: Row, problem: str) -> GraderError:
        return GraderError(f"{self.path}, line {row.line}: {problem}")

    def to_bytes(self) -> bytes:
        """UTF-8 with commas and the header first: the one form that Canvas and Moodle both read."""
        header = [cell.strip() for cell in self.header.cells]
        return csv_text([header, *(row.cells for row in self.rows)]).encode()


def label(heading: str) -> str:
    """A heading without the case, spaces and underscores in which people differ."""
    return re.sub(r"[\s_\ufeff]+", "", heading).casefold()


def read_text(path: Path) -> str:
    """The file's text, whichever encoding it was saved in."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_MB * 2**20 + 1)
    except OSError as error:
        raise GraderError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_TEXT_MB * 2**20:
        raise GraderError(f"{path} is over the limit of {MAX_TEXT_MB} MB. Check that it is meant.")
    if data.startswith(_WORKBOOKS):
        raise GraderError(f'{path} is a workbook or a zip. Save the sheet as "CSV UTF-8".')
    if b"\0" not in data:  # UTF-16 without a byte-order mark can be valid UTF-8 too
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise GraderError(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(match)


def read_sheet(path: Path, *, is_header: Callable[[Row], bool]) -> Sheet | None:
    """The table in a CSV file, or None if no row near the top passes `is_header`.

    The header decides the separator, so that title rows and `sep=` lines need no rule of their own.
    """
    text = read_text(path)
    found = [
        (row, separator)
        for separator in _SEPARATORS
        for row in _top(text, separator)
        if is_header(row)
    ]
    if not found:
        return None
    header, separator = max(found, key=lambda pair: _width(pair[0]))
    sheet = Sheet(path, Row(header.line, header.cells[: _width(header)]), [])
    try:
        rows = [row for row in _rows(text, separator) if row.line > header.line]
    except csv.Error as error:
        raise GraderError(f"{path}, {error}. Look there for a quote that is not closed.") from error
    # A spreadsheet pads the header too, so a cell beyond its end means a row has slipped.
    if slipped := next((row for row in rows if _width(row) > len(header.cells)), None):
        raise sheet.error(
            slipped, f"more cells than headings. Quote text that holds {separator!r}."
        )
    width = max(map(_width, [header, *rows]))
    header, *rows = (Row(row.line, (row.cells + [""] * width)[:width]) for row in [header, *rows])
    return Sheet(path, header, rows)


def _top(text: str, separator: str) -> Iterator[Row]:
    with suppress(csv.Error):  # the wrong separator makes nonsense of the quotes
        yield from islice(_rows(text, separator, strict=False), _HEADER_WITHIN)


def _rows(text: str, separator: str, *, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _width(row: Row) -> int:
    return max(place for place, cell in enumerate(row.cells, 1) if cell.strip())
