"""Turn a student's Markdown into safe HTML that shows what they saw in their own editor."""

import html
import re
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from grader.submissions.display.formulas import mathml, unconverted
from grader.submissions.display.pictures import (
    MAX_PICTURES,
    Attachments,
    Picture,
    Pictures,
    attachment_name,
)
from grader.submissions.display.sanitising import TAGS, Sanitised, sanitised
from grader.submissions.reading import INLINE

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Characters, without pictures. Text past either limit is shown as typed.
MAX_CELL = 50_000
MAX_NOTEBOOK = 300_000

# Markdown allows no space in a link, yet editors write a pasted file's name there as it is.
SPACED = re.compile(r'(!\[[^\[\]\n]{0,300}\])\(([^\[\]<>"\n]{1,300}?\.[A-Za-z]{3,4})\)')
# Jupyter's other two ways to mark a formula.
IN_PARENTHESES = re.compile(r"\\\\\(([^$`]{1,500}?)\\\\\)")
IN_BRACKETS = re.compile(r"\\\\\[([^$`]{1,500}?)\\\\\]")
TAG = re.compile(r"</?([\w-]*)")
COMPARISON = re.compile(r"<\w\s+\w[^=]*>")  # the middle of "a<b and c>d"
MACRO = re.compile(r"\\(?:(?:re)?new|def\b|Declare)")  # a few of them can expand without end
MARKUP = re.compile(r"[<$\\\[|]")


class Prose:
    """Typesets the text of one notebook."""

    def __init__(self, pictures: Pictures) -> None:
        self.pictures = pictures
        self._room = MAX_NOTEBOOK

    def typeset(self, markdown: str, attachments: Attachments) -> list[Sanitised]:
        """The text, then any picture that it does not link, then the text as it was typed."""
        text, attached = _detached(markdown, attachments)
        unlinked = dict.fromkeys(attached)

        def find(link: str) -> Picture:
            unlinked.pop(attachment_name(link, attached) or "", None)
            return self.pictures.find(link, attached)

        typed = f"<pre>{html.escape(text)}</pre>"
        fits = len(text) <= min(MAX_CELL, self._room)
        if fits:
            self._room -= len(text)
            parts = [sanitised(_parser().render(_as_commonmark(text)), find)]
        else:
            parts = [Sanitised(typed, {})]
        if unlinked:
            links = (f'<p><img src="attachment:{quote(name)}"></p>' for name in unlinked)
            parts.append(sanitised("".join(islice(links, MAX_PICTURES + 1)), find))
        if fits and MARKUP.search(text):  # sanitising and typesetting may each lose something
            parts.append(Sanitised(f"<details><summary>As typed</summary>{typed}</details>", {}))
        return parts


def _detached(markdown: str, attachments: Attachments) -> tuple[str, Attachments]:
    """Make attachments of the pictures in the text, as a parser takes seconds over a photo."""
    inline: dict[str, dict[str, str]] = {}

    def link(found: re.Match[str]) -> str:
        name = f"pasted-picture-{len(inline) + 1}"
        inline[name] = {found[1]: found[2]}
        return f"attachment:{name}"

    return INLINE.sub(link, markdown, count=MAX_PICTURES), {**attachments, **inline}


def _as_commonmark(text: str) -> str:
    text = IN_BRACKETS.sub(r"$$\1$$", IN_PARENTHESES.sub(r"$\1$", text))
    return SPACED.sub(r"\1(<\2>)", text)


def _formula(latex: str, options: dict[str, Any]) -> str:
    if MACRO.search(latex):
        return unconverted(latex)
    return mathml(latex, block=options["display_mode"])


def _tag_or_text(renderer: object, tokens: list["Token"], index: int, *_: object) -> str:
    """A browser would hide `List<int>`, `<my answer>` and the middle of a comparison."""
    typed = tokens[index].content
    name = TAG.match(typed)
    is_tag = name and name[1].lower() in TAGS and not COMPARISON.fullmatch(typed)
    return typed if is_tag else html.escape(typed)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """The sanitiser decides, and names a picture that it refuses."""
            return True

    # With all HTML taken as inline, a formula inside `<td>` or `<center>` is typeset too.
    parser = Parser("commonmark").enable(["table", "strikethrough"]).disable("html_block")
    parser.add_render_rule("html_inline", _tag_or_text)
    parser.use(amsmath_plugin, renderer=lambda latex: _formula(latex, {"display_mode": True}))
    return parser.use(dollarmath_plugin, renderer=_formula, double_inline=True, allow_labels=False)
