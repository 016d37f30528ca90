import re

import pytest

from grader.authoring import loading
from grader.authoring.calculation import Calculation
from grader.authoring.exercise import TextBlock
from grader.authoring.template import render
from grader.notebooks.cells import released, role_of
from grader.notebooks.key import key_of
from grader.notebooks.layout import question_cells
from grader.reports.typesetting import typeset


@pytest.fixture(params=loading.bank())
def calculation(request):
    return Calculation(loading.load(loading.find(request.param)), {})


def test_the_statement_has_every_text_and_picture_of_the_question(calculation):
    exercise, statement = calculation.exercise, key_of(calculation).statement
    texts = [exercise.statement, *(task.statement for task in exercise.tasks)]
    texts += [block.text for block in exercise.blocks if isinstance(block, TextBlock)]
    assert all(render(text, calculation) in statement for text in texts)
    issued = "".join(x["source"] for x in question_cells(calculation, 1) if role_of(x) == "text")
    assert typeset(statement).count("<img ") == issued.count("](data:image/")


def test_the_statement_says_nothing_that_the_handed_out_notebook_did_not(calculation):
    handed_out = "\n".join(released(cell)["source"] for cell in question_cells(calculation, 1))
    unlabelled = re.sub(
        r"(?m)^(```python|```|\*\*[\w` ]+\*\*\. )", "", key_of(calculation).statement
    )
    assert [line for line in unlabelled.splitlines() if line not in handed_out] == []


@pytest.mark.parametrize(
    ("name", "variable", "shown"),
    [
        ("ex2", "gini_d", "5/14 ≈ 0.3571"),
        ("ex2", "gini_c", "3/10 = 0.3"),
        ("ex2", "better", "A"),
        ("bias_variance", "terms_b", "(9, 14/3, 4) ≈ (9, 4.6667, 4)"),
        ("monotone", "allowed", "{5/2, 7/2} = {2.5, 3.5}"),
        ("curse", "edge", "0.6309573445"),
    ],
)
def test_an_exact_answer_is_given_in_fractions_and_in_decimals(name, variable, shown):
    key = key_of(Calculation(loading.load(loading.find(name)), {}))
    assert key.answers[f"{name}_{variable}"] == shown
