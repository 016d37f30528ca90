"""An assignment of ordinary nbgrader notebooks, and how they are marked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.authoring.loading import QuestionFile
from grader.grading.assignment import Assignment
from grader.grading.holds.losses import Holds
from grader.grading.marker import Findings, IssuedNotebook, Marker, RecoveredNotebook
from grader.grading.ordinary.run import OrdinaryRun
from grader.grading.records import Submission
from grader.grading.variants import Variant, VariantChoice
from grader.grading.working_folder import WorkingFolder
from grader.notebooks import cells
from grader.sandbox.host.session import Session
from grader.submissions.reading import SubmittedCell


@dataclass(frozen=True, kw_only=True)
class OrdinaryAssignment(Assignment):
    harmless_stderr: str = ""  # a pattern for text on stderr that fails no test

    def choose_variants(
        self, student: str, notebooks: Mapping[str, list[SubmittedCell]], decided: str | None
    ) -> VariantChoice:
        return VariantChoice(dict.fromkeys(self.issued, Variant()))

    def personal_variant(self, student: str) -> Variant | None:
        return None

    def new_marker(self) -> Marker:
        return OrdinaryMarker(self)


class OrdinaryMarker:
    allows_shell = True
    lazy_roles: Collection[str] = ()

    def __init__(self, assignment: OrdinaryAssignment) -> None:
        self.assignment = assignment

    def question_files(self, notebook: str) -> Sequence[QuestionFile]:
        return ()

    def extra_files(self, submission: Submission) -> dict[str, bytes]:
        """The notebooks themselves, if any code speaks of one, as `%run other.ipynb` does."""
        notebooks = submission.notebooks
        code = (x.source for typed in notebooks.values() for x in typed if x.kind == "code")
        tests = (x.get("whole", "") for issued in self.assignment.issued.values() for x in issued)
        if not any("ipynb" in text for text in (*code, *tests)):
            return {}
        return {f"{name}.ipynb": _as_file(typed) for name, typed in notebooks.items()}

    def issued(self, notebook: str, variant: Variant, submission: Submission) -> IssuedNotebook:
        return IssuedNotebook(self.assignment.issued[notebook])

    def mark(
        self, notebook: RecoveredNotebook, session: Session, folder: WorkingFolder
    ) -> Iterator[Findings]:
        names = list(self.assignment.issued)
        prefix = f"{notebook.name}/" if len(names) > 1 else ""
        run = OrdinaryRun(notebook, prefix, self.assignment.harmless_stderr)
        if not notebook.handed_in:
            yield from run.mark_unanswered()
            return
        holds = Holds(notebook, session, self.assignment, folder.left_out, keep_going=False)
        yield from run.mark(session, holds)
        if notebook.name != names[-1]:
            folder.keep(notebook.name, session)


def _as_file(typed: list[SubmittedCell]) -> bytes:
    copies = [cells.bare(cell.kind, cell.source, f"cell-{n}") for n, cell in enumerate(typed)]
    return cells.dumps(cells.notebook(copies)).encode()
