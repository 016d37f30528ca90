"""Issue a variant of an assignment to each student or group. Either is its "owner"."""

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
class _Request:
    """What a worker needs to write one owner's notebooks."""

    code: str
    numbers: dict[str, str] | None  # None for a new variant
    secret: Secret | None  # None if there is nothing to draw
    folder: Path


def issue(
    course: Course, assignment: str, students: Mapping[str, str], groups: int = 0
) -> list[str]:
    """Give a variant to those who have none, and return their names. Others keep theirs."""
    question_list = course.question_list(assignment)
    with course.locked():
        issued = IssuedVariants(course, assignment)
        issued.variant(issued.shared)  # refuses an assignment that is not built
        names = _assign(course, issued, students, groups)
        tables = Tables(course.db_url)
        enrol(tables, students)
        mend_names(tables, students)
        missing = _lost(course, question_list, issued.groups | issued.students)
        write_variants(course, question_list, issued, {*names, *missing})
        files.write(course.root / PLUGIN, Path(__file__).with_name("exchange.py").read_bytes())
    return names


def _assign(
    course: Course, issued: IssuedVariants, students: Collection[str], groups: int
) -> list[str]:
    """Give each new owner a code, and return their names. Students join the smallest group.

    The code is provisional: it seeds the draw, and is then replaced by a digest of the numbers.
    """
    secret = cache(lambda: secret_of(course))
    names = [f"group-{n}" for n in range(1, groups + 1) if f"group-{n}" not in issued.groups]
    for name in names:
        issued.groups[name] = secret().code(issued.assignment, "group", name)
    sizes = Counter(issued.students.values())
    for student in (x for x in students if x not in issued.students):
        codes = issued.groups.values() or [secret().code(issued.assignment, "student", student)]
        issued.students[student] = min(codes, key=sizes.__getitem__)
        sizes[issued.students[student]] += 1
        names.append(student)
    return names


def write_variants(
    course: Course, question_list: QuestionList, issued: IssuedVariants, owners: Collection[str]
) -> None:
    """Write the owners' notebooks from their stored numbers, drawing only what is missing."""
    if not owners:
        return
    name, codes = question_list.assignment, issued.groups | issued.students
    questions = {file.name for file in question_list.files}
    complete = all(questions <= issued.numbers.get(codes[x], {}).keys() for x in owners)
    secret = None if complete else secret_of(course)
    work = (
        (owner, _Request(code, issued.numbers.get(code), secret, folder_of(course, name, owner)))
        for owner, code in codes.items()
        if owner in owners
    )
    answers, seals = {}, Seals(course, question_list)
    jobs = None if len(owners) >= IN_PARALLEL else 0
    for owner, (variant, key) in spread(_make, question_list, work, jobs=jobs):
        issued.numbers[variant.code], answers[owner] = variant.numbers, key
        assigned = issued.groups if owner in issued.groups else issued.students
        assigned[owner] = variant.code
        seals.add(owner, variant)
    issued.numbers = dict(sorted(issued.numbers.items()))
    issued.secret = secret.check if secret else issued.secret
    issued.save()
    seals.save()
    for owner in codes.keys() - answers.keys():
        answers[owner] = _answers(question_list, issued.variant(codes[owner]))
    _write_key(course, issued, answers)


class Seals:
    """Tells whether an owner's notebooks in variants/ are what a build would write today.

    A seal is a digest of those notebooks and of all that they were made from.
    """

    def __init__(self, course: Course, question_list: QuestionList) -> None:
        self.course, self.question_list = course, question_list
        self._path = course.private / "built" / f"{question_list.assignment}.json"
        self._seals: dict[str, str] = read_store(self._path).get("owners", {})
        shown = question_list.title, str(question_list.due)
        self._made_from = of_notebooks(course, question_list), shown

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
        folder = folder_of(self.course, self.question_list.assignment, owner)
        paths = {name: folder / f"{name}.ipynb" for name in self.question_list.notebooks}
        return {name: path.read_bytes() for name, path in paths.items() if path.exists()}


