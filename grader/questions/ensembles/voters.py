"""How often a majority of independent classifiers is right."""

from collections.abc import Callable
from fractions import Fraction

from grader.authoring import Exercise, given
from grader.reference.voting import exactly_right, majority_right

Rule = Callable[[int, Fraction], Fraction]

ex = Exercise(
    "A majority of independent voters",
    """
    Several classifiers vote between two classes, and the majority decides. On a new row, each one
    is right with probability $p = <<accuracy|decimal>>$. Unless a part says otherwise, they are
    right or wrong independently of each other. You may compute in Python, where `math.comb(n, k)`
    counts the ways to choose $k$ of $n$ things.
    """,
    accuracy=given(Fraction(3, 5), vary=[Fraction(n, 100) for n in range(54, 69)]),
    crowds=given([11, 25, 101], vary=[[a, b, 101] for a in (11, 13, 15) for b in (21, 25, 31)]),
    poor=given(Fraction(3, 10), vary=[Fraction(n, 20) for n in range(4, 10)]),
)


@ex.require
def no_mirror_image(accuracy: Fraction, poor: Fraction) -> bool:
    return accuracy + poor != 1


@ex.step
def rule() -> Rule:
    return majority_right


@rule.mistake
def narrowest_majority_only() -> Rule:
    """This counts only the narrowest majority. The vote is also right when more voters are."""
    return lambda n, p: exactly_right(n // 2 + 1, n, p)


@rule.mistake
def orders_not_counted() -> Rule:
    """There are many ways to choose which k voters are right, and each way adds its chance."""
    return lambda n, p: Fraction(
        sum(float(p) ** k * float(1 - p) ** (n - k) for k in range(n // 2 + 1, n + 1))
    )


@rule.mistake
def half_rounded_down() -> Rule:
    """Your sum starts one term too early: a majority is more than half of the voters."""
    return lambda n, p: majority_right(n, p) + exactly_right(n // 2, n, p)


@rule.mistake
def anyone_right() -> Rule:
    """This is the chance that at least one voter is right, but one voter can be outvoted."""
    return lambda n, p: 1 - (1 - p) ** n


@ex.part(points=2)
def five(rule: Rule, accuracy: Fraction) -> float:
    """Find the probability that the majority of 5 voters is right."""
    return float(rule(5, accuracy))


@ex.part(points=2)
def many(rule: Rule, accuracy: Fraction, crowds: list[int]) -> tuple[float, float, float]:
    """Find the probability that the majority is right for <<crowds[0]>>, <<crowds[1]>> and
    <<crowds[2]>> voters, in that order.
    """
    small, middle, large = (float(rule(size, accuracy)) for size in crowds)
    return small, middle, large


@ex.part(points=1)
def poor_five(rule: Rule, poor: Fraction) -> float:
    """Find the probability that the majority of 5 voters is right, if each is right with
    probability only <<poor|decimal>>.
    """
    return float(rule(5, poor))


@ex.part(points=1)
def copies(accuracy: Fraction) -> Fraction:
    """Of 5 voters with $p = <<accuracy|decimal>>$, three are copies of one model and always vote
    alike. The other two are independent. Find the probability that the majority is right.
    """
    return accuracy


copies.mistake(
    "copies_vote_once",
    "The copies cast three of the five votes, not one of three. Can they ever be outvoted?",
    lambda accuracy: majority_right(3, accuracy),
)


ex.choice(
    "forest",
    "Why does a forest of a thousand trees, each better than chance, still make many errors?",
    right="The trees learn from the same data, so they tend to fail on the same rows.",
    wrong={
        "A thousand voters are too few for a majority to be much better than one.": (
            "Independent voters who beat chance clearly would be almost never wrong by then."
        ),
        "Every added tree overfits a little more, and that cancels the gain from voting.": (
            "Added trees do not make a forest more flexible. Its vote only settles down."
        ),
        "A majority can never be right more often than the best of its voters.": (
            "It can: compare one voter with your result for five."
        ),
    },
    points=1,
)


@ex.step
def terms(accuracy: Fraction) -> list[Fraction]:
    return [exactly_right(right, 5, accuracy) for right in (3, 4, 5)]


ex.worked(
    r"""
    The number of right votes among $n$ independent voters is binomial, so for odd $n$

    $$P(\text{majority right}) = \sum_{k=(n+1)/2}^{n} \binom{n}{k} p^k (1-p)^{n-k}.$$

    For five voters this is $10p^3(1-p)^2 + 5p^4(1-p) + p^5 = <<terms|decimal(5)|join(" + ")>>
    \approx <<five|decimal>>$. For <<crowds|join(", ")>> voters it is <<many|decimal|join(", ")>>.

    The climb towards 1 needs two things. The voters must beat chance: at <<poor|decimal>> each,
    five of them are right with probability <<poor_five|decimal>>, less than one alone. And their
    errors must not coincide: three copies are a majority by themselves, so that vote is right
    exactly when their model is, with probability <<copies|decimal>>. The trees of a forest lie in
    between, as they share their training data.
    """
)
