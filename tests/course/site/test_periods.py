"""Until when the site takes work."""

from datetime import UTC, datetime, timedelta

import pytest

from grader import files
from grader.course.site.periods import end_by_feedback, period_of
from grader.store import feedback_access, solutions
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables

DUE = 'due = "2027-03-01 12:00"\n'
TENTH = "late = { percent_per_day = 10, grace_minutes = 5 }\n"
CLOSES = 'closes = "2027-03-03 12:00"\n'
EXTENDED = 'extensions = { ada = "2027-03-20 12:00" }\n'


def march(day, minute=0):
    return datetime(2027, 3, day, 12, minute, tzinfo=UTC)


@pytest.fixture
def tables(tmp_path):
    files.write(tmp_path / "course.toml", "")
    tables = Tables(Course(tmp_path).db_url)
    with tables.transaction():
        listed = {("ps",): {"course_id": "default_course"}}
        [assignment] = tables.merge("assignment", ["name"], listed).values()
        tables.merge("notebook", ["name"], {("p",): {"assignment_id": assignment["id"]}})
    return tables


def course_with(root, settings):
    files.write(root / "course.toml", f"[assignments.ps]\n{settings}")
    return Course(root)


@pytest.mark.parametrize(
    ("settings", "ends", "ends_once_released"),
    [
        (DUE, march(1), march(1)),
        (DUE + TENTH, march(10, 5), march(1, 5)),
        (DUE + "late.percent_per_day = 100", march(1), march(1)),
        (DUE + "late.percent_per_day = 30", march(4), march(1)),
        (DUE + TENTH + CLOSES, march(3), march(1, 5)),
        (DUE + TENTH + CLOSES + EXTENDED, march(20, 5), march(20, 5)),
    ],
)
def test_late_work_is_taken_until_a_release_and_promised_time_even_after(
    tmp_path, tables, settings, ends, ends_once_released
):
    course = course_with(tmp_path, settings)
    period = period_of(course, "ps", "ada")
    assert period.is_open(ends)
    assert not period.is_open(ends + timedelta(microseconds=1))
    solutions.set_released(tables, "ps", True)
    period = period_of(course, "ps", "ada")
    assert period.ends == ends_once_released
    assert not period.may_see_solutions(ends_once_released)
    assert period.may_see_solutions(ends_once_released + timedelta(microseconds=1))


def test_without_a_due_date_work_is_taken_until_feedback_is_released(tmp_path, tables):
    course = course_with(tmp_path, "")
    assert period_of(course, "ps", "ada").is_open(march(1))
    with tables.transaction():
        feedback_access.set_released(tables, "ps", True)
    assert not period_of(course, "ps", "ada").is_open(march(1))


def test_no_extension_reopens_for_one_who_saw_their_feedback(tmp_path, tables):
    end_by_feedback(course_with(tmp_path, DUE), "ps", "ada", march(2))
    course = course_with(tmp_path, DUE + EXTENDED + CLOSES)
    assert not period_of(course, "ps", "ada").is_open(march(2))
    assert period_of(course, "ps", "bob").is_open(march(2))


def test_the_gradebooks_due_date_and_extension_count(tmp_path, tables):
    with tables.transaction():
        due = {"duedate": datetime(2027, 3, 1, 12)}
        [assignment] = tables.merge("assignment", ["name"], {("ps",): due}).values()
        granted = {(assignment["id"], "ada"): {"extension": datetime(1970, 1, 3)}}
        tables.merge("submitted_assignment", ["assignment_id", "student_id"], granted)
    course = course_with(tmp_path, "")
    assert [period_of(course, "ps", x).due for x in ("ada", "bob")] == [march(3), march(1)]


def test_with_a_late_plug_in_work_is_taken_until_a_release(tmp_path, tables):
    config = 'c.LateSubmissionPlugin.penalty_method = "zero"\n'
    files.write(tmp_path / "nbgrader_config.py", config)
    course = course_with(tmp_path, DUE)
    assert period_of(course, "ps", "ada").is_open(march(31))
    solutions.set_released(tables, "ps", True)
    assert period_of(course, "ps", "ada").ends == march(1)
