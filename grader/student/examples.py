"""The self-check of a task: try the student's code on the public examples and laws."""

import copy
import random
import sys
import traceback
from contextlib import redirect_stderr
from typing import Any

from grader.student.nearness import near
from grader.student.plain import plain
from grader.student.quoting import brief
from grader.student.selfcheck import BLANK, silence

LAW_RUNS = 30
PASTEABLE = 1500  # characters in an argument that is shown whole


def check_function(
    name: str,
    function: Any,
    kept: dict[str, Any],
    examples: list[str],
    laws: list[tuple[str, str]],
) -> tuple[bool, str]:
    """`kept` is the attributes of `self_check`, where a pasted call finds our functions."""
    if function is None or _is_stub(function):
        return False, BLANK
    if not callable(function):
        return (
            False,
            f"is {brief(function, 40)}, not a function. Is the name used for something else?",
        )
    arguments: tuple[Any, ...] = ()
    returned = None

    def call(*args: Any) -> Any:
        nonlocal arguments, returned
        arguments = args
        returned = ...  # not None, so that a call that raises is not asked about `return`
        try:
            returned = plain(function(*(x if callable(x) else copy.deepcopy(x) for x in args)))
        except (Exception, SystemExit) as error:
            raise _Raised(_describe(error, function)) from None
        return returned

    def failure(text: str) -> tuple[bool, str]:
        tried = f"{name}({', '.join(_pasteable(value, kept) for value in arguments)})"
        hint = " Is a `return` missing?" if returned is None else ""
        return False, tried + text + hint

    try:
        with redirect_stderr(sys.stdout):  # a warning costs no mark, so it must not fail `validate`
            for args, wanted in (
                eval(x, {"inf": float("inf"), "nan": float("nan")}) for x in examples
            ):
                if not near(call(*args), wanted):
                    return failure(f" returned {brief(returned)}, not {wanted!r}.")
        with silence():  # one `print` in the function would fill the screen
            for law, source in laws:
                scope: dict[str, Any] = {}
                exec(source, scope)
                for seed in range(LAW_RUNS):
                    scope[law](call, random.Random(seed))
    except _Raised as error:
        return failure(f" raised {error}")
    except AssertionError as error:
        return failure(f": {error}")
    except Exception as error:
        return failure(
            f" returned {brief(returned)}, which is not of the form asked for ({error})."
        )
    if not (examples or laws):
        return True, "is defined. It has no public checks, so try it yourself."
    return True, "passes the public checks. Marking tries many more cases."


class _Raised(Exception):
    """The student's function failed, and not a law that was looking at its result."""


def _pasteable(value: Any, kept: dict[str, Any]) -> str:
    """Code for an argument. A function is put in `kept`, as the notebook has no name for it."""
    if not callable(value):
        return brief(value, PASTEABLE)
    name = getattr(value, "__name__", "")
    if not name.isidentifier() or name == "answer":
        name = "function"
    kept[name] = value
    return f"self_check.{name}"


def _describe(error: BaseException, function: Any) -> str:
    """The error, and the line of the function's own cell from which it came."""
    cell = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = [x for x in traceback.extract_tb(error.__traceback__) if x.filename == cell]
    where = f"\n    line {frames[-1].lineno}: {frames[-1].line}" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _is_stub(function: Any) -> bool:
    def stub() -> None:
        """A docstring, as in the stubs we issue."""
        ...

    code = getattr(function, "__code__", None)
    return bool(code and code.co_code == stub.__code__.co_code and code.co_consts[-1] is None)
