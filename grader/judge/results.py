"""What grading found: the shape of `results.json`, and the gradebook's view beside it."""

from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

from grader.sandbox.outcomes import Failure

FORMAT = 1

# The last two are never stored: they stand in for a result that is no longer current.
Status = Literal["graded", "held", "refused", "needs autograding", "missing"]
Verdict = Literal[
    "correct",
    "follow_through",
    "partial",  # some pairs of a matching are right
    "uncounted",  # a law holds, but no other check does
    "untimed",  # a check of speed was not run, as no main check passed
    "mistake",
    "wrong",
    "unreadable",
    "unanswered",
    "error",
    "timeout",
]


# What the judge says when it has nothing to add to the verdict.
BARE_MESSAGES: dict[Verdict, str] = {"unanswered": "Not answered.", "wrong": "Not right."}


class Mark(TypedDict):
    """One part's outcome. Only `prompt` is Markdown; the rest is text and may hold a student's."""

    verdict: Verdict
    score: float
    max_score: float
    message: str
    prompt: NotRequired[str]
    answer: NotRequired[str]  # the student's value, as it was read
    mistake: NotRequired[str]  # the name of the named mistake
    call: NotRequired[str]  # the smallest failing call, ready to paste
    steps: NotRequired[str]  # with a class: `call`, with what each step gave as a comment
    tested: NotRequired[str]  # the name of the function or class that failed
    why: NotRequired[str]  # the message without the calls that it quotes
    traceback: NotRequired[str]
    undefined: NotRequired[str]  # the name that the code used and nothing defined
    bare: NotRequired[bool]  # the message only repeats the verdict


def marked(verdict: Verdict, points: float, message: str = "") -> Mark:
    """All of `points` or none, as the verdict says."""
    score = points if verdict in ("correct", "follow_through") else 0.0
    return {"verdict": verdict, "score": score, "max_score": points, "message": message}


def bare(verdict: Verdict, points: float) -> Mark:
    """A mark about which there is nothing to say but its verdict."""
    return {**marked(verdict, points, BARE_MESSAGES[verdict]), "bare": True}


def with_line(mark: Mark, line: str) -> Mark:
    """`mark`, with one more line of explanation."""
    longer: Mark = {**mark, "message": f"{mark['message']}\n{line}"}
    if "why" in mark:
        longer["why"] = f"{mark['why']}\n{line}"
    return longer


def explanation_of(mark: Mark) -> str:
    """The mark's message, unless it only repeats the verdict."""
    return "" if mark.get("bare") or mark["verdict"] == "unanswered" else mark["message"]


class Marks(TypedDict):
    """One question's automatic points, which the gradebook keeps under `cell`."""

    score: float
    max_score: float
    parts: dict[str, Mark]
    title: str
    notebook: str
    cell: str


def score_of(parts: dict[str, Mark]) -> float:
    return sum(mark["score"] for mark in parts.values())


def mistakes_in(parts: dict[str, Mark]) -> set[str]:
    return {mark["mistake"] for mark in parts.values() if "mistake" in mark}


def summed(parts: dict[str, Mark], title: str, notebook: str, cell: str) -> Marks:
    return {
        "score": round(score_of(parts), 6),
        "max_score": round(sum(mark["max_score"] for mark in parts.values()), 6),
        "parts": parts,
        "title": title,
        "notebook": notebook,
        "cell": cell,
    }


def score_outputs(marks: Marks) -> list[dict[str, Any]]:
    """The verdicts for staff to read, then the score in the form that nbgrader reads."""
    lines = [
        f"{name}: {mark['score']:g}/{mark['max_score']:g} {mark['verdict']}. {mark['message']}"
        for name, mark in marks["parts"].items()
    ]
    shown = {"output_type": "display_data", "data": {"text/plain": "\n".join(lines)}}
    score = {"output_type": "execute_result", "data": {"text/plain": repr(float(marks["score"]))}}
    return [shown | {"metadata": {}}, score | {"metadata": {}, "execution_count": None}]


class Written(TypedDict):
    """An answer that a person marks. `text` is the student's, or None if they left it blank."""

    notebook: str
    cell: str
    question: str
    prompt: str
    max_score: float
    text: str | None
    exhibits: NotRequired[str]  # digest of the pictures, files and outputs that go with the text
    title: NotRequired[str]  # of its question, in a generated notebook
    number: NotRequired[int]  # and that question's place there


class Result(TypedDict):
    """One submission. Notices of a held one are for staff only: they may name a classmate."""

    format: int
    student: str
    assignment: str
    status: Status
    notices: list[str]
    causes: NotRequired[list[str]]  # of a hold, each with its remedy, alike for all that share it
    questions: dict[str, Marks]
    written: list[Written]
    variant: str  # the code of the variant it was marked against
    timestamp: str | None  # when this work was first handed in, ISO 8601 in UTC
    content: str  # digest of the work itself
    fingerprint: str  # digest of everything the marks depend on


def scores_of(result: Result) -> dict[str, list[float]]:
    """By question, the points earned and the most to earn."""
    return {name: [x["score"], x["max_score"]] for name, x in result["questions"].items()}


def failed(failure: Failure, points: float) -> Mark:
    """The mark of a part whose code gave no value."""
    mark = marked("timeout" if failure.kind == "timeout" else "error", points, failure.message)
    if failure.traceback:
        mark["traceback"] = failure.traceback
    if failure.undefined:
        mark["undefined"] = failure.undefined
    return mark


def empty_result(student: str, assignment: str) -> Result:
    """A result with no marks. It is that of a refused submission until its status is set."""
    return {
        "format": FORMAT,
        "student": student,
        "assignment": assignment,
        "status": "refused",
        "notices": [],
        "questions": {},
        "written": [],
        "variant": "",
        "timestamp": None,
        "content": "",
        "fingerprint": "",
    }


@dataclass(frozen=True)
class Entry:
    """One student's marks on one cell, as the gradebook has them."""

    max_score: float
    auto: float | None
    manual: float | None
    extra: float
    waiting: bool  # staff have still to mark it, or to confirm their mark
    comment: str

    @property
    def score(self) -> float:
        mark = self.auto if self.manual is None else self.manual
        return (mark or 0) + self.extra


@dataclass(frozen=True)
class AdjustedResult:
    """A result with what staff and the late policy have added to it."""

    result: Result
    name: str
    entries: dict[tuple[str, str], Entry]  # by notebook and cell
    penalties: dict[str, float]  # by notebook

    @property
    def student(self) -> str:
        return self.result["student"]

    @property
    def status(self) -> Status:
        return self.result["status"]

    @property
    def total(self) -> float:
        earned = sum(entry.score for entry in self.entries.values())
        return round(max(0.0, earned - sum(self.penalties.values())), 6)

    @property
    def max_score(self) -> float:
        return sum(entry.max_score for entry in self.entries.values())

    @property
    def waits(self) -> str | None:
        """Why `total` is not final yet, or None if it is."""
        if self.status != "graded":
            return self.status
        cells = [cell for (_, cell), entry in self.entries.items() if entry.waiting]
        return f"not marked yet: {', '.join(cells)}" if cells else None
