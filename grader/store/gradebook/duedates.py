"""An assignment's due date stands in the gradebook and may stand in course.toml. They must agree.

The ledger notes the date that we last copied from course.toml, which tells an edit of course.toml
from an edit of the gradebook.
"""

import sys
from datetime import UTC, datetime, timedelta

from grader.errors import GraderError
from grader.store.gradebook.tables import LEDGER, Row, Tables


def agree(one: datetime | None, other: datetime) -> bool:
    """Formgrader's form has no seconds. A time without a zone is the gradebook's, in UTC."""
    return one is not None and abs(_naive(one) - _naive(other)) < timedelta(minutes=1)


def due_in_force(tables: Tables, assignment: Row, listed: datetime | None) -> datetime | None:
    """The date that counts, in the gradebook's form. `listed` is course.toml's.

    A date that came from course.toml goes when it is taken out there. An edit of the gradebook
    is never undone, so one that contradicts course.toml is an error.
    """
    stored: datetime | None = assignment["duedate"]
    copied = _last_copied(tables, assignment)
    edited = str(stored) != (copied or "None")
    if not listed:
        return stored if edited else None
    if edited and copied and not agree(stored, listed):
        raise GraderError(_conflict(assignment["name"], stored, listed))
    return _naive(listed)


def copy_due(tables: Tables, assignment: Row, listed: datetime | None) -> None:
    """Write the date that counts into the gradebook."""
    due, stored = due_in_force(tables, assignment, listed), assignment["duedate"]
    if not listed and due == stored:
        return
    if listed and stored and not _last_copied(tables, assignment) and not agree(stored, listed):
        print(
            f"{assignment['name']} is due at {shown(listed)}, as course.toml says. That replaces "
            f"the gradebook's date, {shown(stored)}.",
            file=sys.stderr,
        )
    key = (assignment["id"],)
    tables.merge("assignment", ["id"], {key: {"duedate": due}})
    tables.merge(LEDGER, ["id"], {key: {"timestamp": str(due)}})


def _last_copied(tables: Tables, assignment: Row) -> str | None:
    """The `str` of the date that was copied, which may be "None". None if nothing ever was."""
    rows = tables.select(LEDGER, id=assignment["id"])
    return rows[0]["timestamp"] if rows else None


def shown(moment: datetime) -> str:
    return f"{_naive(moment):%Y-%m-%d %H:%M} UTC"


def _conflict(assignment: str, stored: datetime | None, due: datetime) -> str:
    edit = f"set to {shown(stored)}" if stored else "removed"
    return (
        f"course.toml says that {assignment} is due at {shown(due)}, but in the gradebook the "
        f"date was {edit}. If the gradebook is right, change or remove `due` in course.toml. "
        f"If course.toml is, enter its date in Formgrader, or run `nbgrader db assignment add "
        f'"{assignment}" --duedate "{shown(due)}"`.'
    )


def _naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
