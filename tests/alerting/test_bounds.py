"""The two rules, on bare numbers."""

import statistics
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks.error_rates import alerts as simulation
from rankwh.alerting import onset
from rankwh.alerting.baseline import HISTORY_DAYS, MONTH
from rankwh.alerting.bounds import Watched, calibrated, three_sigma

RISK = 0.001
NOISE = np.random.default_rng(1).normal(50, 1, HISTORY_DAYS + 1)
AGE = np.arange(HISTORY_DAYS, -1, -1)


def padded(values):
    return np.array([[np.nan] * (HISTORY_DAYS + 1 - len(values)) + list(values)])


def judge(values, requests=100, variance=0, harm=-1):
    """The last value is the checked day's, which has `requests`; the others have 100."""
    facts = (np.array([[each]]) for each in (variance, harm, 0.02))
    found = calibrated(Watched(padded(values), padded([100] * HISTORY_DAYS + [requests]), *facts), np.array([[RISK]]))
    return SimpleNamespace(**{name: each[0] for name, each in vars(found).items()})


def bounds(history, **facts):
    found = judge([*history, history[0]], **facts)
    return found.expected, found.upper - found.expected


def test_three_sigma_is_the_population_deviation_of_the_last_seven_days():
    found = three_sigma(np.vstack([padded([99, 1, 2, 3, 4, 5, 6, 7, value]) for value in (-2.01, -2, 10, 10.01)]))
    assert (found.lower[0], found.upper[0]) == (4 - 3 * 2, 4 + 3 * 2)
    assert list(found.fires) == [True, False, False, True]


def test_both_rules_need_seven_days():
    assert np.isnan(bounds(NOISE[:6])[0])
    assert np.isnan(three_sigma(padded([*NOISE[:20], np.nan, 1, 2])).expected[0])


@pytest.mark.parametrize("days", [7, 20])
def test_a_short_history_gives_the_textbook_prediction_interval(days):
    values = NOISE[:days]
    margin = stats.t.isf(RISK / 2, days - 1) * statistics.stdev(values) * (1 + 1 / days) ** 0.5
    assert bounds(values) == approx((statistics.mean(values), margin))


@pytest.mark.parametrize("days", [21, 24, 56, 84])
def test_three_weeks_give_that_of_a_regression_on_eight_weeks_of_weekdays_and_a_trend(days):
    values = NOISE[:days][-56:]
    time = np.arange(-len(values), 0)
    design = np.column_stack([np.eye(7)[time % 7], time])
    means, (squares,), *_ = np.linalg.lstsq(design, values)
    freedom, leverage = len(values) - 8, np.linalg.inv(design.T @ design)[0, 0]
    margin = stats.t.isf(RISK / 2, freedom) * (squares / freedom * (1 + leverage)) ** 0.5
    assert bounds(NOISE[:days]) == approx((means[0], margin))


def test_a_flat_history_leaves_room_for_sampling():
    margin = stats.norm.isf(RISK / 2) * 0.5 / 10
    assert bounds([0.5] * 28, variance=0.25) == approx((0.5, margin))
    assert [judge([0.5] * 28 + [0.5 - margin * part], variance=0.25).fires for part in (0.99, 1.01)] == [False, True]


def test_a_day_with_less_traffic_gets_the_noise_that_the_baseline_lacked():
    extra = stats.norm.isf(RISK / 2) * (50 / 10 - 50 / 100) ** 0.5
    assert bounds(NOISE[:10], requests=10, variance=50)[1] == approx(np.hypot(bounds(NOISE[:10])[1], extra))


@pytest.mark.parametrize("lasted", [1, 5, 21])
def test_a_drop_stays_out_of_its_own_baseline_and_keeps_its_first_day(lasted):
    found = judge(NOISE - 20 * (lasted >= AGE))
    assert (found.fires, found.is_drift, found.began) == (True, False, lasted)
    assert found.expected == approx(judge([*NOISE[: -lasted - 1], *[np.nan] * lasted, 50]).expected, abs=1)


@pytest.mark.parametrize("lasted", [22, 30, 50, 70, 80])
def test_after_three_weeks_a_drop_is_the_new_normal(lasted):
    found = judge(NOISE - 20 * (lasted >= AGE))
    assert not found.fires
    assert (found.lower, found.upper) == approx((25, 35), abs=3)


@pytest.mark.parametrize("back", [3, 10, 40])
def test_an_outage_that_is_over_does_not_blunt_the_rule(back):
    assert judge(NOISE * (back != AGE) - 8 * (AGE <= 1)).began == 1
    assert judge(NOISE * (back != AGE) - 8 * (AGE <= 1)).fires


@pytest.mark.parametrize("left", [0, 0.7])
@pytest.mark.parametrize(("days", "outage"), [(8, [2]), (14, [0]), (14, [9]), (30, [3, 4]), (56, [5]), (56, [11])])
def test_an_outage_among_the_first_days_does_not_widen_the_range(days, outage, left):
    """The noise has a deviation of 1. Were it kept, the smallest of these outages would double that."""
    history, is_out = NOISE[:days], np.isin(np.arange(days), outage)
    with_gap = judge([*np.where(is_out, np.nan, history), 50])
    found = judge([*np.where(is_out, left * history, history), 50])
    assert (found.lower, found.upper) == approx((with_gap.lower, with_gap.upper), abs=1)


@pytest.mark.parametrize("low", [[5], [5, 6]], ids=["one day a week", "weekends"])
def test_a_day_that_is_low_every_week_is_no_outage(low):
    weekly = NOISE[:36] - 20 * np.isin(np.arange(36) % 7, low)
    assert not any(judge(weekly[:days]).fires for days in range(8, 37))
    assert judge(weekly[:34]).expected == approx(30, abs=2)


