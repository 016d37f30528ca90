"""Grade a class: this process reads, workers assess, and this process records.

Whatever fails in reading, grading or storing a submission holds that one alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.assignments import assignment_of
from grader.course.feedback import FeedbackPages
from grader.course.intake import Intake, Provenance
from grader.course.recording import DISK_FULL, Recorder, SummaryLine, as_run
from grader.course.uploads.filing import Filer
from grader.errors import GraderError
from grader.grading import Grader
from grader.grading.assignment import Assignment
from grader.grading.records import Submission
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.kinds import kind_of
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
    with course.locked():
        tables, kind = Tables(course.db_url), kind_of(course, name)
        kind.refuse_unlisted(tables)
        assignment = assignment_of(course, name, confine=options.confine)
        jobs, scheduler = options.jobs, options.scheduler
        with Grader([assignment], jobs=jobs, scheduler=scheduler, cwd=Path.cwd()) as grader:
            kind.enter_cells(tables, assignment.issued)
            store = ResultStore(course, name, tables)
            store.prepare_to_grade()
            return _ClassRun(store, assignment, options, advance).grade(grader, students)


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
        self.filer = Filer(store, assignment, self.intake)
        self.pages = FeedbackPages(store)
        self.recorder = Recorder(store, assignment, self.pages)

    def grade(self, grader: Grader, students: Sequence[str]) -> list[SummaryLine]:
        try:
            self.pages.take_back_solutions()
            self._assess_and_record(grader, self._submissions(students))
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

    def _assess_and_record(
        self, grader: Grader, submissions: Iterator[tuple[Provenance, Submission]]
    ) -> None:
        for provenance, assessment in grader.assess_each(self.assignment.name, submissions):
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
            self.filer.file_uploads(student)  # the server may have stopped, or wait for our lock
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
        if self.options.force:
            return None
        return self.store.stored_under(student, as_run(fingerprint, self.assignment))
