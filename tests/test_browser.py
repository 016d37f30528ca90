"""A student in real JupyterLab, and staff in real Formgrader."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from grader.notebooks.cells import bare
from tests.classroom import BIN, Classroom, edited

pytestmark = pytest.mark.thorough  # each starts Jupyter and a browser

PATIENCE = 120_000  # milliseconds, for a machine that is busy with other tests
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
GINI = "def gini(ys): return sum(a != b for a in ys for b in ys) / max(len(ys), 1) ** 2"
ESSAY = "The labels leak, and the best of $n$ scores is partly luck."
DOT = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def tag(place):
    """Markup that announces where it was planted, should it ever run."""
    return f"<img src=x onerror=alert(`{place}`)>"


def svg(place):
    return f'<svg xmlns="http://www.w3.org/2000/svg"><script>alert("{place}")</script></svg>'


ID = f'">{tag("id")}'
OUTPUTS = [
    "from IPython.display import *",
    f"HTML({tag('html')!r})",
    "Javascript('alert(`javascript`)')",
    f"SVG({svg('svg')!r})",
    f"Markdown({tag('markdown')!r})",
    f"Latex({tag('latex')!r})",
    f"""display({{'image/png': '">{tag("png")}'}}, raw=True)""",
    f"display({{'image/png': {DOT!r}}}, raw=True, metadata={{'width': '1 onload=alert(`size`)'}})",
    f"print({tag('printed')!r})",
    f"raise ValueError({tag('raised')!r})",
    f"%%html\n{tag('magic')}",
]
TEXTS = [
    tag("text"),
    "<script>alert(`script`)</script>",
    "[link](javascript:alert(`link`))",
    "[link][1]\n\n[1]: javascript:alert(`reference`)",
    r"$\href{javascript:alert(`maths`)}{x}$",
    f"# {tag('heading').replace('<', '&lt;').replace('>', '&gt;')}",
    "<![a](attachment:dot.png)img src=x onerror=alert(`spliced`)>",
    "![a](attachment:drawing.svg) ![b](attachment:broken.png) ![c](attachment:dot.png)",
]
ATTACHMENTS = {
    "dot.png": {"image/png": DOT},
    "broken.png": {"image/png": f'">{tag("attachment")}'},
    "drawing.svg": {"image/svg+xml": base64.b64encode(svg("drawing").encode()).decode()},
}


ILLUSTRATED = f"""As $a<b$, H<sub>2</sub>O ![image (1).png](attachment:image (1).png)

<img src="data:image/png;base64,{DOT}"> ![](linked.png) ![](https://example.invalid/far.png)"""
FAR = "https://example.invalid/a"
DRAWING = f'<svg xmlns="http://www.w3.org/2000/svg" width="9"><image href="{FAR}"/></svg>'


def illustrated(notebook):
    notebook = edited(notebook, ex7_text=ILLUSTRATED)
    answer = next(x for x in notebook["cells"] if x["id"] == "ex7_text")
    answer["attachments"] = {"image (1).png": {"image/png": DOT}}
    table = f'<table background="{FAR}"><td style="background: url({FAR})">in a table</table>'
    code = f"from IPython.display import *\ndisplay(SVG({DRAWING!r}), HTML({table!r}))"
    return notebook | {"cells": [bare("code", code, "figures"), *notebook["cells"]]}


def with_script_everywhere(notebook):
    notebook = edited(notebook, ex1=f"ex1_leaves = {tag('value')!r}", ex7_text=tag("written"))
    cells = [("code", x) for x in OUTPUTS] + [("markdown", x) for x in TEXTS]
    own = [bare(*cell, f"own{n}") for n, cell in enumerate([*cells, ("raw", tag("raw"))])]
    own = [x | {"attachments": ATTACHMENTS} if "attachment:" in x["source"] else x for x in own]
    own[-1]["metadata"]["raw_mimetype"] = "text/html"
    return notebook | {"cells": notebook["cells"][:3] + own + notebook["cells"][3:]}


@pytest.fixture(scope="module")
def course(built_course, tmp_path_factory):
    course = Classroom(shutil.copytree(built_course, tmp_path_factory.mktemp("lab") / "course"))
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(tmp_path_factory.mktemp('exchange'))!r}\n")
    blank = course.notebook("exercises", "release")
    course.hand_in("writer", edited(blank, ex7_text=ESSAY), "exercises.ipynb")
    course.hand_in(ID, with_script_everywhere(blank), "exercises.ipynb")
    course.hand_in("named", blank, "exercises.ipynb")
    course.hand_in("artist", illustrated(blank), "exercises.ipynb")
    course.hand_in("artist", course.notebook("tasks"))  # or else the pictures could be its answers
    course.hand_in("artist", base64.b64decode(DOT), "linked.png")
    course.hand_in("artist", DRAWING.replace('"9"', '"4000"'), "unlinked.svg")
    course.grade()
    with gradebook(course) as book:
        book.update_or_create_student("named", first_name=tag("first"), last_name=tag("last"))
    return course


