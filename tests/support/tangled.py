"""Seeded logs in which every rule is in play at once: few users and items, and much around midnight."""

import csv
import random
from datetime import timedelta

from support.places import FIXTURES
from support.project import at

FIRST_DAY, LAST_DAY = "2023-07-14", "2023-07-17"
ITEMS = ["007", "7", "a", "B", "b", "é", "c'd", "e", "f", "g"]
USERS = ["u1", "u2", "u3", "U3", "u4", None, "Guest"]
HOURS = [0.0, 0.2, 0.9, 1.0, 7, 12, 12, 22.9, 23.2, 23.8, 23.99]
EVERY_MEASURE = [
    *("ndcg", "ndcg(gain=exp)@3", "dcg@5", "ap(norm=min,rel=2)@3", "ap(norm=k)@4", "ap(norm=hits)@4"),
    *("weighted_ap(norm=none)", "weighted_ap(rel=2)@3", "decayed_ap(half_life=0.01)", "decayed_ap(norm=none,rel=2)@5"),
    *("precision", "recall@2", "rr(rel=3)", "hit@1", "rprec", "bpref(rel=2)", "judged@4"),
    *("err(max_grade=2)@5", "rbp(p=0.5)", "infap", "auc"),
    *("ctr", "bounce_rate", "conversion_rate", "engaged_rate", "revenue", "cart_rate", "zero_result_rate"),
]
DELAYS = [-4000, -5, 0, 0, 5, 60, 60, 3600, 40_000, 86_399, 86_400, 86_401]


def tangled(seed, requests=120, with_outcomes=False, with_event_ids=False, with_request_ids=False):
    """Impressions and events, as rows. Some requests are rejected, so set max_rejected = 1."""
    chance = random.Random(seed)
    impressions, events = [], []
    for number in range(requests):
        rows = _request(chance, f"r{chance.randrange(number + 1) if chance.random() < 0.05 else number}")
        for row in rows if with_outcomes else []:
            row |= {
                "click": chance.random() < 0.2,
                "dwell": chance.choice([None, None, 0.0, 3.0, 40.5]),
                "purchase": (bought := chance.random() < 0.05),
                "revenue": 12.25 if bought else 0.0,
            }
        impressions += rows
        for _ in range(chance.randrange(7)):
            row = chance.choice(rows)
            named = {"request_id": row["request_id"]} if with_request_ids else {}
            events += [each | named for each in _events(chance, row, f"e{len(events)}" if with_event_ids else None)]
    # A day is refused if more than a few of its purchases lack a value.
    for each in [each for each in events if each["event_type"] == "purchase" and each["value"] is None][4:]:
        each["value"] = 45.0
    chance.shuffle(impressions)
    chance.shuffle(events)
    return impressions, events


def _request(chance, request_id):
    ts = at(24 * chance.randrange(-1, 3) + chance.choice(HOURS))
    common = {
        "request_id": request_id,
        "user_id": chance.choice(USERS),
        "model": chance.choice(["v1", "v2"]),
        "category": chance.choice(["toys", "书", None]),
    }
    rows, position = [], 0
    for _ in range(chance.randint(1, 8)):
        position += chance.choice([1, 1, 1, 1, 2, 62])
        ts += timedelta(minutes=chance.choice([0, 0, 0, 0, 0, 20]))
        rows.append(common | {"item_id": chance.choice(ITEMS), "position": position, "ts": ts})
    changes = [{}, {}, {}, {"category": "other"}, {"user_id": None}, {"model": None}, {"item_id": "x"}]
    changes += [{"user_id": "u1"}, {"model": "v1"}]
    if chance.random() < 0.35:
        rows.append(chance.choice(rows) | chance.choice(changes))
    return rows


def _events(chance, row, event_id):
    kind = chance.choice(["click", "click", "Click", "dwell", "watch", "watch", "favorite", "cart", "purchase", "view"])
    values = {"dwell": [0.0, 4.9, 5.0, 30.0, 30.1], "watch": [0.1, 2.5, 10.1, 19.9], "purchase": [9.99, 120.0, None]}
    event = {
        "ts": row["ts"] + timedelta(seconds=chance.choice(DELAYS)),
        "request_id": row["request_id"] if row["user_id"] is None or chance.random() < 0.5 else None,
        "user_id": row["user_id"],
        "item_id": row["item_id"] if chance.random() < 0.9 else chance.choice(ITEMS),
        "event_type": kind,
        "value": chance.choice(values.get(kind, [None])),
    }
    if event_id:
        event["event_id"] = event_id if chance.random() < 0.7 else None
    resent = event | {"ts": event["ts"] + timedelta(hours=chance.choice([0, 2]))} if event.get("event_id") else event
    return [event, resent] if chance.random() < 0.15 else [event]


