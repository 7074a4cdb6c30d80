"""The `runs` table: what each build of a day read, and under which settings."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime

import rankwh
from rankwh.daily.logs import Logs
from rankwh.engines.duck import DuckDB, literal
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.warehouse import DayStatus
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.stored_settings import reads_alike, to_store
from rankwh.warehouse.tables import RUNS_COLUMNS, STATUS
from rankwh.warehouse.writer import Writer

_REFUSED_REBUILD = "A rebuild was refused: "


def describe(logs: Logs, day: date, is_final: bool, requests: int, verified: int) -> Row:
    settings = logs.settings
    inputs = {
        name: {"count": len(source.files), "files": source.files[:100], "rows": rows_now(logs, name, day)}
        for name, source in logs.sources.items()
    }
    return {
        "dt": day,
        "is_current": True,
        "is_final": is_final,
        "engine": settings.engine,
        "version": rankwh.__version__,
        "inputs": json.dumps(inputs, ensure_ascii=False),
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
    """Whether these logs are read under the same settings, and in the same time zone, as in that run."""
    return all(reads_alike(json.loads(run["settings"]), settings, name) for name in logs)


def has_fewer_rows(run: Row, logs: Logs, day: date) -> bool:
    """Whether a log now holds fewer rows of the day than that run read."""
    return any(rows_now(logs, name, day) < rows_read(run, name) for name in logs.inventory)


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
        row = run | shared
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
        own = (old.detail or "").partition(_REFUSED_REBUILD)[0]
        new = DayStatus(old.status, f"{own.strip()} {_REFUSED_REBUILD}{cause}".lstrip())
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
