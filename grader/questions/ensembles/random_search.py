"""How likely a random search is to find a good setting."""

from fractions import Fraction

from grader.authoring import Exercise, given
from grader.reference import selection

ex = Exercise(
    "The chances of a random search",
    r"""
    A *random search* draws hyperparameter settings independently from one distribution, and tries
    each. Call a setting *good* if it scores nearly as well as the best one. Suppose that one draw
    is good with probability $p = <<share|decimal>>$.
    """,
    share=given(Fraction(1, 10), vary=[Fraction(n, 100) for n in (3, 4, 6, 7, 8, 9, 12, 13, 15)]),
    trials=given(10, vary=range(8, 21)),
    wanted=given(Fraction(95, 100), vary=[Fraction(n, 100) for n in (90, 95, 98, 99)]),
    decades=given(4, vary=[3, 4, 5, 6]),
    narrow=given(1, vary=[1, 2]),
)


@ex.part(points=2)
def chance(share: Fraction, trials: int) -> Fraction:
    """What is the probability that at least one of <<trials>> draws is good?"""
    return selection.hit_chance(share, trials)


chance.mistake(
    "chances_added",
    "Adding the draws' chances counts a search with several good draws several times.",
    lambda share, trials: trials * share,
)
chance.mistake(
    "all_miss",
    "This is the chance that no draw is good. You need its complement.",
    lambda share, trials: 1 - selection.hit_chance(share, trials),
)
chance.mistake(
    "exactly_one",
    "This is the chance of exactly one good draw. Two or more are a success too.",
    lambda share, trials: trials * share * (1 - share) ** (trials - 1),
)


@ex.part(points=2)
def needed(share: Fraction, wanted: Fraction) -> int:
    """What is the smallest number of draws that makes this probability at least
    <<wanted|decimal>>?"""
    return selection.trials_needed(share, wanted)


needed.mistake(
    "rounded_down",
    "With this many draws the probability is still just too low. Round up.",
    lambda share, wanted: selection.trials_needed(share, wanted) - 1,
)
needed.mistake(
    "grows_in_proportion",
    "The probability does not grow in proportion to the draws. Each adds less than the last.",
    lambda share, wanted: -(-wanted // share),
)


@ex.part(points=1)
def log_share(decades: int, narrow: int) -> Fraction:
    """A learning rate is drawn *log-uniformly* between $10^{-<<decades>>}$ and 1: its logarithm is
    uniform. What is the probability that one draw lies between $10^{-<<narrow + 1>>}$ and
    $10^{-1}$?"""
    return Fraction(narrow, decades)


@log_share.mistake
def uniform_rate(decades: int, narrow: int) -> Fraction:
    """This takes the rate itself to be uniform. Compare the lengths of the exponents' ranges."""
    tenth = Fraction(1, 10)
    return (tenth - tenth ** (narrow + 1)) / (1 - tenth**decades)


ex.choice(
    "grid",
    "Only one of two continuous hyperparameters affects the score, and you do not know which. Why "
    "do 16 random draws tend to beat a 4 by 4 grid?",
    right="They try 16 values of the one that matters, and the grid tries 4.",
    wrong={
        "They move towards the settings that have scored well so far.": (
            "The draws are independent. A random search learns nothing from earlier scores."
        ),
        "They cover the square more evenly than the grid's points do.": (
            "Random points leave clumps and gaps. Look at each axis on its own."
        ),
        "Their best validation score is free of any bias from selection.": (
            "The best of many noisy scores tends to be too high, however the settings were chosen."
        ),
    },
    points=1,
)


@ex.require
def clear_of_the_boundary(share: Fraction, wanted: Fraction, needed: int) -> bool:
    """Probabilities worked out to four decimals must give the same count."""
    close = (selection.hit_chance(share, n) - wanted for n in (needed - 1, needed))
    return min(map(abs, close)) > Fraction(2, 10_000)


@ex.require
def no_lucky_guess(log_share: Fraction) -> bool:
    return log_share != Fraction(1, 2)


@ex.require
def two_different_searches(chance: Fraction, wanted: Fraction) -> bool:
    return chance < wanted - Fraction(1, 20)


ex.worked(r"""
    All $n$ draws miss with probability $(1 - p)^n$, so at least one of <<trials>> is good with
    probability $1 - <<(1 - share)|decimal>>^{<<trials>>} \approx <<chance|decimal>>$.

    To reach <<wanted|decimal>> we need $<<(1 - share)|decimal>>^n \le <<(1 - wanted)|decimal>>$,
    that is $n \ge \ln <<(1 - wanted)|decimal>> / \ln <<(1 - share)|decimal>>$. Rounding up gives
    $n = <<needed>>$.

    The learning rate's exponent is uniform on a range of length <<decades>>, and the part that we
    ask about has length <<narrow>>, so the probability is $<<log_share|tex>>$.

    A grid repeats each value of one hyperparameter for every value of the other, which is wasted if
    the other does not matter. Random draws never repeat a value.
    """)
