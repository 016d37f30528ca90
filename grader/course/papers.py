"""Put together all that workers need to know of an assignment."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

from traitlets.config.loader import Config

from grader.course.build import enter, refuse_renamed_givens
from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.notebooks.cells import Cell, grade_id
from grader.sandbox.limits import Limits
from grader.store.cases import stored_cases
from grader.store.fingerprint import digest, of_contents, of_question
from grader.store.folder import Course
from grader.store.gradebook.cells import Cells, read_cells, refuse_unlisted
from grader.store.gradebook.tables import Tables
from grader.store.issued import IssuedVariants

STEPS = ("source", "release", "solution", "submitted", "autograded", "feedback")


def paper_for(course: Course, tables: Tables, assignment: str, *, confine: bool) -> Assignment:
    refuse_unlisted(course, tables, assignment)
    hidden = (course.root, *(course.path(step, assignment).parent for step in STEPS))
    paper = Assignment("", {}, course.settings.limits, hidden, confine)
    workplace = course.path("autograded", assignment, "student")
    paper = replace(paper, workplace=workplace, variables=frozenset(os.environ))
    make = _generated if course.is_generated(assignment) else _ordinary
    paper = make(course, tables, assignment, paper)
    # By this a worker knows whether what it keeps warm still serves.
    questions = [of_question(course, x) for x in paper.syllabus.files] if paper.syllabus else []
    rest = replace(paper, syllabus=None, files={})
    return replace(paper, digest=digest(questions, of_contents(paper.files), rest))


def can_grade(course: Course, tables: Tables, assignment: str) -> bool:
    """False for what only nbgrader can run: another kernel, or the course's own preprocessors."""
    if course.is_generated(assignment):
        return True
    with tables.transaction():
        notebooks = read_cells(tables, assignment).notebooks
    for name, row in notebooks.items():
        metadata = {}
        with suppress(OSError, ValueError, LookupError, TypeError):  # `_issued` reports that
            path = course.path("release", assignment) / f"{name}.ipynb"
            metadata = json.loads(path.read_bytes())["metadata"]
        if not _is_python(json.loads(row["kernelspec"] or "{}"), metadata):
            return False
    return not _has_other_steps(course.config)


def _has_other_steps(config: Config) -> bool:
    return any(
        "grader.course.plugins" not in str(step)
        for key, value in config.Autograde.items()
        if key.endswith("_preprocessors")
        for step in (value if isinstance(value, list) else [value])
    )


def _generated(course: Course, tables: Tables, assignment: str, paper: Assignment) -> Assignment:
    syllabus, register = course.syllabus(assignment), IssuedVariants(course, assignment)
    refuse_renamed_givens(course, syllabus, register)
    shared = register.variant(register.shared)
    issued = {name: syllabus.forms(name, shared).release["cells"] for name in syllabus.notebooks}
    enter(course, tables, assignment, issued)
    cases, files = stored_cases(course, syllabus), _supporting(course, assignment)
    return replace(paper, issued=issued, syllabus=syllabus, cases=cases, files=files)


def _ordinary(course: Course, tables: Tables, assignment: str, paper: Assignment) -> Assignment:
    config = course.config
    if _has_other_steps(config):
        raise GraderError(
            "nbgrader_config.py changes Autograde's preprocessors, which `grader autograde` cannot "
            f"run. Grade {assignment} with `nbgrader autograde`."
        )
    with tables.transaction():
        known = read_cells(tables, assignment)
        issued = {
            name: _issued(course, tables, known, name)
            for name in sorted(known.notebooks, key=lambda name: f"{name}.ipynb")
        }
    files = _supporting(course, assignment)
    code = [cell for cells in issued.values() for cell in cells if cell["cell_type"] == "code"]
    limits = _limits(config, paper.limits, len(code))
    ignoring = config.IgnorePattern
    harmless = ignoring.get("pattern", "") if ignoring.get("enabled") else ""
    return replace(paper, issued=issued, limits=limits, files=files, harmless=harmless)


def _limits(config: Config, limits: Limits, cells: int) -> Limits:
    """nbgrader limits each cell and not the whole, so slow cells must not cost later ones."""
    execute = {**config.NotebookClient, **config.ExecutePreprocessor, **config.Execute}
    timeout = execute.get("timeout", limits.cell_seconds)
    seconds = float(timeout) if timeout and timeout > 0 else limits.notebook_seconds
    whole = max(limits.notebook_seconds, 2 * seconds * cells)
    return replace(limits, cell_seconds=seconds, notebook_seconds=whole)


def _issued(course: Course, tables: Tables, known: Cells, name: str) -> list[Cell]:
    """The released cells. Under "whole", a cell has its code with the gradebook's hidden tests."""
    assignment, notebook = known.assignment["name"], known.notebooks[name]
    path = course.path("release", assignment) / f"{name}.ipynb"
    again = f"Run `nbgrader generate_assignment {assignment} --force`."
    try:
        released = json.loads(path.read_bytes())
        cells: list[Cell] = released["cells"]
    except (OSError, ValueError, LookupError, TypeError):
        raise GraderError(f"{path} is missing or damaged. {again}") from None
    kernel = json.loads(notebook["kernelspec"] or "{}")
    if not _is_python(kernel, released.get("metadata", {})):
        raise GraderError(
            f"{name}.ipynb uses the kernel {kernel.get('name')!r}, and `grader autograde` runs "
            f"only Python. Grade {assignment} with `nbgrader autograde`."
        )
    saved = {x["name"]: x for x in tables.select("source_cell", notebook_id=notebook["id"])}
    worth = {x["name"]: x["max_score"] for x in known.graded if x["notebook"] == name}
    stated = {
        grade_id(cell): float(marks["points"])
        for cell in cells
        if (marks := cell["metadata"].get("nbgrader", {})).get("grade") or marks.get("task")
    }
    if stated != worth:
        raise GraderError(f"{path} and the gradebook differ in their cells or points. {again}")
    for cell in cells:
        cell["source"] = "".join(cell["source"])
        row = saved.get(grade_id(cell))
        if row and row["locked"] and cell["cell_type"] == "code":
            cell["whole"] = row["source"]
    return cells


def _is_python(kernel: dict[str, str], metadata: dict[str, Any]) -> bool:
    """Sage calls its language Python, but rewrites each cell."""
    name = kernel.get("name", "python")
    language = kernel.get("language") or metadata.get("language_info", {}).get("name") or name
    return language.lower().startswith("python") and not name.startswith("sage")


def _supporting(course: Course, assignment: str) -> dict[str, bytes]:
    """The instructor's data files and modules, which take the place of a student's copies."""
    kept = course.option("Autograde", "exclude_overwriting", {}).get(assignment, [])
    return {path: data for path, data in course.supporting(assignment).items() if path not in kept}
