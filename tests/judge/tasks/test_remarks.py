"""What `verify` tells an author about bans and mutants."""

import pytest

from grader.authoring.loading import load
from grader.judge.cases.selection import select_cases
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.proofs import prove_task, review_mutants
from tests.authoring.test_data import course_of

QUESTION = """
from grader.authoring import Task, expect
task = Task("Big", "", cases=lambda draw: (7,), count=1, forbid={forbid})
@task.solution
def big(n: int) -> int:
    "Return a large number."
    return n * 1000
task.holds("large", "It is large.", lambda got, n: expect(6000 < got < 8000, "No."), points=1)
"""


def examined(root, forbid=(), files=()):
    tree = {"questions/q.py": QUESTION.format(forbid=forbid), **dict.fromkeys(files, "1")}
    exercise = load(course_of(root, tree).question("q"))
    [task] = exercise.tasks
    return task, Examiner(task, select_cases(exercise).cases)


@pytest.mark.parametrize(("typed", "meant"), [("sklean", "sklearn"), ("SciPy", "scipy")])
def test_a_misspelt_ban_is_pointed_out(tmp_path, typed, meant):
    [remark] = prove_task(*examined(tmp_path, [typed]))
    assert f"`{typed}`, which is not installed. If you mean `{meant}`" in remark


def test_a_ban_on_a_library_that_is_only_absent_is_not(tmp_path):
    forbid = ["sklearn", "sorted", "xgboost", "lightgbm", "catboost", "statsmodels", "torch"]
    assert prove_task(*examined(tmp_path, forbid)) == []


@pytest.mark.parametrize(("folder", "listed"), [("public", True), ("hidden", False)])
def test_mutants_are_not_listed_for_a_task_scored_on_hidden_files(tmp_path, folder, listed):
    task, examiner = examined(tmp_path, files=[f"questions/q/{folder}/n.txt"])
    assert bool(list(review_mutants(task, examiner))) == listed
