"""Small pictures for statements, as Markdown images that carry their own PNG.

JupyterLab, VS Code and Colab show no other form in common. Trees and points are drawn for every
student's variant, so they use Pillow, which is many times quicker than matplotlib.
"""

from __future__ import annotations

import base64
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, SupportsFloat

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont

Spot = tuple[float, float]

MAX_WIDTH = 560
FONT_SIZE = 13
LINE_HEIGHT = 18
OVERSAMPLING = 4  # Pillow does not smooth shapes, so they are drawn large and then reduced

INK, MUTED, GRID = "#1f2933", "#66727f", "#e4e8ec"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, AMBER, SKY = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
)  # fmt: skip
# Colour, number of corners, and rotation in degrees.
MARKERS = (
    (BLUE, 32, 0),
    (ORANGE, 3, 0),
    (GREEN, 4, 0),
    (PINK, 4, 45),
    (AMBER, 3, 180),
    (SKY, 5, 0),
)


@dataclass(frozen=True)
class Box:
    """A node of a drawn tree. Its text may have several lines; with no children it is a leaf."""

    text: str
    left: Box | None = None
    right: Box | None = None


def tree_picture(root: Box, *, alt: str, edges: tuple[str, str] = ("yes", "no")) -> str:
    """Draw a binary tree, with `edges` written on the left and right branches."""
    boxes = _boxes(root)
    sizes = {path: _box_size(box.text) for path, box in boxes.items()}
    # A branch's word stands beside its line, and may reach further out than the box below it.
    words = 2 * max(map(_width, edges)) + 10
    room = {path: max(width, words) for path, (width, _) in sizes.items()}
    xs = _centres(room)
    margin = 6 - min(xs[path] - room[path] / 2 for path in boxes)
    tops = [6]
    for depth in range(max(map(len, boxes)) + 1):
        tops.append(tops[-1] + max(h for path, (_, h) in sizes.items() if len(path) == depth) + 42)
    right = max(xs[path] + room[path] / 2 for path in boxes)
    canvas = _blank(right + margin + 6, tops[-1] - 36)
    for path, box in boxes.items():
        x, top, (width, height) = round(xs[path] + margin), tops[len(path)], sizes[path]
        if path:
            parent, side = path[:-1], "LR".index(path[-1])
            fork, rail = round(xs[parent] + margin), top - 24
            start = tops[len(parent)] + sizes[parent][1]
            _line(canvas, [(fork, start), (fork, rail), (x, rail), (x, top - 1)], MUTED)
            _write(canvas, (x + (-5, 6)[side], top - 12), edges[side], MUTED, align=1 - side)
        is_leaf = box.left is None and box.right is None
        fill, outline, radius = ("#fdf2dc", AMBER, 13) if is_leaf else ("#e5f1f9", BLUE, 3)
        for inset, colour in enumerate((outline, fill)):
            shape = _rounded(width - 2 * inset, height - 2 * inset, radius - inset)
            canvas.paste(colour, (x - width // 2 + inset, top + inset), shape)
        for row, line in enumerate(box.text.splitlines()):
            _write(canvas, (x, top + 6 + (row + 0.5) * LINE_HEIGHT), line)
    return _embed(canvas, alt)


def points_picture(
    points: Sequence[Sequence[SupportsFloat]],
    labels: Sequence[object] | None = None,
    *,
    alt: str,
    axes: tuple[str, str] = ("x₁", "x₂"),
    names: Sequence[str] | None = None,
) -> str:
    """Plot points, with a shape, colour and legend entry for each label and `names` beside them."""
    if len(points) == 0 or any(len(point) != 2 for point in points):
        raise ValueError("points_picture needs at least one point, and two coordinates for each")
    if any(given is not None and len(given) != len(points) for given in (labels, names)):
        raise ValueError(f"give one label or name for each of the {len(points)} points")
    classes = sorted({str(label) for label in labels}) if labels is not None else []
    if len(classes) > len(MARKERS):
        raise ValueError(f"at most {len(MARKERS)} classes can be told apart, not {len(classes)}")

    xs, ys = ([float(point[axis]) for point in points] for axis in (0, 1))
    left = 14 + max(_width(text) for text in _ticks(ys).values())
    top, right, bottom = 26, left + 290, 246
    across, up = _Axis(_ticks(xs), left, right), _Axis(_ticks(ys), bottom, top)
    beside = [_width(axes[0]), *(20 + _width(text) for text in classes)]
    legend = right + 14
    canvas = _blank(max(legend + max(beside) + 6, _width(axes[1]) + 12), bottom + 26)

    for value, text in across.ticks.items():
        _line(canvas, [(across(value), top), (across(value), bottom)], GRID)
        _write(canvas, (across(value), bottom + 13), text, MUTED)
    for value, text in up.ticks.items():
        _line(canvas, [(left, up(value)), (right, up(value))], GRID)
        _write(canvas, (left - 7, up(value)), text, MUTED, align=1)
    _line(canvas, [(left, top), (left, bottom), (right, bottom)], MUTED)
    _write(canvas, (right + 8, bottom), axes[0], align=0)
    _write(canvas, (max(4, left - _width(axes[1]) / 2), top - 13), axes[1], align=0)
    for row, (x, y) in enumerate(zip(xs, ys, strict=True)):
        kind = 0 if labels is None else classes.index(str(labels[row]))
        _mark(canvas, (across(x), up(y)), kind)
        if names is not None:
            _write(canvas, (across(x), up(y) - 16), names[row])
    for kind, text in enumerate(classes):
        _mark(canvas, (legend + 7, top + 10 + 22 * kind), kind)
        _write(canvas, (legend + 20, top + 10 + 22 * kind), text, align=0)
    return _embed(canvas, alt)


def picture(figure: Figure, *, alt: str) -> str:
    """Embed a matplotlib figure, which is left open and unchanged."""
    from PIL import Image

    png = io.BytesIO()
    dpi = min(100, MAX_WIDTH / figure.get_figwidth())
    figure.savefig(
        png, format="png", dpi=dpi, bbox_inches="tight", facecolor="white", transparent=False
    )
    return _embed(Image.open(png).convert("RGB"), alt)


def _boxes(box: Box | None, path: str = "") -> dict[str, Box]:
    if box is None:
        return {}
    return {path: box} | _boxes(box.left, path + "L") | _boxes(box.right, path + "R")


def _box_size(text: str) -> tuple[int, int]:
    lines = text.splitlines() or [""]
    return max(map(_width, lines)) + 22, len(lines) * LINE_HEIGHT + 12


def _centres(widths: dict[str, int], path: str = "") -> dict[str, float]:
    """Each box's offset from the one at `path`, with its two branches as close as they fit."""
    if path not in widths:
        return {}
    left, right = _centres(widths, path + "L"), _centres(widths, path + "R")
    overlaps = [
        left[a] - right[b] + (widths[a] + widths[b]) / 2
        for a in left
        for b in right
        if len(a) == len(b)
    ]
    shift = max([50, *overlaps]) / 2 + 8
    return (
        {path: 0.0}
        | {a: x - shift for a, x in left.items()}
        | {b: x + shift for b, x in right.items()}
    )


@dataclass(frozen=True)
class _Axis:
    """Turns a value into a pixel between `start` and `end`, leaving room round the outer ticks."""

    ticks: dict[float, str]
    start: int
    end: int

    def __call__(self, value: float) -> int:
        low, high = min(self.ticks), max(self.ticks)
        along = 0.08 + 0.84 * (value - low) / (high - low)
        return round(self.start + along * (self.end - self.start))


def _ticks(values: Sequence[float]) -> dict[float, str]:
    """Round numbers that span the values, with their texts; whole numbers get whole ticks."""
    low, high = min(values), max(values)
    if low == high:
        low, high = low - 1, high + 1
    roomy = max(len(f"{round(end)}") for end in (low, high)) <= 3
    least = (high - low) / (8 if roomy else 4)
    if all(value.is_integer() for value in values):
        least = max(least, 1)
    elif least < 0.5:
        least = (high - low) / 5
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
    counts = range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9)) + 1)
    return {count * step: f"{count * step:.10g}".replace("-", "−") for count in counts}


