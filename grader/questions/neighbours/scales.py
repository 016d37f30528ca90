"""How the units of the features decide who is a neighbour."""

import random
from fractions import Fraction
from math import sqrt
from typing import Any

from grader.authoring import Exercise, between, given
from grader.reference.exact import Point
from grader.reference.impurity import mean, mse
from grader.reference.neighbours import squared_distance
from grader.reference.scaling import deviation, z_scores

Pair = tuple[Fraction, Fraction]
Rows = list[tuple[int, int]]

STEPS = (-7, -1, 1, 7)  # their standard deviation is a whole number


def customers(rng: random.Random) -> Rows:
    age, years = rng.randint(35, 55), rng.randint(1, 2)
    income, money = rng.randrange(3000, 5001, 500), rng.choice([100, 200, 300])
    steps = zip(STEPS, rng.sample(STEPS, 4), strict=True)
    return rng.sample([(age + years * a, income + money * b) for a, b in steps], 4)


def newcomer(rng: random.Random, rows: Rows) -> tuple[int, int]:
    def within(column: tuple[int, ...]) -> int:
        return min(column) + (max(column) - min(column)) // 14 * rng.randint(1, 13)

    ages, incomes = zip(*rows, strict=True)
    return within(ages), within(incomes)


ex = Exercise(
    "Features on different scales",
    r"""
    The Euclidean distance adds up the squared differences of all features, whatever their units.
    To **standardise** a feature is to replace each value $v$ by $z = (v - m)/s$, where $m$ is the
    mean of its $n$ training values and $s = \sqrt{\frac1n \sum_i (v_i - m)^2}$.
    """,
    rows=given([(26, 3800), (38, 2600), (42, 5400), (54, 4200)], vary=customers),
    new=given((30, 4400), vary=newcomer),
)


def noise_accuracies(spread: float) -> Any:
    import numpy as np
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rng, scores = np.random.default_rng(0), []
    models = KNeighborsClassifier(15), make_pipeline(StandardScaler(), KNeighborsClassifier(15))
    for _ in range(10):
        y = rng.integers(2, size=3500)
        X = np.c_[rng.normal(2 * y, 1), rng.normal(0, spread, size=3500)]
        scores.append([model.fit(X[:500], y[:500]).score(X[500:], y[500:]) for model in models])
    return np.mean(scores, axis=0)


@ex.demo
def show_effect_of_scale() -> None:
    """Run this cell. One feature, with a spread near 1, tells two equally common classes apart. A
    second is pure noise, and is measured in ever smaller units, so that its numbers grow. Each
    accuracy is the mean over ten data sets.
    """
    import matplotlib.pyplot as plt

    spreads = [1, 3, 10, 30, 100, 300]
    raw, standardised = zip(*map(noise_accuracies, spreads), strict=True)
    _, ax = plt.subplots(figsize=(6, 3.2), layout="constrained")
    ax.plot(spreads, raw, "o-", label=f"as measured: ends at {raw[-1]:.2f}")
    ax.plot(spreads, standardised, "s--", label=f"standardised: ends at {standardised[-1]:.2f}")
    ax.set(xscale="log", xlabel="standard deviation of the noise", ylabel="test accuracy, k = 15")
    ax.legend()
    plt.show()


ex.choice(
    "why",
    "Why does standardising restore the accuracy?",
    right="The noise no longer outweighs the useful feature in the distance.",
    wrong={
        "The noise is recognised as useless and dropped from the distance.": (
            "Standardising never sees the labels. The noise stays, on the same scale as the rest."
        ),
        "Subtracting the means moves the points of each class closer together.": (
            "Shifting all points alike changes no distance."
        ),
        "Both features become normally distributed, as the method assumes.": (
            "Shifting and scaling keep a distribution's shape, and the vote assumes none."
        ),
    },
    points=1,
)

