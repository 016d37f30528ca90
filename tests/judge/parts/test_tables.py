import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

from grader.authoring import Exercise, between, given
from grader.authoring.calculation import Calculation
from grader.authoring.checks import AuthorError
from grader.authoring.template import render
from grader.authoring.vetting import draw
from grader.course import build, simulate
from grader.judge.parts.marking import mark_parts
from grader.judge.parts.proofs import prove_parts
from grader.notebooks.key import key_of
from grader.sandbox.wire import decode, encode
from tests.authoring.test_guide import course_with, fault
from tests.classroom import Classroom, edited

SALES = pd.DataFrame(
    {"town": ["b", "a", "b", "c", "a"], "x": [1.0, 0.125, 2.0, np.nan, 0.25], "n": [1, 2, 3, 4, 5]}
)
MEANS = SALES.groupby("town").mean()
MATRIX = np.array([[5, 1], [2, 7]])
BY_TWO = SALES.groupby(["town", "n"]).x.sum()
CLASSES = pd.Series([0, 0, 0, 1])


def asking(right, annotation=None, **options):
    ex = Exercise("Table", "")

    def table():
        """The table."""
        return right

    table.__annotations__["return"] = annotation or type(right)
    ex.part(points=1, **options)(table)
    ex.name = "q"
    return Calculation(ex, {})


def crossed(value):
    return decode(encode(value, arrays=True), arrays=True)


def mark(right, answer, **options):
    return mark_parts(asking(right, **options), {"q_table": crossed(answer)})["q_table"]


@pytest.mark.parametrize(
    ("right", "answer"),
    [
        (MEANS, MEANS.round(3)),  # 0.188 is at the very end of the tolerance
        (MEANS, MEANS[["n", "x"]].astype("float32")),
        (MEANS, MEANS.reset_index()),
        (MEANS.reset_index(), MEANS),
        (MEANS.reset_index(), MEANS.reset_index().set_axis([7, 3, 5])),
        (MEANS, SALES.astype({"town": "category"}).groupby("town", observed=True).mean()),
        (SALES.sort_values("x"), SALES.sort_values("x", ignore_index=True)),
        (SALES[SALES.n > 2], SALES[SALES.n > 2].set_axis([1, 0, 2])),
        (CLASSES.value_counts(), [3, 1]),
        (CLASSES.astype(bool).value_counts(), CLASSES.value_counts()),
        (MEANS.n, MEANS[["n"]]),
        (MEANS.n, SALES.groupby("town", as_index=False).n.mean()),
        (MEANS.n, MEANS.reset_index()[["n", "town"]]),
        (BY_TWO, BY_TWO.reset_index()),
        (BY_TWO, BY_TWO.swaplevel()),
        (MEANS[["n"]], MEANS.n),
        (MEANS.n, {"a": Fraction(7, 2), "b": 2, "c": 4}),
        (MATRIX, [[5, 1], [2, 7]]),
        (MATRIX, sympy.Matrix(MATRIX)),
        (MATRIX / 3, sympy.ImmutableMatrix(MATRIX) / 3),
        (MATRIX[0], sympy.Matrix([5, 1])),
        (MATRIX[:, :1], sympy.Matrix([5, 2])),
        (MATRIX[:1], sympy.Matrix([[5, 1]])),
        (MATRIX[None], sympy.Array([MATRIX.tolist()])),
        (MATRIX, pd.DataFrame(MATRIX, index=["no", "yes"]).astype(float)),
    ],
)
def test_a_right_table_is_accepted_in_any_form(right, answer):
    assert mark(right, answer)["verdict"] == "correct"


