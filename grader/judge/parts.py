"""Mark the answer variables of an exercise."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from grader.authoring.parts import Part, PartlyMet
from grader.authoring.sheet import Sheet, numbers_in
from grader.judge.follow_through import Work
from grader.judge.part_hints import hint
from grader.judge.part_mistakes import likeliest_mistake
from grader.judge.results import Mark, failed, marked
from grader.sandbox.outcomes import Failure
from grader.student.answers import Unreadable, brief, is_blank, read, show


def mark_parts(sheet: Sheet, values: Mapping[str, Any]) -> dict[str, Mark]:
    """`values` holds, by variable, plain data or the failure that kept it from being set."""
    exercise = sheet.exercise
    marks: dict[Part, Mark] = {}
    answers: dict[Part, Any] = {}
    for part in exercise.parts:
        value = values.get(exercise.variable(part), ...)
        if isinstance(value, Failure):
            marks[part] = failed(value, part.points)
        elif is_blank(value):
            marks[part] = marked("unanswered", part.points, "Not answered.")
        else:
            try:
                answers[part] = read(part.shape, value)
            except Unreadable as error:
                marks[part] = marked("unreadable", part.points, str(error))
                marks[part]["answer"] = brief(value)
    typed = [values[exercise.variable(part)] for part in answers]
    work = Work(sheet, answers, is_one_constant=all(value == typed[0] for value in typed))
    for part, answer in answers.items():
        marks[part] = _mark(work, part)
        marks[part]["answer"] = _in_one_form(answer)[:400]
    for part, mark in marks.items():
        mark["prompt"] = part.prompt(sheet)
    return {exercise.variable(part): marks[part] for part in exercise.parts}


def _mark(work: Work, part: Part) -> Mark:
    if part in work.right:
        return marked("correct", part.points)
    if part in work.followed:
        return marked("follow_through", part.points, "Right, given your earlier answer.")
    if source := work.uncarried_source(part):
        variable = work.sheet.exercise.variable(source)
        message = (
            f"This follows from your {variable}, but that value is impossible or leaves no work "
            "to do here, so it earns no follow-through."
        )
        return marked("wrong", part.points, message)
    if mistake := likeliest_mistake(work, part):
        return {**marked("mistake", part.points, mistake.message), "mistake": mistake.name}
    unmet = work.unmet.get(part)
    if isinstance(unmet, PartlyMet):
        score = round(part.points * unmet.share, 6)
        return {**marked("partial", part.points, unmet.message), "score": score}
    if unmet and unmet.mistake:
        return {**marked("mistake", part.points, unmet.message), "mistake": unmet.mistake}
    if unmet:
        return marked("wrong", part.points, unmet.message)
    return marked("wrong", part.points, hint(work.answers[part], work.aims(part), part.tolerance))


def _in_one_form(answer: Any) -> str:
    """The answer with all its numbers as fractions or, if one needs them, in decimals."""
    if all(x.denominator == 1 or "/" in show(x) for x in numbers_in(answer)):
        return show(answer)
    return show(_in_decimals(answer))


def _in_decimals(answer: Any) -> Any:
    if isinstance(answer, dict):
        return {key: _in_decimals(entry) for key, entry in answer.items()}
    if isinstance(answer, tuple | frozenset):
        return type(answer)(map(_in_decimals, answer))
    if isinstance(answer, Fraction) and answer.denominator > 1:
        return float(f"{float(answer):.10g}")
    return answer
