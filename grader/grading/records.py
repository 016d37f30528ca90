"""What the steps of grading hand on: a `Submission` goes to a worker, an `Assessment` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from grader.errors import GraderError
from grader.grading.variants import Variant, codes_of
from grader.judge.results import Marks, Result, Written, empty_result
from grader.submissions.placing import Elsewhere
from grader.submissions.reading import SubmittedCell


@dataclass(frozen=True)
class Reason:
    """Why a result is held. The summary counts submissions by `cause`, which gives the remedy."""

    text: str
    cause: str = ""
    lifted_by_accept: bool = True  # whether `grader settle --accept` ends this hold


def failure_reason(step: str, error: Exception) -> Reason:
    """For a submission that could not be "read", "graded" or "stored"."""
    if isinstance(error, GraderError):
        why = str(error)
    elif isinstance(error, MemoryError):
        why = "The grader ran out of memory. Give it more, and grade again."
    else:
        why = f"{type(error).__name__}: {str(error)[:500]}. Put that right, and grade again."
    return Reason(f"This submission could not be {step}: {why}", lifted_by_accept=False)


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What a student handed in, as it was read. It is refused if it has no `notebooks`."""

    student: str
    notebooks: Mapping[str, list[SubmittedCell]]
    files: Mapping[str, bytes] = field(default_factory=dict)  # data and modules
    handed_out: frozenset[str] = frozenset()  # which of `files` came from us
    elsewhere: Mapping[str, Elsewhere] = field(default_factory=dict)  # by notebook
    content: str = ""  # a digest of the work, which saving or renaming a notebook leaves alone
    variants: Mapping[str, Variant]  # by notebook, what it is marked against
    # If a notebook carries a variant that is not the student's, staff are told the score under it.
    carried: Mapping[str, Variant] | None = None
    # By notebook and variant code, issued files that save drawing a variant's pictures again.
    released: Mapping[tuple[str, str], bytes] = field(default_factory=dict)
    notices: Sequence[str] = ()
    reasons: Sequence[Reason] = ()
    reasons_if_marks_lost: Sequence[Reason] = ()

    @property
    def variant_codes(self) -> str:
        return codes_of(self.variants)


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """All that grading found in one submission: its `result`, and its graded `notebooks`."""

    student: str
    assignment: str
    variant_codes: str
    content: str
    refused: bool = False
    questions: Mapping[str, Marks] = field(default_factory=dict)
    written: Sequence[Written] = ()
    notebooks: Mapping[str, str] = field(default_factory=dict)  # by name, the text of each file
    notices: Sequence[str] = ()
    reasons: Sequence[Reason] = ()
    worth_retrying: bool = False  # a reason arose while it ran, and may not arise next time

    @property
    def score(self) -> float:
        """The automatic points, which are not final while there are `reasons`."""
        return sum(marks["score"] for marks in self.questions.values())

    @property
    def result(self) -> Result:
        """As in `results.json`, without the time and the fingerprint, which the course adds."""
        result = empty_result(self.student, self.assignment)
        result |= {"variant": self.variant_codes, "content": self.content}
        if self.refused:
            return result | {"notices": list(self.notices)}
        causes = [reason.cause for reason in self.reasons if reason.cause]
        return result | {
            "status": "held" if self.reasons else "graded",
            "notices": [*(reason.text for reason in self.reasons), *self.notices],
            "questions": dict(self.questions),
            "written": list(self.written),
            "causes": list(dict.fromkeys(causes)),
        }

    def accepted(self) -> Self:
        """What remains once staff have let the marks stand."""
        return replace(self, reasons=[x for x in self.reasons if not x.lifted_by_accept])
