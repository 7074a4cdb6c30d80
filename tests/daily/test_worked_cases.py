"""The shop in fixtures/, and a small case for each rule from logs to grades."""

import csv
from math import log2

import pytest
from pytest import approx

import rankwh
from support.places import FIXTURES
from support.project import DAY, at, event, shown
from support.weeks import SharedBuild

pytestmark = pytest.mark.usefixtures("no_catalog")

NEXT_DAY = "2023-07-16"
WITH_EVENTS, IN_THE_ROWS = SharedBuild(), SharedBuild('dimensions = ["shelf"]')


def test_the_shop_gives_its_expected_rows(project):
    project.shop().build(DAY, NEXT_DAY)
    published = {row["request_id"]: row for row in project.table("recommendation_metrics")}
    expected = list(csv.DictReader((FIXTURES / "shop" / "expected.csv").read_text().splitlines()))

    assert len(published) == len(expected)
    for row in expected:
        ours = published[row["request_id"]]
        assert str(ours["dt"]) == row["dt"]
        for column in ("ndcg", "ap", "weighted_ap", "revenue"):
            assert ours[column] == approx(float(row[column]), abs=1e-9)
    assert project.quality("impressions") == {"used": 17, "repeated": 1}
    assert project.quality("events") == {"used": 16, "repeated": 1, "unattributed": 1}


# The events on an item, and its grade.
GRADES = {
    "nothing": ([], 0),
    "click": ([("click", None)], 1),
    "view without a click": ([("dwell", 10)], 1),
    "exactly 5 s": ([("click", None), ("dwell", 5)], 1),
    "exactly 30 s": ([("click", None), ("dwell", 30)], 1),
    "over 30 s": ([("click", None), ("dwell", 30.1)], 2),
    "dwells do not add up": ([("dwell", 20), ("dwell", 21)], 1),
    "watches add up": ([("watch", 20), ("watch", 21)], 2),
    "watches add up exactly": ([("watch", 0.1), ("watch", 10.1), ("watch", 19.8)], 1),
    "bounce": ([("click", None), ("dwell", 4.9)], 0),
    "glance": ([("dwell", 1)], 0),
    "short dwell, long watch": ([("click", None), ("dwell", 1), ("watch", 8)], 1),
    "favorite": ([("FAVORITE", None)], 2),
    "glance, then cart": ([("click", None), ("dwell", 1), ("cart", None)], 2),
    "purchase": ([("click", None), ("purchase", 20)], 3),
}


@WITH_EVENTS.case(
    [row for name in GRADES for row in shown(name, "a")],
    [event(kind, "a", name, value=value) for name, (signals, _) in GRADES.items() for kind, value in signals],
)
def test_each_signal_earns_its_grade(case):
    assert case.column("dcg_at_10") == {name: grade for name, (_, grade) in GRADES.items()}
    assert {name for name, bounces in case.column("bounces").items() if bounces} == {"bounce"}
    assert case.column("bounce_rate")["click"] is None


def test_grades_follow_the_settings(project):
    events = [event("purchase", "a", "r"), event("dwell", "b", "r", value=11), event("Tap", "c", "r")]
    scale = "purchase = 10\nlong_view = 2.5\nlong_view_seconds = 10"
    project.logs(shown("r", "abc"), events, grades=scale, **{"events.types": 'tap = "click"'}).build()
    assert project.column("dcg_at_10")["r"] == approx(10 + 2.5 / log2(3) + 1 / 2)


@WITH_EVENTS.case(
    shown("long", "abcd") + shown("short", "a") + shown("silent", "abc"),
    [
        event("click", "b", "long"),
        event("purchase", "b", "long", value=30),
        event("click", "a", "short"),
        event("dwell", "a", "short", value=1),
    ],
)
def test_daily_figures_are_ratios_of_sums_and_count_silent_requests(case):
    figures = {row["metric"]: row for row in case.table("daily_metrics")}
    assert (figures["ctr"]["numerator"], figures["ctr"]["denominator"]) == (2, 8)
    assert {name: figures[name]["value"] for name in ("ndcg@10", "ap", "bounce_rate", "revenue")} == approx(
        {"ndcg@10": 1 / log2(3) / 3, "ap": 1 / 2 / 3, "bounce_rate": 1 / 1, "revenue": 30 / 3}
    )
    assert figures["engaged_rate"]["value"] == figures["conversion_rate"]["value"] == approx(1 / 3)


