"""An estimator class, with a ban."""

from typing import Any, Self

import numpy as np

from grader.authoring import Draw, Submitted, Task, apart, expect_result
from grader.questions.libraries import READY_MADE


def problem(draw: Draw) -> dict[str, Any]:
    n = draw.size(2, 100)
    points = draw.array(n + draw.size(1, 8), draw.width(), largest=100, smallest=0.01, summed=True)
    k = draw.randint(1, draw.choice([min(n, 5), n]))
    return {"k": k, "X": points[:n], "y": np.array(draw.labels(n)), "Z": points[n:]}


def on_a_line(k: int, xs: list[float], labels: list[Any], z: float) -> dict[str, Any]:
    return {
        "k": k,
        "X": np.array([xs], float).T,
        "y": np.array(labels),
        "Z": np.array([[z]], float),
    }


task = Task(
    "A nearest-neighbour classifier",
    """
    In scikit-learn a model is an *estimator*: an object that takes its settings when it is made,
    learns in `fit`, and answers in `predict`. Write one, `KNNClassifier(k)`, in which the `k`
    training points nearest to a point, by Euclidean distance, have one vote each.

    - `fit(X, y)` takes an `(n, d)` array of points and an array of their `n` classes. It sets the
      attribute `classes_` to the distinct classes in sorted order, and returns `self`. Fitting
      again forgets the earlier data.
    - `predict_proba(Z)` takes an `(m, d)` array. It returns the shares of the votes, with a row for
      each point and a column for each of `classes_`.
    - `predict(Z)` returns each point's class with the most votes. A tied vote goes to the class
      that comes first in `classes_`.

    There are 1 to 100 training points, and `1 <= k <= n`. Points have 1 to 20 coordinates: floats
    of any sign, up to 100 in size. Points may coincide, but no hidden case has a tie for the `k`-th
    place. The classes are all integers or all strings. You may call your `distance_matrix`.
    """,
    cases=problem,
    count=25,
    examples=[
        """
        X, y = np.array([[0.0], [1.0], [3.0], [7.0]]), np.array(["dog", "cat", "dog", "fox"])
        KNNClassifier(2).fit(X, y).predict_proba(np.array([[0.0], [6.0]]))
        """,
        """
        X, y = np.array([[0.0], [1.0], [3.0], [7.0]]), np.array(["dog", "cat", "dog", "fox"])
        KNNClassifier(2).fit(X, y).predict(np.array([[0.0], [6.0]]))
        """,
    ],
    forbid=READY_MADE,
)


@task.solution
class KNNClassifier:
    """Classifies a point by the vote of its `k` nearest training points."""

    classes_: np.ndarray

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Keep the training data, set `classes_`, and return `self`."""
        self.X, self.y, self.classes_ = X, y, np.unique(y)
        return self

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        """Return each class's share of the votes, for each row of `Z`."""
        distances = np.linalg.norm(Z[:, None, :] - self.X, axis=2)
        votes = self.y[np.argsort(distances, axis=1)[:, : self.k]]
        return np.column_stack([(votes == c).mean(axis=1) for c in self.classes_])

    def predict(self, Z: np.ndarray) -> np.ndarray:
        """Return a class for each row of `Z`."""
        columns = self.predict_proba(Z).argmax(axis=1)
        return np.asarray(self.classes_[columns])


task.worked(
    """
    `fit` only keeps the data: all the work is done when predicting. Indexing the classes with the
    first $k$ columns of `argsort` gives a row of votes for each point, and the mean of `votes == c`
    is the share of class `c`. `predict` builds on `predict_proba`, so the two cannot disagree.
    `argmax` returns the first maximum, which settles a tie as asked.
    """
)
task.equivalent(
    "Shares that differ do so by at least 1/100.",
    "self.predict_proba(Z) -> rounded(self.predict_proba(Z))",
)


@task.require
def clear_neighbours(k: int, X: np.ndarray, Z: np.ndarray) -> bool:
    """No rounding changes who votes. An expanded square can put equal decimals at distance NaN."""
    ranked = np.sort(np.linalg.norm(Z[:, None, :] - X, axis=2))
    is_clear = k == len(X) or all(map(apart, ranked[:, k - 1], ranked[:, k]))
    return is_clear and bool(ranked.min() > 0 or (X % 1 == 0).all())


shares = task.compare(
    "shares",
    "`predict_proba` gives each class's share of the votes.",
    calls=lambda KNNClassifier, k, X, y, Z: KNNClassifier(k).fit(X, y).predict_proba(Z),
    points=2,
    always=[
        on_a_line(1, [5], [7], 0),
        on_a_line(3, [0, 0, 1, 4], [1, 2, 2, 0], 0),
        on_a_line(1, [1.00004, -0.99996], [0, 1], 0),
    ],
)
winners = task.compare(
    "winners",
    "`predict` gives the class that wins the vote.",
    calls=lambda KNNClassifier, k, X, y, Z: KNNClassifier(k).fit(X, y).predict(Z),
    points=2,
    always=[on_a_line(2, [1, 2, 3], y, 0) for y in ([8, 1, 0], [9, 10, 2], ["b", "a", "c"])],
)


@task.check(points=1, count=6, law=True)
def own_data(KNNClassifier: Submitted, k: int, X: np.ndarray, y: np.ndarray, Z: np.ndarray) -> None:
    """Each model has the `classes_` and the data of its own last `fit`."""
    first = KNNClassifier(k).fit(X, y).predict_proba(Z)
    model = KNNClassifier(k).fit(X[::-1], y).fit(X, y)
    KNNClassifier(k).fit(X, np.arange(len(X)))
    expect_result(model.classes_, np.unique(y), called="`classes_`")
    expect_result(model.predict_proba(Z), first)


shares.catches(
    "counts_for_shares",
    "These are the numbers of votes. Divide them by k.",
    {".mean(axis=1)": ".sum(axis=1)"},
)
shares.catches(
    "classes_as_met",
    "The classes stand in the order in which y has them. Sort them, as np.unique does.",
    {"np.unique(y)": "np.array(list(dict.fromkeys(y)))"},
    also=[winners, own_data],
)
shares.catches(
    "manhattan_neighbours",
    "These are the neighbours by Manhattan distance. Add the squares of the differences.",
    {"axis=2": "ord=1, axis=2"},
    also=[winners],
)
winners.catches(
    "column_for_class",
    "argmax gives the number of a column. Look its class up in classes_.",
    {"self.classes_[columns]": "columns"},
)
winners.catches(
    "tie_to_last_class",
    "A tied vote goes to the last of the tied classes here. It belongs to the first.",
    {"(Z).argmax": "(Z)[:, ::-1].argmax", "[columns]": "[::-1][columns]"},
)
