"""Events that match nothing, or are not there, would make a day of zeros."""

from datetime import date, timedelta

from rankwh.daily.accounting import other_types
from rankwh.daily.logs import Logs
from rankwh.errors import InputError, listed
from rankwh.inputs.files import find_files
from rankwh.rendering import Package
from rankwh.results import Row
from rankwh.settings import Settings

# With this many lists shown, a day on which nothing was credited is a fault and no accident.
_BUSY_DAY = 100
# An event that names a request nearly always matches it, so one match among this many is chance.
_CHANCE = 100


def refuse_missing_events(logs: Logs, package: Package, day: date, counts: list[Row]) -> None:
    """A day of zeros is published only if it is small and the events around it look sound.

    `counts` are the day's rows of daily_quality_reasons.
    """
    if not logs.settings.events:
        _refuse_missing_outcomes(logs, day)
        return
    used = sum(row["row_count"] for row in counts if (row["input"], row["outcome"]) == ("events", "used"))
    signals = [row for row in logs.inventory["events"] if row["event_type"] and row["day"] == day]
    named = sum(row["with_request_id"] for row in signals)
    if used * _CHANCE > named or not (lists := _lists(logs, day)) or used * _CHANCE > lists:
        return
    if not signals:
        _refuse_absent(logs, day, other_types(counts), is_busy=lists >= _BUSY_DAY)
    elif lists >= _BUSY_DAY or not logs.engine.rows(package.query("checks/matching_events")):
        raise InputError(
            f"{f'only {used:,} of {named:,} events' if used else 'no event'} on {day} matched an impression.\n"
            f"Events:      {_examples(logs, package, 'events', day)}\n"
            f"Impressions: {_examples(logs, package, 'impressions', day)}\n"
            "Map the ids so that they are equal as text, and check that both logs keep the same time."
        )


def _refuse_missing_outcomes(logs: Logs, day: date) -> None:
    has_outcomes = any(row["with_outcome"] for row in logs.inventory["impressions"] if row["day"] == day)
    if not (has_outcomes or logs.settings.judgments) and _lists(logs, day) >= _BUSY_DAY:
        raise InputError(
            f"no impression on {day} has a value for any outcome, so every request would score 0.\n"
            "Check whether the log has renamed a column, and map it under [impressions.columns]."
        )


def _refuse_absent(logs: Logs, day: date, others: dict[str, int], is_busy: bool) -> None:
    """The day has no event of a known type; `others` are the types that it has."""
    if others and (is_busy or not any(row["event_type"] for row in logs.inventory["events"])):
        raise InputError(
            f"no event on {day} has a type that rankwh knows; the log has: {listed(others)}.\n"
            f'Map them under [events.types], such as {next(iter(others))} = "click".'
        )
    if is_busy or _lacks_folder(logs.settings, day) or _is_beyond(logs, day):
        raise InputError(
            f"{logs.settings.inputs['events'].path or '[events]'} has no events for {day}, "
            "so every request would score 0.\nCheck that the export of events has run."
        )


def _lists(logs: Logs, day: date) -> int:
    sql = f"select count(*) from int_rankwh__logged_requests where dt = date '{day}' and item_rows > 0"
    return int(logs.engine.value(sql))


def _lacks_folder(settings: Settings, day: date) -> bool:
    path = settings.inputs["events"].path or ""
    return "{date}" in path and not find_files(path, settings.folder, [day])


def _is_beyond(logs: Logs, day: date) -> bool:
    extent, margin = logs.extent("events"), timedelta(days=1)
    return extent["first"] is None or not extent["first"] - margin <= day <= extent["last"] + margin


def _examples(logs: Logs, package: Package, name: str, day: date) -> str:
    return "; ".join(
        ", ".join(f"{column} '{value}'" for column, value in row.items() if value is not None)
        for row in logs.engine.rows(package.query("checks/examples", name=name, day=day))
    )
