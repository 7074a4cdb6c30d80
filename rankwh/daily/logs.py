"""The logs around some days, staged on an engine: where `metrics` and `verify` begin."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from rankwh.compiler.definitions import daily_package
from rankwh.daily.damage import Damage, days_held_open, pinned
from rankwh.daily.lookups import refuse_bad_lookup
from rankwh.daily.models import for_days
from rankwh.daily.rejections import unreadable_files
from rankwh.engines import DuckDB, Engine, EngineError
from rankwh.inputs.discretion import discreet
from rankwh.inputs.mapping import no_outcome
from rankwh.inputs.scan import naming_damage
from rankwh.inputs.sources import LOGS, Source, fields_of, open_source
from rankwh.inputs.stores import changed_message
from rankwh.inputs.table import Table
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Row, Rows
from rankwh.settings import Input, Settings

log = logging.getLogger(__name__)

_EARLIEST = datetime(1990, 1, 1)
_FAR_AHEAD = timedelta(days=30)  # of the clock, and of the rest of a file
_FURTHEST_ZONE = timedelta(hours=14)  # ahead of UTC. Nothing says in which zone a folder is dated.


@dataclass(frozen=True)
class Logs:
    engine: Engine
    settings: Settings
    package: Package
    now: datetime
    sources: dict[str, Source] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)  # a query of all that was read of each log
    # Of impressions and events: a row for each day and, for events, each type.
    inventory: dict[str, Rows] = field(default_factory=dict)
    # The days of the span that a damaged file bears on, each with the cause and the remedy. They must be refused.
    faults: dict[date, str] = field(default_factory=dict)
    # The days that must stay provisional, because a file within their attribution window could not be read.
    unfinished: dict[date, str] = field(default_factory=dict)
    stamp: Row | None = None  # see stamps.py

    def using(self, **variables: object) -> "Logs":
        """The same logs, with more that the models are told about them."""
        return replace(self, package=self.package.using(**variables))

    def for_days(self, span: Span) -> "Logs":
        return replace(self, package=for_days(self.package, span))

    def days_with_impressions(self, span: Span) -> dict[date, int]:
        """Row counts by calendar day."""
        return {row["day"]: row["row_count"] for row in self.inventory["impressions"] if row["day"] in span}

    def extent(self, name: str) -> Row:
        """The first and last day of all that was read of an input; a scan, so it is for messages."""
        try:
            return self.engine.rows(self.package.query("reading/extent", source=self.typed[name]))[0]
        except EngineError as error:
            raise InputError(f"cannot read [{name}]: {discreet(error, self.settings.inputs[name].own_sql)}") from None

    def no_impressions(self, span: Span) -> InputError:
        extent = self.extent("impressions")
        found, advice = "have no rows", "Check the date, and that the export has run."
        if extent["first"]:
            days = Span(extent["first"], extent["last"])
            found = f"cover {days}"
            advice += f" If those days are wrong, set timestamp_format.\nTo build them, give {days.options}."
        return InputError(
            f"no impressions on {span} ({self.settings.timezone}); those that were read {found}.\n{advice}"
        )


@contextmanager
def open_logs(
    settings: Settings,
    span: Span,
    scratch: Path | None = None,
    now: datetime | None = None,
    *,
    keep_faults: bool = False,
) -> Iterator[Logs]:
    """Read each input once, however many days the span has.

    A damaged file that bears on one of them is an error, unless the caller asks to deal with `faults` day by day.
    """
    settings.require_logs()
    now = now or datetime.now(UTC)
    package = for_days(daily_package(settings, now), span).using(adds_row_keys=settings.engine == "duckdb")
    # Each call has a folder of its own, as engines number their scratch files from 1.
    own = tempfile.TemporaryDirectory(prefix="rankwh-", dir=scratch)
    with own as folder, _engine(settings, Path(folder)) as engine, _unchanged() as sources:
        logs, damaged = Logs(engine, settings, package, now), []
        for name, section in settings.inputs.items():
            log.info("Reading %s", name)
            try:
                days = days_to_read(settings, package, name, span)
                source = open_source(engine, logs.package, settings, name, days, logs.sources.get("impressions"))
                sources.append(source)
                with naming_damage(engine.local, source.stamps):
                    logs, damages = _stage(logs, name, source)
            except EngineError as error:
                raise _unreadable(name, section, package, error) from None
            damaged += damages
        _require_attributes(logs)
        for days, message in damaged:
            logs = _with_damage(logs, span, days, message)
        if logs.faults and not keep_faults:
            raise InputError(logs.faults[min(logs.faults)])
        try:
            files = [file for source in sources for file in source.stamps]
            with naming_damage(engine.local, files), engine.joins_as_written():
                yield logs
        except EngineError as error:
            # Spark runs an input's query only when its rows are needed, so it may fail this late.
            if settings.engine == "spark" and (sql := [each.sql for each in settings.inputs.values() if each.sql]):
                raise EngineError(discreet(error, sql)) from None
            raise


@contextmanager
def _unchanged() -> Iterator[list[Source]]:
    """Each query reads a Parquet file anew. So a change to one explains any failure, and spoils any success."""
    sources: list[Source] = []
    try:
        yield sources
    finally:
        if changed := [file.name for each in sources for file, stamp in each.stamps.items() if file.stamp() != stamp]:
            raise InputError(changed_message(changed)) from None


def _with_damage(logs: Logs, span: Span, days: Span, message: str) -> Logs:
    refused = {day: message for day in days if day in span}
    held = {day: message for day in days_held_open(logs.package, logs.settings, days) if day in span}
    if not refused and not held:
        log.info("A damaged file of %s is left out, as it has no bearing on %s: %s", days, span, message)
    return replace(logs, faults=refused | logs.faults, unfinished=held | logs.unfinished)


def _engine(settings: Settings, scratch: Path) -> Engine:
    if settings.engine == "spark":
        from rankwh.engines.spark import Spark

        return Spark(scratch, settings)
    return DuckDB(scratch, timezone=settings.timezone, memory_limit=settings.memory_limit)


def _unreadable(name: str, section: Input, package: Package, error: EngineError) -> InputError:
    if (comma := package.macros.doubtful_comma()) in str(error):
        return InputError(f'in [{name}], {comma}.\nSet decimal = "," or decimal = "." there.')
    remedy = "Check its files and its expressions. Where some values do not fit a cast, use try_cast."
    if "Malformed JSON" in str(error):
        remedy = "A cell whose fields are read must be JSON, which pandas' to_csv does not write. Export JSON Lines."
    return InputError(f"cannot read [{name}]: {discreet(error, section.own_sql)}\n{remedy}")


def _stage(logs: Logs, name: str, source: Source) -> tuple[Logs, list[tuple[Span, str]]]:
    """Make the relation source_NAME, and its staging model. Also returns each damaged file's days and message."""
    engine, is_log = logs.engine, name in LOGS
    _require_columns(logs.settings, name, source)
    logs = replace(logs, sources=logs.sources | {name: source})
    logs = logs.using(**{f"{name}_columns": source.table.columns + (["day"] if is_log else [])})
    damaged = []
    if is_log:
        logs, unreadable = _date_rows(logs, name, source.table)
        damages = [Damage(*pair) for pair in source.damaged.items()] + unreadable
        damaged = pinned(engine, logs.package, source.days, logs.typed[name], damages)
    else:
        engine.spool(f"source_{name}", source.table.sql)
        refuse_bad_lookup(engine, logs.package, name, source)
    engine.view(f"stg_rankwh__{name}", logs.package.model(f"stg_rankwh__{name}").sql)
    return _with_inventory(logs, name) if is_log else logs, damaged


