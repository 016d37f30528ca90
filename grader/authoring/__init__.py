"""The public API for writing questions. See docs/questions.md."""

from grader.authoring.checks import Call, Logged, Submitted, audited, expect
from grader.authoring.comparing import AnyOf, decimals, expect_result
from grader.authoring.draws import Draw, strategy
from grader.authoring.exercise import Exercise
from grader.authoring.expressions import Expression
from grader.authoring.parts import between, given
from grader.authoring.pictures import Box, picture, points_picture, tree_picture
from grader.authoring.task import Task
from grader.authoring.ties import apart, clear_lowest
from grader.student.answers import show
from grader.student.nearness import near

__all__ = [
    "AnyOf",
    "Box",
    "Call",
    "Draw",
    "Exercise",
    "Expression",
    "Logged",
    "Submitted",
    "Task",
    "apart",
    "audited",
    "between",
    "clear_lowest",
    "decimals",
    "expect",
    "expect_result",
    "given",
    "near",
    "picture",
    "points_picture",
    "show",
    "strategy",
    "tree_picture",
]
