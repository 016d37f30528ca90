"""Choosing the number of neighbours on rows that take no part in their own vote."""

import random
from itertools import combinations
from typing import Any

from grader.authoring import Exercise, between, given
from grader.reference.neighbours import vote

KS = (1, 3, 5)

Votes = list[list[int]]


def positions(rng: random.Random) -> list[int]:
    """Eight values, none halfway between two others, so that no distances from a row tie."""
    xs: list[int] = []
    for x in rng.sample(range(1, 41), 40):
        if len(xs) < 8 and all(a + c != 2 * b for a, b, c in combinations(sorted([*xs, x]), 3)):
            xs.append(x)
    return sorted(xs) if len(xs) == 8 else positions(rng)


def noisy_classes(rng: random.Random) -> list[int]:
    border, flipped, first = rng.randint(3, 5), rng.randrange(8), rng.randrange(2)
    return [first ^ (row >= border) ^ (row == flipped) for row in range(8)]


ex = Exercise(
    "Choosing k",
    """
    The $k$-nearest-neighbour classifier gives a point the class that most of the $k$ nearest
    training rows have. First watch what $k$ does, then choose it by hand for a small table.
    """,
    xs=given([1, 3, 4, 8, 17, 20, 21, 27], vary=positions),
    ys=given([0, 0, 1, 0, 1, 1, 1, 1], vary=noisy_classes),
)


def moon_models(ks: Any) -> Any:
    from sklearn.datasets import make_moons
    from sklearn.neighbors import KNeighborsClassifier

    train = make_moons(200, noise=0.3, random_state=0)
    validation = make_moons(1000, noise=0.3, random_state=1)
    return train, validation, {k: KNeighborsClassifier(k).fit(*train) for k in ks}


@ex.demo
def show_effect_of_k() -> None:
    """Run this cell. It fits the classifier to 200 noisy points, and scores it on 1,000 others."""
    import matplotlib.pyplot as plt
    import numpy as np

    ks = [1, 3, 5, 9, 15, 25, 45, 75, 125, 199]
    (X, y), validation, models = moon_models(ks)
    _, axes = plt.subplots(1, 4, figsize=(13, 3.2), layout="constrained")
    across, up = np.meshgrid(np.linspace(-2, 3, 90), np.linspace(-1.5, 2, 90))
    for ax, k in zip(axes, [1, 15, 125], strict=False):
        classes = models[k].predict(np.c_[across.ravel(), up.ravel()]).reshape(across.shape)
        ax.contourf(across, up, classes, levels=1, cmap="coolwarm", alpha=0.25)
        ax.scatter(X[:, 0], X[:, 1], c=y, cmap="coolwarm", s=10)
        ax.set(title=f"k = {k}", xticks=[], yticks=[])
    axes[3].plot(ks, [models[k].score(X, y) for k in ks], "o-", label="training")
    axes[3].plot(ks, [models[k].score(*validation) for k in ks], "s--", label="validation")
    axes[3].set(xscale="log", xlabel="k", ylabel="accuracy")
    axes[3].legend()
    plt.show()


ex.choice(
    "perfect",
    "Why is the training accuracy perfect at $k = 1$?",
    right="Each training point is its own nearest neighbour.",
    wrong={
        "The two classes do not overlap anywhere.": "The plots show points among the other class.",
        "One neighbour is enough to average out the noise.": "One label averages nothing.",
        "The boundary at $k = 1$ is the true one.": "Then validation accuracy would peak there.",
    },
    points=1,
)

ex.choice(
    "large",
    "Why do both curves fall when $k$ nears the number of training points?",
    right="Nearly the same points vote everywhere, so the model underfits.",
    wrong={
        "The boundary bends round single points, so the model overfits.": (
            "That happens at small k, and it raises the training accuracy."
        ),
        "Most of the votes end in a tie, which is then broken at random.": (
            "With two classes and an odd k, no vote can tie."
        ),
        "Far points are given more weight than near ones.": "Every neighbour has one vote.",
    },
    points=1,
)

ex.text(
    """
    With few rows, use **leave-one-out** validation: classify each row by the vote of the $k$
    nearest among the *other* rows, and count the rows that come out wrong. The distance between two
    rows is the difference of their $x$.

    << table(["row"] + (range(1, 9) | list), [["x"] + xs, ["class"] + ys]) >>
    """
)


def by_distance(xs: list[int], ys: list[int]) -> Votes:
    return [[y for _, y in sorted(zip([abs(x - at) for x in xs], ys, strict=True))] for at in xs]


@ex.step
def others(xs: list[int], ys: list[int]) -> Votes:
    return [labels[1:] for labels in by_distance(xs, ys)]


others.mistake(
    "votes_for_itself",
    "Each row takes part in its own vote here, which gives the training error. Leave it out.",
    lambda xs, ys: by_distance(xs, ys),
)


def misclassified(others: Votes, ys: list[int], k: int) -> set[int]:
    return {row + 1 for row, labels in enumerate(others) if vote(labels[:k]) != ys[row]}


@ex.part(points=1, possible=between(1, 8))
def missed(others: Votes, ys: list[int]) -> set[int]:
    """Which rows come out wrong with $k = 1$? Give their row numbers."""
    return misclassified(others, ys, 1)


@ex.part(points=2, possible=between(0, 8))
def errors(missed: set[int], others: Votes, ys: list[int]) -> tuple[int, int, int]:
    """How many rows come out wrong with $k = 1$, $k = 3$ and $k = 5$?"""
    return len(missed), len(misclassified(others, ys, 3)), len(misclassified(others, ys, 5))


errors.mistake(
    "right_rows_counted",
    "These are the numbers of rows that come out right. Count the others.",
    lambda others, ys: tuple(len(ys) - len(misclassified(others, ys, k)) for k in KS),
)


@ex.part(points=1)
def best(errors: tuple[int, ...]) -> int:
    """Which of these three values of $k$ does leave-one-out validation choose?"""
    return KS[errors.index(min(errors))]


@ex.require
def one_winner_beyond_the_nearest(errors: tuple[int, ...]) -> bool:
    return errors.count(min(errors)) == 1 and errors[0] > min(errors)


ex.worked(
    """
    At $k = 1$ a training point finds itself, so the training accuracy says nothing. At very large
    $k$ the same crowd votes everywhere, and the shape of the classes is lost. Validation finds the
    $k$ between the two.

    For each row, list the classes of the five nearest other rows, nearest first:

    | row | class | neighbours' classes |
    |:-:|:-:|:-:|
    <% for labels in others %>
    | <<loop.index>> | <<ys[loop.index0]>> | << labels[:5] | join(", ") >> |
    <% endfor %>

    The first neighbour is wrong for rows << missed | sort | join(", ") >>. The majorities of the
    first 1, 3 and 5 are wrong for <<errors[0]>>, <<errors[1]>> and <<errors[2]>> of the rows, so
    $k = <<best>>$ is chosen.
    """
)
