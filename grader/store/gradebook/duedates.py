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


def copy_due(tables: Tables, assignment: Row, due: datetime | None) -> None:
    """Follow course.toml's date, also when it is taken out. A later edit is never undone."""
    key, stored = (assignment["id"],), assignment["duedate"]
    copied = [row["timestamp"] for row in tables.select(LEDGER, id=assignment["id"])]
    edited = str(stored) not in (copied or ["None"])
    if edited and due and not agree(stored, due):
        if copied:
            raise GraderError(_conflict(assignment["name"], stored, due))
        print(
            f"{assignment['name']} is due at {shown(due)}, as course.toml says. That replaces the "
            f"gradebook's date, {shown(stored)}.",
            file=sys.stderr,
        )
    if due or (stored and not edited):
        due = due and _naive(due)
        tables.merge("assignment", ["id"], {key: {"duedate": due}})
        tables.merge(LEDGER, ["id"], {key: {"timestamp": str(due)}})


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
