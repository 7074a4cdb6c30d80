"""correlate on users whose outcomes are planted."""

import json
import shutil

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rankwh
from support.project import DAY

pytestmark = pytest.mark.usefixtures("no_catalog")

USERS = 6000


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def follow(plant):
    """Users make `requests` on `start`; those who are retained come back five days later and spend."""

    def follow(ndcg, retained, spent=10.0, requests=1, start=0, first_revenue=0.0, **cutoffs):
        def each(values):
            return np.broadcast_to(values, len(ndcg))

        first, back = np.repeat(np.arange(len(ndcg)), requests), np.flatnonzero(retained)
        return plant(
            user_id=np.append(first, back),
            day=np.append(each(start)[first], each(start)[back] + 5),
            revenue=np.append(each(first_revenue)[first], each(spent)[back]),
            # Later lists are perfect, which would show if they leaked into the measure.
            **{
                name: np.append(values[first], np.ones(len(back))) for name, values in {"ndcg": ndcg, **cutoffs}.items()
            },
        )

    return follow


def correlate(project, to="2023-07-26", **options):
    rows = rankwh.correlate(DAY, to, config=project.config, **{"retention_days": 7} | options)
    return {(row["outcome"], row["metric"]): row for row in rows}, " ".join(rows.notes)


def test_recovers_a_planted_slope(follow, random):
    ndcg = random.random(USERS)
    rows, notes = correlate(follow(ndcg, random.random(USERS) < 0.2 + 0.5 * ndcg))
    retention, revenue = rows["retention", "ndcg@10"], rows["revenue", "ndcg@10"]
    assert 0.04 < retention["change_low"] < 0.05 < retention["change_high"] < 0.06
    assert revenue["change_low"] < 0.05 * 10 < revenue["change_high"]
    assert retention["users"] == USERS
    assert "associations, not effects" in notes


def test_finds_nothing_where_only_the_first_days_revenue_goes_with_ndcg(follow, random):
    ndcg = random.random(USERS)
    rows, notes = correlate(follow(ndcg, random.random(USERS) < 0.5, first_revenue=100 * ndcg))
    assert len(rows) == 6
    for row in rows.values():
        assert row["correlation_low"] < 0 < row["correlation_high"]
        assert row["change_low"] < 0 < row["change_high"]
        assert row["among_best"] is None
    assert "Later retention shows no clear association" in notes


@pytest.mark.parametrize(("cause", "levels"), [("requests", [1, 6]), ("start", [0, 3])])
def test_activity_and_the_calendar_do_not_pass_for_quality(follow, random, cause, levels):
    is_high = random.integers(0, 2, USERS)
    ndcg, retained = (random.random(USERS) + is_high) / 2, random.random(USERS) < 0.2 + 0.6 * is_high
    assert stats.pearsonr(ndcg, retained).statistic > 0.4
    row = correlate(follow(ndcg, retained, **{cause: np.array(levels)[is_high]}))[0]["retention", "ndcg@10"]
    assert row["change_low"] < 0 < row["change_high"]


def test_agrees_with_scipy_and_a_bootstrap_on_skewed_revenue(follow, random):
    ndcg, retained = random.random(2000), random.random(2000) < 0.6
    spent = random.lognormal(2 * ndcg, 0.7)
    row = correlate(follow(ndcg, retained, spent))[0]["revenue", "ndcg@10"]
    fit = stats.linregress(ndcg, spent * retained)
    assert (row["correlation"], row["change"]) == approx((fit.rvalue, 0.1 * fit.slope))

    draws = random.integers(0, 2000, (2000, 2000))
    x, y = ndcg[draws], (spent * retained)[draws]
    r = stats.pearsonr(x, y, axis=1).statistic
    for name, resampled in (("correlation", r), ("change", 0.1 * r * y.std(axis=1) / x.std(axis=1))):
        low, high = np.percentile(resampled, [2.5, 97.5])
        assert (row[f"{name}_low"], row[f"{name}_high"]) == approx((low, high), abs=0.07 * (high - low))


def test_says_which_cutoffs_cannot_be_told_apart(follow, random):
    truth = random.uniform(0.3, 0.7, USERS)
    at_5, at_10, at_20 = (truth + random.uniform(-noise, noise, USERS) for noise in (0.3, 0.05, 0.05))
    project = follow(at_10, random.random(USERS) < 2 * truth - 0.5, ndcg_at_5=at_5, ndcg_at_20=at_20)
    rows, notes = correlate(project)
    assert [rows["retention", f"ndcg@{k}"]["among_best"] for k in (5, 10, 20)] == [False, True, True]
    assert "ndcg@10 and ndcg@20 cannot be told apart. Clearly weaker: ndcg@5." in notes