def outdated(course: Course, question_list: QuestionList, issued: IssuedVariants) -> set[str]:
    """The owners whose notebooks are missing, or not what would be written today."""
    if not (codes := issued.groups | issued.students):
        return set()
    seals = Seals(course, question_list)
    return {x for x, code in codes.items() if not seals.notebooks(x, issued.variant(code))}


def _lost(course: Course, question_list: QuestionList, owners: Collection[str]) -> set[str]:
    """The owners who lack one of their notebooks."""
    folders = {owner: folder_of(course, question_list.assignment, owner) for owner in owners}
    names = [f"{notebook}.ipynb" for notebook in question_list.notebooks]
    return {x for x in owners if not all((folders[x] / name).exists() for name in names)}


def folder_of(course: Course, assignment: str, owner: str) -> Path:
    return course.root / "variants" / assignment / owner


def write_solution(course: Course, assignment: str, owner: str) -> Path:
    """Write the solution notebooks for one student's or group's numbers, and say where."""
    question_list, issued = course.question_list(assignment), IssuedVariants(course, assignment)
    codes = issued.groups | issued.students
    if owner not in codes:
        raise GraderError(
            f"No variant of {assignment} was issued to {owner!r}. solutions/ has the shared one."
        )
    course.prepare_to_write()
    folder = course.root / "reports" / assignment / "solutions" / owner
    for notebook in question_list.notebooks:
        with blaming(*question_list.files):
            solved = question_list.forms(notebook, issued.variant(codes[owner])).solution
        files.write(folder / f"{notebook}.ipynb", dumps(solved))
    return folder


def _make(question_list: QuestionList, request: _Request) -> tuple[Variant, dict[str, str]]:
    variant = _drawn(question_list, request)
    answers: dict[str, str] = {}
    for notebook in question_list.notebooks:
        forms = question_list.forms(notebook, variant)
        files.write(request.folder / f"{notebook}.ipynb", dumps(forms.release, indent=None))
        with blaming(*question_list.notebooks[notebook]):
            for calculation, _ in forms.questions:
                answers |= answers_of(calculation)
    return variant, answers


def _drawn(question_list: QuestionList, request: _Request) -> Variant:
    """A new variant's code is derived from its numbers, so that it never stands for others."""
    code, numbers = request.code, dict(request.numbers or {})
    if not request.secret:
        return Variant(code, numbers)
    for file in (file for file in question_list.files if file.name not in numbers):
        with blaming(file):
            seed = request.secret.seed("numbers", code)
            numbers[file.name] = encode(draw(load(file.unadapted), seed))
    if request.numbers is None:
        code = request.secret.code(code, ascii(sorted(numbers.items())))
    return Variant(code, numbers)


def _answers(question_list: QuestionList, variant: Variant) -> dict[str, str]:
    with blaming(*question_list.files):
        return {
            k: v
            for f in question_list.files
            for k, v in answers_of(calculation_of(f, variant)).items()
        }


def _for_spreadsheet(answer: str) -> str:
    """A spreadsheet would take a bare 3/16 for a date, and `as_text` a -1 for a formula."""
    return re.sub(r"^(-?\d+)/(\d+)$", r"\1 ÷ \2", answer).replace("-", "−")


def _write_key(course: Course, issued: IssuedVariants, answers: dict[str, dict[str, str]]) -> None:
    groups = {code: name for name, code in issued.groups.items()}
    rows = [
        [owner, groups.get(code, ""), code, *map(_for_spreadsheet, answers[owner].values())]
        for owner, code in (issued.groups | issued.students).items()
    ]
    header = ["id", "group", "version", *next(iter(answers.values()))]
    path = course.root / "reports" / issued.assignment / "answer-key.csv"
    files.write(path, csv_text([header, *(map(as_text, row) for row in rows)]).encode("utf-8-sig"))
