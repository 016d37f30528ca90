"""The second step of gradient boosting, and what changes for classification."""

from fractions import Fraction
from random import Random
from typing import Literal

from grader.authoring import Exercise, between, given, points_picture
from grader.reference import boosting, impurity
from grader.reference.boosting import Stage
from grader.reference.splits import Split, candidates, partition
from grader.reference.stumps import Stump, fit_stump

Targets = tuple[int, ...]
Column = tuple[Fraction, ...]

XS = (1, 2, 3, 4, 5, 6)
MIN_LEAF = 2


def targets(rng: Random) -> Targets:
    """Six digits with a whole mean."""
    ys = rng.choices(range(9), k=5)
    return (*ys, rng.choice([y for y in range(9) if (sum(ys) + y) % 6 == 0]))


ex = Exercise(
    "A second boosting step",
    r"""
    Gradient boosting for squared error starts from the mean target, $F_0 = <<start[0]>>$. Step $m$
    fits a stump $h_m$ to the residuals, target minus current prediction, and sets
    $F_m = F_{m-1} + \nu h_m$ with the learning rate $\nu = <<rate|decimal>>$.

    A stump sends $x \le s$ left, and predicts the mean residual on each side. Its threshold $s$ is
    a midpoint between neighbouring values of $x$ that leaves at least 2 rows on each side. The
    threshold with the least squared error wins, and the smaller one on a tie.

    Step 1 is done. It split at <<first.stump.threshold|decimal>>, and gave these predictions:

    | Row | <<xs|join(" | ")>> |
    |:-:|:-:|:-:|:-:|:-:|:-:|:-:|
    | $x$ | <<xs|join(" | ")>> |
    | $y$ | <<ys|join(" | ")>> |
    | $F_1$ | <<first.predictions|decimal|join(" | ")>> |

    <<drawing>>
    """,
    xs=given(XS),
    ys=given((0, 0, 2, 2, 4, 4), vary=targets),
    rate=given(Fraction(2, 5), vary=[Fraction(n, 10) for n in (2, 4, 5, 6, 8)]),
    label=given(1, vary=[0, 1]),
    q=given(Fraction(1, 5), vary=[Fraction(n, 20) for n in range(1, 20) if n != 10]),
)


@ex.step
def start(ys: Targets) -> Column:
    return boosting.baseline(ys)


@ex.step
def first(ys: Targets, start: Column, rate: Fraction) -> Stage:
    return boosting.step(XS, ys, start, rate=rate, min_leaf=MIN_LEAF)


@ex.require
def first_step_is_in_tenths(first: Stage) -> bool:
    return first.stump.left != 0 and all(10 % f.denominator == 0 for f in first.predictions)


@ex.step
def drawing(ys: Targets, first: Stage) -> str:
    points = list(zip(XS + XS, ys + first.predictions, strict=True))
    kinds = ["target y"] * len(XS) + ["prediction F₁"] * len(XS)
    return points_picture(points, kinds, alt="The table's targets and predictions", axes=("x", "y"))


@ex.step
def sign() -> int:
    return 1


sign.mistake(
    "gradient_sign",
    "That is the gradient, which points uphill. Boosting fits its negative: flip the sign.",
    lambda: -1,
)


@ex.part(points=1, possible=lambda residuals: len(set(residuals)) > 1)
def residuals(ys: Targets, first: Stage, sign: int) -> Column:
    """Which six residuals is the stump of step 2 fitted to? Give them in row order."""
    return tuple(sign * residual for residual in boosting.residuals(ys, first.predictions))


residuals.mistake(
    "stale_residuals",
    "These are the residuals that step 1 was fitted to. Compute them afresh after every step.",
    lambda first: first.residuals,
)


@ex.part(points=1, tolerance=0, possible=between(1, len(XS)))
def threshold(residuals: Column) -> Fraction:
    """What exactly is the threshold of that stump?"""
    return fit_stump(XS, residuals, min_leaf=MIN_LEAF).threshold


@ex.step
def stump(residuals: Column, threshold: Fraction) -> Stump:
    return Stump(threshold, *map(impurity.mean, partition(XS, residuals, threshold)))


@ex.part(points=1.5)
def predictions(first: Stage, stump: Stump, rate: Fraction) -> Column:
    """Find the six predictions $F_2$, in row order."""
    return boosting.corrected(XS, first.predictions, stump, rate)


predictions.mistake(
    "no_shrinkage",
    "The whole stump was added. Multiply its values by the learning rate first.",
    lambda first, stump: boosting.corrected(XS, first.predictions, stump, 1),
)


@ex.require
def second_step_is_in_hundredths(predictions: Column) -> bool:
    return all(100 % f.denominator == 0 for f in predictions)


@ex.part(points=1)
def mse(ys: Targets, predictions: Column) -> Fraction:
    """Find the mean squared error of $F_2$ on the six rows."""
    return impurity.prediction_mse(ys, predictions)


mse.mistake(
    "half_loss",
    "The factor ½ only tidies the gradient. The mean squared error has no such factor.",
    lambda mse: mse / 2,
)


@ex.part(points=0.5)
def worse_rows(ys: Targets, first: Stage, predictions: Column) -> set[int]:
    """Which rows have a larger squared error under $F_2$ than under $F_1$?
    Here and in the next part, write `set()` if there are none.
    """
    return boosting.worse_rows(ys, first.predictions, predictions)


