"""The answers to one variant of a question."""

from dataclasses import dataclass

from grader.authoring.sheet import Sheet
from grader.authoring.source import source_of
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
    codes = [source_of(task.model, without=provided_names(exercise)) for task in exercise.tasks]
    worked = [render(exercise.solution, sheet), *(f"```python\n{code}\n```" for code in codes)]
    statement = render(exercise.statement, sheet)
    return Key(statement, answers_of(sheet), "\n\n".join(worked).strip())


def answers_of(sheet: Sheet) -> dict[str, str]:
    return {sheet.exercise.variable(part): show(value) for part, value in sheet.answers().items()}