@pytest.mark.parametrize(
    ("right", "answer", "says"),
    [
        (MEANS, MEANS.assign(n=[3.5, 9, 9]), "in row 'b', column 'n', where you have 9.0."),
        (MEANS, MEANS.fillna(0), "in row 'c', column 'x', where you have 0.0."),
        (MEANS, MEANS.round(2), "too few digits"),
        (MEANS, MEANS[::-1], "right rows, but in another order"),
        (MEANS, MEANS.dropna(), "too few rows"),
        (MEANS, MEANS.drop(columns="x"), "lacks the column 'x'"),
        (MEANS, MEANS.assign(y=1), "should not have the column 'y'"),
        (MEANS, MEANS.rename(index={"a": "A"}), "should have no row 'A'"),
        (MEANS.n, list(MEANS.n), "lost their labels"),
        (MEANS.n, MEANS.n.set_axis(["b", "a", "c"]), "another order"),
        (CLASSES.value_counts(), (1 - CLASSES).value_counts(), "another order"),
        (MEANS.n, MEANS.x.reset_index(), "in row 'a', where you have 0.1875"),
        (MEANS.n, MEANS.n.reset_index().assign(town=[[1], [2], [3]]), "one number, text or date"),
        (MEANS.n, MEANS, "Expected a Series"),
        (SALES, SALES.assign(town="b"), "in the row at position 1, column 'town'"),
        (MATRIX, sympy.Matrix(MATRIX).T, "at [0, 1]"),
        (MATRIX[:1], MATRIX[0], "has shape (2,)"),
        (MATRIX, MATRIX.T, "at [0, 1], where you have 2."),
        (MATRIX, MATRIX.ravel(), "has shape (4,), and should have (2, 2)"),
        (MATRIX, [[5, 1], [2]], "Expected a NumPy array"),
        (MATRIX, [[5, 1], [2, ...]], "still `...`"),
        (MATRIX, np.zeros((200, 200)), "40,000 cells"),
    ],
)
def test_a_wrong_table_is_told_where_it_differs(right, answer, says):
    found = mark(right, answer)
    assert found["score"] == 0
    assert says in found["message"]


def test_a_hint_does_not_give_a_cell_away():
    assert "4321" not in mark(MATRIX * 4321, MATRIX)["message"]


def test_rows_in_any_order_keep_their_labels():
    assert mark(MEANS, MEANS[::-1], any_order=True)["verdict"] == "correct"
    assert mark(SALES, SALES.sort_values("x"), any_order=True)["verdict"] == "correct"
    swapped = MEANS.n.set_axis(["b", "a", "c"])
    assert "in row 'b', where you have 3.5" in mark(MEANS.n, swapped, any_order=True)["message"]
    changed = SALES[::-1].replace(4, 6)
    assert "position 1 is not right" in mark(SALES, changed, any_order=True)["message"]


@pytest.mark.parametrize("any_order", [False, True])
@pytest.mark.parametrize(
    "right",
    [
        pd.Series({0: 3, 1: 1}),
        pd.Series({0: 5, 1: 3, 2: 1}),
        pd.DataFrame({"n": [3, 1], "share": [0.75, 0.25]}),
        pd.DataFrame({"n": [3, 9, 1]}, index=[4, 6, 8]),
    ],
)
def test_whole_numbers_that_are_swapped_as_labels_are_wrong(right, any_order):
    right = right.rename_axis("y")

    def score(answer):
        return mark(right, answer, any_order=any_order)["score"]

    assert score(right.set_axis(right.index[::-1])) == 0
    assert score(right[::-1].set_axis(right.index)) == 0
    assert score(right) == score(right.rename_axis(None)) == 1
    assert score(right[::-1]) == any_order


def test_verify_asks_whether_the_bare_numbers_of_a_series_are_labels():
    counts = pd.Series([3, 1])
    with pytest.raises(AuthorError, match="name the index"):
        prove_parts(asking(counts).exercise, 1)
    prove_parts(asking(counts.rename_axis("class")).exercise, 1)
    prove_parts(asking(counts.rename("score")).exercise, 1)


@pytest.mark.parametrize("any_order", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        SALES.sort_values("x", key=lambda x: abs(x - 1)),
        SALES[["n", "x"]].sort_values("x", ascending=False),
        SALES.x.sort_values(),
        SALES[["n", "x"]].sample(frac=1, random_state=0),
        SALES.town.sort_values(),
    ],
)
def test_a_sorted_table_is_right_though_only_ours_has_its_index_reset(table, any_order):
    reset = table.reset_index(drop=True)
    assert mark(reset, table, any_order=any_order)["score"] == 1


ODD = [
    MEANS,
    MEANS.n,
    MATRIX,
    SALES,
    SALES.groupby(["town", "n"]).mean() + 1,
    SALES.groupby("town").agg(["min", "max"]),
    SALES.set_index("town") + 2,
    SALES.assign(n=6).convert_dtypes(),
    SALES.set_axis(["x", "x", "n"], axis=1),
    pd.Series([1, 2, 3], index=pd.date_range("2020-01-01", periods=3)),
    pd.cut(SALES.n, 3).value_counts(),
    pd.Series([1.5, np.inf, 2], index=[np.nan, 1, 2]),
    pd.Series([(1, 2), None, "a"]),
    pd.DataFrame(),
    np.array(3.0),
    np.array([["a", "b"], ["c", "d"]]),
    np.array([1j, 2, 3]),
    np.array([True, False, False]),
]


