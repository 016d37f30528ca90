"""The self-check: can each answer be read, and do the functions pass the public examples?"""

import copy
import os
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

from grader.student.answers import Shape, Unreadable, brief, is_blank, near, read, show
from grader.student.plain import plain

LAW_RUNS = 30
BLANK = "not answered yet"

Finding = tuple[str, bool, str]  # the name, whether all is well, what to tell the student


def make_self_check(questions: dict[str, Any], names: dict[str, Any]) -> Callable[..., None]:
    """Build `self_check` for a notebook whose variables are `names`."""

    def findings(question: str) -> Iterator[Finding]:
        for name, shape in questions[question]["parts"].items():
            yield name, *_check_value(shape, plain(names.get(name, ...)))
        for name, public in questions[question]["functions"].items():
            yield name, *_check_function(name, names.get(name), **public)

    def self_check(question: str | None = None) -> None:
        """Say how one question's answers are read or, with no argument, what is left to do."""
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            raise RuntimeError("This cell gives no marks. Grade with `grader autograde`.")
        if question is not None:
            for name, well, text in findings(question):
                mark, stream = ("✓", sys.stdout) if well else ("✗", sys.stderr)
                print(f"{mark} {name}: {text}", file=stream, flush=True)
            return
        left = {q: [name for name, well, _ in findings(q) if not well] for q in questions}
        for q in filter(left.get, left):
            print(f"Still to do in {q}: {', '.join(left[q])}")
        if not any(left.values()):
            print("Every answer can be read. That does not say that it is right.")
        if written := [q for q in questions if questions[q]["written"]]:
            print(f"Check for yourself that the written answers are there: {', '.join(written)}")

    return self_check


def _check_value(shape: Shape, value: Any) -> tuple[bool, str]:
    if is_blank(value):
        return False, BLANK
    try:
        return True, f"read as {show(read(shape, value))}"
    except Unreadable as error:
        return False, f"cannot be read. {error}"


def _check_function(
    name: str, function: Any, examples: list[tuple[list[Any], Any]], laws: list[tuple[str, str]]
) -> tuple[bool, str]:
    if not callable(function) or _is_stub(function):
        return False, BLANK
    last = [name]

    def call(*args: Any) -> Any:
        last[0] = f"{name}({', '.join(brief(arg, 400) for arg in args)})"
        return plain(function(*(x if callable(x) else copy.deepcopy(x) for x in args)))

    try:
        for args, wanted in examples:
            if not near(got := call(*args), wanted):
                hint = " Is a `return` missing?" if got is None else ""
                return False, f"{last[0]} returned {brief(got)}, not {wanted!r}.{hint}"
        for law, source in laws:
            scope: dict[str, Any] = {}
            exec(source, scope)
            for seed in range(LAW_RUNS):
                scope[law](call, random.Random(seed))
    except AssertionError as error:
        return False, f"{last[0]}: {error}"
    except Exception as error:
        return False, f"trying {last[0]} raised {type(error).__name__}: {error}"
    return True, "passes the public checks. Marking tries many more cases."


def _is_stub(function: Any) -> bool:
    def stub() -> None:
        """A docstring, as in the stubs we issue."""
        ...

    code = getattr(function, "__code__", None)
    return bool(code and code.co_code == stub.__code__.co_code and code.co_consts[-1] is None)
