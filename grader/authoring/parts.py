"""The pieces of an exercise: given numbers, steps, parts and mistakes."""

import inspect
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, TypeVar, get_args, get_origin, overload

from grader.authoring.annotations import kind_asked
from grader.authoring.checks import AuthorError, Unmet, docstring, parameters
from grader.authoring.equivalence import Variable
from grader.authoring.expressions import Expression
from grader.student.answers import ANY_ORDER, Shape
from grader.student.formulas import spelling
from grader.student.plain import ARRAYS, array_kind, library_of, plain
from grader.student.tables import TableAnswer

F = TypeVar("F", bound=Callable[..., Any])
TOLERANCE = Fraction(1, 2000)


@dataclass(frozen=True)
class Given:
    default: Any
    vary: Sequence[Any] | Callable[..., Any] | None
    # An author's given is "stated". The other two record how a part's options are lettered.
    role: Literal["stated", "order", "checksums"] = "stated"


def given(default: Any, *, vary: Sequence[Any] | Callable[..., Any] | None = None) -> Given:
    """A number or other plain data in the statement.

    `vary` lists the values that a variant may take, or is a function that draws one. Its first
    parameter is a `random.Random`; any others name earlier givens.
    """
    if library_of(type(vary)) in ("numpy", "pandas"):
        vary = plain(vary)
    if library_of(type(default)) == "numpy" and not array_kind(default):
        default = plain(default)
    listed = isinstance(vary, Sequence) and len(vary) > 0
    if not (vary is None or listed or (callable(vary) and parameters(vary))):
        raise AuthorError("`vary` takes a list of values, or a function such as `lambda rng: ...`")
    return Given(default, vary)


@dataclass(frozen=True)
class Computation:
    """A function with the names of the values to call it with."""

    function: Callable[..., Any]
    needs: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Computation":
        return cls(function, parameters(function))


@dataclass(frozen=True)
class Mistake:
    """A wrong way to compute the step or part named `target`."""

    name: str
    message: str
    target: str
    computation: Computation

    @property
    def near(self) -> str:
        """Text on the line that declares it."""
        decorated = getattr(self.computation.function, "__name__", None) == self.name
        return f"def {self.name}(" if decorated else f'"{self.name}"'


@dataclass(eq=False)
class Step:
    """A value that other steps, parts and the text can use by name."""

    name: str
    computation: Computation
    mistakes: list[Mistake] = field(default_factory=list, init=False)

    @overload
    def mistake(self, function: F, /) -> F: ...

    @overload
    def mistake(self, name: str, message: str, function: Callable[..., Any], /) -> None: ...

    def mistake(self, *args: Any) -> Any:
        """Name a wrong way to get this value. All that depends on it goes wrong accordingly.

        Decorate a function whose docstring is the feedback, or give a name, the feedback and a
        lambda.
        """
        match args:
            case [function] if callable(function):
                name, message = function.__name__, docstring(function)
            case [str(name), str(text), function] if name and text.strip() and callable(function):
                message = inspect.cleandoc(text)
            case _:
                raise AuthorError('write `.mistake("its_name", "The feedback.", lambda ...: ...)`')
        self.mistakes.append(Mistake(name, message, self.name, Computation.of(function)))
        return function


@dataclass(eq=False)
class Part(Step):
    """A step that the student is asked for."""

    prompt: Callable[[Mapping[str, Any]], str]
    shape: Shape
    points: float
    tolerance: Fraction = TOLERANCE
    rule: Computation | None = None
    possible: Computation | None = None  # called with the answer, and then with its `needs`

    def accepts(self, function: F) -> F:
        """Judge this part with `expect`, where several answers are right.

        The part's own name gives the student's answer. Once accepted, later parts build on it.
        """
        self.rule = Computation.of(function)
        return function


class PartlyMet(Unmet):
    """A part's rule gives the answer this `share` of the points."""

    def __init__(self, message: str, share: float) -> None:
        super().__init__(message)
        self.share = share


@dataclass(frozen=True)
class Between:
    low: Fraction | float
    high: Fraction | float

    def __call__(self, answer: Any) -> bool:
        return all(self.low <= x <= self.high for x in quantities_in(answer))


def between(low: Fraction | float, high: Fraction | float = math.inf) -> Between:
    """From `low` to `high`: a variable's range or, for `possible=`, that of an answer's numbers."""
    return Between(*(x if math.isinf(x) else Fraction(str(x)) for x in (low, high)))


