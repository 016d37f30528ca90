"""Following changes gives the same size as counting every entry, for much less work."""

import os
import random
import shutil
import sys
from contextlib import closing, suppress

import pytest

from grader.sandbox.host import disk
from grader.sandbox.host.disk import DiskUse

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports changes")


@pytest.fixture
def watched(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "ENTRIES_BEFORE_WATCHING", 0)
    with closing(DiskUse(tmp_path, 10**9)) as use:
        use.count()
        yield use


def change_something(folder, draw):
    one, other = (folder.joinpath(*draw.choices("abc", k=draw.randint(1, 3))) for _ in range(2))
    size = draw.randrange(50_000)
    changes = [
        *[lambda: one.write_bytes(bytes(size))] * 3,
        *[lambda: one.mkdir(parents=True)] * 2,
        lambda: os.truncate(one, size),
        lambda: one.rename(other),
        lambda: one.hardlink_to(other),
        one.unlink,
        lambda: shutil.rmtree(one),
    ]
    with suppress(OSError):
        draw.choice(changes)()


@pytest.mark.parametrize("seed", range(5))
def test_after_any_changes_the_size_is_that_of_a_full_count(tmp_path, watched, seed):
    draw = random.Random(seed)
    for _ in range(150):
        for _ in range(draw.randint(1, 4)):
            change_something(tmp_path, draw)
        assert watched.update() == DiskUse(tmp_path, 10**9).count()


def test_a_link_to_a_folder_counts_as_one_entry(tmp_path, watched):
    (tmp_path / "link").symlink_to(sys.prefix)
    assert watched.update() == disk.ENTRY_BYTES


def test_files_that_did_not_change_are_not_looked_at(tmp_path, watched, monkeypatch):
    for number in range(100):
        (tmp_path / str(number)).touch()
    watched.update()
    (tmp_path / "7").write_bytes(bytes(10 * disk.ENTRY_BYTES))
    looked_at, real = [], os.stat
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda name, **how: looked_at.append(name) or real(name, **how))
        assert watched.update() == 109 * disk.ENTRY_BYTES
    assert looked_at == ["7"]


def test_every_entry_is_counted_once_the_kernel_has_no_watch_to_give(
    tmp_path, watched, monkeypatch
):
    def refuse(*arguments):
        raise OSError

    monkeypatch.setattr("grader.sandbox.linux.inotify.Changes.watch", refuse)
    (tmp_path / "folder").mkdir()
    watched.update()
    (tmp_path / "folder" / "file").write_bytes(bytes(10**5))
    assert watched.update() == 10**5 + disk.ENTRY_BYTES


def test_among_many_files_a_quick_cell_still_pays_for_its_own(sandbox):
    with sandbox.session(files={f"data/{n}": b"" for n in range(1000)}) as session:
        for _ in range(15):
            assert session.run("a = 1", keep_going=True).failures == []
        write = "for n in 'abc': open(f'data/{n}', 'wb').truncate(2 * 10**6)"
        [failure] = session.run(write, keep_going=True).failures
        assert "4 MB of files" in failure.message
