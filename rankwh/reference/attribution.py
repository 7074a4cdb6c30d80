"""Which request each row belongs to, which impression each event credits, and what became of every row."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from rankwh.reference.rules import Rules, read_event, read_impression
from rankwh.results.rows import Row

HOUR = timedelta(hours=1)


class Credit(NamedTuple):
    event_type: str
    value: float | None
    ts: datetime

    @property
    def is_refund(self) -> bool:
        return _is_refund(self.event_type, self.value)


@dataclass
class Request:
    day: date
    request_id: str
    rows: list[Row] = field(default_factory=list)  # in the order of their times
    credits: dict[str, list[Credit]] = field(default_factory=lambda: defaultdict(list))  # by item

    @property
    def ts(self) -> datetime:
        first: datetime = self.rows[0]["ts"]
        return first

    def values(self, column: str) -> set[Any]:
        return {row[column] for row in self.rows} - {None}

    @cached_property
    def model(self) -> str:
        return str(min(self.values("model"), default="default"))

    @cached_property
    def filled(self) -> list[tuple[int, str]]:
        """Each position, in order, with its item."""
        return sorted({(row["position"], row["item_id"]) for row in self.rows if row["item_id"] is not None})

    @cached_property
    def first_positions(self) -> dict[str, int]:
        return {item: position for position, item in reversed(self.filled)}

    @cached_property
    def is_rejected(self) -> bool:
        is_contested = len(dict(self.filled)) < len(self.filled)
        return is_contested or len(self.values("user_id")) > 1 or len(self.values("model")) > 1


@dataclass
class Impression:
    """An item in a request, from when it was first shown."""

    request: Request
    user_id: str | None
    item_id: str
    rows: list[Row]
    ts: datetime
    clicked_at: datetime = datetime.max


@dataclass
class Ledger:
    """The requests, and the fate of every row that was read."""

    requests: list[Request] = field(default_factory=list)
    rejected: list[Row] = field(default_factory=list)  # each with the `dt` and `input` that it is counted under
    counts: Counter[tuple[date, str, str]] = field(default_factory=Counter)  # by day, input and outcome

    def reject(self, day: date, name: str, row: Row) -> None:
        self.rejected.append(row | {"dt": day, "input": name})
        self.counts[day, name, "rejected"] += 1


def attribute(impressions: Iterable[Row], events: Iterable[Row], rules: Rules) -> Ledger:
    """Follow the source rows to the credits that each request earned."""
    ledger = Ledger()
    ledger.requests = _requests(_sound((read_impression(row, rules) for row in impressions), "impressions", ledger))
    for request in ledger.requests:
        _count_rows(request, ledger)

    signals = []
    for event in _sound((read_event(row, rules) for row in events), "events", ledger):
        if event["event_type"] in rules.signals:
            signals.append(event)
        else:
            ledger.counts[event["day"], "events", "unattributed"] += 1
    _credit(list(_distinct(signals, ledger)), rules, ledger)
    return ledger


def _sound(rows: Iterable[tuple[Row, bool]], name: str, ledger: Ledger) -> Iterator[Row]:
    for row, is_rejected in rows:
        if is_rejected:
            ledger.reject(row["day"], name, row)
        else:
            yield row


def _requests(rows: Iterable[Row]) -> list[Request]:
    requests: dict[tuple[str, date], Request] = {}
    last_row_of_day: dict[tuple[str, date], datetime] = {}
    one_day = timedelta(days=1)
    for row in sorted(rows, key=lambda row: row["ts"]):
        request_id, ts, day = row["request_id"], row["ts"], row["day"]
        last_row_of_day[request_id, day] = ts
        if ts - last_row_of_day.get((request_id, day - one_day), datetime.min) <= HOUR:
            day -= one_day
        if (request_id, day) not in requests:
            requests[request_id, day] = Request(day, request_id)
        requests[request_id, day].rows.append(row)
    return list(requests.values())


def _count_rows(request: Request, ledger: Ledger) -> None:
    if request.is_rejected:
        for row in request.rows:
            ledger.reject(request.day, "impressions", row)
    else:
        used = len(request.filled) + any(row["item_id"] is None for row in request.rows)
        ledger.counts[request.day, "impressions", "used"] += used
        ledger.counts[request.day, "impressions", "repeated"] += len(request.rows) - used


def _distinct(events: Iterable[Row], ledger: Ledger) -> Iterator[tuple[Row, int]]:
    """The earliest copy of each event, with the number of other copies on its day.

    Copies from later days go straight into the ledger, as repeats on their own days.
    """
    fields = ("ts", "request_id", "user_id", "item_id", "event_type", "value")
    alike: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for event in events:
        if event["event_id"] is None:
            alike[tuple(event[name] for name in fields)].append(event)
        else:
            refunded = round(event["value"], 12) if _is_refund(event["event_type"], event["value"]) else None
            alike[event["event_id"], event["item_id"], event["event_type"], refunded].append(event)
    for copies in alike.values():
        first = min(copies, key=lambda event: [(event[name] is None, event[name]) for name in fields])
        late = [(copy["day"], "events", "repeated") for copy in copies if copy["day"] > first["day"]]
        ledger.counts.update(late)
        yield first, len(copies) - len(late) - 1


def _credit(events: Sequence[tuple[Row, int]], rules: Rules, ledger: Ledger) -> None:
    window = timedelta(seconds=round(rules.settings.attribution_hours * 3600))
    by_request: dict[tuple[str, str], list[Impression]] = defaultdict(list)
    by_user: dict[tuple[str | None, str], _Timeline] = defaultdict(_Timeline)
    touched = {event["item_id"] for event, _ in events}
    impressions = (each for each in _impressions(ledger.requests, rules) if rules.outcomes or each.item_id in touched)
    for shown in sorted(impressions, key=lambda each: (each.ts, each.request.request_id)):
        _credit_own_outcomes(shown, rules)
        by_request[shown.request.request_id, shown.item_id].append(shown)
        if shown.user_id is not None:
            by_user[shown.user_id, shown.item_id].shown.append(shown)

    # Clicks go first, since they decide where the signals that follow a click go.
    for event, repeats in sorted(events, key=lambda each: each[0]["event_type"] != "click"):
        name, ts = event["event_type"], event["ts"]
        if event["request_id"] is None:
            timeline = by_user[event["user_id"], event["item_id"]]
            match = (rules.signals[name].follows_click and timeline.clicked(ts, window)) or timeline.latest(ts, window)
        else:
            match = _nearest(by_request[event["request_id"], event["item_id"]], ts, window)
        outcome = "unattributed"
        if match and name == "click":
            match.clicked_at = min(match.clicked_at, ts)
        if match and not match.request.is_rejected and (event["request_id"] is None or ts - match.request.ts <= window):
            match.request.credits[match.item_id].append(Credit(name, event["value"], ts))
            outcome = "used"
        day = match.request.day if match else event["day"]
        ledger.counts[day, "events", outcome] += 1
        ledger.counts[day, "events", "repeated"] += repeats


def _impressions(requests: list[Request], rules: Rules) -> Iterator[Impression]:
    for request in requests:
        rows: dict[tuple[str | None, str], list[Row]] = defaultdict(list)
        users = request.values("user_id")
        only_user = users.pop() if len(users) == 1 else None
        for row in request.rows:
            if row["item_id"] is not None:
                rows[only_user or (row["user_id"] if rules.tells_users_apart else None), row["item_id"]].append(row)
        for (user_id, item_id), same in rows.items():
            yield Impression(request, user_id, item_id, same, same[0]["ts"])


def _credit_own_outcomes(shown: Impression, rules: Rules) -> None:
    """Credit the outcomes in an impression's own rows. Several rows repeat one outcome, so the greatest counts."""
    outcomes = {
        name: max(values)
        for name in rules.outcomes
        if (values := [row[name] for row in shown.rows if row[name] is not None])
    }
    if outcomes.get("click"):
        shown.clicked_at = shown.ts
    for name, value in outcomes.items():
        kind = rules.signals[name].kind if name in rules.signals else None
        # Logs fill in 0 where nothing happened; it is an amount only after a click, or a purchase.
        makes_zero_count = "click" if kind in ("sum", "max") else "purchase" if name == "revenue" else ""
        if (value or outcomes.get(makes_zero_count)) and not _is_refund(name, outcomes.get("revenue")):
            shown.request.credits[shown.item_id].append(Credit(name, None if kind == "any" else float(value), shown.ts))


