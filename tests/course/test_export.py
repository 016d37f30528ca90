import csv
import shutil

import pytest

from grader.store.folder import Course
from grader.store.gradebook.marks import enrol
from grader.store.gradebook.tables import Tables
from grader.store.results import ResultStore
from tests.term import Term, new_term

BLANK = {"leaf_text": "YOUR ANSWER HERE"}  # so that a total of 5 is final at once
MOODLE = """\
Identifier,Full name,Grade,Maximum grade,Last modified (submission),Last modified (grade)
Participant 1,Simulated One,,9.00,-,-
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    term = new_term(tmp_path_factory)
    for student in "12":
        term.submit(student, at="2027-03-03 12:00", **BLANK)
    term.grader("autograde", "trees")
    enrol(Tables(Course(term.root).db_url), {"1": "Simulated One"})
    return term


@pytest.fixture
def term(graded, tmp_path):
    return Term(shutil.copytree(graded.root, tmp_path / "course"))


def row_of_1(term):
    with (term.root / "reports/trees/grades.csv").open(encoding="utf-8-sig") as sheet:
        row = next(row for row in csv.DictReader(sheet) if row["id"] == "1")
    return row["name"], row["score"], row["max_score"], row["status"]


def test_work_that_left_submitted_is_blank_until_it_is_put_back(term):
    away = (term.root / "submitted/1").rename(term.root / "away")
    assert "Missing: 1. " in term.grader("export", "trees")
    assert row_of_1(term) == ("Simulated One", "", "9", "missing")
    term.grader("report", "trees")
    assert "No longer in submitted/: 1" in (term.root / "reports/trees/report.html").read_text()
    away.rename(term.root / "submitted/1")
    assert term.totals() == {"1": 5, "2": 5}


def test_the_advice_for_dropping_a_student_works(term):
    shutil.rmtree(term.root / "submitted/1")
    assert "student_id_exclude" in term.grader("export", "trees")
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write('c.CourseDirectory.student_id_exclude = "1"\n')
    assert term.totals() == {"2": 5}


def test_work_that_needs_autograding_keeps_its_name_and_maximum(term):
    term.submit("1", leaf_text="Other words.")
    term.grader("export", "trees")
    assert row_of_1(term) == ("Simulated One", "", "9", "needs autograding")


def test_no_zip_is_offered_when_no_mark_is_final(term):
    (term.root / "sheet.csv").write_text(MOODLE)
    command = "export", "trees", "--into", "sheet.csv", "--feedback"
    assert "Upload it" in term.grader(*command)
    term.submit("1", leaf_text="Other words.")
    said = term.grader(*command)
    assert "no zip was written" in said and "Upload it" not in said
    assert not list(term.root.glob("reports/trees/*.zip"))


def test_reading_results_writes_nothing_and_an_export_stores_the_penalties(term):
    term.set_deadline()
    before = term.files(".")
    results = ResultStore(Course(term.root), "trees").everybody()
    assert [adjusted.total for adjusted in results] == [4, 4]
    assert term.files(".") == before
    term.grader("export", "trees")
    assert term.sql("SELECT sum(late_submission_penalty) FROM submitted_notebook") == [(2,)]


def test_opening_a_course_makes_no_folder(term):
    shutil.rmtree(term.root / ".grader")
    assert not Course(term.root).private.exists()
