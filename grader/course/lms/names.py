"""Putting right the names that an earlier reading of a roster garbled."""

import re
from collections.abc import Mapping

from grader.course.tables import Tables


def mend_names(tables: Tables, names: Mapping[str, str]) -> None:
    """Replace each name in the gradebook that differs from its roster's only outside ASCII."""
    with tables.transaction():
        stored = {row["id"]: row["last_name"] or "" for row in tables.select("student")}
        mended = {
            (student,): {"last_name": name}
            for student, name in names.items()
            if name and student in stored and _ascii_part(stored[student]) == _ascii_part(name)
        }
        tables.merge("student", ["id"], mended)


def _ascii_part(name: str) -> str:
    return re.sub(r"[^\x00-\x7f]", "?", name)
