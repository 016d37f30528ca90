"""Comparing splits by weighted Gini impurity."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations
from random import Random
from typing import Literal

from grader.authoring import Box, Exercise, between, given, show, tree_picture
from grader.reference.impurity import error_rate, gain, gini, labels_from, weighted

Counts = tuple[int, int]
Splits = dict[str, tuple[Counts, Counts]]
Labels = Sequence[int]
Score = Callable[[Labels, Labels], Fraction]

PARENTS = [(zeros, rows - zeros) for rows in (8, 10, 12) for zeros in range(3, rows - 2)]


def children_of(parent: Counts) -> list[Counts]:
    """Every left child whose class shares differ from the parent's, so that the split gains."""
    zeros, ones = parent
    return [(i, j) for i in range(zeros + 1) for j in range(ones + 1) if i * ones != j * zeros]


def half(rng: Random, parent: Counts) -> Counts:
    return rng.choice([left for left in children_of(parent) if 2 * sum(left) == sum(parent)])


def not_half(rng: Random, parent: Counts) -> Counts:
    return rng.choice([left for left in children_of(parent) if 2 * sum(left) != sum(parent)])


ex = Exercise(
    "Which split is better?",
    r"""
    We write a node as (rows of class 0, rows of class 1). If the two classes have the shares $p_0$
    and $p_1$ in a node, its Gini impurity is $G = 1 - p_0^2 - p_1^2$. The **weighted Gini** of a
    split is the mean of its children's impurities, with their row counts as weights.

    A parent node holds <<parent>>. Split A makes the children <<splits.A|join(" and ")>>.
    Split B makes the children <<splits.B|join(" and ")>>.

    <<drawings.A>> <<drawings.B>>
    """,
    parent=given((3, 5), vary=PARENTS),
    left_a=given((3, 1), vary=half),
    left_b=given((1, 3), vary=half),
    left_c=given((0, 3), vary=not_half),
    left_d=given((1, 0), vary=not_half),
)


@ex.step
def splits(
    parent: Counts, left_a: Counts, left_b: Counts, left_c: Counts, left_d: Counts
) -> Splits:
    lefts = {"A": left_a, "B": left_b, "C": left_c, "D": left_d}
    return {name: ((i, j), (parent[0] - i, parent[1] - j)) for name, (i, j) in lefts.items()}


@ex.step
def drawings(parent: Counts, splits: Splits) -> dict[str, str]:
    return {
        name: tree_picture(
            Box(f"Split {name}\n{show(parent)}", Box(show(left)), Box(show(right))),
            alt=f"Split {name} as a tree",
            edges=("left", "right"),
        )
        for name, (left, right) in splits.items()
    }


@ex.step
def impurities(splits: Splits) -> dict[Counts, Fraction]:
    return {child: gini(labels_from(child)) for split in splits.values() for child in split}


@ex.step
def score() -> Score:
    return partial(weighted, gini)


@score.mistake
def unweighted_mean() -> Score:
    """That is the plain mean of the two impurities. Weight each child by its share of the rows."""
    return lambda left, right: (gini(left) + gini(right)) / 2


@score.mistake
def plain_sum() -> Score:
    """That is the sum of the two impurities. First multiply each by its share of the rows."""
    return lambda left, right: gini(left) + gini(right)


score.mistake(
    "uses_error_rate",
    "That is the share of misclassified rows. Gini impurity squares the class shares.",
    lambda: partial(weighted, error_rate),
)


@score.mistake
def one_class_term() -> Score:
    """p(1 − p) is one class's term. Gini impurity has such a term for each of the classes."""
    return lambda left, right: weighted(gini, left, right) / 2


score.mistake(
    "reports_gain",
    "That is the gain, the fall from the parent's impurity. Give the impurity that remains.",
    lambda: partial(gain, gini),
)


@ex.part(points=1, possible=between(0, 1))
def gini_a(splits: Splits, score: Score) -> Fraction:
    """Find the weighted Gini of split A."""
    return score(*map(labels_from, splits["A"]))


