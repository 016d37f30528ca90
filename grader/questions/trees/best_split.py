"""The threshold on one feature with the lowest weighted Gini impurity."""

import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import impurity, splits

Case = dict[str, Any]
Result = tuple[float | None, float]

VALUE = st.sampled_from([*range(1, 13), 0, -1, -2, -5, 0.5, -1.5, 2.25, 2.375, 20, 100])
BIT = st.sampled_from([0, 1])
LABELS = st.integers(0, 2), st.sampled_from([-1, 0, 4, 7]), st.sampled_from(["yes", "no", "да"])


def case(xs: Any, ys: Any) -> Case:
    return {"xs": list(xs), "ys": list(ys)}


def tables(value: Any, label: Any, *, rising: bool = True, unique: bool = False) -> Any:
    def columns(rows: list[tuple[float, Any]]) -> Case:
        xs, ys = zip(*rows, strict=True)
        return case(sorted(xs) if rising else xs, ys)

    row, key = st.tuples(value, label), (lambda row: row[0]) if unique else None
    short = st.lists(row, min_size=2, max_size=5, unique_by=key)
    return (short | st.lists(row, min_size=6, max_size=20, unique_by=key)).map(columns)


def gainful(table: Case) -> bool:
    best = splits.best_split(table["xs"], table["ys"], impurity.gini)
    return best is not None and best.score < impurity.gini(table["ys"])


def exact_in_floats(split: splits.Split[Any]) -> bool:
    """Whether no way of writing the formula can round this split's score."""
    weight = Fraction(len(split.left), len(split.left + split.right))
    shares = [impurity.share(side, y) for side in (split.left, split.right) for y in side]
    return not split.score or all(p.denominator.bit_count() == 1 for p in (weight, *shares))


@st.composite
def repeating(draw: st.DrawFn) -> Case:
    """Every value has the same labels, so all thresholds tie and none gains anything."""
    values = draw(st.lists(VALUE, min_size=2, max_size=4, unique=True))
    labels = draw(st.lists(BIT, min_size=1, max_size=4))
    return case([x for x in sorted(values) for _ in labels], labels * len(values))


task = Task(
    "The best split",
    r"""
    Row `i` has the feature value `xs[i]` and the class `ys[i]`. A threshold $s$ sends the rows with
    $x \le s$ to the left and the others to the right. With $n_L$ and $n_R$ rows on the two sides,
    whose Gini impurities ($1 - \sum_c p_c^2$) are $G_L$ and $G_R$, its **weighted Gini** is

    $$\frac{n_L G_L + n_R G_R}{n_L + n_R}.$$

    Write `best_split(xs, ys)`, which returns the pair `(threshold, weighted Gini)` for the
    threshold with the lowest weighted Gini. You may call your `gini`.

    - The thresholds to try are the midpoints between neighbouring **distinct** values of `xs`.
    - Of equally good thresholds, return the smallest. Where rounding in floats could hide a tie,
      any of the tied thresholds is accepted.
    - Return a threshold even if the labels are all alike or no split lowers the impurity.
    - Only if all of `xs` are equal is there no threshold: return `(None, gini(ys))`.

    There is at least one row. `xs` may be in any order, and labels are integers or strings.
    """,
    cases=tables(VALUE, BIT, unique=True).filter(gainful),
    count=75,
    examples=[([1, 2, 4, 7], [0, 0, 1, 1]), ([5, 1, 5, 3], list("abbb")), ([2, 2], [0, 1])],
)


def node_gini(labels: list[Any]) -> float:
    return 1 - sum((count / len(labels)) ** 2 for count in Counter(labels).values())


def weighted_gini(left: list[Any], right: list[Any]) -> float:
    return (len(left) * node_gini(left) + len(right) * node_gini(right)) / len(left + right)


def score_at(threshold: float, xs: list[float], ys: list[Any]) -> float:
    left = [y for x, y in zip(xs, ys, strict=True) if x <= threshold]
    return weighted_gini(left, [y for x, y in zip(xs, ys, strict=True) if x > threshold])


@task.solution
def best_split(xs: list[float], ys: list[Any]) -> Result:
    """Return (threshold, weighted Gini) of the best split, or (None, gini(ys)) if there is none."""
    best: Result = None, node_gini(ys)
    for low, high in pairwise(sorted(set(xs))):
        threshold = (low + high) / 2
        score = score_at(threshold, xs, ys)
        if best[0] is None or score < best[1]:
            best = threshold, score
    return best


