"""The real commands on simulated logs, against the truth and against the NumPy reference."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rankwh
from benchmarks.error_rates.replay import CURVE, Case, measure
from rankwh.counterfactual.curves import Pairs
from rankwh.reference import counterfactual as reference

SHUFFLED, TWO_RANKERS, PERSONALISED, ONE_RANKER = (f"2023-07-{day}" for day in range(15, 19))


def column(rows, name):
    return np.array([row[name] for row in rows])


def assert_holds_the_curve(rows):
    """Twice an interval's reach is about four standard errors."""
    found, reach = column(rows, "propensity"), np.log(column(rows, "ci_high") / column(rows, "propensity"))
    assert (np.abs(np.log(found / CURVE)) <= 2 * reach).all()
    assert (found[0], reach[0]) == (1, 0) and reach.max() < np.log(1.7)


def test_a_shuffled_arm_gives_the_curve(simulated):
    rows = rankwh.bias(SHUFFLED, config=simulated.settings(shuffled="random"))
    assert_holds_the_curve(rows)
    seen = [("one length", each.position, each.clicked) for each in simulated.rows[0, "random"]]
    assert column(rows, "propensity") == approx(reference.position_bias(seen, 10))


def test_two_fixed_rankers_give_the_curve_which_click_rates_do_not(simulated):
    rows = rankwh.bias(TWO_RANKERS, config=simulated.settings(harvest=True))
    assert_holds_the_curve(rows)
    logged = simulated.rows[1, "a"] + simulated.rows[1, "b"]
    seen = [((each.query, each.item_id), each.position, each.clicked) for each in logged]
    assert column(rows, "propensity") == approx(reference.position_bias(seen, 10))
    clicks = np.bincount([each.position for each in logged if each.clicked])
    assert clicks[10] / clicks[1] < min(rows[9]["ci_low"], CURVE[9] / 2)


@pytest.mark.parametrize(
    ("day", "source", "cause"),
    [
        (PERSONALISED, {"harvest": True}, "'personal' is personalised"),
        (ONE_RANKER, {"harvest": True}, "needs two fixed rankers"),
        (ONE_RANKER, {}, "click rate by position is not one"),
    ],
)
def test_logs_that_cannot_tell_the_curve_are_refused(simulated, day, source, cause):
    with pytest.raises(rankwh.InputError, match=f'(?s){cause}.*shuffled = "random"'):
        rankwh.bias(day, config=simulated.settings(**source))


def test_replay_prefers_the_better_ranker_that_raw_clicks_reject(simulated):
    world, run = simulated.world, simulated.run("candidate")
    clicks, dcg, _ = rows = rankwh.replay(run, SHUFFLED, config=simulated.settings(shuffled="random"))
    assert clicks["ci_low"] < world.clicks("candidate") - world.clicks("a") < clicks["ci_high"]
    assert (clicks["result"], dcg["result"], clicks["requests"]) == ("better", "better", 6_000)
    assert rows.notes[-1].startswith("Worth an experiment: run (better in clicks, dcg@10")
    assert rankwh.replay(run, SHUFFLED, model="a", config=simulated.settings(exponent=0))[1]["result"] == "worse"


def test_replay_equals_the_reference(simulated):
    """The candidate drops some items, and brings in one that was never logged."""
    run = {query: [*items[2:5], "new", *items[5:]] for query, items in simulated.run("candidate").items()}
    rows = rankwh.replay(run, ONE_RANKER, config=simulated.settings(curve=list(CURVE)))
    logged = simulated.rows[3, "a"]
    expected = reference.replay(logged, {each.request_id: run[each.query] for each in logged}, CURVE, 10)
    for row in rows:
        before, after, error = expected[row["metric"]]
        assert (row["logged"], row["replayed"], row["difference"]) == approx((before, after, after - before))
        assert stats.norm.isf(0.025) < (row["ci_high"] - row["difference"]) / error < stats.t.isf(0.025, 80)
        assert row["unlogged"] == approx(CURVE[3] / CURVE[:9].sum())
    assert rows[0]["ci_high"] < 0 and rows[0]["result"] == "unclear"


def test_with_no_curve_a_gain_depends_on_the_bias_and_breaks_even_where_it_says(simulated):
    runs = {"better": simulated.run("candidate"), "cut": {q: items[:2] for q, items in simulated.run("a").items()}}
    rows = rankwh.replay(runs, SHUFFLED, model="a", config=simulated.settings())
    dcg = rows[1]
    assert (dcg["result"], dcg["difference"]) == ("depends on the bias", None) and dcg["ci_low"] < 0 < dcg["ci_high"]
    assert [row["result"] for row in rows[3:]] == ["worse"] * 3
    logged, curve = simulated.rows[0, "a"], np.arange(1.0, 11) ** -dcg["break_even"]
    there = reference.replay(logged, {each.request_id: runs["better"][each.query] for each in logged}, curve, 10)
    assert there["dcg@10"].replayed == approx(there["dcg@10"].logged, rel=1e-4)


def test_judgments_equal_the_reference_and_recover_the_appeal(simulated):
    settings = simulated.settings(curve=list(CURVE))
    logged = simulated.rows[0, "a"]
    rows = rankwh.judgments(SHUFFLED, model="a", prior=3, config=settings)
    found = {(row["query"], row["item_id"]): row["grade"] for row in rows}
    assert found == approx(reference.debiased_grades(logged, CURVE, 3), abs=1e-6)

    def error(grades):
        return np.mean(
            [(grade - simulated.world.appeal[int(q[1:]), int(i[1:])]) ** 2 for (q, i), grade in grades.items()]
        )

    fitted = {
        (row["query"], row["item_id"]): row["grade"] for row in rankwh.judgments(SHUFFLED, model="a", config=settings)
    }
    assert error(fitted) < 0.8 * error(reference.debiased_grades(logged, CURVE, 1e-9))
    assert error(fitted) < 0.7 * error(reference.debiased_grades(logged, np.ones(10), 1e-9))


def test_intervals_allow_for_an_estimated_curve():
    """With so small a shuffle, nearly all of the error is the curve's. benchmarks/ has the long run."""
    found = measure(Case("small", "shuffled", trials=30, lists=600))
    assert found["covered"][0] >= 0.85 and found["curve_covered"] >= 0.88
    assert abs(found["gain"] - found["truth"])[0] < found["spread"][0]


@pytest.mark.parametrize("habit", ["trust", "stop", "half"])
def test_intervals_hold_the_truth_where_people_do_not_click_by_position_alone(habit):
    """Unchecked, they hold it in one trial of eight at best. benchmarks/ has the long run."""
    assert measure(Case(habit, "shuffled", trials=10, habit=habit))["covered"][0] >= 0.8


def test_with_no_shuffle_an_interval_allows_for_trust_in_the_top():
    found = measure(Case("trust", "harvested", trials=3, habit="trust"))
    assert found["gain"][0] > 1.4 * found["truth"][0]
    assert found["covered"].min() == found["better"][0] == 1


def test_few_clicks_are_fitted_by_a_power_of_the_position():
    positions = np.array([1, 2, 3, 4, 6, 7, 8])
    clicks = 10 * positions**-0.7
    pairs = Pairs(positions, clicks, np.tile(clicks[:, None] / 2, (1, 1, 7)))
    assert list(pairs.knots(30)) == [1, 8]
    assert pairs.fit(pairs.knots(30), 8).propensities == approx(np.arange(1, 9) ** -0.7)
