"""Notice that a call changes its arguments, which only the side that makes the call can see."""

from collections.abc import Callable, Sequence
from typing import Any

from grader.sandbox.wire import encode

KEEP = "__keep_arguments__"  # put before a call's arguments, it demands that they stay as they are


class ArgumentChanged(Exception):
    """The call has changed a list, an array or a table that it was given."""


def called(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    """`function(*args)`, where `args` may start with `KEEP`."""
    if not (args and type(args[0]) is str and args[0] == KEEP):
        return function(*args)
    args = args[1:]
    before = encode(args, arrays=True)
    result = function(*args)
    if encode(args, arrays=True) != before:
        raise ArgumentChanged("the call changes an argument that it was given. Work on a copy.")
    return result
