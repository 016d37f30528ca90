"""Marks for an LMS: a plain CSV, or the instructor's own sheet with one column filled in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import GraderError
from grader.judge.results import AdjustedResult
from grader.lms import worksheet
from grader.lms.layouts import DEFAULT_TEAM
from grader.lms.origins import Origin, load_origins
from grader.lms.owners import Owners, find_owners
from grader.lms.roster import ClassSheet, moodle_grade_columns, read_class_sheet
from grader.lms.sheets import SheetRow, Spreadsheet, label
from grader.spreadsheet import as_text, csv_text
from grader.store.folder import Course

# Canvas knows these only in this spelling and order.
_CANVAS_IDENTITY = (
    "Student",
    "LastName",
    "FirstName",
    "ID",
    "SIS User ID",
    "SIS Login ID",
    "Integration ID",
    "Root Account",
    "Section",
)
_TICK = (
    "Moodle skips a mark whose grade or feedback changed after the sheet was downloaded. Download "
    'it again, or tick "Allow updating records that have been modified more recently in Moodle '
    'than in the spreadsheet".'
)
_CANVAS_ASSIGNMENT = re.compile(r"(.+)\(\d+\)")
_NUMBER = re.compile(r"(?P<whole>\d+|\d{1,3}(?:[., ]\d{3})+)(?:[.,](?P<part>\d+))?")


@dataclass(frozen=True)
class Exported:
    """`blank` gives the reason for each student whose mark is not final.

    `for_moodle` has the submissions whose feedback Moodle would give to the right people.
    """

    content: bytes
    blank: dict[str, str]
    notices: list[str]
    for_moodle: list[str] = field(default_factory=list)


def check_output(output: Path, into: Path | None) -> None:
    """Refuse a name that promises another format than CSV, or that is the instructor's sheet."""
    if output.suffix.lower() not in (".csv", ".txt", ""):
        raise GraderError(
            f"The marks are written as CSV, so {output} would be misnamed. "
            f"Use --output {output.with_suffix('.csv')}."
        )
    if into and into.exists() and output.exists() and output.samefile(into):
        raise GraderError(
            f"The marks would be written over {into}, which would lose what an upload leaves out. "
            "Name another file with --output."
        )


def export_grades(
    course: Course,
    assignment: str,
    results: Sequence[AdjustedResult],
    *,
    into: Path | None,
    column: str | None = None,
    again: bool = False,
    feedback: bool = False,
) -> Exported:
    """Fill in the Canvas export or Moodle worksheet `into`, or without one make a plain CSV.

    `again` says that marks were exported before, and so may be in the LMS but not in `into`.
    """
    blank = {each.result["student"]: each.waits for each in results if each.waits is not None}
    origins = load_origins(course, assignment)
    listed = read_class_sheet(into, course.settings.encoding) if into else None
    if feedback and not (listed and listed.system == "moodle"):
        raise GraderError("--feedback makes a zip for Moodle. Give its worksheet as --into.")
    if listed is None:
        if column is not None:
            raise GraderError("--column names a column of your own sheet. Give --into as well.")
        return Exported(_plain(results, origins), blank, [])
    at = _grade_column(listed, column, {label(assignment), label(course.title(assignment))})
    submissions = [each.result["student"] for each in results]
    owners = find_owners(listed, submissions, origins)
    notices = listed.sheet.notices + _missing(listed, submissions, owners) + owners.notices
    marks = {x: each for each in results for x in owners.rows.get(each.result["student"], ())}
    if listed.system == "canvas":
        excused = [x for x in marks if label(listed.rows[x].cells[at]) == "ex"]
        notices += _listing("Excused in Canvas, so left as they were", excused)
        marks = {student: each for student, each in marks.items() if student not in excused}
    elif listed.system == "moodle":
        notices += worksheet.draft_notices(listed, owners.rows)
        notices += _ignored_by_moodle(listed, at, marks, again=again)
    notices += _fill(listed, at, marks)
    if not feedback:
        return Exported(_upload(listed, at, marks), blank, notices)
    final = {x: students for x, students in owners.rows.items() if x not in blank}
    # Moodle 4.1 names a team's folder by the team's id. On upload it may take that id for a
    # participant's, and give the feedback to them.
    unsafe = [x for x in final if x == DEFAULT_TEAM or (x in listed.rows and x not in final[x])]
    notices += _listing(
        "Moodle could give these teams' feedback to someone else, so upload it by hand", unsafe
    )
    for_moodle = [submission for submission in final if submission not in unsafe]
    return Exported(_upload(listed, at, marks), blank, notices, for_moodle)


