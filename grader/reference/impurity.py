"""What a node predicts and how mixed its rows are. A node with no rows is pure."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from math import fsum, log
from typing import TypeVar

from grader.reference.exact import Number, differences, total

Target = TypeVar("Target")
Score = TypeVar("Score", Fraction, float)
Impurity = Callable[[Sequence[Target]], Fraction]


def labels_from(counts: Sequence[int]) -> tuple[int, ...]:
    """The labels of a node given by its class counts: (2, 1) is 0, 0, 1."""
    return tuple(label for label, count in enumerate(counts) for _ in range(count))


def share(labels: Sequence[Hashable], label: Hashable = 1) -> Fraction:
    """The part of the rows that has this label."""
    return Fraction(labels.count(label), len(labels))


def majority(labels: Sequence[int]) -> int:
    """The commonest class, or the smallest of the commonest."""
    return max(sorted(set(labels)), key=labels.count)


def gini(labels: Sequence[Hashable]) -> Fraction:
    """One minus the sum of the squared class shares."""
    pairs = len(labels) ** 2
    alike = sum(count**2 for count in Counter(labels).values())
    return Fraction(pairs - alike, pairs or 1)


def error_rate(labels: Sequence[Hashable]) -> Fraction:
    """The part of the rows outside the commonest class."""
    right = max(Counter(labels).values(), default=0)
    return Fraction(len(labels) - right, len(labels) or 1)


def entropy(labels: Sequence[Hashable], *, base: float) -> float:
    """Shannon's entropy: in bits for base 2, in nats for `math.e`."""
    shares = [count / len(labels) for count in Counter(labels).values()]
    return fsum(p * log(1 / p, base) for p in shares)


def mean(values: Sequence[Number]) -> Fraction:
    """The constant with the least squared error."""
    return total(values) / len(values)


def mse(values: Sequence[Number]) -> Fraction:
    """The mean squared error of predicting the mean, which is the variance."""
    if not values:
        return Fraction(0)
    return total(values, power=2) / len(values) - mean(values) ** 2


def prediction_mse(ys: Sequence[Number], predictions: Sequence[Number]) -> Fraction:
    """The mean squared error of these predictions."""
    return total(differences(ys, predictions), power=2) / len(ys)


def weighted(impurity: Callable[[Sequence[Target]], Score], *children: Sequence[Target]) -> Score:
    """The children's impurities, averaged with their row counts as weights."""
    rows = sum(map(len, children))
    terms: list[Score] = [len(child) * impurity(child) for child in children]
    return sum(terms[1:], terms[0]) / rows


def gain(impurity: Callable[[Sequence[Target]], Score], *children: Sequence[Target]) -> Score:
    """How far the impurity falls from the parent to these children."""
    parent = [target for child in children for target in child]
    return impurity(parent) - weighted(impurity, *children)
