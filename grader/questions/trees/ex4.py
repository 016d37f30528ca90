"""How much averaging correlated trees helps."""

from fractions import Fraction

from grader.authoring import Exercise, given
from grader.reference.bagging import variance_limit, variance_of_mean

ex = Exercise(
    "Average correlated trees",
    r"""
    Fix one input, and imagine training an ensemble of $B = <<trees>>$ trees again and again on
    fresh data. Each tree's prediction $T_b$ then has the variance <<sigma2>>, and any two trees'
    predictions have the correlation <<rho|decimal>>. The ensemble predicts their mean,
    $\bar T = \frac{1}{B} \sum_b T_b$.

    Recall that a covariance is the correlation times the two standard deviations, that
    $\operatorname{Var}(cX) = c^2 \operatorname{Var}(X)$, and that

    $$\operatorname{Var}\left(\sum_b T_b\right) = \sum_b \operatorname{Var}(T_b)
    + \sum_a \sum_{b \ne a} \operatorname{Cov}(T_a, T_b).$$
    """,
    sigma2=given(4, vary=range(2, 21)),
    rho=given(Fraction(3, 10), vary=[Fraction(n, 20) for n in (5, 15, *range(2, 20, 2))]),
    trees=given(5, vary=[3, 4, 5, 6, 8, 10, 12, 15, 20, 25]),
)


@ex.step
def tree_variance(sigma2: int) -> int:
    return sigma2


tree_variance.mistake(
    "read_as_deviation",
    "The number given is already a variance, not a standard deviation. Do not square it.",
    lambda sigma2: sigma2**2,
)


@ex.step
def correlation(rho: Fraction) -> Fraction:
    return rho


correlation.mistake(
    "independent",
    "That holds for uncorrelated trees only. Here every pair of trees adds a covariance.",
    lambda: Fraction(0),
)
correlation.mistake(
    "pairs_counted_once",
    "Each pair of trees is in the double sum twice, as (a, b) and (b, a): B(B − 1) terms.",
    lambda rho: rho / 2,
)


@ex.part(points=2)
def variance(tree_variance: int, correlation: Fraction, trees: int) -> Fraction:
    r"""Find the variance of $\bar T$."""
    return variance_of_mean(tree_variance, correlation, trees)


variance.mistake(
    "drops_one_minus_rho",
    "Only the part of the variance that the trees do not share is divided by B, not all of it.",
    lambda sigma2, rho, trees: rho * sigma2 + Fraction(sigma2, trees),
)


@ex.part(points=1)
def limit(tree_variance: int, correlation: Fraction) -> Fraction:
    """What does that variance tend to as more and more such trees are added?"""
    return variance_limit(tree_variance, correlation)


@ex.require
def not_a_likely_guess(variance: Fraction, limit: Fraction) -> bool:
    return not {variance, limit} & {Fraction(1, 2), 1}


ex.choice(
    "assumptions",
    "Which of these do the two results rest on? Give all that apply.",
    right=[
        "An added tree has the same variance as the others.",
        "The correlation stays the same as trees are added.",
    ],
    wrong={
        "The trees' predictions are normally distributed.": (
            "The rule for the variance of a sum holds for any distribution with a variance."
        ),
        "Each tree predicts the true value on average.": (
            "Variance is spread around a prediction's own mean, wherever that mean lies."
        ),
        "The trees' errors are independent of one another.": (
            "Independent trees would have no correlation, and these have some."
        ),
    },
    points=0.5,
)

ex.choice(
    "bias",
    "Suppose that every tree has the same bias. What is the bias of their mean?",
    right="It equals one tree's bias, whatever $B$ is.",
    wrong={
        "It equals one tree's bias divided by $B$.": (
            "The sum of the trees has B times the bias, so dividing by B only brings it back."
        ),
        "It falls towards one tree's bias times the correlation.": (
            "Correlation describes how the trees vary together. It has no effect on their mean."
        ),
        "It equals one tree's bias multiplied by $B$.": (
            "That is the bias of the trees' sum. The ensemble takes their mean."
        ),
    },
    points=0.5,
)

ex.worked(
    r"""
    Write $\sigma^2 = <<sigma2>>$ and $\rho = <<rho|decimal>>$. The variance of the sum has $B$
    terms $\sigma^2$ and $B(B-1)$ covariances $\rho\sigma^2$. Dividing the sum by $B$ divides its
    variance by $B^2$:

    $$\operatorname{Var}(\bar T) = \frac{B\sigma^2 + B(B-1)\rho\sigma^2}{B^2}
    = \rho\sigma^2 + \frac{(1-\rho)\sigma^2}{B}
    = <<limit|decimal>> + \frac{<<(sigma2 - limit)|decimal>>}{<<trees>>} = <<variance|tex>>.$$

    As $B$ grows the second term vanishes, which leaves $\rho\sigma^2 = <<limit|decimal>>$. To get
    below that, a forest needs trees that are less alike, not more of them.

    We used only that the variance and the correlation stay the same as trees are added
    (**<<assumptions|sort|join(", ")>>**). The mean of $B$ equal biases is that same bias, so
    averaging does nothing to it (**<<bias>>**).
    """
)
