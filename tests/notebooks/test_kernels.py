"""The notebooks in real kernels, as students and nbgrader run them."""

import shutil
import tomllib

import nbformat
import pytest
from nbclient import NotebookClient

from grader.course.init import TEMPLATES, init
from grader.notebooks.cells import role_of
from tests.classroom import Classroom

BUNDLED = tomllib.loads((TEMPLATES / "course.toml").read_text())["assignments"]
WITHOUT_US = """
import sys
for name in ("grader", "nbgrader", "hypothesis"):
    assert name not in sys.modules
    sys.modules[name] = None  # importing it now fails
"""


def pytest_generate_tests(metafunc):
    if "path" in metafunc.fixturenames:
        chosen = BUNDLED if metafunc.config.getoption("thorough") else ["trees"]
        paths = [f"{x}/{name}.ipynb" for x in chosen for name in BUNDLED[x]["notebooks"]]
        metafunc.parametrize("path", paths)


@pytest.fixture(scope="module")
def course(thorough, built_course, tmp_path_factory):
    return init(tmp_path_factory.mktemp("bundled")).root if thorough else built_course


def run(path, folder):
    """The cells after a run from top to bottom. An error in any cell raises."""
    shutil.copytree(path.parent, folder, dirs_exist_ok=True)  # with its data
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(WITHOUT_US))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return notebook.cells[1:]


def printed(cell, stream):
    return "".join(x.text for x in cell.get("outputs", []) if x.get("name") == stream)


def test_an_untouched_notebook_runs_and_complains_only_of_blanks(path, course, tmp_path):
    cells = run(course / "release" / path, tmp_path)
    for cell in cells:
        complaints = printed(cell, "stderr").splitlines()
        assert bool(complaints) == (role_of(cell) == "check"), complaints
        assert all(line.endswith("not answered yet") for line in complaints)
    questions = sum(role_of(cell) == "check" for cell in cells)
    assert printed(cells[-1], "stdout").count("Still to do") == questions


@pytest.mark.thorough
def test_a_solution_runs_without_complaint_and_its_demonstrations_show(path, course, tmp_path):
    cells = run(course / "solutions" / path, tmp_path)
    assert "".join(printed(cell, "stderr") for cell in cells) == ""
    assert all(cell.outputs for cell in cells if role_of(cell) == "demo")
    assert "Every answer can be read" in printed(cells[-1], "stdout")


@pytest.fixture(scope="module")
def validated(built_course):
    """What `nbgrader validate` says of the solutions, and of the blank notebooks."""
    paths = [[*built_course.glob(f"{step}/trees/*.ipynb")] for step in ("solutions", "release")]
    return [(x, Classroom(built_course).run("nbgrader", "validate", *x).stdout) for x in paths]


@pytest.mark.thorough
def test_nbgrader_validates_the_solution(validated):
    paths, said = validated[0]
    assert said.splitlines() == ["Success! Your notebook passes all the tests."] * len(paths)


@pytest.mark.thorough
def test_nbgrader_names_what_the_blank_notebook_leaves_unanswered(validated):
    paths, said = validated[1]
    cells = [cell for path in paths for cell in nbformat.read(path, 4).cells]
    names = [name for cell in cells for name in cell.metadata.exact_grader.get("names", [])]
    assert "gini" in names
    for name in names:
        assert f"✗ {name}: not answered yet" in said
