"""The two rules, on bare numbers."""

import runpy
import statistics

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from rankwh.monitoring.bounds import HISTORY_DAYS, History, calibrated, three_sigma
from support.places import ROOT

RISK = 0.001
NOISE = np.random.default_rng(1).normal(50, 1, HISTORY_DAYS)


def history(values, requests=100):
    padded = np.array([[np.nan] * (HISTORY_DAYS - len(values)) + list(values)])
    return History(padded, np.full_like(padded, requests))


def bounds(values, requests=100, variance=0):
    found = calibrated(history(values), history(values), np.array([requests]), np.array([variance]), RISK)
    return found.expected[0], found.margin[0]


def test_three_sigma_is_the_population_deviation_of_the_last_seven_days():
    found = three_sigma(history([99, 1, 2, 3, 4, 5, 6, 7]))
    assert (found.expected[0], found.margin[0]) == (4, 3 * 2)
    assert [found.exclude(np.array([value]))[0] for value in (-2.01, -2, 10, 10.01)] == [True, False, False, True]


def test_both_rules_need_seven_days():
    assert np.isnan(bounds(NOISE[:6])[0])
    assert np.isnan(three_sigma(history([*NOISE[:20], np.nan, 1, 2])).expected[0])


@pytest.mark.parametrize("days", [7, 20])
def test_a_short_history_gives_the_textbook_prediction_interval(days):
    values = NOISE[:days]
    margin = stats.t.isf(RISK / 2, days - 1) * statistics.stdev(values) * (1 + 1 / days) ** 0.5
    assert bounds(values) == approx((statistics.mean(values), margin))


@pytest.mark.parametrize("days", [21, 24, 28, 56])
def test_three_weeks_give_that_of_a_regression_on_the_last_four_weeks_weekdays(days):
    values = NOISE[-days:][-28:]
    design = np.eye(7)[np.arange(-len(values), 0) % 7]
    means, (squares,), *_ = np.linalg.lstsq(design, values)
    freedom, leverage = len(values) - 7, np.linalg.inv(design.T @ design)[0, 0]
    margin = stats.t.isf(RISK / 2, freedom) * (squares / freedom * (1 + leverage)) ** 0.5
    assert bounds(NOISE[-days:]) == approx((means[0], margin))


def test_a_flat_history_leaves_room_for_sampling():
    assert bounds([0.5] * 28, variance=0.25) == approx((0.5, stats.norm.isf(RISK / 2) * 0.5 / 10))


def test_a_day_with_less_traffic_gets_the_noise_that_the_baseline_lacked():
    values = NOISE[:10]
    spread = (statistics.variance(values) * 1.1 + 50 / 10 - 50 / 100) ** 0.5
    assert bounds(values, requests=10, variance=50)[1] == approx(stats.t.isf(RISK / 2, 9) * spread)


@pytest.mark.parametrize("lasted", [1, 5, 21])
def test_the_days_of_a_drop_stay_out_of_the_baseline(lasted):
    before = list(NOISE[:-lasted])
    assert bounds([*before, *NOISE[-lasted:] - 20]) == approx(bounds(before + [np.nan] * lasted))


def test_after_three_weeks_a_drop_is_the_new_normal():
    expected, margin = bounds([*NOISE[:26], *NOISE[26:] - 20])
    assert expected == approx(30, abs=1.5)
    assert margin < 10


def test_the_simulated_rates_meet_their_targets():
    simulation = runpy.run_path(str(ROOT / "benchmarks" / "alert_rates.py"))
    case = simulation["Case"]("normal noise", days=28)
    rates = simulation["rates"]("calibrated", case, trials=500)
    assert rates["Quiet days"] >= 0.98
    assert rates["8σ caught"] >= 0.95
    # (today - mean) / (population deviation × √(8/6)) has Student's distribution with 6 degrees of freedom.
    exact = 2 * stats.t.sf(3 / (8 / 6) ** 0.5, 6)
    assert simulation["rates"]("three-sigma", case, trials=500)["False alarms a check"] == approx(exact, abs=0.004)
