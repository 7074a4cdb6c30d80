"""The reference on plain lists, as a notebook calls it."""

from math import log2

import pytest
from pytest import approx

import rankwh
from rankwh import reference
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError


def test_dcg_discounts_by_the_logarithm_of_the_position():
    assert rankwh.dcg([3, 2, 1, 0]) == approx(3 + 2 / log2(3) + 1 / 2)
    assert rankwh.dcg([3, 2, 1], k=2, gain="exp") == approx(7 + 3 / log2(3))
    assert rankwh.dcg([-1, None, 1], positions=[1, 2, 7]) == approx(1 / 3)


def test_the_ideal_order_includes_items_below_the_cutoff_and_those_not_shown():
    assert rankwh.ndcg([1, 0, 3], k=1) == approx(1 / 3)
    assert rankwh.ndcg([1], judged=[1, 3]) == approx(1 / (3 + 1 / log2(3)))


def test_average_precision_divides_by_all_relevant_items_unless_told_otherwise():
    assert rankwh.average_precision([1, 1, 0, 0, 1]) == approx((1 / 1 + 2 / 2 + 3 / 5) / 3)
    divisors = {"r": 5, "min": 4, "k": 4, "hits": 2}
    for norm, divisor in divisors.items():
        assert rankwh.average_precision([1, 0, 1, 0], [1] * 5, k=4, norm=norm) == approx((1 + 2 / 3) / divisor)


def test_weights_and_ages():
    assert rankwh.weighted_ap([1, 1], weights=[1, 10]) == approx((1 / 1 + 11 / 2) / (10 / 1 + 11 / 2))
    assert rankwh.weighted_ap([1, 1, 0], [1, 10, 99], norm="none") == approx((1 / 1 + 11 / 2) / 11)
    assert rankwh.time_decayed_ap([1, 0, 1], ages=[48, 0, 0]) == approx((0.25 / 1 + 1.25 / 3) / (1 / 1 + 1.25 / 2))


def test_an_item_too_old_to_weigh_anything_keeps_its_place():
    assert rankwh.time_decayed_ap([1, 0, 1], ages=[0, 0, 1e6]) == approx((1 / 1 + 1 / 3) / (1 / 1 + 1 / 2))


def test_the_other_measures():
    shown, judged = [0, 2, None, 0, 1], [0, 0, 0, 2, 1, 1]
    assert (reference.precision(shown), reference.precision(shown, 10, rel=2)) == (2 / 5, 1 / 10)
    assert (reference.recall(shown, judged, 2), reference.rprec(shown, judged)) == (1 / 3, 1 / 3)
    assert (reference.rr(shown), reference.hit(shown, 1), reference.judged(shown, 4)) == (1 / 2, 0, 3 / 4)
    assert reference.bpref(shown, judged) == approx((1 - 1 / 3 + 1 - 2 / 3) / 3)


@pytest.mark.parametrize("grades", [[], [0, 0]])
def test_a_list_with_nothing_relevant_scores_zero(grades):
    assert rankwh.dcg(grades) == rankwh.ndcg(grades) == rankwh.average_precision(grades) == 0
    assert rankwh.weighted_ap(grades, grades) == rankwh.time_decayed_ap(grades, grades) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rankwh.ndcg([1, 0], 5), "k="),
        (lambda: rankwh.ndcg([3, 0, 0], [0.9, 0.5, 0.1]), "evaluate_scores"),
        (lambda: rankwh.ndcg([1, 0, 0], [2.5, 1.5, 0.1]), "evaluate_scores"),
        (lambda: rankwh.average_precision([1, 1], [1]), "not in `judged`"),
        (lambda: reference.recall([1, 1], [1, 0]), "not in `judged`"),
        (lambda: rankwh.ndcg([1, 1], positions=[1, 1]), "each holds one item"),
        (lambda: rankwh.ndcg([1, 1], positions=[0, 1]), "start at 1"),
        (lambda: rankwh.dcg([1], k=0), "1 or more"),
        (lambda: rankwh.dcg([1], gain="log"), "linear, exp"),
        (lambda: rankwh.weighted_ap([1, 1], [5]), "each of the 2 items"),
    ],
)
def test_a_wrong_call_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_every_measure_in_sql_has_its_reference():
    for name in Package().macros.measure_names():
        assert callable(getattr(reference.measures, name))


def test_a_measure_over_counts_is_unknown_where_a_count_that_it_reads_is():
    row = {"shown": 4, "clicks": 1, "purchases": None}
    assert reference.measures.fraction("ctr", {}, row) == (1, 4)
    assert reference.measures.fraction("zero_result_rate", {}, row) == (0, 1)
    assert reference.measures.fraction("conversion_rate", {}, row) == (None, None)
    with pytest.raises(InputError, match="reads 'carts', which a request lacks"):
        reference.measures.fraction("cart_rate", {}, row)
