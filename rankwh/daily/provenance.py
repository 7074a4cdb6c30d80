"""The `runs` table: what each build of a day read, and under which settings."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime

import rankwh
from rankwh.daily.logs import Logs
from rankwh.engines.duck import DuckDB, literal
from rankwh.package.days import Span
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.warehouse import DayStatus
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.rules import seen_until
from rankwh.warehouse.stored_settings import reads_alike, to_store
from rankwh.warehouse.tables import RUNS_COLUMNS, STATUS
from rankwh.warehouse.writer import Writer

REFUSED_REBUILD = "A rebuild was refused: "


def describe(logs: Logs, day: date, is_final: bool, requests: int, verified: int) -> Row:
    settings = logs.settings
    inputs = {
        name: {"count": len(source.files), "files": source.files[:100], "rows": rows_now(logs, name, day)}
        for name, source in logs.sources.items()
    }
    for name, days in _days_around(logs, day).items():
        inputs[name]["rows_around"] = {str(each): rows_now(logs, name, each) for each in days}
    return {
        "dt": day,
        "is_current": True,
        "is_final": is_final,
        "engine": settings.engine,
        "version": rankwh.__version__,
        "inputs": json.dumps(inputs | {"stamp": logs.stamp}, ensure_ascii=False),
        "settings": json.dumps(to_store(settings), ensure_ascii=False),
        "rules": settings.fingerprint,
        "seen_until": json.dumps(_seen_until(logs)),
        "requests": requests,
        "verified_requests": verified,
    }


def rows_read(run: Row, name: str) -> int:
    """How many rows of its day a run read from a log."""
    return int(json.loads(run["inputs"]).get(name, {}).get("rows", 0))


def rows_now(logs: Logs, name: str, day: date) -> int:
    """How many rows of a day a log holds now."""
    return sum(row["row_count"] for row in logs.inventory.get(name, []) if row["day"] == day)


def has_same_inputs(run: Row, settings: Settings, logs: Iterable[str] = ("impressions", "events")) -> bool:
    """Whether no setting that can change the number of these logs' rows differs from that run's."""
    return all(reads_alike(json.loads(run["settings"]), settings, name) for name in logs)


def has_fewer_rows(run: Row, logs: Logs, day: date) -> bool:
    """Whether a log now holds fewer rows of the day than that run read."""
    return any(rows_now(logs, name, day) < rows_read(run, name) for name in logs.inventory)


def has_lost_later_events(run: Row, logs: Logs) -> bool:
    """Whether a later day, whose events may credit the run's, now holds fewer of them than the run read."""
    read = _rows_around(run, "events")
    latest = max((ts for kind, ts in seen_until(run).items() if kind != "impression"), default=datetime.min)
    # Of a day that the run did not count, we know only whether its events reached that far.
    return any(
        rows_now(logs, "events", day) < read.get(day, int(latest >= logs.settings.start_of(day)))
        for day in _days_around(logs, run["dt"]).get("events", [])
    )


def has_late_rows(run: Row, logs: Logs, seen: Span, new: Collection[date]) -> bool:
    """Whether the run's day, or one that bears on it, has gained rows since. Only the days `seen` can tell.

    Where the run did not count a day, that day is late if it is `new` to the warehouse.
    """
    for name in logs.inventory:
        read = _rows_around(run, name) | {run["dt"]: rows_read(run, name)}
        for day in [run["dt"], *_days_around(logs, run["dt"]).get(name, [])]:
            if day in seen and (day in read or day in new) and rows_now(logs, name, day) > read.get(day, 0):
                return True
    return False


def _rows_around(run: Row, name: str) -> dict[date, int]:
    counts = json.loads(run["inputs"]).get(name, {}).get("rows_around", {})
    return {date.fromisoformat(day): rows for day, rows in counts.items()}


def _days_around(logs: Logs, day: date) -> dict[str, list[date]]:
    """Each log's other days that bear on a day. Later events credit it, and the lists on either side compete."""
    if "events" not in logs.inventory:
        return {}
    window = max(1, logs.package.macros.whole_days(logs.settings.attribution_hours))
    others = [each for each in Span(day, day).widened(window, window) if each != day]
    return {"impressions": others, "events": others[window:]}


def changed_inputs(run: Row, logs: Logs, day: date) -> list[str]:
    """A sample may miss a few new rows; a count does not."""
    return [
        f"{day} was built from {rows:,} rows of {name}, and the log now has {rows_now(logs, name, day):,}"
        for name in logs.inventory
        if (rows := rows_read(run, name)) != rows_now(logs, name, day) and not is_recovered(run)
    ]


def write_runs(engine: DuckDB, writer: Writer, runs: Mapping[date, Row], started: datetime) -> None:
    """Each day's file holds its earlier builds too, so the table is committed with the others."""
    shared = {
        "run_id": writer.run,
        "built_at": started.replace(tzinfo=None),
        "seconds": (datetime.now(UTC) - started).total_seconds(),
    }
    for day, run in runs.items():
        row = shared | run
        sql = "select " + ", ".join(f"{literal(row[n])}::{type_} as {n}" for n, (type_, _) in RUNS_COLUMNS.items())
        if day in writer.warehouse.runs:
            earlier = writer.warehouse.select("runs", [day])
            sql += f" union all by name select * replace (false as is_current) from ({earlier})"
        engine.write_days(sql, {day: writer.new_folder("runs", day)})


def write_refusal(engine: DuckDB, writer: Writer, day: date, message: str, old: DayStatus | None) -> bool:
    """Stage a refused day's daily_status, and tell whether that changes it. A published day keeps its status."""
    warehouse, cause = writer.warehouse, message.partition("\n")[0]
    new = DayStatus("refused", cause)
    if old and day in warehouse.runs:
        own = (old.detail or "").partition(REFUSED_REBUILD)[0]
        new = DayStatus(old.status, f"{own.strip()} {REFUSED_REBUILD}{cause}".lstrip())
    if new == old or (day in warehouse.runs and day in warehouse.damaged):
        return False
    sql = f"select date '{day}' as dt, '{new.status}' as status, {literal(new.detail)} as detail"
    engine.write_days(sql, {day: writer.new_folder(STATUS, day)})
    if day in warehouse.runs:
        writer.carry_over(day)
    return True


def _seen_until(logs: Logs) -> dict[str, str]:
    latest: dict[str, datetime] = {}
    for name, rows in logs.inventory.items():
        for row in rows:
            if kind := "impression" if name == "impressions" else row["event_type"]:
                latest[kind] = max(row["latest"], latest.get(kind, datetime.min))
    now = logs.now.replace(tzinfo=None)
    return {kind: min(ts, now).isoformat(" ") for kind, ts in sorted(latest.items())}
