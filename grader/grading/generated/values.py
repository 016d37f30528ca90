"""Run a notebook to see what it defines. No function is called, so no hidden case is used."""

from collections.abc import Iterator

from grader.authoring.exercise import Exercise
from grader.authoring.task import Task
from grader.grading.generated.assignment import GeneratedMarker
from grader.grading.generated.run import NotebookRun
from grader.grading.holds.losses import Holds
from grader.grading.marker import Findings, RecoveredNotebook
from grader.grading.working_folder import WorkingFolder
from grader.judge.results import Mark, failed, marked
from grader.sandbox.host.session import Failure, Session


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
        """One mark, under the function's name, which says only whether defining it failed."""
        function = self._values([task.name]).get(task.name)
        if isinstance(function, Failure):
            return {task.name: failed(function, 1)}
        return {task.name: marked("unanswered" if function is None else "correct", 1, "")}
