"""`grader.grading.grade`, as docs/python.md describes it."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from grader.course.assignments import load_assignment
from grader.errors import GraderError
from grader.grading import Grader, grade
from tests.ordinary import answer, check, new_course
from tests.term import Term, new_term

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
[EXAMPLE] = re.findall(r"(?s)```python\n(.*?)```", PAGE)

# Runs the example in a process that nothing of ours has touched, and reports its state.
CALLER = """
import json, os, resource, signal, sys, threading, psutil

def state():
    umask = os.umask(0)
    os.umask(umask)
    limits = [getattr(resource, x) for x in dir(resource) if x.startswith("RLIMIT_")]
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "umask": umask,
        "handlers": [repr(signal.getsignal(x)) for x in signal.valid_signals()],
        "timer": signal.getitimer(signal.ITIMER_VIRTUAL),
        "limits": [resource.getrlimit(x) for x in limits],
        "path": list(sys.path),
        "questions": [x for x in sys.modules if x.startswith("question_")],
        "threads": threading.active_count(),
        "descriptors": psutil.Process().num_fds(),
        "children": [x.pid for x in psutil.Process().children(recursive=True)],
    }

os.umask(0o077)
before = state()
exec(sys.argv[1])
report = {"result": assessment.result, "before": before, "after": state()}
with open("report.json", "w") as file:
    json.dump(report, file)
"""


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.issue("ada", "bob")
    term.submit("ada", kind="mistaken")
    return term


@pytest.fixture(scope="module")
def example(term, tmp_path_factory):
    """The folder in which the example ran, on a copy of the course that has no gradebook."""
    folder = tmp_path_factory.mktemp("example")
    course = shutil.copytree(term.root, folder / "course")
    (course / "gradebook.db").unlink()
    with (course / "nbgrader_config.py").open("a") as config:  # loading this changes the umask
        config.write("\nc.CourseDirectory.groupshared = True\n")
    command = [sys.executable, "-c", CALLER, EXAMPLE]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    (folder / "printed").write_text(done.stdout)
    return folder


def test_the_example_gives_the_result_and_the_notebooks_that_autograde_stores(term, example):
    line = term.grade()["ada"]
    result = json.loads((example / "report.json").read_bytes())["result"]
    assert result == term.result("ada") | {"fingerprint": ""}
    assert result["variant"] == term.register()["students"]["ada"]
    for name in ("exercises", "tasks"):
        stored = term.root / "autograded/ada/trees" / f"{name}.ipynb"
        assert (example / f"graded-{name}.ipynb").read_bytes() == stored.read_bytes()
    first, *notices = (example / "printed").read_text().splitlines()
    assert first == f"graded {line.score}"
    assert "homework.ipynb was taken to be tasks.ipynb." in notices


def test_the_callers_process_is_unchanged(example):
    report = json.loads((example / "report.json").read_bytes())
    assert report["after"] == report["before"]


def test_nothing_is_recorded(example):
    course = Term(example / "course")
    assert course.files("autograded", "feedback") == {}
    assert sum(path.stat().st_size for path in course.root.glob("gradebook.db*")) == 0


def test_bad_input_is_an_error_that_names_it(term, tmp_path):
    with pytest.raises(GraderError, match="is not a course"):
        load_assignment(tmp_path, "trees")
    assignment = load_assignment(term.root, "trees")
    with pytest.raises(GraderError, match="missing is not a folder"):
        grade(assignment, tmp_path / "missing")
    for name in ("../tasks.ipynb", str(tmp_path / "tasks.ipynb"), "", "a\0"):
        with pytest.raises(GraderError, match=re.escape(repr(name))):
            grade(assignment, {name: b"{}"})
    with pytest.raises(GraderError, match=r"'tasks\.ipynb' cannot be saved"):
        grade(assignment, {"tasks.ipynb": "text"})
    with pytest.raises(GraderError, match="id is text"):
        grade(assignment, {}, student=7)
    with Grader([assignment]) as grader, pytest.raises(GraderError, match="'tres', but: trees"):
        grader.grade("tres", {})
    with pytest.raises(GraderError, match="closed"):
        grader.grade("trees", {})
    with pytest.raises(GraderError, match="of one course"):
        Grader([assignment, replace(assignment, name="other", course_folder=tmp_path)])


@pytest.mark.thorough
def test_a_misspelt_assignment_makes_no_gradebook(example):
    with pytest.raises(GraderError, match="no assignment 'tres'"):
        load_assignment(example / "course", "tres")
    assert sum(path.stat().st_size for path in example.glob("course/gradebook.db*")) == 0


@pytest.mark.thorough
def test_a_fault_of_ours_holds_the_submission(term):
    broken = replace(load_assignment(term.root, "trees"), issued=None)
    result = grade(broken, term.root / "submitted/ada/trees", student="ada").result
    assert result["status"] == "held"
    assert "This submission could not be graded" in result["notices"][0]


@pytest.mark.thorough
def test_threads_get_a_hold_and_a_refusal_with_their_reasons(term):
    assignment = load_assignment(term.root, "trees")
    adas = {path.name: path.read_bytes() for path in term.root.glob("submitted/ada/trees/*")}
    with ThreadPoolExecutor() as threads:
        held, refused = threads.map(lambda x: grade(assignment, x, student="bob"), [adas, {}])
    assert held.result["status"] == "held"
    assert "carries the variant issued to ada" in held.reasons[0].text
    assert refused.result["status"] == "refused"
    assert refused.result["notices"] == ["The submission holds no notebook."]


@pytest.mark.thorough
def test_an_ordinary_assignment_is_graded_too(tmp_path):
    notebook = [answer("f", "def f(): return 1"), check("t", "assert f() == 1", 2)]
    course = new_course(tmp_path).issue({"hw": notebook})
    course.submit("ada", {"f": "def f(): return 1"})
    assessment = grade(load_assignment(course.root, "ps"), course.path("submitted", "ada"))
    assert (assessment.result["status"], assessment.score) == ("graded", 2)


@pytest.mark.thorough
def test_assignments_alternate_on_one_warm_worker_and_a_stuck_one_is_replaced(term):
    trees = load_assignment(term.root, "trees")
    resit = replace(trees, name="resit", digest="another")
    work, others = term.root / "submitted/ada/trees", set(psutil.Process().children(recursive=True))

    def ours():
        return set(psutil.Process().children(recursive=True)) - others

    with Grader([trees, resit], jobs=1) as grader, ThreadPoolExecutor() as threads:
        first, warm = grader.grade("trees", work, student="ada"), ours()
        names = ["resit", "trees", "resit"]
        found = threads.map(lambda name: grader.grade(name, work, student="ada"), names)
        assert [x.result for x in found] == [first.result | {"assignment": x} for x in names]
        assert ours() == warm

        [worker] = set(psutil.Process().children()) - others
        worker.suspend()
        stuck = grader.grade("trees", work, student="ada", timeout=0.2)
        assert stuck.result["status"] == "held"
        assert "stopped after 0.2 seconds" in stuck.reasons[0].text
        assert grader.grade("trees", work, student="ada").result == first.result
    assert not ours()
