"""What a student is told of a failed check in a question that has hidden files.

The call, its result, the expected result and the student's own error can each quote those files.
So the mark is made anew, and keeps no words but those that the question's file gave it.
"""

import builtins
import traceback

from grader.authoring.checks import Unmet, expect
from grader.authoring.source import TEXT
from grader.judge.results import Mark, Verdict, marked
from grader.sandbox.outcomes import Failure

WITHHELD = "This check uses hidden data, so the call is not shown."
WHAT_HAPPENED: dict[Verdict, str] = {
    "error": "Your code raised an error, or gave no result. Try it on the data that you have.",
    "timeout": "Your code ran out of time.",
}
FALLS_SHORT = "Your result is not what the task asks for."


def withheld(mark: Mark, error: Unmet | Failure | None = None) -> Mark:
    """`mark` without all that could show hidden data. `error` is what ended the check."""
    known = _raised(error) if isinstance(error, Failure) else _authors_words(error)
    what = known or WHAT_HAPPENED.get(mark["verdict"], FALLS_SHORT)
    safe = marked(mark["verdict"], mark["max_score"], f"{what}\n{WITHHELD}")
    if "mistake" in mark:
        safe["mistake"] = mark["mistake"]
    return safe


def _raised(failure: Failure) -> str:
    """Only Python's own exceptions are named: a student's class could be named after the data."""
    if failure.kind != "error" or not isinstance(getattr(builtins, failure.name, None), type):
        return ""
    return f"Your code raised {failure.name}. Try it on the data that you have."


def _authors_words(error: Unmet | None) -> str:
    """The message of an `expect` in a question's file. Our comparisons quote what was expected."""
    if error is None:
        return ""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    match frames:
        case [*_, caller, last] if last.f_code is expect.__code__ and TEXT in caller.f_globals:
            return error.message
    return ""
