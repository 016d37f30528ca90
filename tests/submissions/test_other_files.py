"""Work in files beside the notebook reaches the marker, at a cost that has a bound."""

import base64
import json
import time

import pytest

from grader.grading.written import MAX_BESIDE, written_answers
from grader.notebooks.cells import notebook
from grader.submissions import finding
from grader.submissions.copies import restore_names
from grader.submissions.display import pictures
from grader.submissions.display.notebook import graded_notebook
from grader.submissions.display.pictures import Pictures
from grader.submissions.display.prose import Prose
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import SubmittedFiles
from grader.submissions.mentions import mentions_in
from grader.submissions.placing import MAX_COPIED_TEXT, place_work
from grader.submissions.recovery import recover
from tests.ordinary import answer, check, manual, new_course
from tests.reports.test_shown import PNG, drawn, encoded, for_staff
from tests.submissions.damage import own
from tests.submissions.test_placing import prompt

ESSAYS = [manual(f"essay{n}", "YOUR ANSWER HERE") for n in range(3)]


def found_with(**others):
    files = {f"{x}.ipynb": json.dumps(notebook(cells)).encode() for x, cells in others.items()}
    files["work.ipynb"] = json.dumps(notebook(ESSAYS)).encode()
    return find_notebooks(SubmittedFiles(files), {"work": ESSAYS})


def placed(*cells):
    found = found_with(stray=list(cells))
    recovered_cells, _ = recover(found.notebooks["work"], ESSAYS)
    place_work(recovered_cells, found.elsewhere["work"])
    return recovered_cells


def shown(cells):
    return [for_staff(cell) for cell in graded_notebook(cells)["cells"]]


@pytest.mark.parametrize(
    ("code", "path", "used"),
    [
        ("import math\ndef double(x): pass", "double.py", False),
        ("from mine import double", "double.py", False),
        ("import mine as double", "double.py", False),
        ("check('double')", "double.py", False),
        ("x = 1  # see double.py", "double.py", False),
        ("try: import os, double\nexcept: pass", "double.py", True),
        ("from . import double", "lib/double.py", True),
        ("from lib import double", "hw/lib/double.py", True),
        ("%run -i double", "double.py", True),
        ("open('in/my data (new).csv')", "my data (new).csv", True),
        ("open('data.txt'), csv", "data.csv", False),
    ],
)
def test_a_file_is_used_only_if_code_names_or_imports_it(code, path, used):
    assert mentions_in(code).include(path) == used


def test_the_code_is_read_once_for_all_copies():
    own_files = {f"d{n}-1.py": b"" for n in range(1000)}
    code = [" ".join(f"xd{n}x" for n in range(1000)), *["import x"] * 5000, "import d7"]
    start = time.process_time()
    assert restore_names(own_files, {}, code).files.keys() == {"d7.py"}
    assert time.process_time() - start < 2


def test_a_picture_is_decoded_once_for_all_its_links(monkeypatch):
    decoded, decode = [], base64.b64decode
    monkeypatch.setattr(pictures.base64, "b64decode", lambda x: decoded.append(x) or decode(x))
    attached = {"a": {"image/png": encoded(PNG)}, "b": {"image/png": "AAAA"}}
    text = "![](attachment:a)![](attachment:b)" * 10
    assert len(Prose(Pictures({})).typeset(text, attached)[0].pictures) == 10
    assert len(decoded) == 2


def test_a_large_picture_is_not_repeated_in_each_answer_yet_a_change_in_it_counts():
    def texts(end):
        cell = own(f"![](data:image/png;base64,{'A' * 3 * MAX_BESIDE}{end}) So there.", "markdown")
        return [x["text"] for x in written_answers("work", placed(cell), handed_in=True)]

    for one, other in zip(texts("B"), texts("C"), strict=True):
        assert one != other
        assert len(one) < 200
        assert "So there." in one


def test_notebooks_past_the_total_are_named_and_not_read(monkeypatch):
    monkeypatch.setattr(finding, "MAX_OTHER_CELLS", 2)
    found = found_with(a=[own("a = 1"), own("b = 1")], b=[own("c = 1")])
    assert (len(found.strays), list(found.notebooks)) == (1, ["work"])
    assert found.reasons == ["b.ipynb was not read, as the other notebooks hold too much."]


@pytest.mark.parametrize("handed_in", ["tasks.pdf", "IMG_1.png", "tasks.docx"])
def test_a_document_in_place_of_a_notebook_is_held(handed_in):
    files = {"work.ipynb": json.dumps(notebook(ESSAYS)).encode(), handed_in: b"mine"}
    found = find_notebooks(
        SubmittedFiles(files), {"work": ESSAYS, "tasks": [answer("one", "# Here")]}
    )
    assert found.reasons == [f"The work for tasks.ipynb may be in {handed_in}."]


def test_the_marker_reads_an_essay_from_another_notebook_whole_and_once():
    essay = own("word " * 100 + "The end. ![](attachment:a.png)", "markdown")
    views = shown(placed(essay | {"attachments": {"a.png": {"image/png": encoded(PNG)}}}))
    [whole] = [view for view in views if "The end." in view.text]
    assert "stray.ipynb" in whole.text
    assert len(whole.select("img")) == 1
    assert "Cut here" not in whole.text
    assert "…" in views[-1].text


def test_the_marker_is_told_where_a_cell_is_cut():
    views = shown(placed(own("word " * MAX_COPIED_TEXT + "The end.", "markdown")))
    text = "".join(view.text for view in views)
    assert "Cut here" in text
    assert "The end." not in text


@pytest.mark.thorough
def test_a_picture_of_ours_that_was_drawn_on_is_shown_and_never_run_with(tmp_path):
    test = check("ours", f"assert len(open('figure.png', 'rb').read()) == {len(PNG)}")
    cells = [prompt("ask", "Draw on ![](figure.png)"), ESSAYS[0], test]
    course = new_course(tmp_path).issue({"work": cells}, {"figure.png": PNG})
    course.submit("blank")
    course.submit("drew", beside={"figure.png": (theirs := drawn(size=(5, 5)))})
    course.grade()
    assert course.marks("blank")["work", "essay0"] == (0, False)
    assert course.marks("drew")["work", "essay0"][1]
    assert course.scores("drew")["ours"] == 1
    assert encoded(theirs) in (course.path("autograded", "drew") / "work.ipynb").read_text()
