"""The example of docs/rules.md, verified and then answered in real notebooks."""

import re
from pathlib import Path

import pytest

from grader.course import build
from tests.authoring.test_guide import course_with, fault
from tests.classroom import Classroom, edited

PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
[EXAMPLE] = re.findall(r"(?s)```python\n# questions/auc\.py\n(.*?)```", PAGE)
[MESSAGE] = re.findall(r"(?m)^This task forbids.*", PAGE)

LIBRARY = """import sklearn.metrics as m
def score(p, n):
    return m.roc_auc_score([1] * len(p) + [0] * len(n), p + n)
"""
BY_HAND = """import numpy as np
def auc(p, n, check=False):
    n = np.sort(n)
    area = (n.searchsorted(p) + n.searchsorted(p, "right")).mean() / 2 / len(n)
    assert not check or np.isclose(area, score(p, list(n)))
    return area
"""
ANSWERS = {
    "checked": f"{LIBRARY}{BY_HAND}auc([1], [0], check=True)",
    "slow": "def auc(p, n):\n"
    "    return sum((x > y) + (x >= y) for x in p for y in n) / 2 / len(p) / len(n)",
    "borrowed": f"{LIBRARY}def auc(p, n):\n    return score(p, n)",
    "borrowed for long lists": f"{LIBRARY}{BY_HAND}own = auc\n"
    "def auc(p, n):\n    return own(p, n) if len(p) < 15 else score(p, n)",
}

pytestmark = pytest.mark.thorough


def test_the_example_is_short_and_is_proved(tmp_path):
    assert len(EXAMPLE.splitlines()) < 60
    assert fault(course_with(tmp_path, auc=EXAMPLE), "auc") is None


def test_verify_refuses_a_solution_that_breaks_its_own_ban(tmp_path):
    banned = EXAMPLE.replace('"scipy"', '"bisect.bisect_left"')
    assert "forbids `bisect.bisect_left`" in fault(course_with(tmp_path, auc=banned), "auc")


def test_only_quick_code_of_the_students_own_earns_all_marks(tmp_path):
    build.build(course_with(tmp_path, auc=EXAMPLE), ["week1"])
    room = Classroom(tmp_path)
    notebook = room.notebook("homework", assignment="week1")
    works = {name.replace(" ", "_"): edited(notebook, auc=code) for name, code in ANSWERS.items()}
    works["name_reused"] = reused = edited(notebook, auc=BY_HAND)
    scratch = {"cell_type": "code", "id": "mine", "metadata": {}, "outputs": []}
    reused["cells"] = [*reused["cells"], scratch | {"source": "from sklearn.metrics import auc"}]
    for student, work in works.items():
        room.hand_in(student, work, "homework.ipynb", "week1")
    room.grade("week1")
    assert {student: room.scores(student, "week1")["auc"] for student in works} == {
        "checked": 4,
        "name_reused": 4,
        "slow": 3,
        "borrowed": 0,
        "borrowed_for_long_lists": 0,
    }
    result = room.result("borrowed", "week1")
    mark = result["questions"]["auc"]["parts"]["agrees"]
    assert result["status"] == "graded"
    assert (mark["mistake"], mark["message"]) == ("forbidden_library", MESSAGE)


def test_a_class_may_not_be_built_on_a_forbidden_one(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "classes.md").read_text()
    [question] = re.findall(r"(?s)```python\n# questions/knn_class\.py\n(.*?)```", page)
    question = question.replace("count=20,", 'count=20, forbid=["sklearn"],')
    build.build(course_with(tmp_path, knn_class=question), ["week1"])
    room = Classroom(tmp_path)
    solution, release = (room.notebook("homework", x, "week1") for x in ("solutions", "release"))
    [(name, own, stub)] = [
        (solved["id"], "".join(solved["source"]), "".join(blank["source"]))
        for solved, blank in zip(solution["cells"], release["cells"], strict=False)
        if solved["metadata"]["nbgrader"]["solution"]
    ]
    library = "from sklearn.neighbors import KNeighborsClassifier as Base\n"
    answers = {
        "own": f"{library}{own}\n\n{stub}",
        "heir": f"{library}class KNN(Base):\n    def __init__(self, k):\n"
        "        self.k = k\n        super().__init__(k)",
    }
    for student, code in answers.items():
        room.hand_in(student, edited(solution, **{name: code}), "homework.ipynb", "week1")
    room.grade("week1")
    assert room.scores("own", "week1") == {"knn_class": 4}
    parts = room.result("heir", "week1")["questions"]["knn_class"]["parts"].values()
    assert {(x["score"], x["mistake"]) for x in parts} == {(0, "forbidden_library")}
