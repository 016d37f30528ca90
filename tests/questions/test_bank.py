"""The bundled course as a whole."""

import re
import shutil
from pathlib import Path

import pytest

from grader.authoring.loading import bank
from grader.course import build
from grader.course.init import STARTERS, TEMPLATES
from grader.store.folder import Course
from tests.classroom import Classroom, seeded
from tests.questions.proving import question

ROOT = Path(__file__).parents[2]
BUILT = ("source", "release", "solutions", "issued")


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    root = seeded(tmp_path_factory.mktemp("bank"))
    for name in ("course.toml", "nbgrader_config.py"):
        shutil.copy(ROOT / name, root)
    shutil.copytree(ROOT / "issued", root / "issued")
    course = Course(root)
    build.build(course, course.generated)
    return Classroom(root)


def test_the_committed_notebooks_are_not_stale(rebuilt):
    def contents(root):
        paths = [
            x for name in BUILT for x in (root / name).rglob("*") if x.suffix in (".ipynb", ".json")
        ]
        return {str(x.relative_to(root)): x.read_bytes() for x in paths if ".ipynb_" not in str(x)}

    ours, fresh = contents(ROOT), contents(rebuilt.root)
    assert [name for name in ours | fresh if ours.get(name) != fresh.get(name)] == []


@pytest.mark.parametrize("name", ["course.toml", "nbgrader_config.py"])
def test_this_course_is_the_one_that_init_makes(name):
    assert (ROOT / name).read_bytes() == (TEMPLATES / STARTERS[name]).read_bytes()


@pytest.mark.thorough
def test_verify_proves_every_question_in_the_bank(rebuilt, seeds):
    said = rebuilt.run("grader", "verify", "--seeds", len(seeds)).stdout
    assert sorted(re.findall(r"\w+", said.removeprefix("Proved:"))) == bank()


@pytest.mark.parametrize("assignment", ["trees", "neighbours", "ensembles", "estimators"])
def test_solutions_get_full_marks_and_releases_none(rebuilt, assignment):
    rebuilt.hand_in_solutions("solved", assignment)
    shutil.copytree(
        rebuilt.root / "release" / assignment, rebuilt.root / "submitted" / "blank" / assignment
    )
    rebuilt.grade(assignment)
    files = Course(rebuilt.root).question_list(assignment).files
    names = [file.name for file in files if question(file.name).points]  # not those for staff alone
    assert rebuilt.scores("solved", assignment) == {name: question(name).points for name in names}
    assert rebuilt.scores("blank", assignment) == dict.fromkeys(names, 0)


def test_the_docs_list_the_bank():
    listed = re.findall(
        r"`(\w+)` \| (.+?) \| \w+ \| ([\d.]+)", (ROOT / "docs" / "bank.md").read_text()
    )
    assert sorted(listed) == [(q, question(q).title, f"{question(q).points:g}") for q in bank()]


def test_only_the_audits_and_the_open_model_let_a_library_do_the_work():
    open_ones = {x for x in bank() for task in question(x).tasks if "sklearn" not in task.forbid}
    assert open_ones == {"ex7", "ex8", "churn"}
