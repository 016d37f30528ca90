"""Formgrader's lists and buttons, in a real browser, give what our commands give."""

import json
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from grader.notebooks.cells import dumps
from tests.ordinary import HIDE, SOLVE, Ordinary, answer, check
from tests.term import FULL, new_term
from tests.test_browser import gradebook, server, visit  # noqa: F401

pytestmark = pytest.mark.thorough

BLANK = {"leaf_text": "YOUR ANSWER HERE"}  # so that nothing waits for staff
WRONG = "def leaf_value(values):\n    return 0"
EARLY, LATE = "2027-03-01 12:00:00.000000 UTC", "2027-03-03 12:00:00.000000 UTC"
MARKUP = "<img src=x onerror=alert(1)>.ipynb"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.set_deadline()
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(tmp_path_factory.mktemp('exchange'))!r}\n")
    for student, time in {"held": EARLY, "again": EARLY, "excused": LATE, "edited": EARLY}.items():
        term.submit(student, at=time, **BLANK)
    term.submit("a day", at="one day", **BLANK)
    term.hand_in("held", term.work(leaf_value=WRONG)["tasks.ipynb"], MARKUP)
    term.hand_in("refused", "{")
    term.grade()
    cells = [answer("n", SOLVE.format("n = 1")), check("a", HIDE.format("assert n != 7351"))]
    Ordinary(term.root).issue({"old": cells})
    return term


@pytest.fixture
def row(visit, page):  # noqa: F811
    def find(student, assignment="trees"):
        visit(f"formgrader/manage_submissions/{assignment}")
        page.wait_for_function("window.models?.loaded")
        return page.locator("tr", has=page.locator(f".student-id:text-is({student!r})"))

    return find


@pytest.fixture
def open_work(course, visit):  # noqa: F811
    def show(student):
        with gradebook(course) as book:
            submission = book.find_submission_notebook("tasks", "trees", student).id
        visit(f"formgrader/submissions/{submission}/")

    return show


def press(row, button):
    """What the dialog says afterwards."""
    row.locator(f".{button} a").click()
    return row.page.locator(".modal.in").inner_text()


def test_the_lists_say_what_has_no_mark_and_why(row, visit, page):  # noqa: F811
    alerts = []  # by which the table complains of cells that differ from its first row's
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    held = row("held")
    assert held.locator(".status .label").inner_text() == "held"
    assert MARKUP in held.inner_text()
    assert held.locator(".score").inner_text() == ""
    assert row("refused").locator(".status .label").inner_text() == "refused"
    assert "timestamp.txt cannot be read" in row("a day").inner_text()
    for path in ("gradebook/trees/tasks", "manage_students/held", "manage_students/held/trees"):
        visit(f"formgrader/{path}")
        page.wait_for_selector(".score .label:text-is('held')")
        named = page.locator(".label[title*='settle trees held']").count()
        assert bool(named) != path.startswith("gradebook")  # the list for marking anonymously
    assert alerts == []


def test_refused_work_opens_to_its_reason(course, open_work, page):
    open_work("refused")
    page.click("#no-mark summary")
    said = page.inner_text("#no-mark")
    assert "This submission is refused" in said
    assert course.result("refused")["notices"][0] in said


def test_held_work_says_why_and_a_mark_typed_there_is_reopened(course, open_work, page):
    def save(action):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            action()

    open_work("held")
    assert "grader settle" not in page.inner_text("#no-mark")  # which names the student
    page.click("#no-mark summary")
    said = page.inner_text(".panel-body #no-mark")
    assert "This submission is held" in said and MARKUP in said
    score = page.locator("#leaf_value_check.needs_manual_grade")
    score.fill("0.5")
    save(score.page.locator("#leaf_value_check").blur)
    course.grader("settle", "trees", "held", "--file", "tasks.ipynb")
    assert course.totals()["held"] is None

    open_work("held")
    assert (score.input_value(), page.locator("#no-mark").count()) == ("0.5", 0)
    save(page.get_by_role("button", name="Resolve").click)
    assert course.totals()["held"] == 3.5


