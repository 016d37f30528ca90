"""No mutant hangs or exhausts memory."""

import ast
import resource

import pytest

from grader.judge import budget
from grader.judge.cases import metering
from grader.judge.cases.metering import Metered
from grader.judge.tasks.proofs import review_mutants
from tests.judge.cases.test_selection import chosen


@pytest.fixture(autouse=True)
def little_fuel(monkeypatch):
    monkeypatch.setattr(metering, "MAX_STEPS", 20_000)


def metered(body):
    return Metered(ast.parse(f"from itertools import *\ndef f(x):\n {body}"), "f", {})


@pytest.mark.parametrize(
    "body",
    [
        "while x: x *= x",
        "for _ in range(99): x = x**2",
        "s = [x]\n while s: s += s",
        "return next(k for k in iter(int, 1) if k)",
        "return next(filter(lambda k: k, iter(int, 1)))",
        "return list(count())",
        "return sum(range(10**30))",
        "while x:\n  try:\n   while x: pass\n  except Exception: pass",
    ],
)
def test_counting_alone_stops_what_repeats_or_grows(body, monkeypatch):
    monkeypatch.setattr(budget, "STEPS_A_SECOND", 1)
    function = metered(body)
    with pytest.raises(TimeoutError):
        function(3)
    assert function.endless


@pytest.mark.parametrize(
    "body", [pytest.param("return x ** 10**9", marks=pytest.mark.thorough), "return [x] * 10**9"]
)
def test_one_huge_operation_is_stopped_and_the_limits_are_lifted(body):
    before = resource.getrlimit(resource.RLIMIT_AS)
    with pytest.raises(TimeoutError):
        metered(body)(3)
    assert resource.getrlimit(resource.RLIMIT_AS) == before


def test_code_that_ends_gives_its_result_on_every_call():
    function = metered(
        "return [*map(lambda k: k * x, range(3))], next(k for k in count(x) if k > 9)"
    )
    assert all(function(2) == ([0, 2, 4], 10) for _ in range(2000))


def test_cases_are_chosen_for_powers_by_squaring():
    body = "r, b = 1, 3\nwhile xs > 0:\n    if xs % 2:\n        r *= b\n    b *= b\n    xs //= 2"
    task, _, examiner = chosen("draw.randrange(10)", f"{body}\nreturn r")
    assert "xs /= 2" not in "".join(review_mutants(task, examiner))
