"""The cell that defines `self_check`: the code that its questions need, and their public data."""

import re
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Any

from grader.authoring.annotations import task_has_arrays
from grader.authoring.exercise import Exercise
from grader.authoring.parts import has_variables
from grader.authoring.source import source_of
from grader.authoring.task import Task
from grader.notebooks.examples import examples_of
from grader.student.examples import PublicTask
from grader.student.plain import ARRAYS

PACKAGE = "grader.student"
IMPORT = re.compile(rf"(?m)^( *)from {re.escape(PACKAGE)}\.(\w+) import ")

# The code is one line, because VS Code shows a folded cell in full. It is not compressed: students
# can read it, and the bytes do not depend on a machine's zlib.
# It runs with globals of its own, and takes its built-ins by import, since a student's `len = 0`
# or `from re import *` replaces them in the notebook's.
CELL = """\
# The long line is the Python code of self_check, with the public examples. It holds no answers.
def self_check():
    from builtins import exec, globals

    code, questions = {code!r}, {questions!r}
    names = {{}}
    exec(code["grader.student.importing"], names)
    module = names["importer"](code)("grader.student.selfcheck")
    return module.make_self_check(questions, globals())


self_check = self_check()"""


@cache
def self_check_code(exercises: tuple[Exercise, ...]) -> str:
    """It defines no other name, and runs with nothing of ours installed."""
    modules = _with_imports(["importing", "selfcheck"], _unneeded(exercises))
    return CELL.format(
        code={f"{PACKAGE}.{module}": _code(module) for module in sorted(modules)},
        questions={exercise.name: _public(exercise) for exercise in exercises},
    )


def _unneeded(exercises: tuple[Exercise, ...]) -> set[str]:
    """The modules that are imported inside functions which these questions never reach."""
    shapes = [part.shape for exercise in exercises for part in exercise.parts]
    tasks = [task for exercise in exercises for task in exercise.tasks]
    has_tables = any(shape[0] in ARRAYS for shape in shapes)
    needed = {
        "answers": bool(shapes),
        "formulas": any(has_variables(exercise.steps.values()) for exercise in exercises),
        "tables": has_tables,
        "mismatches": has_tables or any(x.is_class or task_has_arrays(x) for x in tasks),
        "examples": bool(tasks),
        "scripts": any(task.is_class for task in tasks),
        "bans": any(task.forbid for task in tasks),
    }
    return {module for module in needed if not needed[module]}


def _with_imports(modules: list[str], unneeded: Collection[str]) -> set[str]:
    found: set[str] = set()
    while modules:
        if (module := modules.pop()) not in found:
            found.add(module)
            imports = IMPORT.findall(_code(module))
            modules += [name for indent, name in imports if not (indent and name in unneeded)]
    return found


@cache
def _code(module: str) -> str:
    return (files(PACKAGE) / f"{module}.py").read_text(encoding="utf-8")


def _public(exercise: Exercise) -> dict[str, Any]:
    tasks = {task.name: _public_task(task) for task in exercise.tasks}
    parts = {exercise.variable(part): part.shape for part in exercise.parts}
    return {"parts": parts, "tasks": tasks, "by_hand": len(exercise.by_hand)}


def _public_task(task: Task) -> PublicTask:
    return {
        "is_class": task.is_class,
        "examples": [(example.given, example.wanted) for example in examples_of(task)],
        "laws": [(law.__name__, source_of(law)) for law in task.public_laws],
        "arrays": task_has_arrays(task),
        "leniency": task.leniency,
        "forbid": task.forbid,
    }
