"""Marks that staff type while a submission is held or refused are for marks they could not see.

So what they had entered is noted when a hold begins. When it ends, whatever differs from the note
is kept, and waits for them to look again.
"""

import json
from collections.abc import Iterable, Set

from grader.store.gradebook.tables import BEFORE_HOLD, Row, Tables

BY_STAFF = {"grade": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}


def is_marked(grade: Row) -> bool:
    return grade["manual_score"] is not None or bool(grade["extra_credit"])


def begin_hold(tables: Tables, grades: Iterable[Row]) -> None:
    noted = {(grade["id"],): {"entered": _entered(grade)} for grade in grades if is_marked(grade)}
    if noted:
        tables.merge(BEFORE_HOLD, ["id"], noted)


def end_hold(tables: Tables, grades: Iterable[Row]) -> Set[str]:
    """The ids of the grades that were marked during the hold."""
    now = {grade["id"]: grade for grade in grades}
    if not now:
        return set()
    before = {row["id"]: row["entered"] for row in tables.select(BEFORE_HOLD, id=list(now))}
    tables.delete(BEFORE_HOLD, id=list(before))
    return {key for key, x in now.items() if is_marked(x) and _entered(x) != before.get(key)}


def _entered(grade: Row) -> str:
    return json.dumps([grade[column] for column in BY_STAFF["grade"]])
