"""An estimator class whose cases keep clear of near ties at every step of its training."""

from itertools import pairwise
from typing import Any, Self

import numpy as np

from grader.authoring import Draw, Submitted, Task, apart, clear_lowest, expect_result
from grader.questions.libraries import READY_MADE


def problem(draw: Draw) -> dict[str, Any]:
    n, width = draw.size(3, 40), draw.width(1, 6)
    rows = draw.array(n + draw.size(1, 8), width, largest=100, smallest=0.01, summed=True)
    y = draw.sample([0, 1, *draw.choices([0, 1], k=n - 2)], n)
    draw.require(np.ptp(rows[:n], axis=0).any())
    settings = {"n_stumps": draw.size(1, 6), "rate": draw.choice([0.05, 0.1, 0.3, 0.5, 1.0])}
    return settings | {"X": rows[:n], "y": np.array(y), "Z": rows[n:]}


def on_a_line(n_stumps: int, rate: float, labels: list[int], step: float = 1) -> dict[str, Any]:
    """Evenly spaced training rows, and new rows on and just above each midpoint."""
    places = np.arange(len(labels), dtype=float)[:, None]
    X, Z = step * places, step * np.vstack([places - 0.5, places - 0.49])
    return {"n_stumps": n_stumps, "rate": rate, "X": X, "y": np.array(labels), "Z": Z}


task = Task(
    "A gradient-boosting classifier",
    r"""
    Write the estimator `BoostingClassifier(n_stumps, rate)` for the classes 0 and 1. It keeps a
    *logit* $F(x)$, and gives class 1 the probability $q = 1/(1 + e^{-F(x)})$.

    `fit(X, y)` takes an `(n, d)` array and an array of `n` classes. It forgets any earlier fit, and
    starts from $F = \ln\frac{p}{1 - p}$, where $p$ is the share of class 1. Then, `n_stumps` times:

    1. It finds the residuals $y - q$ of the current model.
    2. It chooses a feature $j$ and a threshold $s$, a midpoint of neighbouring distinct values of
       that feature. Rows with $x_j \le s$ go left. The best split leaves the least sum of squared
       differences between each residual and the mean residual of its side.
    3. It gives each side the value $\sum (y - q) / \sum q(1 - q)$, over the rows of that side.
    4. It adds `rate` times this stump to $F$.

    `fit` returns `self`. For an `(m, d)` array, `predict_proba(Z)` returns the `(m, 2)` array of
    $1 - q$ and $q$, right to six decimals. `predict(Z)` returns 1 where $q > 1/2$, and else 0.

    There are 2 to 40 rows, with both classes, and 1 to 6 features: floats of any sign, up to 100 in
    size. Values may repeat, but some feature is not constant. `n_stumps` is from 0 to 30, and
    `rate` is above 0 and at most 1. No hidden case has a tie for the best split. This is the model
    of scikit-learn's `GradientBoostingClassifier` with `max_depth=1`.
    """,
    cases=problem,
    count=15,
    examples=[
        """
        X, y = np.array([[1.0], [2.0], [3.0], [4.0], [5.0]]), np.array([0, 0, 1, 1, 0])
        BoostingClassifier(2, 0.5).fit(X, y).predict_proba(np.array([[1.0], [3.0]]))
        """
    ],
    forbid=READY_MADE,
)


def scored_splits(X: np.ndarray, residuals: np.ndarray) -> list[tuple[float, int, float]]:
    """(squared error, feature, threshold) for every split."""
    splits = []
    for feature, values in enumerate(X.T):
        for low, high in pairwise(np.unique(values)):
            sides = residuals[values <= low], residuals[values > low]
            error = sum(len(side) * side.var() for side in sides)
            splits.append((error, feature, (low + high) / 2))
    return splits


