"""Issue a version of an assignment to each student or group."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader import files
from grader.authoring.loading import blaming, load
from grader.authoring.vetting import draw
from grader.errors import GraderError
from grader.grading.assignment import QuestionList, calculation_of
from grader.grading.variants import Variant
from grader.grading.workers.pools import spread
from grader.lms.names import mend_names
from grader.notebooks.cells import dumps
from grader.notebooks.key import answers_of
from grader.sandbox.wire import encode
from grader.spreadsheet import as_text, csv_text
from grader.store.fingerprint import digest, of_contents, of_notebooks
from grader.store.folder import Course, read_store, write_store
from grader.store.gradebook.marks import enrol
from grader.store.gradebook.tables import Tables
from grader.store.issued import IssuedVariants
from grader.store.secret import Secret, secret_of

PLUGIN = "variants/personal_exchange.py"  # the copy for the students' side
IN_PARALLEL = 20  # fewer variants are made sooner than workers start


@dataclass(frozen=True)
class _Order:
    """For one owner's notebooks."""

    code: str
    numbers: dict[str, str] | None  # None for a new variant
    secret: Secret | None  # None if there is nothing to draw
    folder: Path


def issue(
    course: Course, assignment: str, students: Mapping[str, str], groups: int = 0
) -> list[str]:
    """Give those who have no version one, and return their names. Nobody else's changes."""
    syllabus = course.question_list(assignment)
    with course.locked():
        register = IssuedVariants(course, assignment)
        register.variant(register.shared)  # refuses an assignment that is not built
        names = _assign(course, register, students, groups)
        tables = Tables(course.db_url)
        enrol(tables, students)
        mend_names(tables, students)
        missing = _lost(course, syllabus, register.groups | register.students)
        write_variants(course, syllabus, register, {*names, *missing})
        files.write(course.root / PLUGIN, Path(__file__).with_name("exchange.py").read_bytes())
    return names


def _assign(
    course: Course, register: IssuedVariants, students: Collection[str], groups: int
) -> list[str]:
    """Enter the new owners. A new code only seeds the draw, which then gives the real one."""
    secret = cache(lambda: secret_of(course))
    names = [f"group-{n}" for n in range(1, groups + 1) if f"group-{n}" not in register.groups]
    for name in names:
        register.groups[name] = secret().code(register.assignment, "group", name)
    sizes = Counter(register.students.values())
    for student in (x for x in students if x not in register.students):
        codes = register.groups.values() or [secret().code(register.assignment, "student", student)]
        register.students[student] = min(codes, key=sizes.__getitem__)
        sizes[register.students[student]] += 1
        names.append(student)
    return names


def write_variants(
    course: Course, syllabus: QuestionList, register: IssuedVariants, owners: Collection[str]
) -> None:
    """Write the owners' notebooks from their stored numbers, drawing only what is missing."""
    if not owners:
        return
    name, codes = syllabus.assignment, register.groups | register.students
    questions = {file.name for file in syllabus.files}
    complete = all(questions <= register.numbers.get(codes[x], {}).keys() for x in owners)
    secret = None if complete else secret_of(course)
    work = (
        (owner, _Order(code, register.numbers.get(code), secret, folder_of(course, name, owner)))
        for owner, code in codes.items()
        if owner in owners
    )
    answers, seals = {}, Seals(course, syllabus)
    jobs = None if len(owners) >= IN_PARALLEL else 0
    for owner, (variant, key) in spread(_make, syllabus, work, jobs=jobs):
        register.numbers[variant.code], answers[owner] = variant.numbers, key
        (register.groups if owner in register.groups else register.students)[owner] = variant.code
        seals.add(owner, variant)
    register.numbers = dict(sorted(register.numbers.items()))
    register.secret = secret.check if secret else register.secret
    register.save()
    seals.save()
    for owner in codes.keys() - answers.keys():
        answers[owner] = _answers(syllabus, register.variant(codes[owner]))
    _write_key(course, register, answers)