def _blank(width: float, height: int) -> Image:
    from PIL import Image

    return Image.new("RGB", (math.ceil(width), height), "white")


def _line(canvas: Image, spots: Sequence[Spot], colour: str) -> None:
    from PIL import ImageDraw

    ImageDraw.Draw(canvas).line(spots, colour)


def _mark(canvas: Image, spot: tuple[int, int], kind: int) -> None:
    colour, corners, rotation = MARKERS[kind]
    canvas.paste(colour, (spot[0] - 8, spot[1] - 8), _polygon(corners, rotation))


def _write(canvas: Image, spot: Spot, text: str, colour: str = INK, *, align: float = 0.5) -> None:
    """`spot` is at the text's left end for `align` 0, and at its right end for 1."""
    mask = _lettering(text)
    corner = round(spot[0] - align * mask.width), round(spot[1] - mask.height / 2)
    canvas.paste(colour, corner, mask)


def _width(text: str) -> int:
    return _lettering(text).width


@lru_cache(maxsize=4096)
def _lettering(text: str) -> Image:
    from PIL import Image, ImageDraw

    mask = Image.new("L", (math.ceil(_font().getlength(text)) + 1, LINE_HEIGHT))
    ImageDraw.Draw(mask).text((0, LINE_HEIGHT / 2), text, 255, _font(), anchor="lm")
    return mask


