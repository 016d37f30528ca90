"""Sums of gradients and Hessians over the bins of a feature."""

import random
from bisect import bisect_left, bisect_right
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import histograms

Rows = list[tuple[float, float]]

ROW = st.tuples(st.integers(-6, 6), st.sampled_from([1, 2, 0.5, 0.25]))


@st.composite
def nodes(draw: st.DrawFn, values: range) -> dict[str, Any]:
    xs = draw(st.lists(st.sampled_from(values), min_size=1, max_size=8))
    edges = draw(st.sets(st.sampled_from(range(0, 10, 2)), min_size=1, max_size=4))
    return {"xs": xs, "rows": [draw(ROW) for _ in xs], "edges": sorted(edges)}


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

    A value on an edge falls in the lower bin here, as in LightGBM. XGBoost puts it in the upper.
    """,
    cases=nodes(range(-1, 10, 2)),
    count=160,
    examples=[([7, 1, 3, 0], [(2, 1), (-3, 1), (4, 2), (1, 0.5)], [2, 5])],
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


def expect_sums(histogram: Submitted, xs: list[float], rows: Rows, edges: list[float]) -> None:
    wanted = histograms.histogram(xs, rows, edges)
    expect(near(histogram(xs, rows, edges), wanted), f"the bins hold {show(wanted)}.")


@task.check(points=2)
def between_edges(histogram: Submitted, xs: list[float], rows: Rows, edges: list[float]) -> None:
    """It gives every bin's sums when no value lies on an edge."""
    expect_sums(histogram, xs, rows, edges)


@task.check(
    points=1,
    cases=nodes(range(10)),
    always=[
        {"xs": [2], "rows": [(3, 1)], "edges": [2]},
        {"xs": [0.25, 0.5, 0.75], "rows": [(1, 1), (2, 1), (4, 1)], "edges": [0.5]},
    ],
)
def on_edges(histogram: Submitted, xs: list[float], rows: Rows, edges: list[float]) -> None:
    """It does so when values lie on edges too."""
    expect_sums(histogram, xs, rows, edges)


def summed(places: list[int], rows: Rows, size: int) -> Rows:
    bins = [[row for k, row in zip(places, rows, strict=True) if k == n] for n in range(size)]
    return [(sum(g for g, _ in held), sum(h for _, h in held)) for held in bins]


@task.right
def counting_edges(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    return summed([sum(edge < x for edge in edges) for x in xs], rows, len(edges) + 1)


@task.right
def with_numpy(xs: list[float], rows: Rows, edges: list[float]) -> Any:
    import numpy as np

    bins = np.zeros((len(edges) + 1, 2))
    np.add.at(bins, np.digitize(xs, edges, right=True), rows)
    return bins


@task.right
def bin_by_bin(xs: list[float], rows: Rows, edges: list[float]) -> list[list[float]]:
    return [
        [sum(rows[i][part] for i, x in enumerate(xs) if low < x <= high) for part in (0, 1)]
        for low, high in zip([-float("inf"), *edges], [*edges, float("inf")], strict=True)
    ]


@task.wrong(fails=[on_edges])
def edge_goes_up(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    """A value on an edge is put in the bin above it. It belongs to the bin below."""
    return summed([bisect_right(edges, x) for x in xs], rows, len(edges) + 1)


@task.wrong(fails=[between_edges, on_edges])
def last_bin_lost(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    """The bin above the last edge is missing. There is one more bin than there are edges."""
    return counting_edges(xs, rows, edges)[:-1]


@task.wrong(fails=[between_edges, on_edges])
def empty_bins_dropped(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    """Empty bins are left out. Keep them, so that the histograms of different nodes line up."""
    return [(g, h) for g, h in counting_edges(xs, rows, edges) if h]


@task.wrong(fails=[between_edges, on_edges])
def counts_rows(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    """The second number counts the rows. It should add up their Hessians."""
    return counting_edges(xs, [(g, 1) for g, _ in rows], edges)


@task.wrong(fails=[between_edges, on_edges])
def running_totals(xs: list[float], rows: Rows, edges: list[float]) -> Rows:
    """A row is also added to all the bins above its own. Stop at the first bin that fits."""
    tops = [*edges, float("inf")]
    return [counting_edges(xs, rows, [top])[0] for top in tops]


@task.self_check
def nothing_is_lost(histogram: Submitted, rng: random.Random) -> None:
    rows = [(rng.randint(-6, 6), 0.5) for _ in range(6)]
    bins = histogram([rng.randint(0, 9) for _ in rows], rows, [2, 4, 6])
    assert len(bins) == 4, "three edges make four bins."
    assert sum(H for G, H in bins) == 3, "the bins' Hessians should add up to those of the rows."


task.worked("""
    A value's bin, counted from 0, is the number of edges strictly below it, which `bisect_left`
    finds. One pass over the rows fills the histogram. From then on, the cost of finding a split
    depends on the number of bins and not on the number of rows.
    """)