@IN_THE_ROWS.case(
    shown("r", "ab", click=0, purchase="no", revenue=0, dwell=0)
    + shown("r", "a", start=3, click=1, purchase="yes", revenue=9, dwell=12) * 2
)
def test_outcomes_in_the_rows_count_once_at_the_first_position(case):
    assert case.column("[dcg_at_10, revenue, clicks, shown, bounces]") == {"r": [3, 9, 1, 3, 0]}


@IN_THE_ROWS.case(shown("bought", "a", purchase=1, revenue=9) + shown("returned", "a", purchase=1, revenue=-4))
def test_a_refund_in_an_impressions_row_is_no_purchase(case):
    assert case.column("[revenue, purchases]") == {"bought": [9, 1], "returned": [-4, 0]}


def test_a_ready_grade_is_the_grade(project):
    rows = [
        row | {"grade": grade, "click": 1} for row, grade in zip(shown("r", "abcd"), [0, 1.5, -1, None], strict=True)
    ]
    project.logs(rows).build()
    assert project.column("dcg_at_10")["r"] == approx(1.5 / log2(3))
    assert project.column("ctr")["r"] == 1


def test_positions_keep_their_gaps_and_may_count_from_zero(project):
    rows = shown("r", "a", start=0) + shown("r", "b", start=199)
    project.logs(rows, [event("click", "b", "r")], impressions_options="first_position = 0").build()
    assert project.column("rr")["r"] == 1 / 200
    assert project.column("ctr")["r"] == 1 / 2


def test_requests_that_contradict_themselves_are_rejected_and_can_be_looked_up(project):
    usual = {"user_id": "u", "model": "m"}
    impressions = [
        *shown("sound", "a", **usual),
        *shown("sound", "b", start=2),
        *shown("items", "a", **usual) + shown("items", "b", **usual),
        *shown("users", "a", **usual) + shown("users", "b", start=2, user_id="v", model="m"),
        *shown("models", "a", **usual) + shown("models", "b", start=2, user_id="u", model="n"),
    ]
    project.logs(impressions, [event("click", "a", "sound"), event("click", "a", "users")], "max_rejected = 1").build()

    assert project.column("user_id || model") == {"sound": "um"}
    assert project.query("select file, line, reason from rejected_rows where line % 2 = 0 order by line") == [
        {"file": "impressions.csv", "line": 4, "reason": "two items in one position"},
        {"file": "impressions.csv", "line": 6, "reason": "two users in one request"},
        {"file": "impressions.csv", "line": 8, "reason": "two models in one request"},
    ]
    assert project.quality("events") == {"used": 1, "unattributed": 1}


@IN_THE_ROWS.case(
    shown("mixed", "a", shelf="x")
    + shown("mixed", "b", start=2, shelf="y")
    + shown("none", "a")
    + shown("plain", "ab", shelf="NA", click=1)
)
def test_a_dimension_is_mixed_if_it_varies_and_none_if_missing(case):
    assert case.column("shelf") == {"mixed": "(mixed)", "none": "(none)", "plain": "NA"}


DELAYS = {"an hour early": -3600, "too early": -3601, "at the limit": 86_400, "too late": 86_401}


@WITH_EVENTS.case(
    [row for name in DELAYS for row in shown(name, "a")],
    [event("click", "a", name, at(9, seconds)) for name, seconds in DELAYS.items()]
    + [event("click", "never shown", "at the limit")],
)
def test_an_event_with_a_request_id_counts_only_within_the_window(case):
    assert case.column("relevant") == {"an hour early": 1, "too early": 0, "at the limit": 1, "too late": 0}


