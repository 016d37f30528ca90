"""What a student reads when a check's `assert` fails, and what an author reads."""

import pytest

from grader.authoring import Task
from grader.authoring.checks import AuthorError
from grader.judge.tasks.code import Trusted
from tests.judge.tasks.test_objects import examiner_of

QUESTION = '''
import numpy as np
import pandas as pd
from grader.authoring import Task

task = Task("Double", "", cases=lambda draw: (3,), count=1)


@task.solution
def double(x: int) -> int:
    """Return twice `x`."""
    return 2 * x


@task.check(points=1)
def doubles(double, x):
    """It doubles."""
    {}
'''


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("assert double(x) == 2 * x, 'it should be 6.'", "it should be 6."),
        ("assert (\n        double(x) == 2 * x\n    )", "`double(x) == 2 * x` should hold."),
        ("np.testing.assert_allclose(double(x), 6)", "Not equal to tolerance"),
        ("pd.testing.assert_series_equal(pd.Series([double(x)]), pd.Series([6]))", "Series are"),
    ],
)
def test_a_failed_assertion_is_the_students_failure_in_one_line(test, says):
    mark = examiner_of(QUESTION.format(test)).mark(Trusted(lambda x: x * x))["doubles"]
    assert (mark["verdict"], mark["call"]) == ("wrong", "double(3)")
    assert mark["message"].startswith(f"double(3) returned 9: {says}")
    assert "\n" not in mark["message"]


def test_an_assertion_that_the_solution_fails_is_the_authors_error():
    with pytest.raises(AuthorError, match="the solution fails `doubles`"):
        examiner_of(QUESTION.format("assert double(x) == 7"))


@pytest.mark.parametrize("forbid", ["sklearn", ["scikit-learn"], [""], [3]])
def test_forbid_takes_only_a_list_of_importable_names(forbid):
    with pytest.raises(AuthorError, match="`forbid` takes"):
        Task("", "", cases=lambda draw: (), forbid=forbid)
