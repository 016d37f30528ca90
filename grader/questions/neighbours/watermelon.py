"""The root of a tree for Zhou Zhihua's watermelons (Machine Learning, data set 2.0)."""

import csv
import random
from collections.abc import Hashable
from fractions import Fraction
from importlib.resources import files
from math import log
from typing import Literal

from grader.authoring import Exercise, between, given
from grader.reference import categorical
from grader.reference.categorical import bits
from grader.reference.impurity import gini, weighted

Column = tuple[str, ...]
Columns = dict[str, Column]
Branches = dict[str, dict[Hashable, list[str]]]

TABLE = files("grader.questions").joinpath("data/watermelon.csv").read_text(encoding="utf-8")
HEADER, *MELONS = map(tuple, csv.reader(TABLE.splitlines()))
FEATURES = HEADER[:-1]


def some_melons(rng: random.Random) -> list[int]:
    return sorted(rng.sample(range(len(MELONS)), rng.randint(14, 16)))


ex = Exercise(
    "The root of the watermelon tree",
    r"""
    Can you tell a good watermelon without cutting it? The next cell holds << kept | length >>
    melons from Zhou Zhihua's *Machine Learning* (data set 2.0), with six features and the class
    `good`. Work by hand, or with your own functions.

    Entropy is in **bits**: $H = -\sum_c p_c \log_2 p_c$. A split has one branch for each value of a
    feature. Its **gain** is the node's entropy minus the branches' entropies, weighted by their
    shares of the rows. Its **gain ratio** is the gain over the entropy of the feature's own values.
    """,
    kept=given(list(range(len(MELONS))), vary=some_melons),
)


@ex.step
def melons(kept: list[int]) -> list[Column]:
    return [MELONS[row] for row in kept]


