"""Variance from history, margins and `rankwh plan`."""

from datetime import date, timedelta

import numpy as np
import pyarrow
import pytest
import tea_tasting
from pytest import approx
from scipy import stats

import rankwh
from benchmarks.error_rates import plans as plan_power
from rankwh.decisions.forecast import Forecast
from support.experiments import browse, row_of, verdict, with_plan
from support.project import DAY

pytestmark = pytest.mark.usefixtures("no_catalog")

START, END = date(2023, 7, 22), date(2023, 7, 26)


def regular_customers(lift=0.0, b_since=7):
    """People differ, and stay as they are."""
    random = np.random.default_rng(1)
    day, user = np.nonzero(random.random((12, 2400)) < random.beta(2, 2, 2400))
    is_b = (user % 2 == 1) & (day >= b_since)
    return browse(random, user, is_b, random.uniform(0.05, 0.7, 2400)[user] * (1 + lift * is_b), day=day)


def compare(project, **options):
    return rankwh.compare("a", "b", START, END, config=project.config, **options)


def width(rows):
    row = row_of(rows, "dcg@10_per_user")
    return row["ci_high"] - row["ci_low"]


def test_regular_customers_get_narrower_intervals_and_b_is_not_worse(plant):
    requests = regular_customers()
    plain = compare(plant(**{name: values[requests["day"] >= 7] for name, values in requests.items()}))
    rows = compare(project := plant(**requests), margin=0.3)
    assert (verdict(plain), verdict(rows)) == ("unclear", "not worse")
    assert width(rows) < 0.85 * width(plain)
    assert f"dcg@10_per_user by {1 - width(rows) / width(plain):.0%}." in " ".join(rows.notes)
    strict = compare(with_plan(project, "margin = 0.01"))
    assert verdict(strict) == "unclear"
    assert "A loss of 1% is not ruled out" in strict.notes[-1]


def test_days_on_which_both_arms_ran_are_never_taken_for_days_before_the_test(plant):
    """They would explain the very difference away."""
    requests = regular_customers(lift=-0.2, b_since=0)
    rows = compare(with_plan(plant(**requests), f"start = {START}"))
    is_compared = (requests["day"] >= 7) & (requests["model"] == "b")
    assert row_of(rows, "ndcg@10")["b"] == approx(requests["ndcg"][is_compared].mean())


def test_a_plan_for_users_who_come_once_is_tea_tastings(plant):
    random, user = np.random.default_rng(2), np.arange(12_000)
    ndcg, revenue = random.beta(2, 2, len(user)), random.integers(0, 9, len(user)) ** 2
    project = with_plan(
        plant(user_id=user, day=user // 1000, ndcg=ndcg, revenue=revenue), 'decide = ["revenue_per_user"]'
    )
    [row] = rankwh.plan(START, END, split=0.2, one_look=True, config=project.config)
    metric = tea_tasting.Mean("y", use_t=False, ratio=1 / 4, rel_effect_size=0.05)
    [theirs] = metric.solve_power(pyarrow.table({"y": revenue[7000:]}), "n_obs")
    assert (row["metric"], row["detect"]) == ("revenue_per_user", 0.05)
    # It takes both arms to vary alike. For us the smaller one, which makes 80% of the variance, spreads 5% more.
    users = theirs.n_obs * (0.2 + 0.8 * 1.05**2)
    assert (row["users"], row["days"]) == (approx(users, rel=0.01), np.ceil(users / 1000))


def test_a_plan_passes_over_the_days_before_its_traffic_began_and_after_it_ended(plant):
    user = np.arange(12_000)
    day, ndcg = user // 1000, np.tile([0.25, 0.75], 6000)
    project = plant(user_id=user, day=day, ndcg=ndcg, trial=np.where((day >= 7) & (day <= 10), "new", "old"))
    with_plan(project, 'decide = ["ndcg@10"]')
    rows = rankwh.plan(DAY, END, where="trial = 'new'", detect=0.01, one_look=True, config=project.config)
    # Each user's NDCG has a standard deviation of half its mean, and a thousand come each day.
    users = (1.96 + 0.8416) ** 2 * (0.5 / 0.01) ** 2 * (2 + 2 * 1.01**2)
    assert (rows[0]["users"], rows[0]["days"]) == (approx(users, rel=0.01), approx(users / 1000, abs=1.5))


def test_retention_is_awaited_from_the_tests_first_day_and_not_the_ranges(plant):
    rows = rankwh.compare("a", "b", DAY, END, retention_days=10, config=plant(**regular_customers()).config)
    assert f"That takes {END + timedelta(1)} to {START + timedelta(10)}," in " ".join(rows.notes)


def test_a_plan_has_a_row_for_each_metric_that_would_decide(plant):
    requests = browse(np.random.default_rng(3), np.arange(9000) // 2, False, np.full(9000, 0.2), buys=0.1)
    project = with_plan(plant(**requests), "retention_days = 3")
    rows = {row["metric"]: row for row in rankwh.plan(DAY, "2023-07-23", detect=0.2, config=project.config)}
    assert list(rows) == ["ndcg@10", "dcg@10_per_user", "revenue_per_user", "retention@3"]
    assert rows["ndcg@10"]["users"] < rows["revenue_per_user"]["users"] and rows["retention@3"]["days"] > 3
    printed = project.run("plan", "--date", DAY, "--detect", "0.001").stdout
    assert "would take over a year" in printed and "Give two weeks or more" in printed
    assert "Widen --where" in project.run("plan", "--date", DAY, "--where", "trial = 'x'").stderr


def test_the_benchmark_of_plans_measures_what_the_command_does(plant):
    random = np.random.default_rng(4)
    day, user, expected = plan_power.visits(random, None, days=12)
    project = plant(user_id=user, day=day, clicks=(clicks := random.poisson(expected)))
    with_plan(project, 'decide = ["clicks_per_user"]')
    for change in (0.25, 0.08):
        [row] = rankwh.plan(DAY, date.fromisoformat(DAY) + timedelta(11), detect=change, config=project.config)
        assert row["days"] == plan_power.planned_days(day, user, clicks, 12, change)


@pytest.mark.parametrize(("stay", "change"), [(1, 0.2), (None, 0.1)], ids=["arriving users", "returning users"])
def test_a_test_of_the_planned_length_finds_its_change_about_four_times_in_five(stay, change):
    """The chance follows from each test's standard error, which takes far fewer tests than counting would."""
    random = np.random.default_rng(5)
    rows = [plan_power.trial(random, stay, change, farthest=14)[1] for _ in range(20)]
    chances = [
        stats.norm.sf(each.row["ci_high"] - each.change, change * each.difference.a, each.estimate.variance**0.5)
        for each in rows
    ]
    assert 0.7 <= np.mean(chances) <= 0.92


def test_the_variance_is_foreseen_past_the_days_for_which_users_stay():
    """Users stay for three weeks. Two weeks of them foretell five."""
    random, ratios = np.random.default_rng(6), []
    for _ in range(5):
        day, user, expected = plan_power.visits(random, 21, days=49)
        visits = day, user, random.poisson(expected)
        half, now, later = (plan_power.clicks_per_user(*visits, range(14, 14 + n), 14, False) for n in (7, 14, 35))
        ratios.append(Forecast.of(now, half, 14).variance_after(35) * later.b**2 / later.estimate.variance)
    assert np.mean(ratios) == approx(1, abs=0.1)
