"""Fuzz the way from a file's bytes to its graded notebook."""

import copy
import json
import pickle
import random

import pytest

from grader.notebooks.cells import dumps
from grader.submissions.display.notebook import graded_notebook
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import SubmittedFiles, gather
from grader.submissions.reading import MAX_TEXT, read_cells
from grader.submissions.recovery import recover
from tests.classroom import Classroom
from tests.submissions import damage
from tests.submissions.damage import having, own, validate, worked, zipped

PICTURE = {"image/png": "iVBORw0KGgo="}
ODD = [
    *(None, True, 0, -1.5, 10**30, float("nan"), [], {}, [[]], [None], ["a", 1], {"a": {}}),
    *("", " ", "\ud800", "\0", "\r", "\u2028", "code", "raw", "markdown", "gini", "ex7_text"),
    *("cell-1", "<b>", "![](attachment:a)", "def gini(", "ex4_limit = 1", {"grade_id": "ex4"}),
    *({"a": PICTURE}, {"\ud800": PICTURE}, {"a": {"image/png": ["iVBO", "Rw=="]}}, {"a": 1}),
]


@pytest.fixture(scope="module")
def issued(built_course):
    room = Classroom(built_course)
    return {name: room.notebook(name, "release")["cells"] for name in ("exercises", "tasks")}


def through(bundle, issued):
    """The graded notebooks, having checked what must hold of any input."""
    found = find_notebooks(bundle, issued)
    assert found.notebooks or found.notices
    assert pickle.loads(pickle.dumps(found)).content == found.content
    graded = {}
    for name, cells in found.notebooks.items():
        recovered_cells, notices = recover(cells, issued[name])
        assert "".join(notices + found.notices + found.reasons).encode() is not None
        assert sorted(x.name for x in recovered_cells if x.issued) == sorted(
            x["id"] for x in issued[name]
        )
        graded[name] = graded_notebook(recovered_cells)
        validate(dumps(graded[name]).encode().decode())
    return graded


def handed_in(notebook):
    return SubmittedFiles({"exercises.ipynb": json.dumps(notebook).encode()})


def mutate(notebook, rng):
    cells = notebook["cells"]
    cell = rng.choice(cells)
    part = rng.choice([cell, cell, cell.get("metadata")])
    if rng.random() < 0.3:
        cells.insert(rng.randrange(len(cells)), copy.deepcopy(cell))
        cells.remove(rng.choice(cells))
    elif isinstance(part, dict):
        key = rng.choice([*part, "attachments", "source"])
        part[key] = copy.deepcopy(rng.choice([*ODD, rng.choice(cells).get(key)]))


def test_any_json_gives_a_valid_graded_notebook_or_a_cause(built_course, issued, seeds):
    clean = [worked(Classroom(built_course), name) for name in issued]
    recovered = 0
    for rng in map(random.Random, range(2 * len(seeds))):
        notebook = copy.deepcopy(rng.choice(clean))
        for save in rng.sample(damage.SAVES, rng.randrange(3)):
            save(notebook)
        for _ in range(rng.randrange(12)):
            mutate(notebook, rng)
        recovered += bool(through(handed_in(notebook), issued))
    assert recovered > len(seeds)


def test_any_bytes_give_a_valid_graded_notebook_or_a_cause(issued, seeds, tmp_path):
    text = json.dumps({"cells": [own("ex4_limit = 1"), own("a", "markdown")]}).encode()
    samples = [text, zipped({"a/b.ipynb": text, "c.zip": zipped({"d": "e"}), "f/": ""})]
    outcomes = set()
    for rng in map(random.Random, range(50 * len(seeds))):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([1, 1, 1, 5])] = [rng.choice([0, 255, rng.randrange(256)])]
        (tmp_path / "work.ipynb").write_bytes(data)
        found = find_notebooks(gather(tmp_path), issued)
        assert found.notebooks or found.notices
        outcomes.add(bool(found.notebooks))
    assert outcomes == {True, False}


def written(issued, source, **more):
    cell = own(source, "markdown") | {"id": "ex7_text", **more}
    return having(through(handed_in({"cells": [cell]}), issued)["exercises"], "written")[0]


def test_a_deeply_nested_attachment_can_still_be_sent_to_a_worker(issued):
    nested = json.loads("[" * 700 + "]" * 700)
    cell = written(issued, "a", attachments={"a": {"image/png": nested}})
    assert "Not shown: a is damaged" in cell["source"]


def test_half_a_surrogate_pair_is_replaced(issued):
    cell = written(issued, "a\ud800", attachments={"\ud800": PICTURE})
    assert "<p>a?</p>" in cell["source"]
    assert "Not shown: ? is damaged" in cell["source"]


def test_photos_that_colab_pastes_into_the_text_do_not_count_as_text():
    photo = f"![](data:image/jpeg;base64,{'A' * (MAX_TEXT // 2)})"
    cells = read_cells(json.dumps({"cells": [own(photo, "markdown")] * 3}).encode())
    assert [cell.source for cell in cells] == [photo] * 3
