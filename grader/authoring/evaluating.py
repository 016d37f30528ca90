"""The value of a formula at a point: a Fraction if it can be, or else a decimal with its error."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, DecimalException, localcontext
from fractions import Fraction
from functools import reduce
from math import isqrt

from grader.student.formulas import Term

DIGITS = 50
CONTEXT = Context(prec=DIGITS, Emax=MAX_EMAX, Emin=MIN_EMIN)
ROUNDING = Decimal(f"1e{2 - DIGITS}")  # more than one operation's error, as a share of its result
LARGEST_EXPONENT = 10**15  # of e
EXACT_BITS = 2000  # a larger fraction is slow to compute with, and goes on as a decimal
LONG_DECIMAL = 10**9  # a decimal with a numerator this large was written by a float
FLOAT_ERROR = Decimal("1e-12")  # as a share of such a decimal
PI = Decimal("3.1415926535897932384626433832795028841971693993751")


class Pole(ZeroDivisionError):
    """The formula divides by zero here, or takes its logarithm."""


class NotReal(ArithmeticError):
    """The formula takes a root or the logarithm of a negative number."""


class Imprecise(ArithmeticError):
    """The value is beyond the size or the digits that we compute with."""


@dataclass(frozen=True)
class Estimate:
    """The true value is within `error` of `middle`."""

    middle: Decimal
    error: Decimal

    @property
    def may_be_zero(self) -> bool:
        return self.middle.copy_abs() <= CONTEXT.multiply(2, self.error)


Value = Fraction | Estimate


def evaluate(term: Term, point: Mapping[str, Fraction]) -> Value:
    with localcontext(CONTEXT):
        try:
            return _value(term, point)
        except DecimalException:
            raise Imprecise from None


def estimate(value: Value) -> Estimate:
    if isinstance(value, Estimate):
        return value
    return _rounded(CONTEXT.divide(value.numerator, value.denominator), Decimal(0))


def _value(term: Term, point: Mapping[str, Fraction]) -> Value:
    first = term.operands[0]
    if term.kind == "variable":
        return point[first]
    if term.kind == "number":
        return _number(first)
    if term.kind == "constant":
        return _exp(Fraction(1)) if first == "e" else _rounded(PI, Decimal(0))
    value = OPERATIONS[term.kind](*(_value(operand, point) for operand in term.operands))
    return estimate(value) if isinstance(value, Fraction) and _bits(value) > EXACT_BITS else value


def _number(number: Fraction) -> Value:
    if number.denominator == 1 or number.numerator < LONG_DECIMAL:
        return number
    middle = estimate(number).middle
    return Estimate(middle, middle * FLOAT_ERROR)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _rounded(middle: Decimal, error: Decimal) -> Estimate:
    return Estimate(middle, CONTEXT.fma(middle.copy_abs(), ROUNDING, error))


def _negative(x: Value) -> Value:
    return -x if isinstance(x, Fraction) else Estimate(-x.middle, x.error)


def _abs(x: Value) -> Value:
    return abs(x) if isinstance(x, Fraction) else Estimate(abs(x.middle), x.error)


def _add(x: Value, y: Value) -> Value:
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        return x + y
    a, b = estimate(x), estimate(y)
    return _rounded(a.middle + b.middle, a.error + b.error)


def _multiply(x: Value, y: Value) -> Value:
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        return x * y
    if x == 0 or y == 0:
        return Fraction(0)
    a, b = estimate(x), estimate(y)
    error = abs(a.middle) * b.error + abs(b.middle) * a.error + a.error * b.error
    return _rounded(a.middle * b.middle, error)


def _inverse(x: Value) -> Value:
    _refuse_zero(x)
    if isinstance(x, Fraction):
        return 1 / x
    return _rounded(1 / x.middle, 2 * x.error / x.middle**2)


def _refuse_zero(x: Value) -> None:
    if x == 0:
        raise Pole("the formula divides by zero, or takes its logarithm")
    if isinstance(x, Estimate) and x.may_be_zero:
        raise Imprecise


def _exp(x: Value) -> Value:
    if x == 0:
        return Fraction(1)
    a = estimate(x)
    if a.error > 1 or abs(a.middle) > LARGEST_EXPONENT:
        raise Imprecise
    middle = a.middle.exp()
    return _rounded(middle, 2 * middle * a.error)


def _log(x: Value, base: Value | None = None) -> Value:
    if base is not None:
        return _multiply(_log(x), _inverse(_log(base)))
    if x == 1:
        return Fraction(0)
    a = _positive(x)
    return _rounded(a.middle.ln(), 2 * a.error / a.middle)


def _positive(x: Value) -> Estimate:
    _refuse_zero(x)
    if (a := estimate(x)).middle < 0:
        raise NotReal("the formula takes a root or the logarithm of a negative number")
    return a


def _sqrt(x: Value) -> Value:
    if isinstance(x, Fraction) and x >= 0:
        root = Fraction(isqrt(x.numerator), isqrt(x.denominator))
        if root * root == x:
            return root
    a = _positive(x)
    middle = a.middle.sqrt()
    return _rounded(middle, a.error / middle)


def _power(x: Value, y: Value) -> Value:
    if isinstance(y, Fraction) and y.denominator == 1:
        return _whole_power(x, y.numerator)
    if isinstance(y, Fraction) and y.denominator == 2:
        return _whole_power(_sqrt(x), y.numerator)
    if x == 0 and estimate(y).middle > 0:
        return x
    return _exp(_multiply(y, _log(x)))


def _whole_power(x: Value, n: int) -> Value:
    if n < 0:
        return _whole_power(_inverse(x), -n)
    if n == 0:
        return Fraction(1)
    if isinstance(x, Fraction) and (_bits(x) - 1) * n <= EXACT_BITS:
        return x**n
    a = estimate(x)
    if n > LARGEST_EXPONENT:
        raise Imprecise
    if 2 * n * a.error >= abs(a.middle):
        return Estimate(Decimal(0), (abs(a.middle) + a.error) ** n)
    middle = a.middle**n
    return _rounded(middle, 2 * n * abs(middle * a.error / a.middle))


def _extreme(is_further: Callable[[Decimal, Decimal], bool], x: Value, y: Value) -> Value:
    a, b = estimate(x), estimate(y)
    chosen = x if is_further(a.middle, b.middle) else y
    if x == y or abs(a.middle - b.middle) > a.error + b.error:
        return chosen
    return Estimate(estimate(chosen).middle, a.error + b.error)


OPERATIONS: dict[str, Callable[..., Value]] = {
    "negative": _negative,
    "+": _add,
    "-": lambda x, y: _add(x, _negative(y)),
    "*": _multiply,
    "/": lambda x, y: _multiply(x, _inverse(y)),
    "^": _power,
    "abs": _abs,
    "sqrt": _sqrt,
    "exp": _exp,
    "log": _log,
    "log2": lambda x: _log(x, Fraction(2)),
    "log10": lambda x: _log(x, Fraction(10)),
    "min": lambda *values: reduce(lambda x, y: _extreme(operator.lt, x, y), values),
    "max": lambda *values: reduce(lambda x, y: _extreme(operator.gt, x, y), values),
}
