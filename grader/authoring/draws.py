"""Wide cases: numbers, labels, points, tables and trees as varied as real data.

Each case has a reach, which sets its sizes. Its values vary apart from that, so that most faults
show on a short input too.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from math import ceil, floor, prod
from typing import TYPE_CHECKING, Any

from grader.authoring.checks import AuthorError

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy
    from numpy.typing import NDArray
    from pandas import DataFrame

Row = tuple[float, ...]


class Reach(Enum):
    """How large a case is. `REACHES` deals these out in turn, twenty cases to a round."""

    PLAIN = auto()  # tiny, with small whole numbers and simple labels
    TINY = auto()
    SMALL = auto()
    BROAD = auto()  # few rows, many features
    MEDIUM = auto()
    LONG = auto()


REACHES = (
    *(Reach.PLAIN, Reach.TINY, Reach.SMALL) * 5,
    *(Reach.SMALL, Reach.BROAD, Reach.MEDIUM, Reach.MEDIUM, Reach.LONG),
)


@dataclass(frozen=True)
class Scale:
    """The numbers `(centre + k * stride) * 10**exponent`, for whole k from `-span` to `span`."""

    exponent: int
    span: int
    stride: int = 1
    centre: int = 0

    def number(self, k: int) -> float:
        digits = self.centre + k * self.stride
        if self.exponent >= 0:
            return digits * int(10**self.exponent)
        return float(digits / 10**-self.exponent)

    @property
    def is_close(self) -> bool:
        """Whether the numbers differ by far less than their size."""
        return abs(self.centre) > 100 * self.span * self.stride


WHOLE = [Scale(0, 4), Scale(0, 4, centre=5), Scale(0, 40), Scale(0, 300, centre=300)]
AROUND_ZERO = [Scale(0, 2, stride=2, centre=1), Scale(-1, 2, stride=10, centre=5), Scale(-1, 3)]
DECIMAL = [Scale(-1, 30), Scale(-1, 4, centre=5), Scale(-2, 500), Scale(-7, 3 * 10**7)]
MINUTE = [Scale(-8, 9), Scale(-6, 30), Scale(-5, 9), Scale(-4, 50), Scale(-3, 9)]
LARGE = [Scale(5, 9), Scale(3, 900), Scale(0, 10**6), Scale(-2, 10**7), Scale(1, 30)]
CLOSE = [
    Scale(-7, 5, centre=10**7),
    Scale(-6, 9, centre=-5 * 10**6),
    Scale(-5, 9, centre=30_000),
    Scale(-4, 9, centre=10**6),
    Scale(-1, 9, centre=9_990_000),
]
FAMILIES = [WHOLE, AROUND_ZERO, DECIMAL, MINUTE, LARGE, CLOSE]


def _spanning(low: float, high: float) -> list[Scale]:
    """Scales that reach from `low` to `high`, the coarsest first."""
    scales = []
    for exponent in range(6, -9, -1):
        step = Fraction(10) ** exponent
        first, last = ceil(Fraction(str(low)) / step), floor(Fraction(str(high)) / step)
        if first < last:
            scales.append(Scale(exponent, ceil((last - first) / 2), centre=(first + last) // 2))
    return scales


CLASSES: dict[type, list[Sequence[Any]]] = {
    int: [
        [0, 1],
        [-1, 1],
        range(30),
        range(-15, 15),
        [8, 1, 16, 9, 0, 33, 2, 64, 7, 24, 100, 3, 40],  # a small set iterates by remainder
        [-1, -2, 0, -7, 4],  # -1 and -2 share a hash
        [1000, 256, 1001, 999_999, -1000, 0, 70_000],
        [10**12 + 1, 10**12, 5, -(2**32), 0],  # as long as real ids
    ],
    str: [
        ["yes", "no"],
        ["cat", "cats", "Cat", "catfish", "ca", "dog", "red fox", "кот", ""],
        ["cat", "Cat", "CAT", "cat "],
        ["1", "10", "2", "01", "1.0", "0", "-1"],
        [f"class {n}" for n in range(30)],
        [f"a label with a long start {n}" for n in range(4)],
    ],
}
BYTE = 256  # an input longer than this may have more classes than a byte can number
PLAIN_CLASSES: dict[type, Sequence[Any]] = {int: [0, 1, 2], str: "abc"}


class Rejected(Exception):
    """This draw makes no case."""


class Draw(random.Random):
    """The source of one case. It is a `random.Random` too."""

    def __init__(self, seed: str = "", index: int = 0) -> None:
        super().__init__(f"{seed}/{index}")
        self._round, place = divmod(index, len(REACHES))
        self._reach = REACHES[place]

    @property
    def plain(self) -> bool:
        """Whether this is one of the tiny cases that can be followed by hand."""
        return self._reach is Reach.PLAIN

    def require(self, condition: object) -> None:
        """Give this case up unless `condition` holds."""
        if not condition:
            raise Rejected

    def size(self, least: int = 1, most: int = 200) -> int:
        """A number of rows: mostly few, and close to `most` in one case of twenty."""
        low, high = {
            Reach.PLAIN: (least, least + 3),
            Reach.TINY: (least, least + 3),
            Reach.MEDIUM: (least + 12, least + 30),
            Reach.LONG: (max(least, most * 3 // 4), most),
        }.get(self._reach, (least + 2, least + 9))
        return min(most, self.randint(low, high))

    def width(self, least: int = 1, most: int = 20) -> int:
        """A number of features: close to `most` in one case of twenty, which has few rows."""
        if self._reach is Reach.BROAD:
            return self.randint(max(least, most * 3 // 4), most)
        return min(most, least + self.randint(0, 1 if self.plain else 2))

    def numbers(
        self,
        n: int | None = None,
        *,
        unique: bool = False,
        negative: bool = True,
        zero: bool = True,
        whole: bool = False,
        summed: bool = False,
        smallest: float = 1e-8,
        largest: float = 1e6,
        between: tuple[float, float] | None = None,
        spread: bool = False,
    ) -> list[float]:
        """`n` ints or floats in no order.

        `between` is their range, with both ends. Without it, they lie from `-largest` to `largest`.
        `smallest` is no bound but a step: two numbers that differ do so by at least that.
        With `spread` they fill their range. Otherwise they often take up a small part of it.

        Set `summed` for numbers that get added up. They then are of one magnitude and not close
        together, since rounding in a sum would swamp their differences.
        """
        n = self.size() if n is None else n
        low, high = between or (-largest, largest)
        if between and not low < high:
            raise AuthorError(f"`between` takes (low, high), not {between}", near="between=")

        def allowed(x: float) -> bool:
            return low <= x <= high and (negative or x >= 0) and (zero or x != 0)

        def is_coarse(scale: Scale) -> bool:
            return bool(10**scale.exponent >= (1 if whole else smallest))

        def fits(scale: Scale) -> bool:
            first, last = scale.number(-scale.span), scale.number(scale.span)
            inside = low <= first and last <= high and (negative or last > 0)
            return inside and is_coarse(scale) and not (summed and scale.is_close)

        families = [some for x in FAMILIES if (some := list(filter(fits, x)))]
        if between or spread:
            own = list(filter(is_coarse, _spanning(low, high)))
            others = [] if spread and own else families
            families = [*filter(None, (own[:2], own[2:4], own[4:])), *others]
        self.require(families)
        if self.plain:
            scales = [self.choice(families[0][:2])]
        elif not summed and self.random() < 0.1:
            scales = [self.choice(family) for family in families]
        else:
            scales = [self.choice(self.choice(families))]
        return self._filled(n, scales, allowed, unique)

    def number(self, **options: Any) -> float:
        """One number, with the options of `numbers`."""
        return self.numbers(1, **options)[0]

    def _filled(
        self, n: int, scales: list[Scale], allowed: Callable[[float], bool], unique: bool
    ) -> list[float]:
        least_span = n if unique or self.random() < 0.5 else 0  # or else many values repeat
        found: list[float] = []
        for _ in range(20 * n):
            scale = self.choice(scales)
            span = max(scale.span, least_span)
            x = scale.number(self.randint(-span, span))
            if allowed(x) and not (unique and x in found):
                found.append(x)
            if len(found) == n:
                break
        self.require(len(found) == n)
        if found and not unique:
            vanishing = self._vanishing(found)
            found = vanishing if all(map(allowed, vanishing)) else found
        # Typed by hand, a list has 2 beside 2.5. Code must not take its type from the first.
        if self.random() < 0.3:
            return [int(x) if x == int(x) else x for x in found]
        return found

    def _vanishing(self, numbers: list[float]) -> list[float]:
        """Now and then, put in zeros or a run that adds up to 0. Chance gives few of either."""
        chance = self.random()
        n = len(numbers)
        zero = type(numbers[0])(0)
        if chance < 0.1:
            share = self.choice([0.3, 0.7])
            return [zero if self.random() < share else x for x in numbers]
        if chance < 0.2 and n > 1:
            length = self.choice([n, self.randint(2, n)])
            half = numbers[: length // 2]
            middle = [zero] if length % 2 else []
            run = self.sample([*half, *(zero - x for x in half), *middle], length)
            return self.choice([run + numbers[length:], numbers[length:] + run])
        return numbers

    def labels(
        self, n: int | None = None, *, kind: type | None = None, among: Sequence[Any] = ()
    ) -> list[Any]:
        """`n` labels: all ints or all strings, or of one `kind`, or from `among`.

        The classes are even or skewed. In every other long case, some have a single row.
        """
        n = self.size() if n is None else n
        classes = self.sample(among, len(among)) if among else self._classes(n, kind)
        if self._reach is Reach.LONG and self._round % 2 == 0:
            rare = classes[1 : min(n, self.randint(2, 4))]
            return self.sample([*rare, *[classes[0]] * (n - len(rare))], n)
        decay = self.choice([1, 1, 0.5 ** (2 / len(classes))])
        return self.choices(classes, [decay**place for place in range(len(classes))], k=n)

    def _classes(self, n: int, kind: type | None) -> list[Any]:
        kind = kind or self.choice([int, str])
        if n > BYTE and self.random() < 0.7:
            return [kind(label) for label in self.sample(range(2 * n), 2 * n)]
        pools = [PLAIN_CLASSES[kind]] if self.plain else CLASSES[kind]
        many = n > 12 and self.random() < 0.5
        pool = self.choice([x for x in pools if len(x) > 12 or not many])
        return self.sample(pool, len(pool) if many else min(len(pool), self.randint(2, 4)))

    def points(self, n: int | None = None, width: int | None = None, **options: Any) -> list[Row]:
        """`n` tuples whose coordinates are all on one scale, with the options of `numbers`."""
        n = self.size() if n is None else n
        width = width or self.width()
        flat = self.numbers(n * width, **options)
        return [tuple(flat[start : start + width]) for start in range(0, n * width, width)]

    def table(self, n: int | None = None, width: int | None = None, **options: Any) -> list[Row]:
        """`n` tuples in which each column has its own scale. Now and then one is constant."""
        n = self.size() if n is None else n
        width = width or self.width()
        columns = [self.numbers(n, **options) for _ in range(width)]
        if width > 1 and not options.get("unique") and self.random() < 0.15:
            constant = self.randrange(width)
            columns[constant] = columns[constant][:1] * n
        return list(zip(*columns, strict=True))

    def array(self, *shape: int, **options: Any) -> "NDArray[Any]":
        """An array of floats, or of ints if `whole`, with the options of `numbers`.

        With no `shape`, it is a vector whose length is a `size`. If a range is given, about one
        array in four fills it.
        """
        import numpy as np

        if options.keys() & {"largest", "between"} and not self.plain:
            options.setdefault("spread", self.random() < 1 / 3)
        shape = shape or (self.size(),)
        dtype = int if options.get("whole") else float
        return np.array(self.numbers(prod(shape), **options), dtype).reshape(shape)

    def frame(self, columns: Mapping[str, Any], *, missing: Sequence[str] = ()) -> "DataFrame":
        """A DataFrame with these columns, of which those in `missing` may lack some values.

        Its index is often shuffled and has gaps, as after sorting or filtering, so that code which
        takes a label for a position fails.
        """
        import pandas as pd

        frame = pd.DataFrame(dict(columns))
        rows = len(frame)
        for name in missing:
            share = self.choice([0, 0.2, 0.5])
            lacking = pd.Series([self.random() < share for _ in range(rows)], frame.index, bool)
            frame[name] = frame[name].mask(lacking)
        if not self.plain and self.random() < 0.7:
            frame.index = pd.Index(self.sample(range(2 * rows), rows), dtype=int)
        return frame

    def tree(
        self, rows: Sequence[Row], leaf: Callable[[], Any], *, deepest: int = 30, ties: bool = True
    ) -> Any:
        """Dicts of "feature", "threshold", "left" and "right", whose leaves `leaf` makes.

        Some of `rows` reach each leaf and, with `ties`, some lie on a threshold. With many rows it
        is often deep: each node then parts as few rows from the rest as its feature allows.
        """
        deep = self._reach in (Reach.MEDIUM, Reach.LONG) and self.random() < 0.7

        def grown(rows: Sequence[Row], depth: int) -> Any:
            columns = [sorted(set(xs)) for xs in zip(*rows, strict=True)]
            most = max(map(len, columns))
            if most == 1 or depth == deepest or (not deep and self.random() < depth / 4):
                return leaf()
            least = max(2, most * 3 // 4) if deep else 2  # repeated values use up the rows too soon
            feature = self.choice([j for j, xs in enumerate(columns) if len(xs) >= least])
            values = columns[feature]
            cut = self.choice([0, len(values) - 2]) if deep else self.randrange(len(values) - 1)
            low, high = values[cut : cut + 2]
            thresholds = [(low + high) / 2]
            if ties:
                thresholds.append(low)
            if low < 0 < high:
                thresholds.append(0)
            threshold = self.choice(thresholds)
            left = grown([row for row in rows if row[feature] <= low], depth + 1)
            right = grown([row for row in rows if row[feature] > low], depth + 1)
            return {"feature": feature, "threshold": threshold, "left": left, "right": right}

        return grown(rows, 0)


def strategy(make: Callable[[Draw], Any]) -> "SearchStrategy[Any]":
    """What `make` draws, as a Hypothesis strategy to combine with others."""
    import hypothesis

    def made(index: int) -> Any:
        try:
            return make(Draw("", index))
        except Rejected:
            hypothesis.reject()

    return hypothesis.strategies.integers(0, 10**6).map(made)
