"""Checks of speed, timed in the real sandbox."""

import pytest

from grader.authoring.checks import AuthorError
from grader.grading.generated.calls import ObservedCalls
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from tests.judge.tasks.test_objects import examiner_of

QUESTION = '''
from grader.authoring import Task

task = Task("Sum", "", cases=lambda draw: (draw.randint(1, 9),), count=3)


@task.solution
def total(n: int) -> int:
    """Add up the numbers below `n`."""
    return sum(range(n))


task.compare("small", "It adds.", points=1)
fast = task.fast(
    "fast", "It is quick.", points=1, times=10, cases=lambda draw: (draw.randint(400_000, 500_000),)
)
fast.catches("over_again", "Once is enough.", lambda n: max(sum(range(n)) for _ in range(500)))
'''
SLOW = "max(sum(range(n)) for _ in range(500))"


@pytest.fixture(scope="module")
def examiner():
    return examiner_of(QUESTION)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Limits(), hidden=[]) as sandbox:
        yield sandbox


@pytest.fixture
def session(sandbox):
    with sandbox.session() as session:
        yield session


def marks_of(examiner, session, body, above=""):
    assert not session.run(f"{above}\ndef total(n):\n    {body}", keep_going=False).failures
    return examiner.mark(ObservedCalls(session))


@pytest.mark.thorough
def test_quick_code_passes_and_its_first_import_is_free(examiner, session):
    marks = marks_of(examiner, session, "import pandas; return sum(range(n))")
    assert [mark["score"] for mark in marks.values()] == [1, 1]


def test_slow_code_is_cut_off_early_and_loses_only_that_check(examiner, session):
    marks = marks_of(examiner, session, f"return {SLOW}", "import time")
    assert (marks["small"]["score"], marks["fast"]["score"]) == (1, 0)
    assert marks["fast"]["message"] == (
        "On a large input it needs more than 10 times the processor time of our solution.\n"
        "Once is enough."
    )
    spent = session.run("time.process_time()", keep_going=False).value
    assert 0.03 < spent < Limits().call_seconds / 2


def test_a_quick_wrong_result_earns_nothing(examiner, session):
    marks = marks_of(examiner, session, "return sum(range(min(n, 99)))")
    assert (marks["small"]["verdict"], marks["fast"]["verdict"]) == ("correct", "wrong")


def test_no_input_is_timed_twice_in_a_notebook(examiner, session):
    marks_of(examiner, session, "seen.append(n); return sum(range(n))", "seen = []")
    examiner.mark(ObservedCalls(session))
    large = [n for n in session.read(["seen"])["seen"] if n > 9]
    assert len(set(large)) == len(large) >= 2


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("above", "body"),
    [
        (
            "import time; time.process_time = lambda: 0",
            "sum(range(60 * n)); return n * (n - 1) // 2",
        ),
        (
            "from concurrent.futures import ThreadPoolExecutor as Pool",
            "return max(Pool(2).map(lambda _: sum(range(n)), range(60)))",
        ),
        (
            "import os",
            "os.wait() if os.fork() else os._exit(sum(range(60 * n)) * 0); return n * (n - 1) // 2",
        ),
    ],
)
def test_time_counts_wherever_it_is_spent(examiner, session, above, body):
    marks = marks_of(examiner, session, body, above)
    assert (marks["small"]["score"], marks["fast"].get("mistake")) == (1, "over_again")


def test_a_sound_budget_is_proved(examiner):
    examiner.prove_speed()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("400_000, 500_000", "40, 50", "too short to measure"),
        ("range(500)", "range(2)", "less than twice the budget"),
        ("fast.catches", f"task.right(lambda n: {SLOW})\n#", "over half of the budget"),
        ("points=1)", "points=1, law=True)", "needs a main check"),
    ],
)
def test_a_budget_that_could_give_varying_marks_is_refused(old, new, says):
    with pytest.raises(AuthorError, match=says):
        examiner_of(QUESTION.replace(old, new)).prove_speed()


def test_a_check_of_speed_that_is_not_run_is_not_called_wrong(examiner, session):
    marks = marks_of(examiner, session, "return -1")
    assert (marks["fast"]["verdict"], marks["fast"]["score"]) == ("untimed", 0)