def atoms_in(answer: Any) -> list[Any]:
    """Every number, count, word and formula inside an answer, a dict's keys aside."""
    if isinstance(answer, TableAnswer):
        return answer.atoms
    if isinstance(answer, tuple | frozenset | dict):
        entries = answer.values() if isinstance(answer, dict) else answer
        return [atom for entry in entries for atom in atoms_in(entry)]
    return [answer]


def quantities_in(answer: Any) -> list[Fraction | int]:
    """Every number and count inside an answer."""
    return [atom for atom in atoms_in(answer) if isinstance(atom, Fraction | int)]


def with_atoms(answer: Any, change: Callable[[Any], Any]) -> Any:
    """The answer with `change` applied to each of its atoms. A table is changed as a whole."""
    if isinstance(answer, dict):
        return {key: with_atoms(entry, change) for key, entry in answer.items()}
    if isinstance(answer, tuple | frozenset):
        return type(answer)(with_atoms(entry, change) for entry in answer)
    return change(answer)


@dataclass(eq=False)
class VariableStep(Step):
    """A variable of the exercise's formulas. Its value is the formula that is just its name."""

    variable: Variable


def variable_step(name: str, values: Between | range) -> VariableStep:
    if isinstance(values, range) and len(values) > 1:
        low, high = sorted((values[0], values[-1]))
        variable = Variable(name, low, high, abs(values.step))
    elif isinstance(values, Between) and values.low < values.high:
        variable = Variable(name, values.low, values.high)
    else:
        raise AuthorError(
            f"say which values `{name}` takes: `between(0, 1)`, `between(0)` or, for whole "
            "numbers, `range(1, 100)`"
        )
    return VariableStep(name, Computation(lambda: Expression.of(variable), ()), variable)


def variables_in(steps: Iterable[Step]) -> tuple[Variable, ...]:
    return tuple(step.variable for step in steps if isinstance(step, VariableStep))


def has_variables(steps: Iterable[Step]) -> bool:
    return bool(variables_in(steps))


def answer_shape(annotation: Any, above: Iterable[Step], *, any_order: bool) -> Shape:
    """The shape of a part's answer. A formula may use the variables that are declared `above`."""
    if (kind := kind_asked(annotation)) in ARRAYS:
        return (kind, ANY_ORDER) if any_order else (kind,)
    if any_order:
        raise AuthorError("`any_order` is for an array, a Series or a DataFrame. Ask for a set")
    names = [variable.name for variable in variables_in(above)]
    if len(set(map(spelling, names))) < len(names):
        raise AuthorError(f"students could not tell the variables {', '.join(names)} apart")

    def single(inner: Any) -> Shape:
        if inner is not Expression:
            return _single_answer(inner)
        if not names:
            raise AuthorError("declare the formula's variables first: `ex.variables(x=between(0))`")
        return ("formula", *names)

    return shape_of(annotation, single)


def shape_of(annotation: Any, single: Callable[[Any], Shape] | None = None) -> Shape:
    """The shape that a return annotation asks for.

    `single` gives the shape of all that is not a collection. The default is for a part's answer.
    """
    origin, args = get_origin(annotation), get_args(annotation)
    if origin not in (list, tuple, set, frozenset, dict) or not args:
        return (single or _single_answer)(annotation)
    inner = [shape_of(arg, single) for arg in args if arg is not ...]
    if origin is list or ... in args:
        return ("list", inner[0])
    if origin in (set, frozenset):
        if "formula" in _kinds_in(inner[0]):
            raise AuthorError("formulas have no order to compare sets by. Ask for a tuple of them")
        return ("set", inner[0])
    return (origin.__name__, *inner)


def _kinds_in(shape: Shape) -> set[str]:
    return {shape[0]}.union(*(_kinds_in(inner) for inner in shape if isinstance(inner, tuple)))


def _single_answer(annotation: Any) -> Shape:
    if getattr(annotation, "__name__", None) in ("bool", "bool_"):  # Python's or NumPy's
        return ("choice", "True", "False")
    for base, kind in ((numbers.Integral, "count"), (numbers.Real, "number"), (str, "word")):
        if isinstance(annotation, type) and issubclass(annotation, base):
            return (kind,)
    options = get_args(annotation)
    if get_origin(annotation) is Literal and all(isinstance(option, str) for option in options):
        return ("choice", *options)
    raise AuthorError(
        f"a part cannot return {annotation}. Annotate it with Fraction, float, int, bool, str, "
        'Expression or Literal["a", "b"], or with a tuple, list, set or dict of those. '
        "An np.ndarray, pd.Series or pd.DataFrame needs a part of its own"
    )
