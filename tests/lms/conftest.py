import zipfile

import pytest

from grader.lms.downloads import import_download
from grader.lms.grades import export_grades
from grader.store import folder

SETTINGS = """\
timezone = "Europe/Berlin"
[assignments.trees]
title = "Trees"
notebooks = { exercises = ["ex1"], tasks = ["gini"] }
"""


class Course:
    """A course folder with the assignment `trees`, and downloads to import into it."""

    def __init__(self, root):
        self.root = root
        (root / "course.toml").write_text(SETTINGS)

    def write(self, name, content):
        (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.root / name

    def zip(self, files):
        path = self.root / "download.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path

    def folder(self, files):
        for name, text in files.items():
            path = self.root / "download" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return self.root / "download"

    def take(self, source, on_time=True, times=None):
        return import_download(
            folder.Course(self.root),
            "trees",
            self.zip(source) if isinstance(source, dict) else source,
            on_time=on_time,
            times=times and self.write("times.csv", times),
        )

    def export(self, sheet, *standings, **options):
        into = sheet and self.write("sheet.csv", sheet)
        return export_grades(folder.Course(self.root), "trees", standings, into=into, **options)

    def files(self, folder="submitted"):
        top = self.root / folder
        paths = (path for path in top.rglob("*") if path.is_file() and path.name != ".lock")
        return {str(path.relative_to(top)): path.read_text() for path in paths}


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
