"""Run a notebook for its variables alone. No function is examined, so no hidden case is used."""

from collections.abc import Iterator

from grader.authoring.exercise import Exercise
from grader.authoring.task import Task
from grader.grading.generated.assignment import GeneratedMarker
from grader.grading.generated.run import NotebookRun
from grader.grading.holds.losses import Holds
from grader.grading.marker import Findings, RecoveredNotebook
from grader.grading.working_folder import WorkingFolder
from grader.judge.results import Mark
from grader.sandbox.host.session import Session


class ValuesMarker(GeneratedMarker):
    def __init__(self, full: GeneratedMarker) -> None:
        super().__init__(full.assignment)
        self.composed = full.composed

    def mark(
        self, notebook: RecoveredNotebook, session: Session, folder: WorkingFolder
    ) -> Iterator[Findings]:
        holds = Holds(notebook, session, self.assignment, folder.left_out, keep_going=True)
        return _ValuesRun(notebook, session, self._examiner, holds).mark()


class _ValuesRun(NotebookRun):
    def _examine(self, exercise: Exercise, task: Task) -> dict[str, Mark]:
        return {}
