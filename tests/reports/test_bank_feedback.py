"""Feedback pages made from the judge's own marks."""

from tests.questions.panels.KNNClassifier import ForgetsToReturnSelf, TieToNearest
from tests.questions.proving import marks
from tests.reports.standings import mark, standing
from tests.reports.test_feedback import read


def test_the_steps_with_a_class_are_shown_once_with_what_they_gave():
    text = read(standing({"q": marks("knn_classifier", TieToNearest)}))
    assert text.count("my_knn_classifier.predict(") == text.count("# gave [8]") == 1
    assert "The result should have 1 at [0], not 8." in text


def test_one_fault_in_a_class_is_told_once_whatever_the_steps():
    text = read(standing({"q": marks("knn_classifier", ForgetsToReturnSelf)}))
    assert text.count("Is return self missing?") == 1


def test_marks_stored_with_only_a_message_and_a_call_are_all_shown():
    parts = {x: mark("wrong", f"{x} returned 0: too low.", call=x) for x in ("f(1)", "f(2)")}
    assert read(standing({"q": parts})).count("returned 0: too low.") == 2
