"""One student's term, in a browser."""

from datetime import UTC, datetime, timedelta

import pytest

from grader.notebooks.cells import dumps, loads
from tests.web.student.visits import MEDIAN, work

pytestmark = pytest.mark.thorough


def reads(page, text):
    """The page says this, and fits a phone."""
    page.locator("main", has_text=text).wait_for()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def press(page, name):
    """Reach a link or a button with the keyboard alone, and use it."""
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.innerText").startswith(name):
            return page.keyboard.press("Enter")
    pytest.fail(f"the keyboard does not reach {name!r}")


def hand_in(page, name, content):
    chosen = {"name": name, "mimeType": "application/octet-stream", "buffer": content.encode()}
    page.get_by_label("Choose your saved notebooks").set_input_files(chosen)
    press(page, "Hand in")


def test_a_student_fetches_hands_in_mends_is_late_and_reads_the_solution(served, tiny, page):
    def go_to_assignment():
        page.get_by_role("link", name="Week one").click()
        reads(page, "Your files")

    page.set_viewport_size({"width": 360, "height": 740})
    served.set(opens='"2090-01-01"')
    reads(served.open(page, "ada"), "No assignment is open yet.")
    served.set(
        opens='"2020-01-01"',
        due='"2090-01-01"',
        late="{ percent_per_day = 10 }",
        early_feedback='{ level = "mistakes" }',
    )
    page.reload()
    reads(page, "You have not handed in any work.")
    go_to_assignment()
    with page.expect_download() as saving:
        press(page, "work.ipynb")
    assert saving.value.suggested_filename == "work.ipynb"

    hand_in(page, "work.ipynb", dumps(loads(saving.value.path().read_bytes())))
    reads(page, "work.ipynb is as it was handed out")
    go_to_assignment()
    hand_in(page, "work (1).ipynb", work(tiny, mean=MEDIAN))
    reads(page, "The median minimises absolute error")
    reads(page, "3 / 5")

    # The due date passes between that upload and the next.
    served.set(due=f'"{datetime.now(UTC) - timedelta(milliseconds=1):%Y-%m-%d %H:%M:%S.%f}"')
    go_to_assignment()
    reads(page, "is late, and loses 10% of its marks")
    hand_in(page, "work.ipynb", work(tiny))
    reads(page, "does not count unless you confirm it")
    press(page, "Replace my earlier work")
    reads(page, "This work is late, and loses 10%")
    reads(page, "You have had all the early feedback")

    done = tiny.run("grader", "feedback", "week1", "--release", "--solutions")
    assert "Students can see their pages on the site" in done.stdout
    press(page, "Assignments")
    reads(page, "Feedback has been released.")
    go_to_assignment()
    reads(page, "Handing in has ended.")
    press(page, "Read your feedback")
    reads(page, "4.5 / 5")
    reads(page, "Worked solution")
    press(page, "Back to the assignment")
    reads(page, "Your files")
