"""A formula as an author's code has it: something to compute with, and to put values into."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.equivalence import Variable, equivalent, is_comparable, is_constant
from grader.authoring.evaluating import Estimate, Imprecise, evaluate
from grader.student.formulas import Term, number_term

LARGEST_POWER_OF_TEN = 300  # of a value that is handed back as a number


def _operator(sign: str, *, reflected: bool = False) -> Callable[[Any, Any], "Expression"]:
    def apply(self: "Expression", other: Any) -> "Expression":
        return _applied(sign, other, self) if reflected else _applied(sign, self, other)

    return apply


def _function(name: str) -> Callable[[Any], "Expression"]:
    return lambda self: _applied(name, self)


@dataclass(frozen=True, repr=False)
class Expression:
    """A formula in an exercise's variables. As a return annotation, it asks for one."""

    term: Term
    variables: tuple[Variable, ...]

    @classmethod
    def of(cls, variable: Variable) -> "Expression":
        return cls(Term("variable", (variable.name,)), (variable,))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__, __rpow__ = _operator("^"), _operator("^", reflected=True)
    __neg__, __abs__ = _function("negative"), _function("abs")
    # NumPy's functions of these names call them, so `np.log(p)` works too.
    sqrt, exp = _function("sqrt"), _function("exp")
    log, log2, log10 = _function("log"), _function("log2"), _function("log10")

    def __call__(self, **values: Any) -> "Expression":
        """The formula with numbers or other formulas in the place of these variables."""
        for name in values.keys() - {x.name for x in self.variables}:
            raise AuthorError(f"`{name}` is no variable of the formula {self}", near=f"{name}=")
        given = {name: _expression(value) for name, value in values.items()}
        term = _substituted(self.term, {name: x.term for name, x in given.items()})
        return Expression(term, _variables_of(self, *given.values()))

    def at(self, **values: Any) -> Fraction:
        """The value where the variables are these numbers: exact, or to 50 digits if irrational."""
        formula = self(**values)
        if missing := ", ".join(sorted(formula.names)):
            raise AuthorError(f"{self} has no value without {missing}", near=".at(")
        value = evaluate(formula.term, {})
        if not isinstance(value, Estimate):
            return value
        if abs(value.middle.adjusted()) > LARGEST_POWER_OF_TEN:
            raise Imprecise("the formula's value is too large or too small")
        return Fraction(value.middle)

    def equals(self, wanted: "Expression") -> bool:
        """Whether it is the same function as `wanted`, over the variables' ranges."""
        return equivalent(self.term, wanted.term, _variables_of(wanted, self))

    @property
    def names(self) -> frozenset[str]:
        """The variables that it is written in."""
        return frozenset(x.operands[0] for x in self.term.terms() if x.kind == "variable")

    @property
    def is_comparable(self) -> bool:
        return is_comparable(self.term, self.variables)

    @property
    def is_trivial(self) -> bool:
        """Whether it comes to a constant or a lone variable, however it is written."""
        lone = (self.equals(Expression.of(variable)) for variable in self.variables)
        return is_constant(self.term, self.variables) or any(lone)

    def __float__(self) -> float:
        if self.names:
            raise AuthorError(f"{self} is a formula. Use `np.sqrt` or `np.log` on it, not `math`")
        return float(self.at())

    def __str__(self) -> str:
        return str(self.term)

    def __repr__(self) -> str:
        return f'"{self.term}"'


def _expression(value: Any) -> Expression:
    if isinstance(value, Expression):
        return value
    if not isinstance(value, numbers.Real):
        raise AuthorError(f"a formula is made of numbers and variables, and not of {value!r}")
    return Expression(number_term(Fraction(str(value))), ())


def _applied(kind: str, *operands: Any) -> Expression:
    formulas = [_expression(operand) for operand in operands]
    return Expression(Term(kind, tuple(x.term for x in formulas)), _variables_of(*formulas))


def _variables_of(*formulas: Expression) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(x for formula in formulas for x in formula.variables))


def _substituted(term: Term, terms: Mapping[str, Term]) -> Term:
    if term.kind == "variable":
        return terms.get(term.operands[0], term)
    if term.kind in ("number", "constant"):
        return term
    return Term(term.kind, tuple(_substituted(operand, terms) for operand in term.operands))
