"""Who may sign in to the course's site.

A link holds a random token. The cookie is a digest of the token, and we store only a digest of the
cookie. So the stored file signs nobody in, and replacing a link ends its cookies too.
"""

import hashlib
import re
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from grader.store.folder import Course, read_store, write_store
from grader.store.ids import ById

SIGN_IN = "/sign-in"
_TOKEN = re.compile(r"\b[0-9a-f]{40}\b")


@dataclass(frozen=True)
class Person:
    id: str
    name: str = ""
    is_staff: bool = False
    digest: str = ""  # empty once the link is revoked


class Links:
    def __init__(self, course: Course) -> None:
        self.path = links_path(course)
        stored = read_store(self.path)
        self.url: str = stored.get("url", "")
        self.people = ById((x["id"], Person(**x)) for x in stored.get("people", ()))

    @property
    def students(self) -> list[Person]:
        """Those whose link works."""
        return [x for x in self.people.values() if x.digest and not x.is_staff]

    def save(self) -> None:
        write_store(self.path, {"url": self.url, "people": [*map(asdict, self.people.values())]})

    def link(self, token: str) -> str:
        """Browsers send what follows # to no server, so it reaches no log and no Referer."""
        return f"{self.url}{SIGN_IN}#{token}"


def links_path(course: Course) -> Path:
    return course.private / "links.json"


def new_token() -> str:
    return secrets.token_hex(20)  # letters and digits only, which no mail program trims


def tokens_in(text: str) -> list[str]:
    return _TOKEN.findall(text)


def cookie_for(token: str) -> str:
    return _digest("cookie", token)


def stored_digest(cookie: str) -> str:
    return _digest("stored", cookie)


def form_key(cookie: str) -> str:
    """What a form must carry to show that it came from one of this person's pages."""
    return _digest("form", cookie)


def _digest(purpose: str, secret: str) -> str:
    return hashlib.sha256(f"{purpose}:{secret}".encode()).hexdigest()
