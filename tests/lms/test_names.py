import pytest

from grader.lms.names import mend_names
from grader.store.folder import Course
from grader.store.gradebook.marks import enrol
from grader.store.gradebook.tables import Tables
from tests.term import new_term

GARBLED = {
    name: name.encode(saved).decode(read)
    for name, saved, read in [
        ("Łukasz", "cp1250", "cp1252"),
        ("Żółć", "cp1250", "cp1252"),
        ("Dvořák", "cp1250", "cp1252"),
        ("Şule Öz", "cp1254", "cp1252"),
        ("Иван", "cp1251", "cp1252"),
        ("José", "cp1252", "cp1251"),
    ]
} | {"Michał": "Micha?"}


@pytest.mark.parametrize("garbled_first", [True, False])
def test_the_right_name_stands_whichever_roster_came_first(tmp_path_factory, garbled_first):
    term, right = new_term(tmp_path_factory), {name: name for name in GARBLED}
    tables = Tables(Course(term.root).db_url)
    enrol(tables, GARBLED if garbled_first else right)
    mend_names(tables, right if garbled_first else GARBLED)
    assert dict(term.sql("SELECT id, last_name FROM student")) == right
