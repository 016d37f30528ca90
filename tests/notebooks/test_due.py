from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from grader.notebooks.due import DUE_LINE, due_line
from tests.notebooks.test_by_hand import unlabelled
from tests.term import new_term


@pytest.mark.parametrize(
    ("moment", "zone", "words"),
    [
        (
            "03-01 23:59:59",
            "Europe/Berlin",
            "Monday 1 March 2027 at 23:59 (11:59 pm), Berlin time (UTC+01:00)",
        ),
        ("07-01 09:00", "America/New_York", "09:00 (9:00 am), New York time (UTC-04:00)"),
        (
            "03-01 00:00",
            "UTC",
            "Monday 1 March 2027 at 00:00 (the midnight at the end of Sunday), UTC.",
        ),
        ("03-01 00:30", "UTC", "00:30 (just after the midnight at the end of Sunday)"),
        ("03-01 12:00", "Asia/Kolkata", "12:00 (noon), Kolkata time (UTC+05:30)"),
        ("03-01 12:30", "Etc/GMT+5", "12:30 (12:30 pm), UTC-05:00."),
    ],
)
def test_a_due_date_is_spelt_out(moment, zone, words):
    line = due_line(datetime.fromisoformat(f"2027-{moment}").replace(tzinfo=ZoneInfo(zone)))
    assert words in line
    assert DUE_LINE.fullmatch(line)


def test_a_new_due_date_reaches_every_notebook_and_changes_no_result(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.issue("other")
    undated = term.work(kind="blank")
    term.change("course.toml", "# deadline", 'due = "2027-03-01 22:59 UTC"')
    term.grader("build")
    dated = term.work(kind="blank")
    for student, work in {"undated": undated, "dated": dated}.items():
        term.submit(student, {name: unlabelled(x) for name, x in work.items()})
    term.grade()
    graded = term.files("autograded")

    term.change("course.toml", "2027-03-01", "2027-03-08")
    term.grader("build")
    notebooks = [x for name, x in term.files("release", "variants").items() if ".ipynb" in name]
    assert [b"Due Monday 8 March 2027 at 23:59" in x for x in notebooks] == [True] * 4
    assert term.totals() == {"undated": 0, "dated": 0}
    term.grade()
    assert term.files("autograded") == graded

    before = [term.result(student) for student in ("undated", "dated")]
    term.grade(force=True)
    assert [term.result(student) for student in ("undated", "dated")] == before
    assert before[0]["notices"] == before[1]["notices"]
