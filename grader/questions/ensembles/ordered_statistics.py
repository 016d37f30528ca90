"""CatBoost's encoding of a category by the targets of earlier rows."""

import random
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import target_statistics

Table = tuple[list[str], list[int], list[int], float, float]


@st.composite
def tables(draw: st.DrawFn, *, shuffled: bool) -> dict[str, Table]:
    row = st.tuples(st.sampled_from(["red", "blue", "grey"]), st.integers(0, 1))
    rows = draw(st.lists(row, min_size=1, max_size=8))
    order = list(range(len(rows)))
    return {
        "table": (
            [category for category, _ in rows],
            [y for _, y in rows],
            draw(st.permutations(order)) if shuffled else order,
            draw(st.sampled_from([0.5, 0.25, 0.75, 0])),
            draw(st.sampled_from([1, 2, 0.5, 4])),
        )
    }


task = Task(
    "CatBoost: ordered target statistics",
    r"""
    Replacing a category with the mean target of its rows leaks each row's own target into its
    feature. CatBoost avoids this by visiting the rows in a random order, and coding each from the
    past alone:

    $$\text{code} = \frac{S + a p}{N + a}.$$

    Here $N$ is the number of rows of the same category that were visited **earlier**, $S$ is the
    sum of their targets, $p$ is a prior guess and $a > 0$ is its weight.

    Write `ordered_statistics(categories, ys, order, prior, weight)`. Row `i` has the category
    `categories[i]`, a string, and the target `ys[i]`, 0 or 1. `order` lists the indices as they are
    visited: `[2, 0, 1]` visits index 2 first. Return the list of codes **in the rows' original
    order**.

    The CatBoost library uses $a = 1$ by default, works with several orders and priors, and puts
    the codes into bins.
    """,
    cases=tables(shuffled=True),
    count=130,
    examples=[(["red", "red", "blue", "red"], [1, 0, 0, 1], [3, 0, 2, 1], 0.25, 1)],
)


@task.solution
def ordered_statistics(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """Return each row's code, made from the rows of its category that are visited before it."""
    sums = dict.fromkeys(categories, 0)
    counts = dict.fromkeys(categories, 0)
    codes = [0.0] * len(ys)
    for i in order:
        category = categories[i]
        codes[i] = (sums[category] + weight * prior) / (counts[category] + weight)
        sums[category] += ys[i]
        counts[category] += 1
    return codes


def expect_codes(ordered_statistics: Submitted, table: Table) -> None:
    wanted = target_statistics.ordered(*table)
    expect(near(ordered_statistics(*table), wanted), f"the codes are {show(wanted)}.")


@task.check(points=1, cases=tables(shuffled=False), count=100)
def top_to_bottom(ordered_statistics: Submitted, table: Table) -> None:
    """It gives the codes when the rows are visited from first to last."""
    expect_codes(ordered_statistics, table)


@task.check(points=2, always=[{"table": (["red"] * 3, [1, 0, 1], [2, 0, 1], 0.25, 2)}])
def any_order(ordered_statistics: Submitted, table: Table) -> None:
    """It gives the codes for any order."""
    expect_codes(ordered_statistics, table)


@task.check(points=1, law=True)
def no_leak(ordered_statistics: Submitted, table: Table) -> None:
    """A row's code depends neither on its own target nor on those of rows visited later."""
    categories, ys, order, prior, weight = table
    future = order[len(order) // 2 :]
    flipped = [1 - y if i in future else y for i, y in enumerate(ys)]
    before = ordered_statistics(*table)
    after = ordered_statistics(categories, flipped, order, prior, weight)
    expect(len(before) == len(after) == len(ys), "there must be one code for each row.")
    i = future[0]
    expect(near(before[i], after[i]), f"the code at index {i} changed, though its past did not.")


def coded(
    categories: list[str],
    ys: list[int],
    prior: float,
    weight: float,
    counts_for: Callable[[int, int], bool],
) -> list[float]:
    codes = []
    for i, own in enumerate(categories):
        seen = [ys[j] for j, other in enumerate(categories) if other == own and counts_for(i, j)]
        codes.append((sum(seen) + weight * prior) / (len(seen) + weight))
    return codes


@task.right
def row_by_row(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    return coded(categories, ys, prior, weight, lambda i, j: order.index(j) < order.index(i))


@task.right
def with_numpy(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> Any:
    import numpy as np

    names, time = np.array(categories), np.argsort(order)
    past = (names[:, None] == names) & (time[:, None] > time)
    return (past @ np.array(ys) + weight * prior) / (past.sum(axis=1) + weight)


@task.right
def running_mean(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[Fraction]:
    means, codes, seen = dict.fromkeys(categories, Fraction(prior)), {}, Counter[str]()
    for i in order:
        name = categories[i]
        codes[i] = means[name]
        seen[name] += 1
        means[name] += (ys[i] - means[name]) / (seen[name] + Fraction(weight))
    return [codes[i] for i in sorted(codes)]


@task.wrong(fails=[top_to_bottom, any_order, no_leak])
def own_target_included(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """A row's own target is in its code. Work out the code first, and update the sums after."""
    return coded(categories, ys, prior, weight, lambda i, j: order.index(j) <= order.index(i))


@task.wrong(fails=[top_to_bottom, any_order, no_leak])
def all_other_rows(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """All other rows of the category are used. That still leaks: use only the earlier ones."""
    return coded(categories, ys, prior, weight, lambda i, j: j != i)


@task.wrong(fails=[any_order])
def order_ignored(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """The rows are visited from first to last. Visit them as `order` lists them."""
    return coded(categories, ys, prior, weight, lambda i, j: j < i)


@task.wrong(fails=[any_order])
def order_read_as_times(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """order[i] is read as the time at which row i is visited. It is the row visited at time i."""
    return coded(categories, ys, prior, weight, lambda i, j: order[j] < order[i])


@task.wrong(fails=[any_order])
def left_in_visiting_order(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """The codes are listed as they were visited. Put each one back at its own row's index."""
    codes = row_by_row(categories, ys, order, prior, weight)
    return [codes[i] for i in order]


@task.wrong(fails=[top_to_bottom, any_order])
def prior_not_weighted(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """The prior is not multiplied by its weight. With no past, the code should be the prior."""
    return row_by_row(categories, ys, order, prior / weight, weight)


@task.self_check
def starts_from_the_prior(ordered_statistics: Submitted, rng: random.Random) -> None:
    order = rng.sample(range(4), 4)
    codes = ordered_statistics(["red"] * 4, rng.choices([0, 1], k=4), order, 0.25, 2)
    assert abs(codes[order[0]] - 0.25) < 1e-9, "the row visited first should get the prior."


task.worked("""
    Keep a running sum and count for each category, and read a row's code off them *before* adding
    its target. Every training row is then coded as a new row will be: without its own answer.

    Using all the other rows would not do. Within a category, the rows with target 1 would get a
    lower code than those with target 0, and a tree could read the target from that.
    """)
