"""Give values the form that a function's annotations ask for: arrays and tables, or plain data."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from types import NoneType, SimpleNamespace, UnionType
from typing import TYPE_CHECKING, Any, Union, get_args, get_origin, get_type_hints

from grader.authoring.checks import AuthorError, Logged, Unmet
from grader.sandbox.callbacks import ArrayCallback
from grader.sandbox.wire import LIMITS, decode, encode
from grader.student.nearness import near
from grader.student.plain import ARRAYS, SCALARS, TIMES, array_kind, converted, library_of, plain
from grader.student.quoting import brief

if TYPE_CHECKING:
    from grader.authoring.task import Task

Function = Callable[..., Any]

SAME = 1e-15  # the share by which a fraction moves when it becomes a float
USUAL_DTYPES = {  # for NumPy's abstract types
    **dict.fromkeys(("integer", "signedinteger"), "int64"),
    **dict.fromkeys(("floating", "inexact", "number"), "float64"),
    "unsignedinteger": "uint64",
    "complexfloating": "complex128",
}


def kind_asked(annotation: Any) -> str | None:
    """Which of `ARRAYS` or `TIMES` an annotation names."""
    kind = get_origin(annotation) or annotation
    if library_of(kind) not in ("numpy", "pandas", "datetime"):
        return None
    name = getattr(kind, "__name__", "").replace("NDArray", "ndarray")
    return name if name in ARRAYS or name in TIMES else None


def asks_for_arrays(annotation: Any) -> bool:
    """Whether an array, a table or a date is named anywhere in `annotation`."""
    inner = annotation if isinstance(annotation, list) else get_args(annotation)
    return kind_asked(annotation) is not None or any(map(asks_for_arrays, inner))


def spelt(annotation: Any) -> str:
    """`annotation` as a student would write it, with no alias or dtype."""
    if kind := kind_asked(annotation):
        short = {"numpy": "np", "pandas": "pd"}
        library = library_of(get_origin(annotation) or annotation)
        return f"{short.get(library, library)}.{kind}"
    if isinstance(annotation, list):
        return f"[{', '.join(map(spelt, annotation))}]"
    origin, inner = get_origin(annotation), list(get_args(annotation))
    if origin in (Union, UnionType):
        return " | ".join(map(spelt, inner))
    if inner:
        return spelt(origin) + spelt(inner)
    if annotation in (..., NoneType):
        return "..." if annotation is ... else "None"
    return str(getattr(annotation, "__name__", annotation))


@lru_cache(maxsize=1024)
def annotations_of(function: Function) -> dict[str, Any]:
    """By parameter, and "return". One that names what only a type checker imports is left out."""
    function = inspect.unwrap(function.__init__ if isinstance(function, type) else function)  # type: ignore[misc]
    found: dict[str, Any] = {}
    for name, written in getattr(function, "__annotations__", {}).items():
        with suppress(NameError, AttributeError, TypeError, SyntaxError):
            alone = SimpleNamespace(__annotations__={name: written})
            found |= get_type_hints(alone, getattr(function, "__globals__", {}))
    return found


@lru_cache(maxsize=1024)
def array_parameters(function: Function) -> dict[str, Any]:
    """Those of `annotations_of` that ask for arrays."""
    return {name: x for name, x in annotations_of(function).items() if asks_for_arrays(x)}


def task_has_arrays(task: "Task") -> bool:
    """Whether the solution, or anything else that takes a case, asks for an array."""
    checks = (check.computation for check in task.checks)
    computations = (*checks, *task.experiments.values(), *task.requirements)
    functions = (*functions_of(task.model), *(x.function for x in computations))
    return any(map(array_parameters, functions))


def functions_of(model: Function) -> list[Function]:
    """The solution and, if it is a class, its methods."""
    methods = inspect.getmembers(model, inspect.isfunction) if isinstance(model, type) else ()
    return [model, *(method for _, method in methods)]


def as_annotated(function: Function, args: Sequence[Any]) -> tuple[Any, ...]:
    """`args` as `function` asks for them. It may be a class, or a method without its `self`."""
    asked = array_parameters(function)
    if not asked:
        return tuple(map(without_arrays, args))
    names = [x for x in inspect.signature(function).parameters if x != "self"] or [""]
    names += names[-1:] * len(args)  # `*rest` takes all that are left
    return tuple(
        _Callback(x, asked.get(name)) if callable(x) else argument(asked.get(name), x, name)
        for name, x in zip(names, args, strict=False)
    )


def keywords_as_annotated(function: Function, kwargs: Mapping[str, Any]) -> dict[str, Any]:
    asked = array_parameters(function)
    return {name: argument(asked.get(name), value, name) for name, value in kwargs.items()}


def as_callback(function: Function) -> Function:
    """A solution that student code can call in place of its own function."""
    has_arrays = inspect.isfunction(function) and array_parameters(function)
    return _Callback(function, None) if has_arrays else function


class _Callback(ArrayCallback):
    """A function for student code to call, in a task that has arrays.

    Its own annotations, or else `Callable[[...], ...]`, say what it gets and gives. Where neither
    does, arrays stay arrays.
    """

    def __init__(self, function: Function, annotation: Any) -> None:
        self._function = function
        self._annotated = function.function if isinstance(function, Logged) else function
        taken, self._returned = get_args(annotation) or (..., Any)
        self._taken = taken if isinstance(taken, list) else []

    def __call__(self, *args: Any, **options: Any) -> Any:
        own = annotations_of(self._annotated) if inspect.isfunction(self._annotated) else {}
        names = inspect.signature(self._annotated).parameters if own else ()
        asked = dict(enumerate(self._taken)) | {n: own[x] for n, x in enumerate(names) if x in own}
        try:
            given = [_if_annotated(asked.get(n, Any), x) for n, x in enumerate(args)]
            options = {name: _if_annotated(own.get(name, Any), x) for name, x in options.items()}
        except ValueError as error:
            raise Unmet(f"{self!r} cannot take these arguments: {error}") from None
        returned = own.get("return", Any) if self._returned is Any else self._returned
        return _if_annotated(returned, self._function(*given, **options))

    def __repr__(self) -> str:
        return str(getattr(self._annotated, "__name__", "the function"))


def _if_annotated(annotation: Any, value: Any) -> Any:
    return value if annotation is Any else _shaped(annotation, value)


def example_of(task: "Task", args: Sequence[Any]) -> tuple[list[Any], Any]:
    """A public call as a student's function gets it, and what the solution returns."""
    call = encoded_call(as_annotated(task.model, args))
    result = task.model(*decode(call, arrays=True))
    if wanted := array_parameters(task.model).get("return"):
        result = argument(wanted, result, "return")
    return decode(call, arrays=True), decode(encode(result, arrays=True), arrays=bool(wanted))


