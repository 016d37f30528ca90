"""The first step: from the notebooks found among a student's files to a `Submission`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from grader.grading.assignment import Assignment
from grader.grading.records import Reason, Submission
from grader.grading.variants import VariantChoice
from grader.submissions.copies import Restored, restore_names
from grader.submissions.finding import FoundNotebooks, replaced_files
from grader.submissions.loose import is_picture_or_scan


@dataclass(frozen=True, kw_only=True)
class CourseContext:
    """What a course knows of a submission that its files do not say."""

    chosen_files: Collection[str] = ()  # by `grader settle --file`
    chosen_variant: str | None = None  # by `grader settle --variant`
    released: Mapping[tuple[str, str], bytes] = field(default_factory=dict)  # see `Submission`
    notices: Sequence[str] = ()
    reasons: Sequence[Reason] = ()


NO_CONTEXT = CourseContext()


def read_submission(
    assignment: Assignment, student: str, found: FoundNotebooks, context: CourseContext = NO_CONTEXT
) -> Submission:
    restored = _restored(assignment, found, context.chosen_files)
    if found.notebooks:
        choice = assignment.choose_variants(student, found.notebooks, context.chosen_variant)
        files = _own_files(assignment, found) | restored.files
    else:
        choice, files = VariantChoice({}), {}
    replaced = replaced_files(found, assignment.files)
    return Submission(
        student=student,
        notebooks=found.notebooks,
        files=files,
        handed_out=found.handed_out,
        elsewhere=found.elsewhere,
        content=found.content,
        variants=choice.variants,
        carried=choice.carried,
        released=context.released,
        notices=[*found.notices, *restored.notices, *replaced, *context.notices],
        reasons=[*context.reasons, *map(Reason, [*found.reasons, *choice.problems])],
        reasons_if_marks_lost=[Reason(text) for text in restored.ambiguous],
    )


def _own_files(assignment: Assignment, found: FoundNotebooks) -> dict[str, bytes]:
    """Code runs with the course's files. A picture of ours that was drawn on is kept for staff."""
    drawn_on = {path for path in found.files.keys() - found.handed_out if is_picture_or_scan(path)}
    return {
        path: data
        for path, data in found.files.items()
        if path not in assignment.files or path in drawn_on
    }


def _restored(assignment: Assignment, found: FoundNotebooks, chosen: Collection[str]) -> Restored:
    own = (x.source for cells in found.notebooks.values() for x in cells if x.kind == "code")
    issued = (x for cells in assignment.issued.values() for x in cells if x["cell_type"] == "code")
    code = chain(own, (cell.get("whole") or cell["source"] for cell in issued))
    return restore_names(found.files, assignment.files, code, chosen)
