"""An upload's files on disk."""

import os
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from grader.errors import GraderError
from grader.store.uploads import UploadStore, with_safe_names
from grader.submissions.gathering import RECEIPTS

NOW = datetime(2027, 3, 1, tzinfo=UTC)


@given(st.lists(st.text(st.characters(exclude_categories=())), max_size=4))
@example(["../../x", "C:\\hw\\x", "x", "..", "", "a\0b", "й" * 300 + ".ipynb", " timestamp.txt"])
def test_any_names_become_distinct_plain_files_that_are_no_receipts(names):
    safe = with_safe_names((name, bytes([n])) for n, name in enumerate(names))

    assert list(safe.values()) == [bytes([n]) for n in range(len(names))]
    for name in safe:
        assert name not in (*RECEIPTS, "", ".", "..") and len(name.encode()) <= 255
        assert not set(name) & set("/\\\0\n")


def test_an_upload_and_the_folders_that_lead_to_it_are_synced_before_it_is_returned(
    tmp_path, monkeypatch
):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    UploadStore(tmp_path / "uploads").add("ps", "ada", {"a": b"1"}, NOW, accepts_penalty=False)

    assert synced == {path.stat().st_ino for path in (tmp_path, *tmp_path.rglob("*"))}


def test_no_id_leads_out_of_the_store(tmp_path):
    with pytest.raises(GraderError, match="cannot name"):
        UploadStore(tmp_path).of("ps", "../bob")