@WITH_EVENTS.case(
    [
        *shown("clicked long ago", "ab", at(-10), user_id="u"),
        *shown("clicked", "ab", at(9), user_id="u"),
        *shown("latest", "ab", at(12), user_id="u"),
        *shown("someone else", "ab", at(14), user_id="v"),
        *shown("afterwards", "ab", at(20), user_id="u"),
    ],
    [
        event("click", "b", "clicked long ago", at(-9.5)),
        event("click", "a", None, at(9.5), user_id="u"),
        event("dwell", "a", None, at(15), user_id="u", value=10),
        event("purchase", "a", None, at(15), user_id="u", value=100),
        event("purchase", "b", None, at(15), user_id="u", value=7),
    ],
)
def test_an_event_without_one_credits_the_latest_impression_or_the_latest_clicked(case):
    assert {name: value for name, value in case.column("revenue").items() if value} == {"clicked": 100, "latest": 7}
    assert case.query("select request_id from credited_events where event_type = 'dwell'") == [{"request_id": "latest"}]


def test_an_item_shown_on_two_days_is_credited_once_whichever_is_built(project):
    impressions = shown("evening", "a", at(22), user_id="u") + shown("morning", "a", at(31), user_id="u")
    project.logs(impressions, [event("purchase", "a", None, at(32), user_id="u", value=80)])
    project.build(DAY)
    project.build(NEXT_DAY)
    assert project.column("revenue") == {"evening": 0, "morning": 80}


@IN_THE_ROWS.case(
    shown("paged", "a", at(23.5), click=1)
    + shown("paged", "b", at(24.5), start=2, click=1)
    + shown("reused", "a", at(23.5), click=1)
    + shown("reused", "b", at(24.5, 1), click=1)
)
def test_pages_after_midnight_stay_with_their_request_but_a_reused_id_does_not(case):
    rows = case.query("select dt::text, request_id, shown from recommendation_metrics order by all")
    assert [tuple(row.values()) for row in rows] == [(DAY, "paged", 2), (DAY, "reused", 1), (NEXT_DAY, "reused", 1)]


def test_resent_events_count_once(project):
    purchase = event("purchase", "a", "r", value=10)
    events = [purchase, purchase, purchase | {"value": 1}]
    events += [purchase | {"event_id": "e", "value": 100, "ts": at(hour)} for hour in (10, 11)]
    events += [purchase | {"event_id": "old", "value": 1000, "ts": at(hour)} for hour in (-200, 10)]
    project.logs(shown("r", "a"), events).build()
    assert project.column("revenue") == {"r": 111}


# New York's clocks go forward in March, so that day has 23 hours; in November it has 25.
NEW_YORK_DAYS = {
    "2023-03-12T04:59:59Z": "2023-03-11",
    "2023-03-12T05:00:00Z": "2023-03-12",
    "2023-03-12 23:59:59": "2023-03-12",
    "2023-03-13T04:00:00Z": "2023-03-13",
    "2023-11-04 23:59:59": "2023-11-04",
    "2023-11-05T04:00:00Z": "2023-11-05",
    "2023-11-06T06:59:59+02:00": "2023-11-05",
    "1699246800": "2023-11-06",
}


@pytest.mark.parametrize("day", ["2023-03-12", "2023-11-05"])
def test_the_time_zone_defines_the_day(project, day):
    rows = [row for ts in NEW_YORK_DAYS for row in shown(ts, "a", ts, click=1)]
    project.logs(rows, settings='timezone = "America/New_York"').build(day)
    assert set(project.column("ts")) == {ts for ts, its_day in NEW_YORK_DAYS.items() if its_day == day}


def test_the_window_counts_real_hours_across_a_clock_change(project):
    events = [event("click", "a", "r", "2023-03-12 12:30:00"), event("click", "b", "r", "2023-03-12 13:30:00")]
    project.logs(shown("r", "ab", "2023-03-11 12:00:00"), events, 'timezone = "America/New_York"').build("2023-03-11")
    assert project.query("select item_id from credited_events") == [{"item_id": "a"}]


def test_the_catalogue_dates_an_item_and_its_last_event_stands_in(project):
    project.write("items.csv", [{"item_id": "a", "published_at": at(9 - 48)}, {"item_id": "b", "published_at": None}])
    events = [event("click", "a", "r", at(9)), event("click", "b", "r", at(9))]
    project.logs(shown("r", "axb"), events, items='path = "items.csv"').build()
    assert project.column("decayed_ap")["r"] == approx((0.25 / 1 + 1.25 / 3) / (1 / 1 + 1.25 / 2))


