"""Exact Shapley values of one prediction of a small tree."""

import random
from collections.abc import Callable
from fractions import Fraction
from itertools import product

from grader.authoring import Box, Exercise, given, tree_picture
from grader.reference import shapley
from grader.reference.exact import Point
from grader.reference.impurity import mean

Model = Callable[[Point], int]
Rows = list[tuple[int, ...]]
Values = list[Fraction]

POINT = (1, 1, 1)
COALITIONS = shapley.coalitions(3)


def four_rows(rng: random.Random) -> Rows:
    """With a row of zeros, all three features interact and the orders' weights matter."""
    return rng.sample([(0, 0, 0), *rng.sample(list(product((0, 1), repeat=3))[1:], 3)], 4)


ex = Exercise(
    "Shapley values of a small tree",
    r"""
    This regression tree $f$ has three features, each 0 or 1. We want to explain its prediction at
    the point $x = (1, 1, 1)$, compared with four *background* rows.

    <<drawing>>

    << table(["row", "$x_1$", "$x_2$", "$x_3$"], lines) >>

    The *worth* $v(S)$ of a set $S$ of features is found like this: in every background row,
    overwrite the features in $S$ with the point's values, and take the mean of the tree's four
    predictions. So $v(\{1, 2, 3\}) = f(x)$.

    Let the features join one at a time, starting from the empty set. A feature's *contribution* is
    the change in $v$ when it joins. Its *Shapley value* $\phi_j$ is its mean contribution over all
    six orders of joining.

    This is what `shap.TreeExplainer` computes when it is given background data. Without any, it
    uses the training rows' counts in the nodes instead, and its values can differ.
    """,
    leaves=given([4, 12, 8, 28], vary=lambda rng: rng.sample(range(0, 44, 4), 4)),
    background=given([(0, 0, 0), (0, 1, 1), (1, 0, 1), (0, 1, 0)], vary=four_rows),
)


@ex.step
def drawing(leaves: list[int]) -> str:
    box = Box(str(leaves[3]))
    for feature in (2, 1, 0):
        box = Box(f"x{'₁₂₃'[feature]} = 0", Box(str(leaves[feature])), box)
    rules = [f"If x{feature + 1} is 0, it predicts {leaves[feature]}." for feature in range(3)]
    return tree_picture(box, alt=f"A tree. {' Otherwise: '.join(rules)} Otherwise {leaves[3]}.")


@ex.step
def lines(background: Rows) -> Rows:
    return [(number, *row) for number, row in enumerate(background, 1)]


@ex.step
def tree(leaves: list[int]) -> Model:
    return lambda row: leaves[[*row, 0].index(0)]


@ex.step
def game(tree: Model, background: Rows) -> shapley.Game:
    return shapley.interventional(tree, POINT, background)


game.mistake(
    "absent_is_zero",
    "The features outside the set are taken to be 0. They keep each background row's values.",
    lambda tree: shapley.interventional(tree, POINT, [(0, 0, 0)]),
)
game.mistake(
    "branches_equally_likely",
    "Both branches of an unknown feature get equal weight. The background rows decide that.",
    lambda tree: shapley.interventional(tree, POINT, list(product((0, 1), repeat=3))),
)


@game.mistake
def matching_rows_only(tree: Model, background: Rows) -> shapley.Game:
    """Only the rows that already agree with the point are used. Overwrite and use all four."""

    def worth(known: shapley.Coalition) -> Fraction:
        matching = [row for row in background if all(row[j] == POINT[j] for j in known)]
        return mean([tree(row) for row in matching or [POINT]])

    return {known: worth(known) for known in COALITIONS}


@ex.part(points=1)
def base(game: shapley.Game) -> Fraction:
    r"""Find $v(\emptyset)$, the worth of no features."""
    return game[()]


base.mistake(
    "mean_of_leaves",
    "This is the mean of the leaves. A leaf counts once for each background row in it.",
    lambda leaves: mean(leaves),
)


@ex.part(points=1)
def singles(game: shapley.Game) -> list[Fraction]:
    r"""Find $v(\{1\})$, $v(\{2\})$ and $v(\{3\})$."""
    return [game[known] for known in COALITIONS[1:4]]


@ex.part(points=1)
def pairs(game: shapley.Game) -> list[Fraction]:
    r"""Find $v(\{1, 2\})$, $v(\{1, 3\})$ and $v(\{2, 3\})$."""
    return [game[known] for known in COALITIONS[4:7]]


@ex.step
def worths(base: Fraction, singles: Values, pairs: Values, tree: Model) -> shapley.Game:
    return dict(zip(COALITIONS, [base, *singles, *pairs, Fraction(tree(POINT))], strict=True))


@ex.part(points=3)
def values(worths: shapley.Game) -> list[Fraction]:
    r"""Find $\phi_1$, $\phi_2$ and $\phi_3$."""
    return shapley.values(worths)


@ex.step
def contributions(worths: shapley.Game) -> list[Values]:
    """For each feature: joining first, after either of the other two, and last."""
    return [
        [shapley.contribution(worths, j, before) for before in COALITIONS if j not in before]
        for j in range(3)
    ]


values.mistake(
    "one_order",
    "These are the contributions in the order 1, 2, 3 alone. Average over all six orders.",
    lambda worths: [shapley.contribution(worths, j, range(j)) for j in range(3)],
)
values.mistake(
    "joins_first",
    "This is what each feature adds alone. It adds something else once others have joined.",
    lambda contributions: [each[0] for each in contributions],
)
values.mistake(
    "joins_last",
    "This is what each feature adds when it joins last, which is only two of the six orders.",
    lambda contributions: [each[-1] for each in contributions],
)
values.mistake(
    "sets_weighted_equally",
    "This averages over sets, not orders. Joining first or last happens in two orders each.",
    lambda contributions: [mean(each) for each in contributions],
)


ex.choice(
    "meaning",
    "What does a large positive Shapley value of a feature show?",
    right="Its value pushes this prediction up, against the background.",
    wrong={
        "Changing it in the real world would change the true outcome.": (
            "Shapley values describe the model. A model can rely on a feature that causes nothing."
        ),
        "It raises the predictions of most of the other points as well.": (
            "The values belong to one point. At another, the same feature may lower the prediction."
        ),
        "A model fitted without it would be less accurate on new data.": (
            "No targets enter the calculation, and another feature might replace this one."
        ),
    },
    points=1,
)


@ex.require
def every_feature_matters(values: Values) -> bool:
    return len({0, *values}) == 4


@ex.step
def terms(contributions: list[Values]) -> list[list[str]]:
    return [[f"({x})" if x < 0 else str(x) for x in each] for each in contributions]


ex.worked(r"""
    Overwriting and averaging gives $v(\emptyset) = <<base>>$, the worths <<singles>> for single
    features, <<pairs>> for pairs, and $f(x) = <<leaves[3]>>$ for all three.

    A feature joins first in two of the six orders, second after each of the other features in one,
    and last in two:

    <% for first, one, other, last in terms %>
    $$\phi_<<loop.index>> = \frac{2 \cdot <<first>> + <<one>> + <<other>> + 2 \cdot <<last>>}{6}
    = <<values[loop.index0]|tex>>$$

    <% endfor %>
    As a check, the three add up to $f(x) - v(\emptyset) = <<leaves[3] - base>>$, since the
    contributions do so in every order. They share out the distance between this prediction and the
    background's mean, and say nothing about causes or accuracy.
    """)
