"""nbgrader's database as plain rows. Its own API commits after every row, and is slow to import."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from grader.errors import GraderError

Row = dict[str, Any]
Key = tuple[Any, ...]

LEDGER = "exact_grader_ledger"  # what each submission's marks came from
REMOVED = "exact_grader_removed"  # what staff had entered for questions that were then removed
BEFORE_HOLD = "exact_grader_before_hold"  # by grade, what staff had entered when a hold began
DECISIONS = "exact_grader_decisions"  # what staff told `grader settle`
SOLUTIONS = "exact_grader_solutions"  # by assignment, whether feedback shows the solutions
FEEDBACK = "exact_grader_feedback"  # by assignment, whether the site shows full feedback
FEEDBACK_SEEN = "exact_grader_feedback_seen"  # who has been shown it, and when
# The ledger's columns keep the names that 0.1.0 gave them:
#   bundle       the submission's fingerprint when it was graded
#   fingerprint  the same, but blank if the next run is to try again, and prefixed if unconfined
#   result       the digest of results.json
#   content      the digest of the work alone, by which the same work keeps its first `timestamp`
#   written      what each cell held, by which a changed answer reopens staff's mark on it
OWN_COLUMNS = {
    LEDGER: ("fingerprint", "bundle", "result", "content", "timestamp", "written", "status"),
    REMOVED: ("submission", "kind", "cell", "entered"),
    BEFORE_HOLD: ("entered",),
    DECISIONS: ("assignment", "student", "decision"),
    SOLUTIONS: ("assignment", "state"),
    FEEDBACK: ("assignment", "state"),
    FEEDBACK_SEEN: ("assignment", "student", "time"),
}
REVISION = "e43177bfe90b"  # of nbgrader's schema, for which the rows here are written
WAIT = 120  # seconds for which another writer, such as Formgrader, may hold the database


class Tables:
    def __init__(self, url: str) -> None:
        options = {"timeout": WAIT} if url.startswith("sqlite") else {}
        self._engine = sa.create_engine(url, connect_args=options, poolclass=sa.NullPool)
        self._metadata = sa.MetaData()
        with self.transaction():
            present = set(sa.inspect(self._connection).get_table_names())
            if not present:
                _create(self._connection)
            _check_schema(self._connection)
            for name in sorted(OWN_COLUMNS.keys() - present):
                sa.Table(
                    name,
                    self._metadata,
                    sa.Column("id", sa.String(32), primary_key=True),
                    *([sa.Column("score", sa.Float)] if name == LEDGER else []),
                    *(sa.Column(column, sa.Text) for column in OWN_COLUMNS[name]),
                ).create(self._connection)
            self._metadata.reflect(self._connection)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self._engine.begin() as self._connection:
                if self._engine.name == "sqlite":  # its driver would begin only at the first write
                    self._connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield
        except sa.exc.DatabaseError as error:
            raise GraderError(
                f"The gradebook {self._engine.url.database} cannot be used: {error.orig}. "
                "Put that right and run this again."
            ) from error

    def select(self, name: str, /, **where: Any) -> list[Row]:
        """The rows whose columns equal the given values, or are among the given lists."""
        table = self._metadata.tables[name]
        result = self._connection.execute(table.select().where(*_conditions(table, where)))
        columns = list(result.keys())
        return [dict(zip(columns, row, strict=True)) for row in result]

    def delete(self, name: str, /, **where: Any) -> None:
        table = self._metadata.tables[name]
        self._connection.execute(table.delete().where(*_conditions(table, where)))

    def merge(
        self, name: str, by: Sequence[str], rows: Mapping[Key, Row], new: Row | None = None
    ) -> dict[Key, Row]:
        """Insert or update `rows`, which are keyed by the columns `by`, and return them whole.

        Only the columns that are given and differ are written. Inserted rows also get `new`.
        """
        table = self._metadata.tables[name]
        where = {column: list({key[n] for key in rows}) for n, column in enumerate(by)}
        found = {tuple(row[column] for column in by): row for row in self.select(name, **where)}
        blank, inserts = dict.fromkeys(table.c.keys()) | (new or {}), []
        updates: dict[tuple[str, ...], list[Row]] = {}
        for key, values in rows.items():
            if key not in found:
                found[key] = (
                    blank | {"id": uuid.uuid4().hex} | dict(zip(by, key, strict=True)) | values
                )
                inserts.append(found[key])
            elif changes := {k: value for k, value in values.items() if found[key][k] != value}:
                found[key] |= changes
                updates.setdefault(tuple(changes), []).append({"row": found[key]["id"], **changes})
        if inserts:
            self._connection.execute(table.insert(), inserts)
        for alike in updates.values():
            self._connection.execute(table.update().where(table.c.id == sa.bindparam("row")), alike)
        return {key: found[key] for key in rows}


def _conditions(table: sa.Table, where: Row) -> list[sa.ColumnElement[bool]]:
    return [table.c[k].in_(x) if isinstance(x, list) else table.c[k] == x for k, x in where.items()]


def _check_schema(connection: sa.Connection) -> None:
    """Refuse a database whose tables may mean something other than we take them to."""
    gradebook, inspector = connection.engine.url.database, sa.inspect(connection)
    if not inspector.has_table("assignment"):
        raise GraderError(
            f"{gradebook} is not an nbgrader gradebook. Move it away, or set "
            "c.CourseDirectory.db_url in nbgrader_config.py to the course's gradebook."
        )
    # REVISION added this column. It also dates a gradebook that names no revision, which is what
    # nbgrader leaves when `alembic` is not on the PATH.
    if "course_id" not in {column["name"] for column in inspector.get_columns("assignment")}:
        raise GraderError(
            f"The gradebook {gradebook} is from an older nbgrader, and was left as it is. "
            "Run `nbgrader db upgrade` in the course's folder, and then run this again."
        )
    if inspector.has_table("alembic_version"):
        revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if revision not in (REVISION, None):
            raise GraderError(
                f"The gradebook {gradebook} has schema revision {revision}, and was left as it "
                f"is: this grader writes only revision {REVISION}, that of nbgrader 0.9.6. "
                "Upgrade exact-grader, or restore the copy that `nbgrader db upgrade` saved "
                "beside the gradebook."
            )


def _create(connection: sa.Connection) -> None:
    """As nbgrader does, except that it runs `alembic` from PATH, where it may not be."""
    import nbgrader.api
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    nbgrader.api.Base.metadata.create_all(connection)
    migrations = ScriptDirectory(str(Path(nbgrader.api.__file__).parent / "alembic"))
    MigrationContext.configure(connection).stamp(migrations, "head")
