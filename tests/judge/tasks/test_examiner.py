from collections.abc import Hashable

import numpy as np
import pandas as pd
import pytest

from grader.judge.tasks.returns import Misfit, fit
from grader.student.plain import Frame, Opaque
from tests.questions.proving import marks, question

GINI = question("gini").tasks[0].model


def test_remembered_outcomes_never_pass_from_one_student_to_the_next():
    def wrong(labels):
        return GINI(labels) + (len(labels) == 7)

    before = marks("gini", wrong)
    assert all(mark["verdict"] == "correct" for mark in marks("gini", GINI).values())
    assert marks("gini", wrong) == before
    assert any(mark["verdict"] == "wrong" for mark in before.values())


def test_the_failing_call_is_the_smallest_and_can_be_pasted():
    def wrong(labels):
        return GINI(labels) + (len(labels) >= 3)

    calls = [mark["call"] for mark in marks("gini", wrong).values() if "call" in mark]
    assert min(eval(call, {"gini": len}) for call in calls) == 3


def test_a_forgotten_return_is_asked_about():
    assert all("`return`" in mark["message"] for mark in marks("gini", lambda _: None).values())


@pytest.mark.parametrize("junk", [float("nan"), float("inf"), 10**400, "0", np.zeros(2), object()])
def test_junk_earns_nothing_and_crashes_no_check(junk):
    assert [mark["score"] for mark in marks("gini", lambda _: junk).values()] == [0] * len(
        question("gini").tasks[0].checks
    )


def test_results_are_converted_to_the_annotation():
    assert fit(tuple[float | None, int], [None, 2.0]) == (None, 2)
    assert fit(dict[str, set[int]], {"a": [1, 1]}) == {"a": {1}}


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (int, 2.5),
        (list[int], frozenset({1})),
        (Hashable, [1]),
        (object, Opaque("x")),
        (tuple[int, int], [1]),
    ],
)
def test_a_result_of_another_type_does_not_fit(annotation, value):
    with pytest.raises(Misfit):
        fit(annotation, value)


def test_a_misfit_is_quoted_even_when_the_call_cannot_be():
    said = marks("out_of_fold", lambda *_: [1.5, None])["no_leak"]["message"]
    assert said.startswith("out_of_fold returned [1.5, None]: at [1] it has None, not a number")


def test_a_result_of_the_wrong_type_is_named():
    def frames(train, test):
        return pd.DataFrame(train), pd.DataFrame(test)

    said = marks("standardise", frames)["training_rows"]["message"]
    assert "at [0] it has a DataFrame, not a list of rows. Return a tuple of 2 lists" in said


@pytest.mark.parametrize(
    ("annotation", "value", "said"),
    [
        (list[list[float]], Frame(), "that is a DataFrame. Return a list of rows, or an array."),
        (float, None, "that is None. Return a number. Is a `return` missing?"),
        (dict[str, int], [1], "list of 1 item. Return a dict from strings to whole numbers."),
        (dict, "a", "that is a string. Return a dict."),
        (tuple[int, float] | None, 1, "Return a tuple (a whole number; then a number) or None."),
        (list[Hashable], [{}], "has a dict, not a single label. Return a list of single labels."),
        (object, Opaque("<Node object>"), "that is <Node object>. Return a plain value."),
    ],
)
def test_a_misfit_says_what_came_back_and_what_to_return(annotation, value, said):
    with pytest.raises(Misfit) as caught:
        fit(annotation, value)
    assert caught.value.explained(annotation).endswith(said)


def test_a_law_that_holds_alone_earns_nothing_and_is_not_called_wrong():
    mark = marks("gini", lambda _: 0)["no_labels"]
    assert (mark["verdict"], mark["score"]) == ("uncounted", 0)


def test_a_long_failing_call_can_be_pasted_too():
    [mark, *_] = marks("gini", lambda labels: GINI(labels) + (len(labels) > 400)).values()
    assert mark["message"].startswith("gini on a long input returned")
    assert eval(mark["call"], {"gini": len}) > 400
