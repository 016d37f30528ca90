"""From question files to source/, release/, solutions/ and the gradebook's cells."""

from pathlib import Path

from grader import files
from grader.authoring.vetting import draw
from grader.batch.paper import Syllabus, Variant
from grader.course.casebook import stored_cases
from grader.course.cellbook import register_cells
from grader.course.folder import Course
from grader.course.register import Register
from grader.course.tables import Tables
from grader.course.variants import folder_of, write_variants
from grader.notebooks.cells import OURS, Cell, dumps
from grader.questions import blaming, load
from grader.sandbox.wire import encode


def build(course: Course, assignments: list[str]) -> None:
    syllabuses = [course.syllabus(name) for name in assignments]
    with course.locked():
        stored_cases(course, *syllabuses)
        for syllabus in syllabuses:
            _build(course, syllabus)


def enter(course: Course, tables: Tables, assignment: str, released: dict[str, list[Cell]]) -> None:
    with tables.transaction():
        register_cells(tables, course.id, assignment, course.deadline(assignment).due, released)


def _build(course: Course, syllabus: Syllabus) -> None:
    name = syllabus.assignment
    register = Register(course, name)
    shared = _shared(course, syllabus, register)
    forms = {notebook: syllabus.forms(notebook, shared) for notebook in syllabus.notebooks}
    enter(course, Tables(course.db_url), name, {n: x.release["cells"] for n, x in forms.items()})
    register.save()
    for path, data in course.supporting(name).items():
        for step in ("release", "solution"):
            files.write(course.path(step, name) / path, data)
    for owner in register.students | register.groups:
        _remove_dropped(folder_of(course, name, owner), syllabus)
    for step in ("source", "release", "solution"):
        folder = course.path(step, name)
        _remove_dropped(folder, syllabus)
        for notebook, form in forms.items():
            files.write(folder / f"{notebook}.ipynb", dumps(getattr(form, step)))
    write_variants(course, syllabus, register, {*register.students, *register.groups})


def _shared(course: Course, syllabus: Syllabus, register: Register) -> Variant:
    """The default numbers or, for an assignment with a seed, those drawn from it once."""
    seed = course.settings.assignments[syllabus.assignment].seed
    if seed is not None:
        numbers = dict(register.share({}, seed).numbers)
        for file in (file for file in syllabus.files if file.name not in numbers):
            with blaming(file):
                numbers[file.name] = encode(draw(load(file), course.seed("seed", str(seed))))
        return register.share(numbers, seed)
    defaults = {
        file.name: {name: given.default for name, given in load(file).givens.items()}
        for file in syllabus.files
    }
    # Students see the code, so it must not depend on the order of options, which tells the answer.
    seen = [
        (q, name, len(value) if name.endswith("_order") else encode(value))
        for q, givens in defaults.items()
        for name, value in givens.items()
    ]
    return register.share({q: encode(givens) for q, givens in defaults.items()}, seen)


def _remove_dropped(folder: Path, syllabus: Syllabus) -> None:
    for path in folder.glob("*.ipynb"):
        if path.stem not in syllabus.notebooks and OURS.encode() in path.read_bytes():
            path.unlink()
