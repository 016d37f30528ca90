"""`grader export`: write the final marks as CSV or into an LMS's sheet, and zip the feedback."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader import files
from grader.course.feedback import FeedbackPages
from grader.judge.results import AdjustedResult
from grader.lms.feedback_zip import feedback_zip
from grader.lms.grades import Exported, check_output, export_grades
from grader.store.folder import Course
from grader.store.results import ResultStore


@dataclass(frozen=True)
class ExportSummary:
    marks: Exported
    sheet: Path
    archive: Path | None  # None unless there is feedback to upload
    stale: list[str]  # the students whose work needs autograding
    missing: list[str]  # and those whose work has left submitted/


def export_marks(
    course: Course,
    assignment: str,
    *,
    into: Path | None = None,
    column: str | None = None,
    output: Path | None = None,
    feedback: bool = False,
) -> ExportSummary:
    output = output or course.root / "reports" / assignment / "grades.csv"
    check_output(output, into)
    with course.locked():
        store = ResultStore(course, assignment)
        store.update_gradebook()
        results = [_without_parts(adjusted) for adjusted in store.everybody()]
        marks = export_grades(
            course,
            assignment,
            results,
            into=into,
            column=column,
            again=output.exists(),
            feedback=feedback,
        )
        archive = _zip_feedback(store, marks.for_moodle, output) if feedback else None
    files.write(output, marks.content)
    stale = [x.student for x in results if x.status == "needs autograding"]
    missing = [x.student for x in results if x.status == "missing"]
    return ExportSummary(marks, output, archive, stale, missing)


def _without_parts(adjusted: AdjustedResult) -> AdjustedResult:
    """A sheet needs only totals, and a large class's whole results would fill the memory."""
    return replace(adjusted, result=adjusted.result | {"questions": {}, "written": []})


def _zip_feedback(store: ResultStore, students: Sequence[str], sheet: Path) -> Path | None:
    archive = sheet.with_name(f"{sheet.stem}-feedback.zip")
    if not students:
        archive.unlink(missing_ok=True)  # an earlier export's would not match this sheet
        return None
    pages = FeedbackPages(store)
    contents = (
        (adjusted.student, notebook, pages.page(adjusted, notebook))
        for adjusted in store.adjusted(students)
        for notebook in store.gradebook.cells.notebooks
    )
    files.write(archive, feedback_zip(contents))
    return archive
