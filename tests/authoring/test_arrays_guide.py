"""Questions on arrays and tables, written as docs/arrays.md says."""

import re
from pathlib import Path

import pytest

from grader.course import build
from tests.authoring.test_guide import course_with, fault
from tests.classroom import Classroom, edited

GUIDE = (Path(__file__).parents[2] / "docs" / "arrays.md").read_text()
EXAMPLES = dict(re.findall(r"(?s)```python\n# questions/(\w+)\.py\n(.*?)```", GUIDE))

RIGHT = {
    "softmax": """
import numpy as np
def softmax(Z):
    Z -= Z.max(axis=1)[:, None]
    return [list(np.exp(row) / np.exp(row).sum()) for row in Z]
""",
    "revenue": """
import pandas as pd
def revenue(sales, shops):
    sales["city"] = sales["shop"].map(shops.set_index("shop")["city"])
    totals = sales.groupby("city", as_index=False)["price"].sum()
    return totals.sort_values("price")[["price", "city"]]
""",
}
WRONG = {
    "softmax": """
import numpy as np
def softmax(Z):
    return np.exp(Z) / np.exp(Z).sum(axis=1, keepdims=True)
""",
    "revenue": """
def revenue(sales, shops):
    return sales.merge(shops).groupby("city")[["price"]].sum()
""",
}


@pytest.mark.thorough
def test_the_examples_are_proved_and_mark_right_and_wrong_work(tmp_path):
    course = course_with(tmp_path, **EXAMPLES)
    for name, code in EXAMPLES.items():
        assert len(code.splitlines()) < 60
        assert fault(course, name) is None
    build.build(course, ["week1"])
    room = Classroom(tmp_path)
    for student, work in ("ada", RIGHT), ("bob", WRONG):
        notebook = edited(room.notebook("homework", assignment="week1"), **work)
        room.hand_in(student, notebook, "homework.ipynb", "week1")
    room.grade("week1")

    def marks(student):
        questions = room.result(student, "week1")["questions"].values()
        return {name: mark for question in questions for name, mark in question["parts"].items()}

    assert [mark["verdict"] for mark in marks("ada").values()] == ["correct", "correct"]
    wrong = marks("bob")
    assert wrong["agrees"]["mistake"] == "overflows"
    assert wrong["agrees"]["call"].startswith("import numpy as np\nsoftmax(np.array([[")
    assert "lacks the column 'city', which is in your index" in wrong["totals"]["message"]
    assert "revenue(pd.DataFrame({'shop': [" in wrong["totals"]["call"]
