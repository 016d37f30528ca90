"""How likely a row is to be left out of one bootstrap, and out of at least one of several."""

from fractions import Fraction
from math import ceil, exp, log

from grader.authoring import Exercise, between, given
from grader.reference.forests import coverage_chance, omission_chance

ROUNDING = Fraction(1, 2000)

ex = Exercise(
    "Rows that a bootstrap leaves out",
    """
    A training set has $n = <<rows>>$ rows. A *bootstrap* draws $n$ times from them, uniformly and
    with replacement. Every tree is fitted on a bootstrap of its own, drawn independently.

    A row is *out of bag* (OOB) for a tree whose bootstrap never drew it. A row is *covered* if it
    is out of bag for at least one tree: only then can it get an OOB prediction.
    """,
    rows=given(6, vary=range(5, 13)),
    trees=given(3, vary=range(3, 8)),
    target=given(Fraction(99, 100), vary=[Fraction(n, 1000) for n in (970, 980, 990, 995, 999)]),
)


def trees_for(target: Fraction, omitted: Fraction) -> float:
    return log(1 - target) / log(1 - omitted)


@ex.require
def rounding_cannot_change_the_count(rows: int, target: Fraction) -> bool:
    chances = (omission_chance(rows) + slip for slip in (-ROUNDING, ROUNDING))
    return len({ceil(trees_for(target, chance)) for chance in chances}) == 1


@ex.part(points=2, possible=between(0, 1))
def omitted(rows: int) -> float:
    """Find the probability that a given row is out of bag for a given tree."""
    return float(omission_chance(rows))


omitted.mistake(
    "one_draw",
    "This is the chance that one draw misses the row. All n draws must miss it.",
    lambda rows: 1 - Fraction(1, rows),
)
omitted.mistake(
    "in_the_bag",
    "This is the chance that the row is drawn at least once.",
    lambda rows: 1 - omission_chance(rows),
)
omitted.mistake(
    "large_sample_limit",
    "1/e is the limit for very many rows. With so few, work out the exact chance.",
    lambda: exp(-1),
)


@ex.part(points=1)
def distinct(rows: int, omitted: Fraction) -> float:
    """Find the expected number of different rows in one bootstrap."""
    return float(rows * (1 - omitted))


distinct.mistake(
    "omitted_rows_counted",
    "This is the expected number of rows that are left out.",
    lambda rows, omitted: rows * omitted,
)


@ex.part(points=2)
def covered(omitted: Fraction, trees: int) -> float:
    """There are <<trees>> trees. Find the probability that a given row is covered."""
    return float(coverage_chance(omitted, trees))


covered.mistake(
    "out_of_every_bag",
    "This is the chance that every tree omits the row. One such tree is enough.",
    lambda omitted, trees: omitted**trees,
)
covered.mistake(
    "in_some_bag",
    "This is the chance that some tree trains on the row. Covered means that some does not.",
    lambda omitted, trees: 1 - omitted**trees,
)
covered.mistake(
    "chances_added",
    "Several trees can omit the same row, so their chances do not add. Try the complement.",
    lambda omitted, trees: trees * omitted,
)


@ex.part(points=1)
def needed(omitted: Fraction, target: Fraction) -> int:
    """Find the least number of trees for which a given row is covered with probability at least
    <<target|decimal>>.
    """
    return ceil(trees_for(target, omitted))


needed.mistake(
    "rounded_down",
    "With this many trees the probability is still just short. Round up.",
    lambda omitted, target: int(trees_for(target, omitted)),
)


ex.choice(
    "large",
    "As $n$ grows, what happens to the share of the rows that one bootstrap leaves out?",
    right="It settles near 37%.",
    wrong={
        "It settles near 63%.": "That is the share of the rows that are drawn.",
        "It shrinks towards 0%.": "There are more draws, but each is less likely to hit the row.",
        "It grows towards 100%.": "Each draw is more likely to miss, but there are more draws.",
    },
    points=1,
)


@ex.step
def bound(omitted: Fraction, target: Fraction) -> float:
    return trees_for(target, omitted)


ex.worked(
    r"""
    One draw misses the row with probability $1 - 1/n$, and the draws are independent, so the row is
    out of bag with probability $q = (1 - 1/<<rows>>)^{<<rows>>} \approx <<omitted|decimal(5)>>$. As
    $n$ grows, this tends to $1/e \approx 0.368$.

    Each row is in the bootstrap with probability $1 - q$. Expectations add, so the bootstrap holds
    $<<rows>>(1 - q) \approx <<distinct|decimal>>$ different rows on average.

    A row is *not* covered only if all $B$ trees drew it, which has probability $(1-q)^B$. So it is
    covered with probability $1 - (1-q)^{<<trees>>} \approx <<covered|decimal>>$. To reach
    <<target|decimal>> we need $B \ge \ln(<<(1 - target)|decimal>>) / \ln(1-q) \approx
    <<bound|decimal(2)>>$, that is, <<needed>> trees.
    """
)
