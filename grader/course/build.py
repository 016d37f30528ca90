"""From question files to source/, release/, solutions/ and the gradebook's cells."""

from grader import files
from grader.authoring.choices import stated
from grader.authoring.loading import blaming, load
from grader.authoring.vetting import draw
from grader.course.built_files import (
    STEPS,
    hand_out,
    refuse_leaks,
    refuse_to_overwrite,
    remove_dropped,
    withdraw_copies,
)
from grader.course.plugin_lines import add_missing_lines, add_newer_lines
from grader.course.variants import folder_of, outdated, write_variants
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.grading.variants import SHARED, Variant
from grader.notebooks.cells import dumps
from grader.sandbox.wire import decode, encode
from grader.store.cases import stored_cases
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.issued import IssuedVariants
from grader.store.kinds import kind_of
from grader.store.secret import secret_of


def build(course: Course, assignments: list[str]) -> None:
    question_lists = [course.question_list(name) for name in assignments]
    with course.locked():
        if question_lists:
            add_missing_lines(course)
        else:
            add_newer_lines(course)
        stored_cases(course, *question_lists)
        for question_list in question_lists:
            _build(course, question_list)


def refuse_renamed_givens(
    course: Course, question_list: QuestionList, issued: IssuedVariants
) -> None:
    """A renamed given would take its default in every variant, and right answers would fail."""
    drawn = [*issued.groups.values(), *issued.students.values()]
    if course.settings.assignments[question_list.assignment].seed is not None:
        drawn.append(issued.shared)
    oldest = issued.numbers.get(drawn[0], {}) if drawn else {}
    for file in (file for file in question_list.files if file.name in oldest):
        givens, stored = load(file).givens, decode(oldest[file.name])
        gone = [x for x in stated(stored) if x not in givens]
        new = [x for x, given in givens.items() if x not in stored and given.role == "stated"]
        if gone and new:
            raise GraderError(
                f"{file.path} now has `{new[0]}` and no `{gone[0]}`, but the issued variants store "
                f"`{gone[0]}`. Keep that name or, if none was handed out, delete {issued.path}."
            )


def _build(course: Course, question_list: QuestionList) -> None:
    name = question_list.assignment
    for step in STEPS:
        refuse_to_overwrite(course.path(step, name), question_list.notebooks)
    refuse_leaks(course, question_list)
    issued = IssuedVariants(course, name)
    _refuse_lost_numbers(course, issued)
    refuse_renamed_givens(course, question_list, issued)
    shared = _shared(course, question_list, issued)
    forms = {
        notebook: question_list.forms(notebook, shared) for notebook in question_list.notebooks
    }
    with blaming(*question_list.files):
        texts = {
            step: {notebook: dumps(getattr(form, step)) for notebook, form in forms.items()}
            for step in STEPS
        }
        released = {notebook: form.release["cells"] for notebook, form in forms.items()}
    kind_of(course, name).enter_cells(Tables(course.db_url), released)
    issued.save()
    withdraw_copies(course, name)
    hand_out(course, question_list)
    for owner in issued.students | issued.groups:
        remove_dropped(folder_of(course, name, owner), name, question_list.notebooks)
    for step in STEPS:
        folder = course.path(step, name)
        remove_dropped(folder, name, question_list.notebooks)
        for notebook, text in texts[step].items():
            files.write(folder / f"{notebook}.ipynb", text)
    write_variants(course, question_list, issued, outdated(course, question_list, issued))


def _refuse_lost_numbers(course: Course, issued: IssuedVariants) -> None:
    """Without its file in issued/, nobody knows the numbers in the notebooks that students hold."""
    name = issued.assignment
    folders = [folder_of(course, name, "")]
    if course.settings.assignments[name].seed is not None:
        folders.append(course.path("release", name))
    drawn = [str(folder) for folder in folders if any(folder.rglob("*.ipynb"))]
    if drawn and not issued.path.exists():
        raise GraderError(
            f"{issued.path} is missing, and it holds the numbers that were issued. Restore it "
            f"from version control or a backup. To draw anew, delete {' and '.join(drawn)}: work "
            "with other numbers is then held."
        )


def _shared(course: Course, question_list: QuestionList, issued: IssuedVariants) -> Variant:
    """The default numbers or, for an assignment with a seed, those drawn from it once."""
    seed = course.settings.assignments[question_list.assignment].seed
    if seed is not None:
        return _seeded(course, question_list, issued, seed)
    givens = {file.name: load(file).givens for file in question_list.files}
    # Students see the code, so it must not depend on the order of options, which tells the answer.
    seen = [
        (question, name, len(given.default) if given.role == "order" else encode(given.default))
        for question in givens
        for name, given in givens[question].items()
        if given.role != "checksums"
    ]
    defaults = {
        question: encode({name: given.default for name, given in givens[question].items()})
        for question in givens
    }
    return issued.share(issued.code_for(seen), defaults)


def _seeded(
    course: Course, question_list: QuestionList, issued: IssuedVariants, seed: int
) -> Variant:
    code = issued.code_of_seed(seed)
    numbers = dict(issued.numbers[code]) if code else {}
    if code and all(file.name in numbers for file in question_list.files):
        return issued.share(code, numbers)
    secret = secret_of(course)
    for file in (file for file in question_list.files if file.name not in numbers):
        with blaming(file):
            numbers[file.name] = encode(draw(load(file.unadapted), secret.seed("seed", str(seed))))
    code = code or SHARED + secret.code(issued.assignment, ascii(sorted(numbers.items())))
    issued.secret, issued.seeds[str(seed)] = secret.check, code
    return issued.share(code, numbers)
