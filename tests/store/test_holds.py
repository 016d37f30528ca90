"""Marks that staff type while a submission is held or refused."""

import pytest

from tests.term import new_term

WRONG = "def leaf_value(values):\n    return 0"


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def hold(term):
    term.hand_in("s1", term.work(leaf_value=WRONG)["tasks.ipynb"], "old.ipynb")
    assert term.grade()["s1"].status == "held"


def waiting(term):
    """The manual score of each cell that waits for staff."""
    return {cell: row[1] for (_, cell), row in term.gradebook().items() if row[2]}


def test_settling_reopens_the_marks_typed_during_the_hold_and_no_others(term):
    term.submit("s1")
    term.grade()
    term.mark("s1", 3)
    hold(term)
    term.mark("s1", 0, cell="leaf_value_check")
    term.grade(force=True)
    term.grader("settle", "trees", "s1", "--file", "tasks.ipynb")
    term.grade(force=True)
    assert (waiting(term), term.totals()) == ({"leaf_value_check": 0}, {"s1": None})
    term.mark("s1", 1, cell="leaf_value_check")
    term.grade(force=True)
    assert term.totals() == {"s1": 7}


def test_a_resubmission_reopens_what_was_typed_on_refused_work(term):
    term.hand_in("s1", "{")
    assert term.grade()["s1"].status == "refused"
    term.mark("s1", 0, "Unreadable.")
    term.mark("s1", 0, cell="leaf_check")
    term.sql("UPDATE grade SET extra_credit = 1, needs_manual_grade = 0 WHERE manual_score IS NULL")
    term.submit("s1")
    term.grade()
    term.grade(force=True)
    assert waiting(term) == {"leaf_text": 0, "leaf_check": 0, "leaf_value_check": None}
    assert term.gradebook()["s1", "leaf_text"][3] == "Unreadable."
    assert term.totals() == {"s1": None}
