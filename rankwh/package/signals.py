"""The kinds of behaviour, as Python sees them. The table itself is sql/macros/signals.sql."""

from dataclasses import dataclass
from typing import Literal

from rankwh.package.rendering import Package
from rankwh.results.rows import Row

SignalKind = Literal["any", "count", "sum", "max"]


@dataclass(frozen=True)
class Signal:
    name: str  # the event type, and the column that an impression's row may carry
    kind: SignalKind
    item_column: str | None  # in request_items
    request_column: str | None  # in recommendation_metrics
    follows_click: bool  # with no request id, it goes to the latest impression that was clicked
    is_built_in: bool


def signals_of(package: Package) -> list[Signal]:
    """The built-in signals, and then those of the package's settings."""
    return [Signal(**signal) for signal in package.macros.signals()]


def outcomes_of(package: Package) -> dict[str, SignalKind]:
    """All that an impression's row may say happened to its item: each signal, its revenue, and a ready grade."""
    return {outcome["name"]: outcome["kind"] for outcome in package.macros.outcomes()}


def in_words(item: Row, signals: list[Signal]) -> list[str]:
    """What happened to an item, from its row of request_items."""
    happened = [
        each.name if each.kind == "any" else f"{each.name} {value:g}"
        for each in signals
        if (value := item.get(each.item_column or "")) or (each.kind == "max" and value == 0)
    ]
    viewing = [f"{item['seconds']:g} s"] if item["seconds"] is not None else []
    revenue = [f"revenue {item['revenue']:,.2f}"] if item["revenue"] else []
    opening = 1 if item["clicked"] else 0
    return [*happened[:opening], *viewing, *(["bounce"] if item["bounced"] else []), *happened[opening:], *revenue]
