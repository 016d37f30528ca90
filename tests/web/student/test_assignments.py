"""A student finds their own due date and their own files."""

import io
import json
import zipfile

import pytest

from grader import files
from grader.course.site.handouts import files_for
from grader.course.variants import issue
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from tests.web.student.visits import WEEK, said, upload


def test_each_student_sees_their_own_due_date_and_only_what_has_opened(served, ada, bob):
    served.set(due='"2090-03-01 12:00"', extensions='{ ada = "2090-03-04 12:00" }')
    with (served.root / "course.toml").open("a") as settings:
        settings.write('[assignments.unbuilt]\nopens = "2020-01-01"\n[assignments.secret]\n')
    assert "due on Sat 4 Mar 2090, 12:00 UTC" in said(ada.get("/"))
    home = said(bob.get("/"))
    assert "due on Wed 1 Mar 2090, 12:00 UTC" in home
    assert "unbuilt This assignment is not ready yet." in home
    assert "secret" not in home


@pytest.mark.thorough
def test_a_student_gets_their_own_notebook_or_is_told_that_it_is_not(tiny, ada, bob):
    for step in ("source", "release"):
        files.write(tiny.root / step / "week1" / "data" / "rows #1.csv", "1,2")
    issue(Course(tiny.root), "week1", {"ada": "Ada"})
    own = tiny.root / "variants" / "week1" / "ada" / "work.ipynb"
    shared = tiny.root / "release" / "week1" / "work.ipynb"
    assert own.read_bytes() != shared.read_bytes()
    assert ada.get(f"{WEEK}/files/work.ipynb").content == own.read_bytes()
    assert f"{WEEK}/files/data/rows%20%231.csv" in ada.get(WEEK).text
    assert ada.get(f"{WEEK}/files/data/rows%20%231.csv").text == "1,2"
    with zipfile.ZipFile(io.BytesIO(ada.get(f"{WEEK}/files.zip").content)) as zipped:
        assert zipped.namelist() == ["week1/work.ipynb", "week1/data/rows #1.csv"]
        assert zipped.read("week1/work.ipynb") == own.read_bytes()
    assert ada.get(f"{WEEK}/files/..%2F..%2Fsolutions/week1/work.ipynb").status_code == 404

    assert bob.get(f"{WEEK}/files/work.ipynb").content == shared.read_bytes()
    assert "these are the shared notebooks" in said(bob.get(WEEK))

    own.unlink()
    assert "Your notebooks are not ready" in said(ada.get(WEEK))
    assert {ada.get(f"{WEEK}/{x}").status_code for x in ("files/work.ipynb", "files.zip")} == {404}


@pytest.mark.thorough
def test_a_group_shares_one_notebook_which_no_other_group_gets(tiny, served):
    issue(Course(tiny.root), "week1", dict.fromkeys(["ada", "bob", "cy"], ""), groups=2)
    given = {x: files_for(Course(tiny.root), "week1", x).paths for x in ("ada", "bob", "cy")}
    notebooks = {x: paths["work.ipynb"].read_bytes() for x, paths in given.items()}
    assert notebooks["ada"] == notebooks["cy"] != notebooks["bob"]
    for student in ("ada", "bob"):
        assert served.client(student).get(f"{WEEK}/files/work.ipynb").content == notebooks[student]


def test_an_assignment_in_another_kernel_has_downloads_and_takes_no_upload(tiny, ada):
    files.append(tiny.root / "course.toml", '[assignments.r]\nopens = "2020-01-01"\n')
    kernel = {"name": "ir", "language": "R"}
    notebook = json.dumps({"cells": [], "metadata": {"kernelspec": kernel}})
    files.write(tiny.root / "release" / "r" / "p.ipynb", notebook)
    tables = Tables(Course(tiny.root).db_url)
    with tables.transaction():
        [row] = tables.merge("assignment", ["name"], {("r",): {"course_id": ""}}).values()
        entered = {"assignment_id": row["id"], "kernelspec": json.dumps(kernel)}
        tables.merge("notebook", ["name"], {("p",): entered})
    page = ada.get("/assignments/r")
    assert "not handed in here" in page.text and 'type="file"' not in page.text
    assert ada.get("/assignments/r/files/p.ipynb").text == notebook
    assert upload(ada, notebook, "p.ipynb", "/assignments/r").status_code == 404
