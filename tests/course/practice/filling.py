"""Fill in a practice form as students of different habits would."""

from fractions import Fraction

from grader.course.practice.form import NONE_OF_THESE, fields_of
from grader.notebooks.layout import literal
from grader.student.answers import show


def by_hand(answer, number, gap):
    if isinstance(answer, dict):
        return "\r\n".join(f"{key}: {by_hand(x, number, gap)}" for key, x in answer.items())
    if isinstance(answer, tuple | frozenset):
        number = str if len(answer) == 1 else number  # a lone 2,5 is sent back as unclear
        entries = [(by_hand(x, number, gap), isinstance(x, tuple)) for x in answer]
        return gap.join(f"({text})" if nested else text for text, nested in entries) or "{}"
    return number(answer) if isinstance(answer, Fraction) else str(answer)


def with_comma(number):
    return f"{float(number):.6f}".replace(".", ",")


STYLES = {
    "as in the key": show,
    "as in a notebook": literal,
    "fractions": lambda x: by_hand(x, lambda n: str(n.limit_denominator(10**9)), ", "),
    "decimal commas": lambda x: by_hand(x, with_comma, "; "),
    "spaces": lambda x: by_hand(x, with_comma, " "),
}


def filled_in(calculation, style="as in the key"):
    filled = {}
    for part in calculation.exercise.parts:
        answer = calculation[part.name]
        for field in fields_of(calculation, part):
            value = answer
            if field.item:
                value = answer[field.item if isinstance(answer, dict) else field.item - 1]
            if field.kind == "several":
                filled[field.name] = sorted(value) or [NONE_OF_THESE]
            else:
                filled[field.name] = [value if field.kind == "one" else STYLES[style](value)]
    return filled
