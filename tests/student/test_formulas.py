import random
import time
from contextlib import suppress
from fractions import Fraction

import pytest

from grader.authoring.equivalence import Variable, equivalent
from grader.student.answers import Unreadable, read, show

SHAPE = ("formula", "rho", "s", "B", "n", "p", "x", "p1", "lambda_")


@pytest.mark.parametrize(
    ("typed", "read_as"),
    [
        ("rho*s + (1 - rho)*s/B", "rho*s + (1 - rho)*s/B"),
        ("Var = ρ·s + (1 − ρ)×s ÷ B", "rho*s + (1 - rho)*s/B"),
        ("Var(mean) = ρs + s(1-rho)/B", "rho*s + s*(1 - rho)/B"),
        ("σ² = s [1 + (b-1) rho]/B", "s*(1 + (B - 1)*rho)/B"),
        ("2x² + x⁻¹ + ½x", "2*x^2 + x^(-1) + (1/2)*x"),
        ("np(1-p)", "n*p*(1 - p)"),
        ("(1-1/n)**n", "(1 - 1/n)^n"),
        ("(1-1/n)ⁿ", "(1 - 1/n)^n"),
        ("(1-p)ⁿ⁻¹ p + 2⁻⁽ⁿ⁺¹⁾", "(1 - p)^(n - 1)*p + 2^(-(n + 1))"),
        ("-x^2", "-x^2"),
        ("(-x)^2", "(-x)^2"),
        ("2^x^2", "2^(x^2)"),
        ("x/s/B", "x/s/B"),
        ("x - (s - B)", "x - (s - B)"),
        ("p^2(1-p) + p^2 x", "p^2*(1 - p) + p^2*x"),
        ("1/(1+e^-x)", "1/(1 + e^(-x))"),
        ("0.10x + .5 + 1e-3", "0.1*x + 0.5 + 0.001"),
        ("np.log(x) + ln(x) + math.sqrt(2)", "log(x) + log(x) + sqrt(2)"),
        ("-plog2(p)", "-p*log2(p)"),
        ("2|x - 1||s| + ln|x| + √x", "2*abs(x - 1)*abs(s) + log(abs(x)) + sqrt(x)"),
        ("Max(0, Abs(x)) + E*π", "max(0, abs(x)) + e*pi"),
        ("p_1 + p₁ + λ + lamda + lambda", "p1 + p1 + lambda_ + lambda_ + lambda_"),
        ("р*х", "p*x"),  # Cyrillic
        (Fraction(-1, 3), "-(1/3)"),
        (0.1875, "0.1875"),
    ],
)
def test_a_formula_is_read_as_students_type_it(typed, read_as):
    assert show(read(SHAPE, typed)) == read_as


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("2½x", "unclear whether to add or multiply"),
        ("sigma^2/B", "`sigma` is not known here. The variables are rho, s, B"),
        ("sin(x)", "`sin` is not known"),
        ("x2", "`x2` is not known"),
        (r"\rho s", "LaTeX"),
        ("\frac{s}{B}", "LaTeX"),
        ("1/2x", "where a divisor ends"),
        ("s/B(1-rho)", "where a divisor ends"),
        ("e^2x", "where an exponent ends"),
        ("√2x", "where a root ends"),
        ("log x", "brackets right after `log`"),
        ("sqrt(x, 2)", "arguments of `sqrt`"),
        ("0,5*x", "decimals with a point"),
        ("x 2", "missing before 2"),
        ("s*(1 - rho", "closing ) is missing"),
        ("s)", "no opening bracket"),
        ("s +", "ends too early"),
        ("", "ends too early"),
        ("s * / B", "missing before a /"),
        ("x + 1 = s", "not an equation"),
        ("n!", "'!' has no meaning"),
        ("__import__('os')", "not known"),
        ("x+" * 300 + "x", "longer than"),
        ("x+" * 100 + "x", "operations"),
        ("x^2+" * 30 + "x", "powers"),
        ("(" * 50 + "x" + ")" * 50, "too deeply"),
        ("1e999999", "too large"),
        (["x", "s"], "Expected a formula in quotes, using rho, s"),
    ],
)
def test_what_is_no_formula_is_refused_with_its_cause(typed, cause):
    with pytest.raises(Unreadable) as refusal:
        read(SHAPE, typed)
    assert cause in str(refusal.value)


def test_a_product_that_can_be_split_in_two_ways_is_not_guessed():
    with pytest.raises(Unreadable, match="two ways"):
        read(("formula", "a", "b", "ab"), "aab")


PIECES = [
    *"xxxnnp+-*/^^(()),.|=[] 0129²√ρ½_e−\x00\ud800٣ß",
    *("sqrt(", "exp(", "log(", "max(", "**", "1e99", "999999999", "(x-x)", "(n-1)", "0.5"),
]
VARIABLES = (Variable("x", -3, 3), Variable("n", 1, 999, 1), Variable("p", 0, 1))


@pytest.mark.parametrize("texts", [3000, pytest.param(30_000, marks=pytest.mark.thorough)])
def test_any_text_is_refused_or_else_judged_and_shown_as_it_was_read(texts):
    rng, shape, readable = random.Random(texts), ("formula", "x", "n", "p"), 0
    wanted = read(shape, "x*p + n/7")
    for _ in range(texts):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 9)))
        with suppress(Unreadable):
            term = read(shape, text)
            readable += 1
            assert not equivalent(term, wanted, VARIABLES), text
            with suppress(Unreadable):  # written out, 1e99^1e99 is too long
                assert read(shape, show(term)) == term, text
    assert readable > texts / 30


@pytest.mark.parametrize(
    "costly",
    [
        "9^9^9^9^9",
        "n^n^n^n",
        "exp(exp(exp(exp(n))))",
        "(1e99*x)^1e99",
        "((((x^99)^99)^99)^99)^99",
        "+".join(["(p^60+1)/(p^59+3)*x/n"] * 9),
        "+".join(f"(p+{k})^p" for k in range(20)),
    ],
)
def test_no_formula_is_costly_to_judge(costly):
    shape = ("formula", "x", "n", "p")
    start = time.process_time()
    equivalent(read(shape, f"x + 0*({costly})"), read(shape, "x"), VARIABLES)
    assert time.process_time() - start < 0.5
