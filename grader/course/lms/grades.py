"""Marks for an LMS: a plain CSV, or the instructor's own sheet with one column filled in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.lms.roster import ClassSheet, moodle_grade_columns, read_class_sheet
from grader.course.lms.sheets import Row, Sheet, label
from grader.errors import GraderError
from grader.judge.results import Standing
from grader.spreadsheet import as_text, csv_text

_CANVAS_ASSIGNMENT = re.compile(r"(.+)\(\d+\)")
_NUMBER = re.compile(r"(?P<whole>\d+|\d{1,3}(?:[., ]\d{3})+)(?:[.,](?P<part>\d+))?")


@dataclass(frozen=True)
class Exported:
    """`blank` gives the reason for each student whose mark is not final."""

    content: bytes
    blank: dict[str, str]
    notices: list[str]


def export_grades(
    standings: Sequence[Standing],
    *,
    assignment: str,
    title: str,
    into: Path | None,
    column: str | None = None,
) -> Exported:
    """Fill in the Canvas export or Moodle worksheet `into`, or without one make a plain CSV."""
    blank = {each.result["student"]: each.waits for each in standings if each.waits is not None}
    if into is None:
        if column is not None:
            raise GraderError("--column names a column of your own sheet. Give --into as well.")
        return Exported(_plain(standings), blank, [])
    listed = read_class_sheet(into)
    at = _grade_column(listed, column, {label(assignment), label(title)})
    notices = _missing(listed, standings) + _fill(listed, at, standings)
    return Exported(listed.sheet.to_bytes(), blank, notices)


def _plain(standings: Sequence[Standing]) -> bytes:
    rows = [["id", "name", "score", "max_score", "late_penalty", "status"]]
    for each in standings:
        final = each.waits is None
        rows.append(
            [
                as_text(each.result["student"]),
                as_text(each.name),
                _digits(each.total) if final else "",
                _digits(each.max_score),
                _digits(sum(each.penalties.values())) if final else "",
                each.waits or "graded",
            ]
        )
    return csv_text(rows).encode("utf-8-sig")  # without the mark, Excel garbles names


def _grade_column(listed: ClassSheet, column: str | None, titles: set[str]) -> int:
    sheet, labels = listed.sheet, listed.sheet.header.labels
    named = {at: {heading} for at, heading in enumerate(labels) if at != sheet.column("id")}
    if listed.system == "canvas":
        found = {at: _CANVAS_ASSIGNMENT.fullmatch(heading) for at, heading in enumerate(labels)}
        named = {at: {match[0], match[1]} for at, match in found.items() if match}
    elif listed.system == "moodle":
        named.pop(0, None)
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


def _missing(listed: ClassSheet, standings: Sequence[Standing]) -> list[str]:
    path, marked = listed.sheet.path, {each.result["student"] for each in standings}
    if marked and marked.isdisjoint(listed.rows):
        raise GraderError(
            f"No id in {path} has a submission: it lists {min(listed.rows)!r}, and the course has "
            f"{min(marked)!r}. Use the sheet of the assignment whose submissions you imported."
        )
    sides = {
        f"Not in {path}, so not exported": marked - listed.rows.keys(),
        f"In {path} without a submission, so left as they were": listed.rows.keys() - marked,
    }
    return [f"{what}: {', '.join(sorted(who))}." for what, who in sides.items() if who]


def _fill(listed: ClassSheet, at: int, standings: Sequence[Standing]) -> list[str]:
    """Write the marks into column `at`, and say whose cell is not simply their total."""
    maximum = _maximum(listed, at)
    remarks: dict[str, list[str]] = {}
    scaled_from = set()
    for each in standings:
        student = each.result["student"]
        if student not in listed.rows:
            continue
        cells, mark, remark = listed.rows[student].cells, each.total, None
        if listed.system == "canvas" and label(cells[at]) == "ex":
            remark = "Excused in Canvas, so left as they were"
        elif each.waits is not None:
            remark = "Not final, so the mark in the sheet was removed" if label(cells[at]) else None
            cells[at] = ""
        else:
            if maximum and each.max_score and maximum != each.max_score:
                scaled_from.add(each.max_score)
                mark = round(mark * maximum / each.max_score, 2)
            if listed.system == "moodle" and maximum and mark > maximum:
                mark, remark = maximum, "Capped at the maximum, since Moodle ignores a higher mark"
            cells[at] = _digits(mark)
        if remark:
            remarks.setdefault(remark, []).append(student)
    notices = [f"{remark}: {', '.join(who)}." for remark, who in remarks.items()]
    notices += [f"Marks out of {ours:g} are scaled to {maximum:g}." for ours in sorted(scaled_from)]
    if not maximum:
        notices.append(f"{listed.sheet.path} gives no maximum, so the marks are not scaled.")
    return notices


def _maximum(listed: ClassSheet, at: int) -> float:
    """The points that the LMS expects the column to be out of, or 0 if the sheet does not say."""
    sheet = listed.sheet
    if listed.system == "canvas":
        rows = [row for row in sheet.rows if "pointspossible" in row.labels]
    else:
        rows = sheet.rows if listed.system == "moodle" else []
        at = sheet.column("maximum grade", "scale") or at + 1
    stated = {_points(sheet, row, at) for row in rows if "".join(row.cells[at : at + 1]).strip()}
    if len(stated) > 1:
        raise GraderError(f"{sheet.path} gives several maximums. Download the sheet again.")
    return max(stated, default=0)


def _points(sheet: Sheet, row: Row, at: int) -> float:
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
