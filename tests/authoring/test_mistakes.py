"""The two ways to declare a mistake."""

import pytest

from grader.authoring.calculation import Calculation
from grader.authoring.loading import blaming, find, load
from grader.errors import GraderError
from grader.judge.parts.marking import mark_parts
from grader.judge.parts.proofs import prove_parts

QUESTION = '''\
from fractions import Fraction

from grader.authoring import Exercise, given

ex = Exercise("Loss", "", total=given(7))


@ex.part(points=1)
def mse(total: int) -> Fraction:
    """The mean of three."""
    return Fraction(total, 3)


@mse.mistake
def summed(total: int) -> int:
    """Divide."""
    return total


mse.mistake("half_loss", "There is no half.", lambda mse: mse / 2)
'''


def proved(root, code):
    (root / "questions").mkdir()
    (root / "questions" / "loss.py").write_text(code)
    file = find("loss", root)
    with blaming(file):
        prove_parts(load(file), seeds=1)
    return load(file)


def test_both_forms_give_a_name_and_feedback(tmp_path):
    calculation = Calculation(proved(tmp_path, QUESTION), {})
    marks = [mark_parts(calculation, {"loss_mse": answer})["loss_mse"] for answer in (7, "7/6")]
    assert [(mark["mistake"], mark["message"]) for mark in marks] == [
        ("summed", "Divide."),
        ("half_loss", "There is no half."),
    ]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("mse / 2", "mse", "same answers"),
        ("mse / 2", "mse / two", "NameError"),
        ("mse: mse / 2", "msa: msa / 2", "no given, step or part is named `msa`"),
        ("mse / 2", "[mse, 2]", "does not fit"),
        ('"There is no half.", ', "", "write `.mistake("),
    ],
)
def test_an_error_in_the_short_form_names_its_line(tmp_path, old, new, says):
    with pytest.raises(GraderError) as raised:
        proved(tmp_path, QUESTION.replace(old, new))
    assert f"loss.py, line {len(QUESTION.splitlines())}: " in str(raised.value)
    assert says in str(raised.value)
