"""A copy of a course that lacks some of its files never marks against other numbers."""

import shutil

import pytest

from tests.term import FULL, new_term

RESIT = ("variants", "trees", "--seed", 7, "--name", "resit")
RESTORE = ".grader/secret. Restore that file"


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def test_a_course_that_has_drawn_nothing_needs_no_secret(term):
    (term.root / ".grader/secret").unlink()
    term.grader("build")
    assert "Issued 1 new" in term.issue("s1")


def test_an_empty_file_is_no_secret(term):
    (secret := term.root / ".grader/secret").write_text("\n")
    term.issue("s1")
    assert len(secret.read_text()) == 64


@pytest.mark.parametrize("other", [None, "another course's"])
@pytest.mark.parametrize("first", [RESIT, ("variants", "trees", "--groups", 1)])
def test_nothing_is_drawn_without_the_secret_that_drew_the_rest(term, first, other):
    term.grader(*first)
    issued, secret = term.files("issued"), term.root / ".grader/secret"
    secret.rename(backup := term.root / "backup")
    if other:
        secret.write_text(other)
    term.grader("build")
    assert RESTORE in term.grader("variants", "trees", "--groups", 2, fails=True)
    assert (term.files("issued"), secret.exists()) == (issued, bool(other))
    backup.replace(secret)
    term.grader("variants", "trees", "--groups", 2)


@pytest.mark.thorough
def test_a_lost_secret_can_be_given_up_and_what_was_issued_stays(term):
    term.issue("s1")
    term.submit("s1")
    (term.root / ".grader/secret").unlink()
    term.change("course.toml", '["leaf"]', '["leaf", "spare"]')
    assert RESTORE in term.grader("build", fails=True)
    term.grader("build", "--new-secret")
    term.issue("s2")
    term.grade()
    assert term.scores("s1") == FULL | {"spare": 0}


@pytest.mark.parametrize(
    ("secret", "status"),
    [pytest.param("kept", "graded", marks=pytest.mark.thorough), ("lost", "held")],
)
def test_a_resit_whose_numbers_are_lost_is_never_marked_against_others(term, secret, status):
    term.grader(*RESIT)
    term.submit("s1", assignment="resit")
    (term.root / "issued/resit.json").unlink()
    if secret == "lost":
        (term.root / ".grader/secret").unlink()
    assert "issued/resit.json is missing" in term.grader("build", "resit", fails=True)
    shutil.rmtree(term.root / "release/resit")
    term.grader("build", "resit")
    outcome = term.grade("resit")["s1"]
    assert outcome.status == status
    assert outcome.score == 5 if secret == "kept" else "issued/resit.json" in outcome.notices[0]


@pytest.mark.thorough
def test_a_personal_code_is_not_given_to_other_numbers(term):
    term.issue("s1")
    term.submit("s1")
    (term.root / "issued/trees.json").unlink()
    assert "issued/trees.json is missing" in term.grader("build", fails=True)
    shutil.rmtree(term.root / "variants")
    term.change("questions/leaf.py", "range(2, 15)", "range(20, 35)")
    term.grader("build")
    term.issue("s1")
    assert term.grade()["s1"].status == "held"


def test_decisions_go_wherever_the_gradebook_does(term):
    term.set_deadline()
    term.issue("s1")
    term.submit("s1", term.work(leaf_text="YOUR ANSWER HERE"), at="2027-03-09 12:00")
    term.grader("settle", "trees", "s1", "--variant", "carried", "--on-time")
    for folder in ("autograded", "variants"):
        shutil.rmtree(term.root / folder)
    for path in (term.root / ".grader").rglob("*"):
        if path.is_file() and path.parent.name != "cases":  # choosing those again is only slow
            path.unlink()
    term.grade()
    assert term.totals() == {"s1": 5}
