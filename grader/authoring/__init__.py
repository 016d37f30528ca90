"""The public API for writing questions. See docs/questions.md."""

from grader.authoring.checks import Call, Logged, Submitted, audited, expect
from grader.authoring.exercise import Exercise
from grader.authoring.parts import given
from grader.authoring.pictures import Box, picture, points_picture, tree_picture
from grader.authoring.task import Task
from grader.student.answers import show
from grader.student.nearness import near

__all__ = [
    "Box",
    "Call",
    "Exercise",
    "Logged",
    "Submitted",
    "Task",
    "audited",
    "expect",
    "given",
    "near",
    "picture",
    "points_picture",
    "show",
    "tree_picture",
]
