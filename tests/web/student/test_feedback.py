"""Full feedback appears on release, and never while it could be used."""

import pytest

from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from tests.web.student.visits import MEDIAN, WEEK, release, said, upload, work

pytestmark = pytest.mark.thorough
PAGE = f"{WEEK}/feedback/work"


def test_released_feedback_is_the_commands_page_and_is_never_out_of_date(tiny, ada, bob):
    upload(ada, work(tiny, mean=MEDIAN))
    assert ada.get(PAGE).status_code == 404
    release(tiny)
    reply = ada.get(PAGE)
    assert reply.text == tiny.page("ada", "work", "week1")
    assert "sandbox" in reply.headers["content-security-policy"]
    assert "Worked solution" not in reply.text
    assert "Ada" not in bob.get(PAGE).text

    tables = Tables(Course(tiny.root).db_url)
    with tables.transaction():
        [lost] = tables.select("grade", auto_score=0)
        tables.merge("grade", ["id"], {(lost["id"],): {"manual_score": 1.5}})
    assert "4.5 / 5" in said(ada.get(PAGE))

    tiny.hand_in("ada", work(tiny), "work.ipynb", "week1")
    assert "waiting to be marked" in said(ada.get(PAGE))

    release(tiny, release=False)
    assert ada.get(PAGE).status_code == 404
    assert upload(ada, work(tiny)).status_code == 403
    assert "Your work is handed in" in said(upload(bob, work(tiny)))


def test_a_student_with_time_left_keeps_it_or_trades_it_for_feedback(served, tiny, ada, bob):
    served.set(
        opens='"2020-01-01"',
        due='"2020-01-02"',
        extensions='{ ada = "2090-01-01", bob = "2090-01-01" }',
    )
    for student in (ada, bob):
        upload(student, work(tiny, mean=MEDIAN))
    release(tiny, release_solutions=True)
    assert "you still have time to hand in" in said(ada.get(PAGE))
    assert "Your work is handed in" in said(upload(ada, work(tiny)))

    bob.submit(f"{WEEK}/feedback")
    assert "The median minimises" in said(bob.get(PAGE))
    assert "Worked solution" not in said(bob.get(PAGE))
    assert upload(bob, work(tiny)).status_code == 403

    served.set(extensions='{ ada = "2090-01-01" }')
    assert "Worked solution" in said(bob.get(PAGE))
