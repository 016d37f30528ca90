import base64
import io
import subprocess
import sys
from collections.abc import Callable
from itertools import product

import pytest
from matplotlib.figure import Figure
from nbconvert.filters.markdown_mistune import markdown2html_mistune
from PIL import Image

from grader.authoring.pictures import Box, picture, points_picture, tree_picture

TREE = Box("x₁ ≤ 1.5", Box("x₂ ≤ 2.5", Box("LL\n(2, 0)"), Box("LR\n(0, 2)")), Box("R\n(0, 12)"))
GRID = list(product(range(1, 5), repeat=2))


def plot() -> Figure:
    figure = Figure(figsize=(9, 3))
    figure.subplots().plot([1, 3, 2])
    return figure


def opened(markdown: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(markdown.rpartition(",")[2][:-1])))


@pytest.mark.parametrize(
    "draw",
    [
        lambda: tree_picture(TREE, alt="a"),
        lambda: tree_picture(Box("only a leaf"), alt="a"),
        lambda: tree_picture(Box("wide", TREE, Box("long " * 20)), alt="a"),
        lambda: points_picture(GRID, [x < y for x, y in GRID], alt="a"),
        lambda: points_picture([(0.25, -3)], alt="a", names=["alone"]),
        lambda: picture(plot(), alt="a"),
    ],
)
def test_a_picture_is_a_small_repeatable_png_on_white(draw: Callable[[], str]) -> None:
    markdown = draw()
    assert markdown == draw()
    assert markdown.startswith("![a](data:image/png;base64,")
    assert len(markdown) < 12_000
    image = opened(markdown).convert("RGB")
    assert image.width <= 560
    assert image.getpixel((0, 0)) == (255, 255, 255)
    assert image.getcolors(1) is None


def test_long_branch_words_get_room() -> None:
    stump = Box("?", Box("0"), Box("1"))
    wordy = tree_picture(stump, alt="a", edges=("at most the threshold", "above it"))
    assert opened(wordy).width > opened(tree_picture(stump, alt="a")).width + 100


def test_alt_text_cannot_break_out_of_its_image() -> None:
    html = markdown2html_mistune(tree_picture(TREE, alt='a](b) <i> $x$ "c"\n\n*d* \\'))
    assert html.startswith('<p><img src="data:image/png;base64,')
    assert html.count("<") == 3


@pytest.mark.parametrize(
    ("draw", "advice"),
    [
        (lambda: tree_picture(TREE, alt=" "), "needs alt text"),
        (lambda: points_picture([], alt="a"), "at least one point"),
        (lambda: points_picture([(1, 2, 3)], alt="a"), "two coordinates"),
        (lambda: points_picture(GRID, [0], alt="a"), "each of the 16 points"),
        (lambda: points_picture(GRID, range(16), alt="a"), "at most 6 classes"),
    ],
)
def test_an_authors_slip_is_explained(draw: Callable[[], str], advice: str) -> None:
    with pytest.raises(ValueError, match=advice):
        draw()


def test_drawing_a_tree_does_not_import_matplotlib() -> None:
    code = (
        "import sys; from grader.authoring.pictures import Box, tree_picture;"
        "tree_picture(Box('a'), alt='a'); print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
