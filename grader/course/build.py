"""From question files to source/, release/, solutions/ and the gradebook's cells."""

from grader import files
from grader.authoring.choices import stated
from grader.authoring.loading import blaming, load
from grader.authoring.vetting import draw
from grader.course.built_files import refuse_to_overwrite, remove_dropped, withdraw_copies
from grader.course.plugin_lines import add_missing_lines, add_newer_lines
from grader.course.variants import folder_of, outdated, write_variants
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.grading.variants import SHARED, Variant
from grader.notebooks.cells import Cell, dumps
from grader.sandbox.wire import decode, encode
from grader.store.cases import stored_cases
from grader.store.folder import Course
from grader.store.gradebook.cells import register_cells
from grader.store.gradebook.tables import Tables
from grader.store.issued import IssuedVariants
from grader.store.secret import secret_of

STEPS = ("source", "release", "solution")


def build(course: Course, assignments: list[str]) -> None:
    syllabuses = [course.question_list(name) for name in assignments]
    with course.locked():
        if syllabuses:
            add_missing_lines(course)
        else:
            add_newer_lines(course)
        stored_cases(course, *syllabuses)
        for syllabus in syllabuses:
            _build(course, syllabus)


def enter(course: Course, tables: Tables, assignment: str, released: dict[str, list[Cell]]) -> None:
    with tables.transaction():
        register_cells(tables, course.id, assignment, course.deadline(assignment).due, released)


def refuse_renamed_givens(course: Course, syllabus: QuestionList, register: IssuedVariants) -> None:
    """A renamed given would take its default in every version, and right answers would fail."""
    drawn = [*register.groups.values(), *register.students.values()]
    if course.settings.assignments[syllabus.assignment].seed is not None:
        drawn.append(register.shared)
    oldest = register.numbers.get(drawn[0], {}) if drawn else {}
    for file in (file for file in syllabus.files if file.name in oldest):
        givens, stored = load(file).givens, decode(oldest[file.name])
        gone = [x for x in stated(stored) if x not in givens]
        new = [x for x, given in givens.items() if x not in stored and given.role == "stated"]
        if gone and new:
            raise GraderError(
                f"{file.path} now has `{new[0]}` and no `{gone[0]}`, but the issued versions store "
                f"`{gone[0]}`. Keep that name or, if none was handed out, delete {register.path}."
            )


def _build(course: Course, syllabus: QuestionList) -> None:
    name = syllabus.assignment
    for step in STEPS:
        refuse_to_overwrite(course.path(step, name), syllabus.notebooks)
    register = IssuedVariants(course, name)
    _refuse_lost_register(course, register)
    refuse_renamed_givens(course, syllabus, register)
    shared = _shared(course, syllabus, register)
    forms = {notebook: syllabus.forms(notebook, shared) for notebook in syllabus.notebooks}
    with blaming(*syllabus.files):
        texts = {step: {n: dumps(getattr(x, step)) for n, x in forms.items()} for step in STEPS}
    enter(course, Tables(course.db_url), name, {n: x.release["cells"] for n, x in forms.items()})
    register.save()
    withdraw_copies(course, name)
    for path, data in course.supporting(name).items():
        for step in ("release", "solution"):
            files.write(course.path(step, name) / path, data)
    for owner in register.students | register.groups:
        remove_dropped(folder_of(course, name, owner), name, syllabus.notebooks)
    for step in STEPS:
        folder = course.path(step, name)
        remove_dropped(folder, name, syllabus.notebooks)
        for notebook, text in texts[step].items():
            files.write(folder / f"{notebook}.ipynb", text)
    write_variants(course, syllabus, register, outdated(course, syllabus, register))


def _refuse_lost_register(course: Course, register: IssuedVariants) -> None:
    """Without it, nobody knows the numbers in the notebooks that students hold."""
    name = register.assignment
    folders = [folder_of(course, name, "")]
    if course.settings.assignments[name].seed is not None:
        folders.append(course.path("release", name))
    drawn = [str(folder) for folder in folders if any(folder.rglob("*.ipynb"))]
    if drawn and not register.path.exists():
        raise GraderError(
            f"{register.path} is missing, and it holds the numbers that were issued. Restore it "
            f"from version control or a backup. To draw anew, delete {' and '.join(drawn)}: work "
            "with other numbers is then held."
        )


def _shared(course: Course, syllabus: QuestionList, register: IssuedVariants) -> Variant:
    """The default numbers or, for an assignment with a seed, those drawn from it once."""
    seed = course.settings.assignments[syllabus.assignment].seed
    if seed is not None:
        return _seeded(course, syllabus, register, seed)
    givens = {file.name: load(file).givens for file in syllabus.files}
    # Students see the code, so it must not depend on the order of options, which tells the answer.
    seen = [
        (q, name, len(x.default) if x.role == "order" else encode(x.default))
        for q in givens
        for name, x in givens[q].items()
        if x.role != "checksums"
    ]
    defaults = {q: encode({name: x.default for name, x in givens[q].items()}) for q in givens}
    return register.share(register.code_for(seen), defaults)


def _seeded(course: Course, syllabus: QuestionList, register: IssuedVariants, seed: int) -> Variant:
    code = register.code_of_seed(seed)
    numbers = dict(register.numbers[code]) if code else {}
    if code and all(file.name in numbers for file in syllabus.files):
        return register.share(code, numbers)
    secret = secret_of(course)
    for file in (file for file in syllabus.files if file.name not in numbers):
        with blaming(file):
            numbers[file.name] = encode(draw(load(file), secret.seed("seed", str(seed))))
    code = code or SHARED + secret.code(register.assignment, ascii(sorted(numbers.items())))
    register.secret, register.seeds[str(seed)] = secret.check, code
    return register.share(code, numbers)
