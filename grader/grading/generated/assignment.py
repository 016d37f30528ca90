"""An assignment that is built from questions, and how its notebooks are marked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from grader.authoring.loading import QuestionFile
from grader.authoring.task import Task
from grader.grading.assignment import Assignment, QuestionList
from grader.grading.generated.run import NotebookRun
from grader.grading.holds.losses import Holds
from grader.grading.marker import Findings, IssuedNotebook, Marker, RecoveredNotebook
from grader.grading.records import Submission
from grader.grading.variants import Variant, VariantChoice, VariantOwners
from grader.grading.working_folder import WorkingFolder
from grader.judge.cases.selection import Cases
from grader.judge.tasks.examiner import Examiner
from grader.notebooks.cells import loads
from grader.notebooks.compose import compose
from grader.sandbox.host.session import Session
from grader.submissions.finding import stamp_of
from grader.submissions.reading import SubmittedCell

MAX_COMPOSED = 100  # notebooks that a worker keeps in memory


@dataclass(frozen=True, kw_only=True)
class GeneratedAssignment(Assignment):
    questions: QuestionList
    cases: Mapping[str, Cases] = field(repr=False)  # by question
    variants: VariantOwners = field(repr=False)

    def choose_variants(
        self, student: str, notebooks: Mapping[str, list[SubmittedCell]], decided: str | None
    ) -> VariantChoice:
        stamps = {name: stamp_of(cells) for name, cells in notebooks.items()}
        codes = {name: stamp[2] for name, stamp in stamps.items() if stamp}
        return self.variants.choose(student, self.issued, codes, decided)

    def personal_variant(self, student: str) -> Variant | None:
        return self.variants.own(student) if student in self.variants.students else None

    def new_marker(self) -> Marker:
        return GeneratedMarker(self)


class GeneratedMarker:
    allows_shell = False
    # Our setup cells import the heavy libraries inside functions that grading never calls.
    lazy_roles: Collection[str] = ("setup",)

    def __init__(self, assignment: GeneratedAssignment) -> None:
        self.assignment = assignment
        self.composed: dict[tuple[object, ...], IssuedNotebook] = {}
        self._examiners: dict[Task, Examiner] = {}

    def question_files(self, notebook: str) -> Sequence[QuestionFile]:
        return self.assignment.questions.notebooks[notebook]

    def extra_files(self, submission: Submission) -> dict[str, bytes]:
        return {}

    def issued(self, notebook: str, variant: Variant, submission: Submission) -> IssuedNotebook:
        questions = self.assignment.questions
        if released := submission.released.get((notebook, variant.code)):
            return IssuedNotebook(
                loads(released)["cells"], questions.calculations(notebook, variant)
            )
        key = (notebook, variant.code, *variant.numbers.items())
        if key not in self.composed:
            if len(self.composed) > MAX_COMPOSED:
                self.composed.clear()
            calculations = questions.calculations(notebook, variant)
            forms = compose(
                questions.assignment, questions.title, notebook, calculations, variant.code
            )
            self.composed[key] = IssuedNotebook(forms.release["cells"], calculations)
        return self.composed[key]

    def mark(
        self, notebook: RecoveredNotebook, session: Session, folder: WorkingFolder
    ) -> Iterator[Findings]:
        holds = Holds(notebook, session, self.assignment, folder.left_out, keep_going=True)
        return NotebookRun(notebook, session, self._examiner, holds).mark()

    def _examiner(self, question: str, task: Task) -> Examiner:
        if task not in self._examiners:
            self._examiners[task] = Examiner(task, self.assignment.cases[question])
        return self._examiners[task]
