"""The gradebook's record of an assignment's notebooks and cells."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from grader.errors import GraderError
from grader.notebooks.cells import KERNEL, Cell, grade_id
from grader.store.gradebook.duedates import copy_due
from grader.store.gradebook.holds import BY_STAFF, end_hold
from grader.store.gradebook.tables import LEDGER, REMOVED, Key, Row, Tables


@dataclass(frozen=True)
class Cells:
    """Rows that say what an assignment consists of. Cells carry their `notebook`'s name too."""

    assignment: Row
    notebooks: dict[str, Row]
    graded: list[Row]  # with `max_score`
    commented: list[Row]


def read_cells(tables: Tables, assignment: str) -> Cells:
    rows = tables.select("assignment", name=assignment)
    notebooks = tables.select("notebook", assignment_id=rows[0]["id"]) if rows else []
    if not notebooks:
        raise GraderError(
            f"The gradebook has no assignment {assignment!r}. Check the name, or run "
            "`grader build` or, for an ordinary assignment, `nbgrader generate_assignment`."
        )
    names = {row["id"]: row["name"] for row in notebooks}
    cells = tables.select("base_cell", notebook_id=list(names))
    cells = [cell | {"notebook": names[cell["notebook_id"]]} for cell in cells]
    ids = [cell["id"] for cell in cells]
    worth = {
        row["id"]: row["max_score"]
        for table in ("grade_cells", "task_cells")
        for row in tables.select(table, id=ids)
    }
    return Cells(
        rows[0],
        {row["name"]: row for row in notebooks},
        [cell | {"max_score": worth[cell["id"]]} for cell in cells if cell["id"] in worth],
        [cell for cell in cells if cell["type"] != "GradeCell"],
    )


def enter_cells(
    tables: Tables,
    course: str,
    assignment: str,
    due: datetime | None,
    released: Mapping[str, list[Cell]],
) -> None:
    """Make the gradebook match the released notebooks, also once there are submissions."""
    tables.merge("course", ["id"], {(course,): {}})
    [row] = tables.merge(
        "assignment", ["name"], {(assignment,): {}}, {"course_id": course}
    ).values()
    copy_due(tables, row, due)
    wanted = {(row["id"], name): {"kernelspec": json.dumps(KERNEL)} for name in released}
    notebooks = tables.merge("notebook", ["assignment_id", "name"], wanted)
    for notebook in tables.select("notebook", assignment_id=row["id"]):
        _enter_notebook(tables, notebook["id"], released.get(notebook["name"], []))
        if (row["id"], notebook["name"]) not in notebooks:
            tables.delete("submitted_notebook", notebook_id=notebook["id"])
            tables.delete("notebook", id=notebook["id"])


def _enter_notebook(tables: Tables, notebook: str, cells: list[Cell]) -> None:
    marks = {grade_id(cell): cell["metadata"]["nbgrader"] for cell in cells}
    kinds = {"GradeCell": "grade", "SolutionCell": "solution"}
    wanted: dict[tuple[str, ...], Row] = {
        (notebook, str(name), kind): {}
        for name in marks
        for kind in kinds
        if marks[name][kinds[kind]]
    }
    rows = tables.merge("base_cell", ["notebook_id", "name", "type"], wanted).values()
    graded = {
        (x["id"],): {
            "max_score": marks[x["name"]]["points"],
            "cell_type": marks[x["name"]]["cell_type"],
        }
        for x in rows
        if x["type"] == "GradeCell"
    }
    tables.merge("grade_cells", ["id"], graded)
    tables.merge(
        "solution_cells", ["id"], {(x["id"],): {} for x in rows if (x["id"],) not in graded}
    )
    sources = {
        (notebook, name): {"source": cell["source"]}
        | {column: marks[name][column] for column in ("cell_type", "locked", "checksum")}
        for name, cell in zip(marks, cells, strict=True)
    }
    tables.merge("source_cell", ["notebook_id", "name"], sources)
    old = [
        x["id"]
        for x in tables.select("source_cell", notebook_id=notebook)
        if x["name"] not in marks
    ]
    tables.delete("source_cell", id=old)
    kept = {row["id"] for row in rows}
    for cell in tables.select("base_cell", notebook_id=notebook):
        if cell["id"] not in kept:
            _remove(tables, cell)


def _remove(tables: Tables, cell: Row) -> None:
    """What staff entered for the cell is put aside, in case its question comes back."""
    notebooks = tables.select("submitted_notebook", notebook_id=cell["notebook_id"])
    submissions = {row["id"]: row["assignment_id"] for row in notebooks}
    ledger = tables.select(LEDGER, id=list(submissions.values()))
    held = {row["id"] for row in ledger if row["status"] != "graded"}
    grades = tables.select("grade", cell_id=cell["id"])
    reopened = end_hold(tables, (x for x in grades if submissions[x["notebook_id"]] in held))
    for kind, columns in BY_STAFF.items():
        aside: dict[Key, Row] = {}
        for row in tables.select(kind, cell_id=cell["id"]):
            if entered := {x: row[x] for x in columns if row[x] is not None}:
                if kind == "grade":
                    waiting = row["needs_manual_grade"] or row["id"] in reopened
                    entered["needs_manual_grade"] = waiting
                key = submissions[row["notebook_id"]], kind, cell["name"]
                aside[key] = {"entered": json.dumps(entered)}
        tables.merge(REMOVED, ["submission", "kind", "cell"], aside)
        tables.delete(kind, cell_id=cell["id"])
    for table in ("grade_cells", "solution_cells", "task_cells", "base_cell"):
        tables.delete(table, id=cell["id"])
