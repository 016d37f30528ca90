"""Out-of-bag bookkeeping when a fourth tree joins a bagged ensemble."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement
from random import Random

from grader.authoring import Exercise, between, given, points_picture
from grader.reference import bagging
from grader.reference.impurity import mean
from grader.reference.impurity import mse as spread
from grader.reference.splits import Split, candidates, partition
from grader.reference.stumps import Stump, best_stumps

Rows = tuple[int, ...]
Members = dict[int, set[int]]
Predictions = dict[int, Fraction]

XS = (1, 2, 3, 4, 5, 6)  # a row's x is its number
NEW = 4
MIN_LEAF = 2
# Few, evenly spaced levels, as they often make two thresholds tie.
SHAPES = [(0, 0, 1, 1, 2, 2), (0, 1, 1, 1, 2, 2), (0, 0, 1, 1, 1, 2), (0, 0, 1, 1, 0, 0)]


def targets(rng: Random) -> Rows:
    base, step, shape = rng.randint(0, 4), rng.randint(1, 3), rng.choice(SHAPES)
    return tuple(base + step * level for level in shape[:: rng.choice([1, -1])])


def bootstrap(rng: Random, distinct: int) -> Rows:
    rows = rng.sample(XS, distinct)
    return tuple(sorted(rows + rng.choices(rows, k=len(XS) - distinct)))


def best_thresholds(ys: Rows, rows: Sequence[int]) -> list[Fraction]:
    return [s.threshold for s in best_stumps(rows, bagging.drawn(ys, rows), min_leaf=MIN_LEAF)]


@cache
def telling_bootstraps(shape: Rows) -> list[Rows]:
    """Those whose threshold needs the tie rule, and changes if repeats are dropped."""
    return [
        rows
        for rows in combinations_with_replacement(XS, len(XS))
        if len(set(rows)) == 4
        and len(best := best_thresholds(shape, rows)) > 1
        and best[0] != best_thresholds(shape, sorted(set(rows)))[0]
    ]


def telling_bootstrap(rng: Random, ys: Rows) -> Rows:
    return rng.choice(telling_bootstraps(tuple(map(sorted(set(ys)).index, ys))))


ex = Exercise(
    "Out-of-bag predictions",
    r"""
    Six rows have one feature $x$ and a target $y$:

    <<table(("Row",) + xs, [("$x$",) + xs, ("$y$",) + ys])>>

    <<drawing>>

    Three regression stumps have been fitted to these six rows, each on its own bootstrap: six row
    numbers drawn with replacement. A stump with the threshold $s$ predicts its left value if
    $x \le s$, and its right value otherwise.

    | Tree | Bootstrap | Threshold | Left | Right |
    |:-:|:-:|:-:|:-:|:-:|
    <% for rows, stump in zip(bootstraps, old_stumps) %>
    | <<loop.index>> | <<rows>> | <<stump.threshold|decimal>> | <<stump.left>> | <<stump.right>> |
    <% endfor %>

    A row is **out of bag** (OOB) for a tree whose bootstrap never drew it. Its OOB prediction is
    the mean prediction of all such trees, and if there are none it has no OOB prediction. Each of
    trees 1 to 3 has already predicted its own OOB rows, and those predictions are stored.

    We now add tree 4, with the bootstrap <<added>>.
    """,
    xs=given(XS),
    ys=given((0, 0, 2, 2, 4, 4), vary=targets),
    bootstraps=given(
        ((1, 1, 2, 4, 5, 6), (1, 2, 3, 3, 6, 6), (2, 2, 4, 5, 6, 6)),
        vary=lambda rng: tuple(bootstrap(rng, distinct) for distinct in rng.sample([4, 4, 5], 3)),
    ),
    added=given((1, 1, 3, 4, 5, 5), vary=telling_bootstrap),
)


@ex.step
def drawing(ys: Rows) -> str:
    return points_picture(list(zip(XS, ys, strict=True)), alt="The six rows", axes=("x", "y"))


@ex.step
def old_members(bootstraps: Sequence[Rows]) -> Members:
    return bagging.oob_members(bootstraps, len(XS))


@ex.step
def old_stumps(ys: Rows, bootstraps: Sequence[Rows]) -> list[Stump]:
    return bagging.bag(XS, ys, bootstraps, min_leaf=MIN_LEAF)


@ex.part(points=0.5, possible=between(1, len(XS)))
def oob_rows(added: Rows) -> set[int]:
    """Which rows are out of bag for tree 4?"""
    return bagging.oob_rows(added, len(XS))


@ex.require
def covers_a_new_row(old_members: Members, oob_rows: set[int]) -> bool:
    return any(not old_members[row] for row in oob_rows)


@ex.part(points=1.5, possible=between(1, NEW))
def members(old_members: Members, oob_rows: set[int]) -> Members:
    """For every row, which of the four trees have it out of bag? Write a dictionary in the form
    `{row: {tree, tree}, ...}`. A row with no such tree may be left out.
    """
    return {row: trees | {NEW} if row in oob_rows else trees for row, trees in old_members.items()}


@ex.part(points=1)
def needed(members: Members) -> set[tuple[int, int]]:
    """Which predictions, not yet stored, are needed to bring all the OOB predictions up to date?
    Write a set in the form `{(tree, row), ...}`.
    """
    return {(NEW, row) for row, trees in members.items() if NEW in trees}


needed.mistake(
    "row_before_tree",
    "Each pair names the tree first and the row second.",
    lambda needed: {(row, tree) for tree, row in needed},
)


ex.text(
    """
    Now fit tree 4. The candidate thresholds are the midpoints between neighbouring distinct values
    of $x$ *in its bootstrap* that leave at least 2 draws on each side. Each side predicts the mean
    $y$ of its draws, and a row drawn twice counts twice. The threshold with the least squared
    error wins, and the smaller one on a tie.
    """
)


@ex.step
def sample(added: Rows) -> Rows:
    return added


sample.mistake(
    "repeats_dropped",
    "A row that was drawn twice counts twice: in the leaf sizes, the means and the error.",
    lambda added: tuple(sorted(set(added))),
)


@ex.part(points=1, tolerance=0, possible=between(1, len(XS)))
def threshold(ys: Rows, sample: Rows) -> Fraction:
    """What exactly is the threshold of tree 4?"""
    return best_thresholds(ys, sample)[0]


threshold.mistake(
    "larger_tied_threshold",
    "Another threshold has the same squared error, and a tie goes to the smaller one.",
    lambda ys, sample: best_thresholds(ys, sample)[-1],
)


@ex.step
def stumps(old_stumps: list[Stump], ys: Rows, sample: Rows, threshold: Fraction) -> list[Stump]:
    left, right = partition(sample, bagging.drawn(ys, sample), threshold)
    return [*old_stumps, Stump(threshold, mean(left), mean(right))]


@ex.step
def predictions(stumps: list[Stump], members: Members) -> Predictions:
    return bagging.oob_predictions(XS, stumps, {row: members.get(row, ()) for row in XS})


@predictions.mistake
def strict_comparison(stumps: list[Stump], members: Members) -> Predictions:
    """A row whose x equals a tree's threshold goes left in that tree, as the test is x ≤ s."""
    return {
        x: mean([s.left if x < s.threshold else s.right for s in bagging.drawn(stumps, trees)])
        for x, trees in members.items()
    }


