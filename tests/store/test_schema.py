"""We write to a gradebook only if its schema is the one that we know."""

import os
import sqlite3
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory
from nbgrader.dbutil import ALEMBIC_DIR

from grader.errors import GraderError
from grader.store.gradebook.tables import LEDGER, OWN_COLUMNS, REVISION, Tables
from tests.classroom import BIN, Classroom

OLDER = "DROP TABLE assignment; CREATE TABLE assignment (id TEXT, name TEXT, duedate DATETIME)"


def run(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.fixture
def path(tmp_path):
    """A gradebook with nbgrader's tables and none of ours."""
    path = tmp_path / "gradebook.db"
    Tables(f"sqlite:///{path}")
    run(path, "".join(f"DROP TABLE {name};" for name in OWN_COLUMNS))
    return path


def test_the_revision_that_we_write_is_nbgraders_latest():
    assert ScriptDirectory(ALEMBIC_DIR).get_current_head() == REVISION


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ("UPDATE alembic_version SET version_num = 'f00'", "revision f00.*Upgrade exact-grader"),
        (f"{OLDER}; UPDATE alembic_version SET version_num = '282d30a0218e'", "db upgrade` in"),
        (f"{OLDER}; DROP TABLE alembic_version", "db upgrade` in"),
        ("DROP TABLE assignment", "not an nbgrader gradebook.*db_url"),
    ],
    ids=["newer", "older", "older with no revision", "another database"],
)
def test_another_schema_is_left_as_it_is_with_advice(path, change, advice):
    run(path, change)
    before = path.read_bytes()
    with pytest.raises(GraderError, match=rf"gradebook\.db.*{advice}"):
        Tables(f"sqlite:///{path}")
    assert path.read_bytes() == before


@pytest.mark.parametrize("change", ["DROP TABLE alembic_version", "DELETE FROM alembic_version"])
def test_a_gradebook_in_which_nbgrader_failed_to_note_the_revision_is_used(path, change):
    run(path, change)
    tables = Tables(f"sqlite:///{path}")
    with tables.transaction():
        assert tables.select(LEDGER) == []


@pytest.mark.thorough
def test_an_older_gradebook_is_used_after_the_upgrade_that_we_advise(path):
    run(path, f"{OLDER}; UPDATE alembic_version SET version_num = '282d30a0218e'")
    activated = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}  # it runs alembic
    Classroom(path.parent).run("nbgrader", "db", "upgrade", env=activated)
    tables = Tables(f"sqlite:///{path}")
    with tables.transaction():
        assert tables.select("alembic_version") == [{"version_num": REVISION}]
