"""Handing in, the receipt, and early feedback."""

import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from grader.course.build import build
from grader.course.settle import settle_submission
from grader.notebooks.cells import dumps
from grader.store.folder import Course
from grader.store.results import ResultStore
from grader.web.services import uploads
from tests.ordinary import Ordinary, answer, check
from tests.term import Term
from tests.web.student.visits import MEDIAN, WEEK, confirm, release, said, upload, work

# It sends what it is called with through its result, its error and an earlier question's answers.
TELLTALE = """
def mean(values):
    global leaf_share, leaf_impurity
    leaf_share, leaf_impurity = 987654321, f"SEEN{values}".lower()
    if len(values) % 2:
        raise type("SEEN".lower() + "[", (Exception,), {})(leaf_impurity)
    return leaf_impurity
"""


def test_by_default_a_right_and_a_wrong_function_get_the_same_receipt(tiny, ada, bob):
    right = said(upload(ada, work(tiny)))
    wrong = said(upload(bob, work(tiny, mean=MEDIAN)))
    assert "Your work is handed in." in right
    assert "leaf_share was read as 1/4." in right
    assert right.partition("UTC.")[2] == wrong.partition("UTC.")[2]
    assert ada.get(f"{WEEK}/attempts/1/files/work.ipynb").text == work(tiny)


@pytest.mark.thorough
def test_a_students_names_and_values_stay_text_also_from_a_zip(tiny, ada):
    content = work(tiny, leaf_share="leaf_share = '<script>x</script>'")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("<img src=z>.ipynb", content)
    reply = upload(ada, archive.getvalue(), name="<img src=x onerror=y> й;.zip")
    assert "<script>x" not in reply.text
    assert "<img" not in reply.text
    assert "leaf_share could not be read" in said(reply)
    saved = ada.get(re.search(rf'href="({WEEK}/attempts/1/files/[^"]+)"', reply.text)[1])
    assert saved.content == archive.getvalue()
    assert re.fullmatch(
        r"attachment; filename\*=utf-8''[\w%.-]+", saved.headers["content-disposition"]
    )


@pytest.mark.thorough
def test_no_level_shows_what_code_made_after_it_saw_hidden_cases(served, tiny, ada):
    upload(ada, work(tiny, mean=TELLTALE))
    assert "seen[" in str(tiny.result("ada", "week1"))
    for level in ("receipt", "marks", "mistakes"):
        served.set(early_feedback=f'{{ level = "{level}" }}')
        page = said(ada.get(f"{WEEK}/attempts/1"))
        assert "seen[" not in page
        assert "987654321" not in page
        assert ("0 / 2" in page) == (level != "receipt")
        assert page.count("mean([") == (level == "mistakes")


@pytest.mark.thorough
def test_early_feedback_is_given_as_often_as_set_and_no_more(served, tiny, ada):
    served.set(early_feedback='{ level = "mistakes", attempts = 2 }')
    assert "automatic marks," not in said(upload(ada, "not a notebook"))
    slips = work(tiny, leaf_share="leaf_share = 3/4\nleaf_impurity = 0.9", mean=MEDIAN)
    for page in (said(upload(ada, slips)) for _ in range(2)):
        assert "This is the share of class 0." in page
        assert "The median minimises absolute error" in page
        assert "1/4" not in page
        assert "for one more attempt" in page
    guesses = [work(tiny, leaf_share=f"leaf_share = {n}/10") for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda guess: upload(ada, guess), guesses))
    pages = [said(ada.get(f"{WEEK}/attempts/{n}")) for n in range(4, 8)]
    assert sum("automatic marks," in page for page in pages) == 1


