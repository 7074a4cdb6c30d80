"""Simulated tests whose truth is known, through the real command."""

import json
import re
from datetime import timedelta
from math import log, sqrt

import numpy as np
import pytest
from pytest import approx

import rankwh
from benchmarks.error_rates import verdicts as verdict_rates
from rankwh.statistics.significance import AlwaysValid
from support.experiments import LAST, browse, compare, row_of, verdict, with_plan
from support.project import DAY, at

pytestmark = pytest.mark.usefixtures("no_catalog")


def browsing(random, most_extra, buys):
    """Each user comes once with intent, and then browses idly up to so many times, by arm."""
    users = np.arange(10_000)
    user = np.repeat(users, 1 + random.integers(np.take(most_extra, users % 2) + 1))
    has_intent = np.diff(user, prepend=-1) > 0
    appeal, day = np.where(has_intent, 0.25, 0.08), random.integers(9, size=len(users))[user]
    return browse(random, user, user % 2, appeal, has_intent * np.take(buys, user % 2), day)


def test_a_model_that_drives_people_away_is_worse_though_its_means_rise(plant):
    rows = compare(plant(**browsing(np.random.default_rng(1), [6, 3], [0.3, 0.255])))
    assert verdict(rows) == "worse"
    assert row_of(rows, "ndcg@10")["result"] == "better"
    assert row_of(rows, "revenue")["relative"] > 0.2
    assert not row_of(rows, "ndcg@10")["decides"]
    assert row_of(rows, "requests_per_user")["relative"] == approx(2.5 / 4 - 1, abs=0.02)
    assert re.search("b has a higher click rate, but .* Means per request disagree .* fewer requests", rows.notes[-1])


def test_a_model_that_keeps_people_browsing_is_better_though_its_means_fall(plant):
    rows = compare(plant(**browsing(np.random.default_rng(1), [4, 7], [0.3, 0.345])))
    assert (verdict(rows), row_of(rows, "ndcg@10")["result"]) == ("better", "worse")


def test_one_good_item_and_then_junk_is_worse_though_ndcg_rises(plant):
    user = np.arange(12_000) // 2
    appeal = np.array([np.linspace(0.6, 0.3, 10), [0.78] + [0.03] * 9])[user % 2]
    rows = compare(plant(**browse(np.random.default_rng(1), user, user % 2, appeal)))
    assert (verdict(rows), row_of(rows, "ndcg@10")["result"]) == ("worse", "better")


@pytest.mark.parametrize("scrapers", [1, 20])
def test_scrapers_are_named_and_change_no_figure(plant, scrapers):
    people = np.arange(18_000) // 3
    user = np.append(people, np.repeat(99_000 + 2 * np.arange(scrapers), 2000))
    requests = browse(np.random.default_rng(1), user, user % 2, np.where(user % 2, 0.12, 0.15) * (user < 99_000))
    rows = compare(plant(**requests))
    assert verdict(rows) == "worse"
    assert row_of(rows, "ndcg@10")["a"] == approx(requests["ndcg"][: len(people)][people % 2 == 0].mean())
    assert any("'99000' (2,000)" in note for note in rows.notes)
    assert "a served 9,000 requests from 3,000 users; b, 9,000 requests from 3,000 users." in rows.notes[0]


