"""Audits of a splitter, `make_folds(n, k, groups, times)`, by the indices that it returns."""

import random
from collections.abc import Callable, Collection, Iterable, Sequence

from grader.reference.audits import Flaw, unusable

Fold = tuple[Collection[int], Collection[int]]
Splitter = Callable[[int, int, list[int] | None, list[int] | None], Sequence[Fold]]


def independent_rows(make_folds: Splitter, seed: int) -> Flaw | None:
    """Independent rows: each is validated exactly once, and a fold trains on all the others."""
    _, n, k = _sizes(seed)
    folds = make_folds(n, k, None, None)
    return _malformed(folds, n, k) or _no_partition(folds, n)


def grouped_rows(make_folds: Splitter, seed: int) -> Flaw | None:
    """Grouped rows: the same, and no group is on both sides of a fold."""
    rng, n, k = _sizes(seed)
    names = range(rng.randint(k, n // 2))
    groups = rng.sample([*names, *rng.choices(names, k=n - len(names))], n)
    folds = make_folds(n, k, groups, None)
    return _malformed(folds, n, k) or mixed_groups(folds, groups) or _no_partition(folds, n)


def timed_rows(make_folds: Splitter, seed: int) -> Flaw | None:
    """Timed rows: a fold trains only on rows earlier than all that it validates. No row is
    validated twice, and at least a quarter of the rows are validated.
    """
    rng, n, k = _sizes(seed)
    times = [3 * place + rng.randint(1, 2) for place in rng.sample(range(n), n)]
    folds = make_folds(n, k, None, times)
    if flaw := _malformed(folds, n, k) or future_in_training(folds, times):
        return flaw
    validated = [row for _, valid in folds for row in valid]
    if len(set(validated)) < len(validated) or 4 * len(validated) < n:
        return Flaw(None, "validate at least a quarter of the rows, and none of them twice.")
    return None


def mixed_groups(folds: Iterable[Fold], groups: Sequence[int]) -> Flaw | None:
    for train, valid in folds:
        if shared := {groups[i] for i in train} & {groups[i] for i in valid}:
            return Flaw(
                "random_folds_over_groups",
                f"group {min(shared)} is on both sides of a split. The model can recognise it, so "
                "the score says little about new groups. Deal out whole groups, not rows.",
            )
    return None


def future_in_training(folds: Iterable[Fold], times: Sequence[int]) -> Flaw | None:
    for train, valid in folds:
        latest, first = max(times[i] for i in train), min(times[i] for i in valid)
        if latest > first:
            return Flaw(
                "trained_on_the_future",
                f"a model trains on time {latest} and is scored on time {first}, so it learns from "
                "the future. Split by time, and mind that the rows are not sorted by it.",
            )
    return None


def _sizes(seed: int) -> tuple[random.Random, int, int]:
    rng = random.Random(seed)
    k = rng.randint(2, 5)
    return rng, rng.randint(2 * k + 4, 24), k


def _malformed(folds: Sequence[Fold], n: int, k: int) -> Flaw | None:
    if len(folds) != k:
        return Flaw(None, f"there must be {k} folds.")
    return next(filter(None, (unusable(train, valid, n) for train, valid in folds)), None)


def _no_partition(folds: Sequence[Fold], n: int) -> Flaw | None:
    if sorted(row for _, valid in folds for row in valid) != list(range(n)):
        return Flaw(None, "every row must be validated exactly once.")
    if any(len(train) + len(valid) < n for train, valid in folds):
        return Flaw(None, "a fold must train on all the rows that it does not validate.")
    return None
