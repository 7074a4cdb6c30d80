"""Small made-up logs in the layouts of standard trackers, each with the figures that it must give."""

from dataclasses import dataclass
from math import log2

from support.project import DAY, at

START = 1_689_411_600  # 09:00 UTC on DAY
ACTION = "unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1"
PRODUCTS = "contexts_com_snowplowanalytics_snowplow_ecommerce_product_1"


def ndcg(*grades):
    def dcg(order):
        return sum(grade / log2(position + 1) for position, grade in enumerate(order, 1))

    return dcg(grades) / dcg(sorted(grades, reverse=True))


@dataclass
class Tracked:
    files: dict  # the impressions are in the first, and the events in the last
    figures: list  # NDCG and revenue of each request, in the order of NDCG

    def write(self, project, suffix=".jsonl"):
        return [project.write(n if "." in n else n + suffix, rows).name for n, rows in self.files.items()]


def ga4(seconds, name, items, **more):
    session = [{"key": "ga_session_id", "value": {"int_value": "71"}}]
    row = {"event_timestamp": str((START + seconds) * 10**6), "event_name": name, "user_pseudo_id": "5.6"}
    return row | {"event_params": session, "items": items, **more}


def ga4_page(seconds, items, start=1):
    listed = [{"item_id": i, "item_list_id": "found", "item_list_index": str(n)} for n, i in enumerate(items, start)]
    return ga4(seconds, "view_item_list", listed)


def segment(seconds, name, **properties):
    row = {"messageId": f"m{seconds}", "anonymousId": "v", "event": name, "timestamp": f"{at(9, seconds)}Z"}
    return row | {"properties": properties}


def snowplow(seconds, action, *products):
    row = {"event_id": f"e{seconds}", "domain_userid": "v", "derived_tstamp": str(at(9, seconds))}
    return row | {ACTION: {"type": action}, PRODUCTS: list(products)}


def metarank(seconds, kind, **more):
    return {"event": kind, "id": f"e{seconds}", "timestamp": str((START + seconds) * 1000), "user": "v", **more}


def algolia(seconds, **more):
    return {"userToken": "v", "timestamp": (START + seconds) * 1000, **more}


def ubi(seconds, query, action=None, item=None, ordinal=None, **more):
    row = {"query_id": query, "client_id": "v", "timestamp": f"{at(9, seconds)}Z", **more}
    attributes = {"object": {"object_id": item}, "position": {"ordinal": ordinal}}
    return row | ({"action_name": action, "event_attributes": attributes} if action else {})


ORDER = [{"item_id": "c", "item_revenue": 30.0}, {"item_id": "a", "price": 5.0, "quantity": 2}]
LINES = [{"product_id": "a", "price": 4, "quantity": 2}, {"product_id": "a", "price": 4, "quantity": 2}]
TRACKERS = {
    # A list in two pages, an order that is sent twice, and then another list under the same name.
    "ga4": Tracked(
        {
            "stream": [
                ga4(0, "page_view", []),
                ga4_page(1, "ab"),
                ga4_page(5, "cd", start=3),
                ga4(10, "select_item", [{"item_id": "c"}]),
                ga4(90, "purchase", ORDER, ecommerce={"transaction_id": "t"}),
                ga4(95, "purchase", ORDER, ecommerce={"transaction_id": "t"}),
                ga4_page(200, "xy"),
                ga4(210, "select_item", [{"item_id": "y"}]),
                ga4(220, "refund", [{"item_id": "x"}]),
                *[ga4(230, "refund", [{"item_id": "a", "item_refund": 2.5}] * 2)] * 2,
            ]
        },
        [(ndcg(0, 1), 0), (ndcg(3, 0, 3, 0), 30 + 2 * 5 - 5)],
    ),
    "segment": Tracked(
        {
            "stream": [
                segment(0, "Product List Viewed", products=[{"product_id": "a"}, {"product_id": "b"}]),
                segment(9, "Product Clicked", product_id="b"),
                segment(20, "Signed In"),
                segment(60, "Order Completed", order_id="o", products=LINES) | {"userId": "member"},
            ]
        },
        [(ndcg(3, 1), 16)],
    ),
    "snowplow": Tracked(
        {
            "stream": [
                snowplow(0, "list_view", {"id": "b", "position": 2}, {"id": "a", "position": 1}),
                snowplow(9, "list_click", {"id": "a"}),
                snowplow(60, "transaction", {"id": "b", "price": 7, "quantity": 3}),
            ]
        },
        [(ndcg(1, 3), 21)],
    ),
    "metarank": Tracked(
        {
            "stream": [
                metarank(0, "item", item="a"),
                metarank(1, "ranking", items=[{"id": item, "relevancy": 1.0} for item in "abc"]),
                metarank(5, "interaction", ranking="e1", type="click", item="b"),
                metarank(6, "interaction", ranking="e1", type="impression", item="a"),
                metarank(7, "interaction", type="like", item="c"),
            ]
        },
        [(ndcg(0, 1, 2), 0)],
    ),
    "algolia": Tracked(
        {
            "searches": [algolia(0, queryID="q", hits=list("abc")), algolia(2, queryID="next", hits=["d"], offset=3)],
            "insights": [
                algolia(5, eventType="click", queryID="q", objectIDs=["b"]),
                algolia(6, eventType="click", filters=["brand:x"]),
                algolia(50, eventType="conversion", queryID="q", objectIDs=["b", "c"], value=10),
                algolia(
                    60,
                    eventType="conversion",
                    eventSubtype="purchase",
                    objectIDs=["d"],
                    objectData=[{"queryID": "next", "price": 3, "quantity": 2}],
                ),
            ],
        },
        [(ndcg(0, 3, 3, 3), 10 + 6)],
    ),
    "ubi": Tracked(
        {
            "stream": [
                {"index": {"_index": "ubi_queries"}},
                ubi(0, "q1", query_response_hit_ids=list("ab"), user_query="lamp"),
                ubi(2, "q1", query_response_hit_ids=["c"], user_query="lamp"),
                ubi(5, "q1", "click", "c", 3),
                ubi(10, "q2", "impression", "x", 1),
                ubi(10, "q2", "impression", "y", 2),
                ubi(15, "q2", "add_to_cart", "y", 2),
            ]
        },
        [(ndcg(0, 0, 1), 0), (ndcg(0, 2), 0)],
    ),
    "mind": Tracked(
        {
            "behaviors.tsv": "1\tU1\t7/15/2023 9:05:58 AM\tN7 N8\tN1-0 N2-1 N3-0\n"
            "2\tU2\t7/15/2023 1:10:00 PM\t\tN4-1 N5-0\n"
            "3\tU3\t7/15/2023 12:10:00 AM\tN9\tN1-0 N4-0 N5-1\n"
        },
        [(ndcg(0, 0, 1), 0), (ndcg(0, 1, 0), 0), (1, 0)],
    ),
}


def figures(project):
    project.build(DAY)
    return scores(project)


def scores(project):
    rows = project.query("select ndcg, coalesce(revenue, 0) as revenue from recommendation_metrics order by ndcg")
    return [(round(row["ndcg"], 9), row["revenue"]) for row in rows]


def expected(name):
    return [(round(value, 9), revenue) for value, revenue in TRACKERS[name].figures]