def test_reopened_extra_credit_without_a_score_can_be_resolved(course, open_work, page):
    course.hand_in("extra", "{")
    course.grade()
    course.mark("extra", -1, cell="leaf_value_check")
    course.sql("UPDATE grade SET manual_score = NULL, extra_credit = 1 WHERE manual_score = -1")
    course.submit("extra", at=EARLY, **BLANK)
    course.grade()
    assert course.totals()["extra"] is None
    open_work("extra")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.get_by_role("button", name="Resolve").click()
    course.grade(force=True)
    assert course.totals()["extra"] == 6


def test_work_is_graded_unless_it_has_changed(course, row):
    course.submit("again", at=LATE, **BLANK)
    course.grader("settle", "trees", "excused", "--on-time")
    course.grade()
    course.submit("edited", leaf_value=WRONG, **BLANK)  # with the time that it had
    shown = {x: row(x).locator(".label").inner_text() for x in ("again", "excused", "edited")}
    assert shown == {"again": "graded", "excused": "graded", "edited": "needs autograding"}


def test_the_autograde_button_reads_what_our_command_reads(course, row):
    with zipfile.ZipFile(course.hand_in("packer", "", "work.zip"), "w") as archive:
        for name, notebook in course.work(**BLANK).items():
            archive.writestr(f"my {name}", f"\ufeff{dumps(notebook)}")
    course.hand_in("packer", json.dumps(course.result("refused")), "results.json")
    packer = row("packer")
    assert "packer is graded, with 5 automatic points" in press(packer, "autograde")
    expect(packer.locator(".score")).to_have_text("5 / 9", timeout=60_000)
    assert course.scores("packer") == FULL
    assert not course.grade()["packer"].fresh

    before = course.result("refused")
    said = press(row("refused"), "autograde")
    assert "refused is refused" in said and "Traceback" not in said
    assert course.result("refused") == before


def test_a_slip_in_the_settings_is_shown_without_a_traceback(course, row):
    course.change("course.toml", "Europe/Berlin", "Europe/Berlim")
    try:
        assert "not a known time zone" in row("again").inner_text()
        said = press(row("again"), "autograde")
    finally:
        course.change("course.toml", "Europe/Berlim", "Europe/Berlin")
    assert "not a known time zone" in said and "Traceback" not in said
    assert course.scores("again") == FULL


def test_an_ordinary_assignment_gets_our_sandbox_and_our_page(course, row):
    ordinary, outside = Ordinary(course.root), course.root / "written.txt"
    code = f"n = 2\ntry: open({str(outside)!r}, 'w')\nexcept OSError: pass"
    ordinary.submit("ada", {"n": code})
    assert "Success" in press(row("ada", "ps"), "autograde")
    assert (ordinary.scores("ada"), outside.exists()) == ({"a": 1}, False)
    ours = course.page("ada", "old", "ps")
    shutil.rmtree(ordinary.path("feedback", "ada"))
    assert "Success" in press(row("ada", "ps"), "generate-feedback")
    assert course.page("ada", "old", "ps") == ours
    assert "7351" not in ours


def test_a_due_date_is_saved_unless_course_toml_has_another(course, visit, page):  # noqa: F811
    def edit(assignment):
        visit("formgrader/manage_assignments")
        name = page.get_by_role("link", name=assignment, exact=True)
        page.locator("tr", has=name).locator(".edit a").click()
        page.fill(".modal-duedate", "2027-03-05T10:00")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.click(".modal .save")

    edit("trees")
    assert "course.toml says that trees is due at 2027-03-01 22:59" in page.inner_text(".conflict")
    edit("ps")
    course.grade()
    course.grade("ps")
    dates = {name: day[:16] for name, day in course.sql("SELECT name, duedate FROM assignment")}
    assert dates == {"trees": "2027-03-01 22:59", "ps": "2027-03-05 10:00"}
