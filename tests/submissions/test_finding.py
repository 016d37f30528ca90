"""What a submission's folder may hold. One simulated class is graded, and each test reads a row."""

import json
import os

import pytest

from grader.notebooks.cells import dumps
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import SubmittedFiles
from tests.classroom import edited
from tests.ordinary import answer, check
from tests.submissions.damage import new_classroom, worked, zipped

GINI = """def gini(labels):
    return 1 - sum((labels.count(x) / len(labels)) ** 2 for x in set(labels)) if labels else 0
"""
NAMES = ["tasks (1).ipynb", "Tasks.IPYNB", "tasks.ipynb.json", "hw/tasks.ipynb", "exercises.ipynb"]
IDS = ["Иванов", "o'neil", "a+b", "007", "123 (abc)", "a[1]*", "<img src=x>"]
FOUND = [
    "zip",
    "zip in a zip",
    "zip named as a notebook",
    "checkpoints",
    "beside its blank",
    "beside another variant's blank",
    "beside its copy",
    "name in another encoding",
    "module beside it",
    "module in its folder",
    "module in its zip",
    "file and folder of one name",
    "more data than the disk",
]
REFUSED = {
    "truncated": "tasks.ipynb is cut short or damaged",
    "empty": "tasks.ipynb is empty",
    "pdf": "tasks.ipynb is a PDF",
    "html": "tasks.ipynb is a web page",
    "link": "tasks.ipynb is a link",
    "link to itself": "tasks.ipynb is a link",
    "pipe": "tasks.ipynb is a link or a device",
    "script": "holds no notebook, only tasks.py",
    "another course": "lab.ipynb is not a notebook of this assignment",
    "zip that climbs": "work.zip is a zip with a path that leaves its folder",
    "cut zip": "work.zip is a zip that cannot be opened",
    "deep": "nested too deeply",
    "spoilt after marking": "tasks.ipynb is empty",
}
HELD = {
    "two candidates": "Different files could be tasks.ipynb: b.ipynb, tasks.ipynb",
    "one of two cut": "exercises.ipynb is cut short",
    "blank beside a cut one": "tasks (1).ipynb is cut short",
    "old copy beside a cut one": "tasks.ipynb is cut short",
}


def submissions(room):
    notebook = room.notebook("tasks", "release")
    blank, work = dumps(notebook), dumps(edited(notebook, gini=GINI))
    other = dumps(edited(notebook, gini="def gini(labels): return 7"))
    importer = dumps(edited(notebook, gini="from mine import gini"))
    exercises = dumps(edited(room.notebook("exercises", "release"), ex4="ex4_limit = 1.2"))
    in_folder = {"hw/tasks.ipynb": importer, "hw/mine.py": GINI}
    litter = {".ipynb_checkpoints/tasks-checkpoint.ipynb": other, "__MACOSX/._tasks.ipynb": "\0"}
    return {
        **{f"named {n}": {name: work} for n, name in enumerate(NAMES)},
        **{student: {"tasks.ipynb": work} for student in IDS},
        "zip": {"work.zip": zipped({"hw\\tasks.ipynb": work, **litter})},
        "zip in a zip": {"a.zip": zipped({"b.zip": zipped({"tasks.ipynb": work})})},
        "zip named as a notebook": {"tasks.ipynb": zipped({"tasks.ipynb": work})},
        "checkpoints": litter
        | {"tasks.ipynb": work, "tasks-checkpoint.ipynb": other, "tasks.ipynb:Zone.Identifier": ""},
        "beside its blank": {"tasks.ipynb": blank, "mine.ipynb": work},
        "beside another variant's blank": {
            "tasks.ipynb": blank.replace("/shared", "/other"),
            "mine.ipynb": work,
        },
        "beside its copy": {"tasks.ipynb": work, "Copy of tasks.ipynb": work + "\n"},
        "name in another encoding": {os.fsdecode("дз.ipynb".encode("cp1251")): work},
        "module beside it": {"tasks.ipynb": importer, "mine.py": GINI},
        "module in its folder": in_folder,
        "module in its zip": {"work.zip": zipped(in_folder)},
        "file and folder of one name": {
            "work.zip": zipped({"tasks.ipynb": work, "a": "", "a/b": ""})
        },
        "more data than the disk": {"tasks.ipynb": importer, "mine.py": GINI, "a": bytes(2**24)},
        "escapes": {"\x1b[2J[red]<b>.ipynb": ""},
        "swapped names": {"tasks.ipynb": exercises, "exercises.ipynb": work},
        "with a printout": {"tasks.ipynb": work, "e.ipynb": exercises, "tasks.ipynb.pdf": "%PDF"},
        "truncated": {"tasks.ipynb": work[:-200]},
        "empty": {"tasks.ipynb": ""},
        "pdf": {"tasks.ipynb": b"%PDF-1.7\n\xe2\xe3"},
        "html": {"tasks.ipynb": "\n<!DOCTYPE html><html>"},
        "script": {"tasks.py": GINI},
        "another course": {"lab.ipynb": '{"cells": [{"cell_type": "code", "source": "x = 1"}]}'},
        "zip that climbs": {"work.zip": zipped({"../../tasks.ipynb": work})},
        "cut zip": {"work.zip": zipped({"tasks.ipynb": work})[:-30]},
        "deep": {"tasks.ipynb": '{"cells": ' + "[" * 100_000},
        "spoilt after marking": {"tasks.ipynb": ""},
        "two candidates": {"tasks.ipynb": work, "b.ipynb": other},
        "one of two cut": {"tasks.ipynb": work, "exercises.ipynb": exercises[:-200]},
        "blank beside a cut one": {
            "tasks.ipynb": blank,
            "tasks (1).ipynb": work[:-200],
            "exercises.ipynb": exercises,
        },
        "old copy beside a cut one": {
            "tasks.ipynb": work[:-200],
            "old.ipynb": other,
            "exercises.ipynb": exercises,
        },
    }