class Seals:
    """Which notebooks in variants/ are just what would be written today. No other is trusted."""

    def __init__(self, course: Course, syllabus: QuestionList) -> None:
        self.course, self.syllabus = course, syllabus
        self._path = course.private / "built" / f"{syllabus.assignment}.json"
        self._seals: dict[str, str] = read_store(self._path).get("owners", {})
        self._made_from = of_notebooks(course, syllabus), syllabus.title

    def notebooks(self, owner: str, variant: Variant) -> dict[str, bytes]:
        """By name, all of the owner's notebooks or none."""
        found = self._read(owner)
        return found if self._seals.get(owner) == self._seal(variant, found) else {}

    def add(self, owner: str, variant: Variant) -> None:
        self._seals[owner] = self._seal(variant, self._read(owner))

    def save(self) -> None:
        write_store(self._path, {"owners": self._seals})

    def _seal(self, variant: Variant, notebooks: dict[str, bytes]) -> str:
        return digest(self._made_from, variant, of_contents(notebooks))

    def _read(self, owner: str) -> dict[str, bytes]:
        folder = folder_of(self.course, self.syllabus.assignment, owner)
        paths = {name: folder / f"{name}.ipynb" for name in self.syllabus.notebooks}
        return {name: path.read_bytes() for name, path in paths.items() if path.exists()}


def outdated(course: Course, syllabus: QuestionList, register: IssuedVariants) -> set[str]:
    """The owners whose notebooks are missing, or not what would be written today."""
    if not (codes := register.groups | register.students):
        return set()
    seals = Seals(course, syllabus)
    return {x for x, code in codes.items() if not seals.notebooks(x, register.variant(code))}


def _lost(course: Course, syllabus: QuestionList, owners: Collection[str]) -> set[str]:
    """The owners who lack one of their notebooks."""
    folders = {owner: folder_of(course, syllabus.assignment, owner) for owner in owners}
    names = [f"{notebook}.ipynb" for notebook in syllabus.notebooks]
    return {x for x in owners if not all((folders[x] / name).exists() for name in names)}


def folder_of(course: Course, assignment: str, owner: str) -> Path:
    return course.root / "variants" / assignment / owner


def write_solution(course: Course, assignment: str, owner: str) -> Path:
    """Write the solution notebooks for one student's or group's numbers, and say where."""
    syllabus, register = course.question_list(assignment), IssuedVariants(course, assignment)
    codes = register.groups | register.students
    if owner not in codes:
        raise GraderError(
            f"No version of {assignment} was issued to {owner!r}. solutions/ has the shared one."
        )
    course.prepare_to_write()
    folder = course.root / "reports" / assignment / "solutions" / owner
    for notebook in syllabus.notebooks:
        with blaming(*syllabus.files):
            solved = syllabus.forms(notebook, register.variant(codes[owner])).solution
        files.write(folder / f"{notebook}.ipynb", dumps(solved))
    return folder


def _make(syllabus: QuestionList, order: _Order) -> tuple[Variant, dict[str, str]]:
    variant = _drawn(syllabus, order)
    answers: dict[str, str] = {}
    for notebook in syllabus.notebooks:
        forms = syllabus.forms(notebook, variant)
        files.write(order.folder / f"{notebook}.ipynb", dumps(forms.release, indent=None))
        answers |= {
            k: v for calculation, _ in forms.questions for k, v in answers_of(calculation).items()
        }
    return variant, answers


def _drawn(syllabus: QuestionList, order: _Order) -> Variant:
    """A new variant's code is derived from its numbers, so that it never stands for others."""
    code, numbers = order.code, dict(order.numbers or {})
    if not order.secret:
        return Variant(code, numbers)
    for file in (file for file in syllabus.files if file.name not in numbers):
        with blaming(file):
            numbers[file.name] = encode(draw(load(file), order.secret.seed("numbers", code)))
    if order.numbers is None:
        code = order.secret.code(code, ascii(sorted(numbers.items())))
    return Variant(code, numbers)


def _answers(syllabus: QuestionList, variant: Variant) -> dict[str, str]:
    with blaming(*syllabus.files):
        return {
            k: v for f in syllabus.files for k, v in answers_of(calculation_of(f, variant)).items()
        }


def _undated(answer: str) -> str:
    """A spreadsheet would take a bare 3/16 for a date, and `as_text` a -1 for a formula."""
    return re.sub(r"^(-?\d+)/(\d+)$", r"\1 ÷ \2", answer).replace("-", "−")


def _write_key(
    course: Course, register: IssuedVariants, answers: dict[str, dict[str, str]]
) -> None:
    groups = {code: name for name, code in register.groups.items()}
    rows = [
        [owner, groups.get(code, ""), code, *map(_undated, answers[owner].values())]
        for owner, code in (register.groups | register.students).items()
    ]
    header = ["id", "group", "version", *next(iter(answers.values()))]
    path = course.root / "reports" / register.assignment / "answer-key.csv"
    files.write(path, csv_text([header, *(map(as_text, row) for row in rows)]).encode("utf-8-sig"))
