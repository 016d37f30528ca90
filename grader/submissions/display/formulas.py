"""Turn LaTeX into MathML, which a browser shows with no script or font."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

# Without braces, `\mathbb E` converts to an attribute that Chromium ignores, not to a letter.
BARE_LETTER = re.compile(r"(\\math(?:bb|bf|cal|frak|scr)) +(\w)")
# The converter knows `align`, and takes the `&` of `aligned` for a character.
ALIGNED = re.compile(r"(\\(?:begin|end))\{aligned\}")

# What MathML says and Chromium draws only when told how.
STYLE = """
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "Noto Sans Math",
  "DejaVu Math TeX Gyre", math; font-size: 1.05em; }
mtd[columnalign=left] { text-align: -webkit-left; }
mtd[columnalign=right] { text-align: -webkit-right; }
menclose[notation=box] { border: 1px solid; padding: .2em; }
menclose[notation*=strike] { background: linear-gradient(to top left,
  #0000 calc(50% - 1px), currentcolor 50%, #0000 calc(50% + 1px)); }
"""


@lru_cache(maxsize=4096)
def mathml(latex: str, *, block: bool = False) -> str:
    """The formula or, if it cannot be converted, its source."""
    from latex2mathml.converter import convert_to_element

    known = ALIGNED.sub(r"\1{align*}", BARE_LETTER.sub(r"\1{\2}", latex))
    try:
        formula = convert_to_element(known, display="block" if block else "inline")
        _break_lines(formula)
        # The converter's own way to a string lets the `<` of `\text{a<b}` open a tag.
        for element in formula.iter():
            element.text = element.text and html.unescape(element.text)
        return tostring(formula, encoding="unicode", method="html")
    except Exception:  # the converter's errors have no common base
        return unconverted(latex)


def _break_lines(formula: Element) -> None:
    r"""Chromium ignores a line break, and would show `a = 1 \\ b = 2` as `a = 1b = 2`."""
    lines: list[list[Element]] = [[]]
    for element in formula[0]:
        if element.get("linebreak") == "newline":
            lines.append([])
        else:
            lines[-1].append(element)
    if len(lines) > 1:
        formula[0] = table = Element("mtable", displaystyle="true")
        for line in lines:
            SubElement(SubElement(table, "mtr"), "mtd").extend(line)


def unconverted(latex: str) -> str:
    return Markup('<code class="latex">{}</code>').format(latex)
