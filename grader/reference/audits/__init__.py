"""Find flaws in an experiment's design from what its code does, whatever the code looks like.

An audit returns the first flaw that it finds, or None. Its docstring is the rule that students
read, and its parameter names say which function, case or answer it needs.
"""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

Rows = frozenset[int]


class Flaw(NamedTuple):
    name: str | None  # None for a slip in the format, which is no misconception
    message: str


@lru_cache(maxsize=64)  # every call of a fake is checked against the rows of its case
def _all_rows(n: int) -> Rows:
    return Rows(range(n))


def _lists_rows(value: Collection[Any], n: int) -> bool:
    return set(map(type, value)) <= {int, float} and _all_rows(n).issuperset(value)


def misfit(name: str, value: Any, n: int, *, repeats: bool = False) -> str:
    """Why `value`, which students know as `name`, does not list some of `n` rows, or nothing."""
    if not isinstance(value, list | tuple | frozenset):
        return f"{name} must be a list or an array of row indices, not {value!r:.40}."
    if not value:
        return f"{name} is empty. It needs at least one row."
    if _lists_rows(value, n) and (repeats or len(set(value)) == len(value)):
        return ""
    flags = all(x in (0, 1) for x in value) and len(value) == n
    if flags or any(isinstance(x, bool) for x in value):
        return f"{name} is a mask. Give row indices: `np.flatnonzero(mask)` makes them."
    for item in value:
        if not _lists_rows([item], n):
            return f"{name} holds {item!r:.40}, which is not a row index from 0 to {n - 1}."
    [(row, _)] = Counter(value).most_common(1)
    return f"{name} lists row {row} more than once."
