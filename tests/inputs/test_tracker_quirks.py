"""Simulated exports with the quirks that real ones have."""

import re
from statistics import mean

import pytest
from pytest import approx

from rankwh.results.errors import InputError
from support.places import ROOT
from support.trackers import ACTION, PRODUCTS, algolia, ga4, ndcg, segment, snowplow, ubi

ITEMS = [f"p{n}" for n in range(1, 31)]
# Five visitors each click another of the first five items.
USUAL = mean(ndcg(*[0] * n, 1) for n in range(5))
UNSET = "(not set)"


def exported(project, preset, lists, events=None):
    project.write("lists.jsonl", lists)
    project.write("events.jsonl", events or lists)
    sections = {"impressions": "lists.jsonl", "events": "events.jsonl"}
    return project.settings("".join(f'[{s}]\npath = "{f}"\npreset = "{preset}"\n' for s, f in sections.items()))


def by_visitor(project, figures):
    """For each device, the figures of its requests in the order of time."""
    found = {}
    for row in project.stage().query(f"select device_id, {figures} from recommendation_metrics order by ts"):
        device, *values = row.values()
        found.setdefault(device, []).append(values[0] if len(values) == 1 else tuple(values))
    return found


def uncredited(project):
    sql = "select reason, row_count from daily_quality_reasons where outcome in ('unattributed', 'rejected')"
    return {row["reason"]: row["row_count"] for row in project.query(sql)}


def google(who, seconds, name, items, listed="search", start=None, params=(), line=(), **more):
    lines = [
        {"item_id": item, "item_list_name": listed, "item_list_index": str(start + n) if start else UNSET, **dict(line)}
        for n, item in enumerate(items)
    ]
    row = ga4(seconds, name, lines, user_pseudo_id=who, **more)
    row["event_params"] += [{"key": key, "value": {"string_value": text}} for key, text in dict(params).items()]
    return row


def test_ga4_counts_each_order_once_whatever_its_id(project):
    def visit(who, *orders):
        bought = [
            google(who, 60 + n, "purchase", item, UNSET, line={"price": 10}, ecommerce={"transaction_id": order})
            for n, (item, order) in enumerate(orders)
        ]
        return [google(who, 0, "view_item_list", "ab", start=1), *bought]

    visits = {
        "empty": [("a", "")],
        "empty too": [("a", "")],
        "first shop": [("a", "1001")],
        "second shop": [("a", "1001")],
        "reloads": [("a", None), ("a", None)],
        "buys again": [("a", "1"), ("a", "2")],
        "buys another": [("a", UNSET), ("b", UNSET)],
    }
    exported(project, "ga4", [row for who, orders in visits.items() for row in visit(who, *orders)])
    assert by_visitor(project, "revenue") == {who: [20 if who.startswith("buys") else 10] for who in visits}


@pytest.mark.parametrize("preset", ["ga4", "segment"])
def test_the_refund_of_a_whole_order_lowers_what_its_visitor_spent(project, preset):
    rows = {
        "ga4": [
            google("v", 0, "view_item_list", "ab", start=1),
            google("v", 9, "purchase", "ab", line={"price": 10}, ecommerce={"transaction_id": "t"}),
            google("v", 20, "refund", "ab", line={"item_refund": 1}, ecommerce={"refund_value": 2}),
            google("v", 30, "refund", "", ecommerce={"transaction_id": "t", "refund_value": 18}),
            google("v", 40, "refund", "", ecommerce={"transaction_id": "of no amount"}),
        ],
        "segment": [
            segment(0, "Product List Viewed", products=[{"sku": "a"}, {"sku": "b"}]),
            segment(9, "Order Completed", order_id="t", products=[{"sku": each, "price": 10} for each in "ab"]),
            segment(20, "Order Refunded", total=2, products=[{"sku": each, "price": 1} for each in "ab"]),
            segment(30, "Order Refunded", order_id="t", total=18),
            segment(40, "Order Refunded", order_id="of no amount"),
        ],
    }
    assert list(by_visitor(exported(project, preset, rows[preset]), "revenue").values()) == [[20 - 2]]
    assert sorted(row["value"] for row in project.query("select value from all_purchases")) == [-18, -1, -1, 10, 10]