@ex.step
def listing(melons: list[Column]) -> str:
    widths = [max(map(len, column)) for column in zip(HEADER, *melons, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (HEADER, *melons))
    return "\n".join(lines)


ex.setup(
    '''
    melon_table = """
    <<listing>>
    """
    melon_rows = [line.split() for line in melon_table.strip().splitlines()]
    # One list for each column, such as melons["colour"] and melons["good"].
    melons = {name: values for name, *values in zip(*melon_rows)}
    '''
)


@ex.step
def columns(melons: list[Column]) -> Columns:
    return dict(zip(HEADER, zip(*melons, strict=True), strict=True))


@ex.step
def branches(columns: Columns) -> Branches:
    return {name: categorical.branches(columns[name], columns["good"]) for name in FEATURES}


@ex.step
def unit() -> float:
    return 1


unit.mistake(
    "nats", "The natural logarithm gives nats. Bits need the logarithm to base 2.", lambda: log(2)
)


@ex.part(points=1, possible=between(0))
def entropy(columns: Columns, unit: float) -> float:
    """Find the entropy of the class over all the melons."""
    return bits(columns["good"]) * unit


@ex.step
def left(branches: Branches, unit: float) -> list[float]:
    return [weighted(bits, *split.values()) * unit for split in branches.values()]


left.mistake(
    "unweighted_branches",
    "All branches count the same here. Weight each by its share of the rows.",
    lambda branches: [sum(map(bits, split.values())) / len(split) for split in branches.values()],
)


@ex.part(points=3)
def gains(entropy: Fraction, left: list[float]) -> list[float]:
    """Find the gains of colour, root, sound, texture, navel and touch, in that order."""
    return [entropy - remaining for remaining in left]


gains.mistake(
    "entropy_left",
    "These are the entropies left after each split. A gain is how far the entropy falls.",
    lambda left: left,
)


@ex.part(points=1)
def first(
    gains: tuple[Fraction, ...],
) -> Literal["colour", "root", "sound", "texture", "navel", "touch"]:
    """Which feature does ID3, which goes by the gain, test first?"""
    return FEATURES[gains.index(max(gains))]  # type: ignore[return-value]


@ex.step
def split_bits(columns: Columns, first: str, unit: float) -> float:
    return bits(columns[first]) * unit


split_bits.mistake(
    "entropy_of_the_class",
    "The gain is divided by the entropy of the class. Divide by that of the feature's values.",
    lambda columns: bits(columns["good"]),
)


@ex.part(points=1)
def ratio(gains: tuple[Fraction, ...], first: str, split_bits: float) -> float:
    """Find that feature's gain ratio."""
    return gains[FEATURES.index(first)] / split_bits


@ex.part(points=1)
def serial(entropy: Fraction, kept: list[int], unit: float) -> tuple[float, float]:
    """Each melon gets its own serial number as a new feature. Find its gain and its gain ratio."""
    return float(entropy), entropy / (bits(kept) * unit)


serial.mistake(
    "over_branch_count",
    "The gain is divided by the number of branches. Divide by the entropy of the values.",
    lambda entropy, kept: (entropy, entropy / len(kept)),
)


ex.choice(
    "why",
    "Why does C4.5 go by the gain ratio?",
    right="The gain favours features with many values, even if they predict nothing.",
    wrong={
        "The gain can be negative, and dividing makes the scores comparable again.": (
            "Splitting never raises the weighted entropy."
        ),
        "The gain favours features with two values, as their branches are larger.": (
            "Parting a branch further can only keep or raise the gain."
        ),
        "The ratio guarantees the tree with the fewest errors on new melons.": (
            "Both are greedy scores on the training rows, and guarantee nothing about new ones."
        ),
    },
    points=1,
)


@ex.step
def questions(columns: Columns) -> dict[str, Fraction]:
    return {
        f"{name} = {value}": score
        for name in FEATURES
        for value, score in categorical.binary_ginis(columns[name], columns["good"]).items()
    }


@ex.part(points=2)
def binary(questions: dict[str, Fraction]) -> Fraction:
    r"""CART makes two branches: the melons with one value of one feature, and all the others. Find
    the lowest Gini impurity, $1 - \sum_c p_c^2$, that such a split leaves, with the two branches
    weighted by their shares of the rows.
    """
    return min(questions.values())


binary.mistake(
    "a_branch_for_each_value",
    "That split has a branch for each value. CART sets one value against all the others.",
    lambda branches: min(weighted(gini, *split.values()) for split in branches.values()),
)
binary.mistake(
    "gini_gain",
    "That is how far the impurity falls. The impurity that is left is asked for.",
    lambda columns, questions: gini(columns["good"]) - min(questions.values()),
)


@ex.require
def one_clear_winner(gains: tuple[Fraction, ...]) -> bool:
    runner_up, winner = sorted(gains)[-2:]
    return winner - runner_up > Fraction(1, 100)


ex.worked(
    r"""
    Of the << kept | length >> melons, << columns.good.count("yes") >> are good, which gives
    << entropy | decimal >> bits.

    | feature | good : bad in each branch | entropy left | gain |
    |:-:|:-:|:-:|:-:|
    <% for name, split in branches.items() %>
    | <<name>> | <% for ys in split.values() %><< ys.count("yes") >>:<< ys.count("no") >> <% endfor
    %>| << left[loop.index0] | decimal >> | << gains[loop.index0] | decimal >> |
    <% endfor %>

    ID3 tests **<<first>>** first. Its values have << split_bits | decimal >> bits of entropy, so
    its gain ratio is << ratio | decimal >>.

    A serial number puts each melon in a pure branch of its own. It gains all
    << serial[0] | decimal >> bits, and yet says nothing about a new melon. Dividing by
    $\log_2 << kept | length >>$ cuts its score to << serial[1] | decimal >>. The ratio lessens the
    bias towards many values, but need not remove it.

    The best split in two asks whether `<< (questions | dictsort(by="value"))[0][0] >>`, and leaves
    a weighted Gini of $<< binary | tex >> \approx << binary | decimal >>$.
    """
)
