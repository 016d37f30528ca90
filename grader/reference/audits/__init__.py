"""Find flaws in an experiment's design from what its code does, whatever the code looks like.

An audit returns the first flaw that it finds, or None. Its docstring is the rule that students
read, and its parameter names say which function, case or answer it needs.
"""

from collections import Counter
from typing import Any, NamedTuple

Rows = frozenset[int]


class Flaw(NamedTuple):
    name: str | None  # None for a slip in the format, which is no misconception
    message: str


def rows_of(value: Any, n: int, *, repeats: bool = False) -> Rows | None:
    """The rows that `value` lists, if they are indices into `n` rows, distinct unless `repeats`."""
    if not isinstance(value, list | tuple | frozenset) or not set(map(type, value)) <= {int, float}:
        return None
    rows = frozenset(range(n)).intersection(value)
    listed = set(value) if repeats else value
    return frozenset(map(int, rows)) if len(rows) == len(listed) else None


def misfit(name: str, value: Any, n: int, *, repeats: bool = False) -> str:
    """Why `value`, which students know as `name`, does not list some of `n` rows, or nothing."""
    if rows_of(value, n, repeats=repeats):
        return ""
    if not isinstance(value, list | tuple | frozenset):
        return f"{name} must be a list or an array of row indices, not {value!r:.40}."
    if not value:
        return f"{name} is empty. It needs at least one row."
    flags = all(x in (0, 1) for x in value) and len(value) == n
    if flags or any(isinstance(x, bool) for x in value):
        return f"{name} is a mask. Give row indices: `np.flatnonzero(mask)` makes them."
    for item in value:
        if not rows_of([item], n):
            return f"{name} holds {item!r:.40}, which is not a row index from 0 to {n - 1}."
    [(row, _)] = Counter(value).most_common(1)
    return f"{name} lists row {row} more than once."
