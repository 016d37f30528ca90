"""How much averaging correlated trees helps."""

from fractions import Fraction

from grader.authoring import Exercise, given

ex = Exercise(
    "Averaging correlated trees",
    r"""
    At one input, each of $B = <<trees>>$ trees gives a prediction $T_b$ with variance
    $\sigma^2 = <<sigma2>>$. Any two of them have correlation $\rho = <<rho>>$, so their covariance
    is $\rho\sigma^2$. The ensemble predicts the mean $\bar T = \frac1B \sum_b T_b$.

    The variance of a sum is the sum of all variances, plus the covariance of every ordered pair.
    """,
    sigma2=given(4, vary=range(2, 17)),
    rho=given(Fraction(3, 10), vary=[Fraction(n, 10) for n in range(1, 10)]),
    trees=given(5, vary=[3, 4, 5, 6, 8, 10, 12, 15, 20, 25]),
)


@ex.part(points=2)
def variance(sigma2: int, rho: Fraction, trees: int) -> Fraction:
    r"""Find the variance of $\bar T$."""
    return rho * sigma2 + (1 - rho) * sigma2 / trees


@variance.mistake
def independent(sigma2: int, trees: int) -> Fraction:
    """σ²/B holds for uncorrelated trees only. Here every pair adds a covariance."""
    return Fraction(sigma2, trees)


@ex.part(points=1)
def limit(sigma2: int, rho: Fraction) -> Fraction:
    """What does that variance tend to as $B$ grows?"""
    return rho * sigma2


ex.choice(
    "bias",
    "Every tree has the same bias. What does averaging do to it?",
    right="Nothing: the mean has that same bias.",
    wrong={"It is divided by $B$.": "The mean of B equal biases is that bias."},
    points=1,
)

ex.worked(r"$\operatorname{Var}\bar T = \rho\sigma^2 + (1-\rho)\sigma^2/B = <<variance|tex>>$.")
