"""How submissions stand, for the pages and files of nbgrader's that know only numbers."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from grader.judge.results import AdjustedResult
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.results import ResultStore


@dataclass(frozen=True)
class NoMark:
    """Why a submission's number in the gradebook is not its mark."""

    status: Literal["held", "refused", "needs autograding"]
    reasons: list[str]
    remedy: str


def standings_of(
    course: Course, assignment: str, among: Collection[str] | None = None
) -> dict[str, AdjustedResult]:
    """By student. Work that nbgrader graded by itself is left out: we know nothing of it."""
    tables = Tables(course.db_url)
    with tables.transaction():
        ids = [row["id"] for row in tables.select("assignment", name=assignment)]
        if not tables.select("notebook", assignment_id=ids):
            return {}
    shelf = ResultStore(course, assignment, tables)
    ours = set(shelf.ledger)
    if course.is_generated(assignment):
        ours.update(course.students("submitted", assignment))
    wanted = ours if among is None else ours.intersection(among)
    return {standing.result["student"]: standing for standing in shelf.everybody(wanted)}


def is_stale(standing: AdjustedResult) -> bool:
    """`ResultStore.everybody` gives no marks for work that has changed since it was graded."""
    return standing.result["status"] == "needs autograding"


def why_no_mark(standing: AdjustedResult) -> NoMark | None:
    result = standing.result
    if is_stale(standing):
        reason = "The work or its questions are newer than the marks."
        return NoMark("needs autograding", [reason], "Press Autograde in the list of submissions.")
    if result["status"] == "held":
        command = shlex.join(["grader", "settle", result["assignment"], result["student"]])
        return NoMark("held", result["notices"], f"To decide it, run: {command}")
    if result["status"] == "refused":
        return NoMark("refused", result["notices"], "Ask the student for the file again.")
    return None
