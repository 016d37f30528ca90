"""The courses that are timed, each with a simulated class."""

import json
import random
import shutil
import zipfile
from pathlib import Path
from textwrap import indent

from benchmarks import light_checks, same_checks
from benchmarks.measure import run
from grader import files
from grader.authoring.calculation import Calculation
from grader.authoring.loading import find, load
from grader.authoring.source import source_of
from grader.course.simulate import as_answer, filled, simulate
from grader.notebooks.cells import OURS, Cell, bare, cell, dumps, loads, notebook
from grader.store.folder import Course
from grader.store.issued import IssuedVariants

Questions = dict[str, tuple[str, list[str]]]  # by name, the solution and the hidden tests

TASKS = ["gini", "best_split", "knn_predict"]
TASKS_ALONE = f"\n[assignments.tasks.notebooks]\ntasks = {json.dumps(TASKS)}\n"


def student(number: int) -> str:
    return f"simulated-{number:04}"


def task_answers(number: int) -> dict[str, str]:
    """One student's three functions, in styles of their own. Every third has one mistake."""
    rng, answers = random.Random(number), {}
    mistaken = rng.choice(TASKS) if number % 3 == 2 else None
    for name in TASKS:
        exercise = load(find(name))
        [task] = exercise.tasks
        pool = [x.function for x in task.wrongs] if name == mistaken else [task.model, *task.rights]
        code = as_answer(Calculation(exercise, {}), task, rng.choice(pool))
        answers[name] = f"{code}\n\n\ndraft_{number} = {rng.random()}"
    return answers


def hand_in_tasks(root: Path, size: int) -> None:
    """The same answers go into our notebook and into nbgrader's."""
    blank = _read(root / "release" / "tasks" / "tasks.ipynb")
    for number in range(size):
        answers = task_answers(number)
        cells = [x | {"source": answers.get(x["id"], x["source"])} for x in blank["cells"]]
        path = root / "submitted" / student(number) / "tasks" / "tasks.ipynb"
        files.write(path, dumps(blank | {"cells": cells}))


def hand_in(root: Path, assignment: str, size: int) -> None:
    """Each student fills in their own version. Every third makes mistakes."""
    course = Course(root)
    question_list, issued = course.question_list(assignment), IssuedVariants(course, assignment)
    for number in range(size):
        rng, kind = random.Random(number), "partly" if number % 3 == 2 else "right"
        for name in question_list.notebooks:
            work = simulate(question_list, name, issued.own(student(number)), kind, rng)
            work["cells"].append(bare("code", f"draft = {rng.random()}", "draft"))
            files.write(
                course.path("submitted", assignment, student(number)) / f"{name}.ipynb", dumps(work)
            )


def hand_in_loop(root: Path) -> None:
    blank = _read(root / "release" / "tasks" / "tasks.ipynb")
    answers = task_answers(0) | {"gini": "def gini(labels):\n    while True:\n        pass"}
    files.write(
        root / "submitted" / "looping" / "tasks" / "tasks.ipynb", dumps(filled(blank, answers))
    )


def ordinary_course(root: Path, assignment: str, questions: Questions) -> Path:
    """A stock nbgrader course."""
    cells: list[Cell] = []
    for name, (solution, tests) in questions.items():
        cells.append(cell("answer", name, solution))
        for n, test in enumerate(tests):
            hidden = f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"
            cells.append(cell("test", f"{name}_test_{n}", hidden, points=1))
    for each in cells:
        del each["metadata"][OURS]
    files.write(
        root / "nbgrader_config.py", "c = get_config()\nc.CourseDirectory.course_id = 'b'\n"
    )
    files.write(root / "source" / assignment / f"{assignment}.ipynb", dumps(notebook(cells)))
    run(root, "nbgrader", "generate_assignment", assignment)
    return root


def peer_tests(*, light: bool) -> dict[str, list[str]]:
    """By task, the code of the peers' hidden tests: our own checks, or one plain property each."""
    if light:
        checks = {name: getattr(light_checks, f"check_{name}") for name in TASKS}
        return {name: [f"{source_of(f)}\n\n\ncheck_{name}({name})"] for name, f in checks.items()}
    code = source_of(same_checks.run_check)
    return {
        name: [f"{code}\n\n\nrun_check({name!r}, {n}, {name})" for n in range(len(task.checks))]
        for name in TASKS
        for task in load(find(name)).tasks
    }


def otter_autograder(root: Path) -> Path:
    for name, tests in peer_tests(light=False).items():
        head = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
        cases = [
            f"@test_case(points=1, hidden=True)\ndef test_{n}({name}):\n{indent(test, '    ')}\n"
            for n, test in enumerate(tests)
        ]
        files.write(root / "tests" / f"{name}.py", "".join([head, *cases]))
    run(root, "otter", "generate", "--output-path", "autograder.zip")
    return root / "autograder.zip"


def ordinary_class(root: Path, assignment: str, answers: dict[str, str], size: int) -> None:
    blank = _read(root / "release" / assignment / f"{assignment}.ipynb")
    for number in range(size):
        own = {name: f"{code}\ndraft = {number}" for name, code in answers.items()}
        cells = [x | {"source": own.get(x["id"], x["source"])} for x in blank["cells"]]
        path = root / "submitted" / student(number) / assignment / f"{assignment}.ipynb"
        files.write(path, dumps(blank | {"cells": cells}))


def roster(root: Path, size: int) -> Path:
    files.write(root / "roster.csv", "\n".join(["id", *map(student, range(size))]))
    return root / "roster.csv"


def download(root: Path, assignment: str) -> Path:
    """Move the submissions into a zip with a folder for each student."""
    with zipfile.ZipFile(root / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in root.glob(f"submitted/*/{assignment}/*"):
            archive.write(path, f"{path.parts[-3]}/{path.name}")
    shutil.rmtree(root / "submitted")
    return root / "download.zip"


def _read(path: Path) -> Cell:
    return loads(path.read_bytes())
