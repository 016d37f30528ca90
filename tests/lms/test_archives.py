import os
import stat
import zipfile

import pytest

from grader.errors import GraderError
from grader.lms import archives
from grader.submissions import walking


@pytest.mark.parametrize("path", ["../x.ipynb", "b/../../x", "/x/y", "b\\..\\..\\x", "C:\\x"])
def test_a_path_that_leaves_its_folder_is_refused_before_anything_is_written(course, path):
    with pytest.raises(GraderError, match="leaves its folder"):
        course.take({"a/tasks.ipynb": "", path: ""})
    assert {path.name for path in course.root.iterdir()} == {"course.toml", "download.zip"}


@pytest.mark.parametrize("form", ["zip", "folder"])
@pytest.mark.parametrize("limit", ["MAX_ENTRIES", "MAX_UNPACKED_GB"])
def test_a_download_past_a_limit_is_refused_before_anything_is_written(
    course, monkeypatch, form, limit
):
    monkeypatch.setattr(archives, limit, 0)
    with pytest.raises(GraderError, match="over the limit"):
        course.take(getattr(course, form)({"a/tasks.ipynb": "a"}))
    assert not (course.root / "submitted").exists()


def test_a_huge_index_is_refused_without_being_read(course, monkeypatch):
    monkeypatch.setattr(walking, "MAX_INDEX_MB", 1)
    with pytest.raises(GraderError, match="list of files"):
        course.take({f"{number}/{'x' * 60_000}": "" for number in range(20)})


def test_a_truncated_or_missing_download_is_refused(course):
    path = course.zip({"a/tasks.ipynb": "a"})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(GraderError, match="Download it again"):
        course.take(path)
    with pytest.raises(GraderError, match="No such file"):
        course.take(course.root / "missing.zip")


def test_links_and_pipes_in_a_folder_are_never_opened(course):
    folder = course.folder({"a/tasks.ipynb": "a", "b/tasks.ipynb": "b"})
    (folder / "b/copy.ipynb").symlink_to(folder / "a/tasks.ipynb")
    (folder / "b/all").symlink_to(folder / "a")
    (folder / "c.ipynb").symlink_to(folder / "a/tasks.ipynb")
    os.mkfifo(folder / "b/pipe")
    notices = course.take(folder).notices
    assert course.files() == {"a/trees/tasks.ipynb": "a", "b/trees/tasks.ipynb": "b"}
    assert sum("is a link" in notice for notice in notices) == 4


def test_a_link_in_a_zip_is_left_out(course):
    link = zipfile.ZipInfo("a/copy.ipynb")
    link.external_attr = stat.S_IFLNK << 16
    course.take({"a/tasks.ipynb": "a", link: "../b/tasks.ipynb"})
    assert course.files() == {"a/trees/tasks.ipynb": "a"}


def test_names_are_read_as_macos_and_windows_store_them(course):
    decomposed = "и\u0306".encode()
    path = course.zip({"XXXX/tasks.ipynb": "a", "b\\tasks.ipynb": "b"})
    path.write_bytes(path.read_bytes().replace(b"XXXX", decomposed))
    assert course.take(path).new == ["b", "й"]
