"""Refuse arguments that cannot reach a student's function."""

from collections.abc import Sequence
from json import JSONDecoder
from typing import Any

from grader.authoring.checks import AuthorError
from grader.sandbox.limits import MB
from grader.sandbox.wire import MAX_BYTES, encode

OPAQUE = '{"opaque":'  # how the wire writes a value that it cannot carry
DATA = "numbers, strings, lists, tuples, sets, dicts, arrays, Series and DataFrames"


def refuse_uncrossable(name: str, args: Sequence[Any], encoded: str | None) -> None:
    """`encoded` is the arguments as they would be sent, or None if a function is among them."""
    if encoded is None:
        for arg in args:
            if not callable(arg):
                refuse_uncrossable(name, [arg], encode([arg]))
    elif encoded.startswith(OPAQUE):
        raise AuthorError(
            f"the arguments for `{name}` are over the limit of {MAX_BYTES / MB:.0f} MB for one "
            "call. Make them smaller, or put the data in a file",
            near="cases=",
        )
    elif OPAQUE in encoded:
        start = encoded.index(OPAQUE) + len(OPAQUE)
        value, _ = JSONDecoder().raw_decode(encoded, start)
        raise AuthorError(
            f"an argument for `{name}` holds {value}, which cannot be sent to a student's code. "
            f"Cases are made of {DATA}",
            near="cases=",
        )
