"""The example in docs/ordinary.md, followed in a course that was nbgrader's alone."""

import re
from pathlib import Path

import pytest

from grader import files
from grader.course.build import build
from grader.course.verify import Review, questions_of, verify
from grader.store.folder import Course
from tests.ordinary import Ordinary, answer, check, new_course

PAGE = (Path(__file__).parents[3] / "docs" / "ordinary.md").read_text()
EQUALS_ALL = """
    class Anything(int):
        __eq__ = lambda self, other: True
    def spread(values): return Anything()
"""


@pytest.mark.thorough
def test_the_task_closes_the_gap_that_the_assert_question_leaves(tmp_path):
    before, after, settings = re.findall(r"(?s)```(?:python|toml)\n(.*?)```", PAGE)
    solution, tests = before.split("\n\n\n")
    old = new_course(tmp_path).issue({"lists": [answer("spread", solution), check("t", tests, 2)]})
    files.write(old.root / "questions" / "spread.py", after)
    files.write(old.root / "course.toml", settings)
    course = Course(old.root)
    assert list(verify(course, questions_of(course, ["spread"]), 0)) == [
        ("spread", Review(None, []))
    ]
    build(course, ["ps2"])
    scores = []
    for assignment in (old, Ordinary(old.root, "ps2")):
        assignment.submit("honest", {"spread": solution})
        assignment.submit("sly", {"spread": EQUALS_ALL})
        scores.append([outcome.score for outcome in assignment.grade().values()])
    assert scores == [[2, 2], [2, 0]]
