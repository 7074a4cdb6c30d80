"""Which request each row belongs to, and which impression each event credits: one at a time, by the rules."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Any

from rankwh.results import Row
from rankwh.settings import FLAGS, OUTCOMES, Settings

HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Signal:
    type: str
    value: float | None
    ts: datetime


@dataclass
class Request:
    day: date
    request_id: str
    rows: list[Row] = field(default_factory=list)
    signals: dict[str, list[Signal]] = field(default_factory=lambda: defaultdict(list))  # by item
    ts: datetime = datetime.max

    def values(self, column: str) -> set[Any]:
        return {row[column] for row in self.rows} - {None}


@dataclass
class Impression:
    """An item in a request, at its first showing."""

    request: Request
    user_id: str | None
    item_id: str
    rows: list[Row]
    ts: datetime
    clicked_at: datetime = datetime.max


def attribute(impressions: Iterable[Row], events: Iterable[Row], settings: Settings) -> list[Request]:
    """The requests in the rows, each with the signals that it earned."""
    requests = _requests(impressions, settings)
    by_request: dict[tuple[str, str], list[Impression]] = defaultdict(list)
    by_user: dict[tuple[str | None, str], list[Impression]] = defaultdict(list)
    for shown in sorted(_impressions(requests), key=lambda each: (each.ts, each.request.request_id.encode())):
        _credit_own_outcomes(shown)
        by_request[shown.request.request_id, shown.item_id].append(shown)
        by_user[shown.user_id, shown.item_id].append(shown)

    window = timedelta(seconds=round(settings.attribution_hours * 3600))
    # Clicks go first, since they decide where the stronger signals go.
    for event in sorted(_distinct(events), key=lambda event: event["event_type"] != "click"):
        if event["request_id"] is None:
            credited = _by_user(event, by_user[event["user_id"], event["item_id"]], window)
        else:
            credited = _by_request(event, by_request[event["request_id"], event["item_id"]], window)
        if credited and event["event_type"] == "click":
            credited.clicked_at = min(credited.clicked_at, event["ts"])
        if credited and (event["request_id"] is None or event["ts"] - credited.request.ts <= window):
            credited.request.signals[credited.item_id].append(Signal(event["event_type"], event["value"], event["ts"]))
    return requests


def _requests(rows: Iterable[Row], settings: Settings) -> list[Request]:
    requests: dict[tuple[str, date], Request] = {}
    last_row_of_day: dict[tuple[str, date], datetime] = {}
    for row in sorted(rows, key=lambda row: row["ts"]):
        request_id, ts = row["request_id"], row["ts"]
        day = ts.replace(tzinfo=UTC).astimezone(settings.zone).date()
        last_row_of_day[request_id, day] = ts
        eve = day - timedelta(days=1)
        if ts - last_row_of_day.get((request_id, eve), datetime.min) <= HOUR:
            day = eve
        request = requests.get((request_id, day)) or requests.setdefault((request_id, day), Request(day, request_id))
        request.rows.append(row)
        request.ts = min(request.ts, ts)
    return list(requests.values())


def _impressions(requests: list[Request]) -> Iterable[Impression]:
    for request in requests:
        rows: dict[tuple[str | None, str], list[Row]] = defaultdict(list)
        users = request.values("user_id")
        only_user = users.pop() if len(users) == 1 else None
        for row in request.rows:
            if row["item_id"] is not None:
                rows[row["user_id"] or only_user, row["item_id"]].append(row)
        for (user_id, item_id), same in rows.items():
            yield Impression(request, user_id, item_id, same, same[0]["ts"])


def _credit_own_outcomes(shown: Impression) -> None:
    """The rows of one item tell of the same outcome, so the greatest value stands for them all."""
    outcomes = {
        name: max(values)
        for name in sorted(shown.rows[0].keys() & OUTCOMES)
        if (values := [row[name] for row in shown.rows if row[name] is not None])
    }
    if outcomes.get("click"):
        shown.clicked_at = shown.ts
    for name, value in outcomes.items():
        if value or (name in ("dwell", "watch") and outcomes.get("click")):
            shown.request.signals[shown.item_id].append(Signal(name, None if name in FLAGS else value, shown.ts))


def _distinct(events: Iterable[Row]) -> Iterable[Row]:
    fields = ("ts", "request_id", "user_id", "item_id", "event_type", "value")

    def order(event: Row) -> list[tuple[bool, Any]]:
        return [(event[name] is None, event[name]) for name in fields]

    first: dict[object, Row] = {}
    for event in sorted(events, key=order):
        first.setdefault(event["event_id"] or tuple(event[name] for name in fields), event)
    return first.values()


def _by_request(event: Row, candidates: list[Impression], window: timedelta) -> Impression | None:
    in_time = [shown for shown in candidates if -HOUR <= event["ts"] - shown.ts <= window]
    return min(
        in_time,
        key=lambda shown: (abs(event["ts"] - shown.ts), shown.ts, shown.user_id is None, shown.user_id),
        default=None,
    )


def _by_user(event: Row, in_order: list[Impression], window: timedelta) -> Impression | None:
    latest = None
    for index in reversed(range(bisect_right(in_order, event["ts"], key=lambda shown: shown.ts))):
        shown = in_order[index]
        if event["ts"] - shown.ts > window:
            break
        latest = latest or shown
        if event["event_type"] in ("click", "dwell", "watch") or shown.clicked_at <= event["ts"]:
            return shown
    return latest