def _is_refund(event_type: str, value: float | None) -> bool:
    return event_type == "purchase" and value is not None and value < 0


def _nearest(candidates: list[Impression], ts: datetime, window: timedelta) -> Impression | None:
    return min(
        (shown for shown in candidates if -HOUR <= ts - shown.ts <= window),
        key=lambda shown: (abs(ts - shown.ts), shown.ts, shown.user_id is None, shown.user_id),
        default=None,
    )


class _Timeline:
    """One user's impressions of one item, in order. Each question is a binary search."""

    def __init__(self) -> None:
        self.shown: list[Impression] = []

    def latest(self, ts: datetime, window: timedelta) -> Impression | None:
        return self._within(bisect_right(self.shown, ts, key=lambda shown: shown.ts) - 1, ts, window)

    def clicked(self, ts: datetime, window: timedelta) -> Impression | None:
        """The latest impression that had been clicked by `ts`. Call this only after every click has been credited."""
        return self._within(self._clicks[bisect_right(self._clicks, ts, key=lambda click: click[0]) - 1][1], ts, window)

    @cached_property
    def _clicks(self) -> list[tuple[datetime, int]]:
        """Pairs of a time and the index of the latest impression that had been clicked by then, in order of time."""
        steps = [(datetime.min, -1)]
        for since, index in sorted((max(shown.ts, shown.clicked_at), index) for index, shown in enumerate(self.shown)):
            steps.append((since, max(index, steps[-1][1])))
        return steps

    def _within(self, index: int, ts: datetime, window: timedelta) -> Impression | None:
        return self.shown[index] if index >= 0 and ts - self.shown[index].ts <= window else None
