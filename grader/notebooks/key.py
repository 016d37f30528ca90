"""The answers to one variant of a question."""

from dataclasses import dataclass

from grader.authoring.checks import docstring
from grader.authoring.exercise import Block, Demo, Essay, Setup, Text
from grader.authoring.parts import Part
from grader.authoring.sheet import Sheet
from grader.authoring.source import source_of, stub_of
from grader.authoring.task import Task
from grader.authoring.template import render
from grader.notebooks.layout import provided_names
from grader.student.answers import show


@dataclass(frozen=True)
class Key:
    statement: str  # Markdown
    answers: dict[str, str]  # by variable
    worked: str  # Markdown


def key_of(sheet: Sheet) -> Key:
    """What students may see once solutions are released. Rubrics are no part of it."""
    exercise = sheet.exercise
    statement = [render(exercise.statement, sheet), *(_asked(x, sheet) for x in exercise.blocks)]
    codes = [source_of(task.model, without=provided_names(exercise)) for task in exercise.tasks]
    worked = [render(exercise.solution, sheet), *map(_as_code, codes)]
    return Key("\n\n".join(statement).strip(), answers_of(sheet), "\n\n".join(worked).strip())


def answers_of(sheet: Sheet) -> dict[str, str]:
    return {sheet.exercise.variable(part): show(value) for part, value in sheet.answers().items()}


def _asked(block: Block, sheet: Sheet) -> str:
    """What the student's notebook said in this block."""
    match block:
        case Text(text):
            return render(text, sheet)
        case Setup(code, functions):
            given = source_of(*functions) if functions else ""
            return _as_code(f"{given}\n\n\n{render(code, sheet)}".strip())
        case Demo(function):
            return render(docstring(function), sheet)
        case Part():
            return f"**`{sheet.exercise.variable(block)}`**. {block.prompt(sheet)}"
        case Task():
            return f"{render(block.statement, sheet)}\n\n{_as_code(stub_of(block.model))}"
        case Essay():
            return f"**Written answer**. {render(block.prompt, sheet)}"


def _as_code(code: str) -> str:
    return f"```python\n{code}\n```"
