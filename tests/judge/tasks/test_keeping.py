"""`task.leaves_arguments`, and what else a student reads in a task on arrays and tables."""

import numpy as np
import pytest

from grader.authoring import Draw
from grader.authoring.checks import AuthorError
from grader.authoring.source import source_of, stub_of
from grader.grading.generated.calls import ObservedCalls
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.proofs import prove_task
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from tests.judge.tasks.test_objects import examiner_of

START = """
import numpy as np
import pandas as pd
from grader.authoring import Task

task = Task("", "", cases=lambda draw: {"x": np.array([1.0, draw.randint(2, 9)])}, count=2)
"""
FUNCTION = f'''{START}
@task.solution
def double(x: np.ndarray) -> np.ndarray:
    """Doubles."""
    return 2 * x

task.compare("right", "It doubles.", points=1)
task.leaves_arguments("kept", "It leaves `x` alone.", points=1)
'''
CLASS = f'''{START}
@task.solution
class Scaler:
    """Doubles."""

    def transform(self, x: np.ndarray) -> np.ndarray:
        return 2 * x

def use(Scaler, x):
    return Scaler().transform(x)

task.compare("right", "It doubles.", points=1, calls=use)
task.leaves_arguments("kept", "It leaves `x` alone.", points=1, calls=use)
'''
TABLE = f'''{START}
@task.solution
def double(x: pd.Series, extra: tuple[np.ndarray, int] | None = None, k: int = 2) -> pd.DataFrame:
    """Doubles."""
    return pd.DataFrame(dict(x=x, twice=k * x))

@task.check(points=1)
def right(double, x):
    """It doubles."""
    assert double(x).shape == (2, 2), "it needs two columns."
'''


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Limits(), hidden=[]) as sandbox:
        yield sandbox


@pytest.mark.parametrize("question", [FUNCTION, CLASS], ids=["function", "class"])
def test_code_that_overwrites_its_argument_loses_that_mark_alone(sandbox, question):
    examiner = examiner_of(question)
    right = source_of(examiner.task.model)
    for code, score in (right, 1), (right.replace("2 * x", "x.__imul__(2)"), 0):
        with sandbox.session() as session:
            assert not session.run(code, keep_going=False).failures
            marks = examiner.mark(ObservedCalls(session))
        assert [x["score"] for x in marks.values()] == [1, score]
    assert "Work on a copy" in marks["kept"]["message"]
    assert "(np.array([1.0, " in marks["kept"]["call"]
    assert "x: 'np.ndarray') -> 'np.ndarray':" in stub_of(examiner.task.model)


def test_verify_remarks_on_a_law_that_nothing_is_shown_to_fail():
    law = 'task.holds("idle", "It holds.", lambda result, x: None, points=1, law=True)'
    examiner = examiner_of(FUNCTION + law)
    [remark] = prove_task(examiner.task, examiner)
    assert "`idle`" in remark
    assert "leaves_arguments" in remark


def test_a_table_is_named_in_the_stub_and_summed_up_in_a_message():
    examiner = examiner_of(TABLE)
    assert stub_of(examiner.task.model).startswith(
        "def double(x: 'pd.Series', extra: 'tuple[np.ndarray, int] | None'=None, k=2)"
    )
    mark = examiner.mark(Trusted(lambda x: x.to_frame()))["right"]
    assert mark["message"] == "double returned a DataFrame of shape (2, 1): it needs two columns."
    assert "double(pd.Series([1.0, " in mark["call"]


def test_an_array_often_reaches_both_ends_of_its_stated_range():
    arrays = [Draw("ends", n).array(5, 4, largest=900) for n in range(100)]
    assert sum(x.min() < -700 and x.max() > 700 for x in arrays) >= 12
    assert np.abs(arrays).max() <= 900


def test_verify_refuses_a_ban_on_what_cannot_be_imported():
    examiner = examiner_of(FUNCTION)
    examiner.task.forbid = ("absent_library", "numpy.median", "list.sort", "np.mean")
    with pytest.raises(AuthorError, match=r"has `np\.mean`"):
        prove_task(examiner.task, examiner)
