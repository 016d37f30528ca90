"""Why neighbours stop being near in many dimensions."""

from fractions import Fraction
from typing import Any

from grader.authoring import Exercise, given

ex = Exercise(
    "The curse of dimensionality",
    """
    A vote of neighbours relies on the nearest points being much nearer than the rest. Here points
    are spread uniformly over the unit cube in $d$ dimensions: each coordinate is drawn on its own
    from 0 to 1. The share of the points that a region holds is then, on average, its volume.
    """,
    d=given(10, vary=range(6, 16)),
    percent=given(1, vary=[1, 2, 3, 4, 5, 8, 10]),
    margin=given(Fraction(1, 20), vary=[Fraction(n, 100) for n in range(2, 11)]),
)


def cube_distances(dimensions: int) -> Any:
    import numpy as np
    from sklearn.metrics import pairwise_distances

    rng = np.random.default_rng(0)
    return pairwise_distances(rng.random((200, dimensions)), rng.random((1000, dimensions)))


def farthest_over_nearest(distances: Any) -> float:
    return float((distances.max(axis=1) / distances.min(axis=1)).mean())


@ex.demo
def show_effect_of_dimension() -> None:
    """Run this cell. It measures the distances from a random point to 1,000 others. Each title
    gives the farthest distance over the nearest, as the mean of 200 such trials.
    """
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(1, 4, figsize=(13, 2.8), layout="constrained")
    for ax, dimensions in zip(axes, [2, 10, 100, 1000], strict=True):
        distances = cube_distances(dimensions)
        ax.hist(distances[0], bins=25)
        title = f"d = {dimensions}: ratio {farthest_over_nearest(distances):.2f}"
        ax.set(title=title, xlabel="distance", xlim=(0, None))
    axes[0].set(ylabel="points")
    plt.show()


ex.choice(
    "trend",
    "What do the plots show as $d$ grows?",
    right="Distances grow, and become nearly equal relative to their size.",
    wrong={
        "Distances shrink, until all of the points nearly coincide.": (
            "Read the horizontal axes: each new coordinate adds to the distance."
        ),
        "Distances grow, and the nearest point stands out ever more clearly.": (
            "Then the farthest distance over the nearest would grow."
        ),
        "The nearest distance stays the same, and only the farthest grows.": (
            "Look at the left end of each histogram."
        ),
    },
    points=1,
)


@ex.part(points=2)
def edge(percent: int, d: int) -> float:
    """With $d = <<d>>$, how long is the edge of a cube that holds <<percent>>% of the points?"""
    return float((percent / 100) ** (1 / d))


edge.mistake(
    "edge_as_share",
    "Edge and share agree in one dimension only. A cube's volume is its edge to the power d.",
    lambda percent: Fraction(percent, 100),
)
edge.mistake(
    "edge_of_a_square",
    "A square root undoes the area of a square. This cube has d dimensions.",
    lambda percent: float((percent / 100) ** 0.5),
)


@ex.part(points=2)
def outer(margin: Fraction, d: int) -> float:
    """With $d = <<d>>$, what share of the points lies within << margin | decimal >> of the unit
    cube's surface, so that at least one coordinate is that close to 0 or to 1?
    """
    return 1 - float(1 - 2 * margin) ** d


outer.mistake(
    "one_face",
    "Each coordinate has two ends, so the inner cube loses the margin twice.",
    lambda margin, d: 1 - float(1 - margin) ** d,
)
outer.mistake(
    "inner_share",
    "That is the share of the inner cube. The points near the surface are all the others.",
    lambda margin, d: float(1 - 2 * margin) ** d,
)
outer.mistake(
    "faces_added",
    "Adding up the faces counts a point near several of them several times. Find the inside.",
    lambda margin, d: 2 * margin * d,
)


ex.choice(
    "remedy",
    "A table has 1,000 rows and 500 standardised features, most of them noise. Which step is "
    "likeliest to help a vote of neighbours?",
    right="Keep a few features, selected on the training rows.",
    wrong={
        "Collect twice as many rows with the same features.": (
            "The number of rows needed to fill the space grows exponentially with the dimension."
        ),
        "Divide every feature by 100 to bring the points closer.": (
            "All distances shrink alike, so the neighbours stay the same."
        ),
        "Use $k = 1$, so that only a truly close point votes.": (
            "The nearest point is hardly closer than the rest, and one vote is noisier."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    A squared distance is a sum of $d$ independent terms. Its mean grows like $d$, but its spread
    only like $\sqrt d$, so the farthest point is soon barely farther than the nearest.

    A cube with edge $a$ has volume $a^{<<d>>}$, so
    $a = << (percent / 100) | decimal >>^{1/<<d>>} \approx << edge | decimal >>$: a "neighbourhood"
    with few of the points spans most of every feature's range.

    The points that are not near the surface fill a cube with edge
    $1 - 2 \cdot << margin | decimal >>$. The others make up
    $1 - << (1 - 2 * margin) | decimal >>^{<<d>>} \approx << outer | decimal >>$ of all.

    More rows cannot keep up with this growth, and rescaling all features alike changes no
    neighbour. What helps is to have fewer dimensions.
    """
)
