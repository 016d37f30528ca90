import ast

import pytest

from grader.sandbox.guest.names import survey


@pytest.mark.parametrize(
    ("source", "bound", "used"),
    [
        ("n += 1", {"n"}, {"n"}),
        ("y = [v for v in w]", {"y"}, {"w"}),
        ("def top(x):\n    y = 1\n    return x + y", {"top"}, set()),
        ("def f(x, x): return g(x)", {"f"}, {"g"}),
        ("x = " + " + ".join(["a"] * 400), {"x"}, {"a"}),
    ],
    ids=["update", "comprehension", "function named top", "parses but cannot run", "long sum"],
)
def test_only_a_cells_global_names_are_found_and_all_of_them(source, bound, used):
    found_bound, _, found_used = survey(source, ast.parse)
    assert (found_bound, found_used) == (bound, used)
