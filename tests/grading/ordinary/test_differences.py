"""Where our marks leave nbgrader's on purpose, and what students never get to see."""

import html
import re
from types import SimpleNamespace

import pytest

from tests.ordinary import HIDE, SOLVE, answer, check, given, new_course

# A test cell worth 1, nbgrader's mark, and ours.
DIFFERENCES = {
    "a_warning_costs_nothing": ("warnings.warn('old')", 0, 1),
    "nor_does_one_from_numpy": ("np.log(0);", 0, 1),
    "nor_a_logged_one": ("logging.getLogger('x').warning('old\\nand long')", 0, 1),
    "a_logged_error_still_fails": ("logging.getLogger('x').error('wrong')", 0, 0),
    "a_numpy_number_is_its_value": ("np.float64(0.25)", 1, 0.25),
    "a_numpy_zero_too": ("np.int64(0)", 1, 0),
    "a_fraction_is_its_value": ("Fraction(1, 2)", 1, 0.5),
    "false_earns_nothing": ("1 == 2", 1, 0),
    "nor_does_numpys": ("np.isclose(1, 2)", 1, 0),
    "true_keeps_full_marks": ("np.isclose(1, 1)", 1, 1),
    "stderr_counts_after_much_output": ("print('x\\n' * 10**6); print(1, file=sys.stderr)", 1, 0),
}
SECRETS = {
    "message": HIDE.format("assert f(70001) == 70002, 'wanted 70003'"),
    "long_line": HIDE.format(f"assert f(1) == 5, 'wanted 70004{'.' * 300}'"),
    "deep": HIDE.format("ping(40, 70005)"),
    "printed": HIDE.format("f(70006)\ndisplay(70007)\nprint(70008, file=sys.stderr)"),
    "used_below": HIDE.format("wanted = 70009") + "\nassert f(1) == wanted, wanted",
    "in_a_loop": "for x in [1]:\n    pass\n" + HIDE.format("    assert not x, 70010"),
    "defines": HIDE.format("def probe():\n    assert f(70011) == 70012"),
    "calls": "probe()",
    "misspelt": HIDE.format("assert 70013 70014"),
    "shown": "assert f(1) == 2, 'a visible hint'\n" + HIDE.format("assert f(70015)"),
}
ANSWER = """
    def f(x):
        print('called with', x) if x % 2 == 0 else None
        return 0
    def ping(n, x): return pong(n - 1, x) if n else {}[x]
    def pong(n, x): return ping(n, x)
"""
IMPORTS = "import logging, sys, warnings, numpy as np\nfrom fractions import Fraction"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    ours = new_course(tmp_path_factory.mktemp("differences"))
    cells = [given("imports", IMPORTS), answer("f", SOLVE.format("f = abs"))]
    cells += [check(name, source) for name, source in SECRETS.items()]
    cells += [check(name, source) for name, (source, _, _) in DIFFERENCES.items()]
    ours.issue({"one": [*cells, check("deleted", "assert f(1) == 0"), check("skipped", "1 / 0")]})

    def tampered(cells):
        cells[-1]["metadata"]["tags"] = ["skip-execution"]
        return [cell for cell in cells if cell["id"] != "deleted"]

    ours.submit("ada", {"f": ANSWER}, change=tampered)
    theirs = ours.twin()
    theirs.nbgrader("autograde", "ps")
    assert ours.grade()["ada"].status == "graded"
    return SimpleNamespace(course=ours, ours=ours.scores("ada"), theirs=theirs.scores("ada"))


@pytest.mark.parametrize("name", DIFFERENCES)
def test_marks_differ_only_where_nbgraders_are_plainly_wrong(graded, name):
    assert (graded.theirs[name], graded.ours[name]) == DIFFERENCES[name][1:]


def test_a_test_earns_nothing_by_not_running(graded):
    assert (graded.theirs["skipped"], graded.ours["skipped"]) == (1, 0)


def test_a_deleted_test_is_put_back(graded):
    assert (graded.theirs["deleted"], graded.ours["deleted"]) == (None, 1)


def test_hidden_tests_count_as_in_nbgrader(graded):
    assert [graded.ours[name] for name in SECRETS] == [graded.theirs[name] for name in SECRETS]


def test_hidden_tests_and_their_values_reach_no_file_that_a_student_may_get(graded):
    course = graded.course
    page = course.path("feedback", "ada") / "one.html"
    texts = [page.read_text(), *(x.read_text() for x in course.path("autograded", "ada").iterdir())]
    course.nbgrader("generate_feedback", "ps", "--force")
    assert page.read_text() != texts[0]
    for text in (*texts, page.read_text()):
        assert "AssertionError: a visible hint" in html.unescape(text)
        assert re.findall(r".{0,60}\b700[01]\d\b", text) == []
