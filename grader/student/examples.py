"""The self-check of a task: try the student's code on the public examples and laws."""

import copy
import random
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from fractions import Fraction
from math import inf, nan
from typing import Any, TypedDict

from grader.student.nearness import near
from grader.student.plain import array_kind, plain
from grader.student.quoting import brief, imports_for
from grader.student.selfcheck import BLANK, silence

LAW_RUNS = 30
PASTEABLE = 1500  # characters in an argument that is shown whole


class PublicTask(TypedDict):
    """All that a notebook knows of a task. Its code is text, so that only this task runs it."""

    is_class: bool
    examples: list[tuple[str, str]]  # a function's arguments or a class's script, and the result
    laws: list[tuple[str, str]]  # a function's name and code
    arrays: bool  # whether the task is written in arrays and tables
    leniency: dict[str, Any]  # keywords of `near`
    forbid: tuple[str, ...]


class _Failed(Exception):
    """What to tell the student."""


def check_task(
    name: str, task: PublicTask, names: dict[str, Any], kept: dict[str, Any]
) -> tuple[bool, str]:
    """`names` are the notebook's variables.

    `kept` is the attributes of `self_check`, where a pasted call finds our functions.
    """
    answer = names.get(name)
    if answer is None or _is_stub(answer, task):
        return False, BLANK
    if not callable(answer):
        kind = "class" if task["is_class"] else "function"
        return False, f"is {brief(answer, 40)}, not a {kind}. Is the name used for something else?"
    try:
        with _watching_ban(name, task["forbid"], names):
            if task["is_class"]:
                _try_class(name, answer, task)
            else:
                _try_function(name, answer, task, kept)
    except _Failed as failure:
        return False, str(failure)
    if not (task["examples"] or task["laws"]):
        return True, "is defined. It has no public checks, so try it yourself."
    return True, "passes the public checks. Marking tries many more cases."


@contextmanager
def _watching_ban(name: str, forbid: tuple[str, ...], names: dict[str, Any]) -> Iterator[None]:
    """A breach costs every mark, so it is told in place of any other failure."""
    if not forbid:
        yield
        return
    from grader.student.bans import BanWatch

    watch = BanWatch(name, forbid, names)
    try:
        with watch:
            yield
    except _Failed:
        if not watch.breach:
            raise
    if watch.breach:
        raise _Failed(watch.breach)


def _try_function(name: str, function: Any, task: PublicTask, kept: dict[str, Any]) -> None:
    arguments: tuple[Any, ...] = ()
    returned = None

    def call(*args: Any) -> Any:
        nonlocal arguments, returned
        arguments = args
        returned = ...  # not None, so that a call that raises is not asked about `return`
        try:
            result = function(*(x if callable(x) else copy.deepcopy(x) for x in args))
        except (Exception, SystemExit) as error:
            raise failure(f" raised {_describe(error, function)}") from None
        returned = plain(result, arrays=task["arrays"])
        return returned

    def failure(text: str) -> _Failed:
        tried = f"{name}({', '.join(_pasteable(value, kept) for value in arguments)})"
        return _Failed(tried + text + _hint(returned))

    with redirect_stderr(sys.stdout):  # a warning costs no mark, so it must not fail `validate`
        for args, wanted in task["examples"]:
            if difference := _difference(call(*_value(args)), _value(wanted), task):
                raise failure(f" returned {difference}")
    try:
        _try_laws(task, call)
    except _Failed:
        raise
    except AssertionError as error:
        raise failure(f": {error}") from None
    except Exception as error:
        form = f" returned {brief(returned)}, which is not of the form asked for ({error})."
        raise failure(form) from None


def _try_class(name: str, cls: Any, task: PublicTask) -> None:
    from grader.student.scripts import run_script

    for script, wanted in task["examples"]:
        tried = "".join(f"\n    {line}" for line in script.splitlines())
        try:
            with redirect_stderr(sys.stdout):
                result = plain(run_script(script, name, cls), arrays=True)
        except (Exception, SystemExit) as error:
            raise _Failed(f"the example{tried}\nraised {_describe(error, cls)}") from None
        if difference := _difference(result, _value(wanted), task):
            raise _Failed(f"the example{tried}\ngave {difference}{_hint(result)}")
    try:
        _try_laws(task, cls)
    except AssertionError as error:
        raise _Failed(f"fails a public check: {error}") from None
    except (Exception, SystemExit) as error:
        raise _Failed(f"a public check raised {_describe(error, cls)}") from None


def _try_laws(task: PublicTask, answer: Callable[..., Any]) -> None:
    with silence():  # one `print` in the answer would fill the screen
        for law, source in task["laws"]:
            scope: dict[str, Any] = {}
            exec(source, scope)
            for seed in range(LAW_RUNS):
                scope[law](answer, random.Random(seed))


def _value(code: str) -> Any:
    """A value of an example, from its code."""
    scope = {"Fraction": Fraction, "inf": inf, "nan": nan}
    try:
        exec(imports_for(code), scope)
        return eval(code, scope)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise _Failed(f"was not tried, as our example does not run here ({cause}).") from None


def _difference(got: Any, wanted: Any, task: PublicTask) -> str:
    """The result and what is wrong with it, or "" if it is right."""
    if array_kind(wanted):
        from grader.student.mismatches import mismatch

        fault = mismatch(got, wanted, **task["leniency"])
        return f"{brief(got)}.\n    The result {fault}." if fault else ""
    return "" if near(got, wanted, **task["leniency"]) else f"{brief(got)}, not {brief(wanted)}."


def _hint(result: Any) -> str:
    return " Is a `return` missing?" if result is None else ""


def _pasteable(value: Any, kept: dict[str, Any]) -> str:
    """Code for an argument. A function is put in `kept`, as the notebook has no name for it."""
    if not callable(value):
        return brief(value, PASTEABLE)
    name = getattr(value, "__name__", "")
    if not name.isidentifier() or name == "answer":
        name = "function"
    kept[name] = value
    return f"self_check.{name}"


def _describe(error: BaseException, answer: Any) -> str:
    """The error, and the line of the answer's own cell from which it came."""
    functions = vars(answer).values() if isinstance(answer, type) else [answer]
    cells = {x.__code__.co_filename for x in functions if hasattr(x, "__code__")}
    frames = [x for x in traceback.extract_tb(error.__traceback__) if x.filename in cells]
    where = f"\n    line {frames[-1].lineno}: {frames[-1].line}" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _is_stub(answer: Any, task: PublicTask) -> bool:
    if task["is_class"]:
        from grader.student.scripts import is_blank_class

        return is_blank_class(answer)

    def stub() -> None:
        """A docstring, as in the stubs we issue."""
        ...

    code = getattr(answer, "__code__", None)
    return bool(code and code.co_code == stub.__code__.co_code and code.co_consts[-1] is None)
