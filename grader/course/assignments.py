"""From a course's folder to the `Assignment` that its submissions are graded against."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from traitlets.config.loader import Config

from grader.course.build import refuse_renamed_givens
from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.grading.generated.assignment import GeneratedAssignment
from grader.grading.ordinary.assignment import OrdinaryAssignment
from grader.grading.workers.process import in_new_process
from grader.notebooks.cells import Cell, grade_id
from grader.sandbox.limits import Limits
from grader.store.cases import stored_cases
from grader.store.fingerprint import digest, of_contents, of_question
from grader.store.folder import Course
from grader.store.gradebook.cells import Cells, read_cells
from grader.store.gradebook.tables import Tables
from grader.store.issued import IssuedVariants
from grader.submissions.finding import Handout, handout_of
from grader.submissions.gathering import gather

STEPS = ("source", "release", "solution", "submitted", "autograded", "feedback")


def load_assignment(
    folder: str | os.PathLike[str], name: str, *, confine: bool = True
) -> Assignment:
    """The assignment `name` of the course in `folder`, for `grader.grading.grade`.

    The course's config and questions are code, so they are run in a new process.
    """
    path = Path(folder).absolute()
    if not path.is_dir():
        raise GraderError(f"{path} is not a folder. Give the course's folder.")
    return in_new_process(_load, path, name, confine, cwd=path)


def assignment_of(course: Course, name: str, *, confine: bool) -> Assignment:
    """Only an ordinary one is read from the gradebook, where nbgrader keeps its hidden tests."""
    make = _generated if course.is_generated(name) else _ordinary
    return make(course, name, confine)


def _load(folder: Path, name: str, confine: bool) -> Assignment:
    course = Course(folder)
    if not (name in course.generated or course.path("release", name).is_dir()):
        raise GraderError(f"{folder} has no assignment {name!r} in course.toml or in release/.")
    with course.locked():
        return assignment_of(course, name, confine=confine)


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


def _generated(course: Course, name: str, confine: bool) -> GeneratedAssignment:
    questions, variants = course.question_list(name), IssuedVariants(course, name)
    public = {file.name: file.content for file in course.public_files(name)}
    common = _common_fields(course, name, public, confine)
    refuse_renamed_givens(course, questions, variants)
    shared = variants.variant(variants.shared)
    issued = {x: questions.forms(x, shared).release["cells"] for x in questions.notebooks}
    cases = stored_cases(course, questions)
    code = [(of_question(course, file), file.adaptation) for file in questions.files]
    return GeneratedAssignment(
        **common,
        digest=_digest(common, issued, code, cases),
        issued=issued,
        limits=course.settings.limits,
        questions=questions,
        cases=cases,
        variants=variants.owners(),
    )


def _ordinary(course: Course, name: str, confine: bool) -> OrdinaryAssignment:
    config, tables = course.config, Tables(course.db_url)
    if _has_other_steps(config):
        raise GraderError(
            "nbgrader_config.py changes Autograde's preprocessors, which `grader autograde` cannot "
            f"run. Grade {name} with `nbgrader autograde`."
        )
    with tables.transaction():
        known = read_cells(tables, name)
        issued = {
            notebook: _issued(course, tables, known, notebook)
            for notebook in sorted(known.notebooks, key=lambda notebook: f"{notebook}.ipynb")
        }
    common = _common_fields(course, name, course.supporting(name), confine)
    code = [cell for cells in issued.values() for cell in cells if cell["cell_type"] == "code"]
    ignoring = config.IgnorePattern
    harmless = ignoring.get("pattern", "") if ignoring.get("enabled") else ""
    return OrdinaryAssignment(
        **common,
        digest=_digest(common, issued, harmless),
        issued=issued,
        limits=_limits(config, course.settings.limits, len(code)),
        harmless_stderr=harmless,
    )


class _CommonFields(TypedDict):
    """The fields of an `Assignment` that are found in the same way for both kinds."""

    name: str
    course_folder: Path
    files: dict[str, bytes]
    handout: Handout
    hidden: tuple[Path, ...]
    confine: bool
    nbgrader_folder: Path
    nbgrader_variables: frozenset[str]


def _common_fields(
    course: Course, name: str, given: Mapping[str, bytes], confine: bool
) -> _CommonFields:
    """The `given` data files and modules take the place of a student's copies."""
    kept = course.option("Autograde", "exclude_overwriting", {}).get(name, [])
    return {
        "name": name,
        "course_folder": course.root,
        "files": {path: data for path, data in given.items() if path not in kept},
        "handout": handout_of(gather(course.path("release", name).resolve())),
        "hidden": (course.root, *(course.path(step, name).parent for step in STEPS)),
        "confine": confine,
        "nbgrader_folder": course.path("autograded", name, "student"),
        "nbgrader_variables": frozenset(os.environ),
    }


def _digest(common: _CommonFields, *facts: object) -> str:
    return digest({**common, "files": of_contents(common["files"])}, *facts)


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
