"""Who is in the class: a sheet with an `id` column, a Canvas export or a Moodle worksheet."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from grader.errors import GraderError
from grader.lms.sheets import SheetRow, Spreadsheet, read_sheet
from grader.store.ids import ById, composed

System = Literal["canvas", "moodle", "plain"]

_IDS = ("id", "identifier", "studentid", "идентификатор")
_FIRST_NAMES = ("first name", "given name", "имя")
_LAST_NAMES = ("last name", "surname", "фамилия")
_FULL_NAMES = ("name", "full name", "student", "student name")
_RUSSIAN_FULL_NAMES = ("ФИО", "Ф.И.О.", "фамилия имя отчество", "полное имя", "студент", "имя")
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_QUALIFIED = re.compile(r"(.+)[(（](\D+)[)）]")


@dataclass(frozen=True)
class ClassSheet:
    """A sheet with each student's row, under the id that `grader import` gives them."""

    sheet: Spreadsheet
    system: System
    rows: ById[SheetRow]
    id_column: int

    @cached_property
    def names(self) -> ById[str]:
        """Each student's name, in the order of the file. One that the file lacks is empty."""
        columns = _name_columns(self)
        return ById(
            (student, " ".join(word for at in columns for word in row.cells[at].split()))
            for student, row in self.rows.items()
        )


def read_class_sheet(path: Path, encoding: str | None = None) -> ClassSheet:
    sheet = read_sheet(path, is_header=_is_header, encoding=encoding)
    if sheet is None or (system := _system(sheet)) is None:
        raise GraderError(
            f"{path} has no column headed id. Add that heading, or use Canvas's gradebook export "
            "or the assignment's grading worksheet from Moodle. Moodle's list of participants "
            "does not serve, because it lacks the ids that Moodle gives to downloaded submissions."
        )
    column = sheet.column(*_IDS) or 0
    if sheet.header.labels.count(sheet.header.labels[column]) > 1:
        raise sheet.error(sheet.header, "two columns are headed as the id. Rename one.")
    rows: ById[SheetRow] = ById()
    lines: dict[str, int] = {}
    for row in sheet.rows:
        if system == "canvas" and _describes_columns(row, column):
            continue
        student = _student_id(row.cells[column], system)
        if problem := _misread(student, system) or unfit(student):
            raise sheet.error(row, f"the id {student!r} {problem}. Correct it or remove the row.")
        if not any(map(str.isalnum, student)):
            raise sheet.error(row, f"the id {student!r} has no letter or digit. Remove the row.")
        # Ids that differ in case only would share a folder on macOS and Windows.
        if (first := lines.setdefault(student.casefold(), row.line)) != row.line:
            raise sheet.error(row, f"the id {student!r} is on line {first} too. Remove one row.")
        rows[student] = row
    if not rows:
        raise GraderError(f"{path} lists no students. Add a row for each below the header.")
    return ClassSheet(sheet, system, rows, column)


def unfit(student: str) -> str | None:
    """Why an id cannot name a folder, or None if it can."""
    if not student:
        return "is empty"
    if student.startswith(".") or "/" in student or "\\" in student:
        return "cannot name a folder, as it starts with a dot or holds a slash"
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in student):
        return "cannot name a folder, as it holds a line break or another control character"
    return "is too long to name a folder" if len(student.encode()) > 200 else None


def moodle_grade_columns(header: SheetRow) -> list[int]:
    """Columns that another heading cites in brackets.

    "Last modified (grade)" cites "Grade" in German, French and Spanish too, which saves a table
    of Moodle's translations.
    """
    cited = {match[2] for match in map(_QUALIFIED.fullmatch, header.labels) if match}
    return [at for at, heading in enumerate(header.labels) if heading in cited]


def _is_header(row: SheetRow) -> bool:
    return any(heading in _IDS for heading in row.labels) or _is_moodle_header(row)


def _is_moodle_header(row: SheetRow) -> bool:
    """Whether it has "Last modified (grade)" beside "Grade" or "Last modified (submission)"."""
    stems = [match[1] for match in map(_QUALIFIED.fullmatch, row.labels) if match]
    return bool(moodle_grade_columns(row)) or len(set(stems)) < len(stems)


def _system(sheet: Spreadsheet) -> System | None:
    headings = set(sheet.header.labels)
    has_points = any("pointspossible" in row.labels for row in sheet.rows[:3])
    if "id" in headings and (has_points or headings & {"sisuserid", "sisloginid"}):
        return "canvas"
    column = sheet.column(*_IDS)
    # "Teilnehmer/in42" is Moodle's 42, but "s042" is an id as it stands.
    ids = (_PARTICIPANT.fullmatch(row.cells[column or 0].strip()) for row in sheet.rows)
    worded = any(found and (len(found[1]) >= 8 or not found[1].isascii()) for found in ids)
    if worded and ("identifier" in headings or _is_moodle_header(sheet.header)):
        return "moodle"
    return None if column is None else "plain"


def _describes_columns(row: SheetRow, column: int) -> bool:
    """Canvas's rows for Points Possible and for the posting policy."""
    return not row.labels[column] and (
        "pointspossible" in row.labels or not any(row.labels[:column])
    )


def _student_id(cell: str, system: System) -> str:
    text = composed(cell.strip())
    if system == "moodle" and (participant := _PARTICIPANT.fullmatch(text)):
        return participant[2]
    kept_as_text = re.fullmatch(r'="(.*)"', text)  # how exports guard leading zeros from Excel
    return kept_as_text[1] if kept_as_text else text


def _misread(student: str, system: System) -> str | None:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", student):
        return "is a long number that a spreadsheet has rounded"
    if system != "plain" and student and not student.isdecimal():
        return f"is not one that {system.title()} gives"
    return None


def _name_columns(listed: ClassSheet) -> list[int]:
    sheet = listed.sheet
    first, last = sheet.column(*_FIRST_NAMES), sheet.column(*_LAST_NAMES)
    if first is not None and last is not None:
        return [at for at in (first, sheet.column("отчество"), last) if at is not None]
    if (whole := sheet.column(*_FULL_NAMES, *_RUSSIAN_FULL_NAMES)) is not None:
        return [whole]
    if listed.system == "moodle" and len(sheet.header.cells) > 1:
        # Under blind marking the second column is the status, which repeats.
        distinct = {row.cells[1] for row in sheet.rows}
        if sheet.column("status") != 1 and 2 * len(distinct) > len(sheet.rows):
            return [1]
    return [] if last is None else [last]