@task.solution
class BoostingClassifier:
    """Gradient boosting of stumps, for the classes 0 and 1."""

    def __init__(self, n_stumps: int, rate: float) -> None:
        self.n_stumps, self.rate = n_stumps, rate

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit `n_stumps` stumps, one after another, and return `self`."""
        self.start = np.log(y.mean() / (1 - y.mean()))
        self.stumps: list[tuple[int, float, float, float]] = []
        for _ in range(self.n_stumps):
            self._add_stump(X, y)
        return self

    def _add_stump(self, X: np.ndarray, y: np.ndarray) -> None:
        q = self.predict_proba(X)[:, 1]
        residuals, curvatures = y - q, q * (1 - q)
        _, feature, threshold = min(scored_splits(X, residuals))
        is_left = X[:, feature] <= threshold
        left, right = (residuals[i].sum() / curvatures[i].sum() for i in (is_left, ~is_left))
        self.stumps.append((feature, threshold, left, right))

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        """Return the probabilities of the classes 0 and 1, for each row of `Z`."""
        logits = np.full(len(Z), self.start)
        for feature, threshold, left, right in self.stumps:
            logits += self.rate * np.where(Z[:, feature] <= threshold, left, right)
        q = 1 / (1 + np.exp(-logits))
        return np.column_stack([1 - q, q])

    def predict(self, Z: np.ndarray) -> np.ndarray:
        """Return 0 or 1 for each row of `Z`."""
        return np.where(self.predict_proba(Z)[:, 1] > 0.5, 1, 0)


task.worked(
    r"""
    As a function of the logit, a row's cross-entropy has the slope $q - y$ and the curvature
    $q(1 - q)$. So the residuals point downhill, and a side's value is one step of Newton's method.
    The stumps are added up as logits, and only their sum becomes a probability.
    """
)
task.equivalent(
    "No training value is a midpoint.", "X[:, feature] <= threshold -> X[:, feature] < threshold"
)


@task.require
def no_close_call(n_stumps: int, rate: float, X: np.ndarray, y: np.ndarray, Z: np.ndarray) -> bool:
    """One split chosen the other way would change all that follows."""
    model = BoostingClassifier(0, rate).fit(X, y)
    for _ in range(n_stumps):
        q = model.predict_proba(X)[:, 1]
        errors = [error for error, *_ in scored_splits(X, y - q)]
        if not clear_lowest(errors) or min(q * (1 - q)) < 0.001:
            return False
        model._add_stump(X, y)
    has_sides = all(apart(z[j], threshold) for j, threshold, *_ in model.stumps for z in Z)
    return has_sides and all(apart(q, 0.5) for q in model.predict_proba(Z)[:, 1])


probabilities = task.compare(
    "probabilities",
    "`predict_proba` gives the probabilities of both classes.",
    calls=lambda BoostingClassifier, n_stumps, rate, X, y, Z: (
        BoostingClassifier(n_stumps, rate).fit(X, y).predict_proba(Z)
    ),
    points=4,
    tolerance=1e-6,
    always=[
        on_a_line(0, 1, [0, 1, 1]),
        on_a_line(1, 1, [0, 1]),
        on_a_line(30, 0.01, [1, 1, 0]),
        on_a_line(1, 1, [0, 0, 1, 1, 1, 1, 0], step=2**-17),
        on_a_line(2, 0.28295, [1, 0, 0, 1, 1]),  # the second split wins by only 0.00008
    ],
)
classes = task.compare(
    "classes",
    "`predict` gives the likelier class, and 0 if neither is.",
    calls=lambda BoostingClassifier, n_stumps, rate, X, y, Z: (
        BoostingClassifier(n_stumps, rate).fit(X, y).predict(Z)
    ),
    points=1.5,
    always=[on_a_line(0, 1, [0, 1]), on_a_line(1, 0.0001, [0, 1])],
)


@task.check(points=0.5, count=3, law=True)
def own_stumps(BoostingClassifier: Submitted, X: np.ndarray, y: np.ndarray, Z: np.ndarray) -> None:
    """A model is changed neither by its earlier fits nor by other models."""
    first = BoostingClassifier(1, 0.5).fit(X, y).predict_proba(Z)
    model = BoostingClassifier(1, 0.5).fit(X, 1 - y).fit(X, y)
    BoostingClassifier(1, 0.5).fit(X, 1 - y)
    expect_result(model.predict_proba(Z), first, tolerance=1e-6)


probabilities.catches(
    "starts_from_zero",
    "The model starts from the log-odds of class 1. They are 0 only if the classes are even.",
    {"np.log(y.mean() / (1 - y.mean()))": "0.0"},
    also=[classes],
)
probabilities.catches(
    "mean_leaves",
    "Each side gets its mean residual here. Divide the residuals' sum by the sum of q(1 − q).",
    {"curvatures[i].sum()": "i.sum()"},
    also=[classes],
)
probabilities.catches(
    "no_shrinkage",
    "The whole stump is added here. Multiply it by the rate first.",
    {"self.rate * ": ""},
    also=[classes],
)
probabilities.catches(
    "unweighted_sides",
    "The sides' variances are added here. Add their sums of squares, so that each row counts.",
    {"len(side) * ": ""},
    also=[classes],
)
probabilities.catches(
    "equal_goes_right",
    "A new row can lie exactly on a threshold, and then goes left.",
    {"Z[:, feature] <= threshold": "Z[:, feature] < threshold"},
    also=[classes],
)
probabilities.catches(
    "one_column",
    "Return two columns: 1 − q for class 0, and then q for class 1.",
    {
        "np.column_stack([1 - q, q])": "q",
        "predict_proba(X)[:, 1]": "predict_proba(X)",
        "predict_proba(Z)[:, 1]": "predict_proba(Z)",
    },
)
own_stumps.catches(
    "keeps_old_stumps",
    "A second fit builds on the stumps of the first. Start the list anew in fit.",
    {"float]] = []": "float]] = getattr(self, 'stumps', [])"},
)
