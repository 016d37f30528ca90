"""What a marker and a student see of written answers and outputs, through the real renderers."""

import base64
import io
import random

import pytest
from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbconvert.filters.strings import strip_files_prefix
from PIL import Image

from grader.grading.written import written_answers
from grader.notebooks.cells import cell
from grader.reports.feedback import feedback_page
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from grader.submissions.display import pictures, prose
from grader.submissions.display.frame import OPENING
from grader.submissions.display.notebook import graded_notebook
from grader.submissions.display.sanitising import ATTRIBUTES, TAGS
from grader.submissions.loose import with_loose_pictures
from grader.submissions.reading import SubmittedCell
from grader.submissions.recovery import RecoveredCell
from tests.reports.standings import essay, standing

STUB = "YOUR ANSWER HERE"
MAC = "Screenshot 2025-01-02 at 9.15.02\u202fAM.png"


def drawn(kind="PNG", size=(2, 2)):
    file = io.BytesIO()
    Image.frombytes("RGB", size, random.Random(0).randbytes(3 * size[0] * size[1])).save(file, kind)
    return file.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


PNG = drawn()
ADDRESS = f"data:image/png;base64,{encoded(PNG)}"


def answer(text, attached=()):
    attachments = {name: {"image/png": encoded(PNG)} for name in attached}
    return RecoveredCell("markdown", text, cell("written", "q_text", STUB, points=4), attachments)


def for_staff(graded):
    renderer = IPythonRenderer(escape=False, attachments=graded.get("attachments", {}))
    shown = strip_files_prefix(MarkdownWithMath(renderer=renderer).render(graded["source"]))
    return BeautifulSoup(shown.replace(OPENING, "<div>", 1), "html.parser")


def for_student(cells):
    page = feedback_page(standing(written=[essay("text")]), "tasks", title="T", cells=cells)
    return BeautifulSoup(page, "html.parser").select_one(".work")


def views(cell, files=None):
    """The answer in Formgrader and on the feedback page, with "As typed" left folded."""
    cells = graded_notebook([cell], files)["cells"]
    both = for_staff(cells[0]), for_student(cells)
    for original in (x for view in both for x in view.select("details")):
        original.decompose()
    return both


@pytest.mark.parametrize(
    ("text", "attached", "files"),
    [
        ("![image (1).png](attachment:image (1).png)", ["image (1).png"], []),
        ("![a](<attachment:image (1).png>)", ["image (1).png"], []),
        ("![a](attachment:image%20%281%29.png 'A title')", ["image (1).png"], []),
        ("![a](attachment:my%20plot.png)", ["my%20plot.png"], []),
        (f"![{MAC}](attachment:{MAC})", [MAC], []),
        ("![a](attachment:Screenshot%202025-01-02%20at%209.15.02%E2%80%AFAM.png)", [MAC], []),
        ("![рисунок](attachment:рисунок.png)", ["рисунок.png"], []),
        ('<center><img src="attachment:a.png" width=50%></center>', ["a.png"], []),
        ("| x |\n|-|\n| ![](attachment:a.png) |", ["a.png"], []),
        ("Its link was deleted.", ["a.png"], []),
        (f"![image.png]({ADDRESS})", [], []),
        (f"<img src='{ADDRESS}'/>", [], []),
        (f"![][image1]\n\n[image1]: <{ADDRESS}>", [], []),
        ("![](./img/a.png)", [], ["img/a.png"]),
        ("![](my drawing.png)", [], ["my drawing.png"]),
        (f"![]({MAC.replace(chr(0x202F), ' ')})", [], [MAC]),
        (r'<img src="C:\Users\amy\Drawing.PNG">', [], ["drawing.png"]),
    ],
)
def test_a_picture_is_shown_once_however_it_was_pasted(text, attached, files):
    for view in views(answer(text, attached), dict.fromkeys(files, PNG)):
        assert [x["src"] for x in view.select("img")] == [ADDRESS]
        assert not view.select("mark")


@pytest.mark.parametrize("kind", ["JPEG", "GIF", "WEBP", "BMP"])
def test_a_picture_is_known_by_its_content(kind):
    for view in views(answer("![](a.png)"), {"a.png": drawn(kind)}):
        assert view.img["src"].startswith(f"data:image/{kind.lower()};base64,")


