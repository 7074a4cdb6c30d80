"""What the reference is told, and how it reads one row of a log."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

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
    # Where events are matched by user, each user of a rejected request has an impression of their own.
    tells_users_apart: bool
    # The model whose order was random when the day was built, which the settings may no longer say.
    shuffled: str | None

    def has(self, name: str, column: str) -> bool:
        return column in self.columns.get(name, ())

    @cached_property
    def outcomes(self) -> list[str]:
        """The columns in which an impression's own row tells what happened to it."""
        return [name for name in (*self.signals, "revenue", "grade") if self.has("impressions", name)]

    @cached_property
    def has_values(self) -> bool:
        return self.has("events", "value") or self.has("impressions", "revenue")

    @cached_property
    def anonymous_users(self) -> set[str]:
        return set(Package(variables=self.settings.variables).macros.anonymous_users())

    def user_of(self, row: Row) -> str | None:
        """None for a row that has no user id, or one that stands for nobody."""
        user_id: str | None = row.get("user_id")
        return None if user_id is None or user_id.lower() in self.anonymous_users else user_id

    @cached_property
    def event_types(self) -> dict[str, str]:
        return {theirs.lower(): ours for theirs, ours in self.settings.rules["events.types"].items()}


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
    return {"model": None, **row, "user_id": rules.user_of(row), "position": position}, is_rejected


def read_event(row: Row, rules: Rules) -> tuple[Row, bool]:
    """The row under our name for its type, with a value only if that type has one, and whether it is rejected."""
    event: Row = {"event_id": None, "request_id": None, "user_id": None, "value": None, **row}
    event["event_type"] = rules.event_types.get(row["event_type"], row["event_type"])
    name = event["event_type"]
    signal = rules.signals.get(name)
    needs_value = signal is not None and signal.kind in ("sum", "max")
    if not (needs_value or name == "purchase"):
        event["value"] = None
        event["problem"] = None if row["problem"] == "unreadable_value" else row["problem"]
    is_incomplete = event["item_id"] is None or (event["request_id"] is None and event["user_id"] is None)
    has_bad_value = needs_value if event["value"] is None else not _is_possible(name, event["value"], rules)
    is_unusable = signal is not None and (is_incomplete or has_bad_value)
    event["user_id"] = rules.user_of(row)
    return event, event["problem"] is not None or name is None or is_unusable


def _is_possible(name: str, value: float, rules: Rules) -> bool:
    """NaN fails every comparison, and so is never possible."""
    if name == "grade":
        return abs(value) <= LARGEST_GRADE
    is_count = name in rules.signals and rules.signals[name].kind == "count"
    return (0 if is_count or name in ("dwell", "watch") else -LARGEST_VALUE) <= value <= LARGEST_VALUE
