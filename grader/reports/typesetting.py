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

    def cell(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
        """The site allows no inline style."""
        token = tokens[index]
        side = token.attrs.get("style", "").removeprefix("text-align:")
        return f'<{token.tag} align="{side}">' if side else f"<{token.tag}>"

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("th_open", cell)
    parser.add_render_rule("td_open", cell)
    return parser.use(dollarmath_plugin, renderer=formula, double_inline=True, allow_labels=False)
