"""Whatever could move a mark blanks the export, and the next plain run gives the right one."""

import shutil
import sys
from dataclasses import replace
from unittest import mock

import pytest

from grader import files
from grader.authoring.loading import find
from grader.store import dependencies, fingerprint
from grader.store.cases import stored_cases
from grader.store.decisions import Seen
from grader.store.folder import Course
from tests.term import forget_questions, new_term, with_picture

BLANK = {"leaf_text": "YOUR ANSWER HERE"}  # so that the total is final at once
WRONG = "def leaf_value(values):\n    return 0"
EARLY, LATE = "2027-03-01 12:00 UTC", "2027-03-03 12:00 UTC"


@pytest.fixture
def term(tmp_path_factory):
    yield new_term(tmp_path_factory)
    forget_questions()


@pytest.fixture
def marked(term):
    term.submit("s1")
    term.grade()
    term.mark("s1", 3)
    return term


def regraded(term):
    """The totals after a run, which were all blank before it."""
    assert set(term.totals().values()) == {None}
    term.grade()
    return term.totals()


def of_question(term, name):
    return fingerprint.of_question(Course(term.root), find(name, term.root))


@pytest.mark.thorough
def test_a_mended_setup_cell_module_or_data_file_reaches_a_personal_variant(term):
    term.add_scale()
    term.change("questions/scale.py", "unit = 1", "unit = 0")
    term.issue("s1")
    term.submit("s1", **term.scaled("s1"), **BLANK)
    assert term.grade()["s1"].score == 5
    term.change("questions/scale.py", "unit = 0", "unit = 1")
    assert regraded(term) == {"s1": 7}
    term.grader("build")
    assert "unit = 1" in (term.root / "variants/trees/s1/exercises.ipynb").read_text()
    assert term.totals() == {"s1": 7}
    term.change("questions/factors.py", "1", "2")
    forget_questions()
    assert regraded(term) == {"s1": 5}
    term.change("source/trees/data.txt", "1", "2")
    assert regraded(term) == {"s1": 7}
    term.change("variants/trees/s1/exercises.ipynb", "unit = 1", "unit = 0")
    assert term.grade(force=True)["s1"].score == 7


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("from shapes import AREA", "questions/shapes.py"),
        ("import middle", "questions/shapes.py"),
        ("import shapes.flat", "shapes/deep/round.py"),
        ("sys.path.append(str(ROOT / 'lib')); import shapes", "lib/shapes.py"),
        ("open(ROOT / 'tables' / 'fruit.csv')", "tables/fruit.csv"),
        ("open(f'{ROOT}/questions/data/{name}.csv')", "questions/data/fruit.csv"),
    ],
)
def test_a_question_changes_with_what_it_uses_and_with_nothing_else(term, line, file):
    (term.root / "questions/own.py").write_text(line)
    (term.root / "questions/middle.py").write_text("import shapes")
    (used := term.root / file).parent.mkdir(parents=True, exist_ok=True)
    used.write_text("1")
    if file.startswith("shapes/"):
        (term.root / "shapes/flat.py").touch()
    before = of_question(term, "own")
    term.change("questions/leaf.py", "Why?", "Why so?")
    (term.root / "questions/own.py").write_text(f"# A comment.\n{line}")
    assert of_question(term, "own") == before
    used.write_text("2")
    assert of_question(term, "own") != before


