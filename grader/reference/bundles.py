"""Exclusive feature bundling, on columns of bin numbers in which 0 is the usual value."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

Column = Sequence[int]


def conflicts(one: Column, other: Column) -> int:
    """The number of rows in which neither is 0."""
    return sum(bool(a and b) for a, b in zip(one, other, strict=True))


def bundle(columns: Mapping[str, Column]) -> list[list[str]]:
    """Put each feature in turn into the first bundle with which it has no conflict."""
    bundles: list[list[str]] = []
    for name, column in columns.items():
        for members in bundles:
            if not any(conflicts(column, columns[member]) for member in members):
                members.append(name)
                break
        else:
            bundles.append([name])
    return bundles


def offsets(columns: Sequence[Column]) -> list[int]:
    """For each column, the number of non-zero bins that those before it take up."""
    return list(accumulate(map(max, columns), initial=0))[:-1]


def merge(columns: Sequence[Column], offsets: Sequence[int]) -> list[int]:
    """One column in which each row has its non-zero bin, moved up by that column's offset."""
    return [
        max((x + offset for x, offset in zip(row, offsets, strict=True) if x), default=0)
        for row in zip(*columns, strict=True)
    ]