def test_judgments_grade_the_served_lists_and_unjudged_queries_are_left_out(project):
    project.write("judgments.csv", "query,item_id,grade\nshoes,a,0\nshoes,b,1\nshoes,unshown,3\n")
    impressions = shown("judged", "abcd", query="shoes", click=1) + shown("unjudged", "ab", query="hats", click=0)
    figures = {row["metric"]: row for row in project.logs(impressions, judgments='path = "judgments.csv"').build()}

    ndcg = (1 / log2(3)) / (3 + 1 / log2(3))
    assert project.column("ndcg") == {"judged": approx(ndcg), "unjudged": None}
    assert (figures["ndcg@10"]["value"], figures["ndcg@10"]["denominator"]) == (approx(ndcg), 1)
    assert figures["judged@10"]["value"] == (2 / 4 + 0) / 2
    assert figures["ctr"]["value"] == 4 / 6
    explained = rankwh.explain(DAY, "judged", config=project.config)
    assert [(row["grade"], row["ideal_position"]) for row in explained] == [
        (0, None),
        (1, 2),
        (None, None),
        (None, None),
        (3, 1),
    ]


def test_chosen_measures_get_their_columns_beside_ndcg_at_k(project):
    settings = 'k = 2\nmeasures = ["NDCG(gain=exp)@5", "ndcg", "mrr"]'
    figures = project.logs(shown("r", "abc"), [event("cart", "c", "r")], settings).build()
    row = project.table("recommendation_metrics")[0]
    assert [figure["metric"] for figure in figures] == ["ndcg(gain=exp)@5", "ndcg", "rr", "ndcg@2", "ap"]
    assert (row["ndcg"], row["ndcg_uncut"], row["ndcg_gain_exp_at_5"]) == (0, approx(0.5), approx(0.5))


@WITH_EVENTS.case(
    shown("r", "a", user_id="u") + shown("r", "b", start=2), [event("purchase", "b", None, user_id="u", value=10)]
)
def test_a_row_without_a_user_is_still_its_requests_users(case):
    assert case.column("[revenue, rr]") == {"r": [10, 0.5]}


def test_a_day_of_empty_lists_scores_zero_and_needs_no_events(project):
    lists = [{"request_id": f"r{n}", "ts": at(), "items": "[]"} for n in range(200)]
    figures = project.logs(lists, [event("click", "a", "old", at(-500))]).build()
    assert {(row["requests"], row["value"]) for row in figures if row["metric"] == "ndcg@10"} == {(200, 0)}


@pytest.mark.parametrize("request_id", ["feed", None])
def test_a_repeat_after_midnight_is_no_new_listing_to_a_later_days_build(project, request_id):
    feed = shown("feed", "a", at(-24.5), user_id="u") + shown("feed", "a", at(-23.5), start=2, user_id="u")
    events = [event("click", "a", request_id, at(0.25), user_id="u"), event("click", "b", "other", user_id="v")]
    project.logs(feed + shown("other", "b", user_id="v"), events).build()
    # The click comes 23.75 hours after the repeat, but 24.75 after the item was first shown.
    assert project.quality("events") == {"used": 1, "unattributed": 1}


@pytest.mark.parametrize("hours", [22, 24])
def test_a_late_page_does_not_hide_the_next_use_of_its_id(project, hours):
    late = shown("r", "a", at(-24.2), user_id="u") + shown("r", "a", at(-23.8), start=2, user_id="u")
    reused, today = shown("r", "a", at(-1), user_id="u"), shown("s", "a", at(1), user_id="u")
    events = [event("click", "a", ts=at(-0.9), user_id="u"), event("purchase", "a", ts=at(2), user_id="u", value=10)]
    project.logs(late + reused + today, events, f"attribution_hours = {hours}").build()
    assert project.column("revenue") == {"s": 0}  # It belongs to the clicked list of the day before.


def test_a_copy_that_comes_days_later_counts_on_its_own_day(project):
    clicks = [event("click", "a", "r", at(hours), event_id="e") for hours in (9, 10, 9 + 24 * 5)]
    project.logs(
        shown("r", "a") + shown("s", "a", at(24 * 5)), [*clicks, event("click", "a", "s", at(24 * 5), event_id="f")]
    )
    project.build()
    project.build("2023-07-20")
    assert project.quality("events") == {"used": 2, "repeated": 2}
