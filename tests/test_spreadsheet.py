import pytest

from grader.spreadsheet import as_text, csv_text


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx"])
def test_a_formula_stays_text(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["007", "a+b", "o'neil", ""])
def test_other_text_is_not_changed(cell):
    assert as_text(cell) == cell


def test_commas_and_quotes_are_quoted():
    assert csv_text([["007", "Doe, Jr.", 'a"b', 1.5]]) == '007,"Doe, Jr.","a""b",1.5\r\n'