def test_counts_only_users_whose_window_has_closed(follow, random):
    # Day 11 is the last, so seven days have followed days 0 to 4.
    project = follow(random.random(700), random.random(700) < 0.5, start=np.arange(700) % 7)
    assert correlate(project)[0]["retention", "ndcg@10"]["users"] == 500
    assert correlate(project, to="2023-07-16")[0]["retention", "ndcg@10"]["users"] == 200
    assert correlate(project, baseline_days=3)[0]["retention", "ndcg@10"]["users"] == 300


def test_a_longer_baseline_averages_its_days_and_leaves_out_their_revenue(plant, random):
    first, second, later = random.random((3, 200))
    project = plant(
        user_id=np.tile(np.arange(200), 3),
        day=np.repeat([0, 1, 2], 200),
        ndcg=np.concatenate([first, second, later]),
        revenue=np.concatenate([first, second, later]),
    )
    rows, notes = correlate(project, baseline_days=2)
    assert rows["revenue", "ndcg@10"]["correlation"] == approx(stats.pearsonr(first + second, later).statistic)
    assert "Too little data on later retention" in notes


def test_a_measure_that_never_varies_has_no_figures(follow, random):
    project = follow(random.random(300), random.random(300) < 0.5, ndcg_at_5=np.full(300, 0.1))
    options = ["--date", DAY, "--retention-days", 7, "-m", "NDCG@5", "-m", "map"]
    rows = json.loads(project.run("correlate", *options, "--format", "json").stdout)
    assert [(row["metric"], row["change"] is None) for row in rows] == [("ndcg@5", True), ("ap", False)] * 2
    assert "change per +0.1" in project.run("correlate", *options).stdout


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ([], 0, "no user's 30-day window has closed. That takes 2023-07-27 to 2023-08-14"),
        (["--retention-days", 7], 0, "Too little data: 20 users can be followed"),
        (["--retention-days", 7, "-m", "bounce_rate"], 0, "A user counts only with a value of bounce_rate"),
        (["-m", "ndcg@7"], 2, "ndcg@7 is not in the daily tables"),
    ],
)
def test_says_why_there_is_no_answer(plant, options, code, message):
    result = plant(user_id=np.arange(20)).run("correlate", "--date", DAY, *options)
    assert result.exit_code == code
    assert message in result.output


def test_each_group_of_peers_raises_the_number_of_users_that_it_takes(plant):
    # 30 degrees of freedom, one for the slope, and one for each of five days of starting.
    project = plant(user_id=np.arange(35), day=np.arange(35) % 5)
    assert "35 users can be followed, and it takes 36 or more" in correlate(project)[1]


@pytest.mark.parametrize("measures", ["ndcg", ["ndcg", "ndcg@10"]])
def test_a_bare_ndcg_is_the_one_at_k(follow, random, measures):
    project = follow(random.random(100), random.random(100) < 0.5)
    rows = rankwh.correlate(DAY, measures=measures, retention_days=7, config=project.config)
    assert [row["metric"] for row in rows] == ["ndcg@10"] * 2


def test_a_measure_that_the_first_days_lack_is_left_out_or_refused(follow, random, project):
    shutil.copytree(follow(random.random(100), random.random(100) < 0.5).folder, project.folder, dirs_exist_ok=True)
    project.settings(project.config.read_text().replace('"ndcg@5"', '"ndcg@2"')).build("2023-07-26")
    advice = f"Not built: ndcg@2 on {DAY}. Rebuild with `rankwh metrics --date {DAY}`."
    rows = rankwh.correlate(DAY, retention_days=7, config=project.config)
    assert {(row["metric"], row["users"]) for row in rows} == {("ndcg@10", 100), ("ndcg@20", 100)}
    assert advice in rows.notes
    with pytest.raises(rankwh.InputError, match=advice):
        rankwh.correlate(DAY, measures="ndcg@2", retention_days=7, config=project.config)


def test_without_users_there_is_nothing_to_wait_for(plant):
    (note,) = rankwh.correlate(DAY, config=plant(user_id=[None] * 3).config).notes
    assert "the requests have no user_id" in note
