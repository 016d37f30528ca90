"""Formulas as answers, with follow-through from one to the next, and on to a number."""

from fractions import Fraction

from grader.authoring import Exercise, Expression, between, given

ex = Exercise(
    "The variance of a forest",
    r"""
    Fix one input, and imagine training a forest of $B$ trees again and again on fresh data. Each
    tree's prediction $T_b$ has the variance $v$, and any two have the correlation $\rho$. Recall
    that a covariance is the correlation times the two standard deviations, and that

    $$\operatorname{Var}\left(\sum_b T_b\right) = \sum_b \operatorname{Var}(T_b)
    + \sum_a \sum_{b \ne a} \operatorname{Cov}(T_a, T_b).$$
    """,
    variance=given(6, vary=range(3, 20)),
    correlation=given(Fraction(1, 5), vary=[Fraction(n, 10) for n in (1, 2, 3, 4, 6, 7)]),
    trees=given(10, vary=[4, 5, 8, 10, 20]),
)
ex.variables(v=between(0), rho=between(0, 1), B=range(1, 1000))


@ex.part(points=2)
def total(v: Expression, rho: Expression, B: Expression) -> Expression:
    """Give the variance of the **sum** of the trees' predictions."""
    return B * v + B * (B - 1) * rho * v


total.mistake(
    "independent",
    "That holds for uncorrelated trees only. Here every pair of trees adds a covariance.",
    lambda v, B: B * v,
)
total.mistake(
    "pairs_counted_once",
    "Each pair of trees is in the double sum twice, as (a, b) and (b, a).",
    lambda v, rho, B: B * v + B * (B - 1) * rho * v / 2,
)
total.mistake(
    "paired_with_itself",
    "The double sum leaves out b = a, so each tree has B − 1 partners.",
    lambda v, rho, B: B * v + B**2 * rho * v,
)
total.mistake(
    "correlation_for_covariance",
    "A covariance is the correlation times both standard deviations, each of which is √v.",
    lambda v, rho, B: B * v + B * (B - 1) * rho,
)


@ex.part(points=1)
def mean(total: Expression, B: Expression) -> Expression:
    """The forest predicts the **mean** of its trees. Give the variance of that."""
    return total / B**2


mean.mistake(
    "divided_once",
    "A variance is in squared units: dividing a prediction by B divides its variance by B².",
    lambda total, B: total / B,
)


@ex.part(points=1)
def fall(mean: Expression, B: Expression) -> Expression:
    """By how much does the forest's variance fall when it grows from $B$ trees to $2B$?"""
    return mean - mean(B=2 * B)


fall.mistake(
    "all_halved",
    "Doubling the forest halves only the part of the variance that depends on B.",
    lambda mean: mean / 2,
)
fall.mistake(
    "rise_for_fall",
    "This is the change, which is negative. The fall is the old variance minus the new.",
    lambda mean, B: mean(B=2 * B) - mean,
)


@ex.part(points=1)
def value(mean: Expression, variance: int, correlation: Fraction, trees: int) -> Fraction:
    r"""Find the forest's variance for $B = <<trees>>$, $v = <<variance>>$ and
    $\rho = <<correlation|decimal>>$."""
    return mean.at(v=variance, rho=correlation, B=trees)


ex.worked(
    r"""
    The sum has $B$ variances $v$, and $B(B - 1)$ covariances $\rho\sqrt{v}\sqrt{v} = \rho v$.
    Dividing it by $B$ divides its variance by $B^2$:

    $$\frac{Bv + B(B - 1)\rho v}{B^2} = \rho v + \frac{(1 - \rho)v}{B}.$$

    For the given numbers that is $<<value|tex>>$. Doubling $B$ halves the second term, a fall of
    $\frac{(1 - \rho)v}{2B}$, so each doubling gains half as much as the last. No number of trees
    touches $\rho v$. That is why a forest offers each split only some of the features: it makes the
    trees less alike.
    """
)
