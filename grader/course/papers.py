"""Put together all that workers need to know of an assignment."""

import hashlib
import json
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import grader
from grader.batch.paper import Paper
from grader.course.building import enter
from grader.course.casebook import stored_cases
from grader.course.cellbook import read_cells
from grader.course.folder import Course
from grader.course.register import Register
from grader.course.tables import Row, Tables
from grader.errors import GraderError
from grader.notebooks.cells import Cell, grade_id

STEPS = ("source", "release", "solution", "submitted", "autograded", "feedback")
NOT_COPIED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]  # nbgrader's default


def paper_for(course: Course, tables: Tables, assignment: str, *, confine: bool) -> Paper:
    hidden = (course.root, *(course.path(step, assignment).parent for step in STEPS))
    paper = Paper("", {}, course.settings.limits, hidden, confine)
    make = _generated if course.is_generated(assignment) else _ordinary
    paper = make(course, tables, assignment, paper)
    questions = [file.digest for file in paper.syllabus.files] if paper.syllabus else []
    digest = hashlib.sha256(_engine_digest())
    digest.update(
        ascii(
            (questions, paper.issued, paper.cases, paper.limits, paper.harmless, confine)
        ).encode()
    )
    for name, data in paper.files.items():
        digest.update(ascii(name).encode() + hashlib.sha256(data).digest())
    return replace(paper, digest=digest.hexdigest())


def _generated(course: Course, tables: Tables, assignment: str, paper: Paper) -> Paper:
    syllabus, register = course.syllabus(assignment), Register(course, assignment)
    shared = register.variant(register.shared)
    issued = {name: syllabus.forms(name, shared).release["cells"] for name in syllabus.notebooks}
    enter(course, tables, assignment, issued)
    cases, files = stored_cases(course, syllabus), _supporting(course, assignment)
    return replace(paper, issued=issued, syllabus=syllabus, cases=cases, files=files)


def _ordinary(course: Course, tables: Tables, assignment: str, paper: Paper) -> Paper:
    config = course.config
    steps = [
        str(x)
        for key, value in config.Autograde.items()
        if key.endswith("_preprocessors")
        for x in (value if isinstance(value, list) else [value])
    ]
    if any("grader.course.plugins" not in step for step in steps):
        raise GraderError(
            "nbgrader_config.py changes Autograde's preprocessors, which `grader autograde` cannot "
            f"run. Grade {assignment} with `nbgrader autograde`."
        )
    with tables.transaction():
        notebooks = read_cells(tables, assignment).notebooks
        issued = {
            name: _issued(
                course, assignment, row, tables.select("source_cell", notebook_id=row["id"])
            )
            for name, row in sorted(notebooks.items())
        }
    limits = paper.limits
    timeout = {**config.ExecutePreprocessor, **config.Execute}.get("timeout", limits.cell_seconds)
    seconds = float(timeout) if timeout and timeout > 0 else limits.notebook_seconds
    limits = replace(
        limits, cell_seconds=seconds, notebook_seconds=max(limits.notebook_seconds, 4 * seconds)
    )
    harmless = (
        config.IgnorePattern.get("pattern", "") if config.IgnorePattern.get("enabled") else ""
    )
    files = _supporting(course, assignment)
    return replace(paper, issued=issued, limits=limits, files=files, harmless=harmless)


def _issued(course: Course, assignment: str, notebook: Row, saved: list[Row]) -> list[Cell]:
    """The released cells, with the hidden tests that the gradebook keeps put back."""
    kernel = json.loads(notebook["kernelspec"] or "{}")
    if kernel.get("language", "python").lower() != "python":
        raise GraderError(
            f"{notebook['name']}.ipynb uses the kernel {kernel.get('name')!r}, and `grader "
            f"autograde` runs only Python. Grade {assignment} with `nbgrader autograde`."
        )
    path = course.path("release", assignment) / f"{notebook['name']}.ipynb"
    if not path.is_file():
        raise GraderError(f"{path} is missing. Run `nbgrader generate_assignment {assignment}`.")
    sources = {row["name"]: row["source"] for row in saved}
    cells: list[Cell] = json.loads(path.read_bytes())["cells"]
    for cell in cells:
        visible = "".join(cell["source"])
        cell["source"] = (
            sources.get(grade_id(cell), visible) if cell["cell_type"] == "code" else visible
        )
        cell["metadata"]["visible"] = visible
    return cells


def _supporting(course: Course, assignment: str) -> dict[str, bytes]:
    """The instructor's data files and modules, which take the place of a student's copies."""
    folder = course.path("source", assignment)
    ignored = [*course.config.CourseDirectory.get("ignore", NOT_COPIED), "*.ipynb"]
    kept = course.config.Autograde.get("exclude_overwriting", {}).get(assignment, [])
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return {
        str(path): (folder / path).read_bytes()
        for path in paths
        if str(path) not in kept
        and not any(fnmatch(x, rule) for x in path.parts for rule in ignored)
    }


@cache
def _engine_digest() -> bytes:
    """After an upgrade everything is graded again, as any mark may have been mended."""
    package = Path(grader.__file__).parent
    paths = [path for path in sorted(package.glob("*/*.py")) if path.parent.name != "reports"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()