def _date_rows(logs: Logs, name: str, table: Table) -> tuple[Logs, list[Damage]]:
    """Give every row a day; one without a usable time borrows its neighbour's. Files with many such are damaged."""
    engine, package, typed = logs.engine, logs.package, table.sql
    if table.is_text:
        # Text is parsed before it is filtered, or each test on the time would parse it again.
        engine.spool(f"typed_{name}", typed)
        typed = f"select * from typed_{name}"
    bounds = _EARLIEST, logs.now.replace(tzinfo=None, microsecond=0) + _FAR_AHEAD
    dated = partial(package.query, "reading/dated", keeps_history="event_id" in table.columns)
    is_costly = logs.settings.timezone != "UTC" or (table.is_costly and not table.is_text)
    store = engine.spool if is_costly else engine.view
    # What is costly is read once, so the odd times are kept with the days that are wanted.
    store(f"dated_{name}", dated(source=typed, bounds=bounds if is_costly else None))
    searched = f"select * from dated_{name}" if is_costly else typed
    damages, has_undated = [], False
    if engine.rows(package.query("reading/odd_time", source=searched, bounds=bounds)):
        typed = _without_wild_times(logs, name, typed, table.columns, bounds[1].date())
        store(f"dated_{name}", dated(source=typed, bounds=None))
        has_undated = bool(engine.rows(f"select 1 from dated_{name} where ts is null limit 1"))
    if has_undated:
        logs = logs.using(undated=[*package.variables.get("undated", []), name])
        engine.table(f"undated_{name}", package.query("reading/undated", source=typed))
        damages = unreadable_files(engine, package, logs.settings, name, typed)
    source = package.query("reading/source", name=name, columns=table.columns, has_undated=has_undated)
    engine.view(f"source_{name}", source)
    return replace(logs, typed=logs.typed | {name: typed}), damages