task.worked(
    """
    `sorted(set(xs))` gives the distinct values in order, so no threshold falls between equal
    values. The first threshold is always taken, even if it gains nothing; a later one must be
    strictly better, which leaves a tie to the smallest. `node_gini` is the Gini impurity.
    """
)


def expect_best(result: Result, xs: list[float], ys: list[Any], *, strict: bool = False) -> None:
    tied = splits.minimisers(xs, ys, impurity.gini)
    first, (threshold, score) = tied[0], result
    wanted = f"the best split is ({float(first.threshold)}, {show(first.score)})."
    if threshold in xs and near(score, first.score) and xs == sorted(set(xs)):
        expect(False, f"{wanted} Cut halfway between two values.", mistake="value_for_midpoint")
    if near(result, (None, first.score)) and first.score == impurity.gini(ys):
        expect(False, f"{wanted} It counts although it gains nothing.", mistake="needs_a_gain")
    if threshold is not None and xs.count(threshold) > 1 and 0 <= score < first.score - 1e-9:
        expect(False, f"{wanted} Equal values stay together.", mistake="cuts_between_equal_values")
    expect(any(near(result, (split.threshold, split.score)) for split in tied), wanted)
    if strict and all(map(exact_in_floats, tied)):
        expect(near(threshold, first.threshold), f"that ties with a smaller threshold: {wanted}")


@task.check(points=2, always=[case([1, 2], [0, 1]), case([1, 2, 3], [0, 1, 0])])
def sorted_values(best_split: Submitted, xs: list[float], ys: list[int]) -> None:
    """The threshold and its weighted Gini are right for sorted, distinct values."""
    expect_best(best_split(xs, ys), xs, ys)


@task.check(
    points=1,
    # The listed cases come first, as other tables of three rows cannot tell two mistakes apart.
    cases=tables(st.integers(1, 5), BIT).filter(lambda t: len(t["xs"]) > 3 and gainful(t)),
    always=[case([1, 1, 2], [0, 1, 1]), case([1, 1, 2], [1, 0, 0])],
)
def repeated_values(best_split: Submitted, xs: list[float], ys: list[int]) -> None:
    """Rows with equal values stay on the same side."""
    expect_best(best_split(xs, ys), xs, ys)


@task.check(
    points=1,
    cases=st.one_of([tables(VALUE, label, rising=False) for label in LABELS]).filter(gainful),
    count=100,
    always=[case([2, 1], [0, 1]), case([1, 3, 2], [0, 1, 0])],
)
def any_rows(best_split: Submitted, xs: list[float], ys: list[Any]) -> None:
    """Rows may come in any order, with any labels."""
    expect_best(best_split(xs, ys), xs, ys)


@task.check(
    points=1,
    cases=repeating(),
    count=40,
    always=[
        case([1, 2, 3], [0, 0, 0]),
        case(range(1, 9), [0, 0, 1, 0, 1, 1, 0, 0]),
        case([7, 3, 1, 6, 8, 2, 5, 4], [0, 1, 0, 1, 0, 0, 1, 0]),
        case(range(1, 9), [0, 0, 1, 0, 0, 0, 1, 0]),
        case([1, 1, 2, 2, 3, 3, 4, 4], [0, 1] * 4),
    ],
)
def tied_thresholds(best_split: Submitted, xs: list[float], ys: list[int]) -> None:
    """A tie goes to the smallest threshold, even when no split lowers the impurity."""
    expect_best(best_split(xs, ys), xs, ys, strict=True)


@task.check(
    points=1,
    cases=tables(st.shared(VALUE), BIT),
    count=25,
    always=[case([1], [0]), case([1, 1], [0, 1])],
    law=True,
)
def no_threshold(best_split: Submitted, xs: list[float], ys: list[int]) -> None:
    """If all values are equal, the result is `(None, gini(ys))`."""
    result, wanted = best_split(xs, ys), impurity.gini(ys)
    why = f"no threshold separates equal values, so the result is (None, {show(wanted)})."
    expect(result[0] is None, why, mistake="threshold_for_equal_values")
    expect(near(result[1], wanted), why)


@task.self_check
def threshold_separates_rows(best_split: Submitted, rng: random.Random) -> None:
    xs, ys = rng.sample(range(20), 6), rng.choices([0, 1], k=6)
    assert best_split(xs, ys)[0] not in (None, *xs), "the threshold must lie between two values."


def sweep(columns: Any, score: Any = weighted_gini, *, everywhere: bool = False) -> list[Result]:
    xs, ys = columns
    cuts = [i for i in range(1, len(xs)) if everywhere or xs[i - 1] != xs[i]]
    found: list[Result] = [((xs[i - 1] + xs[i]) / 2, score([*ys[:i]], [*ys[i:]])) for i in cuts]
    return found or [(None, node_gini(ys))]