def ramp(random, lift=0.0, keeps_arm=False):
    """The share of b goes from 10% to 50% to 90%, while everyone clicks more each day, and more once they are back."""
    comes = random.random((9, 12_000)) < 0.2
    day, user = np.nonzero(comes)
    first_day = comes.argmax(axis=0)[user]
    is_b = random.random(12_000)[user] < np.array([0.1, 0.5, 0.9])[(first_day if keeps_arm else day) // 3]
    appeal = 0.15 * (1 + 0.06 * day) * np.where(day > first_day, 1.3, 1) * (1 + lift * is_b)
    return browse(random, user, is_b, appeal, 0.1, day)


@pytest.mark.parametrize("keeps_arm", [False, True], ids=["users switch", "users keep their arm"])
def test_a_ramp_up_is_found_and_makes_no_winner(plant, keeps_arm):
    project = plant(**ramp(np.random.default_rng(1), keeps_arm=keeps_arm))
    for split in (None, 0.1):
        rows = compare(project, split=split, retention_days=2)
        assert verdict(rows) == "unclear"
        assert not {"better", "worse"} & {row["result"] for row in rows}
    assert re.search(r"Changing shares: .*07-15 to 2023-07-17, .*07-18 to 2023-07-20, .*07-21", " ".join(rows.notes))


@pytest.mark.parametrize("keeps_arm", [False, True], ids=["users switch", "users keep their arm"])
def test_a_ramp_up_does_not_hide_a_worse_model(plant, keeps_arm):
    rows = compare(plant(**ramp(np.random.default_rng(2), -0.2, keeps_arm)))
    assert verdict(rows) == "worse"
    assert [row_of(rows, name)["relative"] for name in ("ctr", "clicks_per_user")] == approx([-0.2, -0.2], abs=0.06)


def test_a_ramp_up_among_the_same_users_is_found(plant):
    random = np.random.default_rng(3)
    day, user = np.divmod(np.arange(9 * 2000), 2000)
    is_b = random.random(2000)[user] < np.array([0.1, 0.5, 0.9])[day // 3]
    rows = compare(plant(**browse(random, user, is_b, 0.15 * (1 + 0.1 * day), day=day)))
    assert verdict(rows) == "unclear"
    assert "of active users" in " ".join(rows.notes)


def test_an_arm_that_grows_at_the_cost_of_a_third_model_is_no_winner(plant):
    random = np.random.default_rng(4)
    day, user = np.nonzero(random.random((9, 20_000)) < 0.3)
    draw = random.random(20_000)[user]
    model = np.where(draw < 0.2, "a", np.where(draw > np.where(day < 4, 0.95, 0.4), "b", "c"))
    rows = compare(plant(**browse(random, user, False, 0.15 * (1 + 0.06 * day), day=day) | {"model": model}))
    assert verdict(rows) == "unclear"
    assert row_of(rows, "requests_per_user")["result"] == "unclear"


def test_a_split_by_request_at_90_to_10_leaves_the_figures_per_user_alike(plant):
    random = np.random.default_rng(5)
    user = np.repeat(np.arange(4000), random.integers(1, 12, 4000))
    project = plant(**browse(random, user, random.random(len(user)) < 0.1, np.full(len(user), 0.2)))
    rows = compare(project, split=0.1, retention_days=2)
    assert not {"better", "worse"} & {row["result"] for row in rows}


@pytest.mark.parametrize(("since", "lost"), [(0, "b"), (4, "b"), (4, "a")])
def test_an_arm_that_loses_users_from_the_log_makes_the_test_invalid(plant, since, lost):
    random, user = np.random.default_rng(6), np.arange(12_000)
    requests = browse(random, user, user % 2, np.full(len(user), 0.15))
    is_kept = (requests["model"] != lost) | (requests["day"] < since) | (requests["clicks"] > 0)
    rows = compare(plant(**{name: values[is_kept] for name, values in requests.items()}))
    assert verdict(rows) == "invalid"
    assert "Uneven split" in rows.notes[-1]
    assert "better" not in rows.notes[-1]


@pytest.mark.parametrize("share_at_first", [1 / 3000, 0.1], ids=["tried out", "ramp-up"])
@pytest.mark.parametrize("lost", [None, "a", "b"])
def test_a_small_start_does_not_excuse_lost_users(plant, share_at_first, lost):
    random, user = np.random.default_rng(6), np.arange(27_000)
    day, nth = np.divmod(user, 3000)
    is_b = nth < 3000 * np.where(day == 0, share_at_first, 0.5)
    requests = browse(random, user, is_b, np.full(len(user), 0.2), day=day)
    # Three tenths of the users get no click, and losing them leaves an arm about 41% of the users.
    is_kept = (requests["model"] != lost) | (day == 0) | (requests["clicks"] > 0)
    rows = compare(plant(**{name: values[is_kept] for name, values in requests.items()}))
    assert verdict(rows) == ("invalid" if lost else "unclear")
    assert ("Unequal days" in " ".join(rows.notes)) == (share_at_first < 0.1)


@pytest.mark.parametrize("keeps_arm", [False, True], ids=["users switch", "users keep their arm"])
def test_an_arm_that_joins_late_meets_the_same_kind_of_users(plant, keeps_arm):
    random = np.random.default_rng(14)
    born = random.integers(9, size=20_000)
    days = np.arange(9)[:, None]
    day, user = np.nonzero((days == born) | ((days > born) & (random.random((9, 20_000)) < 0.4)))
    is_b = (user % 2 == 1) & ((born[user] if keeps_arm else day) >= 4)
    requests = browse(random, user, is_b, np.where(day == born[user], 0.1, 0.25), day=day)
    rows = compare(project := plant(**requests))
    compared = (day >= 4) & ~is_b & (born[user] >= 4 * keeps_arm)
    # What users did before the test adjusts the figure a little.
    assert row_of(rows, "ndcg@10")["a"] == approx(requests["ndcg"][compared].mean(), rel=1e-3)
    assert verdict(rows) == "unclear"
    assert "Changing shares" not in " ".join(rows.notes)
    since_launch = rankwh.compare("a", "b", "2023-07-19", LAST, config=project.config)
    assert row_of(since_launch, "ndcg@10") == approx(row_of(rows, "ndcg@10"))


def test_two_newcomers_in_one_arm_do_not_put_the_regulars_out(plant):
    user, day = np.append(np.tile(np.arange(400), 2), [401, 403]), np.arange(802) >= 400
    rows = compare(plant(user_id=user, model=np.where(user % 2 * day, "b", "a"), day=1 * day))
    assert "a served 200 requests from 200 users; b, 202" in rows.notes[0]


@pytest.mark.parametrize("shares", [[20, 20, 40, 40, 40, 60, 60, 80, 80], [10, 10, 47, 50, 50, 50, 50, 50, 47]])
def test_a_ramp_up_may_pass_the_plan_or_change_in_the_course_of_a_day(plant, shares):
    day, nth = np.divmod(np.arange(9 * 2000), 2000)
    rows = compare(
        plant(user_id=np.arange(len(day)), model=np.where(nth < 20 * np.take(shares, day), "b", "a"), day=day)
    )
    assert verdict(rows) == "unclear"


@pytest.mark.parametrize(("cached", "expected"), [((0, 0.12), "invalid"), ((0.12, 0.12), "unclear")])
def test_requests_under_a_third_name_must_not_come_from_one_arm_alone(plant, cached, expected):
    random, user = np.random.default_rng(15), np.arange(24_000) // 4
    requests = browse(random, user, user % 2, np.full(len(user), 0.15), day=np.arange(len(user)) % 4)
    is_cached = (requests["day"] > 0) & (random.random(len(user)) < np.take(cached, user % 2))
    project = plant(**requests | {"model": np.where(is_cached, "cache", requests["model"]), "trial": requests["model"]})
    rows = compare(with_plan(project, "shares = { a = 1, b = 1 }"))
    assert (verdict(rows), "--arms" in rows.notes[-1]) == (expected, expected == "invalid")
    assert verdict(compare(project, arms="trial")) == "unclear"


def test_people_without_an_id_who_keep_their_arm_are_not_taken_for_many(plant):
    random = np.random.default_rng(16)
    person = np.repeat(np.arange(40 * 500), random.geometric(0.12, 40 * 500))
    ndcg, is_b = random.random(40 * 500)[person], random.random(40 * 500)[person] < 0.5
    columns = {"user_id": np.where(person % 5 < 3, person, None), "model": np.where(is_b, "b", "a"), "ndcg": ndcg}
    rows = compare(plant(**columns, trial=person // 500), by="trial", one_look=True)
    p_values = [row["p_value"] for row in rows if row["segment"] and row["metric"] == "ndcg@10"]
    assert len(p_values) == 40
    assert sum(p < 0.05 for p in p_values) <= 4

    # Each of 600 such people makes 15 requests, and b has 318 of them: 1.5 standard errors from half.
    person = np.arange(1600 * 15) // 15
    is_b = np.where(person < 600, person < 318, person % 2)
    assert (
        verdict(compare(plant(user_id=np.where(person < 600, None, person), model=np.where(is_b, "b", "a"))))
        != "invalid"
    )


def test_retention_does_not_count_returns_that_one_arm_could_not_log(plant):
    # Each day brings 200 users, who all come back three days later and on no other day. b's log lacks day 5.
    user = np.tile(np.arange(1600), 2)
    day = user // 200 + 3 * (np.arange(3200) >= 1600)
    is_kept = (day != 5) | (user % 2 == 0)
    project = plant(user_id=user[is_kept], model=np.where(user % 2, "b", "a")[is_kept], day=day[is_kept])
    rows = compare(project, to="2023-07-18", retention_days=3)
    assert [row_of(rows, "retention@3")[arm] for arm in "ab"] == [1, 1]
    assert any("due back on 2023-07-20" in note for note in rows.notes)

    # If b is only paused, a serves its users, and no return is missing.
    plant(user_id=user, model=np.where(user % 2 * (day != 5), "b", "a"), day=day)
    assert "due back" not in " ".join(compare(project, to="2023-07-18", retention_days=3).notes)


def test_users_who_only_show_up_later_in_one_arm_do_not_make_the_test_invalid(plant):
    random = np.random.default_rng(1)
    requests = browsing(random, [6, 3], [0.3, 0.255])
    assert verdict(compare(plant(**requests | {"day": random.integers(9, size=len(requests["day"]))}))) == "worse"


def test_days_before_an_arm_began_are_left_out(plant):
    random, user = np.random.default_rng(7), np.arange(6000)
    day = user % 9
    requests = browse(random, user, user % 2 * (day >= 3), np.where(day < 3, 0.05, 0.2), day=day)
    rows = compare(plant(**requests))
    assert verdict(rows) == "unclear"
    assert row_of(rows, "clicks_per_user")["a"] == approx(requests["clicks"][(day >= 3) & (user % 2 == 0)].mean())


def test_arms_that_never_ran_together_make_the_test_invalid(plant):
    user = np.arange(2000)
    rows = compare(plant(**browse(np.random.default_rng(8), user, user % 2, 0.1 + user % 2 / 10, day=user % 2)))
    assert verdict(rows) == "invalid"
    assert "never ran on the same day" in rows.notes[-1]


def test_skewed_revenue_keeps_its_error_rate_at_90_to_10(plant):
    random, user = np.random.default_rng(9), np.arange(200 * 1500)
    is_b = random.random(len(user)) < 0.1
    revenue = ((random.random(len(user)) < 0.2) * random.lognormal(3, 2, len(user))).round(2)
    project = plant(user_id=user, model=np.where(is_b, "b", "a"), revenue=revenue, trial=user // 1500)
    project.settings(re.sub("measures = .*", 'measures = ["revenue"]', project.config.read_text()))
    rows = compare(project, by="trial", split=0.1, one_look=True)
    trials = [row for row in rows if row["segment"] and row["metric"] == "revenue_per_user"]
    assert len(trials) == 200
    assert np.mean([row["p_value"] < 0.05 for row in trials]) <= 0.05

    # The simulation is a hard one: with each arm's own variance, b looks worse far too often.
    a, b = (np.where(is_b == arm, revenue, np.nan).reshape(200, -1) for arm in (False, True))
    error = np.sqrt(sum(np.nanvar(arm, axis=1, ddof=1) / (~np.isnan(arm)).sum(axis=1) for arm in (a, b)))
    assert np.mean(np.nanmean(b, axis=1) + 1.96 * error < np.nanmean(a, axis=1)) > 0.1


def test_one_vast_order_is_named_and_cannot_hide_a_loss(plant):
    random, user = np.random.default_rng(10), np.arange(10_000)
    revenue = (random.random(len(user)) < np.where(user % 2, 0.1, 0.2)) * random.integers(20, 60, len(user))
    revenue[1] = 1_000_000
    rows = compare(plant(user_id=user, model=np.where(user % 2, "b", "a"), revenue=revenue))
    assert row_of(rows, "revenue_per_user")["b"] == approx(revenue[1::2].mean())
    assert row_of(rows, "capped_revenue_per_user")["relative"] == approx(-0.5, abs=0.06)
    assert verdict(rows) == "worse"
    assert "Users who spent far more than the rest: '1' (1,000,000)." in rows.notes


@pytest.mark.parametrize(("a", "b"), ["ab", "ba"])
def test_larger_small_orders_make_no_winner_of_a_model_that_loses_the_large_ones(plant, a, b):
    # Of each arm's 2,000 buyers, 1,960 pay 20 in a and 25 in b. The others pay 500 in a and 25 in b.
    user = np.arange(8000)
    revenue = np.where(user % 2, 25, np.where(user < 80, 500, 20)) * (user < 4000)
    rows = rankwh.compare(
        a, b, DAY, config=plant(user_id=user, model=np.where(user % 2, "b", "a"), revenue=revenue).config
    )
    assert [row_of(rows, "revenue_per_user")[arm] for arm in (a, b)] == approx([14.8, 12.5])
    assert row_of(rows, "capped_revenue_per_user")["result"] != "unclear"
    assert verdict(rows) == "unclear"
    assert "is set aside" in rows.notes[-1]


@pytest.fixture
def three_arms(plant):
    user = np.arange(9000)
    requests = browse(np.random.default_rng(11), user, False, np.array([0.15, 0.15, 0.22])[user % 3])
    return plant(**requests | {"model": np.array(list("abc"))[user % 3], "trial": np.array(["x", "y"])[user % 2]})


def test_several_arms_are_corrected_together(three_arms):
    result = three_arms.run("compare", "a", "b", "c", "--date", DAY, "--to", LAST, "--format", "json")
    rows = json.loads(result.stdout)
    assert {(row["arm"], row["verdict"]) for row in rows} == {("b", "unclear"), ("c", "better")}
    deciding = sorted((row for row in rows if row["decides"]), key=lambda row: row["p_value"])
    assert len(deciding) == 4
    assert deciding[0]["p_adjusted"] == approx(4 * deciding[0]["p_value"], rel=1e-9, abs=0)
    assert result.stderr.count("Verdict: ") == 2


def test_arms_may_come_from_a_dimension_that_overlaps_the_models(three_arms):
    rows = rankwh.compare("x", "y", DAY, LAST, arms="Trial", by="model", config=three_arms.config)
    assert verdict(rows) == "unclear"
    assert {row["segment"] for row in rows} == {None, "a", "b", "c"}
    planned = rankwh.compare("x", "y", DAY, LAST, config=with_plan(three_arms, 'arms = "trial"').config)
    assert planned.notes[-1] == rows.notes[-1]
    assert verdict(compare(three_arms, "c", arms="model")) == "better"


def test_the_team_chooses_the_deciding_metrics(plant):
    random, user = np.random.default_rng(12), np.arange(4000)
    requests = browse(random, user, user % 2, np.where(user % 2, 0.25, 0.15))
    project = plant(**requests, timed_clicks=5, bounces=random.binomial(5, np.where(user % 2, 0.4, 0.2)))
    for decide, names, expected in [
        ('["bounce_rate"]', ["bounce_rate"], "worse"),
        ('["NDCG", "bounce_rate_per_user"]', ["ndcg@10", "bounce_rate_per_user"], "trade-off"),
        ('["clicks_per_user", "retention"]', ["clicks_per_user", "retention@30"], "better"),
    ]:
        rows = compare(with_plan(project, f"decide = {decide}"))
        assert ([row["metric"] for row in rows if row["decides"]], verdict(rows)) == (names, expected)
    with pytest.raises(rankwh.InputError, match=r"names 'clicks', which is not among .*clicks_per_user"):
        compare(with_plan(project, 'decide = ["clicks"]'))


# Half-widths from SequentialTwoSidedTTest in gbstats 0.8.0, tuned to `planned` times these 20,000 users.
@pytest.mark.parametrize(
    ("planned", "per_user", "ctr"),
    [(10, 0.0346252907, 0.0018214658), (1, 0.0272616094, 0.0014340988), (0.1, 0.0291164762, 0.0015316742)],
)
def test_always_valid_widths_agree_with_gbstats(plant, planned, per_user, ctr):
    user = np.arange(20_000)
    project = plant(
        user_id=user,
        model=np.where(user % 4 == 1, "b", "a"),
        day=user // 4 % 10,
        shown=10 * (1 + user % 3),
        clicks=(user * 7 % 11 < 4) * 1 + (user % 13 == 0),
    )
    rows = compare(with_plan(project, f"planned_days = {round(10 * planned)}"), to="2023-07-24", split=0.25)

    def reach(constant):
        r = constant / planned
        return sqrt((1 + 1 / r) * log((1 + r) / 0.05**2))

    theirs = -2 * log(0.05) + log(1 - 2 * log(0.05))
    for metric, width in [("clicks_per_user", per_user), ("ctr", ctr)]:
        row = row_of(rows, metric)
        assert row["ci_high"] - row["difference"] == approx(width * reach(8.2) / reach(theirs), rel=1e-3)


def test_an_interval_leaves_out_zero_just_when_its_p_value_is_under_5_percent():
    for freedom, progress in [(20, 0.1), (1e6, 1), (300, 7)]:
        edge = AlwaysValid(0, 4, freedom, progress).interval[1]
        assert AlwaysValid(edge, 4, freedom, progress).p_value == approx(0.05)


def test_an_unclear_verdict_says_how_soon_the_change_seen_so_far_would_show(plant):
    # Each day brings 100 users, with a standard deviation of 0.25 around 0.5 in a and 0.56 in b. After d days the
    # relative error is 0.1 / sqrt(d). To show 12%, that times (3.04 + 0.84) must be under 0.12, so d is 10.5.
    user = np.arange(400)
    ndcg = np.where(user // 2 % 2, 0.25, 0.75) + 0.06 * (user % 2)
    project = plant(user_id=user, model=np.where(user % 2, "b", "a"), day=user // 100, ndcg=ndcg)
    with_plan(project, 'decide = ["ndcg@10"]')
    sentence = "If the +12.0% seen so far in ndcg@10 is real, it would show in about 7 more days."
    assert compare(project).notes[-1].endswith(sentence)


def test_the_days_that_an_unclear_verdict_asks_for_are_about_what_it_takes(plant):
    # Each day brings 1,000 users, whose NDCG is 0.5 with a standard deviation of 0.25. After d days the difference
    # has a relative error of 0.5 × sqrt(4 / 1000d). To show 4%, that times (c + 0.84) must be under 0.04; c is 3.04
    # at the 14 planned days, so d is 9.4.
    user = np.arange(4000)
    ndcg = np.where(user // 2 % 2, 0.25, 0.75)
    project = plant(user_id=user, model=np.where(user % 2, "b", "a"), day=user // 1000, ndcg=ndcg)
    with_plan(project, 'decide = ["ndcg@10"]')
    assert compare(project, detect=0.04).notes[-1].endswith("4% would take about 6 more days in ndcg@10.")
    assert "A change of 10% in ndcg@10 would probably have shown by now." in compare(project, detect=0.1).notes[-1]

    # The same 1,000 users, who score alike each day, tell nothing new however long they are watched.
    plant(user_id=user % 1000, model=np.where(user % 2, "b", "a"), day=user // 1000, ndcg=ndcg)
    assert "over a year in ndcg@10" in compare(project, detect=0.04).notes[-1]


@pytest.mark.parametrize("world", verdict_rates.WORLDS, ids=lambda world: world.name)
def test_the_benchmark_of_error_rates_measures_what_the_command_does(plant, world):
    before = min(world.days_before, 3)
    requests = verdict_rates.simulate(world, np.random.default_rng(13), lift=0.1).during(-before, 12 - before)
    project = plant(
        **{name: getattr(requests, name) for name in ("ndcg", "revenue")},
        day=requests.day + before,
        second=np.arange(len(requests.day)),
        user_id=requests.user,
        model=np.where(requests.is_b, "b", "a"),
        dcg_at_10=requests.dcg,
    )
    rows = compare(project, to=at() + timedelta(11), split=world.shares[0], retention_days=7)
    expected, findings = verdict_rates.look(requests, 12 - before, world.shares[0])
    assert verdict(rows) == expected
    assert {row["metric"] for row in rows if row["decides"]} == {name for name in findings if findings[name].decides}
    for name, finding in findings.items():
        figures = ["a", "b", "ci_low", "ci_high", "p_value", *(["p_adjusted"] * finding.decides)]
        assert [row_of(rows, name)[each] for each in figures] == approx([finding.row[each] for each in figures]), name
