"""Tangled logs with the worked case among them, under the same settings for dbt and for the runner."""

from itertools import cycle
from random import Random

from support.manual import as_toml
from support.tangled import (
    EVERY_MEASURE,
    FIRST_DAY,
    LAST_DAY,
    OWN,
    own_settings,
    tangled,
    with_devices,
    with_own_signals,
    with_the_shop,
)
from support.warehouses import TYPES

MISSING = ("", None, "NULL", "", "\\N")
SESSIONS = ["session_success_rate", "reformulation_rate", "requests_per_session"]
VARIABLES = OWN | {
    "timezone": "Asia/Kolkata",
    "dimensions": ["category"],
    "max_rejected": 1,
    "measures": [*EVERY_MEASURE, *SESSIONS],
    "surfaces": {"search": {}, "similar": {"k": 2}},
    "currencies": {"JPY": 0.0067, "USD": 1},
}


def tangled_shop(requests):
    """The rows of each input."""
    rows = with_own_signals(*tangled(40, requests=requests, with_outcomes=True, with_event_ids=True))
    impressions, events = with_the_shop(*with_devices(*rows, 40))
    late = {"request_id": "late", "item_id": "a", "position": 1, "ts": "2023-07-15 23:59:59.9996"}
    nan = {"request_id": "bounce", "item_id": "hat", "event_type": "watch", "value": "NaN", "ts": "2023-07-15 11:01:00"}
    # dbt also accounts for the events of days without impressions, which the runner skips.
    logs = {
        name: [row for row in rows if FIRST_DAY <= str(row["ts"])[:10] <= LAST_DAY]
        for name, rows in {"impressions": [*impressions, late], "events": [*events, nan]}.items()
    }
    for row in logs["impressions"]:
        draw = Random(str(row.get("request_id")))
        row |= {"surface": draw.choice(["search", "search", "similar", "feed"]), "query": draw.choice(["a", "b", None])}
    for row in logs["events"]:
        row["currency"] = "jpy" if row.get("item_id") == "b" else "USD"
    logs["items"] = [
        {"item_id": "a", "published_at": "2023-07-01 00:00:00", "length": 9, "title": "The a"},
        {"item_id": "z", "published_at": None},
    ]
    return logs


def build_with_the_runner(project, logs):
    line, sections = own_settings()
    settings = "".join(f"{name} = {as_toml(value)}\n" for name, value in VARIABLES.items() if name not in OWN)
    project.write("items.csv", logs["items"])
    project.logs(logs["impressions"], logs["events"], line + settings, items='path = "items.csv"', **sections)
    project.build(FIRST_DAY, LAST_DAY)
    return project


def load(warehouse, logs, missing=(None,)):
    """The events' times are instants. The others have no zone, so they are in the configured one.

    With `missing`, missing text is written in each of those ways in turn.
    """
    local = TYPES | (dict.fromkeys(["ts", "published_at"], "timestamp_ntz") if warehouse.dialect == "spark" else {})
    for name, rows in logs.items():
        texts, ways = (
            sorted({column for row in rows for column in row} - TYPES.keys() - OWN["signals"].keys()),
            cycle(missing),
        )
        rows = [row | {column: next(ways) for column in texts if row.get(column) is None} for row in rows]
        if name == "events":
            rows = [row | {"ts": f"{row['ts']}+05:30"} for row in rows]
        warehouse.load(f"raw_{name}", rows, TYPES | {"ts": "instant"} if name == "events" else local)
