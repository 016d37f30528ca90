"""An instructor's slips in the middle of a term, and their corrections."""

import re
import shutil
from unittest import mock

import pytest

from grader.course import init
from grader.errors import GraderError
from grader.store.folder import Course
from tests.term import new_term

QUIZ = """\
from grader.authoring import Exercise, given

ex = Exercise("Quiz", "Order <<reaction_order>>.", reaction_order=given(2, vary=[1, 3]))
ex.choice("acid", "Which?", right="NaOH", wrong={"HCl": "No.", "KCl": "No."}, points=1)
ex.match("kind", "Match.", pairs={"Na": "metal", "K": "metal", "Ne": "gas"}, points=2)


@ex.part(points=4)
def root(reaction_order: int) -> float:
    "Root?"
    return reaction_order


@ex.part(points=8)
def rest(root: float, reaction_order: int) -> float:
    "Rest?"
    return (1.1 * reaction_order - root) ** 0.5
"""


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


@pytest.fixture
def quiz(term):
    (term.root / "questions/quiz.py").write_text(QUIZ)
    (term.root / "course.toml").write_text('[assignments.trees.notebooks]\nexercises = ["quiz"]')
    term.grader("build")
    term.issue("ada")
    return term


def letters(term, folder="variants/trees/ada"):
    text = (term.root / folder / "exercises.ipynb").read_text()
    return {option: letter for letter, option in re.findall(r"\*\*(\w)\.\*\* (\w+)", text)}


def verdicts(term):
    term.grader("autograde", "trees")
    result = term.result("ada", "trees")
    assert result["status"] == "graded"
    return {name: mark["verdict"] for name, mark in result["questions"]["quiz"]["parts"].items()}


def test_options_keep_their_letters_when_the_key_is_corrected(quiz):
    own, shared = letters(quiz), letters(quiz, "release/trees")
    quiz.submit("ada", quiz_acid=f"quiz_acid = {own['HCl']!r}")
    assert verdicts(quiz)["quiz_acid"] == "mistake"
    quiz.change("questions/quiz.py", '"NaOH", wrong={"HCl"', '"HCl", wrong={"KOH"')
    quiz.grader("build")
    assert verdicts(quiz)["quiz_acid"] == "correct"
    for before in (own, shared):
        before["KOH"] = before.pop("NaOH")
    assert (letters(quiz), letters(quiz, "release/trees")) == (own, shared)


def test_an_option_can_be_added_to_issued_versions_but_not_removed(quiz):
    before = letters(quiz)
    quiz.change("questions/quiz.py", '{"HCl"', '{"KI": "No.", "HCl"')
    quiz.grader("build")
    assert letters(quiz) == before | {"KI": "d"}
    quiz.change("questions/quiz.py", '"KI": "No.", "HCl": "No.", ', "")
    assert "quiz.py, line 4: `acid` was issued with 3" in quiz.grader("build", fails=True)


def test_items_with_the_same_match_share_one_option(quiz):
    shown = letters(quiz)
    quiz.submit(
        "ada", quiz_kind=f"quiz_kind = { {1: shown['metal'], 2: shown['metal'], 3: shown['gas']} }"
    )
    assert verdicts(quiz)["quiz_kind"] == "correct"


def test_a_slip_from_which_no_real_number_follows_is_marked_and_not_held(quiz):
    order = int(re.search(r"Order (\d)", str(quiz.work("ada")))[1])
    quiz.submit("ada", quiz_root=f"quiz_root = {1.2 * order}\nquiz_rest = 9")
    assert verdicts(quiz)["quiz_rest"] == "wrong"


def test_a_given_cannot_be_renamed_under_issued_versions(quiz):
    quiz.submit("ada")
    quiz.change("questions/quiz.py", "reaction_order", "n")
    for command in ("build", "autograde"):
        assert "has `n` and no `reaction_order`" in quiz.grader(command, "trees", fails=True)


@pytest.mark.parametrize("name", ["why?", "my%20course"])
def test_a_path_that_nbgrader_would_misread_is_refused_before_any_write(tmp_path, name):
    with pytest.raises(GraderError, match="Rename the folder"):
        init.init(tmp_path / name)
    assert not list(tmp_path.iterdir())
    (tmp_path / name / "source").mkdir(parents=True)
    with pytest.raises(GraderError, match="Rename the folder"):
        Course(tmp_path / name)


def test_a_file_taken_out_of_source_is_not_released_unnoticed(term):
    (key := term.root / "source/trees/key.txt").write_text("answers")
    assert "key.txt" not in term.grader("build")
    key.unlink()
    assert "release/trees/key.txt is not in source/" in term.grader("build")


def test_messages_name_a_mistyped_extension_and_stale_marks(term):
    term.change("course.toml", "# deadline", "due = 2027-03-01\nextensions = { adda = 2027-03-04 }")
    term.submit("ada")
    assert "extensions in course.toml: adda." in term.grader("autograde", "trees")
    assert "newer than the marks" not in term.grader("export", "trees")
    term.change("questions/leaf.py", "Why?", "Why so?")
    assert "newer than the marks. Run `grader autograde" in term.grader("export", "trees")


def test_solutions_are_withdrawn_from_a_page_that_cannot_be_written_again(term):
    term.submit("ada")
    term.grader("autograde", "trees")
    term.grader("feedback", "trees", "--solutions")
    shutil.rmtree(term.root / "autograded")
    assert "No page written for ada" in term.grader("feedback", "trees", "--no-solutions")
    assert not list(term.root.glob("feedback/ada/trees/*.html"))


def test_no_page_is_written_from_a_stale_result(term):
    for student in ("ada", "bob"):
        term.submit(student)
    term.grader("autograde", "trees")
    term.submit("ada", kind="mistaken")
    shutil.rmtree(term.root / "feedback")
    said = term.grader("feedback", "trees")
    assert "No page written for ada. This work is not graded yet. Run `grader autograde" in said
    assert "Wrote feedback for 1 students" in said
    assert [path.name for path in term.root.glob("feedback/*")] == ["bob"]


def test_an_interrupted_run_and_an_unbuilt_assignment_say_what_to_do(term):
    term.submit("ada")
    with mock.patch("grader.grading.assess.assess", side_effect=KeyboardInterrupt):
        assert "Run this again to go on" in term.grader("autograde", "trees", fails=True)
    shutil.rmtree(term.root / "issued")
    assert "trees is not built yet" in term.grader("variants", "trees", "--groups", 2, fails=True)
