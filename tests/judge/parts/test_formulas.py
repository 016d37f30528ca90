import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

from grader.authoring import Exercise, Expression, between, given
from grader.authoring.calculation import Calculation
from grader.authoring.checks import AuthorError
from grader.authoring.template import render
from grader.course import build
from grader.judge.parts.marking import mark_parts
from grader.judge.parts.proofs import prove_parts
from grader.notebooks.key import key_of
from grader.sandbox.wire import decode, encode
from tests.authoring.test_guide import course_with, fault
from tests.classroom import Classroom, edited

PAGE = (Path(__file__).parents[3] / "docs" / "formulas.md").read_text()
[FOREST] = re.findall(r"(?s)```python\n(.*?)```", PAGE)
RIGHT = "rho*s + (1 - rho)*s/B"


@pytest.fixture(scope="module")
def forest():
    names = {}
    exec(FOREST, names)
    names["ex"].name = "q"
    return Calculation(names["ex"], {})


def marks(calculation, **answers):
    values = {f"q_{name}": decode(encode(value)) for name, value in answers.items()}
    found = mark_parts(calculation, values)
    return [found[name] for name in values]


def verdicts(calculation, **answers):
    return [mark.get("mistake", mark["verdict"]) for mark in marks(calculation, **answers)]


@pytest.mark.parametrize(
    ("variance", "value", "expected"),
    [
        ("s(1 + (B - 1)ρ)/B", 1.76, ["correct", "correct"]),
        (sympy.factor(RIGHT), 1.76, ["correct", "correct"]),
        ("s/B", 0.8, ["independent", "follow_through"]),
        ("rho*s + s/B", 2, ["wrong", "follow_through"]),
        ("rho*s + s/B", 1.76, ["wrong", "correct"]),
        ("rho*s + s/B", 3, ["wrong", "wrong"]),
        ("s", 4, ["wrong", "wrong"]),
        ("s*B/B + 0*rho", 4, ["wrong", "wrong"]),
        ("7", 7, ["wrong", "wrong"]),
        ("s/(B - 5)", 0, ["wrong", "wrong"]),
        ("s^B^B^B^B", 1, ["wrong", "wrong"]),
        ("sigma^2/B", 0.8, ["unreadable", "independent"]),
    ],
)
def test_a_number_follows_through_from_a_formula_that_took_work(forest, variance, value, expected):
    assert verdicts(forest, variance=variance, value=value) == expected


@pytest.mark.parametrize(
    ("variance", "says"),
    [
        (1.76, "Without quotes"),
        ("s/(B - B)", "has no value"),
        ("rho*s + (1 - rho)*s/min(B, 700)", "right for some values"),
        (f"0.333*3*({RIGHT})", "decimals in a formula are exact"),
        ("rho*s", "Not right."),
    ],
)
def test_a_wrong_formula_is_told_its_likely_cause(forest, variance, says):
    assert says in marks(forest, variance=variance)[0]["message"]


def test_the_key_and_the_worked_solution_show_the_formula(forest):
    key = key_of(forest)
    assert key.answers["q_variance"] == "rho*s + (1 - rho)*s/B"
    assert r"$\rho s + \frac{\left(1 - \rho\right) s}{B}$" in key.worked


def descent():
    ex = Exercise("Descent", "", rows=given(3, vary=np.arange(3, 9)))
    ex.variables(w=between(-5, 5), p=between(0, 1))

    @ex.part(points=1)
    def rate(rows) -> Fraction:
        """The rate."""
        return Fraction(1, rows)

    @ex.part(points=1)
    def loss(rate, w, p) -> Expression:
        """The loss."""
        return rate * w**2 - np.log(p)

    @ex.part(points=1)
    def shifted(loss, w) -> tuple[Expression, Expression]:
        """The loss at twice the weight, and the hinge."""
        return loss(w=2 * w), "max(0, 1 - w)"

    @ex.part(points=1)
    def noise(rows, w) -> Expression:
        """A float's error is not held against the student."""
        return (1 - 0.7) * w / rows + sympy.sqrt(2).evalf()

    ex.name = "q"
    return ex


def test_formulas_follow_through_from_numbers_and_from_formulas():
    calculation = Calculation(descent(), {})
    assert verdicts(
        calculation,
        rate=0.25,
        loss="w^2/4 - ln(p)",
        shifted=["w^2 - log(p)", "(1 - w + |1 - w|)/2"],
        noise="w/10 + sqrt(2)",
    ) == ["wrong", "follow_through", "follow_through", "correct"]
    assert verdicts(calculation, rate=0.3333, loss="0.3333w^2 - log(p)") == ["correct"] * 2
    assert verdicts(calculation, rate=0.3333, loss="w^2/3 - log(p)") == ["correct"] * 2
    assert render("<<shifted[1]|tex>>", calculation) == r"\max\left(0, 1 - w\right)"


def test_an_exercise_of_formulas_is_proved_in_its_variants():
    prove_parts(descent(), seeds=3)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("ex.variables(", "dict(", "declare the formula's variables"),
        ("s=between(0)", "s=4", "say which values `s` takes"),
        ("s, B: s / B", "s, B, rho: s * (1 + (B - 1) * rho) / B", "same answers"),
        ("rho * s + (1 - rho) * s / B", "(rho - 2).sqrt()", "has no value on most"),
        ("rho * s + (1 - rho) * s / B", "'t + 1'", "`t` is not known"),
        ("rho * s + (1 - rho) * s / B", "__import__('math').sqrt(s)", "np.sqrt"),
        ("rho=0.3, ", "", "no value without rho"),
        ("rho=0.3", "r=0.3", "`r` is no variable"),
    ],
)
def test_an_authors_error_says_what_to_do(old, new, says):
    names = {}
    with pytest.raises(AuthorError, match=re.escape(says)):
        exec(FOREST.replace(old, new), names)
        prove_parts(names["ex"], seeds=0)


@pytest.mark.thorough
def test_the_guides_example_is_proved_and_grades_a_student(tmp_path):
    course = course_with(tmp_path, forest=FOREST)
    assert fault(course, "forest") is None
    build.build(course, ["week1"])
    room = Classroom(tmp_path)
    code = (
        "import sympy\nrho, s, B = sympy.symbols('rho s B')\n"
        "forest_variance = s * (1 + (B - 1) * rho) / B\nforest_value = 0.8"
    )
    work = edited(room.notebook("homework", assignment="week1"), forest=code)
    room.hand_in("ada", work, "homework.ipynb", "week1")
    room.grade("week1")
    parts = room.result("ada", "week1")["questions"]["forest"]["parts"]
    assert [mark["score"] for mark in parts.values()] == [2, 0]
