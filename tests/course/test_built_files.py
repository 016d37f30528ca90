"""A build loses none of a person's files, and releases no answer."""

import shutil
import zipfile

import pytest

from grader.store.folder import Course
from tests.term import new_term


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


@pytest.mark.parametrize("name", ["tasks.ipynb.orig", "tasks.ipynb~", "old/tasks.json", "tasks.md"])
def test_a_copy_of_a_source_notebook_reaches_neither_students_nor_their_code(term, name):
    for step in ("source", "release"):  # an earlier build has released it
        (copy := term.root / step / "trees" / name).parent.mkdir(exist_ok=True)
        shutil.copy(term.root / "source/trees/tasks.ipynb", copy)
    (term.root / "source/trees/tasks.csv").write_text("a,b\n")
    assert f"source/trees/{name} is not released" in term.grader("build")
    released = {"release/trees/" + x for x in ("exercises.ipynb", "tasks.ipynb", "tasks.csv")}
    assert term.files("release").keys() == released
    assert Course(term.root).supporting("trees").keys() == {"tasks.csv"}


def test_no_archive_or_question_file_with_answers_is_released(term):
    source = term.root / "source/trees"
    notebook = (source / "tasks.ipynb").read_bytes()
    shutil.copy(term.root / "questions/leaf.py", source / "leaf.txt")
    for kind in ("zip", "gztar", "bztar", "xztar"):
        shutil.make_archive(source / "questions", kind, term.root / "questions")
    pictures = {f"{n}.png": "" for n in range(500)}
    archives = {
        "backup.zip": {"draft.txt": notebook},
        "crowded.zip": pictures | {"old/tasks.ipynb~": notebook},
        "nested.zip": {"inner.zip": (source / "questions.zip").read_bytes()},
        "data.zip": pictures | {"tutorial.ipynb": '{"cells": []}'},
    }
    for name, files in archives.items():
        with zipfile.ZipFile(source / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in files.items():
                archive.writestr(path, data)
    (source / "cut.zip").write_bytes((source / "data.zip").read_bytes()[:40])
    assert term.grader("build").count("is not released") == 8
    released = {path.name for path in term.root.glob("release/trees/*")}
    assert released == {"exercises.ipynb", "tasks.ipynb", "data.zip", "cut.zip"}


@pytest.mark.thorough
def test_nbgraders_own_command_releases_no_copy_either(term, nbgrader):
    before = term.files("release")
    shutil.copy(term.root / "source/trees/tasks.ipynb", term.root / "source/trees/tasks.ipynb.orig")
    nbgrader(term.root, "generate_assignment", "trees", "--force")
    assert term.files("release") == before


def test_only_a_dropped_notebook_is_deleted_and_never_a_persons_copy(term):
    for step in ("solutions", "release"):
        shutil.copy(
            term.root / "solutions/trees/tasks.ipynb", term.root / step / "trees/mine.ipynb"
        )
    term.change("course.toml", "tasks = ", "coding = ")
    assert "release/trees/mine.ipynb is not in source/" in term.grader("build")
    kept = {path.stem for path in term.root.glob("solutions/trees/*")}
    assert kept == {"exercises", "coding", "mine"}


@pytest.mark.parametrize("step", ["source", "solutions"])
def test_a_hand_made_notebook_is_not_overwritten(term, step):
    (mine := term.root / step / "trees/coding.ipynb").write_text('{"cells": []}')
    term.change("course.toml", "tasks = ", "coding = ")
    assert "coding.ipynb was not made by `grader build`" in term.grader("build", fails=True)
    assert mine.read_text() == '{"cells": []}'


@pytest.mark.parametrize("command", ["verify", "build"])
@pytest.mark.parametrize("name", ["introduction", "leaf_text"])
def test_a_question_whose_cells_would_take_anothers_name_is_refused(term, name, command):
    term.grader("new", "exercise", name)
    term.change("course.toml", '["leaf"]', f'["leaf", "{name}"]')
    said = term.grader(command, *[name] * (command == "verify"), fails=True)
    assert f"the question `{name}`" in said and f"would each have a cell `{name}`" in said


def test_solutions_wait_until_a_students_extension_has_ended(term):
    ends = 'extensions = { s1 = "2999-01-01", s2 = "2020-01-05" }'
    term.change("course.toml", "# deadline", f'due = "2020-01-01"\n{ends}')
    for student in ("s1", "s2", "s3"):
        term.submit(student, at="2019-12-01 12:00")
    term.grade()
    assert "No solutions yet for s1:" in term.grader("feedback", "trees", "--solutions")
    shown = ["residuals cancel" in term.page(student) for student in ("s1", "s2", "s3")]
    assert shown == [False, True, True]
