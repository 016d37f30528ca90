"""Issue a version of an assignment to each student or group."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from grader import files
from grader.authoring.vetting import draw
from grader.batch.paper import Syllabus, Variant, sheet_of
from grader.batch.pools import spread
from grader.course.folder import Course
from grader.course.gradebook import enrol
from grader.course.register import Register
from grader.course.tables import Tables
from grader.errors import GraderError
from grader.notebooks.cells import dumps
from grader.notebooks.key import answers_of
from grader.questions import blaming, load
from grader.sandbox.wire import encode
from grader.spreadsheet import as_text, csv_text

PLUGIN = "variants/personal_exchange.py"  # the copy for the students' side
IN_PARALLEL = 20  # fewer variants are made sooner than workers start


def issue(
    course: Course, assignment: str, students: Mapping[str, str], groups: int = 0
) -> list[str]:
    """Give those who have no version one, and return their names. Nobody else's changes."""
    syllabus = course.syllabus(assignment)
    with course.locked():
        register = Register(course, assignment)
        register.variant(register.shared)  # refuses an assignment that is not built
        enrol(Tables(course.db_url), students)
        names = [f"group-{n}" for n in range(1, groups + 1) if f"group-{n}" not in register.groups]
        for name in names:
            register.groups[name] = _code(course, assignment, "group", name)
        sizes = Counter(register.students.values())
        for student in (x for x in students if x not in register.students):
            codes = list(register.groups.values()) or [
                _code(course, assignment, "student", student)
            ]
            register.students[student] = min(codes, key=sizes.__getitem__)
            sizes[register.students[student]] += 1
            names.append(student)
        missing = lost(course, syllabus, register.groups | register.students)
        write_variants(course, syllabus, register, {*names, *missing})
        files.write(course.root / PLUGIN, Path(__file__).with_name("exchange.py").read_bytes())
    return names


def write_variants(
    course: Course, syllabus: Syllabus, register: Register, owners: Collection[str]
) -> None:
    """Write the owners' notebooks from their stored numbers, drawing only what is missing."""
    if not owners:
        return
    name, codes = syllabus.assignment, register.groups | register.students
    work = (
        (
            owner,
            (
                Variant(code, register.numbers.get(code, {})),
                course.seed("numbers", code),
                folder_of(course, name, owner),
            ),
        )
        for owner, code in codes.items()
        if owner in owners
    )
    answers = {}
    jobs = None if len(owners) >= IN_PARALLEL else 0
    for owner, (variant, key) in spread(_make, syllabus, work, jobs=jobs):
        register.numbers[variant.code], answers[owner] = variant.numbers, key
    register.numbers = dict(sorted(register.numbers.items()))
    register.save()
    for owner in codes.keys() - answers.keys():
        answers[owner] = _answers(syllabus, register.variant(codes[owner]))
    _write_key(course, register, answers)


def lost(course: Course, syllabus: Syllabus, owners: Collection[str]) -> set[str]:
    """The owners who lack one of their notebooks."""
    folders = {owner: folder_of(course, syllabus.assignment, owner) for owner in owners}
    names = [f"{notebook}.ipynb" for notebook in syllabus.notebooks]
    return {x for x in owners if not all((folders[x] / name).exists() for name in names)}


def folder_of(course: Course, assignment: str, owner: str) -> Path:
    return course.root / "variants" / assignment / owner


def write_solution(course: Course, assignment: str, owner: str) -> Path:
    """Write the solution notebooks for one student's or group's numbers, and say where."""
    syllabus, register = course.syllabus(assignment), Register(course, assignment)
    codes = register.groups | register.students
    if owner not in codes:
        raise GraderError(
            f"No version of {assignment} was issued to {owner!r}. solutions/ has the shared one."
        )
    folder = course.root / "reports" / assignment / "solutions" / owner
    for notebook in syllabus.notebooks:
        with blaming(*syllabus.files):
            solved = syllabus.forms(notebook, register.variant(codes[owner])).solution
        files.write(folder / f"{notebook}.ipynb", dumps(solved))
    return folder


def _code(course: Course, *labels: str) -> str:
    return course.seed("code", *labels)[:12].upper()


def _make(syllabus: Syllabus, work: tuple[Variant, str, Path]) -> tuple[Variant, dict[str, str]]:
    variant, seed, folder = work
    numbers = dict(variant.numbers)
    for file in (file for file in syllabus.files if file.name not in numbers):
        with blaming(file):
            numbers[file.name] = encode(draw(load(file), seed))
    variant = Variant(variant.code, numbers)
    answers: dict[str, str] = {}
    for notebook in syllabus.notebooks:
        forms = syllabus.forms(notebook, variant)
        files.write(folder / f"{notebook}.ipynb", dumps(forms.release, indent=None))
        answers |= {k: v for sheet, _ in forms.questions for k, v in answers_of(sheet).items()}
    return variant, answers


def _answers(syllabus: Syllabus, variant: Variant) -> dict[str, str]:
    with blaming(*syllabus.files):
        return {k: v for f in syllabus.files for k, v in answers_of(sheet_of(f, variant)).items()}


def _undated(answer: str) -> str:
    """A spreadsheet would take a bare 3/16 for a date, and `as_text` a -1 for a formula."""
    return re.sub(r"^(-?\d+)/(\d+)$", r"\1 ÷ \2", answer).replace("-", "−")


def _write_key(course: Course, register: Register, answers: dict[str, dict[str, str]]) -> None:
    groups = {code: name for name, code in register.groups.items()}
    rows = [
        [owner, groups.get(code, ""), code, *map(_undated, answers[owner].values())]
        for owner, code in (register.groups | register.students).items()
    ]
    header = ["id", "group", "version", *next(iter(answers.values()))]
    path = course.root / "reports" / register.assignment / "answer-key.csv"
    files.write(path, csv_text([header, *(map(as_text, row) for row in rows)]).encode("utf-8-sig"))
