"""A day with no credited event at all. It may be a quiet one, if it is small and the events around it look sound."""

from datetime import date, timedelta

from rankwh.daily.accounting import other_types
from rankwh.daily.logs import Logs
from rankwh.inputs.dated_paths import names_days
from rankwh.inputs.files import find_entries
from rankwh.inputs.stores import shown_address
from rankwh.results.errors import listed
from rankwh.results.rows import Row
from rankwh.settings import Settings


def missing_events(logs: Logs, day: date, counts: list[Row]) -> str | None:
    """The cause and the remedy, if the day is no quiet one. `counts` are its rows of daily_quality_reasons."""
    if not logs.settings.events or any((row["input"], row["outcome"]) == ("events", "used") for row in counts):
        return None
    lists = f"select 1 from int_rankwh__logged_requests where dt = date '{day}' and item_rows > 0 limit 1"
    if not logs.engine.rows(lists):
        return None
    signals = [row for row in logs.inventory["events"] if row["event_type"]]
    if any(row["day"] == day for row in signals):
        return None if logs.engine.rows(logs.package.query("checks/matching_events")) else _unmatched(logs, day)
    if (others := other_types(counts)) and not signals:
        return (
            f"no event on {day} has a type that rankwh knows; the log has: {listed(others)}.\n"
            f'Map them under [events.types], such as {next(iter(others))} = "click", or add them under [signals].'
        )
    if _lacks_folder(logs.settings, day) or _is_beyond(logs, day):
        return (
            f"{shown_address(logs.settings.inputs['events'].path or '[events]')} has no events for {day}, "
            "so every request would score 0.\nCheck that the export of events has run."
        )
    return None


def _lacks_folder(settings: Settings, day: date) -> bool:
    path = settings.inputs["events"].path or ""
    return names_days(path) and not find_entries(path, settings.folder, [day])


def _is_beyond(logs: Logs, day: date) -> bool:
    extent, margin = logs.extent("events"), timedelta(days=1)
    return extent["first"] is None or not extent["first"] - margin <= day <= extent["last"] + margin


def _unmatched(logs: Logs, day: date) -> str:
    def examples(name: str) -> str:
        return "; ".join(
            ", ".join(f"{column} '{value}'" for column, value in row.items() if value is not None)
            for row in logs.engine.rows(logs.package.query("checks/examples", name=name, day=day))
        )

    return (
        f"no event on {day} matched an impression.\n"
        f"Events:      {examples('events')}\n"
        f"Impressions: {examples('impressions')}\n"
        "Map the ids so that they are equal as text."
    )
