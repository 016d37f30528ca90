"""The answers that a receipt lists. None of it comes from a run that has met a hidden case.

Code could keep such a case in a variable, or raise only for some. So whether code is answered is
read from its text. Values, and errors in definitions, come from a run that examines no function.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from grader.authoring.exercise import Exercise
from grader.authoring.loading import load
from grader.course.uploads.merging import is_answered
from grader.course.uploads.receipts import ReceivedAnswer
from grader.grading import Grader
from grader.grading.assignment import Assignment
from grader.grading.generated.assignment import GeneratedAssignment
from grader.grading.records import Submission
from grader.judge.results import Mark, Marks
from grader.notebooks.cells import FILLED, OURS
from grader.student.plain import ARRAYS
from grader.submissions.placing import place_work
from grader.submissions.recovery import RecoveredCell, recover

MAX_PROBLEM = 400  # characters, which the student's own code may have written
FAILED = ("unreadable", "error", "timeout")


def read_answers(
    grader: Grader, assignment: Assignment, submission: Submission, graded: Mapping[str, Marks]
) -> Iterator[ReceivedAnswer]:
    """In the order issued. `graded` has the marks by question, and may save running it again."""
    exercises = _exercises(assignment)
    values = _values(grader, assignment.name, submission, graded, exercises)
    for notebook, issued in assignment.issued.items():
        cells, _ = recover(submission.notebooks.get(notebook, []), issued)
        place_work(cells, submission.elsewhere.get(notebook, {}))
        answers = [cell for cell in cells if cell.role in FILLED]
        for cell in sorted(answers, key=lambda cell: issued.index(cell.issued or {})):
            ours = (cell.issued or {})["metadata"].get(OURS, {})
            exercise = exercises.get(notebook, {}).get(ours.get("question", ""))
            yield from _in_cell(notebook, cell, cells, exercise, values)


def _in_cell(
    notebook: str,
    cell: RecoveredCell,
    cells: list[RecoveredCell],
    exercise: Exercise | None,
    values: Mapping[str, Marks],
) -> Iterator[ReceivedAnswer]:
    names = (cell.issued or {})["metadata"].get(OURS, {}).get("names") or [cell.name]
    parts = {exercise.variable(part): part for part in exercise.parts} if exercise else {}
    for name in names:
        answer = ReceivedAnswer(
            notebook,
            exercise.title if exercise else "",
            name,
            "written" if cell.role == "written" else "code",
            "read" if is_answered(cell, cells) else "blank",
        )
        # A fault of ours, which has held the result, leaves no mark.
        marks = values[exercise.name]["parts"] if exercise and exercise.name in values else {}
        if name in parts and name in marks:
            yield _with_value(answer, marks[name], is_table=parts[name].shape[0] in ARRAYS)
        elif name in parts:
            yield replace(answer, kind="value")
        elif name in marks and marks[name]["verdict"] in FAILED:
            yield replace(answer, state="unreadable", problem=marks[name]["message"][:MAX_PROBLEM])
        else:
            yield answer


def _with_value(answer: ReceivedAnswer, mark: Mark, *, is_table: bool) -> ReceivedAnswer:
    answer = replace(answer, kind="value")
    if mark["verdict"] == "unanswered":
        return replace(answer, state="blank")
    if mark["verdict"] in FAILED:
        problem = mark["message"][:MAX_PROBLEM]
        return replace(answer, state="unreadable", value=mark.get("answer", ""), problem=problem)
    # The judge has laid a table out like the right one.
    return replace(answer, state="read", value="" if is_table else mark.get("answer", ""))


def _exercises(assignment: Assignment) -> dict[str, dict[str, Exercise]]:
    """By notebook and name."""
    if not isinstance(assignment, GeneratedAssignment):
        return {}
    notebooks = assignment.questions.notebooks
    return {name: {file.name: load(file) for file in notebooks[name]} for name in notebooks}


def _values(
    grader: Grader,
    assignment: str,
    submission: Submission,
    graded: Mapping[str, Marks],
    exercises: Mapping[str, Mapping[str, Exercise]],
) -> Mapping[str, Marks]:
    """Each notebook runs by itself, so one that has no task has met no case."""
    again = [name for name, listed in exercises.items() if any(x.tasks for x in listed.values())]
    values = {name: marks for name, marks in graded.items() if marks["notebook"] not in again}
    if again and submission.notebooks:
        values |= grader.assess_values(assignment, submission, again)
    return values
