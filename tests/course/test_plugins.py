"""nbgrader's own commands, on a course of ours."""

import csv
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from grader import files
from grader.notebooks.cells import dumps
from grader.store.folder import Course
from tests.ordinary import SOLVE, Ordinary, answer, check
from tests.term import FULL, new_term

WRONG = "def leaf_value(values):\n    return 0"
OWN_CODE = """
from pathlib import Path
from nbgrader.plugins import BasePlugin

class OnePoint(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return 1

c.AssignLatePenalties.plugin_class = OnePoint
c.Autograde.post_convert_hook = lambda notebooks, **_: Path("hook.txt").write_text(
    str(len(notebooks))
)
"""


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
    texts = {name: dumps(x) for name, x in term.work().items()}
    term.submit("renamed", {name.replace(".", " (1)."): text for name, text in texts.items()})
    term.submit("bom", {name: f"\ufeff{text}" for name, text in texts.items()})
    term.submit("broken", {"tasks.ipynb": texts["tasks.ipynb"][:200]})
    with zipfile.ZipFile(term.hand_in("zip[1]", "", "work.zip"), "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    link = term.hand_in("link", "")
    link.unlink()
    link.symlink_to(term.root / "solutions/trees/tasks.ipynb")


@pytest.fixture(scope="module")
def both(tmp_path_factory, nbgrader):
    ours, theirs = new_term(tmp_path_factory), new_term(tmp_path_factory)
    hand_in_a_class(ours)
    hand_in_a_class(theirs)
    ours.grade()
    theirs.hand_in("forger", json.dumps(ours.result("right")), "results.json")
    assert "Traceback" not in nbgrader(theirs.root, "autograde", "trees")
    return ours, theirs


def test_both_autograders_give_the_same_marks(both):
    ours, theirs = both
    assert theirs.gradebook() == ours.gradebook()
    assert theirs.scores("right") == FULL


def test_files_that_nbgrader_would_reject_or_follow_get_our_results(both):
    ours, theirs = both
    for student in ("renamed", "bom", "zip[1]"):
        assert theirs.scores(student) == FULL
    for student in ("broken", "link"):
        assert theirs.result(student)["status"] == "refused"
        assert theirs.result(student)["notices"] == ours.result(student)["notices"]


def test_generate_feedback_writes_our_pages_also_for_refused_work(both, nbgrader):
    theirs = both[1]
    written = theirs.files("feedback")
    shutil.rmtree(theirs.root / "feedback")
    nbgrader(theirs.root, "generate_feedback", "trees")
    assert theirs.files("feedback") == written
    assert "feedback/broken/trees/tasks.html" in written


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


def exported(term, nbgrader, *options):
    nbgrader(term.root, "export", *options)
    with (term.root / "grades.csv").open(newline="") as sheet:
        return {row["student_id"]: row for row in csv.DictReader(sheet)}


def test_nbgrader_exports_only_final_marks_and_keeps_text_as_text(term, nbgrader):
    term.set_deadline()
    for student in ("final", "unmarked", "held", "stale"):
        term.submit(student, at="2027-03-03 12:00:00.000000 UTC")
    term.hand_in("held", term.work(leaf_value=WRONG)["tasks.ipynb"], "old.ipynb")
    term.hand_in("refused", "{")
    term.grade()
    for student in ("final", "held", "refused", "stale"):
        term.mark(student, 4)
    term.submit("stale", leaf_value=WRONG)
    term.submit("ungraded")
    term.sql("INSERT INTO student (id, last_name, first_name) VALUES ('absent', 'Doe, Jr.', '=1')")
    rows = exported(term, nbgrader)
    blank = dict.fromkeys(("unmarked", "held", "refused", "stale", "ungraded"), "")
    assert {k: x["score"] for k, x in rows.items()} == blank | {"final": "7.2", "absent": "0.0"}
    assert {rows[student]["raw_score"] for student in blank} == {""}
    assert (rows["absent"]["last_name"], rows["absent"]["first_name"]) == ("Doe, Jr.", "'=1")


@pytest.mark.thorough
def test_a_slip_in_the_course_is_a_message_and_deletes_nothing(term, nbgrader):
    term.submit("s1")
    term.grade()
    before = term.files("autograded")
    assert "Check the name" in nbgrader(term.root, "autograde", "tres", fails=True)
    term.change("questions/leaf.py", "points=2)", "points=two)")
    log = nbgrader(term.root, "autograde", "trees", "--force", fails=True)
    assert "leaf.py, line" in log and "Traceback" not in log
    assert term.files("autograded") == before


@pytest.mark.thorough
def test_the_configs_own_late_plugin_and_hooks_are_used(term, nbgrader):
    term.change("course.toml", "# deadline", "due = 2027-03-01")
    term.change("nbgrader_config.py", "c = get_config()", OWN_CODE)
    term.submit("s[1]", at="2027-03-03 12:00:00.000000 UTC")
    term.submit("s1")
    nbgrader(term.root, "autograde", "trees", "--student", "s[1]")
    assert {key[0]: row[4] for key, row in term.gradebook().items()} == {"s[1]": 1}
    assert (term.root / "hook.txt").read_text() == "2"


@pytest.mark.thorough
def test_another_kernel_is_graded_and_exported_by_nbgrader(term, nbgrader, tmp_path, monkeypatch):
    kernel = {"name": "other", "display_name": "Other", "language": "other"}
    start = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    files.write(tmp_path / "kernels/other/kernel.json", json.dumps(kernel | {"argv": start}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write('c.ClearSolutions.code_stub = {"other": "..."}\n')
    cells = [answer("n", SOLVE.format("n = 1")), check("a", "assert n == 1")]
    other = Ordinary(term.root).issue({"old": cells}, kernel=kernel)
    other.submit("ada", {"n": "n = 1"})
    other.nbgrader("autograde", "ps")
    other.nbgrader("generate_feedback", "ps")
    other.submit("bob")
    assert "Score: 1.0 / 1.0" in term.page("ada", "old", "ps")
    rows = exported(term, nbgrader, "--assignment", "ps")
    assert {student: row["score"] for student, row in rows.items()} == {"ada": "1.0", "bob": ""}


def test_build_keeps_a_courses_own_export_plugin(term):
    term.change("nbgrader_config.py", "grader.course.buttons.export.Export", "registry.Export")
    term.grader("build")
    assert Course(term.root).config.ExportApp.plugin_class == "registry.Export"


@pytest.mark.thorough
def test_a_config_with_only_the_lines_of_the_first_release_still_grades(term, nbgrader):
    term.change("nbgrader_config.py", "c.Autograde.exporter_class", "# ")
    term.submit("s1")
    nbgrader(term.root, "autograde", "trees")
    assert term.scores("s1") == FULL


def test_a_dropped_config_gives_no_credit(term, nbgrader):
    term.submit("s1", {"tasks.ipynb": term.work(leaf_value=WRONG)["tasks.ipynb"]})
    term.change("nbgrader_config.py", "c = get_config()", "import not_installed")
    assert "not_installed" in nbgrader(term.root, "autograde", "trees")
    assert term.gradebook()["s1", "leaf_value_check"][0] == 0
    assert "nbgrader_config.py cannot be read" in term.grader("autograde", "trees", fails=True)
