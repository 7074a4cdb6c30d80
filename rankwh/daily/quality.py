"""When the logs are too damaged to publish from, and what to say about the damage that is allowed."""

from collections import defaultdict
from datetime import date, timedelta
from typing import TYPE_CHECKING

from rankwh import limits
from rankwh.engines import Engine
from rankwh.errors import InputError, count_of, listed, place
from rankwh.inputs.files import find_files
from rankwh.inputs.tidy import WRONG_ENCODING
from rankwh.rendering import Package
from rankwh.results import Row, Rows
from rankwh.settings import Settings

if TYPE_CHECKING:
    from rankwh.daily.logs import Logs

# With this many requests, a day on which no event was credited is a fault and no accident.
_BUSY_DAY = 100
_REMEDIES = {
    WRONG_ENCODING: 'Save the file as UTF-8, or name its encoding, such as encoding = "gbk" or "cp1252".',
    "unreadable ts": 'Write times as ISO 8601, or set timestamp_format, such as "%d/%m/%Y %H:%M".',
    "unreadable published_at": 'Write times as ISO 8601, or set timestamp_format, such as "%d/%m/%Y".',
    "items is not a list": 'Write it as ["a", "b"], or split it: items = "string_split(items, \'|\')".',
    "items holds objects": "Map it to their ids: items = \"json_extract_string(items, '$[*].id')\".",
    "two users in one request": "Map request_id to something that is unique to one list.",
    "two models in one request": "Map request_id to something that is unique to one list.",
    "two items in one position": "If each page counts from 1, map position to one that runs across the pages.",
}
# No share of these is small enough: they tell of a wrong setting, not of a few bad rows.
_FATAL = {
    "list too long": f"has a list longer than the limit of {limits.LIST_LENGTH:,} items",
    "position below first_position": "has a position below first_position",
}


def refuse_unreadable(engine: Engine, package: Package, settings: Settings, name: str, source: str) -> None:
    for bad in engine.rows(package.query("checks/unreadable_lines", name=name, source=source)):
        if bad["unreadable"] > settings.max_rejected * bad["lines"]:
            raise InputError(
                f"{bad['unreadable']:,} of {count_of(bad['lines'], 'line')} in {bad['file']} cannot be read, "
                f"more than max_rejected ({settings.max_rejected:g}) allows.\n"
                f"{place(bad['file'], bad['line'])}: {_cause(bad)}\n{_remedy(bad)}"
            )


def refuse_bad_references(engine: Engine, package: Package, name: str) -> None:
    """The catalogue and the judgments are small and curated, so no row of them may be bad."""
    for bad in engine.rows(package.query("checks/bad_references", name=name)):
        remedy = _REMEDIES.get(bad["reason"], "Correct or remove that line.")
        raise InputError(f"{place(bad['file'], bad['line'])}: {_cause(bad)}\n{remedy}")
    if not engine.rows(f"select 1 from source_{name} limit 1"):
        raise InputError(f"the [{name}] input has no rows. Export it again, or remove the section.")


def refuse_damaged_days(logs: "Logs", package: Package, counts: Rows) -> None:
    """`counts` are the rows of daily_quality_reasons."""
    read: dict[tuple[date, str], int] = defaultdict(int)
    for row in counts:
        read[row["dt"], row["input"]] += row["row_count"]
    if any(row["outcome"] == "rejected" for row in counts):
        _refuse_rejections(logs, package, read)
    if logs.settings.events:
        for day in sorted(day for day, name in read if name == "impressions"):
            _refuse_missing_events(logs, package, day, [row for row in counts if row["dt"] == day])


