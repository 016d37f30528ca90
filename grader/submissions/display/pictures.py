"""Find the picture that a link means, among a cell's attachments and the submission's files."""

import base64
import html
import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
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
        self._room = MAX_SHOWN
        self._tries = MAX_PICTURES
        # Many links may lead to one picture, which is decoded and examined once.
        self._decoded, self._kind = cache(_decoded), cache(_kind)

    def find(self, link: str, attachments: Attachments) -> Picture:
        if link.lower().startswith(("http:", "https:", "//")):
            raise NotShown("is on another site, and is not fetched")
        if name := attachment_name(link, attachments):
            self._count()
            forms = attachments[name]
            stored = next((forms[kind] for kind in forms if kind.startswith("image/")), "")
            # The instructor's notebook may hold it as a list of lines.
            text = stored if isinstance(stored, str) else "".join(stored)
            return self._checked(self._decoded(text))
        if link.startswith("data:"):
            self._count()
            head, _, body = link.partition(",")
            plain = not head.endswith(";base64")
            return self._checked(unquote(body).encode() if plain else _decoded(unquote(body)))
        path = self._path(link)
        self.linked.add(path)
        self._count()
        return self._checked(self._files[path])

    def read(self, stored: str) -> Picture:
        """A picture in the form in which a notebook stores one."""
        self._count()
        return self._checked(_decoded(stored))

    def _path(self, link: str) -> str:
        """A link may give a folder on the student's machine, so the file's own name will do."""
        for spelling in (link, unquote(link)):
            if (path := spelling.removeprefix("./")) in self._files:
                return path
            if len(paths := self._by_name.get(_last_part(spelling), [])) == 1:
                return paths[0]
        raise NotShown("was not handed in")

    def _count(self) -> None:
        self._tries -= 1
        if self._tries < 0:
            raise NotShown(f"comes after {MAX_PICTURES} others")

    def _checked(self, data: bytes) -> Picture:
        if len(data) > MAX_PICTURE:
            raise NotShown(f"is larger than {MAX_PICTURE // MB} MB")
        if len(data) > self._room:
            raise NotShown(f"takes this notebook's pictures past {MAX_SHOWN // MB} MB")
        if not (kind := self._kind(data)):
            raise NotShown("is damaged, or of a kind that this page cannot show")
        self._room -= len(data)
        return Picture(kind, base64.b64encode(data).decode())


def attachment_name(link: str, attachments: Attachments) -> str | None:
    """Some editors percent-encode the name in the link, and some do not."""
    if not link.startswith("attachment:"):
        return None
    name = link.removeprefix("attachment:")
    return next((x for x in (name, unquote(name)) if x in attachments), None)


def _last_part(path: str) -> str:
    """The file's own name, in lower case and with plain spaces.

    A macOS screenshot's name has a narrow space, which nobody types.
    """
    name = path.removeprefix("attachment:").replace("\\", "/").rpartition("/")[2]
    return " ".join(name.casefold().split())


def _decoded(text: str) -> bytes:
    """A notebook stores an SVG as it is, and other pictures in base 64."""
    try:
        return text.encode() if text.lstrip().startswith("<") else base64.b64decode(text + "==")
    except ValueError:
        return b""


def _kind(data: bytes) -> str | None:
    """Only the header is read. No pixel of a student's is decoded outside the sandbox."""
    from PIL import Image

    try:
        kind = Image.open(io.BytesIO(data), formats=FORMATS).format
    except Exception:  # Pillow raises many kinds on damaged input
        return SVG if b"<svg" in data[:10_000] else None
    return "image/jpeg" if kind == "MPO" else f"image/{kind}".lower()  # phones write MPO
