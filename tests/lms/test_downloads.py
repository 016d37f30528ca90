import errno
import os

import pytest
from filelock import FileLock

from grader.errors import GraderError
from grader.lms import downloads

JUST_LATE = "2027-03-01 22:59:01.000000 UTC"
FLAGGED = "Canvas flags this work as late, but does not say by how much."


@pytest.mark.parametrize("on_time", [False, True])
def test_the_late_flag_leaves_work_undated_and_its_absence_on_time(course, on_time):
    imported = course.take({"one_LATE_1_9_t.ipynb": "a", "two_2_8_t.ipynb": "b"}, on_time)
    assert course.files() == {
        "1/trees/t.ipynb": "a",
        "1/trees/undated.txt": FLAGGED,
        "2/trees/t.ipynb": "b",
    }
    assert imported.undated == ["1"]


def test_a_sheet_dates_undated_work_also_after_its_import(course):
    work = {"a/t.ipynb": "a", "b/t.ipynb": "b"}
    assert course.take(work, on_time=False).undated == ["a", "b"]
    times = "id,time\na,2027-03-01 23:59:01\nb,"
    assert course.take(work, on_time=False, times=times).undated == ["b"]
    assert course.files()["a/trees/timestamp.txt"] == JUST_LATE
    assert course.files("attempts") == {}


def test_a_plain_folder_may_state_the_time(course):
    times = {"a/timestamp.txt": "2027-03-01 17:59:01 -0500", "b/timestamp.txt": "soon"}
    imported = course.take({"a/t.ipynb": "", "b/t.ipynb": ""} | times)
    assert course.files()["a/trees/timestamp.txt"] == JUST_LATE
    assert "b/trees/timestamp.txt" not in course.files()
    assert "'soon' is not a date" in imported.notices[0]


def test_a_student_cannot_upload_their_own_time(course):
    course.take({"one_LATE_1_9_timestamp.txt": "2020-01-01 00:00"})
    assert "1/trees/timestamp.txt" not in course.files()
    assert course.files()["1/trees/undated.txt"] == FLAGGED


def test_a_changed_resubmission_moves_the_earlier_attempt_whole(course):
    course.take({"one_1_7_t.ipynb": "first", "one_1_8_notes.txt": "notes"})
    course.take({"one_LATE_1_9_t.ipynb": "second"})
    assert course.take({"one_1_10_t.ipynb": "third"}).updated == ["1"]
    assert course.files() == {"1/trees/t.ipynb": "third"}
    assert course.files("attempts") == {
        "1/trees/1/t.ipynb": "first",
        "1/trees/1/notes.txt": "notes",
        "1/trees/2/t.ipynb": "second",
        "1/trees/2/undated.txt": FLAGGED,
    }


@pytest.mark.parametrize("again", ["one_1_8_t.ipynb", "one_LATE_1_9_t-1.ipynb"])
def test_an_identical_copy_changes_nothing_even_if_late(course, again):
    course.take({"one_1_8_t.ipynb": "a"})
    imported = course.take({again: "a"})
    assert (imported.unchanged, imported.notices) == (["1"], [])
    assert (course.files(), course.files("attempts")) == ({"1/trees/t.ipynb": "a"}, {})


def test_going_back_to_an_earlier_attempt_restores_its_time(course):
    course.take({"one_1_7_t.ipynb": "a"})
    course.take({"one_LATE_1_8_t.ipynb": "b"})
    imported = course.take({"one_LATE_1_9_t.ipynb": "a"})
    assert course.files() == {"1/trees/t.ipynb": "a"}
    assert "match an earlier attempt" in imported.notices[0]


@pytest.mark.parametrize("renames", range(4))
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_kill_or_a_full_disk_loses_nothing(course, monkeypatch, renames, fault):
    course.take({"a/t.ipynb": "a1", "b/t.ipynb": "b1"})
    second = {"a/t.ipynb": "a2", "b/t.ipynb": "b2"}
    steps = iter([os.rename] * renames)

    def rename(*paths):
        if (step := next(steps, None)) is None:
            raise fault
        step(*paths)

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, GraderError)):
        patch.setattr(os, "rename", rename)
        course.take(second)
    course.take(second)
    assert course.files() == {"a/trees/t.ipynb": "a2", "b/trees/t.ipynb": "b2"}
    assert course.files("attempts") == {"a/trees/1/t.ipynb": "a1", "b/trees/1/t.ipynb": "b1"}


