"""Refunds, orders of several lines, searches with no results, and what the logs cannot measure."""

import pytest

from support.project import at, event, shown
from support.weeks import SharedBuild

pytestmark = pytest.mark.usefixtures("no_catalog")

ORDERS = SharedBuild('measures = ["revenue", "cart_rate", "dcg@10"]')
LINES = [event("purchase", item, event_id="e", user_id="u", value=value) for item, value in [("a", 10), ("b", 30)]]


def figures(project):
    return {row["metric"]: row["value"] for row in project.build()}


@ORDERS.case(
    shown("r", "abc", user_id="u"),
    [*LINES, *(line | {"ts": at(10)} for line in LINES), LINES[0] | {"event_type": "cart"}],
)
def test_the_lines_of_an_order_share_an_id_and_each_counts_once(case):
    assert case.column("revenue") == {"r": 10 + 30}
    assert case.quality("events") == {"used": 3, "repeated": 2}


@ORDERS.case(
    shown("no id", "abc") + shown("one id", "abc") + shown("only a refund", "a"),
    [
        event("purchase", "b", "no id", value=40),
        event("purchase", "b", "no id", at(12), value=-40),
        event("purchase", "b", "one id", value=40, event_id="order-1"),
        event("purchase", "b", "one id", at(12), value=-40, event_id="order-1"),
        event("purchase", "a", "only a refund", value=-5),
    ],
)
def test_a_refund_lowers_revenue_and_is_no_purchase(case):
    expected = {"no id": [0, 1, 1], "one id": [0, 1, 1], "only a refund": [-5, 0, 0]}
    assert case.column("[revenue, purchases, sign(dcg_at_10)]") == expected


@ORDERS.case(
    shown("r", "a"),
    [
        event("purchase", "a", "r", at(hour), value=value, event_id="o")
        for hour, value in {10: 60, 12: -20, 13: -20, 15: -30}.items()  # The refund of 20 is sent again.
    ],
)
def test_an_order_may_be_refunded_in_parts_under_its_own_id(case):
    assert case.column("revenue") == {"r": 60 - 20 - 30}


def test_a_row_with_neither_item_nor_position_is_a_request_that_showed_nothing(project):
    formats = ["csv", "jsonl", "parquet"]
    for each in formats:
        nothing = {"request_id": f"nothing in {each}", "ts": at(), "query": "lmap"}
        project.write(f"logs/log.{each}", [*shown(f"two in {each}", "ab", click=1, query="lamp"), nothing])
    built = figures(project.settings('[impressions]\npath = "logs/*"'))
    assert (built["zero_result_rate"], built["ndcg@10"], built["ctr"]) == (0.5, 0.5, 1)
    rows = project.column("query || shown")
    assert [(rows[f"two in {each}"], rows[f"nothing in {each}"]) for each in formats] == [("lamp2", "lmap0")] * 3
    assert project.quality("impressions") == {"used": 3 * 3}


@ORDERS.case(
    shown("r", "ab") + shown("s", "a"), [event("cart", "a", "r"), event("cart", "b", "r"), event("favorite", "a", "s")]
)
def test_the_cart_rate_is_the_share_of_requests_with_a_cart(case):
    assert case.query("select value from daily_metrics where metric = 'cart_rate'") == [{"value": 0.5}]
    assert case.column("[carts, favorites]") == {"r": [2, 0], "s": [0, 1]}


@pytest.mark.parametrize(
    ("outcomes", "events", "unmeasured"),
    [
        ({"grade": 2}, None, {"ctr", "conversion_rate", "revenue", "weighted_ap", "bounce_rate"}),
        ({"click": 1}, None, {"conversion_rate", "revenue", "weighted_ap", "bounce_rate"}),
        ({"click": 1, "dwell": 9, "purchase": 1}, None, {"revenue"}),
        ({"click": 1, "dwell": 9, "purchase": 1, "revenue": 0}, None, set()),
        ({}, [event("purchase", "a", "r")], {"revenue", "weighted_ap", "bounce_rate"}),
        ({}, [event("purchase", "a", "r"), event("dwell", "a", "r", value=9)], {"revenue", "bounce_rate"}),
        ({}, [event("click", "a", "r"), event("dwell", "a", "r", value=9)], set()),  # Nobody bought, so it is 0.
    ],
)
def test_what_was_never_logged_is_null(project, outcomes, events, unmeasured):
    built = figures(project.logs(shown("r", "a", **outcomes), events))
    assert {name for name, value in built.items() if value is None} == unmeasured
    request = project.table("recommendation_metrics")[0]
    assert {name for name in ("ctr", "conversion_rate", "revenue", "weighted_ap") if request[name] is None} == (
        unmeasured - {"bounce_rate"}
    )


def test_judgments_alone_measure_no_behaviour(project):
    project.write("judgments.csv", "query,item_id,grade\nq,a,1\nq,unshown,2\n")
    built = figures(project.logs(shown("r", "ba", query="q"), judgments='path = "judgments.csv"'))
    assert [built[name] for name in ("rr", "engaged_rate", "decayed_ap", "ctr")] == [0.5, None, None, None]
    graded = project.query("select item_id, position, grade from request_items order by item_id")
    assert [tuple(row.values()) for row in graded] == [("a", 2, 1), ("unshown", None, 2)]


def test_a_signal_that_no_input_can_carry_is_null_and_named(project):
    metric = {"signals": 'share = "any"', "metrics.share_rate": 'numerator = "share > 0"'}
    built = project.logs(shown("r", "a", click=1), **metric).build()
    assert [row["value"] for row in built if row["metric"] == "share_rate"] == [None]
    assert any("Left empty" in note and "share_rate" in note for note in built.notes)


def test_a_query_that_is_mapped_to_null_is_not_stored(project):
    project.logs(shown("r", "a", click=1, query="my address"), **{"impressions.columns": 'query = "null"'}).build()
    assert project.column("query") == {"r": None}