def test_after_two_falls_of_one_size_the_start_is_that_of_one_of_them():
    residuals = np.random.default_rng(1).normal(size=(200, len(AGE))) - 8 * (AGE <= 6) - 8 * (AGE <= 1)
    starts = onset.of_step(residuals, residuals[:, -1:], np.ones((200, 1))).argmax(axis=1)
    assert np.isin(starts, [1, 6]).mean() >= 0.95


def test_changes_share_a_start_unless_their_days_speak_against_it():
    """In deviations: the second series may have begun on either day, and the third was fine until yesterday."""
    residuals = np.array([[0, 12, 12, 12, 12], [0, 1.5, 1.5, 4, 4], [0, 0, 0, 9, 9]], float)
    support = onset.of_step(residuals, residuals[:, -1:], np.ones((3, 1)))
    assert list(support.argmax(axis=1)) == [3, 1, 1]
    assert list(onset.shared(support)) == [3, 3, 1]


def test_a_moderate_drop_does_not_widen_the_range_of_its_second_day():
    """These days predict 50, with a standard error of 1.07. So 45 is unusual, but not far enough out to be dropped."""
    history = [49, 51] * 7
    first, second = judge([*history, 45]), judge([*history, 45, 45])
    assert (first.is_unusual, first.fires) == (True, False)
    assert (second.fires, second.expected) == (True, approx(50))
    # Once an ordinary day has followed, it was noise, and is part of the baseline.
    assert judge([*history, 45, 50, 50]).expected == approx(50 - 5 / 16)


def test_the_second_day_may_follow_a_gap():
    found = judge([*NOISE[:-3], 43, np.nan, 43])
    assert (found.fires, found.began) == (True, 2)


def test_steady_growth_is_no_news_and_hides_no_drop():
    growing = NOISE + 0.5 * AGE[::-1]
    assert not judge(growing).is_unusual
    assert judge(growing - 8 * (AGE <= 1)).fires


@pytest.mark.parametrize(
    ("noise", "history"), [(0, 42), (0.1, 42), (0, 56), (1, 56), (0, 63), (1, 63), (0, 84), (1, 84)]
)
def test_a_slide_is_a_drift_on_its_last_twenty_days_however_little_came_before(noise, history):
    sliding = (50 + noise * (NOISE - 50) - 0.45 * np.maximum(42 - AGE, 0))[-history:]
    found = [judge(sliding[: history - back]) for back in range(20)]
    assert [(each.fires, each.is_drift) for each in found] == [(True, True)] * 20
    assert found[0].began == approx(41, abs=4)


def test_only_a_drift_that_does_harm_and_is_large_enough_fires():
    slope = 0.2 * np.maximum(35 - AGE, 0)
    assert [judge(NOISE + slope, harm=harm).fires for harm in (1, -1)] == [True, False]
    assert not judge(1_000 + NOISE - slope).fires


def test_the_thin_figures_of_an_early_hour_are_no_drift():
    """The last four weeks rest on the few requests that they had by then, or on too few. Older days are whole."""
    count, random = 3_000, np.random.default_rng(1)
    requests = np.tile(np.where(AGE <= MONTH, 110, 15_000), (count, 1))
    values = random.binomial(requests, 0.5) / requests
    values[(random.random(values.shape) < 0.4) & (AGE <= MONTH) & (AGE > 0)] = np.nan
    variance, harm, least_drift, risk = (np.full((count, 1), each) for each in (0.25, -1, 0.02, 0.004))
    # The test for drift has a tenth of the risk.
    assert calibrated(Watched(values, requests, variance, harm, least_drift), risk).fires.mean() <= 0.0004


def test_a_fall_to_nothing_fires_in_a_series_so_noisy_that_nothing_is_five_deviations_away():
    found = judge([*(NOISE[:28] - 45.5), 0])
    assert found.fires and found.lower > 0


def test_the_loss_of_half_fires_at_once_and_a_smaller_one_of_as_many_deviations_waits():
    """Both days are 8 deviations out: 8 of 14 is over half, and 8 of 18 is not."""
    found = [judge([*(NOISE[:-1] - 50 + level), level - 8]) for level in (14, 18)]
    assert [(each.is_unusual, each.fires) for each in found] == [(True, True), (True, False)]


@pytest.mark.parametrize("left", [0, 0.3])
def test_a_day_without_a_sale_is_no_news_in_a_shop_that_makes_three(left):
    assert not judge([0.03] * 28 + [0.03 * left], variance=0.03).fires


def test_values_may_be_negative():
    assert [judge(NOISE - 50 - drop * (AGE <= 1)).fires for drop in (0, 8)] == [False, True]


def test_the_simulated_rates_meet_their_targets():
    alarms, _, drops, drifts = (rate.share for rate in simulation.rates(simulation.Case("t(3)"), trials=400).values())
    assert alarms <= 0.03
    assert drops >= 0.95
    assert drifts >= 0.90


def test_days_stay_quiet_while_tests_start_and_end():
    case = simulation.Case("", sampled=0.5, has_tests=True)
    assert simulation.fires(case, *simulation.simulate(case, 300, seed=1)).any(axis=1).mean() <= 0.02


def test_the_simulation_gives_three_sigma_its_known_rate():
    case = simulation.Case("Normal", tail=None, rule="three-sigma")
    # (today - mean) / (population deviation × √(8/6)) has Student's distribution with 6 degrees of freedom.
    exact = 2 * stats.t.sf(3 / (8 / 6) ** 0.5, 6)
    assert simulation.fires(case, *simulation.simulate(case, 500, seed=1)).mean() == approx(exact, abs=0.004)
