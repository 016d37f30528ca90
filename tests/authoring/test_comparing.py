from fractions import Fraction

import pytest

from grader.authoring import AnyOf, expect_result, near
from grader.authoring.checks import Unmet


def said(got, wanted, **options):
    with pytest.raises(Unmet) as unmet:
        expect_result(got, wanted, **options)
    return unmet.value.message


def test_large_floats_are_near_by_their_leading_digits():
    assert near([1e12 + 1.0], [1e12]) and not near(1e12 + 1e4, 1e12)
    assert not near(10**12 + 1, 10**12)
    assert not near(1e12 + 1.0, 1e12, 0)


def test_the_wanted_number_has_the_form_of_the_students():
    wanted = Fraction(3577, 4800)
    assert said(0.635625, wanted) == "the result should be 0.745208333333."
    assert said(Fraction(1, 2), wanted) == "the result should be Fraction(3577, 4800)."


def test_a_long_result_is_told_by_its_first_difference():
    wanted = [[float(n), 0.5] for n in range(50)]
    got = [*wanted[:30], [30.0, 2.0], *wanted[31:]]
    assert said(got, wanted) == "at [30][1], the result should have 0.5, not 2.0."


def test_rounding_is_named():
    assert "do not round" in said((2, 0.33333), (2, Fraction(1, 3)))
    assert "do not round" in said(0.0033, Fraction(1, 300))
    assert "do not round" not in said(0, Fraction(1, 300))
    assert "do not round" not in said((2, 0.5), (2, Fraction(1, 3)))


@pytest.mark.parametrize("got", [1 / 3 + 1e-6, 1 / 3 - 1e-8, 1 / (3 + 1e-6)])
def test_a_small_added_number_is_named(got):
    assert "add no small number" in said(got, Fraction(1, 3))


@pytest.mark.parametrize(
    ("got", "wanted"),
    [(100.00005, 99.9999), (100.00035, 99.9999), (1.0000002, 1.0000001), (1_000_000.5, 1_000_003)],
)
def test_a_close_result_of_another_method_is_not_put_down_to_rounding(got, wanted):
    assert "slightly off" not in said(got, wanted)


def test_any_of_several_results_passes():
    expect_result("b", AnyOf("a", "b"))
    assert said("c", AnyOf("a", "b"), called="the vote") == "the vote should be 'a' or 'b'."