@ex.step
def third(ys: Targets, predictions: Column, rate: Fraction) -> Stage:
    return boosting.step(XS, ys, predictions, rate=rate, min_leaf=MIN_LEAF)


@ex.part(points=1)
def worse_rows_next(ys: Targets, predictions: Column, third: Stage) -> set[int]:
    """Carry out step 3. Which rows have a larger squared error under $F_3$ than under $F_2$?"""
    return boosting.worse_rows(ys, predictions, third.predictions)


@ex.require
def other_rows_get_worse(worse_rows: set[int], worse_rows_next: set[int]) -> bool:
    return len(worse_rows_next) > 1 and worse_rows_next != worse_rows


@ex.step
def errors(ys: Targets, residuals: Column, third: Stage) -> list[Column]:
    """The residuals after steps 1, 2 and 3."""
    return [residuals, third.residuals, boosting.residuals(ys, third.predictions)]


@ex.step
def trials(errors: list[Column]) -> list[list[Split[Fraction]]]:
    """The candidate splits of steps 2 and 3."""
    return [candidates(XS, column, impurity.mse, min_leaf=MIN_LEAF) for column in errors[:2]]


@ex.require
def rounding_changes_nothing(errors: list[Column], trials: list[list[Split[Fraction]]]) -> bool:
    ranked = [sorted(split.score for split in splits) for splits in trials]
    leads = [second - best for best, second, _ in ranked]
    changes = [abs(abs(b) - abs(x)) for a, b, c in zip(*errors, strict=True) for x in (a, c)]
    return min(leads) > Fraction(1, 50) and min(changes) > Fraction(1, 100)


ex.choice(
    "reason",
    "Can a boosting step lower the training MSE and still make a row's error larger?",
    right="Yes: a leaf moves all its rows by one amount, which need not suit each of them.",
    wrong={
        "Yes, but only if the learning rate is so large that the leaf's mean is overshot.": (
            "However small the rate, a row whose residual opposes its leaf's mean moves away."
        ),
        "No: each row is moved by a share of its own residual, and so towards its target.": (
            "A stump has only two values. Each row gets its leaf's mean residual, not its own."
        ),
        "No: the mean of the squared errors can fall only if none of those errors rises.": (
            "A mean falls whenever the decreases outweigh the increases."
        ),
    },
    points=1,
)

ex.text(
    r"""
    Now take binary classification, with labels $y \in \{0, 1\}$. A row with the logit $z$ gets the
    probability $q = 1 / (1 + e^{-z})$ of class 1, and has the loss
    $L = -y \ln q - (1 - y) \ln(1 - q)$. The next stump is fitted to the pseudo-residuals
    $-\partial L / \partial z$.
    """
)


@ex.part(points=0.5)
def pseudo_residual(label: int, q: Fraction, sign: int) -> Fraction:
    """Find the pseudo-residual of a row with $y = <<label>>$ and $q = <<q|decimal>>$."""
    return sign * (label - q)


pseudo_residual.mistake(
    "slope_in_probability",
    "That is the slope with respect to q. The chain rule adds the factor dq/dz = q(1 − q).",
    lambda label, q: (label - q) / (q * (1 - q)),
)


@ex.part(points=0.5)
def added_to() -> Literal["logit", "probability", "label"]:
    """To what is that stump's value, times the learning rate, added?"""
    return "logit"


added_to.mistake(
    "added_to_probability",
    "A sum of corrections could take a probability below 0 or above 1. What has no bounds?",
    lambda: "probability",
)


ex.worked(
    r"""
    Each step subtracts the latest predictions from the targets, and tries three thresholds on
    these residuals. Numbers are rounded to four decimals.

    | Row | <<xs|join(" | ")>> |
    |:-:|:-:|:-:|:-:|:-:|:-:|:-:|
    | $y - F_1$ | <<residuals|decimal|join(" | ")>> |
    | $F_2$ | <<predictions|decimal|join(" | ")>> |
    | $y - F_2$ | <<errors[1]|decimal|join(" | ")>> |
    | $F_3$ | <<third.predictions|decimal|join(" | ")>> |
    | $y - F_3$ | <<errors[2]|decimal|join(" | ")>> |

    | Threshold | Sum of squared errors, step 2 | Sum of squared errors, step 3 |
    |:-:|:-:|:-:|
    <% for two, three in zip(*trials) %>
    | <<two.threshold|decimal>> | <<(6 * two.score)|decimal>> | <<(6 * three.score)|decimal>> |
    <% endfor %>

    **Step 2** splits at <<threshold|decimal>>. The mean residuals are <<stump.left|decimal>> on the
    left and <<stump.right|decimal>> on the right, and $F_2$ is $F_1$ plus <<rate|decimal>> times
    these. The mean of $(y - F_2)^2$ is $<<mse|tex>>$, or <<mse|decimal>>. A row gets worse if its
    residual grows in size. Such rows: <<worse_rows or "none">>.

    **Step 3** splits at <<third.stump.threshold|decimal>>, with the mean residuals
    <<third.stump.left|decimal>> and <<third.stump.right|decimal>>. The MSE falls to
    <<third.mse|decimal>>, yet the rows <<worse_rows_next>> get worse: they have to move with the
    rest of their leaf (**<<reason>>**).

    **Classification.** As $dq/dz = q(1 - q)$, the chain rule gives
    $-\partial L / \partial z = y - q = <<pseudo_residual|decimal>>$. This is a direction for $z$,
    so the correction is added to the **logit**, and $q$ stays between 0 and 1.
    """
)
