"""A course that release 0.1.0 made keeps working. `make_course.py` tells what is in it."""

import csv
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from grader import files
from grader.store.cases import stored_cases
from grader.store.decisions import read_decisions
from grader.store.fingerprint import of_work
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.secret import secret_of
from grader.submissions.gathering import gather
from tests.classroom import Classroom
from tests.term import Term

ARCHIVE = Path(__file__).with_name("course-0.1.0.tar.xz")
STUDENTS = ("ada", "bob", "cy")
ASSIGNMENTS = ("week1", "own", "ps")  # bundled questions too; the instructor's alone; ordinary


def unpacked(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return Classroom(folder)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="module")
def regraded(tmp_path_factory):
    course = unpacked(tmp_path_factory.mktemp("regraded"))
    course.run("grader", "build")
    for assignment in ASSIGNMENTS:
        course.run("grader", "autograde", assignment, "--jobs", 1)
    return course


def stored(course, path):
    return json.loads((course.root / path).read_bytes())


def exported(course, assignment):
    path = course.root / "reports" / assignment / "grades.csv"
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def entered_by_staff(course):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as database:
        marks = "SELECT id, manual_score, needs_manual_grade FROM grade WHERE manual_score > 0"
        comments = "SELECT id, manual_comment FROM comment WHERE manual_comment != ''"
        return {*database.execute(marks), *database.execute(comments)}


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_marks_are_exported_before_any_regrade(old, assignment, tmp_path):
    course = unpacked(tmp_path)
    (course.root / "reports" / assignment / "grades.csv").unlink()
    course.run("grader", "export", assignment)
    assert exported(course, assignment) == exported(old, assignment)


@pytest.mark.parametrize(
    ("assignment", "file", "added", "stale"),
    [
        ("week1", "questions/dice.py", "LIMIT = 1", STUDENTS),
        ("week1", "source/week1/data.csv", "1", STUDENTS),
        ("week1", "course.toml", "[limits]\ncall_seconds = 9", STUDENTS),
        ("week1", "submitted/bob/week1/homework.ipynb", "", ("bob",)),
        ("ps", "release/ps/problems.ipynb", "", ("ada", "bob")),
    ],
)
def test_old_marks_do_not_outlast_a_change_to_the_course(tmp_path, assignment, file, added, stale):
    course = Term(unpacked(tmp_path).root)
    with (course.root / file).open("a") as edited:
        edited.write(f"\n{added}\n")
    course.grader("export", assignment)
    blank = [(x["id"], x["status"]) for x in exported(course, assignment) if not x["score"]]
    assert blank == [(student, "needs autograding") for student in stale]


def test_a_course_archived_without_its_submissions_exports_until_a_question_changes(old, tmp_path):
    course = Term(unpacked(tmp_path).root)
    shutil.rmtree(course.root / "submitted")
    for assignment in ASSIGNMENTS:
        course.grader("export", assignment)
        assert exported(course, assignment) == exported(old, assignment)
    with (course.root / "questions/dice.py").open("a") as question:
        question.write("\nLIMIT = 1\n")
    course.grader("export", "week1")
    assert {(x["score"], x["status"]) for x in exported(course, "week1")} == {("", "missing")}


def test_the_old_release_of_solutions_moves_into_the_gradebook(tmp_path):
    course = Term(unpacked(tmp_path).root)
    files.write(flag := course.root / ".grader/released/week1", "")
    course.grader("export", "week1")
    flag.unlink()
    assert "with solutions" in course.grader("feedback", "week1")


def test_old_decisions_move_into_the_gradebook(tmp_path):
    course = Term(unpacked(tmp_path).root)
    settled = course.root / ".grader/settled"
    work = of_work(gather(course.root / "submitted/bob/own"))
    ruling = {"accept": "a digest of the questions", "handed_in": None, "work": work}
    (settled / "own.json").write_text(json.dumps({"students": {"bob": ruling}}))
    for assignment in ("week1", "own"):
        course.grader("export", assignment)
    shutil.rmtree(settled)
    tables = Tables(Course(course.root).db_url)
    with tables.transaction():
        cy, bob = read_decisions(tables, "week1")["cy"], read_decisions(tables, "own")["bob"]
    assert (cy.orders, bob.orders) == ({"variant": "carried"}, {"handed_in": None, "accept": 1})
    assert bob.seen.scores == {"dice": [0, 4], "clamp": [0, 3]}


@pytest.mark.thorough
def test_work_that_the_old_release_graded_keeps_its_time_when_handed_in_again(tmp_path):
    course = Term(unpacked(tmp_path).root)
    course.sql("UPDATE exact_grader_ledger SET timestamp = '2027-03-01T12:00:00+00:00'")
    course.hand_in("ada", "2027-03-09 12:00 UTC", "timestamp.txt", "ps")
    course.grader("autograde", "ps", "--student", "ada")
    assert course.result("ada", "ps")["timestamp"] == "2027-03-01T12:00:00+00:00"


def test_the_old_course_knows_its_secret(tmp_path):
    course = Term(unpacked(tmp_path).root)
    secret_of(Course(course.root))
    (course.root / ".grader/secret").write_text("another")
    assert "Restore that file" in course.grader("variants", "week1", "--groups", 1, fails=True)


def test_feedback_is_written_before_any_regrade(tmp_path):
    course = unpacked(tmp_path)
    for page in tmp_path.glob("feedback/*/*/*.html"):
        page.unlink()
    course.run("grader", "feedback", "week1", "--solutions")
    course.run("grader", "feedback", "ps")
    for student in STUDENTS:
        page = course.page(student, "homework", "week1")
        assert f"Say why, {student}." in page
        assert "Worked solution" in page
    assert "Half of it." in course.page("ada", "problems", "ps")


def test_variants_keep_their_codes_and_numbers(old, regraded):
    before, after = (stored(course, "issued/week1.json") for course in (old, regraded))
    assert after["students"] == before["students"]
    assert after["numbers"].items() >= before["numbers"].items()
    for student, code in before["students"].items():
        assert code in (regraded.root / "variants/week1" / student / "homework.ipynb").read_text()


def test_the_stored_cases_of_the_instructors_task_are_all_still_used(old, regraded):
    before = stored(old, ".grader/cases/clamp.json")["cases"]
    course = Course(regraded.root)
    used = stored_cases(course, course.question_list("week1"))["clamp"]
    assert before.keys() == {"agrees", "nothing_above"}
    for check, cases in before.items():
        assert set(cases) <= set(used[check])


@pytest.mark.parametrize("student", ["ada", "cy"])
def test_right_work_in_an_old_notebook_gets_full_marks(old, regraded, student):
    result = regraded.result(student, "week1")
    assert result["fingerprint"] != old.result(student, "week1")["fingerprint"]
    assert result["status"] == "graded", result["notices"]
    full = {q: x["max_score"] for q, x in old.result(student, "week1")["questions"].items()}
    assert regraded.scores(student, "week1") == full


def test_a_decision_on_held_work_stands(old, regraded):
    codes = stored(old, "issued/week1.json")["students"]
    result = regraded.result("cy", "week1")
    assert (result["status"], result["variant"]) == ("graded", codes["ada"])


def test_manual_marks_and_comments_survive_a_regrade(old, regraded):
    assert len(entered_by_staff(old)) == 15
    assert entered_by_staff(regraded) == entered_by_staff(old)


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_a_regrade_exports_the_same_marks(old, regraded, assignment):
    (regraded.root / "reports" / assignment / "grades.csv").unlink()
    regraded.run("grader", "export", assignment)
    assert exported(regraded, assignment) == exported(old, assignment)
