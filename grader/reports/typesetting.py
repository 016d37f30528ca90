"""Turn an author's Markdown into HTML, with MathML so that formulas need no script or font."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from grader.submissions.display.formulas import mathml

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SHORT = 4000  # characters; longer texts hold pictures, and few of those fit in memory


def typeset(markdown: str) -> Markup:
    """Only for text that staff wrote, as it may hold links."""
    return (_short if len(markdown) < SHORT else _long)(markdown)


def _html(markdown: str) -> Markup:
    return Markup(_parser().render(markdown))


_short = lru_cache(maxsize=4096)(_html)
_long = lru_cache(maxsize=128)(_html)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def formula(latex: str, options: dict[str, Any]) -> str:
        return mathml(latex, block=options["display_mode"])

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return parser.use(dollarmath_plugin, renderer=formula, double_inline=True, allow_labels=False)