@pytest.mark.parametrize("pairs", [25, pytest.param(600, marks=pytest.mark.thorough)])
def test_any_table_is_right_for_itself_and_no_other_value_breaks_the_judge(pairs):
    rng = random.Random(pairs)
    others = [*ODD, 0, "text", [], {}, {"a": [1]}, [[{}]], [10**400], {1, 2}, object()]
    for _ in range(pairs):
        right, any_order = rng.choice(ODD), rng.random() < 0.5
        answer = rng.choice([right, rng.choice(others), rng.choice(others)])
        if answer is right and right.ndim and len(right) > 2 and rng.random() < 0.7:
            answer = right.take([*range(len(right) - 1), 0], axis=0)
        found = mark(right, answer, any_order=any_order)
        if right.size:
            assert (found["verdict"] == "correct") == (answer is right), (right, answer)


def towns():
    ex = Exercise("Towns", "", column=given("x", vary=SALES.columns[1:]))

    @ex.part(points=1, possible=between(0))
    def totals(column) -> pd.Series:
        """The total for each town."""
        return SALES.groupby("town")[column].sum()

    totals.mistake("means", "These are means.", lambda column: MEANS[column])

    @ex.part(points=1)
    def spread(totals) -> np.float64:
        """The total of b, less that of a."""
        return totals["b"] - totals["a"]

    @ex.part(points=1)
    def filled(column) -> int:
        """The number of values."""
        return SALES[column].count()

    ex.name = "q"
    return ex


@pytest.mark.parametrize(
    ("totals", "spread", "expected"),
    [
        (MEANS.x, 1.3125, ["means", "follow_through"]),
        ({"a": 1, "b": 9, "c": 2}, 8, ["wrong", "follow_through"]),
        ({"a": -1, "b": 9, "c": 2}, 10, ["wrong", "wrong"]),
        ({"a": 0, "b": 0, "c": 0}, 0, ["wrong", "wrong"]),
        ([1, 9, 2], 8, ["wrong", "wrong"]),
    ],
)
def test_a_later_part_follows_through_from_a_table(totals, spread, expected):
    values = {"q_totals": crossed(totals), "q_spread": spread}
    found = mark_parts(Calculation(towns(), {}), values)
    assert [found[x].get("mistake", found[x]["verdict"]) for x in values] == expected


def test_tables_are_proved_and_stand_in_the_key_and_in_texts():
    prove_parts(towns(), seeds=3)
    calculation = Calculation(towns(), {})
    assert eval(key_of(calculation).answers["q_totals"]).equals(SALES.groupby("town").x.sum())
    assert render("<<totals>>", calculation).splitlines()[::2] == [
        "| town | x |",
        "| a | 0.375 |",
        "| c | 0 |",
    ]


def test_a_float_is_not_held_to_the_rule_on_denominators():
    columns = pd.DataFrame({"a": [0.5, 1.5], "b": [0.12345, 0.2]})
    ex = Exercise("Mean", "", column=given("a", vary=["a", "b"]))

    @ex.part(points=1)
    def mean(column) -> float:
        """The mean."""
        return columns[column].mean()

    assert {draw(ex, str(seed))["column"] for seed in range(12)} == {"a", "b"}


QUESTION = '''
import numpy as np
import pandas as pd

from grader.authoring import Exercise, given

ex = Exercise("Sales", "Multiply by <<factor>>.", factor=given(2, vary=[2, 3, 5]))


@ex.part(points=1, any_order=True)
def means(factor: int) -> pd.Series:
    """The mean for each town."""
    return pd.Series({"a": 1 / 3, "b": 2.0}) * factor


@ex.part(points=1)
def matrix(factor: int) -> np.ndarray:
    """The matrix."""
    return np.array([[1, 2], [3, 4]]) * factor
'''


@pytest.mark.thorough
def test_tables_reach_the_judge_from_a_notebook_with_their_labels(tmp_path):
    course = course_with(tmp_path, sales=QUESTION)
    assert fault(course, "sales") is None
    build.build(course, ["week1"])
    room = Classroom(tmp_path)
    code = (
        "import numpy as np, pandas as pd\nsales_means = pd.Series({'b': 4, 'a': 0.667})\n"
        "sales_matrix = np.array([[2, 6], [4, 8]])"
    )
    work = edited(room.notebook("homework", assignment="week1"), sales=code)
    room.hand_in("ada", work, "homework.ipynb", "week1")
    simulate.simulate_class(course, "week1", 1)
    room.grade("week1")
    for student, scores in (("ada", [1, 0]), ("simulated-01-right", [1, 1])):
        parts = room.result(student, "week1")["questions"]["sales"]["parts"]
        assert [mark["score"] for mark in parts.values()] == scores