def _without_wild_times(logs: Logs, name: str, typed: str, columns: list[str], horizon: date) -> str:
    engine, query = logs.engine, partial(logs.package.query, source=typed, earliest=_EARLIEST)
    engine.table(f"future_days_{name}", query("reading/future_days", horizon=horizon, gap=_FAR_AHEAD.days))
    wild = f"select 1 from ({typed}) as typed where ts < timestamp '{_EARLIEST}' limit 1"
    if not engine.rows(f"select 1 from future_days_{name} limit 1") and not engine.rows(wild):
        return typed
    engine.spool(f"plausible_{name}", query("reading/plausible", name=name, columns=columns))
    return f"select * from plausible_{name}"


def _with_inventory(logs: Logs, name: str) -> Logs:
    """Count a log's rows. What it turns out not to hold, the models need not look for."""
    engine, staged = logs.engine, f"stg_rankwh__{name}"
    inventory = engine.rows(logs.package.query("reading/inventory", name=name))
    facts = {f"{name}_are_clean": not engine.rows(f"select 1 from {staged} where problem is not null limit 1")}
    if name == "events":
        signals = [row for row in inventory if row["event_type"]]
        facts["events_by_request_id"] = any(row["with_request_id"] for row in signals)
        facts["events_by_user_id"] = any(row["with_request_id"] < row["row_count"] for row in signals)
    return replace(logs, inventory=logs.inventory | {name: inventory}).using(**facts)


def days_to_read(settings: Settings, package: Package, name: str, span: Span) -> Span:
    """Of a log, the days within reach of attribution, and those under which their late rows may be filed."""
    if name not in LOGS:
        return span
    reach = package.macros.reach()
    last_filed = settings.start_of(span.last + timedelta(days=1)) + settings.settling_time + _FURTHEST_ZONE
    return span.widened(reach["before"], max(reach["after"], (last_filed.date() - span.last).days))


def _require_columns(settings: Settings, name: str, source: Source) -> None:
    columns = source.table.columns
    if name == "events" and {"request_id", "user_id", "device_id"}.isdisjoint(columns):
        raise InputError(
            f"{source.files[0]} has no request_id, user_id or device_id, so its events cannot be credited.\n"
            'Name one of them under [events.columns], as request_id = "your_column".'
        )
    hides = settings.inputs[name].hides
    if "device_id" in columns and hides("user_id") and not hides("device_id"):
        raise InputError(
            f"[{name}.columns] keeps user_id out of the warehouse, but device_id would be stored as it is.\n"
            'Map device_id to a hash there too, or leave it out with device_id = "null".'
        )
    has_outcomes = any(each.is_outcome and each.name in columns for each in fields_of(name, settings))
    if name == "impressions" and not (settings.events or settings.judgments or has_outcomes):
        raise InputError(no_outcome(source.files[0]))
    for dimension in settings.dimensions if name == "impressions" else []:
        if dimension not in columns:
            raise InputError(
                f"{source.files[0]} has no column '{dimension}', which is listed in dimensions.\n"
                f'Name the right one under [impressions.columns], as {dimension} = "your_column".'
            )


def _require_attributes(logs: Logs) -> None:
    sources = [source for name, source in logs.sources.items() if name in ("impressions", "items")]
    for name in logs.settings.attributes:
        if not any(name in source.table.columns for source in sources):
            files = " or ".join(source.files[0] for source in sources)
            unread = [column for source in sources for column in source.unread]
            raise InputError(
                f"'{name}' is listed in attributes, but is no column of {files}. "
                f"{suggestion(name, unread) if unread else ''}\n"
                f'Name the right one under [impressions.columns] or [items.columns], as {name} = "your_column".'
            )
