"""Upload to a course, and take the turns in this process, which saves starting workers."""

import io
import json
import zipfile
from datetime import UTC, datetime

from grader.course.uploads.receipts import Receipt
from grader.course.uploads.turn import Turns
from grader.store.folder import Course
from grader.store.uploads import with_safe_names


def march(day, hour=12):
    """`Term.set_deadline` makes the work due at the end of the first."""
    return datetime(2027, 3, day, hour, tzinfo=UTC)


def as_files(work):
    return [(x, json.dumps(y).encode() if isinstance(y, dict) else y) for x, y in work.items()]


def zipped(work):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in as_files(work):
            archive.writestr(name, data)
    return packed.getvalue()


def uses(receipt):
    return {file.name: file.use for file in receipt.files}


class Server:
    def __init__(self, root, assignment="trees"):
        self.root, self.assignment = root, assignment
        self.store, self.turns = Course(root).uploads, Turns(root)

    def store_only(self, student, work, at=None, *, accept=False):
        files = with_safe_names(as_files(work))
        return self.store.add(
            self.assignment, student, files, at or march(1), accepts_penalty=accept
        )

    def take_turn(self, student, meanwhile=lambda: None):
        if self.turns.begin(self.assignment, student):
            self.turns.run()
            meanwhile()
            self.turns.finish()

    def file(self, student, work, at=None):
        """The receipt as far as filing decides it. Nothing is graded."""
        upload = self.store_only(student, work, at)
        self.turns.begin(self.assignment, student)
        return Receipt.from_json(upload.read("filing")["receipt"])

    def submitted(self, student):
        folder = self.root / "submitted" / student / self.assignment
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    def upload(self, student, work, at=None, *, accept=False):
        upload = self.store_only(student, work, at, accept=accept)
        self.take_turn(student)
        return Receipt.from_json(upload.read("receipt"))
