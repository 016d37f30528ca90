"""A function of arrays, with a ban and a speed check."""

import numpy as np

from grader.authoring import Draw, Task
from grader.questions.libraries import READY_MADE


def point_sets(draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    m, n = draw.size(1, 20), draw.size(1, 20)
    points = draw.array(m + n, draw.width(), largest=1000, summed=True)
    return points[:m], points[m:]


def large_sets(draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(draw.getrandbits(32))
    return rng.normal(size=(300, 10)), rng.normal(size=(500, 10))


task = Task(
    "A distance matrix",
    r"""
    Write `distance_matrix(A, B)`. The arrays `A` and `B` have shapes `(m, d)` and `(n, d)`, and
    each row is a point. Return the `(m, n)` array of their Euclidean distances:

    $$D_{ij} = \sqrt{\sum_k (A_{ik} - B_{jk})^2}.$$

    Each array has 1 to 500 points, with 1 to 20 coordinates: floats of any sign, up to 1,000 in
    size. Points may coincide.

    Half of the marks are for speed, on 300 and 500 points. Let NumPy work on many pairs at once:
    broadcast `A[:, None, :]` against `B`, or use $|a - b|^2 = |a|^2 - 2\,a \cdot b + |b|^2$.
    """,
    cases=point_sets,
    count=30,
    examples=[([[0.0, 0.0], [3.0, 0.0]], [[0.0, 4.0], [3.0, 0.0], [6.0, 4.0]])],
    forbid=[*READY_MADE, "math.dist"],
)


@task.solution
def distance_matrix(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return the distance from each row of `A` to each row of `B`."""
    differences = A[:, None, :] - B
    squares = (differences**2).sum(axis=2)
    return np.asarray(np.sqrt(squares))


task.worked(
    """
    `A[:, None, :]` has shape `(m, 1, d)`, so subtracting `B` gives all the differences, in shape
    `(m, n, d)`. Adding their squares along the last axis leaves `(m, n)`.

    The expanded square needs only $mn$ numbers, and one matrix product. But it subtracts large
    numbers that are nearly equal, so clip it at 0 before you take the root.
    """
)


@task.right
def expanded_square(A: np.ndarray, B: np.ndarray) -> object:
    return np.sqrt((A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1))


@task.require
def no_digits_cancel(A: np.ndarray, B: np.ndarray) -> bool:
    """The expanded square loses the distance of close points, unless they are whole numbers."""
    points = np.vstack([A, B])
    return bool((points % 1 == 0).all() or distance_matrix(A, B).min() > abs(points).max() / 100)


distances = task.compare(
    "distances",
    "Each distance is right, and in its place.",
    points=2,
    always=[([[1.0, 2.0], [4.0, 6.0]], [[4.0, 6.0], [1.0, 2.0]]), ([[0.0]], [[2e-8], [-1000.0]])],
)
no_pair_loop = task.fast(
    "no_pair_loop", "It measures 150,000 pairs quickly.", points=2, times=10, cases=large_sets
)

distances.catches(
    "no_root", "These are the squared distances. Take their roots.", {"np.sqrt(squares)": "squares"}
)
distances.catches(
    "transposed",
    "Rows and columns have changed places. Row i belongs to A[i], and column j to B[j].",
    {"A[:, None, :] - B": "B[:, None, :] - A"},
)
distances.catches(
    "manhattan",
    "This is the Manhattan distance. Add the squares of the differences, then take the root.",
    lambda A, B: abs(A[:, None, :] - B).sum(axis=2),
)
distances.catches(
    "sum_then_square",
    "Square each difference before you add them, or those of opposite signs cancel.",
    {"(differences**2).sum(axis=2)": "differences.sum(axis=2) ** 2"},
)


@task.wrong(fails=[no_pair_loop])
def pair_by_pair(A: np.ndarray, B: np.ndarray) -> object:
    """A call to NumPy for each pair costs more than the arithmetic. Give it whole arrays."""
    return [[np.sqrt(np.sum((a - b) ** 2)) for b in B] for a in A]
