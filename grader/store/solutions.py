"""Whether staff have released an assignment's solutions. The gradebook keeps that."""

from pathlib import Path

from grader.store.folder import Course
from grader.store.gradebook.tables import SOLUTIONS, Tables


def are_released(course: Course, tables: Tables, assignment: str) -> bool:
    with tables.transaction():
        rows = tables.select(SOLUTIONS, assignment=assignment)
    return rows[0]["state"] == "released" if rows else _flag_of_0_1_0(course, assignment).exists()


def set_released(tables: Tables, assignment: str, released: bool) -> None:
    state = "released" if released else "withdrawn"
    with tables.transaction():
        tables.merge(SOLUTIONS, ["assignment"], {(assignment,): {"state": state}})


def _flag_of_0_1_0(course: Course, assignment: str) -> Path:
    return course.private / "released" / assignment
