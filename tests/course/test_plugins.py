"""nbgrader's own commands, on a course of ours."""

import json
from pathlib import Path

import pytest

from grader.course.folder import Course
from tests.term import FULL, new_term

WRONG = "def leaf_value(values):\n    return 0"


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def test_generate_assignment_reproduces_the_release(classroom, nbgrader):
    def release():
        return {x.name: x.read_bytes() for x in (classroom.root / "release/trees").iterdir()}

    built = release()
    nbgrader(classroom.root, "generate_assignment", "trees", "--force")
    assert release() == built
    assert b"**Rubric.**" in (classroom.root / "source/trees/exercises.ipynb").read_bytes()
    assert not any(b"Rubric" in data or b"Model answer" in data for data in built.values())


def test_both_builders_release_the_data_files_and_keep_the_marks(term, nbgrader):
    (term.root / "source/trees/data.csv").write_text("x\n1\n")
    term.grader("build")
    term.submit("s1")
    term.grade()
    term.mark("s1", 4)
    built = term.files("release")
    nbgrader(term.root, "generate_assignment", "trees", "--force")
    assert term.files("release") == built
    assert not any(b"RUBRIC-TEXT" in data or b"MODEL-TEXT" in data for data in built.values())
    assert term.totals() == {"s1": 9}


def test_our_directories_are_nbgraders(tmp_path):
    from nbgrader.coursedir import CourseDirectory

    (tmp_path / "source").mkdir()
    ours, theirs = Course(tmp_path), CourseDirectory(root=str(tmp_path.resolve()))
    for step in ("source", "release", "solution", "submitted", "autograded", "feedback"):
        place = theirs.format_path(getattr(theirs, f"{step}_directory"), "s1", "a")
        assert ours.path(step, "a", "s1") == Path(place)
    assert (ours.db_url, ours.id) == (theirs.db_url, theirs.course_id)
    for name in [*(rule.replace("*", "x") for rule in theirs.ignore), "kept"]:
        (tmp_path / "source/a").mkdir(exist_ok=True)
        (tmp_path / "source/a" / name).touch()
    assert list(ours.supporting("a")) == ["kept"]


def hand_in_a_class(term):
    term.set_deadline()
    term.submit("right", at="2027-03-01 12:00:00.000000 UTC")
    term.submit("late", at="2027-03-03 12:00:00.000000 UTC")
    term.submit("mistaken", kind="mistaken")
    term.submit("half", {"tasks.ipynb": term.work()["tasks.ipynb"]})
    work = term.work(leaf_value=WRONG, leaf_share="leaf_share = 7")
    won = {"output_type": "execute_result", "data": {"text/plain": "2.0"}, "metadata": {}}
    for cell in (x for book in work.values() for x in book["cells"] if "outputs" in x):
        cell["outputs"] = [won | {"execution_count": 1}]
    term.submit("forger", work)


@pytest.fixture(scope="module")
def both(tmp_path_factory, nbgrader):
    ours, theirs = new_term(tmp_path_factory), new_term(tmp_path_factory)
    hand_in_a_class(ours)
    hand_in_a_class(theirs)
    ours.grade()
    theirs.hand_in("forger", json.dumps(ours.result("right")), "results.json")
    nbgrader(theirs.root, "autograde", "trees")
    return ours, theirs


def test_both_autograders_give_the_same_marks(both):
    ours, theirs = both
    assert theirs.gradebook() == ours.gradebook()
    assert theirs.scores("right") == FULL


def test_forged_results_and_outputs_earn_nothing(both):
    ours, theirs = both
    assert theirs.scores("forger") == ours.scores("forger") == dict.fromkeys(FULL, 0)


@pytest.mark.parametrize("name", ["exercises", "tasks"])
def test_formgrader_is_given_our_graded_notebooks(both, name):
    def outputs(term):
        path = term.root / f"autograded/forger/trees/{name}.ipynb"
        shown = (
            x for cell in json.loads(path.read_bytes())["cells"] for x in cell.get("outputs", [])
        )
        return ["".join(x["data"]["text/plain"]) for x in shown]

    assert outputs(both[1]) == outputs(both[0]) != []


def test_work_that_nbgrader_graded_is_not_run_again(both):
    assert not any(outcome.fresh for outcome in both[1].grade().values())


def test_a_dropped_config_gives_no_credit(term, nbgrader):
    term.submit("s1", {"tasks.ipynb": term.work(leaf_value=WRONG)["tasks.ipynb"]})
    term.change("nbgrader_config.py", "c = get_config()", "import not_installed")
    assert "not_installed" in nbgrader(term.root, "autograde", "trees")
    assert term.gradebook()["s1", "leaf_value_check"][0] == 0
    assert "nbgrader_config.py cannot be read" in term.grader("autograde", "trees", fails=True)
