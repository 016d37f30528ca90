"""Reading a table from a CSV file or a workbook, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path

from grader.errors import GraderError
from grader.store.ids import composed
from grader.store.text import decode, read_bytes

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: list[str]

    @property
    def labels(self) -> list[str]:
        return [label(cell) for cell in self.cells]


@dataclass(frozen=True)
class Spreadsheet:
    """The header and the rows below it that are not blank, all of one width and all text."""

    path: Path
    header: SheetRow
    rows: list[SheetRow]
    assumed_encoding: str | None = None

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` that heads a column."""
        labels = self.header.labels
        return next((labels.index(label(name)) for name in names if label(name) in labels), None)

    def error(self, row: SheetRow, problem: str) -> GraderError:
        return GraderError(f"{self.path}, line {row.line}: {problem}")

    @property
    def notices(self) -> list[str]:
        """What a person must check in how the file was read."""
        if not self.assumed_encoding:
            return []
        cells = (cell.strip() for row in [*self.rows, self.header] for cell in row.cells)
        samples = list(dict.fromkeys(cell[:60] for cell in cells if not cell.isascii()))[:3]
        return [
            f"{self.path} is not UTF-8, and was read as {self.assumed_encoding}: "
            f'{", ".join(map(repr, samples))}. If that is garbled, save it as "CSV UTF-8", or name '
            'its encoding at the top of course.toml, as in encoding = "cp1250".'
        ]


def label(heading: str) -> str:
    """A heading without the case, spaces and underscores in which people differ."""
    return re.sub(r"[\s_\ufeff]+", "", composed(heading)).casefold()


def read_sheet(
    path: Path, *, is_header: Callable[[SheetRow], bool], encoding: str | None = None
) -> Spreadsheet | None:
    """The table in the file, or None if no row near the top passes `is_header`."""
    data = read_bytes(path)
    if data.startswith(_WORKBOOKS):
        rows, assumed = _workbook_table(data, path, is_header), None
    else:
        text = decode(data, path, encoding)
        rows, assumed = _csv_table(text.content, path, is_header), text.assumed
    if not rows:
        return None
    width = max(map(_width, rows))
    header, *below = (SheetRow(row.line, (row.cells + [""] * width)[:width]) for row in rows)
    return Spreadsheet(path, header, below, assumed)


def _workbook_table(
    data: bytes, path: Path, is_header: Callable[[SheetRow], bool]
) -> list[SheetRow]:
    """The header and the rows below it, from the one visible tab that has such a header."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tabs = {
            tab.name: book.get_sheet_by_name(tab.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for tab in book.sheets_metadata
            if tab.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise GraderError(
            f'{path} cannot be read as a workbook ({error}). Save it as .xlsx, .ods or "CSV UTF-8".'
        ) from error
    tables = {}
    for name, values in tabs.items():
        rows = [
            SheetRow(line, list(map(_cell_text, cells))) for line, cells in enumerate(values, 1)
        ]
        rows = [row for row in rows if any(cell.strip() for cell in row.cells)]
        if headers := list(filter(is_header, rows[:_HEADER_WITHIN])):
            tables[name] = rows[rows.index(max(headers, key=_width)) :]
    if len(tables) > 1:
        raise GraderError(
            f"{path} lists students on several tabs: {', '.join(tables)}. Hide all but one."
        )
    return next(iter(tables.values()), [])


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15G}"  # a spreadsheet keeps 15 digits, and shows 501.0 as 501
    if isinstance(value, date) and not isinstance(value, datetime):
        return str(datetime.combine(value, time.min))  # calamine drops a time of 00:00
    return str(value)


def _csv_table(text: str, path: Path, is_header: Callable[[SheetRow], bool]) -> list[SheetRow]:
    """The separator is the one that gives the widest header. Lines above that are skipped."""
    # One cell of Moodle's "Online text" can hold a whole notebook.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    found = [
        (row, separator)
        for separator in _SEPARATORS
        for row in _top(text, separator)
        if is_header(row)
    ]
    if not found:
        return []
    header, separator = max(found, key=lambda pair: _width(pair[0]))
    try:
        rows = [row for row in _rows(text, separator) if row.line > header.line]
    except csv.Error as error:
        raise GraderError(f"{path}, {error}. Look there for a quote that is not closed.") from error
    # Spreadsheets write rows of one width, so a longer row has an unquoted separator.
    if slipped := next((row for row in rows if _width(row) > len(header.cells)), None):
        raise GraderError(
            f"{path}, line {slipped.line}: more cells than headings. "
            f"Quote text that holds {separator!r}."
        )
    return [header, *rows]


def _top(text: str, separator: str) -> Iterator[SheetRow]:
    with suppress(csv.Error):  # the wrong separator makes nonsense of the quotes
        yield from islice(_rows(text, separator, strict=False), _HEADER_WITHIN)


def _rows(text: str, separator: str, *, strict: bool = True) -> Iterator[SheetRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield SheetRow(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _width(row: SheetRow) -> int:
    return max(place for place, cell in enumerate(row.cells, 1) if cell.strip())
