"""Uploads that could not be taken. They are kept, and count only if staff accept them."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from grader.course.site.periods import period_of, takes_uploads
from grader.course.uploads.receipts import Refused
from grader.course.uploads.service import Uploads, check_size
from grader.errors import GraderError
from grader.store.folder import Course
from grader.store.uploads import Upload, UploadStore, with_safe_names

MOST_WAITING = 10  # of one student for one assignment

WhyNotTaken = Literal[
    "ended",
    "feedback_seen",
    "course_fault",  # the gradebook cannot say whether handing in has ended
    "elsewhere",  # the site takes no work for this assignment, so there is nothing to accept
]

log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class SetAside:
    assignment: str
    student: str
    upload: Upload


def why_not_taken(
    course: Course, assignment: str, student: str, arrived: datetime
) -> WhyNotTaken | None:
    try:
        period = period_of(course, assignment, student)
        if period and not takes_uploads(course, assignment):
            return "elsewhere"
    except GraderError as error:
        log.warning("%s", error)
        return "course_fault"
    if period is None:  # nbgrader may be generating the assignment again
        return "course_fault"
    if period.feedback_seen:
        return "feedback_seen"
    return None if period.is_open(arrived) else "ended"


def set_aside(
    course: Course,
    assignment: str,
    student: str,
    files: Sequence[tuple[str, bytes]],
    arrived: datetime,
) -> None:
    """Returns once the files are on disk, or raises `Refused`."""
    check_size(files)
    with _one_at_a_time:
        if len(waiting_for_staff(course, assignment, student)) >= MOST_WAITING:
            raise Refused("too_many_attempts", "Too many uploads wait for staff.", MOST_WAITING)
        try:
            named = with_safe_names(files)
            _store(course).add(assignment, student, named, arrived, accepts_penalty=True)
        except OSError as error:
            log.error("The upload of %r to %s could not be stored: %s", student, assignment, error)
            raise Refused("not_stored", "The upload could not be stored.") from error
    log.warning("The upload of %r to %s was set aside. See the staff page.", student, assignment)


def waiting_for_staff(course: Course, assignment: str, student: str = "") -> list[SetAside]:
    """One student's, or else the whole class's. Each student's oldest comes first."""
    store = _store(course)
    return [
        SetAside(assignment, owner, upload)
        for owner in ([student] if student else store.students_without("filing", assignment))
        for upload in store.without("filing", assignment, owner)
    ]


def accept(uploads: Uploads, kept: SetAside) -> None:
    """It becomes the student's next attempt, with the time of its arrival. Raises `Refused`."""
    upload = kept.upload
    files = list(upload.contents().items())
    with _one_at_a_time:
        if not upload.has("filing"):  # a double click
            uploads.hand_in(
                kept.assignment, kept.student, files, upload.arrived, accept_penalty=True
            )
            upload.write("filing")


def _store(course: Course) -> UploadStore:
    return UploadStore(course.private / "set-aside")
