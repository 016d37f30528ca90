"""Full feedback appears on release, and never while it could be used."""

import pytest

from grader import files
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
    back = f'<p><a href="{WEEK}">Back to the assignment</a></p>\n'
    assert back in reply.text
    assert reply.text.replace(back, "") == tiny.page("ada", "work", "week1")
    assert "sandbox" in reply.headers["content-security-policy"]
    assert "Worked solution" not in reply.text
    assert "Ada Lovelace" in reply.text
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
    assert "You have opened your feedback" in said(upload(ada, work(tiny)))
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
    assert "You have opened your feedback" in said(upload(bob, work(tiny)))

    served.set(extensions='{ ada = "2090-01-01" }')
    assert "Worked solution" in said(bob.get(PAGE))


def test_feedback_follows_an_edit_to_a_module_that_a_question_imports(served, tiny, ada):
    def rebuild_with(words):
        files.write(tiny.root / "phrases.py", f"WORKED = {words!r}\n")
        tiny.run("grader", "build", "week1")

    files.append(tiny.root / "questions" / "leaf.py", "import phrases\nex.worked(phrases.WORKED)\n")
    rebuild_with("The first wording.")
    upload(ada, work(tiny))
    tiny.run("grader", "feedback", "week1", "--release", "--solutions")
    assert "The first wording." in said(ada.get(PAGE))
    rebuild_with("A better wording.")
    assert "waiting to be marked" in said(ada.get(PAGE))
    tiny.run("grader", "autograde", "week1")
    assert "A better wording." in said(ada.get(PAGE))
