"""Putting right the names that an earlier reading of a roster garbled."""

import re
import unicodedata
from collections.abc import Mapping

from grader.store.gradebook.tables import Tables
from grader.store.text import GUESSED

_CODE_PAGES = [f"cp{number}" for number in (874, *range(1250, 1259))]


def mend_names(tables: Tables, names: Mapping[str, str]) -> None:
    """Replace each name in the gradebook that is a garbled form of its roster's."""
    with tables.transaction():
        stored = {row["id"]: row["last_name"] or "" for row in tables.select("student")}
        mended = {
            (student,): {"last_name": name}
            for student, name in names.items()
            if name and student in stored and _is_garbled(stored[student], name)
        }
        tables.merge("student", ["id"], mended)


def _is_garbled(stored: str, name: str) -> bool:
    """Either may be the garbled one. If both look right, only our own guess is undone."""
    if _ascii_part(stored) != _ascii_part(name):
        return False
    if _oddities(stored) != _oddities(name):
        return _oddities(stored) > _oddities(name)
    saved = {name.encode(page, errors="replace") for page in _CODE_PAGES}
    return any(data.decode(page, errors="replace") == stored for data in saved for page in GUESSED)


def _oddities(name: str) -> int:
    """Signs of a wrong code page, as in £ukasz, Josй and Èâàí."""
    count = sum(x == "?" or not (x.isascii() or x.isalpha()) for x in name)
    for word in re.findall(r"[^\W\d_]{2,}", name):
        scripts = {unicodedata.name(x, "").partition(" ")[0] for x in word if x.isalpha()}
        count += "LATIN" in scripts and (len(scripts) > 1 or not any(map(str.isascii, word)))
    return count


def _ascii_part(name: str) -> str:
    return re.sub(r"[^\x00-\x7f]", "?", name)
