"""Self-checks, which go into the notebook. They test the form of an answer and never its design."""

import random
from collections.abc import Callable
from numbers import Real
from typing import Any

Function = Callable[..., Any]


def check_indices(rows: Any, n: int) -> None:
    listed = list(rows)
    masked = any(str(x) in ("True", "False") for x in listed)
    assert not masked, "give row indices, not a mask. `np.flatnonzero(mask)` makes them."
    fits = listed and all(x in range(n) for x in listed)
    assert fits, f"each list of rows must hold one or more indices, from 0 to {n - 1}."


def one_code_a_row(target_encode: Function, rng: random.Random) -> None:
    labels = rng.sample([0, 1] * 35, 70)
    codes = target_encode(["ab"[label] for label in labels], labels, list(range(5, 65)))
    flat = isinstance(codes, list | tuple) and all(isinstance(x, Real) for x in codes)
    assert flat and len(codes) == 70, "return a flat list with a number for each of the 70 rows."
    zeros, ones = (sum(codes[i] for i in range(70) if labels[i] == label) for label in (0, 1))
    assert ones > zeros, "'b' is always class 1 and 'a' never, so 'b' needs the higher codes."


def k_pairs(make_folds: Function, rng: random.Random) -> None:
    rows = rng.sample(range(12), 12)
    for groups, times in (None, None), ([i // 2 for i in rows], None), (None, rows):
        folds = make_folds(12, 3, groups, times) or ()
        assert [len(fold) for fold in folds] == [2, 2, 2], "return 3 pairs (train, valid)."
        for train, valid in folds:
            check_indices(train, 12)
            check_indices(valid, 12)


def scores_come_back(tune: Function, rng: random.Random) -> None:
    seen: dict[tuple[Any, ...], float] = {}

    def score(setting: Any, train: Any, valid: Any) -> float:
        return seen.setdefault((setting, tuple(train), tuple(valid)), rng.random())

    got = tune(score, [5, 7, 9, 11], 30)
    for rows in {rows for call in seen for rows in call[1:]}:
        check_indices(rows, 30)
    assert {call[0] for call in seen} == {5, 7, 9, 11}, "score each of `settings`, and no other."
    scores = got if isinstance(got, list | tuple) else [got]
    given = scores and all(x in seen.values() for x in scores)
    assert given, "return a list of scores as `score` gave them: no mean, no rounding."


def a_result_within_budget(compare: Function, rng: random.Random) -> None:
    grids = {family: [3, 5, 2, 4, 7, 10] for family in ("tree", "forest", "boosting", "svm")}
    results, listed = [], set[tuple[Any, ...]]()

    def evaluate(
        family: Any, setting: Any, inputs: Any, train: Any, valid: Any, stop: Any = None
    ) -> float:
        listed.update((tuple(train), tuple(valid)))
        results.append((family, setting, score := rng.random()))
        return score

    customers, times = rng.sample([i % 12 for i in range(40)], 40), rng.sample(range(40), 40)
    question, budget = rng.choice(["new", "future"]), rng.choice([25, 40])
    got = compare(evaluate, question, customers, times, grids, budget)
    for rows in listed:
        check_indices(rows, 40)
    assert len(results) <= budget, f"that took {len(results)} fits, on a budget of {budget}."
    for family, grid in grids.items():
        tried = {setting for name, setting, _ in results if name == family}
        assert len(tried) > 1 and tried <= set(grid), f"try two or more of grids[{family!r}]."
    given = isinstance(got, list | tuple) and tuple(got) in results
    assert given, "return (family, setting, score), with the score as `evaluate` gave it."
