"""Bias, variance and noise at two inputs."""

import random
from fractions import Fraction

from grader.authoring import Exercise, between, given
from grader.reference.decomposition import Terms, decompose
from grader.reference.impurity import mean

Triple = tuple[Fraction, Fraction, Fraction]
Both = tuple[Terms, Terms]


def two_fits(rng: random.Random) -> list[int]:
    return sorted(rng.sample(range(rng.randrange(2), 10, 2), 2))


def three_fits(rng: random.Random) -> list[int]:
    low, high = rng.sample(range(1, 5), 2)
    centre = rng.randint(4, 8)
    return sorted([centre - low, centre + high, centre + low - high])


ex = Exercise(
    "Bias, variance and noise",
    r"""
    A tree's prediction $\hat f$ at a fixed input depends on the training set that it happened to
    get. A new target at that input is $Y = f + \varepsilon$, where $f$ is the true value and the
    noise $\varepsilon$ is independent of the training set. Here is what can happen at two inputs.
    The values in one cell are equally likely, and are all that can occur.

    | Input | True value $f$ | Prediction $\hat f$ | Noise $\varepsilon$ |
    |:-:|:-:|:-:|:-:|
    | A | <<truth_a>> | <<fits_a|join(" or ")>> | −<<noise_a>> or +<<noise_a>> |
    | B | <<truth_b>> | <<fits_b|join(" or ")>> | −<<noise_b>> or +<<noise_b>> |

    The *bias* is $\mathbb E[\hat f] - f$. The *variance* is
    $\mathbb E[(\hat f - \mathbb E[\hat f])^2]$. The *noise variance* is $\mathbb E[\varepsilon^2]$.
    """,
    truth_a=given(1, vary=range(1, 9)),
    fits_a=given([1, 3], vary=two_fits),
    noise_a=given(1, vary=[1, 2]),
    truth_b=given(6, vary=range(2, 11)),
    fits_b=given([1, 2, 6], vary=three_fits),
    noise_b=given(2, vary=[2, 3]),
    trees=given(7, vary=range(2, 11)),
)


@ex.require
def small_biases(truth_a: int, fits_a: list[int], truth_b: int, fits_b: list[int]) -> bool:
    return 1 <= abs(mean(fits_a) - truth_a) <= 3 and 2 <= abs(mean(fits_b) - truth_b) <= 4


@ex.step
def means(fits_a: list[int], fits_b: list[int]) -> tuple[Fraction, Fraction]:
    return mean(fits_a), mean(fits_b)


@ex.step
def exact(
    truth_a: int, fits_a: list[int], noise_a: int, truth_b: int, fits_b: list[int], noise_b: int
) -> Both:
    at_a = decompose(truth_a, fits_a, (-noise_a, noise_a))
    return at_a, decompose(truth_b, fits_b, (-noise_b, noise_b))


@ex.step
def terms(exact: Both) -> Both:
    return exact


@terms.mistake
def bias_not_squared(exact: Both, means: Triple, truth_a: int, truth_b: int) -> Both:
    """The first entry is the bias itself. It enters the squared error as its square."""
    a, b = exact
    return a._replace(squared_bias=means[0] - truth_a), b._replace(squared_bias=means[1] - truth_b)


terms.mistake(
    "spread_round_the_truth",
    "Variance is the spread round the mean prediction. Round the truth it includes the bias.",
    lambda exact: tuple(t._replace(variance=t.variance + t.squared_bias) for t in exact),
)


@terms.mistake
def sample_variance(exact: Both) -> Both:
    """These are all the possible predictions, not a sample of them: divide by n, not by n − 1."""
    a, b = exact
    return a._replace(variance=a.variance * 2), b._replace(variance=b.variance * 3 / 2)


@terms.mistake
def noise_not_squared(exact: Both, noise_a: int, noise_b: int) -> Both:
    """The last entry is the size of the noise. Its variance is the mean of its square."""
    return exact[0]._replace(noise=Fraction(noise_a)), exact[1]._replace(noise=Fraction(noise_b))


@ex.part(points=1, possible=between(0))
def terms_a(terms: Both) -> Triple:
    """At A, give (squared bias, variance, noise variance)."""
    return terms[0]


@ex.part(points=1)
def mse_a(terms_a: Triple) -> Fraction:
    r"""Find the expected squared error $\mathbb E[(Y - \hat f)^2]$ at A."""
    return sum(terms_a, Fraction(0))


mse_a.mistake(
    "noise_left_out",
    "This is the error against the true value. A new target carries noise as well.",
    lambda terms_a: terms_a[0] + terms_a[1],
)


@ex.part(points=2, possible=between(0))
def terms_b(terms: Both) -> Triple:
    """At B, give (squared bias, variance, noise variance)."""
    return terms[1]


@ex.part(points=1)
def mse_averaged(terms_b: Triple, trees: int) -> Fraction:
    """You grow <<trees>> such trees on independent training sets, and average their predictions.
    Find the expected squared error of that average at B.
    """
    squared_bias, variance, noise = terms_b
    return squared_bias + variance / trees + noise


mse_averaged.mistake(
    "everything_divided",
    "Averaging shrinks only what differs from tree to tree. Not every term does.",
    lambda terms_b, trees: sum(terms_b, Fraction(0)) / trees,
)
mse_averaged.mistake(
    "noise_divided",
    "All the trees are scored against the same new target, so its noise is not averaged.",
    lambda terms_b, trees: terms_b[0] + (terms_b[1] + terms_b[2]) / trees,
)


ex.choice(
    "deeper",
    "A shallow tree is allowed to grow much deeper on the same data. What usually happens?",
    right="Its squared bias falls, its variance rises, and the noise variance stays.",
    wrong={
        "Its squared bias rises, its variance falls, and the noise variance stays.": (
            "That is what pruning does. Small leaves follow their few training rows closely."
        ),
        "Its squared bias falls, its variance rises, and the noise variance falls.": (
            "Fitting the noise of the training rows does nothing to the noise of a new target."
        ),
        "Its squared bias falls, its variance falls, and the noise variance stays.": (
            "A leaf that averages fewer rows changes more from one training set to the next."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    Write $Y - \hat f = \varepsilon + (f - \mathbb E[\hat f]) + (\mathbb E[\hat f] - \hat f)$ and
    square it. The cross terms have mean 0, so the expected squared error is the squared bias plus
    the variance plus the noise variance.

    **At A** the mean prediction is <<means[0]>>. The squared bias is
    $(<<means[0]>> - <<truth_a>>)^2 = <<terms_a[0]>>$, the predictions' mean squared distance from
    <<means[0]>> is <<terms_a[1]>>, and the noise variance is $<<noise_a>>^2 = <<terms_a[2]>>$. They
    add up to <<mse_a>>, which is also the mean of $(Y - \hat f)^2$ over the four possible pairs.

    **At B** the mean prediction is <<means[1]>>, and in the same way the terms are
    $<<terms_b|tex|join(", ")>>$. An average of <<trees>> independent trees has the same mean
    prediction and meets the same noise. Only the variance is divided:
    $<<terms_b[0]>> + \frac{1}{<<trees>>} \cdot <<terms_b[1]|tex>> + <<terms_b[2]>>
    = <<mse_averaged|tex>>$.

    A deeper tree can follow the truth more closely, but each leaf rests on fewer rows: less bias,
    more variance. No model changes the noise.
    """
)
