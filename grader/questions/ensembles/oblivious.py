"""CatBoost's oblivious trees, whose leaf is a binary number."""

import random
from fractions import Fraction
from itertools import product
from operator import lt

from grader.authoring import Exercise, between, given
from grader.reference import growth

Tests = list[tuple[int, int]]
Points = list[tuple[int, int]]


def three_tests(rng: random.Random) -> Tests:
    twice = rng.randrange(2)
    features = rng.sample([twice, twice, 1 - twice], 3)
    return list(zip(features, rng.sample(range(2, 9), 3), strict=True))


def three_points(rng: random.Random, tests: Tests) -> Points:
    points = [[rng.randint(1, 9), rng.randint(1, 9)] for _ in range(3)]
    feature, threshold = rng.choice(tests)
    rng.choice(points)[feature] = threshold
    return [(x1, x2) for x1, x2 in points]


ex = Exercise(
    "CatBoost: an oblivious tree",
    r"""
    In an *oblivious* tree, all the nodes of one level use the same test. This one has three levels:

    << table(["level", "test", "worth"], levels) >>

    A point's *leaf index* is the sum of the worths of the tests that are true for it. So each test
    gives one bit of a binary number, and the first test gives the lowest bit, as in the CatBoost
    library. The prediction is looked up in a table:

    << table(["leaf index"] + range(8)|list, [["value"] + leaves]) >>

    Three points $(x_1, x_2)$ are $P = <<points[0]>>$, $Q = <<points[1]>>$ and $R = <<points[2]>>$.
    """,
    tests=given([(0, 3), (1, 5), (0, 6)], vary=three_tests),
    points=given([(4, 7), (6, 2), (8, 5)], vary=three_points),
    leaves=given([-4, 2, 7, -1, 5, 9, -6, 3], vary=lambda rng: rng.sample(range(-9, 10), 8)),
)


@ex.step
def levels(tests: Tests) -> list[tuple[int, str, int]]:
    return [(d + 1, f"$x_{feature + 1} > {s}$", 2**d) for d, (feature, s) in enumerate(tests)]


@ex.step
def lowest_first(tests: Tests) -> Tests:
    return tests


lowest_first.mistake(
    "first_bit_highest",
    "The bits are in reverse order. Here the first test is worth least and the last one most.",
    lambda tests: tests[::-1],
)


@ex.part(points=2, possible=between(0, 7))
def indices(lowest_first: Tests, points: Points) -> tuple[int, int, int]:
    """Find the leaf indices of $P$, $Q$ and $R$."""
    p, q, r = (growth.oblivious_index(lowest_first, point) for point in points)
    return p, q, r


indices.mistake(
    "equal_is_true",
    "A value equal to the threshold is not greater than it, so that test adds nothing.",
    lambda tests, points: [growth.oblivious_index(tests, point, goes_left=lt) for point in points],
)
indices.mistake(
    "bits_flipped",
    "The worths of the false tests are added up. A test adds its worth when it is true.",
    lambda tests, points: [7 - growth.oblivious_index(tests, point) for point in points],
)


@ex.part(points=1)
def predictions(indices: list[int], leaves: list[int]) -> list[Fraction]:
    """What does the tree predict for $P$, $Q$ and $R$?"""
    values = dict(enumerate(leaves))
    return [Fraction(values[index]) for index in indices]


@ex.part(points=2)
def unreachable(lowest_first: Tests) -> set[int]:
    """Which leaf indices can no point ever get?"""
    everywhere = product(range(10), repeat=2)
    return set(range(8)) - {growth.oblivious_index(lowest_first, point) for point in everywhere}


ex.choice(
    "speed",
    "Why is prediction with an oblivious tree fast?",
    right="Which test comes next never depends on an earlier result.",
    wrong={
        "A point meets fewer tests than in another tree of that depth.": (
            "It meets one test on each level, which is as many as any tree of that depth asks."
        ),
        "It has fewer leaves than another tree of that depth can have.": (
            "Every level doubles the leaves, so it has as many as a tree of that depth can have."
        ),
        "Each feature is tested at most once on the way to a leaf.": (
            "Different levels may test the same feature, as they do in this tree."
        ),
    },
    points=1,
)


@ex.require
def three_leaves(indices: list[int]) -> bool:
    return len(set(indices)) == 3


@ex.step
def working(tests: Tests, points: Points) -> list[str]:
    return [" + ".join(str(2**d * (x[f] > s)) for d, (f, s) in enumerate(tests)) for x in points]


@ex.step
def nested(tests: Tests) -> list[str]:
    """The two tests of one feature, the one with the higher threshold first."""
    features = [feature for feature, _ in tests]
    twice = [test for test in tests if features.count(test[0]) == 2]
    return [f"x_{feature + 1} > {s}" for feature, s in sorted(twice, reverse=True)]


ex.worked("""
    << table(["point", "worths", "index", "value"], zip("PQR", working, indices, predictions)) >>

    If $<<nested[0]>>$ is true, then so is $<<nested[1]>>$. The indices that say otherwise, with
    either result of the remaining test, are <<unreachable>>.

    All points take the same tests, so a whole batch needs three comparisons of columns and one
    look-up, with no branching.
    """)
