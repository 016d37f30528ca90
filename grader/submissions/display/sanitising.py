"""Cut HTML down to text, tables, formulas and pictures that the page itself holds."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import unquote

import nh3

from grader.submissions.display.pictures import NotShown, Picture

TEXT = {"p", "div", "span", "center", "font", "blockquote", "pre", "code", "tt", "kbd", "br", "hr"}
STYLES = {"b", "strong", "i", "em", "u", "s", "del", "ins", "mark", "small", "sub", "sup"}
LISTS = {"ul", "ol", "li", "dl", "dt", "dd", "details", "summary", "figure", "figcaption"}
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
TABLES = {"table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"}
FORMULAS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "menclose", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
}
TAGS = TEXT | STYLES | LISTS | HEADINGS | TABLES | FORMULAS | {"a", "img"}
LAYOUT = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "linethickness", "width"),
    *("stretchy", "fence", "form", "accent", "movablelimits", "lspace", "rspace"),
    *("minsize", "maxsize", "columnalign", "notation", "linebreak"),
}
ATTRIBUTES = dict.fromkeys(FORMULAS, LAYOUT) | {
    "a": {"href"},
    "img": {"src"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
LIVE = {"script", "iframe", "object", "embed", "svg", "canvas", "video", "audio"}
MAX_NAME = 200

# The one way in which a picture stands in sanitised HTML.
PLACE = re.compile(r'<img src="attachment:(\d+)">')


@dataclass(frozen=True)
class Sanitised:
    html: str
    pictures: dict[str, Picture]  # by the number in `PLACE`
    live: bool = False  # whether it had a part that only a live notebook can show


def sanitised(markup: str, find: Callable[[str], Picture]) -> Sanitised:
    """`find` gives the picture behind a link. One that it refuses is named in its place."""
    finder = _PictureFinder(find)
    finder.feed(f"{markup}\n")
    return Sanitised(clean("".join(finder.pieces)).strip(), finder.pictures, finder.live)


def clean(markup: str) -> str:
    # Taking out a tag can leave others that nest in another way when they are read again.
    return _CLEANER.clean(_CLEANER.clean(markup))


def embedded(markup: str, pictures: Mapping[str, Picture]) -> str:
    """Clean HTML, with each picture in its place."""
    return PLACE.sub(lambda place: pictures[place[1]].tag if place[1] in pictures else "", markup)


def notice(text: str) -> str:
    return f"<mark>[{html.escape(text)}]</mark>"


def _address(tag: str, attribute: str, value: str) -> str | None:
    """A picture comes only from the page, and a link leads only to the web."""
    if attribute == "src":
        return value if value.startswith("attachment:") else None
    return None if attribute == "href" and value.startswith("attachment:") else value


_CLEANER = nh3.Cleaner(
    tags=TAGS,
    attributes={"*": set(), **ATTRIBUTES},
    attribute_filter=_address,
    url_schemes={"http", "https", "attachment"},
    url_relative="deny",
)


class _PictureFinder(HTMLParser):
    """Looks up the pictures. Safety does not rest on this, but on nh3, which reads the result."""

    def __init__(self, find: Callable[[str], Picture]) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.pictures: dict[str, Picture] = {}
        self.live = False
        self._find = find

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.live |= tag in LIVE
        if tag == "img":
            self.pieces.append(self._picture((dict(attrs).get("src") or "").strip()))
            return
        # A parser reopens each distinct unclosed `<b x=1>` in every paragraph, which is quadratic.
        kept = [(name, x) for name, x in attrs if x and name in ATTRIBUTES.get(tag, ())]
        settings = "".join(f' {name}="{html.escape(x)}"' for name, x in kept)
        self.pieces.append(f"<{html.escape(tag)}{settings}>")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag != "br":  # a browser reads `</br>` as one more
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self.pieces.append(f"</{html.escape(tag)}>")

    def handle_data(self, data: str) -> None:
        self.pieces.append(html.escape(data))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As a browser does. Older Pythons raise on a `<![` that they do not know."""
        return self.parse_bogus_comment(i)

    def _picture(self, link: str) -> str:
        number = str(len(self.pictures))
        try:
            self.pictures[number] = self._find(link)
        except NotShown as cause:
            name = unquote(link.removeprefix("attachment:"))[:MAX_NAME]
            return notice(f"Not shown: {name} {cause}.")
        return f'<img src="attachment:{number}">'