def _refuse_rejections(logs: "Logs", package: Package, read: dict[tuple[date, str], int]) -> None:
    settings = logs.settings
    groups: dict[tuple[date, str], list[Row]] = defaultdict(list)
    for bad in logs.engine.rows(package.query("checks/rejections", undated=logs.undated)):
        if bad["reason"] in _FATAL:
            raise InputError(_fatal(bad, settings))
        groups[bad["dt"], bad["input"]].append(bad)
    for (day, name), reasons in groups.items():
        rejected, commonest = sum(bad["row_count"] for bad in reasons), reasons[0]
        if rejected > settings.max_rejected * read[day, name] and (day, "impressions") in read:
            request = f", request {commonest['request_id']}" if commonest["request_id"] else ""
            raise InputError(
                f"{rejected:,} of {count_of(read[day, name], 'row')} of {name} on {day} were rejected, "
                f"more than max_rejected ({settings.max_rejected:g}) allows.\n"
                f"{place(commonest['file'], commonest['line'])}{request}: {_cause(commonest)}"
                + "".join(f"\nAlso {bad['row_count']:,} for: {bad['reason']}." for bad in reasons[1:4])
                + f"\n{_remedy(commonest)}"
            )


def _fatal(bad: Row, settings: Settings) -> str:
    fault = f"{place(bad['file'], bad['line'])} {_FATAL[bad['reason']]}"
    if bad["reason"] == "list too long":
        return f"{fault}.\nCut the list to what was shown."
    if settings.impressions.first_position == 0:
        return f"{fault}: a negative one.\nLeave such rows out with `where` under [impressions]."
    return (
        f"{fault}, but positions start at 1.\n"
        f"If your log counts from zero, set first_position = 0 under [impressions] in {settings.file.name}."
    )


def _cause(bad: Row) -> str:
    return f"{bad['reason']}: {bad['detail']!r}" if bad["detail"] else f"{bad['reason']}."


def _remedy(bad: Row) -> str:
    return _REMEDIES.get(bad["reason"], "Mend the log, or raise max_rejected to leave such rows out.")


def _refuse_missing_events(logs: "Logs", package: Package, day: date, counts: list[Row]) -> None:
    """A day of zeros is published only if it is small and the events around it look sound."""
    engine, settings = logs.engine, logs.settings
    path = settings.inputs["events"].path or ""
    if any(row["input"] == "events" and row["outcome"] == "used" for row in counts):
        return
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
    elif (others := _other_types(counts)) and (is_busy or not signals):
        raise InputError(
            f"no event on {day} has a type that rankwh knows; the log has: {listed(others)}.\n"
            f'Map them under [events.types], such as {next(iter(others))} = "click".'
        )
    elif is_busy or ("{date}" in path and not find_files(path, settings.folder, [day])) or _is_beyond(logs, day):
        raise InputError(
            f"{path or 'sql of [events]'} has no events for {day}, so every request would score 0.\n"
            "Check that the export of events has run."
        )


def _is_beyond(logs: "Logs", day: date) -> bool:
    extent, margin = logs.extent("events"), timedelta(days=1)
    return extent["first"] is None or not extent["first"] - margin <= day <= extent["last"] + margin


def _examples(logs: "Logs", package: Package, name: str, day: date) -> str:
    return "; ".join(
        ", ".join(f"{column} '{value}'" for column, value in row.items() if value is not None)
        for row in logs.engine.rows(package.query("checks/examples", name=name, day=day))
    )


def _other_types(counts: list[Row]) -> dict[str, int]:
    found: dict[str, int] = defaultdict(int)
    for row in counts:
        kind, _, name = (row["reason"] or "").partition(": ")
        if kind == "other type":
            found[name] += row["row_count"]
    return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def quality_notes(counts: list[Row]) -> list[str]:
    """What became of the rows, in a line for each input."""
    notes = []
    for name in ("impressions", "events"):
        rows = [row for row in counts if row["input"] == name]
        totals = {
            outcome: sum(row["row_count"] for row in rows if row["outcome"] == outcome)
            for outcome in ("used", "repeated", "unattributed", "rejected")
        }
        if rows:
            parts = ", ".join(f"{total:,} {outcome}" for outcome, total in totals.items() if total)
            notes.append(f"{name.capitalize()}: {parts}{' (see rejected_rows)' if totals['rejected'] else ''}.")
    if others := _other_types(counts):
        named = listed(f"{name} ({count:,})" for name, count in others.items())
        notes.append(f"Event types that earn nothing: {named}. To use one, map it under [events.types].")
    return notes
