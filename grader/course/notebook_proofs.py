"""Prove a question's notebooks in the sandbox: as they are graded, and as students run them."""

from collections.abc import Collection, Iterator

from grader.authoring.calculation import Calculation
from grader.authoring.checks import AuthorError
from grader.authoring.exercise import Demo, Exercise
from grader.course.simulate import as_answer, filled
from grader.errors import GraderError
from grader.grading import Grader
from grader.grading.assess import assessor_for
from grader.grading.generated.assignment import GeneratedAssignment
from grader.grading.records import Assessment, Submission
from grader.grading.variants import Variant
from grader.notebooks.cells import Cell, Notebook, Role, dumps, role_of
from grader.sandbox.outcomes import CellRun, Failure
from grader.submissions.reading import read_cells

NOTEBOOK = "notebook"  # the name of the one that a question is tried in
STUDENTS_HAVE = ("network", "command", "input", "refusal", "limit", "library")  # unlike the sandbox


def prove_notebooks(assignment: GeneratedAssignment) -> list[str]:
    """Raise `AuthorError` at the first promise that does not hold, or return remarks."""
    forms = assignment.questions.forms(NOTEBOOK, Variant())
    [calculation] = assignment.questions.calculations(NOTEBOOK, Variant())
    exercise = calculation.exercise
    _prove_blank_runs(assignment, exercise, forms.release)
    if score := _assess(assignment, forms.release).score:
        raise AuthorError(f"the blank notebook earns {score:g} points")
    for name, notebook in _right_notebooks(calculation, forms.solution):
        marks = _assess(assignment, notebook).questions.get(exercise.name)
        for part, mark in marks["parts"].items() if marks else ():
            if not mark["score"]:
                message = f"in a notebook, `{name}` fails `{part}`. {mark['message']}"
                raise AuthorError(message, defines=name if name.isidentifier() else part)
    return list(_prove_solution_runs(assignment, exercise, forms.solution))


def _prove_blank_runs(
    assignment: GeneratedAssignment, exercise: Exercise, release: Notebook
) -> None:
    """Demos are left out, as they may show the student's own function at work."""
    for cell, ran in _run_all(assignment, release, skipping=["demo"]):
        if ran.failures:
            raise _failure_of(cell, ran.failures[0], exercise, release, "blank")


def _prove_solution_runs(
    assignment: GeneratedAssignment, exercise: Exercise, solution: Notebook
) -> Iterator[str]:
    for cell, ran in _run_all(assignment, solution):
        if ran.failures:
            error = _failure_of(cell, ran.failures[0], exercise, solution, "solved")
            if role_of(cell) != "demo" or not _may_work_for_students(ran.failures[0]):
                raise error
            yield f"Try this in Jupyter, as the sandbox may be the cause: {error}"
        elif role_of(cell) == "check" and (said := "".join(ran.stderr).strip()):
            message = f"the solution does not pass the notebook's self-check, which says: {said}"
            raise AuthorError(message, near=".self_check" if _has_laws(exercise) else "examples=")


def _has_laws(exercise: Exercise) -> bool:
    return any(task.public_laws for task in exercise.tasks)


def _may_work_for_students(failure: Failure) -> bool:
    return failure.kind != "error" or bool(failure.lack and failure.lack.kind in STUDENTS_HAVE)


def _run_all(
    assignment: GeneratedAssignment, notebook: Notebook, skipping: Collection[Role] = ()
) -> list[tuple[Cell, CellRun]]:
    """Run the cells as a student does. Grading leaves out the self-check and the demos."""
    cells = [
        cell
        for cell in notebook["cells"]
        if cell["cell_type"] == "code" and role_of(cell) not in skipping
    ]
    with assessor_for(assignment).sandbox.session(files=assignment.files) as session:
        return [(cell, session.run(cell["source"], keep_going=False)) for cell in cells]


def _failure_of(
    cell: Cell, failure: Failure, exercise: Exercise, notebook: Notebook, state: str
) -> AuthorError:
    role = role_of(cell)
    said = f"fails in the {state} notebook. {failure.message}"
    if role == "demo":
        demos = [block.function for block in exercise.blocks if isinstance(block, Demo)]
        place = [x for x in notebook["cells"] if role_of(x) == "demo"].index(cell)
        name = demos[place].__name__
        return AuthorError(f"the demo `{name}` {said}", defines=name)
    if role == "setup":
        return AuthorError(f"the setup cell `{cell['id']}` {said}", near=".setup(")
    if role == "written":
        return AuthorError(f"the model of the cell `{cell['id']}` {said}", near=".code(")
    if role == "answer":
        return AuthorError(f"the answer cell `{cell['id']}` {said}", near=".solution")
    return AuthorError(f"the self-check {said}", near="examples=")


def _assess(assignment: GeneratedAssignment, notebook: Notebook) -> Assessment:
    cells = read_cells(dumps(notebook).encode())
    submission = Submission(student="", notebooks={NOTEBOOK: cells}, variants={NOTEBOOK: Variant()})
    with Grader([assignment], jobs=0) as grader:  # this is a worker already
        assessment = grader.assess(assignment.name, submission)
    if assessment.reasons:
        raise GraderError(assessment.reasons[0].text)
    return assessment


def _right_notebooks(
    calculation: Calculation, solution: Notebook
) -> Iterator[tuple[str, Notebook]]:
    yield "the solution", solution
    for task in calculation.exercise.tasks:
        for right in task.rights:
            yield right.__name__, filled(solution, {task.name: as_answer(calculation, task, right)})
