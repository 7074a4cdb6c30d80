"""`rankwh forget`, `prune`, `scrub` and `repair`: changes to the warehouse that need no logs."""

import json
import logging
import re
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from urllib.parse import quote

from rankwh.daily import provenance
from rankwh.days import Day, parse_day
from rankwh.engines.duck import DuckDB, literal
from rankwh.errors import InputError, count_of, listed
from rankwh.results import Rows
from rankwh.saving import replacing
from rankwh.settings import Config, Settings, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.anonymising import Anonymiser
from rankwh.warehouse.deleting import sweep
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.pruned import record_pruned
from rankwh.warehouse.stored_settings import is_in_the_clear
from rankwh.warehouse.writer import SoundPart, Writer, open_writer

log = logging.getLogger(__name__)

_PUBLISH = "If you publish to PostgreSQL, the next `rankwh publish` carries the change."


def forget(*user_ids: str | int | Iterable[str | int], config: Config = "rankwh.toml") -> Rows:
    """Remove these users' ids and queries from every file of the warehouse, and from every later build.

    Their requests stay, without a user. Returns a row for each day that had some.
    """
    ids = {
        str(one)
        for each in user_ids
        for one in ([each] if isinstance(each, str) or not isinstance(each, Iterable) else each)
    }
    if not ids or not all(each.strip() and not re.search("[\\x00\\ud800-\\udfff]", each) for each in ids):
        raise InputError(
            "a user id is missing, blank or not text. Give each one as recommendation_metrics.user_id spells it."
        )
    settings = _existing(config)
    with open_writer(settings) as writer:
        warehouse, forgotten = writer.warehouse, writer.forgotten
        with warehouse.connect(["recommendation_metrics"], warehouse.runs) as engine:
            engine.table("asked", f"from unnest([{', '.join(map(literal, ids))}]) as ids (user_id)")
            engine.table("found", "select dt, user_id from recommendation_metrics semi join asked using (user_id)")
            rows = engine.rows("select dt, count(*) as requests from found group by dt order by dt")
            absent = [each for (each,) in engine.execute("from asked except select user_id from found order by 1")]
            unknown = [each for each in absent if not forgotten.holds(each)]
            forgotten.add(Anonymiser(engine, forgotten).count_words({form for each in ids for form in _forms(each)}))
        _finish_forgetting(writer)
    if unknown:
        log.warning(
            "No request has the user id %s. It is kept out of later builds all the same. "
            "If your settings hash the ids, give the hash.",
            listed(map(repr, unknown)),
        )
    requests = count_of(sum(row["requests"] for row in rows), "request")
    rows.notes = [f"Forgot {count_of(len(ids), 'user')}, and made {requests} anonymous.", _PUBLISH]
    return rows


def prune(before: Day, *, config: Config = "rankwh.toml") -> Rows:
    """Delete every day before this one. Returns a row for each day that was deleted."""
    first, settings = parse_day(before), _existing(config)
    if first > settings.today():
        raise InputError(f"{first} is in the future, so every day would be deleted. Check the date.")
    with open_writer(settings) as writer:
        warehouse = writer.warehouse
        days = [day for day in warehouse.runs if day < first]
        with warehouse.connect(["runs"], days) as engine:
            runs = engine.rows("select * from runs")
        builds = {(run["dt"], None if is_recovered(run) else run["built_at"]) for run in runs}
        record_pruned(writer.root, builds | {(day, None) for day in {*days} - {run["dt"] for run in runs}})
        if _has_catalog_tables(settings):
            from rankwh.daily.spark_catalog import drop_catalog_days

            drop_catalog_days(writer, first)
        if days:
            sweep(writer.root, first)
        for day in days:
            warehouse.damaged.pop(day, None)
    requests = {run["dt"]: run["requests"] for run in runs if run["is_current"]}
    left = count_of(len(warehouse.runs) - len(days), "day")
    notes = [f"Deleted {count_of(len(days), 'day')}, which leaves {left}.", _PUBLISH]
    rows = [{"dt": day, "requests": requests.get(day)} for day in days]
    return Rows(rows, ["dt", "requests"], notes if days else [f"No day is before {first}."])


def scrub(*, config: Config = "rankwh.toml") -> Rows:
    """Clear what release 0.1.0 stored in the clear: SQL in runs.settings, and log lines in rejected_rows.detail.

    Returns a row for each day that had either.
    """
    with open_writer(_existing(config)) as writer, DuckDB(writer.scratch) as engine:
        warehouse = writer.warehouse

        def clear(day: date) -> bool:
            select = warehouse.select("runs", [day])
            runs = engine.rows(select)
            old = [run for run in runs if is_recovered(run) or is_in_the_clear(json.loads(run["settings"]))]
            if any(run["is_current"] for run in old):
                sql = f"select * replace (null::text as detail) from ({warehouse.select('rejected_rows', [day])})"
                engine.write_days(sql, {day: writer.new_folder("rejected_rows", day)})
            if old:
                engine.write_days(provenance.without_sql_text(engine, select), {day: writer.new_folder("runs", day)})
                writer.carry_over(day)
            return bool(old)

        days = _rewrite(writer, clear)
        sweep(writer.root)
        _require_no_damage(warehouse, "scrub")
    return Rows([{"dt": day} for day in days], ["dt"], [f"Cleared {count_of(len(days), 'day')}.", _PUBLISH])


