"""Arrays and tables go where annotations ask for them, and nowhere else."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pytest

from grader.authoring import Draw, Task
from grader.authoring.annotations import as_annotated, encoded_call
from grader.authoring.checks import AuthorError
from grader.judge.cases.candidates import size_of
from grader.judge.cases.fairness import Fairness
from grader.judge.tasks.arguments import case_values
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.returns import Misfit, fit
from grader.sandbox.wire import decode, encode
from grader.student.quoting import as_code

VECTOR = np.array([1, 2])
TABLE = pd.DataFrame({"x": [1, 2]}, index=[7, 3])
CONVERSIONS = [
    (np.ndarray, [(1, 2)], np.array([[1, 2]])),
    (np.ndarray, [VECTOR, VECTOR], np.array([[1, 2], [1, 2]])),
    (np.ndarray, TABLE["x"], VECTOR),
    (np.ndarray, [1, "a"], np.array([1, "a"], object)),
    (npt.NDArray[np.float64], VECTOR, VECTOR * 1.0),
    (npt.NDArray[np.floating], VECTOR, VECTOR * 1.0),
    (npt.NDArray[np.int64], [1.0, 2.0], VECTOR),
    (npt.NDArray[np.float64], [Fraction(1, 3), None], np.array([1 / 3, np.nan])),
    (npt.NDArray[Any], [1, 2], VECTOR),
    (npt.NDArray, [1, 2], VECTOR),
    (npt.NDArray[np.bool_], [1, 0], np.array([True, False])),
    (pd.Series, {"a": 1}, pd.Series([1], ["a"])),
    (pd.DataFrame, [{"x": 1}], pd.DataFrame({"x": [1]})),
    (pd.DataFrame, TABLE, TABLE),
    (tuple[np.ndarray, list[int]], [[1, 2], VECTOR], (VECTOR, [1, 2])),
    (Sequence[np.ndarray], [[1, 2]], [VECTOR]),
    (list[np.ndarray], np.array([[1, 2]]), [VECTOR]),
    (dict[str, np.ndarray], {"w": [1, 2]}, {"w": VECTOR}),
    (np.ndarray | None, [1, 2], VECTOR),
    (np.ndarray | None, None, None),
    (np.ndarray | float, 0.5, 0.5),
    (np.ndarray | pd.DataFrame, TABLE, TABLE),
    (list[int] | np.ndarray, VECTOR, VECTOR),
    (list[int], VECTOR, [1, 2]),
    (object, [TABLE["x"]], [[1, 2]]),
    (tuple[np.ndarray, object], (VECTOR, [VECTOR]), (VECTOR, [[1, 2]])),
]


@pytest.mark.parametrize(("annotation", "value", "wanted"), CONVERSIONS)
def test_an_argument_and_a_result_arrive_as_annotated(annotation, value, wanted):
    def function(x: annotation): ...

    assert as_code(as_annotated(function, [value])) == as_code((wanted,))
    assert as_code(fit(annotation, value)) == as_code(wanted)


def test_a_result_of_fractions_is_an_array_that_numpy_can_work_on():
    assert as_code(fit(np.ndarray, [Fraction(1, 2), None])) == "np.array([0.5, np.nan])"


@pytest.mark.parametrize(
    ("annotation", "value", "says"),
    [
        (np.ndarray, None, "Return a NumPy array. Is a `return` missing?"),
        (np.ndarray, 0.5, "that is 0.5"),
        (np.ndarray, np.array(0.5), "shape ()"),
        (np.ndarray, [[1], [1, 2]], "a list of 2 items"),
        (np.ndarray, [object()], "a list of 1 item"),
        (npt.NDArray[np.int64], np.array([0.5]), "Return a NumPy array of int64"),
        (npt.NDArray[np.float64], ["1"], "of float64"),
        (pd.DataFrame, TABLE["x"], "that is a Series. Return a DataFrame."),
        (tuple[np.ndarray, float], (VECTOR, VECTOR), "at [1] it has a list of 2 items"),
        (np.ndarray, np.broadcast_to(0.0, 10**8), "over the limit of 24 MB"),
    ],
)
def test_a_result_that_is_no_such_array_is_explained(annotation, value, says):
    with pytest.raises(Misfit) as misfit:
        fit(annotation, decode(encode(value, arrays=True), arrays=True))
    assert says in misfit.value.explained(annotation)


def test_an_author_is_told_of_an_argument_that_cannot_be_given():
    def function(x: np.ndarray): ...

    with pytest.raises(AuthorError, match="`x` cannot be 3"):
        as_annotated(function, [3])
    with pytest.raises(AuthorError, match="over the limit of 24 MB"):
        encoded_call([np.broadcast_to(0.0, 10**8)])


def above_mean(x: np.ndarray) -> int:
    """Count them."""
    return int((x > x.mean()).sum())


def task_for(solution, cases=lambda draw: (draw.array(),)):
    task = Task("Title", "Statement.", cases=cases, count=5)
    task.solution(solution)
    return task, task.compare("agrees", "It is right.", points=1)


def test_a_check_gets_what_it_annotates_or_else_what_the_solution_does():
    def check(x, y: np.ndarray, z, w: "NotImported"): ...  # noqa: F821

    task, _ = task_for(above_mean)
    case = encode({"x": [1, 2], "y": [1, 2], "z": VECTOR, "w": 1}, arrays=True)
    wanted = {"x": VECTOR, "y": VECTOR, "z": [1, 2], "w": 1}
    assert as_code(case_values(task, check, "xyzw", case)) == as_code(wanted)


def frame_above_mean(x: pd.DataFrame) -> int:
    """Count them."""
    return int((x["v"] > x["v"].mean()).sum())


@pytest.mark.parametrize(
    ("solution", "made"),
    [(above_mean, np.array), (frame_above_mean, lambda v: pd.DataFrame({"v": v}))],
)
def test_a_case_that_turns_on_rounding_is_unfair(solution, made):
    task, check = task_for(solution)

    def is_fair(values):
        return Fairness(task).allows(check, encode({"x": made(values)}, arrays=True))

    assert not is_fair([0.1, 0.2, 0.3])
    assert is_fair([0.1, 0.2, 0.7])


def test_cases_with_few_and_short_numbers_sort_first():
    rows = [[1.0, 2.0], [1 / 3, 2 / 3], [1.0] * 20, [1.0] * 2000]
    cases = [encode({"x": np.array(row)}, arrays=True) for row in rows]
    assert list(map(size_of, cases)) == sorted(map(size_of, cases))


def stepped(gradient: Callable[[np.ndarray], np.ndarray], w: np.ndarray) -> np.ndarray:
    """Take one step."""
    return w - gradient(w) / 4


def test_a_function_that_student_code_calls_takes_and_gives_arrays():
    task = Task("Title", "Statement.", cases=lambda draw: {"w": [2, 4]}, count=1)
    task.solution(stepped)

    @task.check(points=1)
    def halves(stepped, w):
        """It steps downhill."""
        assert stepped(lambda x: 2 * x, w).tolist() == [1, 2]

    examiner = Examiner(task, {"halves": [encode({"w": [2, 4]})]})
    with_a_list = Trusted(lambda gradient, w: w - gradient(list(w)) / 4)
    assert examiner.mark(with_a_list)["halves"]["verdict"] == "correct"


def test_drawn_frames_have_gaps_in_their_index_and_values():
    frames = [Draw("", n).frame({"a": range(9), "b": range(9)}, missing=["b"]) for n in range(20)]
    assert any(list(x.index) != list(range(9)) for x in frames)
    assert any(x["b"].isna().any() for x in frames)
    assert all(x["a"].tolist() == list(range(9)) and x.index.is_unique for x in frames)
