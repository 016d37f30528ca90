"""The self-check: can each answer be read, and do the functions pass the public examples?

A notebook carries a module that is imported inside a function only if its questions need it.
"""

import io
import os
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from grader.student.plain import ARRAYS, plain

BLANK = "not answered yet"

Finding = tuple[str, bool, str]  # the name, whether all is well, what to tell the student


def make_self_check(questions: dict[str, Any], names: dict[str, Any]) -> Callable[..., None]:
    """Build `self_check` for a notebook whose variables are `names`."""
    said: dict[str, str] = {}  # what each name's own self-check last said

    def value_of(name: str, shape: tuple[Any, ...]) -> Any:
        return plain(names.get(name, ...), arrays=shape[0] in ARRAYS)

    def findings(question: str) -> Iterator[Finding]:
        for name, shape in questions[question]["parts"].items():
            yield name, *_check_value(shape, value_of(name, shape))
        for name, task in questions[question]["tasks"].items():
            from grader.student.examples import check_task

            yield name, *check_task(name, task, names, vars(self_check))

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
        with silence():
            found = [list(findings(question)) for question in questions]
        for name, well, text in (finding for some in found for finding in some):
            if well:
                print(f"• {name}: {text}")
            elif text != BLANK:
                print(f"✗ {name}: {text}")
            if said.get(name, text) not in (text, BLANK):
                print(f"! {name} has changed since its own self-check, which said: {said[name]}")
        left = [[name for name, well, _ in some if not well] for some in found]
        for number, undone in enumerate(left, 1):
            if undone:
                line = f"Still to do in question {number}: {', '.join(undone)}"
                print(textwrap.fill(line, 88, subsequent_indent="    "))
        if any(found) and not any(left):
            print("Every answer can be read. That does not say that it is right.")
        for number, public in enumerate(questions.values(), 1):
            if count := public["by_hand"]:
                what = "the answer" if count == 1 else f"the {count} answers"
                print(f"Check for yourself that question {number} has {what} that staff mark.")

    def answer(name: str) -> Any:
        """The variable `name` as it is read for marking, or None if it is blank or unreadable."""
        from grader.student.answers import read

        [shape] = [q["parts"][name] for q in questions.values() if name in q["parts"]]
        value = value_of(name, shape)
        if not _check_value(shape, value)[0]:
            return None
        found = read(shape, value)
        return found.value if shape[0] in ARRAYS else found

    vars(self_check)["answer"] = answer
    return self_check


@contextmanager
def silence() -> Iterator[None]:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


def _check_value(shape: tuple[Any, ...], value: Any) -> tuple[bool, str]:
    from grader.student.answers import Unreadable, is_blank, read, show

    if is_blank(value):
        return False, BLANK
    try:
        return True, f"read as {show(read(shape, value))}"
    except Unreadable as error:
        return False, f"cannot be read. {error}"
