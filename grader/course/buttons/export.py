"""`nbgrader export`, with nbgrader's columns and a blank for each mark that is not final."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook, SubmittedAssignment
from nbgrader.plugins import CsvExportPlugin

from grader import files
from grader.course.buttons.context import course_of
from grader.course.buttons.statuses import results_in, store_of
from grader.errors import GraderError
from grader.spreadsheet import as_text, csv_text
from grader.store.folder import Course

ABOUT = ("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email")
MARKS = ("raw_score", "late_submission_penalty", "score", "max_score")


class Export(CsvExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        path = Path(self.to or "grades.csv")
        try:
            course = course_of(self.parent)
            with course.locked():
                names = _chosen([x.name for x in gradebook.assignments], self.assignment)
                rows = [row for name in names for row in self._rows(course, gradebook, name)]
        except GraderError as error:
            self.parent.fail("%s", error)
        files.write(path, csv_text([ABOUT + MARKS, *rows]))
        self.log.info("Exported grades to %s", path)

    def _rows(self, course: Course, gradebook: Gradebook, name: str) -> Iterator[list[object]]:
        results = {}
        if store := store_of(course, name):
            store.update_gradebook()
            gradebook.db.expire_all()  # so that nbgrader reads the new due date and penalties
            results = results_in(store)
        assignment = gradebook.find_assignment(name)
        due, worth = assignment.duedate, assignment.max_score
        submissions = {x.student_id: x for x in assignment.submissions}
        people = {x.id: (x.last_name, x.first_name, x.email) for x in gradebook.students}
        handed_in = set(course.students("submitted", name))
        for student in _chosen([*people, *sorted(handed_in - people.keys())], self.student):
            submission = submissions.get(student)
            if student in results:
                waits = results[student].waits
            else:
                waits = self._why_nbgrader_waits(course, name, student, submission)
            if waits:
                self.log.warning("Left blank: %s in %s (%s)", student, name, waits)
            texts = (as_text(x or "") for x in (student, *people.get(student, ("", "", ""))))
            marks = ("", "", "") if waits else _marks(submission)
            yield [as_text(name), due, submission and submission.timestamp, *texts, *marks, worth]

    def _why_nbgrader_waits(
        self, course: Course, name: str, student: str, submission: SubmittedAssignment | None
    ) -> str | None:
        """For work that we have not graded, such as another kernel's."""
        folder = course.path("submitted", name, student)
        if submission is None:
            return "needs autograding" if folder.exists() else None
        if folder.exists():
            try:
                handed_in = self.parent.coursedir.get_existing_timestamp(str(folder))
            except (OverflowError, ValueError):
                return "timestamp.txt cannot be read"
            graded = course.path("autograded", name, student).exists()
            if not graded or handed_in != submission.timestamp:
                return "needs autograding"
        return "not marked yet" if submission.needs_manual_grade else None


def _marks(submission: SubmittedAssignment | None) -> tuple[float, float, float]:
    if submission is None:
        return 0.0, 0.0, 0.0
    raw, penalty = submission.score, submission.late_submission_penalty
    return raw, penalty, round(max(0.0, raw - penalty), 6)


def _chosen(names: list[str], wanted: list[object]) -> list[str]:
    return [name for name in names if not wanted or name in map(str, wanted)]
