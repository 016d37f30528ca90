import re

import pytest

from grader.authoring import loading
from grader.authoring.calculation import Calculation
from grader.authoring.template import render
from grader.notebooks.key import key_of
from grader.reports.typesetting import typeset


@pytest.mark.parametrize("name", loading.bank())
def test_every_formula_in_the_bank_converts(name):
    exercise = loading.load(loading.find(name))
    calculation = Calculation(exercise, {})
    key = key_of(calculation)
    texts = [key.statement, key.worked, *(part.prompt(calculation) for part in exercise.parts)]
    texts += [check.text for task in exercise.tasks for check in task.checks]
    texts += [render(answer.prompt, calculation) for answer in exercise.by_hand]
    prose = re.sub(
        r'(?s)<code( class="language-\w+")?>.*?</code>', "", "".join(map(typeset, texts))
    )
    assert not re.findall(r'.{0,30}(?:\\|\$|class="latex").{0,30}', prose)


def test_a_formula_becomes_mathml():
    assert "<mfrac><mrow><mi>α</mi></mrow><mrow><mn>2</mn>" in typeset(r"$\frac{\alpha}{2}$")


def test_a_styled_letter_needs_no_braces():
    assert "𝔼" in typeset(r"$\mathbb E[x]$")


def test_a_broken_formula_is_shown_as_its_source():
    assert '<code class="latex">a&lt;x^</code>' in typeset("$a<x^$")


def test_neither_prose_nor_a_formula_can_open_a_tag():
    assert "<b>" not in typeset(r"<b> $\text{<b>}$")