@pytest.mark.thorough
def test_an_ordinary_assignment_shows_points_and_nothing_of_a_hidden_test(served, tiny, ada):
    test = "### BEGIN HIDDEN TESTS\nassert double(4321) == 8642\n### END HIDDEN TESTS"
    stub = "### BEGIN SOLUTION\ndouble = lambda x: 2 * x\n### END SOLUTION"
    ordinary = Ordinary(tiny.root).issue({"p": [answer("code", stub), check("doubles", test)]})
    with (tiny.root / "course.toml").open("a") as settings:
        settings.write('[assignments.ps]\nopens = 2020-01-01\nearly_feedback.level = "mistakes"\n')
    given = ada.get("/assignments/ps/files/p.ipynb").text
    assert given == (ordinary.path("release") / "p.ipynb").read_text()
    tried = given.replace("raise NotImplementedError()", "def double(x): raise KeyError(x)")
    page = said(upload(ada, tried, "p.ipynb", "/assignments/ps"))
    assert "doubles 0 / 1" in page
    assert "4321" not in page
    release(tiny, "ps")
    assert "0 / 1" in said(ada.get("/assignments/ps/feedback/p"))


@pytest.mark.thorough
def test_the_sites_settings_leave_a_result_current_and_an_extension_shows(served, tiny, ada):
    served.set(opens='"2020-01-01"', due='"2022-01-01"', closes='"2080-01-01"')
    assert "came after your due date" in said(upload(ada, work(tiny)))
    served.set(
        opens='"2021-01-01"',
        closes='"2090-01-01"',
        early_feedback='{ level = "marks" }',
        practice='["leaf"]',
    )
    assert 'href="/practice"' in ada.get("/").text
    assert ResultStore(Course(tiny.root), "week1").is_current("ada")
    served.set(extensions='{ ada = "2090-01-01" }')
    assert "after your due date" not in said(ada.get(f"{WEEK}/attempts/1"))
    assert "You handed in on" in said(ada.get("/"))


@pytest.mark.thorough
def test_the_pages_say_which_earlier_notebook_still_counts_and_that_work_is_held(served, tiny, ada):
    served.set(notebooks='{ work = ["leaf"], more = ["mean"] }')
    build(Course(tiny.root), ["week1"])
    solved = {x: dumps(tiny.notebook(x, assignment="week1")) for x in ("work", "more")}
    for name, content in solved.items():
        upload(ada, content, f"{name}.ipynb")
    for page in (WEEK, f"{WEEK}/attempts/1"):
        assert "Its work.ipynb still counts." in said(ada.get(page))
    assert "were added to your work" in said(upload(ada, "X = 1", "mine.py"))
    assert "Staff were asked" not in said(ada.get("/"))

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("a.ipynb", solved["work"].replace("leaf_share = ", "leaf_share = 2 * "))
        zipped.writestr("b.ipynb", solved["work"].replace("leaf_share = ", "leaf_share = 3 * "))
    upload(ada, archive.getvalue(), "two.zip")
    assert "Staff were asked to look at your files." in said(ada.get("/"))
    assert "Its work.ipynb still counts." not in said(ada.get(WEEK))

    pages = ("/", f"{WEEK}/attempts/4")
    assert all("Staff were asked" in said(ada.get(page)) for page in pages)
    settle_submission(Course(tiny.root), "week1", "ada", files=["work.ipynb"])
    assert not any("Staff were asked" in said(ada.get(page)) for page in pages)


@pytest.mark.thorough
def test_accepting_the_late_penalty_does_not_confirm_another_variant(served, tiny, ada):
    term = Term(tiny.root)
    (tiny.root / "roster.csv").write_text("id\nada\nbob\n")
    term.grader("variants", "week1", "--roster", "roster.csv")
    own, other = (dumps(term.work(x, assignment="week1")["work.ipynb"]) for x in ("ada", "bob"))
    upload(ada, own)
    counting = tiny.root / "submitted" / "ada" / "week1" / "work.ipynb"

    page = said(upload(ada, other))
    assert "do not have your numbers" in page
    assert "It is late" not in page

    # Confirming the variant does not accept a penalty of which the receipt said nothing.
    between = (
        served.site.service(uploads).attempts("week1", "ada")[0].arrived + timedelta.resolution
    )
    served.set(due=f'"{between.isoformat()}"', late="{ percent_per_day = 10 }")
    assert "It is late" in said(confirm(ada, 2))

    page = said(upload(ada, other, accept_penalty="on"))
    assert "does not count unless you confirm it" in page
    assert "do not have your numbers" in page
    assert counting.read_text() == own

    assert "Your work is handed in." in said(confirm(ada, 4))
    assert counting.read_text() == other
