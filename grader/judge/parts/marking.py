"""Mark the answer variables of an exercise."""

import math
from collections.abc import Mapping
from typing import Any

from grader.authoring.calculation import Calculation, numbers_in, with_numbers
from grader.authoring.parts import Between, Part, PartlyMet, atoms_in
from grader.authoring.table_answers import laid_out_like, oriented_like
from grader.judge.parts.follow_through import NotCarried, StudentAnswers
from grader.judge.parts.hints import hint
from grader.judge.parts.mistakes import likeliest_mistake
from grader.judge.results import BARE_MESSAGES, Mark, bare, failed, marked
from grader.sandbox.outcomes import Failure
from grader.student.answers import Unreadable, is_blank, show
from grader.student.quoting import brief
from grader.student.tables import TableAnswer


def mark_parts(calculation: Calculation, values: Mapping[str, Any]) -> dict[str, Mark]:
    """`values` holds, by variable, plain data or the failure that kept it from being set."""
    exercise = calculation.exercise
    marks: dict[Part, Mark] = {}
    answers: dict[Part, Any] = {}
    for part in exercise.parts:
        value = values.get(exercise.variable(part), ...)
        if isinstance(value, Failure):
            marks[part] = failed(value, part.points)
        elif is_blank(value):
            marks[part] = marked("unanswered", part.points, BARE_MESSAGES["unanswered"])
        else:
            try:
                answers[part] = calculation.read(part, value)
            except Unreadable as error:
                marks[part] = marked("unreadable", part.points, str(error))
                marks[part]["answer"] = brief(value)
    tables = {}
    for part, answer in answers.items():
        if isinstance(answer, TableAnswer):
            wanted, value = calculation[part.name], values[exercise.variable(part)]
            tables[part] = oriented_like(laid_out_like(answer, wanted), wanted, value)
    answers |= tables
    typed = [tables.get(part, values[exercise.variable(part)]) for part in answers]
    is_one_constant = _is_one_constant(typed, list(answers.values()))
    student = StudentAnswers(calculation, answers, is_one_constant=is_one_constant)
    for part, answer in answers.items():
        marks[part] = _mark(student, part)
        marks[part]["answer"] = _in_one_form(answer)[:400]
    for part, mark in marks.items():
        mark["prompt"] = part.prompt(calculation)
    return {exercise.variable(part): marks[part] for part in exercise.parts}


def _is_one_constant(typed: list[Any], answers: list[Any]) -> bool:
    """Whether one value fills every blank, or every entry of every blank."""
    atoms = {str(x).casefold() for answer in answers for x in atoms_in(answer) or [None]}
    return len(atoms) == 1 or all(value == typed[0] for value in typed)


def _mark(student: StudentAnswers, part: Part) -> Mark:
    if part in student.right:
        return marked("correct", part.points)
    if part in student.followed:
        return marked("follow_through", part.points, "Right, given your earlier answer.")
    if source := student.uncarried_source(part):
        variable = student.calculation.exercise.variable(source)
        message = f"This follows from your {variable}, but {_why_not_carried(student, source)}"
        return marked("wrong", part.points, message)
    if mistake := likeliest_mistake(student, part):
        return {**marked("mistake", part.points, mistake.message), "mistake": mistake.name}
    unmet = student.unmet.get(part)
    if isinstance(unmet, PartlyMet):
        score = round(part.points * unmet.share, 6)
        return {**marked("partial", part.points, unmet.message), "score": score}
    if unmet and unmet.mistake:
        return {**marked("mistake", part.points, unmet.message), "mistake": unmet.mistake}
    if unmet:
        return marked("wrong", part.points, unmet.message)
    found = hint(student.answers[part], student.accepted_values(part), part.tolerance)
    message = found or BARE_MESSAGES["wrong"]
    if source := student.unusable_source(part):
        variable = student.calculation.exercise.variable(source)
        message += f" This part builds on your {variable}, but {_why_not_carried(student, source)}"
    elif student.has_no_result(part):
        message += " Your earlier answers give no result here, so there is no follow-through."
    elif not found:
        return bare("wrong", part.points)
    return marked("wrong", part.points, message)


def _why_not_carried(student: StudentAnswers, slip: Part) -> str:
    match student.not_carried[slip]:
        case NotCarried.IMPOSSIBLE:
            why = f"that value is impossible{_possible_range(slip)}"
        case NotCarried.TOO_LARGE:
            why = "that value is far too large"
        case NotCarried.NO_WORK:
            why = "that value leaves no work to do here"
        case NotCarried.ONE_CONSTANT:
            why = "all your answers hold the same value"
    return f"{why}, so it earns no follow-through."


def _possible_range(part: Part) -> str:
    if not (part.possible and isinstance(ends := part.possible.function, Between)):
        return ""
    subject = "it" if part.shape[0] in ("number", "count") else "each number in it"
    if math.isinf(ends.high):
        return f" ({subject} must be at least {show(ends.low)})"
    if math.isinf(ends.low):
        return f" ({subject} must be at most {show(ends.high)})"
    return f" ({subject} must be from {show(ends.low)} to {show(ends.high)})"


def _in_one_form(answer: Any) -> str:
    """The answer with all its numbers as fractions or, if one needs them, in decimals."""
    if all(x.denominator == 1 or "/" in show(x) for x in numbers_in(answer)):
        return show(answer)
    return show(with_numbers(answer, lambda x: float(f"{float(x):.10g}")))
