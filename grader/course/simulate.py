"""Simulated students, who fill in the notebooks they were issued."""

import random
import re
from collections.abc import Iterator

from grader import files
from grader.authoring.calculation import Calculation
from grader.authoring.exercise import CodeAnswer
from grader.authoring.loading import blaming
from grader.authoring.source import source_of
from grader.authoring.task import Function, Task
from grader.grading.assignment import QuestionList
from grader.grading.variants import Variant
from grader.notebooks.cells import OURS, Notebook, dumps
from grader.notebooks.layout import literal, names_by_hand, provided_names
from grader.store.folder import Course
from grader.store.issued import IssuedVariants
from grader.student.quoting import imports_for

# For each kind of student, the chances that a question is mistaken, and that it is left blank.
KINDS = {
    "right": (0, 0),
    "partly": (0.3, 0.1),
    "mistaken": (1, 0),
    "blank": (0, 1),
    "looping": (0, 0),
}
CLASS = [
    "right",
    "partly",
    "partly",
    "mistaken",
    "right",
    "partly",
    "right",
    "partly",
    "blank",
    "looping",
]
WRITTEN = "This is a simulated student's written answer."


def simulate_class(course: Course, assignment: str, size: int) -> None:
    questions, variants = course.question_list(assignment), IssuedVariants(course, assignment)
    for n in range(size):
        kind = CLASS[n % len(CLASS)]
        student = f"simulated-{n + 1:02}-{kind}"
        for name in questions.notebooks:
            rng = random.Random(f"{student}/{name}")
            notebook = simulate(questions, name, variants.own(student), kind, rng)
            files.write(
                course.path("submitted", assignment, student) / f"{name}.ipynb", dumps(notebook)
            )


def simulate(
    questions: QuestionList, name: str, variant: Variant, kind: str, rng: random.Random
) -> Notebook:
    answers: dict[str, str] = {}
    mistaken, blank = KINDS[kind]
    with blaming(*questions.notebooks[name]):
        for calculation in questions.calculations(name, variant):
            if rng.random() >= blank:
                answers |= _answers(calculation, rng, mistaken=rng.random() < mistaken)
                if (
                    kind == "looping"
                    and calculation.exercise.tasks
                    and not calculation.exercise.parts
                ):
                    task, kind = calculation.exercise.tasks[0].name, "right"
                    answers[task] = f"def {task}(*args):\n    while True:\n        pass"
    return filled(questions.forms(name, variant).release, answers)


def filled(notebook: Notebook, answers: dict[str, str]) -> Notebook:
    """A copy with code for variables and functions, and text for written cells, put in by name."""
    cells = []
    for cell in notebook["cells"]:
        names = cell["metadata"][OURS].get("names", [cell["id"]])
        typed = "\n".join(answers[name] for name in names if name in answers)
        cells.append(cell | {"source": typed or cell["source"]})
    return notebook | {"cells": cells}


def as_answer(calculation: Calculation, task: Task, function: Function) -> str:
    """The code of one of a task's listed solutions, under the name that the task asks for."""
    code = source_of(function, without=provided_names(calculation.exercise))
    if task.is_class:  # nothing is renamed, as another solution may inherit from the model
        is_model = function.__name__ == task.name
        return code if is_model else f"{code}\n\n\n{task.name} = {function.__name__}"
    if function.__name__ != task.name:
        code = re.sub(rf"\b{task.name}(?=\()", f"model_{task.name}", code)
    return re.sub(rf"\b{function.__name__}(?=\()", task.name, code)


def _answers(
    calculation: Calculation, rng: random.Random, *, mistaken: bool
) -> Iterator[tuple[str, str]]:
    exercise = calculation.exercise
    own = calculation
    if mistaken and exercise.mistakes:
        own = calculation.mistaken(rng.choice(exercise.mistakes))
    for part, answer in own.answers().items():
        if mistaken and part.rule and part.shape[0] == "choice":
            answer = rng.choice(part.shape[1:])
        code = f"{exercise.variable(part)} = {literal(answer)}"
        yield exercise.variable(part), imports_for(code) + code
    for task in exercise.tasks:
        wrong = [x.function for x in task.wrongs] if mistaken else []
        function = rng.choice(wrong or [task.model, *task.rights])
        yield task.name, as_answer(calculation, task, function)
    for name, asked in names_by_hand(exercise).items():
        yield name, f"print({WRITTEN!r})" if isinstance(asked, CodeAnswer) else WRITTEN
