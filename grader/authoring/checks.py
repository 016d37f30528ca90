"""What a check is written with."""

import ast
import inspect
import linecache
import textwrap
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any

from grader.sandbox.outcomes import Refusal

Submitted = Callable[..., Any]
"""The student's function. It takes plain data and callables, by position."""

TEXT = "__source__"  # the global that holds a question's code, as its file may have changed since
MAX_ASSERTION = 600  # characters


class AuthorError(Exception):
    """A fault in a question.

    Two hints help to find its line where no traceback shows it: `near` is some text on that line,
    and `defines` is a name that the line gives, with `def` or in quotes.
    """

    def __init__(self, message: str, *, near: str = "", defines: str = "") -> None:
        super().__init__(message)
        self.clues = (
            [
                f"def {defines}(",
                f"class {defines}:",
                f"class {defines}(",
                f'"{defines}"',
                f"'{defines}'",
            ]
            if defines
            else [near]
        )


class Unmet(Refusal):
    """The student's work fell short of an `expect`."""

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.message, self.mistake = message, mistake


def expect(condition: object, message: str, *, mistake: str | None = None) -> None:
    """Fail the student's work with `message` unless `condition` holds.

    `mistake` gives the failure a name, under which the class report counts it.
    """
    if not condition:
        raise Unmet(message, mistake)


def unmet_assertion(error: AssertionError) -> Unmet:
    """A failed `assert`, or a call of `np.testing` or `pd.testing`, in words for a student."""
    said = " ".join(str(error).split()) or _asserted(error)
    return Unmet(textwrap.shorten(said, MAX_ASSERTION, placeholder="…"))


def _asserted(error: AssertionError) -> str:
    """What an `assert` with no message demands."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    text = frame.f_globals.get(TEXT) or "".join(linecache.getlines(frame.f_code.co_filename))
    demands = [x.test for x in _asserts(text) if x.lineno <= line <= (x.end_lineno or 0)]
    return f"`{ast.unparse(demands[0])}` should hold." if demands else "that is not right."


@cache
def _asserts(text: str) -> list[ast.Assert]:
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assert)]


def audited(audit: Callable[..., tuple[str | None, str] | None]) -> Callable[..., None]:
    """Make a check or a rule of a function that returns a flaw, `(mistake, message)`, or None."""

    @wraps(audit)
    def check(*args: Any) -> None:
        if flaw := audit(*args):
            mistake, message = flaw
            raise Unmet(message, mistake)

    return check


@dataclass(frozen=True)
class Call:
    """One call that student code made: arguments by parameter name, and what it got back."""

    args: dict[str, Any]
    result: Any


class Logged:
    """A function to pass to student code. It runs in the judge, which keeps `calls`.

    A failed `expect` inside it, or a call that does not fit its signature, reaches the student's
    code as a ValueError and is not logged.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.calls: list[Call] = []
        self._is_positional = all(
            x.kind is x.POSITIONAL_OR_KEYWORD for x in self.signature.parameters.values()
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        named = self._named(args, kwargs)
        try:
            result = self.function(*args, **kwargs)
        except AssertionError as error:
            raise unmet_assertion(error) from None
        self.calls.append(Call(named, result))
        return result

    def _named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        names = self.signature.parameters
        if self._is_positional and len(args) == len(names) and not kwargs:
            return dict(zip(names, args, strict=True))  # `bind` may cost as much as the function
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise Unmet(f"{self!r}({', '.join(names)}): {error}") from None
        bound.apply_defaults()
        return bound.arguments

    def __repr__(self) -> str:
        return self.function.__name__


def parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    """The parameter names of `function`, which declare what it depends on."""
    return tuple(inspect.signature(function).parameters)


def docstring(function: Callable[..., Any]) -> str:
    """The text that students read for `function`."""
    if not function.__doc__:
        raise AuthorError(f"`{function.__name__}` needs a docstring: students read it")
    return inspect.cleandoc(function.__doc__)


def positive(points: float) -> float:
    if not isinstance(points, int | float) or not 0 < points < 10_000:
        raise AuthorError(f"points must be a positive number, not {points!r}")
    return float(points)
