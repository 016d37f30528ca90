"""Say what is amiss with a wrong formula, without giving the right one away."""

from decimal import Decimal, localcontext

from grader.authoring.equivalence import partly_equal, values_of
from grader.authoring.evaluating import CONTEXT, estimate
from grader.authoring.expressions import Expression

CLOSE = Decimal("0.02")  # as a share of the right value
SHORTEST_ROUNDED = 20  # the denominator of a decimal that may have been rounded, such as 0.35


def formula_hint(got: Expression, wanted: Expression) -> str | None:
    """The rest of a sentence about `got`, if there is more to say than that it is wrong."""
    if not values_of(got.term, got.variables):
        return "has no value, whatever the variables are. Does it divide by zero?"
    if wanted.names and not got.names:
        return "has no variable in it. Without quotes, Python turns a formula into a number."
    if partly_equal(got.term, wanted.term, wanted.variables):
        return "is right for some values of the variables, but not for all."
    if _has_decimal(got) and _is_close(got, wanted):
        return "is close, but decimals in a formula are exact. Write 1/3, say, and not 0.333."
    return None


def _has_decimal(formula: Expression) -> bool:
    numbers = (x.operands[0] for x in formula.term.terms() if x.kind == "number")
    return any(number.denominator >= SHORTEST_ROUNDED for number in numbers)


def _is_close(got: Expression, wanted: Expression) -> bool:
    """Whether they are close at most points. Next to a zero, a small error is a large share."""
    errors = values_of((got - wanted).term, wanted.variables)
    shares = values_of(((got - wanted) / wanted).term, wanted.variables)
    with localcontext(CONTEXT):
        return 2 * sum(abs(estimate(x).middle) < CLOSE for _, x in shares) > len(errors)
