"""Courses whose config, marks or dates were there before today's plug-ins."""

import csv
import json

import pytest

from grader.store.folder import Course
from tests.ordinary import SOLVE, Ordinary, answer, check
from tests.term import new_term

COLLECT = 'c.ExchangeFactory.collect = "grader.course.collect.Collect"\n'
CONFIG = "nbgrader_config.py"


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


@pytest.mark.parametrize("site_wide", [True, False])
def test_build_puts_our_exchange_over_the_sites_once(term, tmp_path, monkeypatch, site_wide):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    theirs = 'c.ExchangeFactory.collect = "mysite.Collect"\n'
    (tmp_path / CONFIG).write_text(theirs if site_wide else "")
    term.change(CONFIG, COLLECT, "" if site_wide else theirs)
    for _ in range(2):
        term.grader("build")
    assert Course(term.root).config.ExchangeFactory.collect == "grader.course.collect.Collect"
    assert (term.root / CONFIG).read_text().count(COLLECT) == 1


def test_build_stops_at_a_json_config_that_would_override_our_exchange(term):
    settings = {"ExchangeFactory": {"collect": "mysite.Collect"}}
    (term.root / "nbgrader_config.json").write_text(json.dumps(settings))
    assert f"Move that setting to {CONFIG}" in term.grader("build", fails=True)


def test_autograde_adds_the_newer_lines_and_says_so(term, capsys):
    term.change(CONFIG, COLLECT, "")
    term.submit("s1")
    term.grader("autograde", "trees")
    assert COLLECT in (term.root / CONFIG).read_text()
    assert "Added the lines" in capsys.readouterr().err


@pytest.mark.parametrize("judge", ["grader.course.plugins.Judge", "mysite.Judge"])
def test_a_course_of_ordinary_assignments_gets_the_lines_if_it_names_our_judge(term, judge):
    (term.root / "course.toml").write_text("")
    (term.root / CONFIG).write_text(f"c.Autograde.autograde_preprocessors = [{judge!r}]\n")
    term.grader("build")
    assert (COLLECT in (term.root / CONFIG).read_text()) == judge.startswith("grader")


def test_course_tomls_first_date_replaces_the_gradebooks_and_says_so(term, capsys):
    term.sql("UPDATE assignment SET duedate = '2027-02-01 10:00:00.000000'")
    term.set_deadline()
    term.grader("build")
    assert term.sql("SELECT duedate FROM assignment") == [("2027-03-01 22:59:00.000000",)]
    assert "replaces the gradebook's date, 2027-02-01 10:00 UTC" in capsys.readouterr().err


@pytest.mark.thorough
def test_work_that_nbgrader_graded_keeps_its_feedback_and_its_marks(term):
    ours, course = (term.root / CONFIG).read_text(), Ordinary(term.root)
    (term.root / CONFIG).write_text('c.CourseDirectory.course_id = "course"')
    course.issue({"old": [answer("n", SOLVE.format("n = 1")), check("a", "assert n == 1", 2)]})
    course.submit("ada", {"n": "n = 1"})
    course.nbgrader("autograde", "ps")
    (term.root / CONFIG).write_text(ours)
    course.submit("bob", {"n": "n = 2"})
    course.nbgrader("autograde", "ps", "--student", "bob")
    our_page = term.page("bob", "old", "ps")
    course.nbgrader("generate_feedback", "ps", "--force")
    assert "Score: 2.0 / 2.0" in term.page("ada", "old", "ps")
    assert term.page("bob", "old", "ps") == our_page
    course.nbgrader("export", "--assignment", "ps")
    rows = csv.DictReader((term.root / "grades.csv").read_text().splitlines())
    assert {x["student_id"]: float(x["score"]) for x in rows} == {"ada": 2, "bob": 0}