def with_devices(impressions, events, seed=0):
    """The same logs with devices, some of them shared, and with names of lists. Many rows have only one id."""
    chance = random.Random(seed)

    def ids(user):
        device = chance.choice([f"of {user}", f"of {user}", "d1", "d2", "d3", "undefined", None])
        return {"device_id": device, "user_id": user if chance.random() < 0.4 or not device else None}

    def listed():
        return {"list_name": chance.choice(["search", "Similar", None])}

    lists = {row["request_id"]: ids(row["user_id"]) | listed() for row in impressions}
    slips = [{}] * 30 + [{"device_id": None}, {"device_id": "d1"}, {"user_id": None}, {"user_id": "u1"}, listed()]
    impressions = [row | lists[row["request_id"]] | chance.choice(slips) for row in impressions]
    fields = {tuple(event.values()): ids(event["user_id"]) | listed() for event in events}
    events = [event | fields[tuple(event.values())] for event in events]
    sign_ins = [
        {"ts": row["ts"] + timedelta(seconds=chance.choice(DELAYS)), "event_type": "sign_in"}
        | {"user_id": chance.choice(USERS), "device_id": row["device_id"]}
        for row in chance.sample(impressions, len(lists) // 10)
    ]
    return impressions, events + sign_ins


# The same settings for the runner, as TOML sections, and for dbt, as vars.
OWN = {
    "attributes": ["length", "brand"],
    "signals": {"share": "any", "replay": "count", "tip": "sum", "rating": "max"},
    "grades": {
        "formula": "case when share and brand <> 'z' then 3 when seconds >= 0.5 * length then 2.5 "
        "when rating < 0 then -1 else default_grade + least(replay, 1) end"
    },
    "metrics": {
        "share_rate": {"numerator": "share > 0"},
        "tips_per_click": {"numerator": "tip", "denominator": "clicks", "better": "lower"},
        "toys_ndcg": {"numerator": "case when category = 'toys' then ndcg end"},
    },
}


def own_settings():
    """The top-level line, and the sections."""
    sections = {name: OWN[name] for name in ("signals", "grades")}
    sections |= {f"metrics.{name}": metric for name, metric in OWN["metrics"].items()}
    bodies = {name: "\n".join(f'{key} = "{text}"' for key, text in keys.items()) for name, keys in sections.items()}
    return f"attributes = {OWN['attributes']}\n", bodies


def with_own_signals(impressions, events, seed=0):
    """The same logs with the signals and attributes of OWN, refunds, orders of two lines, and empty results."""
    chance = random.Random(seed)
    facts = {"length": [None, 4.0, 50.0], "brand": [None, "y", "Z", "z"], "replay": [0, 0, 0, 0, 2], "query": ["q"]}
    impressions = [row | {name: chance.choice(values) for name, values in facts.items()} for row in impressions]
    impressions += [{"request_id": f"nothing-{n}", "ts": at(24 * n), "user_id": "u1"} for n in range(2)]
    kinds = {"share": [None], "replay": [None, 7.0], "tip": [0.1, 2.0], "rating": [-1.0, 4.0], "purchase": [-9.99, 5.0]}
    more = [
        each | {"event_type": kind, "value": chance.choice(kinds[kind]), "item_id": item}
        for each in chance.sample(events, len(events) // 3)
        for kind, item in [(chance.choice(list(kinds)), chance.choice([each["item_id"], chance.choice(ITEMS)]))]
    ]
    return impressions, events + more


def with_the_shop(impressions, events):
    """The same logs, and the worked case of fixtures/shop among them under ids of its own."""
    shop = {}
    for name in ("impressions", "events"):
        rows = csv.DictReader((FIXTURES / "shop" / f"{name}.csv").read_text().splitlines())
        shop[name] = [{column: text or None for column, text in row.items()} for row in rows]
        for row in shop[name]:
            row["user_id"] = f"shop-{row['user_id']}"
    return impressions + shop["impressions"], events + shop["events"]
