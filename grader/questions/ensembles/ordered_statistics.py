"""CatBoost's encoding of a category by the targets of earlier rows."""

import random

from grader.authoring import Draw, Submitted, Task, expect, near
from grader.questions.libraries import READY_MADE
from grader.reference import target_statistics

Table = tuple[list[str], list[int], list[int], float, float]
MOST_ROWS = 120


def table(draw: Draw, *, shuffled: bool) -> Table:
    n = draw.size(1, MOST_ROWS)
    order = draw.sample(range(n), n) if shuffled else list(range(n))
    share = draw.number(negative=False, largest=1)
    prior = draw.choice([0, 1, 0.5, draw.randint(1, 99) / 100, share, share])
    weight = draw.number(negative=False, zero=False, smallest=0.01)
    if not draw.plain and draw.random() < 0.2:
        weight = draw.choice([0.01, 0.05, 0.1, 0.5])
    return draw.labels(n, kind=str), draw.labels(n, among=[0, 1]), order, prior, weight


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

    There are 1 to 120 rows and any number of categories. Only equal strings are the same category.
    `prior` is $p$, from 0 to 1, and `weight` is $a$, from 0.01 to a million. Each is an int or a
    float.

    The CatBoost library uses $a = 1$ by default, works with several orders and priors, and puts
    the codes into bins.
    """,
    cases=lambda draw: table(draw, shuffled=True),
    count=100,
    examples=[(["red", "red", "blue", "red"], [1, 0, 0, 1], [3, 0, 2, 1], 0.25, 1)],
    forbid=READY_MADE,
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


task.worked("""
    Keep a running sum and count for each category, and read a row's code off them *before* adding
    its target. Every training row is then coded as a new row will be: without its own answer.

    Using all the other rows would not do. Within a category, the rows with target 1 would get a
    lower code than those with target 0, and a tree could read the target from that.
    """)


task.reference(target_statistics.ordered)

top_to_bottom = task.compare(
    "top_to_bottom",
    "It gives the codes when the rows are visited from first to last.",
    called="the codes",
    points=1,
    cases=lambda draw: table(draw, shuffled=False),
    count=80,
    always=[
        (["red"] * 2, [1, 0], [0, 1], 0.25, 2),
        (["red", "Red", "red ", "", ""], [1] * 5, [*range(5)], 0.25, 1),
    ],
)
any_order = task.compare(
    "any_order",
    "It gives the codes for any order.",
    called="the codes",
    points=2,
    always=[(["red"] * 3, [1, 0, 1], [2, 0, 1], 0.25, 2)],
)


@task.check(points=1, law=True)
def no_leak(
    ordered_statistics: Submitted,
    categories: list[str],
    ys: list[int],
    order: list[int],
    prior: float,
    weight: float,
) -> None:
    """A row's code depends neither on its own target nor on those of rows visited later."""
    future = order[len(order) // 2 :]
    flipped = [1 - y if i in future else y for i, y in enumerate(ys)]
    before = ordered_statistics(categories, ys, order, prior, weight)
    after = ordered_statistics(categories, flipped, order, prior, weight)
    expect(len(before) == len(after) == len(ys), "there must be one code for each row.")
    i = future[0]
    expect(near(before[i], after[i]), f"the code at index {i} changed, though its past did not.")


task.equivalent("Every code is overwritten.", "[0.0] -> [1.0]", "[0.0] -> [-1.0]")


@task.self_check
def starts_from_the_prior(ordered_statistics: Submitted, rng: random.Random) -> None:
    order = rng.sample(range(4), 4)
    codes = ordered_statistics(["red"] * 4, rng.choices([0, 1], k=4), order, 0.25, 2)
    assert abs(codes[order[0]] - 0.25) < 1e-9, "the row visited first should get the prior."


CODE = "(sums[category] + weight * prior) / (counts[category] + weight)"
VISITS = "for i in order"

top_to_bottom.catches(
    "own_target_included",
    "A row's own target is in its code. Work out the code first, and update the sums after.",
    {CODE: "(sums[category] + ys[i] + weight * prior) / (counts[category] + 1 + weight)"},
    also=[any_order, no_leak],
)
top_to_bottom.catches(
    "prior_not_weighted",
    "The prior is not multiplied by its weight. With no past, the code should be the prior.",
    {"weight * prior": "prior"},
    also=[any_order],
)
any_order.catches(
    "order_ignored",
    "The rows are visited from first to last. Visit them as `order` lists them.",
    {VISITS: "for i in range(len(ys))"},
)
any_order.catches(
    "order_read_as_times",
    "order[i] is read as the time at which row i is visited. It is the row visited at time i.",
    {VISITS: "for i in sorted(order, key=lambda row: order[row])"},
)
any_order.catches(
    "left_in_visiting_order",
    "The codes are listed as they were visited. Put each one back at its own row's index.",
    {"return codes": "return [codes[i] for i in order]"},
)


@task.wrong(fails=[top_to_bottom, any_order, no_leak])
def all_other_rows(
    categories: list[str], ys: list[int], order: list[int], prior: float, weight: float
) -> list[float]:
    """All other rows of the category are used. That still leaks: use only the earlier ones."""
    codes = []
    for i, own in enumerate(categories):
        seen = [ys[j] for j, other in enumerate(categories) if other == own and j != i]
        codes.append((sum(seen) + weight * prior) / (len(seen) + weight))
    return codes
