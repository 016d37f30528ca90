"""An upload that cannot be taken is kept for staff."""

from datetime import UTC, datetime, timedelta

import pytest

from grader.course.site import set_aside
from grader.store.folder import Course
from tests.web.student.visits import MEDIAN, WEEK, said, upload, work

KEPT = "/staff/week1/set-aside/ada/1"


def test_an_upload_after_the_end_is_kept_within_limits_and_does_not_count(
    served, tiny, ada, bob, staff, monkeypatch
):
    monkeypatch.setattr(set_aside, "MOST_WAITING", 1)
    served.set(due='"2020-01-02"')
    assert "No file was chosen" in said(ada.submit(f"{WEEK}/attempts"))
    reply = said(upload(ada, "my work", "<i>.ipynb"))
    assert "is kept, but does not count yet" in reply and "Handing in has ended" in reply
    assert "Your upload of" in said(ada.get(WEEK))
    assert "Your upload of" not in said(bob.get(WEEK))
    assert "&lt;i&gt;.ipynb" in staff.get("/staff").text
    assert staff.get(f"{KEPT}/files/<i>.ipynb").text == "my work"
    assert "as many attempts as the site can keep" in said(upload(ada, "more"))
    assert Course(tiny.root).handed_in("week1") == []


def test_an_upload_is_kept_while_the_gradebook_cannot_be_read(tiny, ada):
    (tiny.root / "gradebook.db").write_text("not a database")
    assert "It is not your mistake" in said(upload(ada, "my work"))
    [kept] = set_aside.waiting_for_staff(Course(tiny.root), "week1")
    assert kept.upload.contents() == {"work.ipynb": b"my work"}


@pytest.mark.thorough
def test_work_that_staff_accept_counts_once_with_the_time_of_its_arrival(served, tiny, ada, staff):
    upload(ada, work(tiny, mean=MEDIAN))
    served.set(due=f'"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}"')
    upload(ada, work(tiny))
    sent = datetime.now(UTC)
    assert "set aside, from: ada" in tiny.run("grader", "autograde", "week1").stdout
    assert tiny.result("ada", "week1")["questions"]["mean"]["score"] == 0

    assert [staff.submit(KEPT).status_code for _ in range(2)] == [200, 404]
    while "waiting to be read" in (receipt := said(ada.get(f"{WEEK}/attempts/2"))):
        pass
    assert "Your work is handed in" in receipt
    result = tiny.result("ada", "week1")
    assert result["questions"]["mean"]["score"] == 2
    assert sent - timedelta(seconds=5) < datetime.fromisoformat(result["timestamp"]) < sent
    assert "set aside" not in staff.get("/staff").text
