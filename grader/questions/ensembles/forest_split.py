"""The root of a forest's tree and of an ExtraTrees tree, from given draws."""

import random
from collections.abc import Iterable
from fractions import Fraction

from grader.authoring import Exercise, between, given
from grader.reference import forests
from grader.reference.bagging import drawn
from grader.reference.impurity import gini
from grader.reference.splits import Split, minimisers

Table = list[list[int]]  # one list for each feature
Pair = tuple[Fraction, Fraction]
Test = tuple[int, Fraction]  # a feature's number and a threshold
ROWS = 6


def some_labels(rng: random.Random) -> list[int]:
    return rng.sample([0, 1] * (ROWS // 2), ROWS)


def some_columns(rng: random.Random, labels: list[int], offered: list[int]) -> Table:
    """The feature that is not offered separates the classes, to tempt those who overlook that."""
    tempting = [rng.randint(1, 4) + 5 * label for label in labels]
    return [rng.sample(range(1, 10), ROWS) if j in offered else tempting for j in (1, 2, 3)]


def some_bootstrap(rng: random.Random) -> list[int]:
    rows = rng.sample(range(1, ROWS + 1), ROWS - 1)
    return sorted([*rows, rows[0]])


def some_draws(rng: random.Random) -> list[Fraction]:
    return [Fraction(n, 10) for n in rng.sample([2, 3, 4, 6, 7, 8], 2)]


def search(columns: Table, labels: list[int], rows: list[int], features: Iterable[int]) -> Test:
    points = drawn(list(zip(*columns, strict=True)), rows)
    index, split = forests.forest_split(points, drawn(labels, rows), [j - 1 for j in features])
    return index + 1, split.threshold


ex = Exercise(
    "Where forests and ExtraTrees get their randomness",
    r"""
    Two trees are about to split their roots. Their random draws have been made for you.

    <<table(["Row", "$x_1$", "$x_2$", "$x_3$", "Class"], zip(range(1, 7), *(columns + [labels])))>>

    Rows with $x_j \le s$ go left. A split's score is its weighted Gini impurity
    $(n_L G_L + n_R G_R)/n$, where $G = 1 - \sum_k p_k^2$ and $p_k$ is the share of class $k$. The
    lowest score wins. At the root, both trees drew the features $x_<<offered[0]>>$ and
    $x_<<offered[1]>>$ to try.

    - The **random forest's** tree is grown on the bootstrap of rows <<bootstrap>>, where a row
      counts as often as it was drawn. For each drawn feature, it tries every midpoint of
      neighbouring distinct values in the bootstrap.
    - The **ExtraTrees** tree is grown on all the rows, once each. For each drawn feature it tries
      just one threshold, $s = a + u\,(b - a)$, where $a$ and $b$ are its least and greatest value
      in the node. It drew $u = <<draws[0]|decimal>>$ for $x_<<offered[0]>>$ and
      $u = <<draws[1]|decimal>>$ for $x_<<offered[1]>>$.
    """,
    labels=given([0, 1, 0, 1, 1, 0], vary=some_labels),
    offered=given([1, 3], vary=[[1, 2], [1, 3], [2, 3]]),
    columns=given([[2, 3, 5, 8, 9, 7], [1, 7, 3, 8, 6, 2], [4, 8, 1, 3, 6, 9]], vary=some_columns),
    bootstrap=given([1, 2, 3, 3, 5, 6], vary=some_bootstrap),
    draws=given([Fraction(8, 10), Fraction(2, 10)], vary=some_draws),
)


@ex.step
def searched(
    columns: Table, labels: list[int], bootstrap: list[int], offered: list[int]
) -> list[list[Split[int]]]:
    """The best splits of each drawn feature."""
    classes = drawn(labels, bootstrap)
    return [minimisers(drawn(xs, bootstrap), classes, gini) for xs in drawn(columns, offered)]


@ex.require
def one_best_split_and_it_is_imperfect(searched: list[list[Split[int]]]) -> bool:
    best, second, *_ = sorted(split.score for splits in searched for split in splits)
    return 0 < best < second


@ex.step
def sample(bootstrap: list[int]) -> list[int]:
    return bootstrap


sample.mistake(
    "bootstrap_ignored",
    "This comes from the whole table. The forest's tree sees only its bootstrap.",
    lambda: list(range(1, ROWS + 1)),
)
sample.mistake(
    "repeats_dropped",
    "A row that was drawn twice counts twice, in the class shares and in the weights.",
    lambda bootstrap: sorted(set(bootstrap)),
)


@ex.part(points=2, possible=between(1, 9))
def root(columns: Table, labels: list[int], sample: list[int], offered: list[int]) -> Test:
    """Give the forest tree's split as (feature number, threshold)."""
    return search(columns, labels, sample, offered)


@root.mistake
def all_features_tried(
    columns: Table, labels: list[int], sample: list[int], offered: list[int]
) -> Test:
    """That feature splits best, but it was not drawn at this node, so the tree cannot use it."""
    return search(columns, labels, sample, {1, 2, 3} - set(offered))


@ex.part(points=1)
def score(columns: Table, labels: list[int], sample: list[int], root: Test) -> Fraction:
    """Give the score of the forest tree's split."""
    feature, threshold = root
    xs = drawn(columns[feature - 1], sample)
    return forests.split_at(xs, drawn(labels, sample), threshold).score


@ex.part(points=1, possible=between(0, 9))
def extra_thresholds(columns: Table, offered: list[int], draws: list[Fraction]) -> Pair:
    """Give the thresholds that ExtraTrees tries for $x_<<offered[0]>>$ and $x_<<offered[1]>>$."""
    first, second = map(forests.random_threshold, drawn(columns, offered), draws)
    return first, second


@extra_thresholds.mistake
def minimum_not_added(columns: Table, offered: list[int], draws: list[Fraction]) -> list[Fraction]:
    """This is the distance from the feature's least value. Add that value."""
    return [u * (max(xs) - min(xs)) for xs, u in zip(drawn(columns, offered), draws, strict=True)]


@ex.require
def thresholds_miss_the_rows(extra_thresholds: Pair) -> bool:
    return all(threshold.denominator > 1 for threshold in extra_thresholds)


@ex.step
def tried(
    columns: Table, labels: list[int], offered: list[int], extra_thresholds: Pair
) -> list[Split[int]]:
    pairs = zip(drawn(columns, offered), extra_thresholds, strict=True)
    return [forests.split_at(xs, labels, threshold) for xs, threshold in pairs]


@ex.part(points=2, possible=between(0, 1))
def extra_scores(tried: list[Split[int]]) -> Pair:
    """Give the scores of the two splits that ExtraTrees tries, in the same order."""
    return tried[0].score, tried[1].score


extra_scores.mistake(
    "unweighted_children",
    "The two children count equally here. Weight each impurity by the child's number of rows.",
    lambda tried: [(gini(split.left) + gini(split.right)) / 2 for split in tried],
)


@ex.require
def one_random_split_is_better(extra_scores: Pair) -> bool:
    return extra_scores[0] != extra_scores[1]


@ex.part(points=0.5)
def extra_feature(extra_scores: Pair, offered: list[int]) -> int:
    """Give the number of the feature on which ExtraTrees splits."""
    return min(zip(extra_scores, offered, strict=True))[1]


ex.choice(
    "why",
    "Why do both methods let a node try only some of the features?",
    right="The trees become less alike, so that averaging them removes more variance.",
    wrong={
        "Each tree becomes more accurate, so that their average is more accurate too.": (
            "A tree that is denied its best split is usually a little worse by itself."
        ),
        "Useless features are found and then left out of all the trees that follow.": (
            "The features are drawn blindly, and afresh at every node."
        ),
        "Each tree can then correct the errors that the earlier trees have made.": (
            "That is boosting. These trees are grown independently of each other."
        ),
    },
    points=1,
)


ex.worked(
    r"""
    <% macro splits(found) %>
    | Feature | Threshold | Classes on the left | Classes on the right | Score |
    |:-:|:-:|:-:|:-:|:-:|
    <% for j, s in zip(offered, found) %>
    | $x_<<j>>$ | <<s.threshold|decimal>> | <<s.left>> | <<s.right>> | <<s.score>> |
    <% endfor %>
    <% endmacro %>
    **The forest's tree** writes out its six drawn rows, the repeat included, and finds the best
    midpoint of each drawn feature:

    <<splits(searched|map("first"))>>

    It splits at $x_<<root[0]>> \le <<root[1]|decimal>>$. The remaining feature would separate the
    classes perfectly, but it was not drawn.

    **ExtraTrees** uses the whole table and scores only its two random thresholds:

    <<splits(tried)>>

    It splits on $x_<<extra_feature>>$. The thresholds are random, but the choice between them is
    not. Both methods accept somewhat worse trees in return for trees that differ from each other:
    what all trees share cannot be averaged away.
    """
)
