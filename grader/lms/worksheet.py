"""The columns of Moodle's grading worksheet, in whichever language it was downloaded."""

import re
from collections.abc import Mapping

from grader.lms.roster import ClassSheet
from grader.lms.sheets import SheetRow, label

_STATUS = ("status", "statut", "estado", "stato", "durum", "статус", "состояние")
# "Draft (not submitted)" is the one status with brackets in each translation that we looked at.
_DRAFT = re.compile(r"[^-(（]+[(（]")


def draft_notices(listed: ClassSheet, owners: Mapping[str, list[str]]) -> list[str]:
    """`owners` gives the ids in the sheet for each submission."""
    if listed.system != "moodle" or (at := listed.sheet.column(*_STATUS)) is None:
        return []
    drafts = [
        submission
        for submission, students in owners.items()
        if any(_DRAFT.match(listed.rows[student].cells[at]) for student in students)
    ]
    notice = f"Drafts that were never submitted, marked like other work: {', '.join(drafts)}."
    return [notice] if drafts else []


def is_locked(listed: ClassSheet, row: SheetRow) -> bool:
    at = listed.sheet.column("grade can be changed")
    return at is not None and label(row.cells[at]) == "no"


def was_graded(listed: ClassSheet, row: SheetRow, grade: int) -> bool:
    """Whether Moodle had a grade or feedback for the row when the sheet was downloaded."""
    labels = listed.sheet.header.labels
    dates = [at for at, heading in enumerate(labels) if heading.endswith(f"({labels[grade]})")]
    return any(row.cells[at].strip() not in ("", "-") for at in (grade, *dates))