def _plain(results: Sequence[AdjustedResult], origins: Mapping[str, Origin]) -> bytes:
    rows = [["id", "name", "score", "max_score", "late_penalty", "status"]]
    for each in results:
        final = each.waits is None
        # A Moodle team can have the same id as a participant, whose name the gradebook gives.
        origin = origins.get(each.result["student"])
        name = origin.name if origin and origin.system == "moodle" else each.name
        rows.append(
            [
                as_text(each.result["student"]),
                as_text(name),
                _digits(each.total) if final else "",
                _digits(each.max_score),
                _digits(sum(each.penalties.values())) if final else "",
                each.waits or "graded",
            ]
        )
    return csv_text(rows).encode("utf-8-sig")  # Excel garbles names without a byte-order mark


def _grade_column(listed: ClassSheet, column: str | None, titles: set[str]) -> int:
    sheet, labels = listed.sheet, listed.sheet.header.labels
    named = {at: {heading} for at, heading in enumerate(labels) if at != sheet.column("id")}
    if listed.system == "canvas":
        found = {at: _CANVAS_ASSIGNMENT.fullmatch(heading) for at, heading in enumerate(labels)}
        named = {at: {match[0], match[1]} for at, match in found.items() if match}
    elif listed.system == "moodle":
        named.pop(listed.id_column, None)
        titles = {"grade", *(labels[at] for at in moodle_grade_columns(sheet.header))}
    wanted = titles if column is None else {label(column)}
    matches = [at for at, names in named.items() if names & wanted]
    if len(matches) == 1:
        return matches[0]
    candidates = ", ".join(repr(sheet.header.cells[at].strip()) for at in matches or named)
    if not candidates:
        raise GraderError(
            f"{sheet.path} has no column for marks. Create the assignment in the LMS and download "
            "the sheet again."
        )
    raise GraderError(
        f"{sheet.path} has {len(matches) or 'no'} columns for "
        f"{'this assignment' if column is None else repr(column)}. "
        f"Choose one with --column: {candidates}."
    )


def _listing(remark: str, students: Sequence[str]) -> list[str]:
    return [f"{remark}: {', '.join(students)}."] if students else []


def _missing(listed: ClassSheet, submissions: Sequence[str], owners: Owners) -> list[str]:
    path = listed.sheet.path
    unknown = [f"No mark for {x} is exported: {why}." for x, why in owners.unknown.items()]
    if submissions and not owners.rows:
        raise GraderError(
            "\n".join(unknown)
            or f"No id in {path} has a submission: it lists {min(listed.rows)!r}, and the course "
            f"has {min(submissions)!r}. Use the sheet of the assignment whose work you imported."
        )
    absent = set(submissions).difference(owners.rows, owners.unknown)
    idle = set(listed.rows).difference(*owners.rows.values())
    return [
        *unknown,
        *_listing(f"Not in {path}, so not exported", sorted(absent)),
        *_listing(f"In {path} without a submission, so left as they were", sorted(idle)),
    ]


def _ignored_by_moodle(
    listed: ClassSheet, at: int, marks: Mapping[str, AdjustedResult], *, again: bool
) -> list[str]:
    """Say which cells an upload would skip. Call it before they are filled in."""
    rows = {student: listed.rows[student] for student in marks}
    stale = [x for x, row in rows.items() if marks[x].waits and (again or row.cells[at].strip())]
    locked = [student for student, row in rows.items() if worksheet.is_locked(listed, row)]
    regraded = again or any(worksheet.was_graded(listed, row, at) for row in rows.values())
    return [
        *_listing("A blank clears no grade in Moodle, so clear any earlier one there", stale),
        *_listing("Locked in Moodle, which will skip these marks", locked),
        *([_TICK] if regraded else []),
    ]


