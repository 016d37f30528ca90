"""Sums of gradients and Hessians over the bins of a feature."""

import random
from bisect import bisect_left

from grader.authoring import Draw, Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference import histograms

Rows = list[tuple[float, float]]
Node = tuple[list[float], Rows, list[float]]
MOST_ROWS = 150


def drawn_rows(draw: Draw, n: int) -> Rows:
    """Large numbers are whole, so that rounding cannot spoil a sum that is close to 0."""
    whole = draw.random() < 0.3
    largest = 1e6 if whole else 100
    gradients = draw.numbers(n, summed=True, whole=whole, largest=largest)
    hessians = draw.numbers(
        n, summed=True, negative=False, zero=False, whole=whole, largest=largest
    )
    return list(zip(gradients, hessians, strict=True))


def node(draw: Draw, *, on_edges: bool) -> Node:
    n = draw.size(1, MOST_ROWS)
    m = draw.width(1, 40) + draw.randint(0, n // 5)
    values = draw.numbers(m + n, unique=True)
    xs = draw.choices(values[: m + n // 2] if on_edges else values[m:], k=n)
    return xs, drawn_rows(draw, n), sorted(values[:m])


task = Task(
    "A histogram of gradients",
    r"""
    LightGBM, and XGBoost by default, do not try every threshold. They cut each feature into a few
    *bins* once, and for each node add up the gradients and the Hessians in every bin.

    Write `histogram(xs, rows, edges)`. Row `i` has the feature's value `xs[i]` and the gradient
    and Hessian `rows[i]`, a pair `(g, h)`. The rising `edges` $e_1 \lt \dots \lt e_m$, of which
    there is at least one, make $m + 1$ bins:

    $$x \le e_1, \qquad e_1 \lt x \le e_2, \qquad \dots, \qquad e_m \lt x .$$

    Return a list with the pair of sums `(G, H)` for each bin, in that order. An empty bin has
    `(0, 0)`.

    There are 1 to 150 rows, in any order, and up to 300 edges. The numbers are ints or floats of
    any size, and all but $h > 0$ may be negative or 0. Values may repeat, and may lie very close to
    an edge.

    A value on an edge falls in the lower bin here, as in LightGBM. XGBoost puts it in the upper.
    """,
    cases=lambda draw: node(draw, on_edges=False),
    count=80,
    examples=[([7, 1, 3, 0], [(2, 1), (-3, 1), (4, 2), (1, 0.5)], [2, 5])],
    forbid=READY_MADE,
)


@task.solution
def histogram(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    """Return the sums (G, H) of the rows in each bin."""
    bins = [(0.0, 0.0)] * (len(edges) + 1)
    for x, (g, h) in zip(xs, rows, strict=True):
        k = bisect_left(edges, x)  # the number of edges below x
        G, H = bins[k]
        bins[k] = (G + g, H + h)
    return bins


task.worked("""
    A value's bin, counted from 0, is the number of edges strictly below it, which `bisect_left`
    finds. One pass over the rows fills the histogram. From then on, the cost of finding a split
    depends on the number of bins and not on the number of rows.
    """)


task.reference(histograms.histogram)

between_edges = task.compare(
    "between_edges",
    "It gives every bin's sums when no value lies on an edge.",
    points=2,
    always=[
        ([1], [(3, 2)], [2]),
        ([3, 3], [(1, 2), (-1, 2)], [2]),
        ([1, 2.5], [(3, 1), (0.5, 0.25)], [2]),
        ([-3e12, 3e12], [(1, 1), (2, 1)], [0]),
        ([0.5, 298.5, 300], [(1, 1), (2, 1), (4, 1)], [*range(300)]),
    ],
)
on_edges = task.compare(
    "on_edges",
    "It does so when values lie on edges too.",
    points=1,
    cases=lambda draw: node(draw, on_edges=True),
    always=[
        ([2], [(3, 1)], [2]),
        ([0.25, 0.5, 0.75], [(1, 1), (2, 1), (4, 1)], [0.5]),
        ([0.5, 0.500_000_000_001], [(1, 1), (2, 1)], [0.5]),
    ],
)


@task.self_check
def nothing_is_lost(histogram: Submitted, rng: random.Random) -> None:
    rows = [(rng.randint(-6, 6), 0.5) for _ in range(6)]
    bins = histogram([rng.randint(0, 9) for _ in rows], rows, [2, 4, 6])
    assert len(bins) == 4, "three edges make four bins."
    assert sum(H for G, H in bins) == 3, "the bins' Hessians should add up to those of the rows."


between_edges.catches(
    "last_bin_lost",
    "The bin above the last edge is missing. There is one more bin than there are edges.",
    {"return bins": "return bins[:-1]"},
    also=[on_edges],
)
between_edges.catches(
    "empty_bins_dropped",
    "Empty bins are left out. Keep them, so that the histograms of different nodes line up.",
    {"return bins": "return [(G, H) for G, H in bins if H]"},
    also=[on_edges],
)
between_edges.catches(
    "counts_rows",
    "The second number counts the rows. It should add up their Hessians.",
    {"H + h": "H + 1"},
    also=[on_edges],
)
between_edges.catches(
    "running_totals",
    "A row is also added to all the bins above its own. Stop at the first bin that fits.",
    lambda xs, rows, edges: [histogram(xs, rows, [top])[0] for top in [*edges, float("inf")]],
    also=[on_edges],
)
on_edges.catches(
    "edge_goes_up",
    "A value on an edge is put in the bin above it. It belongs to the bin below.",
    {"bisect_left(edges, x)": "sum(edge <= x for edge in edges)"},
)