ex.text(
    """
    Now by hand. These are the training rows, and a new customer has age <<new[0]>> and income
    <<new[1]>>.

    | row | age | income |
    |:-:|:-:|:-:|
    <% for age, income in rows %>
    | <<loop.index>> | <<age>> | <<income>> |
    <% endfor %>
    """
)


def closest(squares: Any) -> int:
    return int(squares.index(min(squares))) + 1


@ex.step
def raw(rows: Rows, new: Point) -> list[Fraction]:
    return [squared_distance(row, new) for row in rows]


@ex.part(points=1)
def nearest_raw(raw: list[Fraction]) -> int:
    """Which row is nearest to the new customer, with the features as they are?"""
    return closest(raw)


@ex.step
def means(rows: Rows) -> list[Fraction]:
    return [mean(column) for column in zip(*rows, strict=True)]


@ex.part(points=1, possible=between(0))
def deviations(rows: Rows) -> Pair:
    """Find $s$ for age and for income."""
    ages, incomes = zip(*rows, strict=True)
    return deviation(ages), deviation(incomes)


deviations.mistake(
    "sample_deviations",
    "The sum of squares is divided by n - 1 here. Divide it by n.",
    lambda rows: [sqrt(mse(c) * len(c) / (len(c) - 1)) for c in zip(*rows, strict=True)],
)
deviations.mistake(
    "variances",
    "These are the variances. Take their square roots.",
    lambda rows: [mse(column) for column in zip(*rows, strict=True)],
)
deviations.mistake(
    "newcomer_included",
    "The new customer is counted in. The statistics come from the training rows alone.",
    lambda rows, new: [deviation(column) for column in zip(*rows, new, strict=True)],
)


@ex.part(points=1)
def z(new: Point, means: Point, deviations: Pair) -> Pair:
    """Standardise the new customer's age and income."""
    age, income = z_scores(new, means, deviations)
    return age, income


z.mistake(
    "not_centred",
    "Subtract the training mean before you divide.",
    lambda new, deviations: z_scores(new, (0, 0), deviations),
)


@ex.step
def scaled(rows: Rows, means: Point, deviations: Pair) -> list[tuple[Fraction, ...]]:
    return [z_scores(row, means, deviations) for row in rows]


@ex.part(points=2, possible=between(0))
def squares(scaled: list[Point], z: Pair) -> list[Fraction]:
    """After standardising, find the **squared** distance from the new customer to rows 1 to 4."""
    return [squared_distance(row, z) for row in scaled]


squares.mistake(
    "roots_taken",
    "These are the distances themselves. Their squares are asked for.",
    lambda scaled, z: [sqrt(squared_distance(row, z)) for row in scaled],
)


@ex.part(points=1)
def nearest(squares: tuple[Fraction, ...]) -> int:
    """Which row is nearest after standardising?"""
    return closest(squares)


@ex.require
def another_row_is_nearest(raw: list[Fraction], squares: tuple[Fraction, ...]) -> bool:
    alone = all(found.count(min(found)) == 1 for found in (raw, squares))
    return alone and closest(raw) != closest(squares)


ex.worked(
    r"""
    A feature's say in the distance grows with the square of its spread. Large noise picks the
    neighbours alone, and the vote is no better than a coin. Standardising keeps the noise, but
    gives it no more say than the useful feature.

    In the table, income's numbers swamp the ages, and row <<nearest_raw>> is nearest. The means are
    <<means[0]>> and <<means[1]>>, and the deviations <<deviations[0]>> and <<deviations[1]>>, so
    the new customer becomes (<< z | decimal | join(", ") >>).

    | row | squared distance before | standardised | squared distance after |
    |:-:|:-:|:-:|:-:|
    <% for before, row, after in zip(raw, scaled, squares) %>
    | <<loop.index>> | <<before>> | (<< row | decimal | join(", ") >>) | << after | decimal >> |
    <% endfor %>

    Now row <<nearest>> is nearest.
    """
)