def encoded_call(args: Sequence[Any]) -> str:
    """Arguments that `as_annotated` has been through, for the wire."""
    call = encode(list(args), arrays=True)
    if not call.startswith("["):
        raise AuthorError(f"the arguments are over the limit of {LIMITS}", near="cases=")
    return call


def argument(annotation: Any, value: Any, name: str) -> Any:
    """`value` for the parameter `name`. It holds arrays exactly where `annotation` does."""
    try:
        return _shaped(annotation, value)
    except ValueError as error:
        message = f"`{name}` cannot be {brief(value, 80)}, given its annotation: {error}"
        raise AuthorError(message, near=f"{name}:") from None


def _shaped(annotation: Any, value: Any) -> Any:
    if callable(value) or value is None:
        return value
    if not asks_for_arrays(annotation):
        return without_arrays(value)
    kind, inner = get_origin(annotation), get_args(annotation)
    if kind in (Union, UnionType):
        return _shaped(option_for(inner, value), value)
    if asked := kind_asked(annotation):
        return value if asked in TIMES else with_dtype(annotation, converted(asked, value))
    if isinstance(value, dict) and len(inner) == 2:
        return {key: _shaped(inner[1], item) for key, item in value.items()}
    if isinstance(value, list | tuple) or array_kind(value) == "ndarray":
        each = inner if kind is tuple and ... not in inner else inner[:1] * len(value)
        items = [_shaped(*pair) for pair in zip(each, value, strict=True)]
        return tuple(items) if kind is tuple else items
    return value


def option_for(options: Sequence[Any], value: Any) -> Any:
    """The member of a union that `value` is, or else the array that it can be made into."""
    for option in options:
        kind = get_origin(option) or option
        if array_kind(value) and kind_asked(option) == array_kind(value):
            return option
        if kind in (list, tuple, dict, Sequence, Mapping) and isinstance(value, kind):
            return option
    if array_kind(value) or isinstance(value, list | tuple | dict):
        return next(filter(asks_for_arrays, options))
    return next((x for x in options if kind_asked(x) in TIMES), None)


def dtype_asked(annotation: Any) -> type | None:
    """The type of the cells that `NDArray[...]` names."""
    if kind_asked(annotation) != "ndarray" or not get_args(annotation):
        return None
    last = get_args(annotation)[-1]
    [named] = get_args(last) if getattr(last, "__name__", "") == "dtype" else [last]
    named = get_origin(named) or named
    return named if library_of(named) in ("numpy", "builtins") and isinstance(named, type) else None


def with_dtype(annotation: Any, array: Any) -> Any:
    """`array` in the dtype that `annotation` names. Raises ValueError if that changes a value."""
    named = dtype_asked(annotation)
    if named is None:
        return array
    import numpy as np

    if np.issubdtype(array.dtype, named):
        return array
    dtype = np.dtype(USUAL_DTYPES.get(named.__name__, named))
    with suppress(TypeError, OverflowError), warnings.catch_warnings(action="ignore"):
        cast = array.astype(dtype)
        is_rounded = dtype.kind in "fc" and array.dtype.kind in "biuf"
        if is_rounded or dtype.kind == "M" or near(cast, array, 0, SAME):
            return cast
    raise ValueError(f"its values are not all {named.__name__}")


def without_arrays(value: Any) -> Any:
    """Most values hold no array, and are not copied."""
    return plain(value) if _holds_arrays(value) else value


def _holds_arrays(value: Any) -> bool:
    kind = type(value)
    if kind in (list, tuple, dict):
        items = value.values() if kind is dict else value
        return not set(map(type, items)) <= SCALARS and any(map(_holds_arrays, items))
    return library_of(kind) in ("numpy", "pandas", "datetime") and not callable(value)
