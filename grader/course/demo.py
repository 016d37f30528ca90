"""`grader demo`: a scratch course in which a simulated class has handed in its work."""

import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from grader import files
from grader.course.build import build
from grader.course.init import bundled_assignments, init
from grader.course.links import changing_links
from grader.course.simulate import simulate_class
from grader.sandbox.limits import Limits
from grader.store.clock import Clock
from grader.store.folder import Course
from grader.store.results import ResultStore
from grader.store.settings import FILE

CLASS_SIZE = 30
CALL_SECONDS = 1  # some simulated students loop for ever, and nobody wants to wait for them
FOR_SITE = """\
opens = "{opens}"
due = "{due} 23:59"
late = {{ percent_per_day = 10 }}
early_feedback = {{ level = "mistakes", attempts = 3 }}
practice = ["ex2", "ex4", "ex6", "bias_variance", "scales"]
"""


def demo_course(folder: Path | None, *, for_site: bool = False) -> tuple[Course, str]:
    """The course, and the one assignment that is built in it: the template's first."""
    assignment = bundled_assignments()[0]
    course = init(folder or Path(tempfile.mkdtemp(prefix="grader-demo-")), [assignment])
    if for_site:
        _open_on_the_site(course, assignment)
    simulate_class(course, assignment, CLASS_SIZE)
    _date_submissions(course, assignment)
    course.settings = replace(course.settings, limits=Limits(call_seconds=CALL_SECONDS))
    return course, assignment


def _open_on_the_site(course: Course, assignment: str) -> None:
    path, heading = course.root / FILE, f"[assignments.{assignment}]\n"
    today = datetime.now(course.settings.zone).date()
    settings = FOR_SITE.format(opens=today - timedelta(days=1), due=today + timedelta(days=7))
    limits = f"\n[limits]\ncall_seconds = {CALL_SECONDS}\n"
    # The other assignments go, as practice withholds the solutions of exercises that are set.
    text = path.read_text("utf-8").partition(f"\n[assignments.{bundled_assignments()[1]}]")[0]
    files.write(path, text.replace(heading, heading + settings) + limits)
    course.reload_settings()
    build(course, [assignment])  # notebooks show the due date


def _date_submissions(course: Course, assignment: str) -> None:
    now = datetime.now(UTC).strftime(Clock.timestamp_format)
    for student in course.submitters(assignment):
        files.write(course.path("submitted", assignment, student) / "timestamp.txt", now)


def demo_links(course: Course, assignment: str, url: str) -> tuple[str, str]:
    """The links of a simulated student who has made some mistakes, and of staff."""
    students = course.submitters(assignment)
    with changing_links(course, url) as changes:
        changes.enrol(dict.fromkeys(students, ""))
        staff = changes.add_staff("Demo staff")
    return changes.new[next(x for x in students if x.endswith("partly"))], changes.new[staff]


def automatic_points(course: Course, assignment: str) -> dict[str, tuple[float, float]]:
    """By student, the points earned and the most to earn."""
    points = {}
    for adjusted in ResultStore(course, assignment).adjusted():
        questions = adjusted.result["questions"].values()
        earned = sum(marks["score"] for marks in questions)
        points[adjusted.student] = earned, sum(marks["max_score"] for marks in questions)
    return points
