"""Find flaws in an experiment's design from what its code does, whatever the code looks like.

An audit returns the first flaw that it finds, or None. Its docstring is the rule that students
read, and its parameter names say which function, case or answer it needs.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

Rows = frozenset[int]


class Flaw(NamedTuple):
    name: str | None  # None for a slip in the format, which is no misconception
    message: str


class Call(Protocol):
    """An entry in the log of a function that student code called."""

    @property
    def args(self) -> Mapping[str, Any]: ...

    @property
    def result(self) -> Any: ...


def rows_of(value: Any, n: int, *, repeats: bool = False) -> Rows | None:
    """The rows that `value` lists, if they are indices into `n` rows, distinct unless `repeats`."""
    if not isinstance(value, list | tuple | frozenset) or not set(map(type, value)) <= {int, float}:
        return None
    rows = frozenset(range(n)).intersection(value)
    listed = set(value) if repeats else value
    return frozenset(map(int, rows)) if len(rows) == len(listed) else None


def unusable(train: Any, valid: Any, n: int) -> Flaw | None:
    """Why no model can be fitted on `train` and scored on `valid`."""
    fitted, scored = rows_of(train, n), rows_of(valid, n)
    if not fitted or not scored:
        wanted = f"distinct row indices, 0 to {n - 1}. Neither may be empty, or a mask."
        return Flaw(None, f"train and valid must each list {wanted}")
    if fitted & scored:
        return Flaw("scored_on_training_rows", "a row is in both train and valid.")
    return None
