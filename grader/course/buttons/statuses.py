"""Each submission's status, for the pages and files of nbgrader's that know only numbers."""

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

    status: Literal["held", "refused", "needs autograding", "missing"]
    reasons: list[str]
    remedy: str


def store_of(course: Course, assignment: str) -> ResultStore | None:
    """None if the gradebook has no notebooks for the assignment yet."""
    tables = Tables(course.db_url)
    with tables.transaction():
        ids = [row["id"] for row in tables.select("assignment", name=assignment)]
        has_notebooks = bool(tables.select("notebook", assignment_id=ids))
    return ResultStore(course, assignment, tables) if has_notebooks else None


def results_in(
    store: ResultStore, among: Collection[str] | None = None
) -> dict[str, AdjustedResult]:
    """By student. Work that nbgrader graded by itself is left out: we know nothing of it."""
    ours = {*store.ledger, *store.kind.graded_only_by_us()}
    wanted = ours if among is None else ours.intersection(among)
    return {adjusted.student: adjusted for adjusted in store.everybody(wanted)}


def why_no_mark(adjusted: AdjustedResult) -> NoMark | None:
    notices = adjusted.result["notices"]
    match adjusted.status:
        case "needs autograding":
            reason = "The work or its questions are newer than the marks."
            remedy = "Press Autograde in the list of submissions."
            return NoMark("needs autograding", [reason], remedy)
        case "missing":
            return NoMark("missing", notices, "Nothing was deleted from the gradebook.")
        case "held":
            command = ["grader", "settle", adjusted.result["assignment"], adjusted.student]
            return NoMark("held", notices, f"To decide it, run: {shlex.join(command)}")
        case "refused":
            return NoMark("refused", notices, "Ask the student for the file again.")
    return None
