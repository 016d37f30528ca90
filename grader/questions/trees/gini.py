"""Gini impurity of a list of labels."""

import random
from collections import Counter
from collections.abc import Hashable

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import impurity

task = Task(
    "Gini impurity",
    "Write `gini(labels)`: one minus the sum of the squared class shares, and 0 for no labels.",
    cases=st.fixed_dictionaries({"labels": st.lists(st.integers(-2, 3), min_size=1, max_size=20)}),
    examples=[([0, 1, 1, 1],)],
)


@task.solution
def gini(labels: list[Hashable]) -> float:
    """Return the Gini impurity of `labels`."""
    n = len(labels)
    return 1 - sum((count / n) ** 2 for count in Counter(labels).values()) if n else 0.0


@task.check(points=2)
def agrees(gini: Submitted, labels: list[int]) -> None:
    """It gives the exact impurity."""
    wanted = impurity.gini(labels)
    expect(near(gini(labels), wanted), f"the impurity is {show(wanted)}.")


@task.check(points=1, count=0, always=[{"labels": []}], law=True)
def no_labels(gini: Submitted, labels: list[int]) -> None:
    """No labels give 0."""
    expect(near(gini(labels), 0), "the impurity of no labels is 0.")


@task.wrong(fails=[agrees])
def last_row_dropped(labels: list[Hashable]) -> float:
    """The last label is not counted. Check where your loop stops."""
    return gini(labels[:-1])


@task.self_check
def order_does_not_matter(gini: Submitted, rng: random.Random) -> None:
    labels = rng.choices("abc", k=8)
    assert abs(gini(labels) - gini(sorted(labels))) < 1e-9, "sorting the labels changed the result."
