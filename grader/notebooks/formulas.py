"""Turn LaTeX into MathML, which a browser shows with no script or font."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import tostring

from markupsafe import Markup

# Without braces, `\mathbb E` converts to an attribute that Chromium ignores, not to a letter.
BARE_LETTER = re.compile(r"(\\math(?:bb|bf|cal|frak|scr)) +(\w)")
# The converter knows `align`, and takes the `&` of `aligned` for a character.
ALIGNED = re.compile(r"(\\(?:begin|end))\{aligned\}")


@lru_cache(maxsize=4096)
def mathml(latex: str, *, block: bool = False) -> str:
    """The formula or, if it cannot be converted, its source."""
    from latex2mathml.converter import convert_to_element

    known = ALIGNED.sub(r"\1{align*}", BARE_LETTER.sub(r"\1{\2}", latex))
    try:
        formula = convert_to_element(known, display="block" if block else "inline")
        # The converter's own way to a string lets the `<` of `\text{a<b}` open a tag.
        for element in formula.iter():
            element.text = element.text and html.unescape(element.text)
        return tostring(formula, encoding="unicode", method="html")
    except Exception:  # the converter's errors have no common base
        return unconverted(latex)


def unconverted(latex: str) -> str:
    return Markup('<code class="latex">{}</code>').format(latex)
