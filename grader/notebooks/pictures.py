"""Find the picture that a link means, among a cell's attachments and the submission's files."""

import base64
import html
import io
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

MB = 2**20
MAX_PICTURE = 25 * MB
MAX_SHOWN = 64 * MB  # in one notebook
MAX_PICTURES = 500
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
SVG = "image/svg+xml"

Attachments = Mapping[str, Mapping[str, str]]


class NotShown(Exception):
    """Completes the sentence "The picture ..."."""


@dataclass(frozen=True)
class Picture:
    """Only ever the source of an `<img>`, where even an SVG runs no script and fetches nothing."""

    kind: str
    encoded: str

    @property
    def tag(self) -> str:
        address = html.escape(f"data:{self.kind};base64,{self.encoded}")
        return f'<img src="{address}" alt="A picture">'


class Pictures:
    """What one notebook can show. A picture takes room each time, as the page repeats it."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.linked: set[str] = set()  # the files that were asked for
        self._files = files
        self._by_name: dict[str, list[str]] = {}
        for path in files:
            self._by_name.setdefault(_last_part(path), []).append(path)
        self._room, self._tries = MAX_SHOWN, MAX_PICTURES

    def find(self, link: str, attachments: Attachments) -> Picture:
        if name := attachment_name(link, attachments):
            forms = attachments[name]
            kind = next((x for x in forms if x.startswith("image/")), None)
            return self.read("".join(forms[kind]) if kind else "")
        if link.startswith("data:"):
            head, _, body = link.partition(",")
            plain = not head.endswith(";base64")
            return self._checked(unquote(body).encode() if plain else _decoded(unquote(body)))
        if link.lower().startswith(("http:", "https:", "//")):
            raise NotShown("is on another site, and is not fetched")
        path = self._path(link)
        self.linked.add(path)
        return self._checked(self._files[path])

    def read(self, stored: str) -> Picture:
        """A picture in the form in which a notebook stores one."""
        return self._checked(_decoded(stored))

    def _path(self, link: str) -> str:
        """A link may give a folder on the student's machine, so the file's own name will do."""
        for spelling in (link, unquote(link)):
            if (path := spelling.removeprefix("./")) in self._files:
                return path
            if len(paths := self._by_name.get(_last_part(spelling), [])) == 1:
                return paths[0]
        raise NotShown("was not handed in")

    def _checked(self, data: bytes) -> Picture:
        self._tries -= 1
        if self._tries < 0:
            raise NotShown(f"comes after {MAX_PICTURES} others")
        if len(data) > MAX_PICTURE:
            raise NotShown(f"is larger than {MAX_PICTURE // MB} MB")
        if len(data) > self._room:
            raise NotShown(f"takes this notebook's pictures past {MAX_SHOWN // MB} MB")
        kind = _kind(data)
        self._room -= len(data)
        return Picture(kind, base64.b64encode(data).decode())


def attachment_name(link: str, attachments: Attachments) -> str | None:
    """Some editors percent-encode the name in the link, and some do not."""
    if not link.startswith("attachment:"):
        return None
    name = link.removeprefix("attachment:")
    return next((x for x in (name, unquote(name)) if x in attachments), None)


def _last_part(path: str) -> str:
    """With any kind of space as a plain one: nobody types the one in a macOS screenshot's name."""
    name = path.removeprefix("attachment:").replace("\\", "/").rpartition("/")[2]
    return " ".join(name.casefold().split())


def _decoded(text: str) -> bytes:
    """A notebook stores an SVG as it is, and other pictures in base 64."""
    try:
        return text.encode() if text.lstrip().startswith("<") else base64.b64decode(text + "==")
    except ValueError:
        return b""


def _kind(data: bytes) -> str:
    """Only the header is read. No pixel of a student's is decoded outside the sandbox."""
    from PIL import Image

    try:
        kind = Image.open(io.BytesIO(data), formats=FORMATS).format
    except Exception:  # Pillow raises many kinds on damaged input
        if b"<svg" in data[:10_000]:
            return SVG
        raise NotShown("is damaged, or of a kind that this page cannot show") from None
    return "image/jpeg" if kind == "MPO" else f"image/{kind}".lower()  # phones write MPO