def test_a_draft_left_by_a_kill_reaches_nobody(course):
    stale = course.root / "submitted/.importing/.draft"
    stale.mkdir(parents=True)
    (stale / "other.ipynb").write_text("b")
    course.take({"a/t.ipynb": "a"})
    assert course.files() == {"a/trees/t.ipynb": "a"}


def test_a_second_import_at_once_says_why_not(course):
    with FileLock(course.root / "attempts/.lock"), pytest.raises(GraderError, match="Another"):
        course.take({"a/t.ipynb": "a"})


def test_a_damaged_file_keeps_the_earlier_attempt_and_blocks_nobody(course):
    course.take({"a/t.ipynb": "first"})
    path = course.zip({"a/t.ipynb": "second", "b/t.ipynb": "b"})
    path.write_bytes(path.read_bytes().replace(b"second", b"sec0nd"))
    assert "'a' is not imported: 'a/t.ipynb' is damaged" in course.take(path).notices[0]
    assert course.files() == {"a/trees/t.ipynb": "first", "b/trees/t.ipynb": "b"}


@pytest.mark.parametrize("odd", ["x" * 300 + ".ipynb", "t.ipynb/x", "d/" * 1500 + "x", "./t.ipynb"])
def test_a_file_whose_name_cannot_be_had_is_kept_under_another(course, odd):
    imported = course.take({"a/t.ipynb": "1", f"a/{odd}": "2", "b/t.ipynb": "3"})
    assert sorted(course.files().values()) == ["1", "2", "3"]
    assert "cannot keep its name" in imported.notices[0]


def test_a_huge_file_or_an_unfit_id_blocks_nobody(course, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_FILE_MB", 1)
    imported = course.take({"a/t.ipynb": "a", "a/data": "x" * 2**21, "b\x1b/t.ipynb": "b"})
    assert course.files() == {"a/trees/t.ipynb": "a"}
    assert "over 1 MB" in imported.notices[0]
    assert imported.notices[1].startswith(r"'b\x1b' is not imported")


@pytest.mark.parametrize("files", [{}, {"notes.txt": ""}])
def test_a_download_without_submissions_is_refused(course, files):
    with pytest.raises(GraderError, match="holds no submissions"):
        course.take(files)


def test_the_course_folder_is_not_a_download(course):
    with pytest.raises(GraderError, match="own folder"):
        course.take(course.root)


@pytest.mark.parametrize(
    ("structure", "folder"),
    [
        ("{nbgrader_step}/{assignment_id}/{student_id}", "submitted/trees/a"),
        ("{student_id}/{nbgrader_step}/{assignment_id}", "a/submitted/trees"),
        ("{nbgrader_step}/{student_id}/work/{assignment_id}", "submitted/a/work/trees"),
    ],
)
def test_work_goes_where_nbgraders_directory_structure_says(course, structure, folder):
    course.write("nbgrader_config.py", f"c.CourseDirectory.directory_structure = {structure!r}")
    course.take({"a/t.ipynb": "first"})
    assert course.take({"a/t.ipynb": "second"}).updated == ["a"]
    assert course.files(folder) == {"t.ipynb": "second"}
    assert course.files("attempts") == {"a/trees/1/t.ipynb": "first"}


def test_an_id_in_another_normal_form_is_the_same_student(course):
    (folder := course.root / "submitted/Jose\u0301/trees").mkdir(parents=True)
    (folder / "t.ipynb").write_text("first")
    imported = course.take({"José/t.ipynb": "second"}, times="id,time\nJosé,2027-03-01 23:59:01")
    assert (imported.updated, imported.notices) == (["Jose\u0301"], [])
    assert course.files() == {
        "Jose\u0301/trees/t.ipynb": "second",
        "Jose\u0301/trees/timestamp.txt": JUST_LATE,
    }