@ex.part(points=1, possible=between(0, 1))
def gini_b(splits: Splits, score: Score) -> Fraction:
    """Find the weighted Gini of split B."""
    return score(*map(labels_from, splits["B"]))


@ex.part(points=0.5)
def better(gini_a: Fraction, gini_b: Fraction) -> Literal["A", "B"]:
    """Which of the two splits does a tree prefer?"""
    if gini_a == gini_b:
        raise ValueError("equal scores give no reason to prefer either split")
    return "A" if gini_a < gini_b else "B"


better.mistake(
    "prefers_higher",
    "Impurity measures how mixed the children are, so a tree wants it as low as possible.",
    lambda better: "B" if better == "A" else "A",
)


ex.text(
    """
    Here are two more splits of the same parent. Split C makes the children
    <<splits.C|join(" and ")>>. Split D makes the children <<splits.D|join(" and ")>>.

    <<drawings.C>> <<drawings.D>>
    """
)


@ex.part(points=1)
def gini_c(splits: Splits, score: Score) -> Fraction:
    """Find the weighted Gini of split C."""
    return score(*map(labels_from, splits["C"]))


@ex.part(points=1)
def gini_d(splits: Splits, score: Score) -> Fraction:
    """Find the weighted Gini of split D."""
    return score(*map(labels_from, splits["D"]))


@ex.require
def scores_differ(gini_a: Fraction, gini_b: Fraction, gini_c: Fraction, gini_d: Fraction) -> bool:
    scores = (Fraction(0), gini_a, gini_b, gini_c, gini_d)
    return all(abs(one - other) > Fraction(1, 200) for one, other in combinations(scores, 2))


@ex.require
def error_rates_differ(splits: Splits) -> bool:
    a, b = (weighted(error_rate, *map(labels_from, splits[name])) for name in "AB")
    return a != b


@ex.require
def weights_matter(splits: Splits, gini_c: Fraction, gini_d: Fraction) -> bool:
    return all(
        abs(unweighted_mean()(*map(labels_from, splits[name])) - right) > Fraction(1, 200)
        for name, right in (("C", gini_c), ("D", gini_d))
    )


ex.choice(
    "reason",
    "Why are the children weighted by their sizes?",
    right="Each row then counts equally, so a tiny pure child cannot hide a large mixed one.",
    wrong={
        "A larger child always has the higher impurity, and the weights make up for that.": (
            "Impurity depends on the class shares alone. A large child can be pure."
        ),
        "The weights make sure that the split with the most equal children always wins.": (
            "An uneven split wins whenever it separates the classes better."
        ),
        "The weights give the rarer class as much influence as the commoner class has.": (
            "These weights belong to the children, not to the classes. Every row counts the same."
        ),
    },
    points=0.5,
)

ex.worked(
    r"""
    A child $(a, b)$ has the impurity
    $1 - \left(\frac{a}{a+b}\right)^2 - \left(\frac{b}{a+b}\right)^2$. Multiply it by the child's
    share of the <<parent|sum>> rows, and add the two products.

    | Split | Children | Weight × impurity, left and right | Weighted Gini |
    |:-:|:-:|:-:|:-:|
    <% for name, total in zip("ABCD", (gini_a, gini_b, gini_c, gini_d)) %>
    | <<name>> | <<splits[name]|join(", ")>> | $<% for child in splits[name] %>
    \frac{<<child|sum>>}{<<parent|sum>>} \cdot <<impurities[child]|tex>><<" + " * loop.first>>
    <%- endfor %>$ | $<<total|tex>>$ |
    <% endfor %>

    Of A and B, split **<<better>>** leaves less impurity, so a tree prefers it.

    The children of A and B are equal in size, so their plain mean happens to be right. For C and D
    it is not. With the weights, the score is the mean over *rows* of the impurity of the child
    that each row lands in. Without them, cutting off a single row would always give a pure child
    that counts for half of the score (**<<reason>>**).
    """
)