def repair(*, config: Config = "rankwh.toml") -> Rows:
    """Mend what needs no logs, such as the catalog of a moved warehouse, and finish what was cut short.

    Raises InputError, which names the days to rebuild, if some have lost files.
    """
    with open_writer(_existing(config)) as writer:
        if writer.forgotten.is_unfinished:
            _finish_forgetting(writer)
        if writer.warehouse.damaged:
            raise InputError(writer.warehouse.damage_report())
    return Rows(notes=[f"{writer.root} is sound, and has {count_of(len(writer.warehouse.runs), 'day')}."])


def _existing(config: Config) -> Settings:
    """A mistyped place must not look like a warehouse that had nothing to remove."""
    settings = load_settings(config)
    if not Warehouse(settings).manifest.tables:
        raise InputError(f"{settings.warehouse_path} has no days yet. Check `warehouse` in the settings.")
    return settings


def _has_catalog_tables(settings: Settings) -> bool:
    return settings.engine == "spark" and bool(settings.spark.database)


def _forms(user_id: str) -> set[str]:
    """An id, and how a raw line of JSON or CSV, or an address, spells it."""
    return {user_id, json.dumps(user_id)[1:-1], user_id.replace('"', '""'), quote(user_id, safe="")}


def _finish_forgetting(writer: Writer) -> None:
    """This needs only the digests, so it can be run again after a kill."""

    def anonymise(day: date) -> bool:
        writer.carry_over(day)
        return writer.anonymise(day)

    _rewrite(writer, anonymise)
    _drop_lost_series(Writer(writer.warehouse.settings))
    sweep(writer.root)
    _require_no_damage(writer.warehouse, "repair")
    writer.forgotten.finish()


def _drop_lost_series(writer: Writer) -> None:
    """Alerts name segments, on later days too. Those that no day has any longer were a forgotten user's."""
    warehouse = writer.warehouse
    if "daily_alerts" not in warehouse.manifest.tables and not (writer.root / "reported").exists():
        return
    with warehouse.connect(["daily_segment_metrics"], warehouse.runs) as engine:
        engine.table("segments", "select distinct dimension, segment from daily_segment_metrics")
        is_kept = "segment is null or (dimension, segment) in (select (dimension, segment) from segments)"

        def drop(day: date) -> bool:
            if warehouse.days_without("daily_alerts", [day]):
                return False
            engine.view("alerts", warehouse.select("daily_alerts", [day]))
            if not engine.execute(f"select 1 from alerts where not ({is_kept}) limit 1"):
                return False
            engine.write_days(f"select * from alerts where {is_kept}", {day: writer.new_folder("daily_alerts", day)})
            writer.carry_over(day)
            return True

        _rewrite(writer, drop)
        for file in writer.root.glob("reported/*/*.json"):
            _drop_reported(engine, file)


def _drop_reported(engine: DuckDB, file: Path) -> None:
    """Each entry begins with a model, a dimension and a segment."""
    try:
        entries = json.loads(file.read_bytes())
        named = {entry[2] for entry in entries} - {None}
    except (ValueError, LookupError, TypeError):
        file.unlink()
        return
    sql = f"from unnest([{', '.join(map(literal, named))}]::text[]) except select segment from segments"
    if lost := named and {segment for (segment,) in engine.execute(sql)}:
        with replacing(file) as draft:
            draft.write_text(json.dumps([entry for entry in entries if entry[2] not in lost]), encoding="utf-8")


def _rewrite(writer: Writer, stage: Callable[[date], bool]) -> list[date]:
    """Commit anew each sound day for which `stage` has written a changed run."""
    days = []
    for day in writer.warehouse.days:
        log.info("Searching %s", day)
        if stage(day):
            days.append(day)
        else:
            writer.discard(day)
    if days and _has_catalog_tables(writer.warehouse.settings):
        from rankwh.daily.spark_catalog import rewrite_catalog_days

        rewrite_catalog_days(writer, days)
    if days:
        writer.commit(days, {})
    return days


def _require_no_damage(warehouse: SoundPart, command: str) -> None:
    if warehouse.damaged:
        raise InputError(
            f"{warehouse.damage_report()}\nThose days were passed over, and all others are done. "
            f"Once they are rebuilt or pruned, run `rankwh {command}`."
        )
