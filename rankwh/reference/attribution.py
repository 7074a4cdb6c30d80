"""Which request each row belongs to, which impression each event credits, and what became of every row."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from rankwh.reference.people import DAY, HOUR, IDS, Links, Timeline
from rankwh.reference.rules import Rules, read_event, read_impression
from rankwh.results.rows import Row


class Credit(NamedTuple):
    event_type: str
    value: float | None
    ts: datetime
    matched_by: str = "row"

    @property
    def is_refund(self) -> bool:
        return _is_refund(self.event_type, self.value)


@dataclass
class Request:
    day: date
    request_id: str
    rows: list[Row] = field(default_factory=list)  # in the order of their times
    credits: dict[str, list[Credit]] = field(default_factory=lambda: defaultdict(list))  # by item
    is_unscored: bool = False
    _values: dict[str, frozenset[Any]] = field(default_factory=dict)

    @property
    def ts(self) -> datetime:
        first: datetime = self.rows[0]["ts"]
        return first

    def values(self, column: str) -> frozenset[Any]:
        if column not in self._values:
            self._values[column] = frozenset(row[column] for row in self.rows) - {None}
        return self._values[column]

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
    def is_nameless(self) -> bool:
        return not any(map(self.values, IDS))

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

    @cached_property
    def device_id(self) -> str | None:
        return min({row["device_id"] for row in self.rows} - {None} or self.request.values("device_id"), default=None)

    @cached_property
    def list_name(self) -> str | None:
        return min({row["list_name"] for row in self.rows} - {None}, default=None)


@dataclass
class Ledger:
    """The requests, and the fate of every row that was read."""

    requests: list[Request] = field(default_factory=list)
    rejected: list[Row] = field(default_factory=list)  # each with the `dt` and `input` that it is counted under
    counts: Counter[tuple[date, str, str]] = field(default_factory=Counter)  # by day, input and outcome
    links: Links = field(default_factory=lambda: Links([]))
    events: list[Row] = field(default_factory=list)  # the distinct signals

    def reject(self, day: date, name: str, row: Row) -> None:
        self.rejected.append(row | {"dt": day, "input": name})
        self.counts[day, name, "rejected"] += 1


def attribute(
    impressions: Iterable[Row], events: Iterable[Row], rules: Rules, nameless_days: Collection[date] | None = None
) -> Ledger:
    """Follow the source rows to the credits that each request earned.

    Rows that are only a part of their days cannot tell the `nameless_days`, on which a request needs a person to count.
    """
    ledger = Ledger()
    rows = list(_sound((read_impression(row, rules) for row in impressions), "impressions", ledger))
    ledger.requests, read = _requests(rows), [read_event(row, rules) for row in events]
    expected = _nameless_days(ledger.requests, [event for event, _ in read], rules)
    for request in ledger.requests:
        request.is_unscored = request.is_nameless and request.day in (
            expected if nameless_days is None else nameless_days
        )
        _count_rows(request, ledger)

    sound, signals = [], []
    for event, is_rejected in read:
        if event["lacks_only_ids"] and expected.get(event["day"]) and nameless_days is None:
            ledger.counts[event["day"], "events", "unattributed"] += 1
        elif is_rejected:
            ledger.reject(event["day"], "events", event)
        else:
            sound.append(event)
            if event["event_type"] in rules.signals:
                signals.append(event)
            else:
                ledger.counts[event["day"], "events", "unattributed"] += 1
    ledger.links = Links([*rows, *sound])
    distinct = list(_distinct(signals, ledger))
    _credit(distinct, rules, ledger)
    ledger.events = [event for event, _ in distinct]
    ledger.requests = [each for each in ledger.requests if not each.is_unscored]
    return ledger


def _nameless_days(requests: Sequence[Request], events: Sequence[Row], rules: Rules) -> dict[date, bool]:
    """The days on which a request that names nobody can earn nothing; and whether that explains events without ids."""
    are_nameless, signals = defaultdict(list), defaultdict(list)
    for request in requests if rules.tells_users_apart and not rules.outcomes else []:
        are_nameless[request.day].append(request.is_nameless)
    for event in events:
        if event["event_type"] in rules.signals:
            signals[event["day"]].append(event)
    return {
        day: (sum(bool(event["lacks_only_ids"]) for event in own) - 20) * len(flags) <= 3 * sum(flags) * len(own)
        for day, own in signals.items()
        if len(set(flags := are_nameless[day])) == 2 and not any(event["request_id"] for event in own)
    }


def _sound(rows: Iterable[tuple[Row, bool]], name: str, ledger: Ledger) -> Iterator[Row]:
    for row, is_rejected in rows:
        if is_rejected:
            ledger.reject(row["day"], name, row)
        else:
            yield row


def _requests(rows: Iterable[Row]) -> list[Request]:
    requests: dict[tuple[str, date], Request] = {}
    last_row_of_day: dict[tuple[str, date], datetime] = {}
    for row in sorted(rows, key=lambda row: row["ts"]):
        request_id, ts, day = row["request_id"], row["ts"], row["day"]
        last_row_of_day[request_id, day] = ts
        if ts - last_row_of_day.get((request_id, day - DAY), datetime.min) <= HOUR:
            day -= DAY
        if (request_id, day) not in requests:
            requests[request_id, day] = Request(day, request_id)
        requests[request_id, day].rows.append(row)
    return list(requests.values())


def _count_rows(request: Request, ledger: Ledger) -> None:
    if request.is_unscored:
        ledger.counts[request.day, "impressions", "unattributed"] += len(request.rows)
    elif request.is_rejected:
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
    fields = ("ts", "request_id", "user_id", "device_id", "list_name", "item_id", "event_type", "value")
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
    window = rules.window
    by_request: dict[tuple[str, str], list[Impression]] = defaultdict(list)
    touched = {event["item_id"] for event, _ in events}
    impressions = (each for each in impressions_of(ledger.requests, rules) if rules.outcomes or each.item_id in touched)
    in_order = sorted(impressions, key=lambda each: (each.ts, each.request.request_id, each.user_id or ""))
    for shown in in_order:
        _credit_own_outcomes(shown, rules)
        by_request[shown.request.request_id, shown.item_id].append(shown)
    seen = _Seen(in_order if rules.tells_users_apart else [], ledger.links, rules)

    # Clicks go first, since they decide where the signals that follow a click go.
    for event, repeats in sorted(events, key=lambda each: each[0]["event_type"] != "click"):
        name, ts = event["event_type"], event["ts"]
        if event["request_id"] is None:
            match = seen.match(event)
        else:
            match = _nearest(by_request[event["request_id"], event["item_id"]], ts, window)
        outcome = "unattributed"
        if match and name == "click":
            match.clicked_at = min(match.clicked_at, ts)
        is_scored = match and not (match.request.is_rejected or match.request.is_unscored)
        if match and is_scored and (event["request_id"] is None or ts - match.request.ts <= window):
            matched_by = next(filter(event.get, ("request_id", *IDS)))
            match.request.credits[match.item_id].append(Credit(name, event["value"], ts, matched_by))
            outcome = "used"
        day = match.request.day if match else event["day"]
        ledger.counts[day, "events", outcome] += 1
        ledger.counts[day, "events", "repeated"] += repeats


def only(values: Collection[str]) -> str | None:
    return min(values) if len(values) == 1 else None


def impressions_of(requests: list[Request], rules: Rules) -> Iterator[Impression]:
    for request in requests:
        rows: dict[tuple[str | None, str], list[Row]] = defaultdict(list)
        only_user = only(request.values("user_id"))
        for row in request.rows:
            if row["item_id"] is not None:
                rows[only_user or (row["user_id"] if rules.tells_users_apart else None), row["item_id"]].append(row)
        for (user_id, item_id), same in rows.items():
            yield Impression(request, user_id, item_id, same, same[0]["ts"])


def own_outcomes(shown: Impression, rules: Rules) -> Row:
    """The outcomes in an impression's own rows. Several rows repeat one outcome, so the greatest counts."""
    return {
        name: max(values)
        for name in rules.outcomes
        if (values := [row[name] for row in shown.rows if row[name] is not None])
    }