def _fill(listed: ClassSheet, at: int, marks: Mapping[str, AdjustedResult]) -> list[str]:
    """Write the marks into column `at`, and say whose cell is not simply their total."""
    maximum = _maximum(listed, at)
    removed, capped, scaled_from = [], [], set()
    for student, each in marks.items():
        cells, mark = listed.rows[student].cells, each.total
        if each.waits is not None:
            if cells[at].strip() and listed.system != "moodle":
                removed.append(student)
            cells[at] = ""
            continue
        if maximum and each.max_score and maximum != each.max_score:
            scaled_from.add(each.max_score)
            mark = round(mark * maximum / each.max_score, 2)
        if listed.system == "moodle" and maximum and mark > maximum:
            mark = maximum
            capped.append(student)
        cells[at] = _digits(mark)
    notices = _listing("Not final, so the mark in the sheet was removed", removed)
    notices += _listing("Capped at the maximum, since Moodle ignores a higher mark", capped)
    notices += [f"Marks out of {ours:g} are scaled to {maximum:g}." for ours in sorted(scaled_from)]
    if not maximum:
        notices.append(f"{listed.sheet.path} gives no maximum, so the marks are not scaled.")
    return notices


def _upload(listed: ClassSheet, at: int, marks: Mapping[str, AdjustedResult]) -> bytes:
    """UTF-8 with commas and the header first: the one form that Canvas and Moodle both read."""
    sheet = listed.sheet
    header = [cell.strip() for cell in sheet.header.cells]
    if listed.system != "canvas":
        return csv_text([header, *(row.cells for row in sheet.rows)]).encode()
    # Canvas takes every cell that differs from its own as a change, a blank or an old mark too.
    columns = {name: n for name in _CANVAS_IDENTITY if (n := sheet.column(name)) is not None}
    columns[header[at]] = at
    rows = [*_points_possible(sheet), *(row for x, row in listed.rows.items() if x in marks)]
    table = ([row.cells[n] for n in columns.values()] for row in rows)
    return csv_text([columns.keys(), *table]).encode()


def _points_possible(sheet: Spreadsheet) -> list[SheetRow]:
    return [row for row in sheet.rows if "pointspossible" in row.labels]


def _maximum(listed: ClassSheet, at: int) -> float:
    """The points that the LMS expects the column to be out of, or 0 if the sheet does not say."""
    sheet = listed.sheet
    if listed.system == "canvas":
        rows = _points_possible(sheet)
    else:
        rows = sheet.rows if listed.system == "moodle" else []
        at = sheet.column("maximum grade", "scale") or at + 1
    stated = {_points(sheet, row, at) for row in rows if "".join(row.cells[at : at + 1]).strip()}
    if len(stated) > 1:
        raise GraderError(f"{sheet.path} gives several maximums. Download the sheet again.")
    return max(stated, default=0)


def _points(sheet: Spreadsheet, row: SheetRow, at: int) -> float:
    text = " ".join(row.cells[at].split())
    if re.fullmatch(r"\d{1,3}[.,]\d{3}", text):
        raise sheet.error(row, f"the maximum {text} is ambiguous. Write it with two decimals.")
    if not (number := _NUMBER.fullmatch(text)):
        raise sheet.error(
            row,
            f"the maximum {text!r} is not a number. Have the LMS grade in points and not on a "
            "scale, then download the sheet again.",
        )
    return float(re.sub(r"\D", "", number["whole"]) + f".{number['part'] or 0}")


def _digits(points: float) -> str:
    """With a decimal point, which both systems read in every language; a comma they may not."""
    return f"{points:.6f}".rstrip("0").rstrip(".")
