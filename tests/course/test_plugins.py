"""nbgrader's own commands, on a course of ours."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grader.course.folder import Course
from grader.notebooks.cells import dumps
from tests.classroom import BIN
from tests.term import FULL, new_term

STUDENTS = ("s1", "s2", "copier")
WRONG = "def leaf_value(values):\n    return 0"


@pytest.fixture(scope="module")
def nbgrader():
    command = [sys.executable, "-P", Path(__file__).with_name("warm.py")]
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as warm:

        def run(folder, *args, student=False, fails=False):
            print(json.dumps([str(folder), args, student]), file=warm.stdin, flush=True)
            status, log = json.loads(warm.stdout.readline())
            assert bool(status) == fails, log
            return log

        yield run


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


def use_exchange(term):
    (exchange := term.root.with_name("exchange")).mkdir()
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(exchange)!r}\n")


def home_of(term, student):
    home = term.root.with_name(student)
    if not home.exists():
        home.mkdir()
        shutil.copy(term.root / "variants/personal_exchange.py", home)
        (home / "nbgrader_config.py").write_text(
            'c.CourseDirectory.course_id = "course"\n'
            f"c.CourseDirectory.student_id = {student!r}\n"
            f"c.Exchange.root = {str(term.root.with_name('exchange'))!r}\n"
            f"c.Exchange.cache = {str(home / 'cache')!r}\n"
            'c.ExchangeFactory.fetch_assignment = "personal_exchange.Fetch"\n'
        )
    return home


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory, nbgrader):
    term = new_term(tmp_path_factory)
    use_exchange(term)
    (term.root / "source/trees/data.csv").write_text("x\n1\n")
    term.grader("build")
    term.issue(*STUDENTS)
    nbgrader(term.root, "release_assignment", "trees")
    term.fetched = {}
    for student in STUDENTS:
        home = home_of(term, student)
        nbgrader(home, "fetch_assignment", "trees", student=True)
        term.fetched[student] = {x.name: x.read_bytes() for x in (home / "trees").iterdir()}
        for name, solved in term.work(student.replace("copier", "s1")).items():
            (home / "trees" / name).write_text(dumps(solved))
        nbgrader(home, "submit", "trees", student=True)
    nbgrader(term.root, "collect", "trees")
    term.grader("autograde", "trees")
    term.mark("s1", 3, "A fair try.")
    nbgrader(term.root, "generate_feedback", "trees", "--force")
    nbgrader(term.root, "release_feedback", "trees")
    for student in ("s1", "copier"):
        nbgrader(home_of(term, student), "fetch_feedback", "trees", student=True)
    return term


def test_each_student_fetches_their_own_version_and_the_data(round_trip):
    for student in STUDENTS:
        own = {Path(k).name: v for k, v in round_trip.files(f"variants/trees/{student}").items()}
        assert round_trip.fetched[student] == own | {"data.csv": b"x\n1\n"}
    assert len({x["exercises.ipynb"] for x in round_trip.fetched.values()}) == 3


def test_own_work_is_graded_and_a_classmates_is_held(round_trip):
    assert round_trip.scores("s1") == round_trip.scores("s2") == FULL
    held = round_trip.result("copier")
    assert held["status"] == "held"
    assert "exercises.ipynb carries the version issued to s1." in held["notices"]
    assert any("and 5 under the one it carries" in notice for notice in held["notices"])


def test_students_fetch_our_feedback_page(round_trip):
    [page] = home_of(round_trip, "s1").glob("trees/feedback/*/exercises.html")
    assert "A fair try." in page.read_text()
    round_trip.grader("feedback", "trees")
    assert page.read_text() == round_trip.page("s1", "exercises")


def test_a_held_students_feedback_names_no_classmate(round_trip):
    [page] = home_of(round_trip, "copier").glob("trees/feedback/*/exercises.html")
    assert "Staff are looking" in page.read_text()
    assert not any(b"issued to" in data for data in round_trip.files("feedback").values())


def test_nbgrader_exports_the_same_total(round_trip, nbgrader):
    nbgrader(round_trip.root, "export")
    with (round_trip.root / "grades.csv").open() as sheet:
        rows = {x["student_id"]: (x["score"], x["max_score"]) for x in csv.DictReader(sheet)}
    assert rows["s1"] == ("8.0", "9.0")
    assert round_trip.totals()["s1"] == 8


def test_a_late_enrolment_can_fetch_once_issued_and_released(round_trip, nbgrader):
    home = home_of(round_trip, "newcomer")
    log = nbgrader(home, "fetch_assignment", "trees", student=True, fails=True)
    assert "No version was issued to newcomer" in log
    round_trip.issue("newcomer")
    nbgrader(round_trip.root, "release_assignment", "trees", "--force")
    nbgrader(home, "fetch_assignment", "trees", student=True)
    own = round_trip.root / "variants/trees/newcomer/exercises.ipynb"
    assert (home / "trees/exercises.ipynb").read_bytes() == own.read_bytes()


def test_a_release_never_falls_back_on_the_shared_version(term, nbgrader):
    use_exchange(term)
    term.issue("s1")
    shutil.rmtree(term.root / "variants")  # as in a fresh clone
    assert "grader build trees" in nbgrader(term.root, "release_assignment", "trees", fails=True)
    assert not list(term.root.with_name("exchange").rglob("*.ipynb"))