def gradebook(course):
    return Gradebook(f"sqlite:///{course.root}/gradebook.db", "course")


@pytest.fixture(scope="module")
def server(browser, course, tmp_path_factory):
    """The address and token of a JupyterLab in the course folder, with settings of its own."""
    home = tmp_path_factory.mktemp("jupyter")
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | dict.fromkeys(places, str(home))
    with subprocess.Popen([BIN / "jupyter-lab", *OPTIONS], cwd=course.root, env=env) as process:
        try:
            while not list(home.glob("jpserver-*-open.html")):
                assert process.poll() is None, "JupyterLab did not start"
                time.sleep(0.1)
            yield json.loads(next(home.glob("jpserver-*.json")).read_bytes())
        finally:
            process.terminate()


@pytest.fixture
def visit(page, server):
    """Open a page of the server. Formgrader also asks a CDN for scripts: that never leaves."""
    page.set_default_timeout(PATIENCE)
    page.route(re.compile(f"^(?!{re.escape(server['url'])})"), lambda route: route.abort())
    page.request.get(f"{server['url']}api/status?token={server['token']}")  # logs in
    return lambda path: page.goto(server["url"] + path)


@pytest.fixture
def formgrader(course, visit, page):
    def show(student):
        with gradebook(course) as book:
            submission = book.find_submission_notebook("exercises", "trees", student).id
        assert visit(f"formgrader/submissions/{submission}/").ok
        page.wait_for_selector("#ex7_text-comment[placeholder]")
        page.wait_for_selector("#ex1_check[placeholder]")

    return show


def test_an_answer_typed_checked_and_saved_in_jupyterlab_is_graded(course, visit, page):
    saved = shutil.copy(course.root / "release" / "trees" / "tasks.ipynb", course.root)
    page.set_viewport_size({"width": 1000, "height": 3500})  # cells out of sight are not drawn
    visit("doc/tree/tasks.ipynb")
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    assert page.get_by_text("You need not read it").first.is_visible()
    assert not page.get_by_text("def make_self_check").is_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    page.get_by_text("Still to do in question 1: gini").wait_for()

    page.locator(".cm-content", has_text="def gini(labels)").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(GINI)
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    page.get_by_text("gini: passes the public checks").wait_for()
    with page.expect_response(lambda x: x.request.method == "PUT" and "/contents/" in x.url):
        page.keyboard.press("ControlOrMeta+s")

    course.hand_in("typist", Path(saved).read_bytes())
    course.grade()
    assert {q: score for q, score in course.scores("typist").items() if score} == {"gini": 4}
    assert [x for x in course.result("typist")["notices"] if "exercises" not in x] == []


def test_a_mark_and_comment_from_formgrader_reach_the_feedback(course, formgrader, page):
    formgrader("writer")
    assert page.locator(".nbgrader_cell", has=page.locator("#ex7_text")).get_by_text("leak").count()
    for field, text in {"#ex7_text": "2.5", "#ex7_text-comment": "Say what yours shows."}.items():
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(field, text)
            page.locator(field).blur()

    course.run("grader", "feedback", "trees")
    page.set_content(course.page("writer", "exercises"))
    text = " ".join(page.inner_text("body").split())
    assert "2.5 / 3" in text
    assert "Say what yours shows." in text


def test_staff_and_the_student_see_pictures_and_mathematics(course, formgrader, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    def drawn(inside):
        assert page.locator(f"{inside} math").all_text_contents() == ["a<b"]
        assert page.locator(f"{inside} sub").all_text_contents() == ["2"]
        assert page.locator("mark", has_text="example.invalid/far.png").is_visible()
        return page.locator(f"{inside} img").evaluate_all("all => all.map(x => x.naturalWidth)")

    formgrader("artist")
    assert drawn(":is(.tex2jax_ignore, .output_svg)") == [9, 1, 1, 1, 4000]
    assert page.locator(".student-work img").last.bounding_box()["width"] < 1280
    assert page.get_by_role("cell", name="in a table").is_visible()
    page.goto("about:blank")
    page.set_content(course.page("artist", "exercises"))
    assert drawn(".work") == [1, 1, 1, 4000]
    assert [url for url in asked if "example.invalid" in url] == []


@pytest.mark.parametrize(
    ("student", "places"),
    [(ID, ["id", "value", "written", "printed", "raised", "text", "raw"]), ("named", ["last"])],
    ids=["work and id", "name"],
)
def test_script_from_a_student_is_only_text_in_formgrader(student, places, formgrader, page):
    ran = []
    page.on("dialog", lambda dialog: (ran.append(dialog.message), dialog.dismiss()))
    formgrader(student)
    assert ran == []
    armed = "[onerror], [onload], [href^=javascript], #notebook :is(script, svg, iframe, object)"
    assert page.locator(armed).evaluate_all("all => all.map(x => x.outerHTML)") == []
    # MathJax, which is not loaded here, reads all text but what is preformatted or so marked.
    assert page.locator("#notebook p:not(.tex2jax_ignore *)", has_text=r"\href").count() == 0
    for place in places:
        assert tag(place) in page.text_content("body")
