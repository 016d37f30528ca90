"""Name the mistake behind a wrong answer, if the student's other answers agree with it."""

from typing import Any

from grader.authoring.calculation import is_worked_out, same
from grader.authoring.parts import Mistake, Part
from grader.judge.parts.follow_through import StudentAnswers


def likeliest_mistake(student: StudentAnswers, part: Part) -> Mistake | None:
    """Of the mistakes that give this answer, the one that explains most of the others."""
    fitting = [
        mistake
        for mistake in student.mistakes_reaching(part)
        if student.fits(part, mistake)
        # A number can show that it was worked out afresh. A choice fits some mistake by luck.
        and (is_worked_out(student.answers[part]) or student.fits_as_written(part, mistake))
        and not any(_rules_out(student, other, mistake) for other in student.answers)
    ]

    def explained(mistake: Mistake) -> int:
        return sum(student.gives(other, frozenset(), mistake) for other in student.answers)

    return max(fitting, key=explained, default=None)


def _rules_out(student: StudentAnswers, part: Part, mistake: Mistake) -> bool:
    """Whether the mistake would have shown in this answer too, and does not.

    An answer that is wrong in some other way says nothing, unless the mistake is in that very part.
    """
    if mistake not in student.mistakes_reaching(part):
        return False
    answer = student.answers[part]
    premises = student.earlier(part)
    mistaken = student.value(part, premises, mistake)
    sound = student.value(part, premises)
    if mistaken is None or sound is None or same(mistaken, sound, part.tolerance):
        return False
    if student.gives(part, premises, mistake) or student.gives(part, frozenset(), mistake):
        return False
    if part not in student.slips and not part.rule:
        return True
    if student.fits(part, mistake):
        return False
    return mistake.target == part.name or _hits(part, answer, sound) > _hits(part, answer, mistaken)


def _hits(part: Part, answer: Any, value: Any) -> int:
    """The number of entries in which the two agree."""
    pairs = zip(answer, value, strict=False) if isinstance(answer, tuple) else [(answer, value)]
    return sum(same(got, wanted, part.tolerance) for got, wanted in pairs)
