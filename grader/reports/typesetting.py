"""Turn an author's Markdown into HTML, with MathML so that formulas need no script or font."""

import html
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import tostring

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SHORT = 4000  # characters; longer texts hold pictures, and few of those fit in memory
# Without braces, `\mathbb E` converts to an attribute that Chromium ignores, not to a letter.
BARE_LETTER = re.compile(r"(\\math(?:bb|bf|cal|frak|scr)) +(\w)")


def typeset(markdown: str) -> Markup:
    """Only for text that staff wrote, as it may hold links."""
    return (_short if len(markdown) < SHORT else _long)(markdown)


@lru_cache(maxsize=4096)
def mathml(latex: str, *, block: bool = False) -> str:
    """The formula or, if it cannot be converted, its source."""
    from latex2mathml.converter import convert_to_element

    braced = BARE_LETTER.sub(r"\1{\2}", latex)
    try:
        formula = convert_to_element(braced, display="block" if block else "inline")
    except Exception:  # the converter's errors have no common base
        return Markup('<code class="latex">{}</code>').format(latex)
    # The converter's own way to a string lets the `<` of `\text{a<b}` open a tag.
    for element in formula.iter():
        element.text = element.text and html.unescape(element.text)
    return tostring(formula, encoding="unicode", method="html")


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
