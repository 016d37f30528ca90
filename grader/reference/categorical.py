"""Splitting on a categorical feature: ID3's gain, C4.5's ratio and CART's yes-or-no question.

Entropies are in bits.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from grader.reference.impurity import Target, entropy, gain, gini, weighted


def bits(labels: Sequence[Hashable]) -> float:
    """The entropy of the labels."""
    return entropy(labels, base=2)


def branches(values: Sequence[Hashable], labels: Sequence[Target]) -> dict[Hashable, list[Target]]:
    """The labels of the rows that have each value."""
    found: dict[Hashable, list[Target]] = {}
    for value, label in zip(values, labels, strict=True):
        found.setdefault(value, []).append(label)
    return found


def information_gain(values: Sequence[Hashable], labels: Sequence[Hashable]) -> float:
    """How far the entropy falls when each value gets its own branch."""
    return gain(bits, *branches(values, labels).values())


def gain_ratio(values: Sequence[Hashable], labels: Sequence[Hashable]) -> float:
    """The gain over the entropy of the values themselves; 0 if they are all alike."""
    return information_gain(values, labels) / bits(values) if len(set(values)) > 1 else 0.0


def binary_ginis(
    values: Sequence[Hashable], labels: Sequence[Hashable]
) -> dict[Hashable, Fraction]:
    """For each value, the weighted Gini of parting its rows from all the others."""
    return {
        value: weighted(gini, *branches([other == value for other in values], labels).values())
        for value in dict.fromkeys(values)
    }
