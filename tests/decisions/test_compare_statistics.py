"""The figures of compare --one-look against SciPy, a bootstrap and simulations whose truth is known."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rankwh
from support.project import DAY

pytestmark = pytest.mark.usefixtures("no_catalog")


def compare(project, **options):
    return rankwh.compare("a", "b", DAY, one_look=True, config=project.config, **options)


def row_of(rows, metric):
    return next(row for row in rows if row["metric"] == metric)


def notes(rows):
    return " ".join(rows.notes)


def unequal_users(random, users):
    """Requests of users who differ in activity and in taste; the busiest make dozens of times the fewest."""
    user = np.repeat(np.arange(users), np.ceil(random.lognormal(0.5, 1, users)).astype(int))
    taste = random.beta(3, 4, users)[user]
    shown = random.integers(5, 21, len(user))
    return {
        "user_id": user,
        "model": random.choice(["a", "b"], users)[user],
        "ndcg": random.beta(4 * taste, 4 * (1 - taste)),
        "shown": shown,
        "clicks": random.binomial(shown, taste / 3),
        "revenue": (random.random(len(user)) < taste / 2) * random.lognormal(3, 0.8, len(user)),
    }


def test_about_one_in_twenty_of_1000_aa_tests_is_significant(plant):
    requests = unequal_users(np.random.default_rng(1), 1000 * 200)
    trial = requests["user_id"] // 200
    rows = [row for row in compare(plant(**requests, trial=trial), by="trial") if row["segment"]]

    for metric in ("ndcg@10", "ctr", "revenue"):
        p_values = np.array([row["p_value"] for row in rows if row["metric"] == metric])
        assert len(p_values) == 1000
        assert 0.035 <= np.mean(p_values < 0.05) <= 0.065, metric

    # The simulation is a hard one: a t-test over requests fails it.
    ends = np.flatnonzero(np.diff(trial)) + 1
    trials = zip(np.split(requests["ndcg"], ends), np.split(requests["model"] == "b", ends), strict=True)
    assert np.mean([stats.ttest_ind(ndcg[is_b], ndcg[~is_b]).pvalue < 0.05 for ndcg, is_b in trials]) > 0.2


@pytest.mark.parametrize("crossing", [0, 0.5], ids=["separate users", "users in both arms"])
def test_intervals_agree_with_a_bootstrap_over_users(plant, crossing):
    random, users = np.random.default_rng(2), 2000
    requests = unequal_users(random, users)
    is_b = (requests["model"] == "b") ^ (random.random(len(requests["model"])) < crossing)
    rows = compare(plant(**requests | {"model": np.where(is_b, "b", "a")}))
    draws = random.multinomial(users, np.full(users, 1 / users), 4000)

    def resampled(values, arm):
        return draws @ np.bincount(requests["user_id"], values * arm, users)

    fractions = {"ndcg@10": ("ndcg", 1), "ctr": ("clicks", requests["shown"]), "revenue": ("revenue", 1)}
    for metric, (column, whole) in fractions.items():
        a, b = (resampled(requests[column], arm) / resampled(whole, arm) for arm in (~is_b, is_b))
        low, high = np.percentile(b - a, [2.5, 97.5])
        row = row_of(rows, metric)
        assert [row["ci_low"], row["ci_high"]] == approx([low, high], abs=0.05 * (high - low)), metric
    assert ("Users in both arms" in notes(rows)) == bool(crossing)


@pytest.mark.parametrize("user_id", [np.arange(50), [None] * 50], ids=["one request a user", "no users"])
def test_lone_requests_give_welchs_test(plant, user_id):
    ndcg = np.random.default_rng(3).random(50) * np.repeat([1, 0.4], [15, 35])
    rows = compare(plant(user_id=user_id, model=np.repeat(["a", "b"], [15, 35]), ndcg=ndcg))
    welch, row = stats.ttest_ind(ndcg[15:], ndcg[:15], equal_var=False), row_of(rows, "ndcg@10")
    assert [row["ci_low"], row["ci_high"], row["p_value"]] == approx([*welch.confidence_interval(), welch.pvalue])
    assert ("No user_id on 50 requests" in notes(rows)) == (user_id[0] is None)


def test_users_who_each_see_both_models_give_the_paired_test(plant):
    random = np.random.default_rng(4)
    a = random.uniform(0.2, 0.8, 40)
    b = a + random.normal(0.02, 0.03, 40)
    rows = compare(plant(user_id=np.tile(np.arange(40), 2), model=np.repeat(["a", "b"], 40), ndcg=np.append(a, b)))
    paired, row = stats.ttest_rel(b, a), row_of(rows, "ndcg@10")
    assert [row["ci_low"], row["ci_high"], row["p_value"]] == approx([*paired.confidence_interval(), paired.pvalue])
    assert "40 (100.0%) saw both models" in notes(rows)


def test_the_deciding_rows_are_corrected_among_themselves(plant):
    requests = unequal_users(np.random.default_rng(5), 600)
    requests["ndcg"] *= np.where(requests["model"] == "b", 0.85, 1)
    deciding = [row for row in compare(plant(**requests)) if row["decides"]]
    assert [row["metric"] for row in deciding] == ["ndcg@10", "revenue_per_user", "dcg@10_per_user"]
    first = min(deciding, key=lambda row: row["p_value"])
    assert first["p_adjusted"] == approx(3 * first["p_value"], rel=1e-9, abs=0)


def test_null_measures_are_left_out_of_the_denominator(plant):
    rows = compare(plant(user_id=[1, 2, 3, 4, 5], model=list("aaabb"), ndcg=[0.2, 0.6, None, None, 0.9]))
    row = row_of(rows, "ndcg@10")
    assert (row["a"], row["b"]) == approx((0.4, 0.9))
    assert (row["p_value"], row["result"]) == (None, "too little data")


def test_a_verdict_that_lacks_ndcg_says_so(plant):
    requests = unequal_users(np.random.default_rng(5), 300) | {"ndcg": None}
    assert "Too little data to judge ndcg@10." in compare(plant(**requests)).notes


def test_segments_that_differ_in_opposite_ways_are_named(plant):
    is_b, trial = np.arange(600) % 2, np.repeat(["down", "flat", "up"], 200)
    ndcg = np.random.default_rng(8).uniform(0.3, 0.7, 600) + is_b * np.repeat([-0.2, 0, 0.2], 200)
    rows = compare(plant(user_id=np.arange(600), model=np.where(is_b, "b", "a"), trial=trial, ndcg=ndcg), by="trial")
    assert rows.notes[-2] == "By trial, ndcg@10 is better in up; worse in down."
    assert "No clear difference" in rows.notes[-1]


def test_fewer_bounces_are_better(plant):
    bounces = np.random.default_rng(6).binomial(5, np.repeat([0.5, 0.2], 100))
    project = plant(user_id=np.arange(200), model=np.repeat(["a", "b"], 100), timed_clicks=5, bounces=bounces)
    assert row_of(compare(project), "bounce_rate")["result"] == "better"


def test_a_small_arm_that_has_yet_to_sell_anything_is_not_called_worse(plant):
    # At a's rate of 2 in 100, the 40 users of b are expected to buy less than once.
    revenue = np.append(np.arange(5000) % 50 == 0, np.zeros(40))
    project = plant(user_id=np.arange(5040), model=np.repeat(["a", "b"], [5000, 40]), revenue=revenue)
    assert row_of(compare(project), "revenue")["result"] == "too little data"


def test_a_large_arm_that_sells_nothing_is_worse(plant):
    revenue = np.append(np.arange(2000) % 50 == 0, np.zeros(2000))
    project = plant(user_id=np.arange(4000), model=np.repeat(["a", "b"], 2000), revenue=revenue)
    assert row_of(compare(project), "revenue")["result"] == "worse"


def test_the_split_is_judged_on_users_not_requests(plant):
    user = np.append(np.arange(200), np.repeat(np.arange(200, 400), 3))
    assert "Uneven" not in notes(compare(plant(user_id=user, model=np.where(user < 200, "a", "b"))))


def test_an_uneven_split_is_flagged_unless_it_was_planned(plant):
    ndcg = np.random.default_rng(7).random(1000)
    project = plant(user_id=np.arange(1000), model=np.repeat(["a", "b"], [900, 100]), ndcg=ndcg)
    rows = compare(project)
    assert "b has 10.0% of 1,000 users, not the 50% expected" in notes(rows)
    assert "may not be comparable" in rows.notes[-1]
    assert {row["verdict"] for row in rows} == {"invalid"}
    assert "Uneven" not in notes(compare(project, split=0.1))

    project.settings(project.config.read_text() + "\n[experiment]\nshares = { a = 45, b = 5, c = 50 }")
    assert "Uneven" not in notes(compare(project))
    assert "Uneven" not in notes(rankwh.compare("b", "a", DAY, config=project.config))
    assert "equal shares" not in notes(compare(project))

    project.settings(project.config.read_text().replace("b = 5", "B = 5"))
    assert "names a, B, c but not b, so the split is checked against equal shares" in notes(compare(project))
    assert "equal shares" not in notes(compare(project, split=0.1))


def test_retention_counts_returns_in_the_last_week_of_closed_windows(plant):
    # Days 0 to 11 are published, so a window of 9 days has closed for those who began by day 2.
    visits = {
        "back on day 3": [(0, "a"), (3, "a")],
        "back too early": [(0, "a"), (2, "a")],
        "back too late": [(0, "a"), (10, "a")],
        "never back": [(1, "a")],
        "back on day 9, under another model": [(2, "b"), (11, "c")],
        "gone": [(2, "b")],
        "window still open": [(3, "b"), (7, "b")],
        None: [(0, "b"), (5, "b")],
    }
    user, day, model = zip(*((user, *visit) for user, own in visits.items() for visit in own), strict=True)
    project = plant(user_id=user, day=day, model=model)
    row = row_of(compare(project, to="2023-07-20", retention_days=9), "retention@9")
    assert (row["a"], row["b"]) == (1 / 4, 1 / 2)


def test_a_missing_day_does_not_pass_for_absence(plant):
    project = plant(user_id=[1, 2], model=["a", "b"])
    for marker in project.warehouse.glob("commits/2023-07-19_*"):
        marker.unlink()
    rows = compare(project, retention_days=7)
    assert row_of(rows, "retention@7")["a"] is None
    assert "Retention is unavailable: no user's 7-day window has closed. That takes 2023-07-19," in notes(rows)


def test_an_uneven_split_shows_among_requests_without_a_user(plant):
    project = plant(user_id=["u", "v", *[None] * 1998], model=np.where(np.arange(2000) % 10, "a", "b"))
    assert "b has 10.0% of 1,998 requests without a user, not the 50% expected" in notes(compare(project))


def test_a_split_by_request_is_even_though_users_meet_both_models(plant):
    is_b = np.random.default_rng(3).random(3000) < 0.1
    project = plant(user_id=np.arange(3000) % 1000, model=np.where(is_b, "b", "a"))
    assert "Uneven" not in notes(compare(project, split=0.1))
    assert "Uneven" in notes(compare(project, split=0.2))


def test_a_user_has_one_window_in_the_segment_of_their_first_request(plant):
    project = plant(user_id=[1, 1, 2, 2], model=list("aabb"), day=[0, 1, 0, 1], trial=list("xyxy"))
    rows = rankwh.compare("a", "b", DAY, "2023-07-16", by="Trial", retention_days=1, config=project.config)
    assert [(row["segment"], row["a"]) for row in rows if row["metric"] == "retention@1"] == [(None, 1), ("x", 1)]


def test_a_table_of_many_segments_shows_the_clear_ones_and_the_largest(plant):
    user = np.arange(8000)
    trial = np.select([user < 200, user < 2000], [-1, -2], user // 40)
    ndcg = np.random.default_rng(9).uniform(0.3, 0.7, len(user)) + 0.3 * (trial == -1) * (user % 2)
    project = plant(user_id=user, model=np.where(user % 2, "b", "a"), trial=trial, ndcg=ndcg)
    lines = project.run("compare", "a", "b", "--date", DAY, "--by", "trial").stdout.splitlines()
    assert [line.split()[0] for line in lines if "(ndcg@10)" in line][1:3] == ["-1", "-2"]
    assert len(lines) < 40 and any(line.startswith("These are 8 of 152 segments") for line in lines)
