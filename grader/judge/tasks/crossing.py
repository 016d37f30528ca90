"""Refuse arguments that cannot reach a student's function."""

from collections.abc import Sequence
from contextlib import suppress
from json import JSONDecoder
from numbers import Number
from typing import Any, get_origin

from grader.authoring.annotations import annotations_of
from grader.authoring.checks import AuthorError
from grader.authoring.task import Task
from grader.sandbox.wire import LIMITS, decode, encode
from grader.student.plain import library_of

OPAQUE = '{"opaque":'  # how the wire writes a value that it cannot carry
DATA = "numbers, strings, lists, tuples, sets, dicts, arrays, Series and DataFrames"
LOOSE = ("builtins", "typing", "types", "grader")  # a list may stand for a tuple, and so on


def refuse_uncrossable(name: str, args: Sequence[Any], encoded: str | None) -> None:
    """`encoded` is the arguments as they would be sent, or None if a function is among them."""
    if encoded is None:
        for arg in args:
            if not callable(arg):
                refuse_uncrossable(name, [arg], encode([arg], arrays=True))
    elif encoded.startswith(OPAQUE):
        raise AuthorError(
            f"the arguments for `{name}` are over the limit of {LIMITS}. "
            "Make them smaller, or put the data in a file",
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


def refuse_unmet_annotations(task: Task, args: Sequence[Any]) -> None:
    """The stub would promise students a library's class, and they would get something else."""
    annotations = annotations_of(task.model)
    for name, arg in zip(task.arguments, args, strict=False):
        kind = get_origin(annotations.get(name)) or annotations.get(name)
        if callable(arg) or not isinstance(kind, type) or library_of(kind) in LOOSE:
            continue
        with suppress(TypeError):  # a protocol or a typed dict has no instances of its own
            if not issubclass(kind, Number) and not _arrives_as(arg, kind):
                raise AuthorError(
                    f"`{name}` is annotated `{kind.__name__}`, which cannot be sent to a student's "
                    f"code. Annotate it as what it holds: {DATA}",
                    defines=task.name,
                )


def _arrives_as(arg: Any, kind: type) -> bool:
    [received] = decode(encode([arg], arrays=True), arrays=True)
    return isinstance(received, kind)
