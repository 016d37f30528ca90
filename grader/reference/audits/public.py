"""Self-checks of an encoder and a splitter. They test an answer's form, and never its design."""

import random
from collections.abc import Callable
from math import isfinite
from numbers import Real
from typing import Any

Function = Callable[..., Any]


def check_indices(rows: Any, n: int) -> None:
    listed = list(rows)
    masked = any(str(x) in ("True", "False") for x in listed)
    assert not masked, "give row indices, not a mask. `np.flatnonzero(mask)` makes them."
    assert listed, "a list of rows is empty. Each needs at least one row."
    for row in listed:
        assert row in range(n), f"{row!r} is not a row index from 0 to {n - 1}."


def one_code_a_row(target_encode: Function, rng: random.Random) -> None:
    labels = rng.sample([0, 1] * 35, 70)
    codes = target_encode(["ab"[label] for label in labels], labels, list(range(5, 65)))
    flat = isinstance(codes, list | tuple) and all(isinstance(x, Real) for x in codes)
    assert flat, "return a flat list of numbers."
    assert len(codes) == 70, f"{len(codes)} codes came back. Return one for each of the 70 rows."
    for row, code in enumerate(codes):
        assert isfinite(code), f"the code of row {row} is {code}. It must be a finite number."
    zeros, ones = (sum(codes[i] for i in range(70) if labels[i] == label) for label in (0, 1))
    assert ones > zeros, "'b' is always class 1 and 'a' never, so 'b' needs the higher codes."


def k_pairs(make_folds: Function, rng: random.Random) -> None:
    rows = rng.sample(range(12), 12)
    for groups, times in (None, None), ([i // 2 for i in rows], None), (None, rows):
        folds = make_folds(12, 3, groups, times) or ()
        assert len(folds) == 3, f"return 3 folds, not {len(folds)}."
        assert all(len(fold) == 2 for fold in folds), "each fold is a pair (train, valid)."
        for train, valid in folds:
            check_indices(train, 12)
            check_indices(valid, 12)
