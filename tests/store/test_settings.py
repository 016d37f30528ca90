from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from grader.errors import GraderError
from grader.sandbox.limits import Limits
from grader.store.deadlines import Deadline
from grader.store.settings import (
    AssignmentSettings,
    EarlyFeedback,
    Settings,
    add_assignment,
    load_settings,
)

COURSE = """\
timezone = "Europe/Berlin"  # a comment
[limits]
cell_seconds = 2.5
[assignments.trees]
title = "Bäume und Wälder"
due = "2027-03-01 23:59"
late = { percent_per_day = 10, grace_minutes = 5 }
[assignments.trees.notebooks]
exercises = ["ex1", "ex2"]
tasks = ["gini"]
[assignments.trees.extensions]
"007" = 2027-03-04T23:59:00
[assignments.essay]"""
NOTEBOOKS = {"exercises": ("ex1", "ex2"), "tasks": ("gini",)}
TREES = AssignmentSettings(
    "trees",
    "Bäume und Wälder",
    NOTEBOOKS,
    deadline=Deadline(
        datetime(2027, 3, 1, 22, 59, tzinfo=UTC),
        percent_per_day=10,
        grace_minutes=5,
        extensions={"007": datetime(2027, 3, 4, 22, 59, tzinfo=UTC)},
    ),
)


def test_a_course_without_the_file_has_the_defaults(tmp_path):
    assert load_settings(tmp_path) == Settings(ZoneInfo("UTC"), {}, Limits())


@pytest.mark.parametrize(
    ("student", "encoding"), [("łukasz", "cp1250"), ("иван", "cp1251"), ("zoë", "cp1252")]
)
def test_a_legacy_code_page_is_refused_and_never_written_back(tmp_path, student, encoding):
    saved = COURSE.replace("007", student).encode(encoding, errors="replace")
    (tmp_path / "course.toml").write_bytes(saved)
    with pytest.raises(GraderError, match=r"course\.toml .* save it as UTF-8"):
        add_assignment(tmp_path, "resit", like=TREES, seed=7)
    assert (tmp_path / "course.toml").read_bytes() == saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_reads_the_same_however_windows_saves_it(tmp_path, encoding):
    (tmp_path / "course.toml").write_text(COURSE, encoding, newline="\r\n")
    assert load_settings(tmp_path) == Settings(
        ZoneInfo("Europe/Berlin"),
        {"trees": TREES, "essay": AssignmentSettings("essay", "essay", {})},
        Limits(cell_seconds=2.5),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timezone", "time_zone", "time_zone: unknown key. Did you mean timezone"),
        ("due =", "due_date =", "assignments.trees.due_date: unknown key. Did you mean due"),
        ("Europe/Berlin", "Berlin", "timezone: .*Did you mean Europe/Berlin"),
        ('"Europe/Berlin"', "Europe/Berlin", "not valid TOML.*line 1"),
        ("2027-03-01 23:59", "01/02/2027", "assignments.trees.due: .*ambiguous"),
        ('"2027-03-01 23:59"', "23:59:00", "assignments.trees.due: .*Write a date"),
        ("= 2.5", '= "2.5"', "limits.cell_seconds: .*without quotes"),
        ("= 2.5", "= true", "limits.cell_seconds: found true"),
        ("= 2.5", "= nan", "limits.cell_seconds: .*finite"),
        ("= 2.5", "= 0", "limits.cell_seconds: .*larger"),
        ("cell_seconds", "memory_mb", "limits.memory_mb: .*whole number"),
        ("= 10", "= 110", "late.percent_per_day: .*from 0 to 100"),
        ("essay", '"../essay"', "unsafe"),
        ("essay", "Trees", "in case only"),
        ("tasks =", '"tasks.ipynb" =', "without .ipynb"),
        ('["gini"]', '["ex1"]', "notebooks.tasks: ex1 is listed twice"),
        ('["gini"]', '"gini"', "notebooks.tasks: .*a list"),
        ('["gini"]', "[]", "notebooks.tasks: has no questions"),
        ('"007"', "a.b", "extensions.a: .*in quotes"),
        ("due =", "# due =", "extensions: there is no due date"),
        ("due =", 'opens = "2027-03-02"\ndue =', "trees.opens: is later than due"),
        ("due =", 'closes = "2027-02-28"\ndue =', "trees.due: is later than closes"),
        ("due =", 'early_feedback = "marks"\ndue =', "early_feedback: .*a table"),
        ("due =", 'early_feedback.level = "all"\ndue =', 'level: .*"marks" or "mistakes"'),
        ("due =", "early_feedback.attempts = 2\ndue =", "level: is missing"),
        ("due =", 'early_feedback = { level = "marks", attempts = 0 }\ndue =', "attempts: found 0"),
        ("due =", 'practice = ["gnii"]\ndue =', "practice: .*Did you mean gini"),
        ("due =", 'practice = ["ex1", "ex1"]\ndue =', "practice: ex1 is listed twice"),
        ("due =", "practice = [1]\ndue =", "practice: found 1"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, old, new, message):
    (tmp_path / "course.toml").write_text(COURSE.replace(old, new), "utf-8")
    with pytest.raises(GraderError, match=rf"course\.toml.*{message}"):
        load_settings(tmp_path)


@pytest.mark.parametrize("name", ["resit", "resit 2.0", "пересдача"])
def test_adding_an_assignment_keeps_the_text_and_leaves_out_the_deadline(tmp_path, name):
    path = tmp_path / "course.toml"
    path.write_text(COURSE, "utf-8", newline="\r\n")
    before = path.read_bytes()
    add_assignment(tmp_path, name, like=TREES, seed=7)
    assert path.read_bytes().startswith(before)
    added = AssignmentSettings(name, f"Bäume und Wälder ({name})", NOTEBOOKS, seed=7)
    assert load_settings(tmp_path).assignments[name] == added


@pytest.mark.parametrize(("name", "message"), [("trees", "already has"), ("../x", "unsafe")])
def test_a_refused_name_leaves_the_file_alone(tmp_path, name, message):
    (tmp_path / "course.toml").write_text(COURSE, "utf-8")
    with pytest.raises(GraderError, match=message):
        add_assignment(tmp_path, name, like=TREES, seed=7)
    assert (tmp_path / "course.toml").read_text("utf-8") == COURSE


def test_a_date_alone_opens_as_its_day_starts_and_closes_as_it_ends(tmp_path):
    keys = 'opens = 2027-02-15\ncloses = "2027-03-04"\nearly_feedback.level = "marks"\ndue ='
    (tmp_path / "course.toml").write_text(COURSE.replace("due =", keys), "utf-8")
    trees, essay = load_settings(tmp_path).assignments.values()
    assert trees.opens == datetime(2027, 2, 14, 23, tzinfo=UTC)
    assert trees.closes == datetime(2027, 3, 4, 22, 59, 59, 999999, tzinfo=UTC)
    assert trees.early_feedback == EarlyFeedback("marks", attempts=1)
    assert trees.has_opened(trees.opens)
    assert not essay.has_opened(trees.closes)
