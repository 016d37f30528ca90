"""What a student is told of an upload. The pages choose the words.

Nothing here depends on whether an answer is right, names a classmate, or is for staff only.
Names and values are the student's own text.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from grader.errors import GraderError

Outcome = Literal[
    "counts",  # it became the work that is graded
    "unchanged",  # that same work counted already, and keeps its time
    "no_work",  # it holds no notebook that has work in it, and no file to add to earlier work
    "unconfirmed",  # it `costs_more`, or is `not_own`: see `Uploads.confirm`
    "superseded",  # work with a later time had come by another way, such as an import
]
FileUse = Literal[
    "notebook",  # taken as one of the assignment's notebooks
    "beside",  # data, a module, a picture or a document, kept beside the notebooks
    "blank",  # one of the assignment's notebooks, as it was handed out
    "foreign",  # a notebook, but not one of this assignment
    "unreadable",
    "unused",  # such as a second copy, or any file of an upload that has no work in it
]
AnswerState = Literal["read", "blank", "unreadable"]


@dataclass(frozen=True)
class ReceivedFile:
    name: str  # one inside a zip is "work.zip/tasks.ipynb"
    use: FileUse
    notebook: str = ""  # which one it is, without ".ipynb", if it is a "notebook" or "blank"
    problem: str = ""  # why it is "unreadable". It completes a sentence that starts with the name


@dataclass(frozen=True)
class ReceivedAnswer:
    notebook: str
    question: str  # its title, or "" in an ordinary notebook
    name: str  # of the variable, the function or the cell
    kind: Literal["value", "code", "written"]
    state: AnswerState  # code is "unreadable" if defining it fails, and a written answer never
    value: str = ""  # a value, as it was read
    problem: str = ""  # why it is "unreadable"


@dataclass(frozen=True)
class Receipt:
    """The fields after `files` describe the work that is graded, and are set if it counts."""

    outcome: Outcome
    files: tuple[ReceivedFile, ...] = ()
    kept: tuple[str, ...] = ()  # notebooks that still count from an earlier attempt
    kept_files: tuple[str, ...] = ()  # and the data, modules and pictures that do
    missing: tuple[str, ...] = ()  # notebooks for which no work has been handed in
    answers: tuple[ReceivedAnswer, ...] = ()  # none if later work came before this was graded
    time: datetime | None = None  # which counts for lateness: see `Filer._time_for`
    seconds_late: float = 0  # after the student's own due date. Also set if "unconfirmed"
    share_lost: float = 0  # to lateness, from 0 to 1. Also set if "unconfirmed"
    held: bool = False  # staff must look at the files. A hold that running them finds is not told
    costs_more: bool = False  # it is "unconfirmed", and loses more to lateness than earlier work
    not_own: bool = False  # it is "unconfirmed", as its notebooks are not this student's variant

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`, and what JSON does to tuples and times."""
        fields = dict(stored)
        fields |= {x: tuple(stored[x]) for x in ("kept", "kept_files", "missing")}
        fields["files"] = tuple(ReceivedFile(**file) for file in stored["files"])
        fields["answers"] = tuple(ReceivedAnswer(**answer) for answer in stored["answers"])
        fields["time"] = stored["time"] and datetime.fromisoformat(stored["time"])
        return cls(**fields)

    @property
    def counts(self) -> bool:
        return self.outcome in ("counts", "unchanged")

    @property
    def has_broken_code(self) -> bool:
        return any(x.kind == "code" and x.state == "unreadable" for x in self.answers)

    @property
    def is_addition(self) -> bool:
        """Whether it counts, and brought only files to go beside the earlier notebooks."""
        return self.counts and all(file.use != "notebook" for file in self.files)


@dataclass(frozen=True)
class Attempt:
    """One upload, which is safely on disk."""

    assignment: str
    student: str
    number: int  # from 1, for each student and assignment
    arrived: datetime
    names: tuple[str, ...]  # of its files, as they are stored
    receipt: Receipt | None = None  # None while it waits to be graded
    got_feedback: bool = False  # see `Uploads.early_result`


WhyRefused = Literal["no_files", "too_many_files", "too_large", "too_many_attempts", "not_stored"]


class Refused(GraderError):
    """Nothing of this upload was kept. `limit` is in files, bytes or attempts, as `why` says."""

    def __init__(self, why: WhyRefused, message: str, limit: int = 0) -> None:
        super().__init__(message)
        self.why, self.limit = why, limit
