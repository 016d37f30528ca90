"""The benchmark's kill run, with a small class."""

import pytest

from benchmarks import serving
from tests.term import new_term


@pytest.mark.thorough
def test_a_killed_server_loses_no_acknowledged_upload_and_changes_no_mark(
    tmp_path_factory, monkeypatch
):
    monkeypatch.setattr(serving, "PATIENCE", 300)
    site = serving.Site(new_term(tmp_path_factory).root, 10, "trees")

    assert serving.kill_run(site, kills=2, seconds=0), "no kill met an upload that was waiting"
