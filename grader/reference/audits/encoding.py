"""Audits of a target encoder, `target_encode(categories, labels, train)`.

Each changes labels that must not matter, and sees whether the codes move. Training codes may be
drawn afresh in every call, so one move proves nothing about them: they are blamed only for moving
with the labels far more steadily than chance allows.
"""

import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from math import sqrt
from statistics import fmean, median, variance

from grader.reference.audits import Flaw

Encoder = Callable[[list[str], list[int], list[int]], Sequence[float]]

ROUNDING = 1e-9  # codes that are closer than this count as equal
FEWEST_ROWS = 60  # training rows, as the statement promises
BEYOND_CHANCE = 5  # standard deviations

# The (rows, ones) of each category in `_planted`. SELDOM has more ones than MOSTLY, but a smaller
# share, and ALWAYS is not the commoner of its pair. Names differ only in case or at the end.
NEVER, SELDOM, MOSTLY, ALWAYS = "shop 10", "Shop 1", "shop 1", "shop 100"
PLANTED = {NEVER: (122, 0), SELDOM: (160, 32), MOSTLY: (30, 27), ALWAYS: (120, 120)}


@dataclass(frozen=True)
class Row:
    category: str
    label: int
    held_out: bool = False


Codes = list[tuple[Row, float]]


class _WrongLength(Exception):
    """The encoder did not return one code for each row."""


def held_out_labels(target_encode: Encoder, seed: int) -> Flaw | None:
    """Changing the held-out labels changes no code. Held-out codes follow the training labels."""
    audits = [_held_out_leak_in_few_rows, _held_out_leak, _weak_held_out_codes]
    return _first_flaw(audits, target_encode, seed)


def own_label(target_encode: Encoder, seed: int) -> Flaw | None:
    """Training codes follow the labels of other rows, and do not give away their own row's label.
    Leaving out just the row itself does give it away, even with a trace of noise added.
    """
    audits = [_leak_in_unique_ids, _leak_in_categories, _leave_one_out, _weak_training_codes]
    return _first_flaw(audits, target_encode, seed)


def signal_survives(target_encode: Encoder, seed: int) -> Flaw | None:
    """A category with a far higher share of class 1 gets higher codes, whatever its size, in
    training and held-out rows alike. No rows are left at a filler such as 0.
    """
    return _first_flaw([_misordered_categories, _rows_left_out], target_encode, seed)


def unseen_categories(target_encode: Encoder, seed: int) -> Flaw | None:
    """A category that no training row has gets a finite code, which no held-out label changes."""
    return _first_flaw([_fallback_leak], target_encode, seed)


def _first_flaw(
    audits: Iterable[Callable[[Encoder, int], Flaw | None]], target_encode: Encoder, seed: int
) -> Flaw | None:
    try:
        return next(filter(None, (audit(target_encode, seed) for audit in audits)), None)
    except _WrongLength as error:
        return Flaw(None, str(error))


def _held_out_leak_in_few_rows(target_encode: Encoder, seed: int) -> Flaw | None:
    """The plainest leak shows on calls that are short enough to read."""
    rows = [Row("abc"[i % 3], i % 2) for i in range(FEWEST_ROWS)]
    low, high = (
        _encoded(target_encode, [*rows, *(Row(c, label, held_out=True) for c in "abc")], seed)
        for label in (0, 1)
    )
    return _moved_held_out_code(low, high)


def _moved_held_out_code(low: Codes, high: Codes) -> Flaw | None:
    for category, (before, after) in _held_out_moves(low, high).items():
        return Flaw(
            "encoded_on_all_rows",
            f"Changing only the held-out labels moved the held-out code of {category!r} from "
            f"{before:.6g} to {after:.6g}. That hands the model the labels it is scored on. "
            "Use the training rows alone, and give held-out rows no random codes.",
        )
    return None


def _held_out_leak(target_encode: Encoder, seed: int) -> Flaw | None:
    means: tuple[list[float], list[float]] = [], []
    # The repeats show how far the codes move by chance. Equal calls would share one reply.
    for extra in range(4):
        low, high = (
            _encoded(target_encode, _mostly_held_out(seed, label, ["single 0"] * extra), seed)
            for label in (0, 1)
        )
        if flaw := _moved_held_out_code(low, high):
            return flaw
        for found, codes in zip(means, (low, high), strict=True):
            found.append(fmean(code for row, code in codes if not row.held_out))
    chance = max(max(found) - min(found) for found in means)
    before, after = map(fmean, means)
    if abs(after - before) > 6 * chance + ROUNDING:
        return Flaw(
            "encoded_on_all_rows",
            f"Changing only the held-out labels moved the mean training code from {before:.6g} to "
            f"{after:.6g}. Every statistic, the overall mean too, must come from training rows.",
        )
    return None