@pytest.mark.parametrize("file", ["lists.jsonl", "lists.parquet"])
def test_the_manuals_mapping_finds_a_user_property_of_ga4(project, read, file):
    [model] = re.findall(r"`(regexp_extract\(user_properties.*?)`", (ROOT / "docs/presets.md").read_text())
    facts = [{"key": key, "value": {"string_value": text}} for key, text in [("plan", "ranker"), ("ranker", "B")]]
    project.write(file, [google("v", 0, "view_item_list", "a", start=1, user_properties=facts)])
    columns = f'model = """{model}"""\ngrade = "position"'
    project.settings(f'[impressions]\npath = "{file}"\npreset = "ga4"\n[impressions.columns]\n{columns}')
    assert read("impressions", "model") == [("B",)]


def test_ga4_credits_the_list_that_a_click_names_and_joins_pages_without_positions(project):
    def searched(seconds, items, address):
        return google(
            "pages", seconds, "view_item_list", items, params={"page_location": f"https://shop.test/{address}"}
        )

    rows = [
        google("named", 0, "view_item_list", "abc", start=1),
        google("named", 1, "view_item_list", "cba", "bestsellers", start=1),
        google("named", 5, "select_item", "a"),
        searched(0, "ab", "s?q=lamp"),
        searched(9, "cd", "s?page=2&q=lamp"),
        google("pages", 15, "select_item", "c"),
        searched(20, "xy", "s?q=rug"),
    ]
    found = by_visitor(exported(project, "ga4", rows), "shown, rr")
    assert found == {"named": [(3, 1), (3, 0)], "pages": [(4, approx(1 / 3)), (2, 0)]}


def test_ga4_orders_that_name_a_variant_are_refused_with_a_mapping_that_works(project, no_catalog):
    def visit(n):
        bought = ITEMS[n % 5] + "-red-m" * (n % 5 < 3)
        order = google(f"v{n}", 60 * n + 9, "purchase", [bought], UNSET, line={"price": 10})
        return [google(f"v{n}", 60 * n, "view_item_list", ITEMS[:5], start=1), *[order] * (n % 2)]

    with pytest.raises(InputError, match="name a variant") as refused:
        exported(project, "ga4", [row for n in range(100) for row in visit(n)]).build()
    [mapping] = re.findall("item_id = .*", str(refused.value))
    project.settings(f"{project.config.read_text()}[events.columns]\n{mapping}").stage()
    assert project.query("select avg(purchases) as rate from recommendation_metrics")[0]["rate"] == 0.5


def test_ga4_counts_what_it_cannot_score(project):
    rows = [ga4(0, "page_view", []), ga4(1, "click", [])]
    for n, who in enumerate([*"abcde", None, None]):
        rows += [google(who, 60 * n, "view_item_list", ITEMS[:5], start=1)]
        rows += [google(who, 60 * n + 5, "select_item", [ITEMS[n % 5]])]
    scores = by_visitor(exported(project, "ga4", rows), "ndcg")
    assert mean(score for each in scores.values() for score in each) == approx(USUAL)
    assert sum(project.quality("impressions").values()) == 7 * 5
    assert project.quality("events") == {"used": 5, "unattributed": 2 + 2}
    assert uncredited(project)["other type: click (no item)"] == 1


def test_segments_pages_are_one_request(project):
    def visit(n):
        for page in range(3):
            products = [{"product_id": ITEMS[at], "position": at + 1} for at in range(10 * page, 10 * page + 10)]
            yield segment(60 * n + page, "Product List Viewed", list_id="search", products=products)
        yield segment(60 * n + 5, "Product Clicked", product_id=ITEMS[n])

    exported(project, "segment", [row | {"anonymousId": f"v{n}"} for n in range(5) for row in visit(n)])
    scores = by_visitor(project, "shown, ndcg")
    assert scores == {f"v{n}": [(30, approx(ndcg(*[0] * n, 1)))] for n in range(5)}


