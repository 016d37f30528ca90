"""What others wrote stays text in a real browser, and the pages fetch nothing."""

import re

import pytest

from grader.notebooks.key import AnswerKey
from grader.reports.feedback import feedback_page
from grader.reports.pages import beside_call
from grader.reports.report import class_report
from tests.reports.standings import entry, essay, mark, standing

POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy"[^>]*>')
SCRIPT = "<script>window.ran = 1</script><img src=missing.png onerror='window.ran = 1'>"


def hostile(place):
    return f"""{place} `"'></title></pre>{SCRIPT}` ![](missing.png) $\\text{{x}}$"""


def submission(student="id", status="graded"):
    told = {x: hostile(x) for x in ("answer", "call", "traceback")}
    parts = {
        "a": mark("wrong", hostile("message"), **told),
        "b": mark("mistake", hostile("reason"), mistake=hostile("mistake")),
    }
    return standing(
        {"q": parts, "r": {"a": mark("wrong", answer=hostile("value"))}},
        student=hostile(student),
        name=hostile("name"),
        status=status,
        notices=[hostile("notice")],
        written=[essay(hostile("written"))],
        entries={"q_text": entry(4.0, manual=1.0, comment=hostile("comment"))},
    )


def feedback():
    keys = {"q": AnswerKey("", {"a": hostile("exact")}, "")}
    places = "title name notice answer message call traceback written comment exact"
    return feedback_page(submission(), "tasks", title=hostile("title"), keys=keys), places


def refusal():
    return feedback_page(submission(status="refused"), "tasks", title="Trees"), "name notice"


def report():
    standings = [submission("first"), submission("second"), submission(status="held")]
    page = class_report(standings, title=hostile("title"))["report.html"].decode()
    return page, "title id name notice call message value mistake reason"


def visit(page, file, html):
    """The other addresses that the page asked for. None of them is really fetched."""
    asked = []
    file.write_text(html, encoding="utf-8")
    page.route(lambda url: url != file.as_uri(), lambda x: (asked.append(x.request.url), x.abort()))
    page.goto(file.as_uri())
    return asked


@pytest.mark.parametrize("write", [feedback, refusal, report])
def test_script_is_shown_as_text_even_without_the_policy(page, tmp_path, write):
    html, places = write()
    bare, policies = POLICY.subn("", html)
    assert policies == 1
    assert visit(page, tmp_path / "page.html", bare) == []
    assert page.evaluate("window.ran") is None
    text = page.text_content("main")
    assert [place for place in places.split() if hostile(place) not in text] == []
    assert page.evaluate("[...document.images].every(x => x.naturalWidth && x.alt)")


@pytest.mark.parametrize("guarded", [True, False])
def test_the_policy_alone_stops_script_and_requests(page, tmp_path, guarded):
    html = feedback()[0].replace("<main>", f"<main>{SCRIPT}")
    asked = visit(page, tmp_path / "page.html", html if guarded else POLICY.sub("", html))
    assert (len(asked), page.evaluate("window.ran")) == ((0, None) if guarded else (1, 1))


def test_a_long_call_is_not_repeated_before_the_reason():
    call = f"totals(pd.Series({[*range(60)]}))"
    shown = beside_call(f"{call} returned 1: it is <2>.", f"import pandas as pd\n{call}")
    assert shown == "The call below returned 1: it is &lt;2&gt;."


def test_the_steps_on_an_object_are_set_as_code():
    shown = beside_call("m = M()\nm.f('<b>')  # gave 1\nIt is 2.", "m = M()\nm.f('<b>')")
    assert shown.split("\n") == [
        "<code>m = M()</code>",
        "<code>m.f(&#39;&lt;b&gt;&#39;)  # gave 1</code>",
        "It is 2.",
    ]
