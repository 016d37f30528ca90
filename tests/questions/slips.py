"""Students who slip in one part and go on rightly, worked out without the judge."""

from fractions import Fraction as F
from functools import cache

from grader.authoring.parts import Part
from grader.student.answers import read
from grader.student.plain import plain


def worked_out(calculation, own, mistake=None):
    """A function from a name to its value, for somebody who has the values `own`."""
    exercise = calculation.exercise
    affected = {*own, mistake and mistake.target}
    for step in exercise.steps.values():
        if affected.intersection(step.computation.needs):
            affected.add(step.name)

    @cache
    def value(name):
        if name in own:
            return own[name]
        if name not in affected:
            return calculation[name]
        step = exercise.steps[name]
        if mistake and name == mistake.target:
            result = mistake.computation.function(
                *map(worked_out(calculation, own), mistake.computation.needs)
            )
        else:
            result = step.computation.function(*map(value, step.computation.needs))
        return read(step.shape, plain(result)) if isinstance(step, Part) else result

    return value


def slips(shape, right, rng):
    """Wrong values of this shape: near ones, far ones and lazy ones."""
    kind, *inner = shape
    if kind == "number":
        near = [right + F(rng.choice([-3, -1, 1, 2]), 100), right + rng.choice([-1, 1])]
        far = [right * rng.choice([F(1, 10), F(1, 2), 2, 10]), -right, F(rng.randint(1, 99), 100)]
        return [*near, *far, F(rng.randint(0, 1))]
    if kind == "count":
        return [right - 1, right + 1, 2 * right + rng.randint(0, 3), 0]
    if kind == "choice":
        return rng.sample(inner, min(len(inner), 6))
    if kind in ("tuple", "list"):
        shapes = inner if kind == "tuple" else inner * len(right)
        others = [slips(*pair, rng) for pair in zip(shapes, right, strict=True)]
        places = [rng.randrange(len(right)) for _ in range(3)]
        one_off = [(*right[:n], rng.choice(others[n]), *right[n + 1 :]) for n in places]
        alike = [right[::-1], right[:1] * len(right)] if len(set(shapes)) == 1 else []
        shorter = [right[:-1]] if kind == "list" else []
        return [*one_off, tuple(map(rng.choice, others)), *alike, *shorter]
    if kind == "set":
        members = sorted(right)
        others = [x for member in members for x in slips(inner[0], member, rng)] or [1, 2]
        fewer = frozenset(members[1:])
        strays = [{rng.choice(others)} for _ in range(4)]
        return [fewer, fewer | strays[0], right | strays[1], frozenset(strays[2] | strays[3])]
    key = rng.choice(sorted(right))
    without = {k: v for k, v in right.items() if k != key}
    return [without, *({**right, key: x} for x in slips(inner[1], right[key], rng) if x)]


def flat(value):
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple | frozenset):
        return [x for entry in value for x in flat(entry)]
    return [value]


def rounded(value):
    """As a student writes it down: to four decimals."""
    if isinstance(value, tuple):
        return tuple(map(rounded, value))
    return round(value, 4) if isinstance(value, F) else value


def close(a, b, tolerance):
    if isinstance(a, tuple):
        return len(a) == len(b) and all(close(*pair, tolerance) for pair in zip(a, b, strict=True))
    return abs(a - b) <= tolerance if isinstance(a, F) else a == b
