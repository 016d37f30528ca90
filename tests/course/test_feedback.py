import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.term import new_term

PAST = 'due = "2020-01-01"'


@pytest.fixture
def term(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.change("course.toml", "# deadline", PAST)
    for student in ("s1", "s2"):
        term.submit(student, at="2019-12-01 12:00")
    term.grader("autograde", "trees")
    return term


def with_solutions(term):
    students = sorted(path.name for path in (term.root / "feedback").iterdir())
    return [student for student in students if "residuals cancel" in term.page(student)]


def test_autograde_keeps_solutions_from_students_who_were_given_more_time(term):
    term.grader("feedback", "trees", "--solutions")
    assert with_solutions(term) == ["s1", "s2"]
    extensions = 'extensions = { s1 = "2999-01-01", new = "2999-01-01" }'
    term.change("course.toml", PAST, f"{PAST}\n{extensions}")
    term.submit("new")
    term.grader("autograde", "trees")
    assert with_solutions(term) == ["s2"]


def test_a_page_that_cannot_be_taken_back_does_not_stop_the_class(term, capsys):
    term.grader("feedback", "trees", "--solutions")
    term.change("course.toml", PAST, f'{PAST}\nextensions = {{ s1 = "2999-01-01" }}')
    (term.root / "feedback/s1/trees/stuck.html/inside").mkdir(parents=True)
    term.submit("new")
    term.grader("autograde", "trees", "--student", "new")
    assert term.result("new")["status"] == "graded"
    assert "'s1' may still have a page with solutions" in capsys.readouterr().err


def test_nobody_gets_solutions_until_the_grace_period_has_ended(term):
    due = f'due = "{datetime.now(UTC) - timedelta(minutes=10):%Y-%m-%d %H:%M} UTC"'
    late = "late = { percent_per_day = 10, grace_minutes = 60 }"
    term.change("course.toml", PAST, f"{due}\n{late}")
    said = term.grader("feedback", "trees", "--solutions")
    assert "without solutions" in said and "No solutions yet for s1, s2" in said
    assert with_solutions(term) == []
    term.change("course.toml", "grace_minutes = 60", "grace_minutes = 5")
    term.grader("feedback", "trees")
    assert with_solutions(term) == ["s1", "s2"]


def test_solutions_stay_released_when_the_private_folder_is_lost(term):
    term.grader("feedback", "trees", "--solutions")
    shutil.rmtree(term.root / ".grader")
    assert "with solutions" in term.grader("feedback", "trees")
    assert with_solutions(term) == ["s1", "s2"]
