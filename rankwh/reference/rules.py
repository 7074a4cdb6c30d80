"""What the reference is told, and how it reads one row of a log."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from rankwh.package.rendering import Package
from rankwh.package.signals import Signal
from rankwh.results.rows import Row
from rankwh.settings import Settings

LARGEST_VALUE = 1e15
LARGEST_GRADE = 500


@dataclass(frozen=True)
class Rules:
    settings: Settings
    signals: Mapping[str, Signal]
    columns: Mapping[str, Collection[str]]  # of each input that is configured
    # Where events are matched by person, each user of a rejected request has an impression of their own.
    tells_users_apart: bool
    # The package's vars. They tell which models were shuffled when the day was built, as the settings may not.
    variables: Mapping[str, Any]

    def shuffled(self, surface: str | None) -> str | None:
        """The model whose order was random."""
        own = (self.variables["surfaces"] or {}).get(surface, {})
        return own.get("shuffled", self.variables["shuffled"]) or None

    def surface_of(self, rows: Iterable[Row]) -> str | None:
        return None if self.settings.surfaces is None else agreed(rows, "surface", "(none)")

    def has(self, name: str, column: str) -> bool:
        return column in self.columns.get(name, ())

    @cached_property
    def outcomes(self) -> list[str]:
        """The columns in which an impression's own row tells what happened to it."""
        return [name for name in (*self.signals, "revenue", "grade") if self.has("impressions", name)]

    @cached_property
    def window(self) -> timedelta:
        return timedelta(seconds=round(self.settings.attribution_hours * 3600))

    @cached_property
    def has_values(self) -> bool:
        return self.has("events", "value") or self.has("impressions", "revenue")

    @cached_property
    def request_ids(self) -> list[str]:
        """The ids, beside the user's, that recommendation_metrics has."""
        return list(Package(variables=self.variables).macros.request_ids())

    @cached_property
    def facts_in_formula(self) -> list[str]:
        return list(Package(variables=self.variables).macros.facts_in_formula().values())

    @cached_property
    def anonymous_users(self) -> set[str]:
        return set(Package(variables=self.settings.variables).macros.anonymous_users())

    def ids_of(self, row: Row) -> Row:
        """The row's user and device. Each is None if it is missing, or stands for nobody."""
        ids = {name: row.get(name) for name in ("user_id", "device_id")}
        return {name: None if not id_ or id_.lower() in self.anonymous_users else id_ for name, id_ in ids.items()}

    def converted(self, amount: float | None, row: Row) -> float | None:
        return amount and amount * self.settings.currencies.get((row.get("currency") or "").upper(), 1)

    @cached_property
    def event_types(self) -> dict[str, str]:
        return {theirs.lower(): ours for theirs, ours in self.settings.rules["events.types"].items()}


def agreed(rows: Iterable[Row], column: str, missing: str | None) -> str | None:
    """A fact about a request, from its rows."""
    values = {row[column] for row in rows} - {None}
    return "(mixed)" if len(values) > 1 else min(values, default=missing)


def read_impression(row: Row, rules: Rules) -> tuple[Row, bool]:
    """The row with its position counted from 1, and whether it is rejected."""
    position = None if row["position"] is None else int(row["position"]) - rules.settings.impressions.first_position + 1
    is_rejected = (
        row["problem"] is not None
        or row["request_id"] is None
        or (row["item_id"] is None) != (position is None)
        or (position is not None and position < 1)
        or not all(row[name] is None or _is_possible(name, row[name], rules) for name in rules.outcomes)
    )
    money = {"revenue": rules.converted(row["revenue"], row)} if "revenue" in row else {}
    return {"model": None, "list_name": None, **row, **rules.ids_of(row), **money, "position": position}, is_rejected


def read_event(row: Row, rules: Rules) -> tuple[Row, bool]:
    """The row under our name for its type, with a value only if that type has one, and whether it is rejected."""
    event: Row = dict.fromkeys(("event_id", "request_id", "list_name", "value")) | row
    event["event_type"] = rules.event_types.get(row["event_type"], row["event_type"])
    name = event["event_type"]
    signal = rules.signals.get(name)
    needs_value = signal is not None and signal.kind in ("sum", "max")
    if not (needs_value or name == "purchase"):
        event["value"] = None
        event["problem"] = None if row["problem"] == "unreadable_value" else row["problem"]
    has_no_ids = not any(map(row.get, ("request_id", "user_id", "device_id")))
    is_incomplete = event["item_id"] is None or has_no_ids
    event["lacks_only_ids"] = has_no_ids and signal is not None and event["item_id"] and not event["problem"]
    has_bad_value = needs_value if event["value"] is None else not _is_possible(name, event["value"], rules)
    is_unusable = signal is not None and (is_incomplete or has_bad_value)
    event |= rules.ids_of(row) | ({"value": rules.converted(event["value"], row)} if name == "purchase" else {})
    return event, event["problem"] is not None or name is None or is_unusable


def _is_possible(name: str, value: float, rules: Rules) -> bool:
    """NaN fails every comparison, and so is never possible."""
    if name == "grade":
        return abs(value) <= LARGEST_GRADE
    is_count = name in rules.signals and rules.signals[name].kind == "count"
    return (0 if is_count or name in ("dwell", "watch") else -LARGEST_VALUE) <= value <= LARGEST_VALUE
