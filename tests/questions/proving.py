"""What the tests of single questions share."""

from functools import cache

from grader.authoring.calculation import Calculation
from grader.authoring.loading import find, load
from grader.authoring.vetting import draw
from grader.judge.cases.bundled import bundled
from grader.judge.cases.selection import select_cases
from grader.judge.parts.marking import mark_parts
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner


def question(name):
    return load(find(name))


def calculation(name, seed=None):
    """The question worked through for the default numbers, or for a variant's."""
    exercise = question(name)
    return Calculation(exercise, {} if seed is None else draw(exercise, str(seed)))


def verdicts(name, seed=None, **values):
    return {k: mark["verdict"] for k, mark in mark_parts(calculation(name, seed), values).items()}


@cache
def cases(name):
    return (bundled(find(name)) or select_cases(question(name))).cases


@cache
def examiner(name, function=None):
    [task] = [task for task in question(name).tasks if function in (None, task.name)]
    return Examiner(task, cases(name))


def marks(name, code, function=None):
    """The marks that the Python function `code` gets."""
    return examiner(name, function).mark(Trusted(code))