predictions.mistake(
    "all_trees_used",
    "That averages all four trees. A row's OOB prediction uses only trees that never drew it.",
    lambda stumps: {x: mean([stump(x) for stump in stumps]) for x in XS},
)


@predictions.mistake
def new_rows_filled_with_0(stumps: list[Stump], old_members: Members, added: Rows) -> Predictions:
    """A missing prediction is not a prediction of 0. Tree 4 must predict its own OOB rows."""
    zeros = dict.fromkeys(bagging.oob_rows(added, len(XS)), Fraction(0))
    return zeros | bagging.oob_predictions(XS, stumps, old_members)


@ex.part(points=0.5)
def coverage(members: Members) -> Fraction:
    """With all four trees, what share of the six rows has an OOB prediction?"""
    return bagging.oob_coverage({row: members.get(row, ()) for row in XS})


coverage.mistake(
    "old_coverage",
    "That is the coverage of trees 1 to 3. Count the rows that tree 4 leaves out as well.",
    lambda old_members: bagging.oob_coverage(old_members),
)


@ex.part(points=1.5)
def mse(ys: Rows, predictions: Predictions) -> Fraction:
    """Find the new OOB mean squared error, over the rows that have an OOB prediction."""
    return bagging.oob_mse(ys, predictions)


@mse.mistake
def mean_of_trees_mses(
    ys: Rows, stumps: list[Stump], bootstraps: Sequence[Rows], added: Rows
) -> Fraction:
    """That is the mean of the trees' own errors. Average each row's predictions, then square."""
    fitted = zip(stumps, [*bootstraps, added], strict=True)
    return mean([bagging.own_oob_mse(XS, ys, stump, rows) for stump, rows in fitted])


