"""Uploads with real workers: waiting, fairness, restarts and limits."""

from contextlib import closing
from queue import SimpleQueue

import pytest

from grader.course.uploads import queue, service
from grader.course.uploads.receipts import Refused
from grader.course.uploads.service import Uploads
from grader.errors import GraderError
from grader.grading.workers.process import WorkerDied
from grader.store.folder import Course
from tests.course.uploads.handing_in import as_files, march
from tests.term import FULL, new_term


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def graded(uploads, student, work, at=None):
    return uploads.wait(uploads.hand_in("trees", student, as_files(work), at or march(1)), 120)


def test_an_upload_past_a_limit_is_refused_and_nothing_of_it_is_kept(term, monkeypatch):
    monkeypatch.setattr(service, "MAX_ATTEMPTS", 1)
    monkeypatch.setattr(queue.Queue, "add", lambda *_: None)
    refused = {
        "no_files": [],
        "too_many_files": [("a", b"")] * (service.MAX_FILES + 1),
        "too_large": [("a", bytes(service.MAX_BYTES)), ("b", b"1")],
        "too_many_attempts": [("a", b"")],
    }
    with Uploads(term.root) as uploads:
        first = uploads.hand_in("trees", "ada", [("a", b"1")], march(1))
        for why, files in refused.items():
            with pytest.raises(Refused) as refusal:
                uploads.hand_in("trees", "ada", files, march(1))
            assert refusal.value.why == why
        assert uploads.attempts("trees", "ada") == [first]
        with pytest.raises(GraderError, match="served already"), Uploads(term.root):
            pass


@pytest.mark.thorough
def test_an_upload_outlasts_the_lock_a_restart_and_a_fault_in_the_course(term, monkeypatch, caplog):
    monkeypatch.setattr(queue, "RETRY", 0.1)
    term.set_deadline()
    wrong = term.work(leaf_value="def leaf_value(values): return 7")
    with Course(term.root).locked(), Uploads(term.root, jobs=1) as uploads:
        attempt = uploads.hand_in("trees", "ada", as_files(wrong), march(1))
        assert uploads.wait(attempt, 0.5).receipt is None

    with Uploads(term.root, jobs=1) as uploads:
        first = uploads.wait(attempt, 120)
        assert (first.receipt.outcome, first.receipt.time) == ("counts", march(1))

        work = term.work()
        term.change("questions/leaf.py", "points=4", "points=oops")
        late = uploads.hand_in("trees", "ada", as_files(work), march(3))
        while "oops" not in caplog.text:
            assert uploads.wait(late, 0.1).receipt is None
        term.change("questions/leaf.py", "points=oops", "points=5")
        late = uploads.wait(late, 120)
        assert late.receipt.outcome == "unconfirmed"
        confirmed = uploads.wait(uploads.confirm(late), 120)
        assert (confirmed.receipt.time, term.scores("ada")) == (march(3), FULL)
        assert term.result("ada")["written"][0]["max_score"] == 5

        assert uploads.confirm(late) == late
        again = graded(uploads, "ada", work, march(4))
        assert uploads.early_result(late, 1) is None
        assert uploads.early_result(confirmed, 1) == uploads.early_result(again, 1) is not None
        assert uploads.early_result(first, 1) is None
        assert uploads.early_result(first, 2)["questions"]["leaf_value"]["score"] == 0
        addition = graded(uploads, "ada", {"photo.jpg": b"1"}, march(3, 13))
        assert addition.receipt.counts and uploads.early_result(addition, 9) is None
        assert sum(x.got_feedback for x in uploads.attempts("trees", "ada")) == 2
    assert not term.grade()["ada"].fresh


@pytest.mark.thorough
def test_slow_work_delays_no_classmate_and_keeps_its_marks(term, monkeypatch):
    """The first takes the one slow place, and the second is stopped to make way for the third."""
    monkeypatch.setattr(queue, "PATIENCE", 4)
    monkeypatch.setattr(queue, "TIMES_USUAL", 0)
    slow = "import time\ntime.sleep({})\nleaf_value = lambda x: sum(x) / len(x)"
    works = [term.work(leaf_value=slow.format(seconds)) for seconds in (25, 6, 0)]
    with Uploads(term.root, jobs=1) as uploads:
        attempts = [
            uploads.hand_in("trees", f"s{n}", as_files(work), march(1))
            for n, work in enumerate(works)
        ]
        assert uploads.wait(attempts[2], 120).receipt
        assert not any(uploads.wait(x, 0).receipt for x in attempts[:2])
        assert all(uploads.wait(x, 120).receipt for x in attempts)
    assert [term.scores(f"s{n}") for n in range(3)] == [FULL] * 3


def test_a_student_whose_files_kept_the_lock_long_rests_while_others_go_on(tmp_path, monkeypatch):
    turns = SimpleQueue()
    steps = {"begin": False, "filing_seconds": 60}
    monkeypatch.setattr(queue.Queue, "_start_worker", lambda *_: None)
    monkeypatch.setattr(queue.Queue, "_step", lambda _, turn, method, *more: steps[method])
    with closing(queue.Queue(tmp_path, 1, lambda _, student: turns.put(student))) as waiting:
        waiting.add("trees", "ada")
        assert turns.get(timeout=60) == "ada"
        for student in ("ada", "bob", "cy"):
            waiting.add("trees", student)
        assert [turns.get(timeout=60) for _ in range(2)] == ["bob", "cy"]
        assert turns.empty()


@pytest.mark.thorough
def test_work_that_kills_its_worker_twice_is_held_until_autograde(term, monkeypatch):
    def killed(_, turn):
        turn.worker.kill()
        raise WorkerDied

    monkeypatch.setattr(queue.Queue, "_run", killed)
    with Uploads(term.root, jobs=1) as uploads:
        assert graded(uploads, "ada", term.work()).receipt.counts
    assert term.result("ada")["status"] == "held"
    assert term.grade()["ada"].status == "graded"
