"""The self-check: can each answer be read, and do the functions pass the public examples?"""

import copy
import io
import os
import random
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from grader.student.answers import Shape, Unreadable, is_blank, read, show
from grader.student.nearness import near
from grader.student.plain import plain
from grader.student.quoting import brief

LAW_RUNS = 30
PASTEABLE = 1500  # characters in an argument that is shown whole
BLANK = "not answered yet"

Finding = tuple[str, bool, str]  # the name, whether all is well, what to tell the student


def make_self_check(questions: dict[str, Any], names: dict[str, Any]) -> Callable[..., None]:
    """Build `self_check` for a notebook whose variables are `names`."""
    said: dict[str, str] = {}  # what each name's own self-check last said

    def findings(question: str) -> Iterator[Finding]:
        for name, shape in questions[question]["parts"].items():
            yield name, *_check_value(shape, plain(names.get(name, ...)))
        for name, public in questions[question]["functions"].items():
            yield name, *_check_function(name, names.get(name), vars(self_check), **public)

    def self_check(question: str | None = None) -> None:
        """Say how one question's answers are read or, with no argument, how all are."""
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            raise RuntimeError("This cell gives no marks. Grade with `grader autograde`.")
        if question is None:
            report_all()
        elif question not in questions:
            print(f"There is no question {question!r}. Try one of: {', '.join(questions)}.")
        else:
            for name, well, text in findings(question):
                said[name] = text
                # No tick: students would take it for "right". `nbgrader validate` reports stderr.
                mark, stream = ("•", sys.stdout) if well else ("✗", sys.stderr)
                print(f"{mark} {name}: {text}", file=stream, flush=True)

    def report_all() -> None:
        with _silence():
            found = [list(findings(question)) for question in questions]
        for name, well, text in (finding for some in found for finding in some):
            if well:
                print(f"• {name}: {text}")
            if said.get(name, text) not in (text, BLANK):
                print(f"! {name} has changed since its own self-check, which said: {said[name]}")
        left = [[name for name, well, _ in some if not well] for some in found]
        for number, undone in enumerate(left, 1):
            if undone:
                line = f"Still to do in question {number}: {', '.join(undone)}"
                print(textwrap.fill(line, 88, subsequent_indent="    "))
        if not any(left):
            print("Every answer can be read. That does not say that it is right.")
        for number, public in enumerate(questions.values(), 1):
            if public["written"]:
                print(f"Check for yourself that question {number} has its written answer.")

    def answer(name: str) -> Any:
        """The variable `name` as it is read for marking, or None if it is blank or unreadable."""
        [shape] = [q["parts"][name] for q in questions.values() if name in q["parts"]]
        value = plain(names.get(name, ...))
        return read(shape, value) if _check_value(shape, value)[0] else None

    vars(self_check)["answer"] = answer
    return self_check


@contextmanager
def _silence() -> Iterator[None]:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


def _check_value(shape: Shape, value: Any) -> tuple[bool, str]:
    if is_blank(value):
        return False, BLANK
    try:
        return True, f"read as {show(read(shape, value))}"
    except Unreadable as error:
        return False, f"cannot be read. {error}"


def _check_function(
    name: str,
    function: Any,
    kept: dict[str, Any],
    examples: list[tuple[list[Any], Any]],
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
            for args, wanted in examples:
                if not near(call(*args), wanted):
                    return failure(f" returned {brief(returned)}, not {wanted!r}.")
        with _silence():  # one `print` in the function would fill the screen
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
