import math
import random
from fractions import Fraction

import pytest
import sympy

from grader.authoring.equivalence import Variable, equivalent, is_comparable, points_of
from grader.authoring.evaluating import Imprecise, NotReal, Pole, estimate, evaluate
from grader.authoring.typesetting import formula_tex
from grader.student.formulas import NotAFormula, parse_formula

VARIABLES = (
    Variable("x", -10, 10),
    Variable("p", 0, 1),
    Variable("s", 0, math.inf),
    Variable("n", 1, 999, 1),
    Variable("z", -math.inf, math.inf),
    Variable("k", 1, 2, 1),
)


def term(text):
    return parse_formula(text, [variable.name for variable in VARIABLES])


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        ("s(1 + (n-1)p)/n", "p*s + (1-p)*s/n"),
        ("(n^2 - 1)/(n - 1)", "n + 1"),
        ("(k^2 - 1)/(k - 1)", "k + 1"),
        ("(1 - p^n)/(1 - p)", "(p^n - 1)/(p - 1)"),
        ("exp(n*log(1 - 1/n))", "(1 - 1/n)^n"),
        ("(n-1)^n/n^n", "(1 - 1/n)^n"),
        ("1 - 1/(1 + e^z)", "1/(1 + exp(-z))"),
        ("exp(-z)/(1 + exp(-z))^2", "1/(1+exp(-z)) * (1 - 1/(1+exp(-z)))"),
        ("log(p) - log(1-p)", "log(p/(1-p))"),
        ("log(p*s) - log(p) - log(s)", "0"),
        ("-p*log(p)/log(2)", "p*log2(1/p)"),
        ("s^0.5/n^(1/2)", "sqrt(s/n)"),
        ("(s^(1/3))^3", "s"),
        ("sqrt(x^2)", "abs(x)"),
        ("(1 - x + |1 - x|)/2", "max(0, 1 - x)"),
        ("(-1)^(2n)", "1"),
        ("0.333333333333333*x", "x/3"),
        ("0.3x", "0.30000000000000004*x"),
        ("x", "sqrt(x)^2"),
    ],
)
def test_a_right_formula_is_accepted_in_any_form(got, wanted):
    assert equivalent(term(got), term(wanted), VARIABLES)


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        ("0.333333*x", "x/3"),
        ("x + 1e-90", "x"),
        ("sqrt(s) + 1e-30", "sqrt(s)"),
        ("1/e", "(1 - 1/n)^n"),
        ("2*exp(-n - 500)", "exp(-n - 500)"),
        ("0", "p^(n + 500)"),
        ("sqrt(x^2)", "x"),
        ("sqrt(x)^2", "x"),
        ("2*log(x)", "log(x^2)"),
        ("x*(x + |x|)/(x + |x|)", "x"),
        ("9.99 - x", "|x - 9.99|"),
        ("min(x + p, 10.9)", "x + p"),
        ("min(s, 1000)", "s"),
        ("max(n, 2)", "n"),
        ("1/(k - 1)", "1"),
        ("1/0", "x"),
        ("1/(x - x)", "1/(x - x)"),
        ("(exp(500) + 1) - exp(500)", "x"),
        ("1/(sqrt(2)^2 - 2)", "x"),
        ("log(p)", "log2(p)"),
    ],
)
def test_a_formula_that_is_wrong_anywhere_is_refused(got, wanted):
    assert not equivalent(term(got), term(wanted), VARIABLES)


def test_the_points_never_change():
    assert points_of((Variable("x", 0, 1),))[0] == {"x": Fraction(2142491915, 8000000056)}


def test_a_formula_is_typeset_with_only_the_brackets_that_it_needs():
    formula = parse_formula("rho_1*2 - (1 - x)*x/B + (1/B)^(x+1)", ["rho_1", "x", "B"])
    assert formula_tex(formula) == (
        r"\rho_{1} \cdot 2 - \frac{\left(1 - x\right) x}{B} + \left(\frac{1}{B}\right)^{x + 1}"
    )


def random_text(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(["x", "p", "s", "k", "2", "3", "0.7"])
    a, b = random_text(rng, depth - 1), random_text(rng, depth - 1)
    forms = [f"{a}+{b}", f"{a}-{b}", f"{a}*{b}", f"{a}/{b}", f"({a})*({b})", f"{a}/({b})", f"-{a}"]
    forms += [f"({a})**2", f"({a})**-k", f"p**({a})", f"sqrt({a})", f"log({a})", f"abs({a})"]
    return rng.choice([*forms, f"exp({a}/9)"])


@pytest.mark.parametrize("formulas", [25, pytest.param(200, marks=pytest.mark.thorough)])
def test_values_and_verdicts_agree_with_sympy(formulas):
    rng, compared = random.Random(formulas), 0
    symbols = {name: sympy.Symbol(name, real=True) for name in "xpsk"}
    point = {"x": Fraction(-7, 5), "p": Fraction(2, 7), "s": Fraction(11, 3), "k": Fraction(2)}
    for _ in range(formulas):
        text = random_text(rng, 3)
        try:
            ours = estimate(evaluate(term(text), point))
        except (Pole, NotReal, Imprecise):
            continue
        theirs = sympy.sympify(text, symbols, rational=True)
        exact = theirs.subs({symbols[name]: value for name, value in point.items()}).evalf(80)
        error = sympy.Float(str(ours.error), 80) + sympy.Float("1e-75") * abs(exact)
        assert abs(exact - sympy.Float(str(ours.middle), 80)) <= error, text
        try:
            rewritten = term(str(sympy.together(sympy.expand(theirs))))
        except NotAFormula:  # such as SymPy's `re` or `I`
            continue
        if is_comparable(term(text), VARIABLES):
            compared += 1
            assert equivalent(rewritten, term(text), VARIABLES), text
            assert not equivalent(term(f"({rewritten})*1.000001 + 1e-9"), term(text), VARIABLES)
    assert compared > formulas / 3