def test_segments_names_may_be_spelled_in_any_way_and_a_server_may_send_the_order(project):
    names = {
        "lower": ("product list viewed", "product\u00a0clicked", "order completed", "product_id"),
        "snake": ("product_list_viewed", "product_clicked", "order_completed", "productId"),
        "older": ("Viewed Product Category", "Clicked Product", "Completed Order", "id"),
    }
    rows = [segment(999, "Product List Viewed")]
    for n, (who, (viewed, clicked, ordered, key)) in enumerate(names.items()):
        device, user = {"anonymousId": who}, {"userId": f"u{n}"}
        rows += [
            segment(100 * n, viewed, products=[{key: "a"}, {key: "b"}]) | device,
            segment(100 * n + 5, clicked, **{key: "b"}) | device,
            segment(100 * n + 9, None) | device | user | {"type": "identify"},
            segment(100 * n + 60, ordered, order_id="", products=[{key: "b", "price": 10}])
            | user
            | {"anonymousId": None},
        ]
    assert by_visitor(exported(project, "segment", rows), "clicks, rr, revenue") == {
        who: [(1, 0.5, 10)] for who in names
    }
    assert uncredited(project) == {"other type: identify (no item)": 3, "other type: product list viewed (no item)": 1}


def test_snowplows_versions_may_stand_side_by_side_and_an_app_has_no_cookie(project):
    def versioned(row, version):
        app = {"contexts_com_snowplowanalytics_snowplow_client_session_1_0_1": [{"user_id": "phone"}]}
        columns = {
            f"{PRODUCTS}_0_0": [],
            f"{ACTION}_{version}": row.pop(ACTION),
            f"{PRODUCTS}_{version}": row.pop(PRODUCTS),
        }
        return row | app | {"domain_userid": None} | columns

    rows = [
        versioned(snowplow(0, "list_view", {"id": "a"}, {"id": "b"}), "0_0"),
        versioned(snowplow(9, "transaction", {"id": "b", "price": "12.0", "currency": "EUR"}), "0_1"),
    ]
    assert by_visitor(exported(project, "snowplow", rows), "rr, revenue") == {"phone": [(0.5, 12)]}


def test_ubi_has_several_names_for_hits_and_pages_that_share_an_id(project):
    def of(who, *rows):
        return [row | {"client_id": who} for row in rows]

    rows = [
        *of("objects", ubi(0, "q1", query_response_object_ids=list("ab")), ubi(5, "q1", "click_through", "b")),
        *of("older", *(ubi(0, "q2", "impression", item, {"index": n}) for n, item in [(2, "b"), (1, "a")])),
        *of("older", ubi(0, "q2", user_query="lamp"), ubi(5, "q2", "click", "b")),
        *of("pages", *(ubi(n, "q3", query_response_hit_ids=list(hits)) for n, hits in enumerate(["ab", "", "cd"]))),
        *of("pages", ubi(9, "q3", "click", "d")),
        *of("skips", ubi(0, "q4", query_response_hit_ids=["a"]), ubi(9, "q4", "click", "e")),
        *of("skips", ubi(5, "q4", query_response_hit_ids=["e"]) | {"query": '{"from":4,"size":1}'}),
    ]
    for n, (query, hits, clicked) in enumerate([("rug", "ab", "b"), ("red rug", "cba", "a"), ("rug", "ab", "a")]):
        asked = ubi(10 * n, "q5", query_response_hit_ids=list(hits), user_query=query)
        rows += of(
            "retypes", asked, ubi(10 * n + 1, "q5", "impression", hits[0], 1), ubi(10 * n + 5, "q5", "click", clicked)
        )
    assert by_visitor(exported(project, "ubi", rows), "shown, rr") == {
        "objects": [(2, 1 / 2)],
        "older": [(2, 1 / 2)],
        "pages": [(4, 1 / 4)],
        "skips": [(2, 1 / 5)],
        "retypes": [(2, 1 / 2), (3, 1 / 3), (2, 1)],
    }


def test_algolias_click_may_name_a_later_page_and_a_price_may_be_text(project):
    pages = [algolia(n, queryID=f"q{n}", hits=list(hits), page=n, hitsPerPage=2) for n, hits in enumerate(["ab", "cd"])]
    carted = {"eventType": "conversion", "eventSubtype": "addToCart", "objectData": [{"price": "8$"}]}
    events = [algolia(9, eventType="click", queryID="q1", objectIDs=["c"]), algolia(20, objectIDs=["c"], **carted)]
    assert by_visitor(exported(project, "algolia", pages, events), "shown, rr, carts") == {"v": [(4, 1 / 3, 1)]}

    untimed = [{key: value for key, value in row.items() if key != "timestamp"} for row in events]
    with pytest.raises(InputError, match=r"no column 'timestamp'.*\nLog the time of every row"):
        exported(project, "algolia", pages, untimed).stage()