@lru_cache(maxsize=256)
def _rounded(width: int, height: int, radius: int) -> Image:
    from PIL import Image, ImageDraw

    mask = Image.new("L", (width * OVERSAMPLING, height * OVERSAMPLING))
    corners = (0, 0, mask.width - 1, mask.height - 1)
    ImageDraw.Draw(mask).rounded_rectangle(corners, radius * OVERSAMPLING, 255)
    return mask.reduce(OVERSAMPLING)


@cache
def _polygon(corners: int, rotation: int) -> Image:
    from PIL import Image, ImageDraw

    mask = Image.new("L", (17 * OVERSAMPLING, 17 * OVERSAMPLING))
    radius = (5.3 + 8 / corners) * OVERSAMPLING  # so that triangles look as heavy as discs
    circle = (mask.width / 2, mask.height / 2, radius)
    ImageDraw.Draw(mask).regular_polygon(circle, corners, rotation, 255)
    return mask.reduce(OVERSAMPLING)


@cache
def _font() -> FreeTypeFont:
    from PIL import ImageFont

    # Importing matplotlib just for its font would cost more than a class's pictures.
    package = find_spec("matplotlib")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("pictures use matplotlib's font: install matplotlib")
    file = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    # The basic engine is the one that every build of Pillow has, so machines agree.
    return ImageFont.truetype(file, FONT_SIZE, layout_engine=ImageFont.Layout.BASIC)


def _embed(image: Image, alt: str) -> str:
    from PIL.Image import Quantize, Resampling

    if not alt.strip():
        raise ValueError("a picture needs alt text: say what it shows to someone who cannot see it")
    if image.width > MAX_WIDTH:
        image = image.resize(
            (MAX_WIDTH, image.height * MAX_WIDTH // image.width), Resampling.LANCZOS
        )
    palette = image.quantize(128, Quantize.FASTOCTREE)
    # Quantising averages the background with its near neighbours, which would leave it grey.
    palette.putpalette([255 if level > 251 else level for level in palette.getpalette() or ()])
    png = io.BytesIO()
    palette.save(png, "PNG")
    # Entities, since a backslash before a bracket would open a formula in a notebook.
    text = re.sub(r'[][\\`*_<>&$|"{}]', lambda mark: f"&#{ord(mark[0])};", " ".join(alt.split()))
    return f"![{text}](data:image/png;base64,{base64.b64encode(png.getvalue()).decode()})"