def _fallback_leak(target_encode: Encoder, seed: int) -> Flaw | None:
    unseen = ["new", "new", "zzz"]
    low, high = (_encoded(target_encode, _mostly_held_out(seed, y, unseen), seed) for y in (0, 1))
    moved = _held_out_moves(low, high)
    if moved and moved.keys() <= set(unseen):  # if others moved, `held_out_labels` charges for it
        before, after = next(iter(moved.values()))
        return Flaw(
            "fallback_from_all_rows",
            "Changing only the held-out labels moved the code of an unseen category from "
            f"{before:.6g} to {after:.6g}. A fallback such as the overall mean must come from the "
            "training rows too.",
        )
    return None


def _leak_in_unique_ids(target_encode: Encoder, seed: int) -> Flaw | None:
    """No other row says anything about a unique id's label, so its code must not either."""
    rng = random.Random(seed)

    def leanings(labels: list[int]) -> list[float]:
        rows = [Row(f"id {i}", label) for i, label in enumerate(labels)]
        codes = _encoded(target_encode, [*rows, Row("id 0", 0, held_out=True)], seed)[:-1]
        usual = median(code for _, code in codes)
        return [_towards(row.label, code - usual) for row, code in codes]

    # These sizes leave the most rows over when they are cut into 2 to 6 or 10 equal folds.
    many = [[rng.randrange(2) for _ in range(size)] for size in [119] * 10 + [419] * 3]
    few = rng.sample([0, 1] * (FEWEST_ROWS // 2), FEWEST_ROWS)  # tried first, for a short call
    if _mostly_positive(leanings(few)) or _mostly_positive(chain(*map(leanings, many))):
        return Flaw(
            "own_label_in_code",
            "We gave each training row a category of its own and a coin flip for a label, and "
            "codes predicted those labels. So in some rows, or all, the row's own label goes into "
            "its code. Work out each training row's code from other rows.",
        )
    return None


def _leak_in_categories(target_encode: Encoder, seed: int) -> Flaw | None:
    """Flip one label in each category, and see whether that row's code follows it."""
    rows = _categories([(size, size // 2 + c % 2) for size in (3, 8, 31) for c in range(12)], seed)
    places = defaultdict(list)
    for place, row in enumerate(rows[:-1]):
        places[row.category].append(place)
    before, leanings_by_size = _encoded(target_encode, rows, seed), defaultdict(list)
    for turn in range(3):
        flipped = {members[turn]: len(members) for members in places.values()}
        changed = [replace(x, label=1 - x.label) if i in flipped else x for i, x in enumerate(rows)]
        after = _encoded(target_encode, changed, seed)
        for i, size in flipped.items():
            leanings_by_size[size].append(_towards(changed[i].label, after[i][1] - before[i][1]))
    if any(map(_mostly_positive, [*leanings_by_size.values(), chain(*leanings_by_size.values())])):
        return Flaw(
            "own_label_in_code",
            "We flipped the label of one training row in each category, and those rows' codes "
            "followed. A row's own label must stay out of its code, however common its category.",
        )
    return None


def _leave_one_out(target_encode: Encoder, seed: int) -> Flaw | None:
    """Folds also lower the codes of class 1 on average, but they scatter them.

    The scatter is about 1.5 / sqrt(folds * repeats) times the gap between the classes, and rows
    that share a fold share a code.
    """
    rows = _categories([(8, 3 + c % 3) for c in range(50)], seed)
    by_label: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for row, code in _encoded(target_encode, rows, seed)[:-1]:
        by_label[row.category][row.label].append(code)
    shared = any(set(zeros) & set(ones) for zeros, ones in by_label.values())
    gap = fmean(fmean(zeros) - fmean(ones) for zeros, ones in by_label.values())
    scatter = sqrt(fmean(variance(codes) for both in by_label.values() for codes in both))
    if scatter < gap / 10 and not shared:
        return Flaw(
            "leave_one_out",
            "Within a category, the rows of class 1 get the lower codes. Leaving out just the row "
            "itself subtracts its label from a fixed total, and a tree can read it back. Leave "
            "out a whole fold of rows, or use only the rows before it.",
        )
    return None


def _weak_held_out_codes(target_encode: Encoder, seed: int) -> Flaw | None:
    return _misordered(_planted(target_encode, seed), ALWAYS, NEVER, held_out=True)


def _weak_training_codes(target_encode: Encoder, seed: int) -> Flaw | None:
    return _misordered(_planted(target_encode, seed), ALWAYS, NEVER, held_out=False)


def _misordered_categories(target_encode: Encoder, seed: int) -> Flaw | None:
    codes = _planted(target_encode, seed)
    flaws = (
        _misordered(codes, higher, lower, held_out=held_out)
        for held_out in (True, False)
        for higher, lower in ((ALWAYS, NEVER), (MOSTLY, SELDOM))
    )
    return next(filter(None, flaws), None)


def _rows_left_out(target_encode: Encoder, seed: int) -> Flaw | None:
    codes = _planted(target_encode, seed)
    # The first few training rows of a category may have nothing to go on.
    for held_out, allowed in (True, 0), (False, PLANTED[ALWAYS][0] // 20):
        lowest = min(_codes_of(codes, NEVER, held_out=held_out))
        low = [code for code in _codes_of(codes, ALWAYS, held_out=held_out) if code <= lowest]
        if len(low) > allowed:
            return Flaw(
                "no_signal",
                f"In a category that is always class 1, {len(low)} of the "
                f"{'held-out' if held_out else 'training'} rows got a code as low as any in a "
                f"category that never is, such as {low[0]:.6g}. Does your loop miss some rows?",
            )
    return None


def _misordered(codes: Codes, higher: str, lower: str, *, held_out: bool) -> Flaw | None:
    these, those = (_codes_of(codes, name, held_out=held_out) for name in (higher, lower))
    if _share_higher(these, those) >= 0.7:
        return None
    shares = [
        f"{name!r} is class 1 in {PLANTED[name][1]} of its {PLANTED[name][0]} training rows"
        for name in (higher, lower)
    ]
    return Flaw(
        "no_signal",
        f"{shares[0]}, and {shares[1]}. The first needs clearly higher codes, but your "
        f"{'held-out' if held_out else 'training'} codes average {fmean(these):.3g} and "
        f"{fmean(those):.3g}. Is each code a share of class 1, and in its own row's place?",
    )


def _mostly_positive(leanings: Iterable[float]) -> bool:
    """A sign test on the largest few, the largest many, and so on: a leak may be in few rows."""
    largest = sorted((x for x in leanings if abs(x) > ROUNDING), key=abs, reverse=True)
    leads = accumulate(1 if x > 0 else -1 for x in largest)
    return any(lead >= BEYOND_CHANCE * sqrt(count) for count, lead in enumerate(leads, 1))


def _towards(label: int, move: float) -> float:
    return move if label else -move


def _share_higher(these: Sequence[float], those: Sequence[float]) -> float:
    """The share of pairs in which the first is higher. A tie counts a half."""
    rest = sorted(those)
    twice = sum(bisect_left(rest, x - ROUNDING) + bisect_right(rest, x + ROUNDING) for x in these)
    return twice / (2 * len(these) * len(those))


def _held_out_moves(before: Codes, after: Codes) -> Mapping[str, tuple[float, float]]:
    pairs = zip(before, after, strict=True)
    return {x.category: (a, b) for (x, a), (_, b) in pairs if x.held_out and abs(a - b) > ROUNDING}


def _codes_of(codes: Codes, category: str, *, held_out: bool) -> list[float]:
    return [code for row, code in codes if (row.category, row.held_out) == (category, held_out)]


def _encoded(target_encode: Encoder, rows: Sequence[Row], seed: int) -> Codes:
    train = [i for i, row in enumerate(rows) if not row.held_out]
    random.Random(f"train {seed}").shuffle(train)
    codes = target_encode([row.category for row in rows], [row.label for row in rows], train)
    if len(codes) != len(rows):
        raise _WrongLength(
            f"{len(codes)} codes came back for {len(rows)} rows, of which {len(train)} are "
            "training rows. Return one code for each row, training or held out."
        )
    return list(zip(rows, codes, strict=True))


def _planted(target_encode: Encoder, seed: int) -> Codes:
    rows = []
    for name, (size, ones) in PLANTED.items():
        rows += [Row(name, int(i < ones)) for i in range(size)]
        rows += [Row(name, int(2 * ones > size), held_out=True)] * 10
    end = Row(ALWAYS, 1, held_out=True)  # where a loop that is off by one would miss it
    return _encoded(target_encode, [end, *random.Random(seed).sample(rows, len(rows)), end], seed)


def _categories(sizes_and_ones: Iterable[tuple[int, int]], seed: int) -> list[Row]:
    """Shuffled training rows, and then one held-out row, since an encoder may count on some."""
    rows = [
        Row(f"c{c}", int(i < ones))
        for c, (size, ones) in enumerate(sizes_and_ones)
        for i in range(size)
    ]
    return [*random.Random(seed).sample(rows, len(rows)), Row("c0", 0, held_out=True)]


def _mostly_held_out(seed: int, label: int, extra: Iterable[str]) -> list[Row]:
    """Held-out rows that all have `label`, and are so many that they would sway any mean."""
    rows = [Row(f"single {i}", i % 2) for i in range(70)]
    rows += [Row(f"small {c}", int(i <= c % 4)) for c in range(4) for i in range(5)]
    rows += [Row("large", i % 2) for i in range(24)]
    rows += [Row(row.category, label, held_out=True) for row in rows] * 2
    rows = random.Random(seed).sample(rows, len(rows))
    return [*rows, *(Row(category, label, held_out=True) for category in extra)]
