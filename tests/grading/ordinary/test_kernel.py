"""The same cells under nbgrader's real kernel and under ours: the same mark, or a hold."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from textwrap import dedent
from types import SimpleNamespace

import pytest

from grader import files
from tests.grading.ordinary.snippets import BESIDE, GROUPS
from tests.ordinary import check, given, new_course

pytestmark = pytest.mark.thorough

SNIPPETS = {name: code for group in GROUPS.values() for name, code in group.items()}
# Where docs/ordinary.md argues that nbgrader's 0 is wrong.
KINDER = {"warning", "asyncio_run", "deep"}
# What cannot work in the sandbox.
HELD = {"manager", "modified_time", "own_script", "urlopen", "requests_swallowed", "parent"}
HELD |= {"outside_glob", "outside_read", "outside_swallowed", "slash_tmp"}


def cells_of(snippets):
    """Each snippet is a test, so that its stderr counts. The next cell looks at what it left."""
    cells = []
    for name, code in snippets.items():
        cells += [given(f"before_{name}", "ok = False"), check(name, code)]
        cells += [check(f"after_{name}", "assert ok")]
    return cells


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    """A hold covers a submission, so each snippet that differs is graded again on its own."""
    outside = tmp_path_factory.mktemp("outside")
    files.write(outside / "given.txt", "x")
    handler = partial(SimpleHTTPRequestHandler, directory=outside)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def filled(group):
            port = str(server.server_port)
            return {
                name: dedent(code).replace("OUTSIDE", str(outside)).replace("PORT", port)
                for name, code in group.items()
            }

        course = new_course(tmp_path_factory.mktemp("kernel"))
        course.issue({name: cells_of(filled(group)) for name, group in GROUPS.items()}, BESIDE)
        course.submit("ada")
        twin = course.twin()
        twin.nbgrader("autograde", "ps")
        server.shutdown()
    course.grade()
    theirs = twin.scores("ada")
    ours = {x["cell"]: x["score"] for x in course.result("ada")["questions"].values()}
    theirs, ours = ({x: (by[x], by[f"after_{x}"]) for x in SNIPPETS} for by in (theirs, ours))

    alone = new_course(tmp_path_factory.mktemp("alone"))
    differing = filled({x: SNIPPETS[x] for x in SNIPPETS if ours[x] != theirs[x]})
    alone.issue({name: cells_of({name: code}) for name, code in differing.items()}, BESIDE)
    for name in differing:
        alone.submit(name, without=[f"{x}.ipynb" for x in differing if x != name])
    held = {name for name, outcome in alone.grade().items() if outcome.status == "held"}
    said = {x["cell"]: json.dumps(x["parts"]) for x in course.result("ada")["questions"].values()}
    return SimpleNamespace(ours=ours, theirs=theirs, held=held, said=said)


def test_over_a_hundred_snippets_earn_full_marks_under_nbgrader(marks):
    assert sum(mark == (1, 1) for mark in marks.theirs.values()) > 100


@pytest.mark.parametrize("name", sorted(SNIPPETS.keys() - KINDER - HELD))
def test_a_snippet_gets_the_mark_that_a_real_kernel_gives(marks, name):
    assert marks.ours[name] == marks.theirs[name], marks.said[name]


@pytest.mark.parametrize("name", sorted(HELD))
def test_a_snippet_that_cannot_work_here_is_held_even_with_no_record(marks, name):
    assert marks.theirs[name] == (1, 1)
    assert name in marks.held


@pytest.mark.parametrize("name", sorted(KINDER))
def test_a_snippet_that_nbgrader_fails_for_no_fault_earns_its_marks(marks, name):
    assert marks.theirs[name] < marks.ours[name] == (1, 1)
