"""Events that match nothing, or are not there, would make a day of zeros."""

from datetime import date, timedelta

from rankwh.daily.accounting import other_types
from rankwh.daily.logs import Logs
from rankwh.errors import InputError, listed
from rankwh.inputs.files import find_files
from rankwh.rendering import Package
from rankwh.results import Row

# With this many requests, a day on which no event was credited is a fault and no accident.
_BUSY_DAY = 100


def refuse_missing_events(logs: Logs, package: Package, day: date, counts: list[Row]) -> None:
    """A day of zeros is published only if it is small and the events around it look sound."""
    engine, settings = logs.engine, logs.settings
    if not settings.events or any(row["input"] == "events" and row["outcome"] == "used" for row in counts):
        return
    path = settings.events.path or ""
    is_busy = engine.value(f"select count(*) from int_rankwh__logged_requests where dt = date '{day}'") >= _BUSY_DAY
    signals = {row["day"] for row in logs.inventory["events"] if row["event_type"]}

    if day in signals:
        if is_busy or not engine.rows(package.query("checks/matching_events")):
            raise InputError(
                f"no event on {day} matches an impression.\n"
                f"Events:      {_examples(logs, package, 'events', day)}\n"
                f"Impressions: {_examples(logs, package, 'impressions', day)}\n"
                "Map the ids so that they are equal as text, and check that both logs keep the same time."
            )
    elif (others := other_types(counts)) and (is_busy or not signals):
        raise InputError(
            f"no event on {day} has a type that rankwh knows; the log has: {listed(others)}.\n"
            f'Map them under [events.types], such as {next(iter(others))} = "click".'
        )
    elif is_busy or ("{date}" in path and not find_files(path, settings.folder, [day])) or _is_beyond(logs, day):
        raise InputError(
            f"{path or 'sql of [events]'} has no events for {day}, so every request would score 0.\n"
            "Check that the export of events has run."
        )


def _is_beyond(logs: Logs, day: date) -> bool:
    extent, margin = logs.extent("events"), timedelta(days=1)
    return extent["first"] is None or not extent["first"] - margin <= day <= extent["last"] + margin


def _examples(logs: Logs, package: Package, name: str, day: date) -> str:
    return "; ".join(
        ", ".join(f"{column} '{value}'" for column, value in row.items() if value is not None)
        for row in logs.engine.rows(package.query("checks/examples", name=name, day=day))
    )