def _credit_own_outcomes(shown: Impression, rules: Rules) -> None:
    outcomes = own_outcomes(shown, rules)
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


class _Seen:
    """What each person has been shown. `shown` is in order, so of two impressions the later has the higher index."""

    def __init__(self, shown: Sequence[Impression], links: Links, rules: Rules) -> None:
        self.shown, self.links, self.rules = shown, links, rules
        self._entries: dict[tuple[str | None, ...], list[tuple[datetime, int]]] = defaultdict(list)
        self._timelines: dict[tuple[object, ...], Timeline] = {}
        for index, each in enumerate(shown):
            for kind, id_, since in self._viewers(each):
                for list_name in {None, each.list_name} if id_ else ():
                    self._entries[kind, id_, each.item_id, list_name].append((since, index))

    def _viewers(self, shown: Impression) -> Iterator[tuple[str, str | None, datetime]]:
        yield "user", shown.user_id, shown.ts
        yield "device", shown.device_id, shown.ts
        if shown.device_id and not shown.user_id:
            yield "signed out", shown.device_id, shown.ts
            for user_id, since in self.links.near("device_id", shown.device_id, shown.ts, shown.request.day):
                yield "user", user_id, since

    def match(self, event: Row) -> Impression | None:
        """The impression that an event without a request id credits. Ask about all clicks before any other event."""
        ids, name, ts = self.links.completed(event), event["event_type"], event["ts"]
        viewers = [("user", ids["user_id"]), ("signed out" if event["user_id"] else "device", ids["device_id"])]
        for list_name in dict.fromkeys([event["list_name"], None]):
            window = min(self.rules.window, DAY) if list_name and name == "click" else self.rules.window
            for was_clicked in (True, False) if self.rules.signals[name].follows_click else (False,):
                index = max(
                    self._timeline((*who, event["item_id"], list_name), was_clicked).latest(ts) for who in viewers
                )
                if index >= 0 and ts - self.shown[index].ts <= window:
                    return self.shown[index]
        return None

    def _timeline(self, key: tuple[str | None, ...], was_clicked: bool) -> Timeline:
        if (key, was_clicked) not in self._timelines:
            self._timelines[key, was_clicked] = Timeline(
                (max(since, self.shown[index].clicked_at) if was_clicked else since, index)
                for since, index in self._entries.get(key, [])
            )
        return self._timelines[key, was_clicked]