@pytest.mark.thorough
def test_a_module_on_a_computed_path_counts_whether_or_not_the_question_has_run(term, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    term.add_scale()
    (term.root / "lib1").mkdir()
    forget_questions()
    (term.root / "questions/factors.py").rename(term.root / "lib1/factors.py")
    term.change(
        "questions/scale.py", "Path(__file__).parent", "Path(__file__).parents[1] / f'lib{1}'"
    )
    before = of_question(term, "scale")
    assert of_question(term, "scale") == before
    term.change("lib1/factors.py", "1", "2")
    assert of_question(term, "scale") != before


def test_swapping_two_data_files_of_one_name_is_a_change(term):
    term.add_scale()
    seen = set()
    for order in (("train", "test"), ("test", "train")):
        for content, folder in enumerate(order):
            files.write(term.root / "questions" / folder / "x.csv", str(content))
        seen.add(of_question(term, "scale"))
    assert len(seen) == 2


def test_cases_are_chosen_again_when_a_reference_module_is_mended(term, tmp_path, monkeypatch):
    package = tmp_path / "grader"
    shutil.copytree(dependencies.PACKAGE / "reference", package / "reference")
    monkeypatch.setattr(dependencies, "PACKAGE", package)
    term.change("course.toml", '["leaf_value"]', '["gini"]')
    course = Course(term.root)
    cases = stored_cases(course, course.question_list("trees"))
    term.change(".grader/cases/gini.json", '"cases": {', '"cases": {"stale": [],')
    assert stored_cases(course, course.question_list("trees")) != cases
    (package / "reference/audits/folds.py").write_text("MENDED = True")
    assert stored_cases(course, course.question_list("trees")) == cases


def test_our_software_is_every_module_that_marks_and_every_library(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path / "grader")
    monkeypatch.setattr(fingerprint, "library_folders", lambda: [tmp_path])
    monkeypatch.setattr(fingerprint, "of_package", fingerprint.of_package.__wrapped__)
    seen = {fingerprint.of_software.__wrapped__()}
    for name in ("grader/reference/audits/folds.py", "numpy-9.0.dist-info/METADATA"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
        seen.add(fingerprint.of_software.__wrapped__())
    assert len(seen) == 3


@pytest.mark.thorough
def test_other_software_or_limits_blank_the_export_but_a_classmates_variant_does_not(marked):
    with mock.patch.object(fingerprint, "of_software", return_value="upgraded"):
        assert regraded(marked) == {"s1": 8}
    marked.grade()
    marked.issue("s2")
    assert marked.totals() == {"s1": 8}
    marked.change(
        "course.toml", "[assignments.trees]", "[limits]\ncall_seconds = 9\n[assignments.trees]"
    )
    assert "s1 (needs autograding)" in marked.grader("export", "trees")
    marked.grader("report", "trees")
    assert "Needs autograding: 1" in (marked.root / "reports/trees/report.html").read_text()


def test_marks_by_hand_return_with_their_question_when_no_run_came_between(marked):
    for old, new in (('["leaf"]', '["spare"]'), ('["spare"]', '["leaf"]')):
        marked.change("course.toml", old, new)
        marked.grader("build")
    assert regraded(marked) == {"s1": 8}


@pytest.mark.parametrize(
    "kind",
    ["pasted", *(pytest.param(x, marks=pytest.mark.thorough) for x in ("scan.pdf", "photo.svg"))],
)
def test_a_picture_that_is_swapped_late_is_late_and_is_marked_again(term, kind):
    def hand_in(colour, time):
        if kind == "pasted":
            term.submit("s1", with_picture(term.work(), colour), at=time)
        else:
            term.submit("s1", term.work() | {kind: f'<svg fill="{colour}"/>'}, at=time)
        term.grade()

    term.set_deadline()
    hand_in("white", EARLY)
    term.mark("s1", 0)
    hand_in("white", LATE)
    assert term.totals() == {"s1": 5}
    hand_in("red", LATE)
    assert term.totals() == {"s1": None}
    term.mark("s1", 4)
    assert term.totals() == {"s1": 7.2}


def test_a_renamed_notebook_does_not_hide_a_changed_answer(marked):
    marked.change("course.toml", "exercises =", "sums =")
    marked.grader("build")
    shutil.rmtree(marked.root / "submitted")
    marked.submit("s1", leaf_text="Other words.")
    assert regraded(marked) == {"s1": None}
    assert marked.gradebook()["s1", "leaf_text"][1:3] == (3, 1)


@pytest.mark.thorough
def test_a_renamed_notebook_does_not_make_a_repeated_submission_late(term):
    term.set_deadline()
    for time in (EARLY, LATE):
        term.submit("s1", at=time, **BLANK)
        term.grade()
    term.change("course.toml", "exercises =", "sums =")
    assert regraded(term) == {"s1": 5}


@pytest.mark.thorough
def test_an_acceptance_lasts_until_the_marks_move(term):
    term.submit("s1", **BLANK)
    term.hand_in("s1", term.work(leaf_value=WRONG)["tasks.ipynb"], "old.ipynb")
    assert "s1 is graded" in term.grader("settle", "trees", "s1", "--accept")
    assert term.totals() == {"s1": 5}
    term.change("questions/leaf.py", "A leaf holds", "A node holds")
    assert regraded(term) == {"s1": 5}
    term.change("questions/leaf.py", "points=2)", "points=3)")
    assert term.grade()["s1"].status == "held"
    term.grader("settle", "trees", "s1", "--accept")
    assert term.totals() == {"s1": 6}


def test_an_acceptance_covers_no_new_reason_but_outlasts_new_words():
    seen = Seen({"leaf": [1, 3]}, ["no network"], "this release")
    assert seen.covers(replace(seen, causes=[]))
    assert not seen.covers(replace(seen, causes=["no library"]))
    assert seen.covers(replace(seen, causes=["offline"], software="the next"))
    assert not seen.covers(replace(seen, causes=["offline", ""], software="the next"))


def test_marking_against_the_own_variant_blames_the_student_for_no_cell(term):
    term.issue("s1", "s2")
    term.submit("s1", term.work("s2"))
    term.grader("settle", "trees", "s1", "--variant", "own")
    assert term.result("s1")["notices"] == ["Staff reviewed this submission."]
