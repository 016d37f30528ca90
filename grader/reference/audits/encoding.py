"""Audits of a target encoder, `target_encode(categories, labels, train)`.

Training codes may be random, so no audit compares them one by one between calls. Each looks for a
pattern that a leak gives every time, and that chance all but never gives.
"""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from grader.reference.audits import Flaw

Encoder = Callable[[list[str], list[int], list[int]], Sequence[float]]

SIZE = 29
ONES = (3, 14, 26)  # SIZE is prime, so no fold of a category has the whole category's share
LENGTH = Flaw(None, "There must be one code for each row, training or held out.")
NO_SIGNAL = Flaw(
    "no_signal",
    "A category that is nearly all class 1 must get higher codes than one that is nearly all "
    "class 0, both in the training rows and in the held-out rows. Here it does not.",
)


@dataclass(frozen=True)
class Row:
    category: str
    label: int
    held_out: bool


Codes = list[tuple[Row, float]]


def held_out_labels(target_encode: Encoder, seed: int) -> Flaw | None:
    """Held-out labels change no code, yet the codes follow the training labels."""
    low, high = (_encoded(target_encode, _small_categories(seed, label)) for label in (0, 1))
    if not low or not high:
        return LENGTH
    moves = [(row, after - before) for (row, before), (_, after) in zip(low, high, strict=True)]
    if any(abs(move) > 1e-9 for row, move in moves if row.held_out):
        return Flaw(
            "encoded_on_all_rows",
            "Changing only the held-out labels changed held-out codes. Encoding on all rows "
            "hands the model the labels it is scored on. Use the training rows alone, and give "
            "held-out rows no random codes.",
        )
    training = sorted(move for row, move in moves if not row.held_out)
    if training[0] > -1e-9 and training[len(training) // 2] > 1e-9:
        return Flaw(
            "encoded_on_all_rows",
            "The training codes rose with the held-out labels. Every statistic, the overall mean "
            "too, must come from the training rows and not from all rows.",
        )
    return signal_survives(target_encode, seed)


def own_label(target_encode: Encoder, seed: int) -> Flaw | None:
    """Training codes are informative, but do not betray their own row's label."""
    ids, planted = (_encoded(target_encode, rows(seed)) for rows in (_unique_ids, _planted))
    if not ids or not planted:
        return LENGTH
    categories = list(_by_category(planted, held_out=False).values())
    agreement = _label_agreement([[(row, code) for row, code in ids if not row.held_out]])
    spreads = [max(c for _, c in codes) - min(c for _, c in codes) for codes in categories]
    if agreement > 0.9 or (max(spreads) < 1e-9 and not signal_survives(target_encode, seed)):
        return Flaw(
            "own_label_in_code",
            "A training row's own label goes into its code. With unique ids and random labels, "
            "such codes predict the training labels perfectly, and nothing else.",
        )
    if min(agreement, _label_agreement(categories)) < 0.01:
        return Flaw(
            "leave_one_out",
            "Within a category, rows of class 1 always get the lower code. Leaving out just the "
            "row itself subtracts its label from a fixed total, and a tree can read it back.",
        )
    return signal_survives(target_encode, seed)


def signal_survives(target_encode: Encoder, seed: int) -> Flaw | None:
    """A category with far more of class 1 gets higher codes, in training and held-out rows."""
    codes = _encoded(target_encode, _planted(seed))
    if not codes:
        return LENGTH
    rare, _, common = _names(seed)[:3]
    for held_out in (False, True):
        found = _by_category(codes, held_out=held_out)
        higher, lower = ([code for _, code in found[name]] for name in (common, rare))
        if _wins(higher, lower) < 0.7 * len(higher) * len(lower):
            return NO_SIGNAL
    return None


def unseen_categories(target_encode: Encoder, seed: int) -> Flaw | None:
    """A category that no training row has gets a finite code, from the training rows alone."""
    low, high = (
        _encoded(target_encode, [*_small_categories(seed, y), Row("new", y, held_out=True)])
        for y in (0, 1)
    )
    if not low or not high:
        return LENGTH
    pairs = zip(low, high, strict=True)
    moved = {row.category for (row, a), (_, b) in pairs if row.held_out and abs(a - b) > 1e-9}
    if moved == {"new"}:  # if others moved too, `held_out_labels` charges for it
        return Flaw(
            "fallback_from_all_rows",
            "Changing only the held-out labels changed the code of an unseen category. A fallback "
            "such as the overall mean must come from the training rows too.",
        )
    return None


def _encoded(target_encode: Encoder, rows: Sequence[Row]) -> Codes | None:
    train = [i for i, row in enumerate(rows) if not row.held_out]
    codes = target_encode([row.category for row in rows], [row.label for row in rows], train)
    return list(zip(rows, codes, strict=True)) if len(codes) == len(rows) else None


def _by_category(codes: Codes, *, held_out: bool) -> Mapping[str, Codes]:
    found: dict[str, Codes] = {}
    for row, code in codes:
        if row.held_out == held_out:
            found.setdefault(row.category, []).append((row, code))
    return found


def _label_agreement(groups: Iterable[Codes]) -> float:
    """The ROC-AUC of codes against labels, over the pairs of rows that share a group."""
    wins = pairs = 0.0
    for codes in groups:
        zeros, ones = ([code for row, code in codes if row.label == label] for label in (0, 1))
        wins, pairs = wins + _wins(ones, zeros), pairs + len(ones) * len(zeros)
    return wins / pairs


def _wins(these: Iterable[float], those: Iterable[float]) -> float:
    """The pairs in which the first is higher. A tie, up to rounding error, counts a half."""
    rest = sorted(those)
    return sum(bisect_left(rest, x - 1e-12) + bisect_right(rest, x + 1e-12) for x in these) / 2


def _names(seed: int) -> list[str]:
    return random.Random(seed).sample("abcdefghijkl", 12)


def _shuffled(rows: list[Row], seed: int) -> list[Row]:
    return random.Random(seed).sample(rows, len(rows))


@cache
def _planted(seed: int) -> list[Row]:
    rows = []
    for name, ones in zip(_names(seed), ONES, strict=False):
        rows += [Row(name, int(i < ones), held_out=False) for i in range(SIZE)]
        rows += [Row(name, int(2 * ones > SIZE), held_out=True)] * 2
    return _shuffled(rows, seed)


@cache
def _small_categories(seed: int, held_out_label: int) -> list[Row]:
    rows = []
    for place, name in enumerate(_names(seed)):
        rows += [Row(name, int(i <= place % 4), held_out=False) for i in range(5)]
        rows.append(Row(name, held_out_label, held_out=True))
    return _shuffled(rows, seed)


@cache
def _unique_ids(seed: int) -> list[Row]:
    labels = random.Random(seed).sample([0, 1] * 45, 90)
    rows = [Row(f"u{i}", label, held_out=False) for i, label in enumerate(labels)]
    return [*rows, Row("u0", 0, held_out=True), Row("u1", 1, held_out=True)]