@ex.require
def a_row_is_on_a_threshold(stumps: list[Stump], members: Members) -> bool:
    return any(stumps[tree - 1].threshold == x for x, trees in members.items() for tree in trees)


@ex.require
def not_degenerate(
    stumps: list[Stump], members: Members, mse: Fraction, coverage: Fraction
) -> bool:
    averages = max(map(len, members.values())) > 1
    return averages and mse != coverage and all(stump.left != stump.right for stump in stumps)


ex.choice(
    "reason",
    "Why is a row scored only by the trees that have it out of bag?",
    right="A tree that drew the row was fitted to its target, so its error there looks too good.",
    wrong={
        "A tree that drew the row always predicts its target exactly, so it adds nothing new.": (
            "A leaf predicts the mean of several draws, which need not equal any one target."
        ),
        "The trees that left the row out are the more accurate ones, so the error is lower.": (
            "They usually do worse on that row. The aim is an honest error, not a low one."
        ),
        "Every row is then scored by the same number of trees, so that all rows count equally.": (
            "The number of OOB trees differs from row to row, and may even be zero."
        ),
    },
    points=1,
)


@ex.step
def trials(ys: Rows, added: Rows) -> list[Split[int]]:
    return candidates(added, bagging.drawn(ys, added), spread, min_leaf=MIN_LEAF)


ex.worked(
    r"""
    The bootstrap of tree 4 misses the rows <<oob_rows>>. Trees 1 to 3 do not change, so the only
    new predictions are those of tree 4 for these rows: <<needed>>. To fit it, try each threshold:

    | Threshold | Targets on the left | Targets on the right | Sum of squared errors |
    |:-:|:-:|:-:|:-:|
    <% for t in trials %>
    | <<t.threshold|decimal>> | <<t.left>> | <<t.right>> | $<<(6 * t.score)|tex>>$ |
    <% endfor %>

    The least error is tied, so the smaller threshold wins: **<<threshold|decimal>>**. Tree 4
    predicts $<<stumps[3].left|tex>>$ on the left and $<<stumps[3].right|tex>>$ on the right. In
    every tree, a row that lies exactly on the threshold goes left.

    | Row | OOB trees | Their predictions | Mean | $y$ | Squared error |
    |:-:|:-:|:-:|:-:|:-:|:-:|
    <% for x, y in zip(xs, ys) if x in predictions %>
    | <<x>> | <<members[x]>> | <% for tree in members[x]|sort %>
    $<<stumps[tree - 1](x)|tex>>$<<", " * (not loop.last)>>
    <%- endfor %> | $<<predictions[x]|tex>>$ | <<y>> | $<<((y - predictions[x]) ** 2)|tex>>$ |
    <% endfor %>

    The table has <<predictions|length>> of the 6 rows, so the coverage is
    $<<coverage|tex>>$. The mean of their squared errors is $<<mse|tex>>$. No row was scored by a
    tree that had seen its target, which would have flattered the ensemble (**<<reason>>**).
    """
)