def by_value(xs: list[float], ys: list[Any]) -> Any:
    return zip(*sorted(zip(xs, ys, strict=True), key=lambda row: row[0]), strict=True)


def lowest(found: list[Result]) -> Result:
    return min(found, key=lambda result: result[1])


@task.right
def sorted_sweep(xs: list[float], ys: list[Any]) -> Result:
    return lowest(sweep(by_value(xs, ys)))


@task.wrong(fails=[no_threshold])
def no_split_scores_zero(xs: list[float], ys: list[Any]) -> Result:
    """Rows that cannot be split are as mixed as before. Return their own impurity, not 0."""
    return sorted_sweep(xs, ys) if len(set(xs)) > 1 else (None, 0)


@task.wrong(fails=[no_threshold])
def no_split_scores_one(xs: list[float], ys: list[Any]) -> Result:
    """With no threshold to try, your starting score of 1 comes back. Return the rows' impurity."""
    return sorted_sweep(xs, ys) if len(set(xs)) > 1 else (None, 1)


@task.wrong(fails=[no_threshold])
def no_split_scores_infinity(xs: list[float], ys: list[Any]) -> Result:
    """With no threshold to try, your starting score comes back. Return the rows' impurity."""
    return sorted_sweep(xs, ys) if len(set(xs)) > 1 else (None, float("inf"))


@task.wrong(fails=[tied_thresholds])
def needs_a_gain(xs: list[float], ys: list[Any]) -> Result:
    """A split that gains nothing is still a split. Do not start from the parent's impurity."""
    return lowest([(None, node_gini(ys)), sorted_sweep(xs, ys)])


@task.wrong(fails=[sorted_values])
def returns_the_gain(xs: list[float], ys: list[Any]) -> Result:
    """That is the gain, the fall in impurity. Return the weighted Gini that is left."""
    threshold, score = sorted_sweep(xs, ys)
    return threshold, score if threshold is None else node_gini(ys) - score


@task.wrong(fails=[sorted_values])
def negated_score(xs: list[float], ys: list[Any]) -> Result:
    """An impurity is never negative. If you negate it to maximise, change the sign back."""
    threshold, score = sorted_sweep(xs, ys)
    return threshold, score if threshold is None else -score


@task.wrong(fails=[sorted_values])
def value_for_midpoint(xs: list[float], ys: list[Any]) -> Result:
    """That is the last value on the left. The threshold lies halfway to the next value."""
    threshold, score = sorted_sweep(xs, ys)
    return None if threshold is None else max(x for x in xs if x < threshold), score


@task.wrong(fails=[repeated_values])
def cuts_between_equal_values(xs: list[float], ys: list[Any]) -> Result:
    """No threshold can part two rows with the same value. Skip cuts between equal values."""
    return lowest(sweep(by_value(xs, ys), everywhere=True))


@task.wrong(fails=[tied_thresholds])
def last_tie_wins(xs: list[float], ys: list[Any]) -> Result:
    """The last of the tied thresholds wins. Replace the best only by a strictly better one."""
    return lowest(sweep(by_value(xs, ys))[::-1])


@task.wrong(fails=[sorted_values])
def unweighted_children(xs: list[float], ys: list[Any]) -> Result:
    """Both sides count the same here. Weight each side by its share of the rows."""
    return lowest(sweep(by_value(xs, ys), lambda a, b: (node_gini(a) + node_gini(b)) / 2))


@task.wrong(fails=[sorted_values])
def children_added_up(xs: list[float], ys: list[Any]) -> Result:
    """The two impurities are simply added here. Weight each side by its share of the rows."""
    return lowest(sweep(by_value(xs, ys), lambda a, b: node_gini(a) + node_gini(b)))


@task.wrong(fails=[any_rows])
def midpoints_of_unsorted_values(xs: list[float], ys: list[Any]) -> Result:
    """The midpoints come from neighbours in the list. Sort the distinct values first."""
    cuts = [(a + b) / 2 for a, b in pairwise(xs) if a != b]
    return lowest([(s, score_at(s, xs, ys)) for s in cuts] or [(None, node_gini(ys))])


@task.wrong(fails=[any_rows])
def assumes_sorted(xs: list[float], ys: list[Any]) -> Result:
    """Neighbours in the list need not be neighbours in value. Sort the rows by value first."""
    return lowest(sweep((xs, ys)))
