"""The answers to one variant of a question."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from grader.authoring.calculation import Calculation, numbers_in, with_numbers
from grader.authoring.checks import docstring
from grader.authoring.exercise import Block, CodeAnswer, Demo, Essay, Setup, TextBlock
from grader.authoring.parts import Part
from grader.authoring.source import source_of, stub_of
from grader.authoring.task import Task
from grader.authoring.template import render
from grader.notebooks.layout import provided_names
from grader.student.answers import show
from grader.student.tables import TableAnswer

LARGEST_DENOMINATOR = 10**6  # of a fraction that is worth reading


@dataclass(frozen=True)
class AnswerKey:
    statement: str  # Markdown
    answers: dict[str, str]  # by variable
    worked: str  # Markdown


def key_of(calculation: Calculation) -> AnswerKey:
    """What students may see once solutions are released. Rubrics are no part of it."""
    exercise = calculation.exercise
    statement = [
        render(exercise.statement, calculation),
        *(_asked(x, calculation) for x in exercise.blocks),
    ]
    codes = [source_of(task.model, without=provided_names(exercise)) for task in exercise.tasks]
    worked = [render(exercise.solution, calculation), *map(_as_code, codes)]
    answers = {
        exercise.variable(part): _in_both_forms(x) for part, x in calculation.answers().items()
    }
    return AnswerKey("\n\n".join(statement).strip(), answers, "\n\n".join(worked).strip())


def answers_of(calculation: Calculation) -> dict[str, str]:
    return {
        calculation.exercise.variable(part): value.code
        if isinstance(value, TableAnswer)
        else show(value)
        for part, value in calculation.answers().items()
    }


def _in_both_forms(answer: Any) -> str:
    """In fractions and in decimals, as the student's answer beside it may be in either."""
    if isinstance(answer, TableAnswer):
        return answer.code
    numbers = numbers_in(answer)
    if all(x.denominator == 1 for x in numbers):
        return show(answer)
    if any(x.denominator > LARGEST_DENOMINATOR for x in numbers):
        return show(with_numbers(answer, lambda x: float(f"{float(x):.10g}")))
    is_exact = all(Fraction(str(_rounded(x))) == x for x in numbers)
    fractions, decimals = _in_fractions(answer), show(with_numbers(answer, _rounded))
    return f"{fractions} {'=' if is_exact else '≈'} {decimals}"


def _in_fractions(answer: Any) -> str:
    if isinstance(answer, frozenset):  # as text, its members would lose their order
        return "{" + ", ".join(map(_in_fractions, sorted(answer))) + "}"
    return show(with_numbers(answer, str))


def _rounded(number: Fraction) -> float:
    """To four decimals or, for a small number, four digits."""
    return round(float(number), 4) if abs(number) >= 1 else float(f"{float(number):.4g}")


def _asked(block: Block, calculation: Calculation) -> str:
    """What the student's notebook said in this block."""
    match block:
        case TextBlock(text):
            return render(text, calculation)
        case Setup(code, functions):
            given = source_of(*functions) if functions else ""
            return _as_code(f"{given}\n\n\n{render(code, calculation)}".strip())
        case Demo(function):
            return render(docstring(function), calculation)
        case Part():
            return f"**`{calculation.exercise.variable(block)}`**. {block.prompt(calculation)}"
        case Task():
            return f"{render(block.statement, calculation)}\n\n{_as_code(stub_of(block.model))}"
        case CodeAnswer():
            return f"**Code**. {render(block.prompt, calculation)}"
        case Essay():
            return f"**Written answer**. {render(block.prompt, calculation)}"


def _as_code(code: str) -> str:
    return f"```python\n{code}\n```"
