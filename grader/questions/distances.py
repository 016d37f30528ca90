"""Points for the nearest-neighbour tasks, which all right float code ranks alike."""

import math
from collections.abc import Sequence
from itertools import pairwise

from grader.authoring import Draw, apart

Point = tuple[float, ...]

FINEST = 1e-4  # a finer step has a square that np.isclose takes for 0
LARGEST = 1e6
MOST_NUMBERS = 400  # in the points of one case
CLOSE_CALL = 5e-5  # a relative gap between two distances that is only just `apart`
CANCELLATION = 1e-13  # of |p|², what |p|² - 2 p·x + |x|² may lose, with a hundredfold to spare

# A query, a nearer point and a farther one, which code that loses digits cannot tell apart.
FINE_PAIRS: list[tuple[Point, Point, Point]] = [
    ((0, 0), (0.0199996, 0), (0, 0.0200004)),
    ((0, 0), (1, 0), (0, 1.5)),
    ((0.6, 0), (1, 0), (0, 0)),
    ((5000, 5000), (5001.0001, 5000), (5000, 5001.0002)),
    ((-1_000_000, 0), (999_800, 0), (1_000_000, 0)),
]
FINE_CASES = [(pair[::step], x) for x, *pair in FINE_PAIRS for step in (1, -1)]


def any_width(draw: Draw) -> int:
    """A number of coordinates other than 2."""
    return draw.choice([1, 3] if draw.plain else [1, 3, 4, draw.randint(5, 20)])


def is_clear(x: Point, one: Point, other: Point) -> bool:
    """Whether two points are told apart by their distances from `x`, squared or not."""
    a, b = math.dist(one, x), math.dist(other, x)
    lost = CANCELLATION * max(math.hypot(*point) for point in (x, one, other)) ** 2
    return apart(a, b) and apart(a * a, b * b) and abs(a * a - b * b) > lost


def nearest_first(points: list[Point], x: Point) -> list[Point]:
    return sorted(points, key=lambda point: math.dist(point, x))


def scattered(draw: Draw, n: int, width: int) -> tuple[list[Point], Point]:
    """Up to `n` points and `x`. The points come nearest first, at clearly different distances."""
    n = min(n, MOST_NUMBERS // width)
    x, *points = draw.points(n + 1, width, smallest=FINEST)
    if not draw.plain and draw.random() < 0.3:
        x = of_other_type(draw, x)
    if not draw.plain and draw.random() < 0.4:
        points = points[: (n + 1) // 2]
        points += [rival(draw, point, x) for point in points[: n // 2]]
        if draw.random() < 0.4:
            x, *points = far_from_zero([x, *points])
    ranked = [x, *nearest_first(points, x)]
    return [far for near, far in pairwise(ranked) if is_clear(x, near, far)], x


def of_other_type(draw: Draw, x: Point) -> Point:
    """Floats for ints and ints for floats, as code must not give `x` the type of the points."""
    if all(isinstance(a, int) for a in x):
        return tuple(round(a - math.copysign(draw.randint(1, 9) / 10, a), 1) for a in x)
    return tuple(map(round, x))


def rival(draw: Draw, point: Point, x: Point) -> Point:
    """A point in another direction from `x`, and only just farther."""
    steps = draw.sample([a - b for a, b in zip(point, x, strict=True)], len(x))
    stretch = 1 + CLOSE_CALL * draw.choice([1, 1, 10])
    moved = tuple(round(b - step * stretch, 10) for b, step in zip(x, steps, strict=True))
    return moved if max(map(abs, moved)) <= LARGEST else point


def far_from_zero(points: list[Point]) -> list[Point]:
    """The points, moved so far that their first few digits agree."""
    shift = round(5000 * max(abs(a) for point in points for a in point))
    if shift > LARGEST / 2:
        return points
    return [tuple(round(a + shift, 10) for a in point) for point in points]


def one_k(draw: Draw, ks: Sequence[int], ranked: list[Point], x: Point) -> int:
    """One of `ks`: often one at which the next of the `ranked` points is only just left out."""
    distances = [*(math.dist(point, x) for point in ranked), math.inf]
    tried = draw.choices(ks, k=draw.choice([1, 5]))
    return min(tried, key=lambda k: distances[k] / distances[k - 1])


def crowded(draw: Draw, n: int, width: int) -> tuple[list[Point], Point]:
    """`n` points and `x` on a small grid that floats hold exactly, so that many distances tie."""
    step = 1 if draw.plain else draw.choice([1, 1, 0.5, 1 / 64, 100_000])
    x, *points = (tuple(step * draw.randint(-2, 2) for _ in range(width)) for _ in range(n + 1))
    return points, x
