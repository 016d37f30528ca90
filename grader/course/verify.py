"""Prove questions: their declared answers in the judge, then their notebooks in the sandbox."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from grader.authoring.calculation import Calculation
from grader.authoring.checks import AuthorError
from grader.authoring.loading import QuestionFile, blaming, find, load
from grader.authoring.source import refuse_lost_backslashes
from grader.course.simulate import as_answer, filled
from grader.errors import GraderError
from grader.grading.assignment import Assignment, Graded, Job, QuestionList, Variant
from grader.grading.grade import grade
from grader.grading.workers.pools import spread
from grader.judge.cases import Selection
from grader.judge.examiner import Examiner
from grader.judge.part_proofs import prove_parts
from grader.judge.task_proofs import prove_task, review_left_out, review_mutants
from grader.notebooks.cells import Notebook, dumps
from grader.sandbox.host import why_no_code_runs, why_unconfined
from grader.store.cases import stored_selections
from grader.store.folder import Course
from grader.submissions.reading import read_cells


@dataclass(frozen=True)
class Review:
    fault: str | None  # the promise that the question breaks
    remarks: list[str]  # what its author should look at, such as mutants that survive


def questions_of(course: Course, names: list[str]) -> list[QuestionFile]:
    """The named questions and assignments or, with no names, all that the course has."""
    own = sorted(path.stem for path in course.root.glob("questions/[!_.]*.py"))
    files = [
        file
        for name in names or [*course.generated, *own]
        for file in (
            course.syllabus(name).files if course.is_generated(name) else [find(name, course.root)]
        )
    ]
    return list(dict.fromkeys(files))


def verify(course: Course, files: list[QuestionFile], seeds: int) -> Iterator[tuple[str, Review]]:
    """Yield each question's name with what was found."""
    if reason := why_no_code_runs():
        raise GraderError(reason)
    with course.locked():
        selections = stored_selections(course, QuestionList("", "", {"all": tuple(files)}))
    paper = Assignment("", {}, course.settings.limits, (course.root,), confine=not why_unconfined())
    work = ((file.name, (file, selections.get(file.name, Selection()), seeds)) for file in files)
    sound = set[str]()
    for name, review in spread(_verify, paper, work):
        sound |= set() if review.fault else {name}
        yield name, review
    if len(sound) == len(files):
        _compose_notebooks_with(course, sound)


def _compose_notebooks_with(course: Course, questions: set[str]) -> None:
    """A question that is sound alone may clash with another in its notebook."""
    for assignment in course.generated:
        for notebook, listed in course.settings.assignments[assignment].notebooks.items():
            if questions.intersection(listed):
                course.syllabus(assignment).forms(notebook, Variant())


def _verify(paper: Assignment, work: tuple[QuestionFile, Selection, int]) -> Review:
    file, selection, seeds = work
    cases, remarks = selection.cases, list[str]()
    try:
        with blaming(file):
            refuse_lost_backslashes(file.code)
            prove_parts(load(file), seeds)
            for task in load(file).tasks:
                examiner = Examiner(task, cases)
                prove_task(task, examiner)
                remarks += review_left_out(task, selection.left_out)
                remarks += review_mutants(task, examiner)
            syllabus = QuestionList("verify", "Verify", {"notebook": (file,)})
            paper = replace(paper, syllabus=syllabus, cases={file.name: cases})
            _sit(replace(paper, digest=repr((file, cases)), issued={"notebook": []}), syllabus)
    except GraderError as error:
        return Review(str(error), remarks)
    return Review(None, remarks)


def _sit(paper: Assignment, syllabus: QuestionList) -> None:
    forms, [calculation] = (
        syllabus.forms("notebook", Variant()),
        syllabus.calculations("notebook", Variant()),
    )

    def marks(notebook: Notebook) -> Graded:
        cells = read_cells(dumps(notebook).encode())
        [graded] = grade(paper, Job({"notebook": cells}, {}, ({"notebook": Variant()},)))
        if graded.reasons:
            raise GraderError(graded.reasons[0].text)
        return graded

    if score := marks(forms.release).score:
        raise AuthorError(f"the blank notebook earns {score:g} points")
    for name, notebook in _right_notebooks(calculation, forms.solution):
        for part, mark in marks(notebook).questions[calculation.exercise.name]["parts"].items():
            if not mark["score"]:
                message = f"in a notebook, `{name}` fails `{part}`. {mark['message']}"
                raise AuthorError(message, defines=name)


def _right_notebooks(
    calculation: Calculation, solution: Notebook
) -> Iterator[tuple[str, Notebook]]:
    yield "the solution", solution
    for task in calculation.exercise.tasks:
        for right in task.rights:
            yield right.__name__, filled(solution, {task.name: as_answer(calculation, task, right)})
