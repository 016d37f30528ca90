"""Grade a class: this process reads, workers assess, and this process records.

Whatever fails in reading, grading or storing a submission holds that one alone.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from grader.course.assignments import assignment_of
from grader.course.build import enter
from grader.course.feedback import FeedbackPages
from grader.course.intake import Intake, Provenance
from grader.course.recording import DISK_FULL, Recorder, SummaryLine, as_run
from grader.errors import GraderError
from grader.grading.assess import assess
from grader.grading.assignment import Assignment
from grader.grading.records import Submission
from grader.grading.workers.pools import try_each
from grader.sandbox.host import why_no_code_runs, why_unconfined
from grader.store.folder import Course
from grader.store.gradebook.cells import refuse_unlisted
from grader.store.gradebook.tables import Tables
from grader.store.results import ResultStore
from grader.submissions.gathering import gather


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    force: bool = False
    scheduler: str | None = None
    confine: bool = True


def autograde(
    course: Course,
    name: str,
    students: Sequence[str],
    options: Options,
    advance: Callable[[], object] = lambda: None,
) -> list[SummaryLine]:
    """Grade these students' work on the assignment `name`. `advance` is called for each."""
    if not options.scheduler:
        _refuse_unfit_machine(confine=options.confine)
    with course.locked():
        tables = Tables(course.db_url)
        refuse_unlisted(course, tables, name)
        assignment = assignment_of(course, name, confine=options.confine)
        if course.is_generated(name):  # nbgrader enters the cells of an ordinary one
            enter(course, tables, name, dict(assignment.issued))
        store = ResultStore(course, name, tables)
        store.prepare_to_grade()
        return _ClassRun(store, assignment, options, advance).grade(students)


def _refuse_unfit_machine(*, confine: bool) -> None:
    if problem := why_no_code_runs():
        raise GraderError(problem)
    if confine and (problem := why_unconfined()):
        raise GraderError(
            f"Student code cannot be confined here. {problem} Grade on such a machine, in a Linux "
            "virtual machine or WSL 2, or on a cluster with --scheduler. Or, if you trust every "
            "submission with all your files, pass --no-sandbox."
        )


class _ClassRun:
    def __init__(
        self,
        store: ResultStore,
        assignment: Assignment,
        options: Options,
        advance: Callable[[], object],
    ) -> None:
        self.store = store
        self.assignment = assignment
        self.options = options
        self.advance = advance
        self.intake = Intake(store, assignment)
        self.pages = FeedbackPages(store)
        self.recorder = Recorder(store, assignment, self.pages)

    def grade(self, students: Sequence[str]) -> list[SummaryLine]:
        try:
            self.pages.take_back_solutions()
            self._assess_and_record(self._submissions(students))
            return self.recorder.finish()
        except KeyboardInterrupt:
            self.recorder.commit()
            raise
        except OSError as error:
            if error.errno not in DISK_FULL:
                raise
            raise GraderError(
                f"Cannot write {error.filename or self.store.course.root}: {error.strerror}. "
                "The marks so far are kept. Make room and run this again."
            ) from error

    def _assess_and_record(self, submissions: Iterator[tuple[Provenance, Submission]]) -> None:
        jobs, scheduler = self.options.jobs, self.options.scheduler
        assessments = try_each(assess, self.assignment, submissions, jobs=jobs, scheduler=scheduler)
        with closing(assessments):
            for provenance, assessment in assessments:
                if isinstance(assessment, Exception):
                    self.recorder.record_failure(provenance, "graded", assessment)
                else:
                    self.recorder.record(provenance, assessment)
                del assessment  # its notebooks may be large
                self.advance()

    def _submissions(self, students: Sequence[str]) -> Iterator[tuple[Provenance, Submission]]:
        """Those whose marks may have changed, read only as workers need them."""
        for student in students:
            if read := self._read(student):
                yield read.pop()  # so that no variable here keeps its files in memory
            else:
                self.advance()

    def _read(self, student: str) -> list[tuple[Provenance, Submission]]:
        """The student's submission, or nothing if it is unchanged or cannot be read."""
        store = self.store
        try:
            submitted = gather(store.course.path("submitted", store.assignment, student))
            fingerprint = store.fingerprint(student, submitted)
            stored = self._reusable_result(student, fingerprint)
            if not stored:
                return [self.intake.read(student, submitted, fingerprint)]
        except Exception as error:
            self.recorder.record_failure(Provenance(student), "read", error)
        else:
            self.recorder.keep(student, stored)
        return []

    def _reusable_result(self, student: str, fingerprint: str) -> bytes | None:
        last = self.store.ledger.get(student, {})
        if self.options.force or last.get("fingerprint") != as_run(fingerprint, self.assignment):
            return None
        return self.store.stored(student)
