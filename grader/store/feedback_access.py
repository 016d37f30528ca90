"""Whether the site shows an assignment's full feedback, and who has seen theirs.

The gradebook keeps both. Call these in a transaction.
"""

from datetime import datetime

from grader.store.gradebook.tables import FEEDBACK, FEEDBACK_SEEN, Tables
from grader.store.ids import composed


def is_released(tables: Tables, assignment: str) -> bool:
    return bool(tables.select(FEEDBACK, assignment=assignment, state="released"))


def set_released(tables: Tables, assignment: str, released: bool) -> None:
    state = "released" if released else "withdrawn"
    tables.merge(FEEDBACK, ["assignment"], {(assignment,): {"state": state}})


def was_seen(tables: Tables, assignment: str, student: str) -> bool:
    return bool(tables.select(FEEDBACK_SEEN, assignment=assignment, student=composed(student)))


def note_seen(tables: Tables, assignment: str, student: str, now: datetime) -> None:
    """The first time is kept."""
    rows = {(assignment, composed(student)): dict[str, object]()}
    tables.merge(FEEDBACK_SEEN, ["assignment", "student"], rows, {"time": now.isoformat()})
