from pytest import approx

from rankwh.statistics.significance import holm


def test_holm_multiplies_by_the_tests_left_and_keeps_the_order_given():
    assert holm([0.04, 0.005, 0.01]) == approx([0.04 * 1, 0.005 * 3, 0.01 * 2])


def test_holm_never_adjusts_a_larger_p_value_below_a_smaller_one():
    assert holm([0.02, 0.021, 0.022]) == approx([0.06, 0.06, 0.06])


def test_holm_stops_at_one():
    assert holm([0.6, 0.9]) == [1, 1]
    assert holm([]) == []
