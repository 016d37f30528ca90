import zipfile
from zoneinfo import ZoneInfo

import pytest

from grader.course.lms.downloads import import_download


class Course:
    """A course folder with the assignment `trees`, and downloads to import into it."""

    def __init__(self, root):
        self.root = root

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

    def take(self, source, on_time=True, **options):
        return import_download(
            self.zip(source) if isinstance(source, dict) else source,
            assignment="trees",
            submitted=self.root / "submitted",
            attempts=self.root / "attempts",
            zone=ZoneInfo("Europe/Berlin"),
            on_time=on_time,
            **options,
        )

    def files(self, folder="submitted"):
        top = self.root / folder
        paths = (path for path in top.rglob("*") if path.is_file() and path.name != ".lock")
        return {str(path.relative_to(top)): path.read_text() for path in paths}


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
