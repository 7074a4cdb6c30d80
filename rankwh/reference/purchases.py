"""The rows of all_purchases: what was bought or refunded, and by whom."""

from collections import defaultdict
from collections.abc import Iterator

from rankwh.reference.attribution import Ledger, impressions_of, only, own_outcomes
from rankwh.reference.people import HOUR, IDS
from rankwh.reference.rules import Rules
from rankwh.results.rows import Row


def all_purchases(ledger: Ledger, rules: Rules) -> Iterator[Row]:
    """Each row also has the request that it names."""
    by_id, window = defaultdict(list), rules.window
    for request in ledger.requests:
        by_id[request.request_id].append(request)

    def published(row: Row) -> Row:
        kept = {name: row[name] for name in ("request_id", "ts", "item_id", "value")}
        return {"dt": row["day"], **kept, **ledger.links.completed(row)}

    for event in ledger.events:
        if event["event_type"] == "purchase":
            named = [each for each in by_id[event["request_id"]] if -HOUR <= event["ts"] - each.ts <= window]
            user, device = (only(set().union(*(each.values(name) for each in named))) for name in IDS)
            is_theirs = not (user and event["user_id"]) or user == event["user_id"]
            ids = {
                "user_id": event["user_id"] or user,
                "device_id": event["device_id"] or (device if is_theirs else None),
            }
            yield published(event | ids)
    for shown in impressions_of(ledger.requests, rules) if rules.outcomes else []:
        request, outcomes = shown.request, own_outcomes(shown, rules)
        if not request.is_rejected and (outcomes.get("purchase") or outcomes.get("revenue")):
            ids = {name: min(request.values(name), default=None) for name in IDS}
            facts = {"day": request.day, "ts": shown.ts, "item_id": shown.item_id, "value": outcomes.get("revenue")}
            yield published({"request_id": request.request_id, **facts, **ids})
