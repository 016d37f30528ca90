"""The entropy of a list of labels, in bits."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near
from grader.reference.categorical import bits


def lists_of(classes: Sequence[Hashable]) -> st.SearchStrategy[dict[str, Any]]:
    label = st.sampled_from(classes)
    short, long = st.lists(label, min_size=1, max_size=4), st.lists(label, min_size=5, max_size=30)
    return st.fixed_dictionaries({"labels": short | long})


task = Task(
    "Entropy",
    r"""
    If $p_c$ is the share of a node's rows that have class $c$, the node's **entropy** in bits is

    $$H = -\sum_c p_c \log_2 p_c,$$

    where the sum runs over the classes that occur. Write `entropy(labels)`. There may be any number
    of classes, labelled with integers or with strings. An empty list has entropy 0. Do not round:
    results are compared within $10^{-9}$.
    """,
    cases=lists_of([0, 1]).filter(lambda case: len(set(case["labels"])) == 2),
    count=100,
    examples=[([0, 1, 1, 0],), (["oak", "elm", "oak", "ash"],)],
)


@task.solution
def entropy(labels: list[Hashable]) -> float:
    """Return the entropy of `labels`, in bits."""
    shares = [count / len(labels) for count in Counter(labels).values()]
    return sum(-p * math.log2(p) for p in shares)


task.worked(
    r"""
    Counting only the classes that occur keeps $\log_2 0$ out of the sum, and an empty list gives an
    empty sum, which is 0. A pure node has 0 bits, and $m$ equally common classes have $\log_2 m$.
    """
)


def expect_entropy(entropy: Submitted, labels: list[Hashable]) -> None:
    expect(near(entropy(labels), bits(labels)), f"the entropy in bits is {bits(labels):.10g}.")


@task.check(points=1, always=[{"labels": [0, 1]}])
def two_mixed_classes(entropy: Submitted, labels: list[Hashable]) -> None:
    """The entropy is right for a mix of labels 0 and 1."""
    expect_entropy(entropy, labels)


@task.check(
    points=1.5,
    cases=(lists_of([0, 1, 2, -1, 7]) | lists_of(["cat", "dog", "кот", "red fox"])).filter(
        lambda case: len(set(case["labels"])) > 1
    ),
    count=200,
    always=[{"labels": [0, 1, 2]}],
)
def any_classes(entropy: Submitted, labels: list[Hashable]) -> None:
    """It is right for any number of classes, with any labels."""
    expect_entropy(entropy, labels)


@task.check(points=0.5, count=0, always=[{"labels": y} for y in ([], [0], [1], [1] * 7)], law=True)
def nothing_mixed(entropy: Submitted, labels: list[Hashable]) -> None:
    """A list with one class, or with no labels, gives 0."""
    expect_entropy(entropy, labels)


@task.self_check
def only_shares_matter(entropy: Submitted, rng: random.Random) -> None:
    labels = rng.choices("abc", k=rng.randint(1, 6))
    assert abs(entropy(labels) - entropy(labels * 2)) < 1e-9, "half of this list has other bits."


def class_shares(labels: list[Hashable]) -> list[float]:
    return [labels.count(label) / len(labels) for label in dict.fromkeys(labels)]


@task.right
def entropy_in_numpy(labels: list[Any]) -> Any:
    import numpy as np

    shares = np.unique(labels, return_counts=True)[1] / max(len(labels), 1)
    return -shares @ np.log2(shares)


@task.right
def entropy_from_counts(labels: list[Hashable]) -> float:
    n = len(labels) or 1
    return math.log2(n) - sum(c * math.log2(c) for c in Counter(labels).values()) / n


@task.right
def mean_surprise(labels: list[Hashable], base: float = 2) -> float:
    return sum(math.log(len(labels) / labels.count(y), base) / len(labels) for y in labels)


@task.wrong(fails=[two_mixed_classes, any_classes])
def in_nats(labels: list[Hashable]) -> float:
    """The natural logarithm gives nats. Bits need the logarithm to base 2."""
    return sum(-p * math.log(p) for p in class_shares(labels))


@task.wrong(fails=[two_mixed_classes, any_classes])
def minus_sign_lost(labels: list[Hashable]) -> float:
    """The logarithm of a share is negative or 0, so the sum needs a minus sign."""
    return sum(p * math.log2(p) for p in class_shares(labels))


@task.wrong(fails=[two_mixed_classes, any_classes])
def logarithms_unweighted(labels: list[Hashable]) -> float:
    """Each class's logarithm must be multiplied by that class's share."""
    return sum(-math.log2(p) for p in class_shares(labels))


@task.wrong(fails=[two_mixed_classes, any_classes])
def summed_over_rows(labels: list[Hashable]) -> float:
    """Each class's term is added once for each of its rows. Loop over the distinct labels."""
    return sum(-p * len(labels) * p * math.log2(p) for p in class_shares(labels))


@task.wrong(fails=[any_classes])
def binary_entropy(labels: list[Hashable]) -> float:
    """The formula with p and 1 - p holds for two classes only. Each class needs its own term."""
    return mean_surprise([label == labels[0] for label in labels])


@task.wrong(fails=[nothing_mixed])
def logarithm_of_zero(labels: list[Hashable]) -> float:
    """A class with no rows adds nothing, and 0 has no logarithm. Skip such classes."""
    shares = class_shares(labels)
    return sum(-p * math.log2(p) for p in ([*shares, 0] if len(shares) == 1 else shares))
