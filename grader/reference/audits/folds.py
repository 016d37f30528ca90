"""Audits of a splitter, `make_folds(n, k, groups, times)`, by the indices that it returns."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from grader.reference.audits import Flaw, misfit

Fold = tuple[Collection[int], Collection[int]]
Splitter = Callable[[int, int, list[int] | None, list[float] | None], Sequence[Fold]]
Case = dict[str, Any]

# As (n, k). Most leave rows over when cut into k or k + 1 equal parts.
SIZES = [(8, 2), (9, 2), (13, 3), (14, 3), (19, 4), (20, 5), (23, 5), (29, 7), (41, 10), (400, 5)]


def independent_rows(make_folds: Splitter, n: int, k: int) -> Flaw | None:
    """Independent rows: each is validated exactly once, and a fold trains on all the others."""
    folds = make_folds(n, k, None, None)
    return _malformed(folds, n, k) or _no_partition(folds, n)


def grouped_rows(make_folds: Splitter, k: int, groups: list[int]) -> Flaw | None:
    """Grouped rows: no group is in both `train` and `valid` of a fold. Each row is validated
    exactly once, and a fold trains on all the other rows.
    """
    n = len(groups)
    folds = make_folds(n, k, groups, None)
    return _malformed(folds, n, k) or _mixed_groups(folds, groups) or _no_partition(folds, n)


def timed_rows(make_folds: Splitter, k: int, times: list[float]) -> Flaw | None:
    """Timed rows: in each fold, all of `train` is earlier than all of `valid`. No row is validated
    twice, and the folds together validate at least `n // 4` rows.
    """
    n = len(times)
    folds = make_folds(n, k, None, times)
    if flaw := _malformed(folds, n, k) or _future_in_training(folds, times) or _repeated(folds):
        return flaw
    if (validated := sum(len(valid) for _, valid in folds)) < n // 4:
        return Flaw(None, f"the folds validate {validated} of {n} rows, and need {n // 4} or more.")
    return None


def _mixed_groups(folds: Iterable[Fold], groups: Sequence[int]) -> Flaw | None:
    for train, valid in folds:
        if shared := {groups[i] for i in train} & {groups[i] for i in valid}:
            return Flaw(
                "random_folds_over_groups",
                f"group {min(shared)} is on both sides of a split. The model can recognise it, so "
                "the score says little about new groups. Deal out whole groups, not rows.",
            )
    return None


def _future_in_training(folds: Iterable[Fold], times: Sequence[float]) -> Flaw | None:
    for train, valid in folds:
        latest, first = max(train, key=times.__getitem__), min(valid, key=times.__getitem__)
        if times[latest] > times[first]:
            return Flaw(
                "trained_on_the_future",
                f"a model trains on row {latest} (time {times[latest]}) and is scored on row "
                f"{first} (time {times[first]}), so it learns from the future. Split by time, and "
                "mind that the rows are not sorted by it.",
            )
    return None


def independent_cases() -> list[Case]:
    return [{"n": n, "k": k} for n, k in SIZES]


def grouped_cases() -> list[Case]:
    rng = random.Random(0)
    return [{"k": k, "groups": groups} for n, k in SIZES for groups in _groupings(n, k, rng)]


def timed_cases() -> list[Case]:
    rng = random.Random(0)
    cases = [{"k": k, "times": rng.sample(x, n)} for n, k in SIZES for x in _timings(n, rng)]
    return [*cases, *({"k": 3, "times": list(range(10, 130, 9))[::step]} for step in (1, -1))]


def _groupings(n: int, k: int, rng: random.Random) -> Iterator[list[int]]:
    """As few groups as folds, many small groups, and one group that holds most of the rows."""
    for count, first_weight in (k, 1), (n // 2, 1), (k + 1, 10 * k):
        weights = [first_weight, *[1] * (count - 1)]
        names = rng.sample(range(count), count)
        yield rng.sample([*names, *rng.choices(names, weights, k=n - count)], n)


def _timings(n: int, rng: random.Random) -> Iterator[list[float]]:
    """Days, timestamps in bursts with long gaps, and close decimals on both sides of 0."""
    yield [3 * day + rng.randint(1, 2) for day in range(n)]
    gaps = rng.choices([1, 2, 60, 10**7], k=n - 2)
    yield list(accumulate([1_700_000_000, *gaps, 10**9]))
    yield [(place - n // 3) / 10_000 for place in range(n)]


def _malformed(folds: Sequence[Fold], n: int, k: int) -> Flaw | None:
    if len(folds) != k:
        return Flaw(None, f"there must be {k} folds, not {len(folds)}.")
    for place, (train, valid) in enumerate(folds):
        where = f"in fold {place} (counted from 0),"
        if why := misfit("train", train, n) or misfit("valid", valid, n):
            return Flaw(None, f"{where} {why}")
        if shared := set(train) & set(valid):
            why = f"row {min(shared)} is in both train and valid."
            return Flaw("scored_on_training_rows", f"{where} {why}")
    return None


def _repeated(folds: Sequence[Fold]) -> Flaw | None:
    [(row, count)] = Counter(row for _, valid in folds for row in valid).most_common(1)
    if count > 1:
        return Flaw(None, f"row {row} is validated in {count} folds. No row may be in two.")
    return None


def _no_partition(folds: Sequence[Fold], n: int) -> Flaw | None:
    if flaw := _repeated(folds):
        return flaw
    if missed := set(range(n)).difference(*(valid for _, valid in folds)):
        return Flaw(None, f"row {min(missed)} is never validated. Every row must be, once.")
    for place, fold in enumerate(folds):
        if unused := set(range(n)).difference(*fold):
            return Flaw(
                None,
                f"fold {place} (counted from 0) leaves out row {min(unused)}. A fold must train on "
                "all the rows that it does not validate.",
            )
    return None
