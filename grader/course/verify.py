"""Prove questions: their declared answers in the judge, then their notebooks in the sandbox."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from grader.authoring.exercise import Exercise
from grader.authoring.loading import QuestionFile, blaming, load
from grader.authoring.source import refuse_lost_backslashes
from grader.authoring.time_limits import under
from grader.course.notebook_proofs import NOTEBOOK, prove_notebooks
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.grading.generated.assignment import GeneratedAssignment
from grader.grading.variants import Variant, VariantOwners
from grader.grading.workers.pools import spread
from grader.judge.cases.selection import Selection, select_cases
from grader.judge.parts.proofs import prove_parts
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.proofs import prove_first_cases, prove_task, review_left_out, review_mutants
from grader.sandbox.host import refuse_unfit_machine, why_unconfined
from grader.store.cases import stored_selections
from grader.store.folder import Course


@dataclass(frozen=True)
class Review:
    fault: str | None  # the promise that the question breaks
    remarks: list[str]  # what its author should look at, such as mutants that survive


def questions_of(course: Course, names: list[str]) -> list[QuestionFile]:
    """The named questions and assignments or, with no names, all that the course has."""
    own = sorted(path.stem for path in course.root.glob("questions/[!_.]*.py"))
    files: list[QuestionFile] = []
    for name in names or [*course.generated, *own]:
        if name in course.generated:
            files += course.question_list(name).files
        else:
            files.append(course.question(name))
    first: dict[str, QuestionFile] = {}
    for file in files:
        # Scaled points are rounded, which must not decide a proof.
        first.setdefault(file.name, replace(file, adaptation=replace(file.adaptation, points=None)))
    return list(first.values())


def verify(course: Course, files: list[QuestionFile], seeds: int) -> Iterator[tuple[str, Review]]:
    """Yield each question's name with what was found."""
    refuse_unfit_machine(confine=False)
    files = [replace(file, for_author=True) for file in files]
    with course.locked():
        found = dict(stored_selections(course, files, _select_if_sound))
    selections = {name: x for name, x in found.items() if isinstance(x, Selection)}
    faults = {name: x for name, x in found.items() if isinstance(x, Exception)}
    for name, fault in faults.items():
        if not isinstance(fault, GraderError):
            raise fault
        yield name, Review(str(fault), [])
    settings = GeneratedAssignment(
        name="verify",
        digest="",
        course_folder=course.root,
        issued={NOTEBOOK: []},
        limits=course.settings.limits,
        hidden=(course.root,),
        confine=not why_unconfined(),
        questions=QuestionList("verify", "Verify", {}),
        cases={},
        variants=VariantOwners("verify", course.root),
    )
    left = (file for file in files if file.name not in faults)
    work = ((file.name, (file, selections.get(file.name, Selection()), seeds)) for file in left)
    sound = set[str]()
    for name, review in spread(_verify, settings, work):
        if not review.fault:
            sound.add(name)
        yield name, review
    if len(sound) == len(files):
        _compose_notebooks_with(course, sound)


def _select_if_sound(exercise: Exercise) -> Selection:
    for task in exercise.tasks:
        prove_first_cases(task)
    return select_cases(exercise)


def _compose_notebooks_with(course: Course, questions: set[str]) -> None:
    """A question that is sound alone may clash with another in its notebook."""
    for assignment in course.generated:
        for notebook, listed in course.settings.assignments[assignment].notebooks.items():
            if questions.intersection(listed):
                course.question_list(assignment).forms(notebook, Variant())


def _verify(settings: GeneratedAssignment, work: tuple[QuestionFile, Selection, int]) -> Review:
    """`settings` is an assignment with no questions yet."""
    file, selection, seeds = work
    cases, remarks = selection.cases, list[str]()
    try:
        with under(settings.limits), blaming(file):
            refuse_lost_backslashes(file.code)
            prove_parts(load(file), seeds)
            for task in load(file).tasks:
                examiner = Examiner(task, cases)
                remarks += prove_task(task, examiner)
                remarks += review_left_out(task, selection.left_out)
                remarks += review_mutants(task, examiner)
            assignment = replace(
                settings,
                digest=repr((file, cases)),
                questions=replace(settings.questions, notebooks={NOTEBOOK: (file,)}),
                cases={file.name: cases},
                files={x.name: x.content for x in file.data if not x.hidden},
            )
            remarks += prove_notebooks(assignment)
    except GraderError as error:
        return Review(str(error), remarks)
    return Review(None, remarks)