def snapshot(folder):
    stats = {path: path.lstat() for path in folder.rglob("*")}
    return {path: (x.st_mode, x.st_size, x.st_mtime_ns, x.st_ctime_ns) for path, x in stats.items()}


@pytest.fixture(scope="module")
def room(built_course, tmp_path_factory):
    room = new_classroom(built_course, tmp_path_factory)
    with (room.root / "course.toml").open("a") as settings:
        settings.write("disk_mb = 8\n")
    room.hand_in("spoilt after marking", worked(room, "tasks"))
    room.first = room.grade()
    for student, handed_in in submissions(room).items():
        for name, content in handed_in.items():
            room.hand_in(student, content, name)
    paths = [room.hand_in(student, "") for student in ("link", "link to itself", "pipe")]
    for path in paths:
        path.unlink()
    paths[0].symlink_to(room.root / "solutions/trees/tasks.ipynb")
    paths[1].symlink_to(paths[1])
    os.mkfifo(paths[2])
    room.before = snapshot(room.root / "submitted")
    room.outcomes = room.grade()
    return room


def notices(room, student):
    return "\n".join(room.result(student)["notices"])


def has_full_gini(room, student):
    result = room.result(student)
    assert result["status"] == "graded", result["notices"]
    return result["questions"]["gini"]["score"] == result["questions"]["gini"]["max_score"]


@pytest.mark.parametrize(("n", "name"), list(enumerate(NAMES)))
def test_a_renamed_notebook_is_found_by_its_content(room, n, name):
    assert has_full_gini(room, f"named {n}")
    assert f"{name} was taken to be tasks.ipynb." in notices(room, f"named {n}")


@pytest.mark.parametrize("student", FOUND)
def test_the_work_is_found_among_other_files(room, student):
    assert has_full_gini(room, student)


@pytest.mark.parametrize("student", ["swapped names", "with a printout"])
def test_each_of_two_notebooks_finds_its_questions(room, student):
    assert has_full_gini(room, student)
    assert room.scores(student)["ex4"] > 0


def test_with_one_notebook_missing_the_other_is_graded(room):
    assert has_full_gini(room, "007")
    assert notices(room, "007") == "exercises.ipynb is missing, so its questions earn nothing."


@pytest.mark.parametrize("student", IDS)
def test_an_id_is_taken_literally(room, student):
    assert has_full_gini(room, student)
    assert room.result(student)["student"] == room.outcomes[student].student == student
    assert "gini" in room.page(student)


@pytest.mark.parametrize("student", REFUSED)
def test_nothing_readable_is_refused_with_the_cause(room, student):
    assert (room.outcomes[student].status, room.scores(student)) == ("refused", {})
    assert REFUSED[student] in notices(room, student)


@pytest.mark.parametrize("student", HELD)
def test_a_submission_is_held_when_the_work_may_be_in_another_file(room, student):
    assert room.outcomes[student].status == "held"
    assert HELD[student] in notices(room, student)


def test_an_earlier_mark_is_not_passed_off_as_a_refused_files(room):
    student = "spoilt after marking"
    assert room.first[student].score > 0 == room.outcomes[student].score
    assert not list((room.root / "autograded" / student).rglob("*.ipynb"))
    assert "tasks.ipynb is empty" in room.page(student)


def test_markup_and_escapes_in_a_name_are_shown_as_text(room):
    assert "&lt;img src=x&gt;" in room.page("<img src=x>")
    assert "[red]&lt;b&gt;.ipynb is empty" in room.page("escapes")
    done = room.run("grader", "autograde", "trees", "--student", "escapes")
    assert "[2J[red]<b>.ipynb" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr + room.page("escapes")


def test_nothing_in_submitted_changes(room):
    assert snapshot(room.root / "submitted") == room.before


def _twins():
    """Two notebooks with the same labels and stubs, and tests that differ."""
    return {
        name: [answer("work", "pass"), *(check(x, f"assert {name}_{x}") for x in "xyz")]
        for name in ("a", "b")
    }


def _found(name, cells):
    return find_notebooks(SubmittedFiles({name: json.dumps({"cells": cells}).encode()}), _twins())


def test_an_exact_name_outranks_a_weak_likeness_and_not_a_strong_one():
    work, tests = answer("work", "a = 1"), _twins()["a"][1:]
    assert list(_found("b.ipynb", [work, *tests[:1]]).notebooks) == ["b"]
    assert list(_found("b.ipynb", [work, *tests]).notebooks) == ["a"]


def test_a_tie_between_notebooks_is_left_to_staff():
    (doubt,) = _found("mine.ipynb", [answer("work", "a = 1")]).reasons
    assert doubt.startswith("mine.ipynb could be a.ipynb or b.ipynb")
