"""The one estimator, against its peers and against itself."""

import numpy as np
import pyarrow
import pytest
import tea_tasting
from pytest import approx
from scipy import stats

import rankwh
from rankwh.statistics.estimator import Cells
from support.project import DAY, at, nearly, shown

pytestmark = pytest.mark.usefixtures("no_catalog")


def figures(difference):
    estimate = difference.estimate
    return difference.a, difference.b, difference.is_thin, *(vars(estimate).values() if estimate else [])


def test_a_ratio_is_as_sure_as_tea_tasting_finds_it():
    draw = np.random.default_rng(0)
    is_b, requests = draw.random(40_000) < 0.5, 1.0 + draw.poisson(2, 40_000)
    clicks = 1.0 * draw.binomial(requests.astype(int), draw.beta(2, 5, 40_000))
    [ours] = Cells(np.arange(40_000), is_b).ratio(clicks, requests)
    table = pyarrow.table({"variant": 1 * is_b, "clicks": clicks, "requests": requests})
    theirs = tea_tasting.Experiment(ctr=tea_tasting.RatioOfMeans("clicks", "requests")).analyze(table)["ctr"]
    assert (ours.a, ours.b) == approx((theirs.control, theirs.treatment))
    assert ours.estimate.interval == approx((theirs.effect_size_ci_lower, theirs.effect_size_ci_upper), abs=1e-6)


def test_history_adjusts_a_ratio_and_a_mean_as_tea_tasting_does():
    draw = np.random.default_rng(0)
    is_b, taste, requests = draw.random(40_000) < 0.5, draw.beta(2, 5, 40_000), 1 + draw.poisson(4, (2, 40_000))
    (then, now), (requests_then, requests_now) = 1.0 * draw.binomial(requests, taste), 1.0 * requests
    table = pyarrow.table({"variant": 1 * is_b, "y": now, "n": requests_now, "y0": then, "n0": requests_then})
    metrics = {"ratio": tea_tasting.RatioOfMeans("y", "n", "y0", "n0"), "mean": tea_tasting.Mean("y", "y0")}
    cells, found = Cells(np.arange(40_000), is_b), tea_tasting.Experiment(metrics).analyze(table)
    ours = [*cells.ratio(now, requests_now, (then, requests_then)), *cells.per_user(now, then)]
    for own, theirs in zip(ours, found.values(), strict=True):
        low, high = theirs.effect_size_ci_lower, theirs.effect_size_ci_upper
        expected = approx((theirs.control, theirs.treatment, low, high), abs=(high - low) / 500)
        assert (own.a, own.b, *own.estimate.interval) == expected
    assert ours[1].narrowed == approx(1 - np.sqrt(1 - np.corrcoef(then, now)[0, 1] ** 2), abs=1e-3)


@pytest.mark.parametrize("spread", [0.5, 2], ids=["even", "skewed"])
def test_history_leaves_one_in_twenty_aa_tests_significant(spread):
    draw, user = np.random.default_rng(2), np.arange(1000 * 300)
    then, now = draw.lognormal(0, spread, len(user)) * draw.gamma(4, 1, (2, len(user)))
    then[draw.random(len(user)) < 0.3] = np.nan
    found = Cells(user, draw.random(len(user)) < 0.3, segment=user // 300).per_user(now, then)
    assert np.median([each.narrowed for each in found]) > 0.05
    assert np.mean([each.estimate.p_value < 0.05 for each in found]) < 0.064  # Two standard errors over 5%


def test_one_side_is_students_test_of_a_mean():
    gains = np.random.default_rng(1).normal(0.3, 1, 40)
    [ours] = Cells(np.arange(40)).per_user(gains)
    assert ours.estimate.interval == approx(tuple(stats.ttest_1samp(gains, 0).confidence_interval()))


@pytest.mark.parametrize("seed", range(20))
def test_segments_judged_together_are_judged_as_each_would_be_alone(seed):
    """Some have one user or one side, users meet both sides, and some strata are unusable."""
    draw = np.random.default_rng(seed)
    segment = np.repeat(np.arange(6), [1, 2, 5, 30, 300, 900])
    user, stratum = 1000 * segment + draw.integers(0, 600, len(segment)), draw.integers(0, 3, len(segment))
    is_b, n = draw.random(len(segment)) < 0.3, 1.0 * draw.integers(0, 4, len(segment))
    y = n * draw.lognormal(0, 2, len(segment)) * (draw.random(len(segment)) < 0.4)
    together = Cells(user, is_b, segment=segment, stratum=stratum).ratio(y, n)
    for nth, found in enumerate(together):
        own = segment == nth
        [alone] = Cells(user[own], is_b[own], stratum=stratum[own]).ratio(y[own], n[own])
        assert figures(found) == approx(figures(alone))


def test_a_cell_of_many_alike_people_counts_as_that_many_users():
    is_b, y = np.repeat([False, True], [500, 100]), np.repeat([1.0, 0, 1, 0], [200, 300, 25, 75])
    [apart] = Cells(np.arange(600), is_b).ratio(y, np.ones(600))
    people = np.array([200.0, 300, 25, 75])
    [pooled] = Cells(np.arange(4), np.arange(4) > 1, people=people).ratio(people * [1, 0, 1, 0], people)
    assert figures(pooled) == approx(figures(apart))


def test_a_scraper_moves_no_estimate_in_any_command(project):
    def requests(user, count, clicked):
        facts = {"user_id": user, "model": "ab"[user % 2], "query": "q"}
        return [
            row | {"click": int(clicked(day, row["position"])), "team": "st"[(user + day + row["position"]) % 2]}
            for day in (0, 1)
            for nth in range(count)
            for row in shown(f"{user}-{day}-{nth}", "xy", at(24 * day + 9), **facts)
        ]

    def estimates(rows):
        project.logs(rows, settings='measures = ["ctr"]\nattributes = ["team"]', bias="exponent = 1").build(
            DAY, "2023-07-16"
        )
        days = {"date": DAY, "to": "2023-07-16", "config": project.config}
        found = [rankwh.compare("a", "b", **days), rankwh.compare("s", "t", interleaved="team", **days)]
        found += [rankwh.replay(score="position", **days), rankwh.judgments(**days)]
        drilled = [rankwh.drilldown("2023-07-16", by=by, config=project.config) for by in ("query", "item", "team")]
        tests = [{row["segment"]: row["p_adjusted"] + 0 for row in rows} for rows in drilled]
        told = [any(note.startswith("Far beyond the rest: 1 user with 200") for note in each.notes) for each in found]
        return [*(row for each in found for row in each), *tests], told

    people = [
        row for user in range(200) for row in requests(user, 1, lambda d, p, u=user: (u * p + d * u // 7) % 3 == 0)
    ]
    scraper = requests(201, 100, lambda day, place: day and place == 1)
    (alone, _), (beside, told) = estimates(people), estimates(people + scraper)
    assert beside == nearly(alone) and all(told)