def test_a_phone_photo_in_the_text_is_shown_whole():
    address = f"data:image/bmp;base64,{encoded(drawn('BMP', (1500, 1400)))}"
    cell = graded_notebook([answer(f"![photo]({address}) and $x$")])["cells"][0]
    view = for_staff(cell)
    assert (view.img["src"], view.math.text) == (address, "x")
    assert len(cell["source"]) < 2000


@pytest.mark.parametrize(
    ("link", "said"),
    [
        ("https://example.invalid/a.png", "https://example.invalid/a.png is on another site"),
        ("attachment:lost one.png", "lost one.png was not handed in"),
        ("/content/lost.png", "/content/lost.png was not handed in"),
        ("photo.heic", "photo.heic is damaged, or of a kind"),
        ("huge.png", "huge.png is larger than"),
    ],
)
def test_a_picture_that_cannot_be_shown_is_named(link, said, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PICTURE", 1000)
    files = {"photo.heic": b"ftypheic", "huge.png": PNG + bytes(1000)}
    for text in (f"![]({link})", f'<img src="{link}">'):
        for view in views(answer(text), files):
            assert said in view.mark.text
            assert not view.img


def test_a_picture_linked_again_and_again_stops_at_the_notebooks_limit(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_SHOWN", 2 * len(PNG))
    for view in views(answer("![](a.png)" * 3), {"a.png": PNG}):
        assert (len(view.select("img")), len(view.select("mark"))) == (2, 1)


@pytest.mark.parametrize(
    ("text", "selector", "shown"),
    [
        ("So $a<b$ and $c>d$.", "math", ["a<b", "c>d"]),
        ("$$\nx_1 * y_1 * z\n$$", "math[display=block]", ["x1*y1*z"]),
        (r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$", "mtr", ["a=b", "c=d"]),
        ("\\begin{align*}a&=b\\end{align*}", "mtr", ["a=b"]),
        (r"$$a=1 \\ b=2$$", "mtr", ["a=1", "b=2"]),
        (r"\\(a<b\\) and \\[c\\]", "math", ["a<b", "c"]),
        ("<table><tr><td>$a<b$</td></tr></table>", "td math", ["a<b"]),
        ("a < b, x<y and y>z, a<b and c>d", "p", ["a < b, x<y and y>z, a<b and c>d"]),
        ("<my answer> is a List<int>", "p", ["<my answer> is a List<int>"]),
        ("`a<b` and `<br>`", "code", ["a<b", "<br>"]),
        ("```python\nif a<b:\n\n    f('$x$')\n```", "pre", ["if a<b:\n\n    f('$x$')\n"]),
        ("| k | error |\n|-|-|\n| 1 | <0.1 |", "td", ["1", "<0.1"]),
        ("H<sub>2</sub>O<br>next<br/>last", "sub, br", ["2", "", ""]),
        ("[source](https://example.invalid/a)", "a[href^=https]", ["source"]),
        ("[x](files/y) `[x](files/y)`", "code", ["[x](files/y)"]),
        (r"$\newcommand{\a}{\a\a}\a$", "code", [r"\newcommand{\a}{\a\a}\a"]),
    ],
)
def test_mathematics_and_markup_are_typeset(text, selector, shown):
    for view in views(answer(text)):
        assert [x.text for x in view.select(selector)] == shown


def test_text_too_long_to_typeset_is_shown_whole():
    text = "a<b " * prose.MAX_CELL
    assert [view.pre.text for view in views(answer(text))] == [text, text]


def test_any_mix_of_markup_stays_inert_and_can_be_read_as_typed():
    pieces = [
        *(
            "<",
            ">",
            "</",
            "<!--",
            "-->",
            "<![x",
            '"',
            "'",
            "`",
            "```",
            "$",
            "$$",
            "\\",
            "|",
            "&lt;",
        ),
        *("\n", "\n\n", "    ", "# ", "> ", "- ", "![", "[", "](", ")", "]: ", "\x0c", "\u2028"),
        *("<script>", "<svg>", "<math>", "<mtext>", "<table>", "<li>", "<div>", "</div>", "<pre>"),
        *("<img src=", "<a href=", "<p style=a ", " onerror=f()", "javascript:f()", "//host/a.png"),
        *("attachment:0", "![](attachment:a.png)", r"\href{javascript:f()}{x}", r"\text{"),
    ]
    rng = random.Random(0)
    for _ in range(300):
        text = "$ " + "".join(rng.choices(pieces, k=25)) + "."
        view = for_staff(graded_notebook([answer(text, ["a.png"])])["cells"][0])
        (whole,) = view.find_all(recursive=False)
        assert whole.select("pre")[-1].text == text
        for tag in whole.find_all():
            assert tag.name in TAGS, text
            assert set(tag.attrs) <= {"rel", "alt", *ATTRIBUTES.get(tag.name, ())}, text
            assert tag.get("src", ADDRESS) == ADDRESS, text
            assert tag.get("href", "http").startswith("http"), text


def handed_in_with(files, text=STUB, handed_out=None):
    typed = {"tasks": [SubmittedCell("markdown", text)]}
    cells = with_loose_pictures([answer(text)], typed, files, handed_out or {})
    [written] = written_answers("tasks", cells, handed_in=True)
    return written["text"], graded_notebook(cells, files)["cells"]


@pytest.mark.parametrize("text", [STUB, "", "See my photo.", "[My photo](IMG_1.png)"])
def test_a_file_that_no_cell_shows_reaches_the_marker(text):
    written, cells = handed_in_with({"IMG_1.png": PNG, "scan (2).pdf": b"%PDF"}, text)
    assert written is not None
    for view in for_staff(cells[1]), for_student(cells):
        assert [x["src"] for x in view.select("img")] == [ADDRESS]
        assert "scan (2).pdf" in view.mark.text


def test_a_linked_file_is_not_shown_twice():
    assert len(handed_in_with({"a.png": PNG}, "![](a.png)")[1]) == 1


def test_a_picture_that_we_handed_out_is_no_answer():
    assert handed_in_with({"logo-1.png": PNG}, handed_out={"logo.png": PNG})[0] is None


@pytest.fixture(scope="module")
def displayed():
    """The forms of a cell's one output in the graded notebook, and the student's view of it."""
    with Sandbox(Limits(), hidden=[]) as sandbox, sandbox.session() as session:
        session.run("from IPython.display import *", keep_going=False)

        def run(code):
            ran = session.run(code, keep_going=False)
            recovered = RecoveredCell(
                "code", code, cell("written", "q_text", "", points=4), outputs=ran.outputs
            )
            cells = graded_notebook([recovered])["cells"]
            [output] = cells[0]["outputs"]
            return output["data"], for_student(cells)

        yield run


def test_an_svg_figure_is_only_ever_an_image(displayed):
    forms, view = displayed("SVG('<svg xmlns=\"http://www.w3.org/2000/svg\"><script/></svg>')")
    assert set(forms) == {"image/svg+xml", "text/plain"}
    assert view.img["src"].startswith("data:image/svg+xml;base64,")
    assert not view.select("svg, script")


def test_a_figure_of_a_megabyte_is_shown(displayed):
    forms, view = displayed(f"Image({PNG!r} + bytes(2**20))")
    assert len(forms["image/png"]) > 2**20
    assert view.img["src"].endswith(forms["image/png"])


@pytest.mark.parametrize(
    ("code", "selector", "shown"),
    [
        ("HTML('<style>td {}</style><table><tr><td onclick=f()>1 &lt; 2</table>')", "td", "1 < 2"),
        ("Markdown('**a**')", "strong", "a"),
        ("Math('a<b')", "math", "a<b"),
    ],
)
def test_a_table_or_formula_in_an_output_is_typeset(displayed, code, selector, shown):
    forms, student = displayed(code)
    for view in BeautifulSoup(forms["text/html"].removeprefix(OPENING), "html.parser"), student:
        assert view.select_one(selector).text == shown
        assert not view.select("style, [onclick]")


@pytest.mark.parametrize(
    ("forms", "said"),
    [
        ("{'application/vnd.plotly.v1+json': {'data': []}}", "plotly"),
        ("{'text/html': '<div></div><script>f()</script>', 'text/plain': 'Chart'}", "Chart"),
        ("{'text/html': 'x' * 5_000_000, 'text/plain': 'Map'}", "Map"),
        ("{'application/vnd.jupyter.widget-view+json': {}, 'text/plain': 'Slider'}", "Slider"),
        ("{'application/pdf': b'%PDF'}", "application/pdf"),
        ("{'image/png': 'not one'}", "damaged"),
    ],
)
def test_an_output_that_cannot_be_shown_leaves_a_notice(displayed, forms, said):
    stored, view = displayed(f"display({forms}, raw=True)")
    assert "Not shown" in view.mark.text
    assert "Not shown" in stored["text/html"]
    assert said in stored["text/html"]
