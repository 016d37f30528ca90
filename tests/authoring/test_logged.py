import pytest

from grader.authoring import Logged
from grader.authoring.checks import Unmet


def test_calls_are_logged_by_parameter_name_however_they_are_written():
    logged = Logged(lambda x, by=1: x + by)
    assert [logged(1, 2), logged(by=2, x=1), logged(1)] == [3, 3, 2]
    assert [call.args for call in logged.calls] == [{"x": 1, "by": by} for by in (2, 2, 1)]


def test_further_arguments_are_logged_together():
    logged = Logged(lambda x, *rest: x)
    logged(1, 2)
    assert logged.calls[0].args == {"x": 1, "rest": (2,)}


@pytest.mark.parametrize(
    ("function", "options"), [(lambda x, *, by: x, {}), (lambda x, by: x, {"by": 3})]
)
def test_a_call_that_does_not_fit_is_refused_and_not_logged(function, options):
    logged = Logged(function)
    with pytest.raises(Unmet, match="argument"):
        logged(1, 2, **options)
    assert not logged.calls
