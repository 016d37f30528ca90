"""What a function of the judge's is given, and gives, when student code calls it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from grader.sandbox.wire import encode
from grader.student.plain import plain


class ArrayCallback:
    """The base of functions that take and give arrays. Any other sees only plain data."""


def encoded_answer(
    function: Callable[..., Any], args: Sequence[Any], options: Mapping[str, Any]
) -> str:
    if isinstance(function, ArrayCallback):
        return encode(function(*args, **options), arrays=True)
    return encode(function(*map(plain, args), **{name: plain(x) for name, x in options.items()}))
