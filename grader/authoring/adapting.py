"""What `[questions.NAME]` in course.toml changes in a question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.authoring.exercise import Exercise
from grader.authoring.parts import Part
from grader.authoring.task import Check
from grader.errors import GraderError


@dataclass(frozen=True)
class Adaptation:
    """None leaves that side of the question as its file has it."""

    points: float | None = None
    forbid: tuple[str, ...] | None = None


def adapt(exercise: Exercise, adaptation: Adaptation) -> None:
    if adaptation.points is not None:
        checks = [check for task in exercise.tasks for check in task.checks]
        scored: list[Part | Check] = [*exercise.parts, *checks]
        if not scored:
            raise _refusal(exercise, "points", "no automatic points to scale")
        shares = apportioned(adaptation.points, [x.points for x in scored])
        for part_or_check, share in zip(scored, shares, strict=True):
            part_or_check.points = share
    if adaptation.forbid is not None:
        if adaptation.forbid and not exercise.tasks:
            raise _refusal(exercise, "forbid", "no coding task")
        for task in exercise.tasks:
            task.forbid = adaptation.forbid


def apportioned(total: float, weights: Sequence[float]) -> list[float]:
    """Shares in proportion to `weights` that add up to `total` as they are printed.

    They are whole hundredths, or finer if one would be zero. The largest remainders round up.
    """
    proportions = [Fraction(str(weight)) for weight in weights]
    exact = [Fraction(str(total)) * x / sum(proportions) for x in proportions]
    unit = Fraction(1, 100)
    while min(exact) < unit:
        unit /= 10
    units = [math.floor(share / unit) for share in exact]
    by_remainder = sorted(range(len(exact)), key=lambda n: exact[n] % unit, reverse=True)
    for n in by_remainder[: round(sum(exact) / unit) - sum(units)]:
        units[n] += 1
    return [float(count * unit) for count in units]


def _refusal(exercise: Exercise, key: str, lack: str) -> GraderError:
    return GraderError(
        f"course.toml: questions.{exercise.name}.{key}: the question has {lack}. Remove this key."
    )
