"""`grader demo`: a scratch course in which a simulated class has handed in its work."""

import json
import tempfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from grader import files
from grader.course.init import bundled_assignments, init
from grader.course.links import changing_links
from grader.course.simulate import simulate_class
from grader.sandbox.limits import Limits
from grader.store.folder import Course
from grader.store.results import ResultStore
from grader.store.settings import FILE

CLASS_SIZE = 30
PRACTISED = ["ex1", "ex2", "ex3"]


def demo_course(folder: Path | None) -> tuple[Course, str]:
    """The course, and the one assignment that is built in it: the template's first."""
    assignment = bundled_assignments()[0]
    course = init(folder or Path(tempfile.mkdtemp(prefix="grader-demo-")), [assignment])
    simulate_class(course, assignment, CLASS_SIZE)
    # Some simulated students loop for ever, and nobody wants to wait for them.
    course.settings = replace(course.settings, limits=Limits(call_seconds=1))
    return course, assignment


def open_to_students(course: Course, assignment: str) -> None:
    """Show all that the site can do, under the limits with which the class will be graded."""
    path, heading = course.root / FILE, f"[assignments.{assignment}]\n"
    today = datetime.now(course.settings.zone).date()
    for_site = (
        f'opens = "{today}"\n'
        'early_feedback = { level = "mistakes", attempts = 5 }\n'
        f"practice = {json.dumps(PRACTISED)}\n"
    )
    limits = f"\n[limits]\ncall_seconds = {course.settings.limits.call_seconds}\n"
    files.write(path, path.read_text("utf-8").replace(heading, heading + for_site) + limits)
    course.reload_settings()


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
