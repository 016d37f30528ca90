"""`grader demo`: a scratch course in which a simulated class has handed in its work."""

import tempfile
from dataclasses import replace
from pathlib import Path

from grader.course.init import bundled_assignments, init
from grader.course.simulate import simulate_class
from grader.sandbox.limits import Limits
from grader.store.folder import Course
from grader.store.results import ResultStore

CLASS_SIZE = 30


def demo_course(folder: Path | None) -> tuple[Course, str]:
    """The course, and the one assignment that is built in it: the template's first."""
    assignment = bundled_assignments()[0]
    course = init(folder or Path(tempfile.mkdtemp(prefix="grader-demo-")), [assignment])
    simulate_class(course, assignment, CLASS_SIZE)
    # Some simulated students loop for ever, and nobody wants to wait for them.
    course.settings = replace(course.settings, limits=Limits(call_seconds=1))
    return course, assignment


def automatic_points(course: Course, assignment: str) -> dict[str, tuple[float, float]]:
    """By student, the points earned and the most to earn."""
    points = {}
    for adjusted in ResultStore(course, assignment).adjusted():
        questions = adjusted.result["questions"].values()
        earned = sum(marks["score"] for marks in questions)
        points[adjusted.student] = earned, sum(marks["max_score"] for marks in questions)
    return points
