"""Days that were built under other grading or attribution settings are never silently compared."""

import json
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any

from rankwh.package.days import Span, spans_of
from rankwh.package.rendering import Package
from rankwh.results.errors import listed
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.warehouse.store import Warehouse
from rankwh.warehouse.stored_settings import rules_without_sql


def current_runs(warehouse: Warehouse, days: Iterable[date]) -> dict[date, Row]:
    """The row of `runs` behind each published day among those given."""
    return {run["dt"]: run for run in warehouse.facts("runs", "select * from runs where is_current", days)}


def days_through(warehouse: Warehouse, span: Span) -> list[date]:
    """The published days of a span. It is an error if the span's last day is not published."""
    days = warehouse.days_in(span)
    if days[-1] < span.last:
        warehouse.days_in(Span(days[-1] + timedelta(days=1), span.last))
    return days


def seen_until(run: Row) -> dict[str, datetime]:
    """The time of the latest impression, and of the latest event of each type, that a run read."""
    return {kind: datetime.fromisoformat(ts) for kind, ts in json.loads(run["seen_until"]).items()}


def under_present_rules(warehouse: Warehouse, runs: dict[date, Row]) -> dict[date, Row]:
    return {day: run for day, run in runs.items() if run["rules"] == warehouse.settings.fingerprint}


def other_rules(warehouse: Warehouse, runs: Iterable[Row]) -> str | None:
    """What to tell the user if some of these runs differ from the present settings."""
    by_day = {run["dt"]: run for run in runs}
    days = sorted(by_day.keys() - under_present_rules(warehouse, by_day).keys())
    if not days:
        return None
    recorded = json.loads(by_day[days[-1]]["settings"]).get("rules")
    changes = _changes(recorded, rules_without_sql(warehouse.settings.rules)) if recorded else ["their record is lost"]
    return (
        f"{listed(spans_of(days))} {'was' if len(days) == 1 else 'were'} built under other settings "
        f"({listed(changes)}).\n{warehouse.rebuild(days)}"
    )


def redefined_metrics(settings: Settings, run: Row) -> list[str]:
    """The team's metrics that meant something else in a run."""
    then, now = json.loads(run["settings"]), settings.model_dump(include={"metrics", "signals"})
    meaning = Package().macros.meaning_of_metric
    return [
        name
        for name, old in then.get("metrics", {}).items()
        if name in now["metrics"] and meaning(old, then["signals"]) != meaning(now["metrics"][name], now["signals"])
    ]


def _changes(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> list[str]:
    changes = []
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            changes += _changes(before, after, f"{prefix}{key}.")
        elif before != after:
            changes.append(f"{prefix}{key} was {_shown(before)}, now {_shown(after)}")
    return changes


def _shown(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "set" if value else "not set"
    return f"{value:g}" if isinstance(value, float) else str(value)
