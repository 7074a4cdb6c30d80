"""The four inputs of the daily job: their fields, and where each one's rows are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from rankwh.compiler.definitions import attribute_types
from rankwh.engines import Engine
from rankwh.inputs.conversion import Times
from rankwh.inputs.dated_paths import has_date
from rankwh.inputs.fetching import Need, fetch
from rankwh.inputs.fields import Field, FieldType, Reading
from rankwh.inputs.files import find_entries
from rankwh.inputs.layout import File, Stamp, column_key
from rankwh.inputs.pages import with_ids_of_first_pages, with_pages_joined
from rankwh.inputs.scan import Part, naming_damage, scan_query, scan_sound_files
from rankwh.inputs.stores import changed_message, is_address, shown_address
from rankwh.inputs.table import Table, read_table
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from rankwh.package.signals import outcomes_of
from rankwh.results.errors import InputError, suggestion
from rankwh.settings import Settings

LOGS = ("impressions", "events")
FIELDS = {
    "impressions": [
        Field("request_id", "id", required=True),
        Field("item_id", "name", required=True),
        Field("position", "whole", required=True),
        Field("ts", "time", required=True),
        Field("items", "list"),
        *(Field(name, "id") for name in ("user_id", "device_id", "session_id")),
        *(Field(name, "name") for name in ("model", "list_name", "currency", "page_of")),
    ],
    "events": [
        Field("ts", "time", required=True),
        Field("item_id", "name", required=True),
        Field("event_type", "name", required=True),
        *(Field(name, "id") for name in ("request_id", "user_id", "device_id", "event_id")),
        *(Field(name, "name") for name in ("list_name", "currency")),
        Field("items", "list"),
        Field("value", "number"),
    ],
    "items": [Field("item_id", "name", required=True), Field("title", "name"), Field("published_at", "time")],
    "judgments": [
        Field("query", "name", required=True),
        Field("item_id", "name", required=True),
        Field("grade", "number"),
        Field("rater", "name"),
    ],
}
_UNLISTED = {
    "impressions": " A name of your own must also be in `dimensions`, `attributes` or [signals].",
    "items": " A name of your own must also be in `attributes`.",
}
_OUTCOME_TYPES: dict[str, FieldType] = {"any": "flag", "count": "count"}


@dataclass(frozen=True)
class _Scan:
    """What a `path` names, as raw columns."""

    parts: list[Part]
    stamps: dict[File, Stamp]  # from before they were read
    damaged: dict[str, str]
    days: dict[str, date]


@dataclass(frozen=True)
class Source:
    table: Table
    files: list[str]
    unread: list[str]  # the columns that nothing reads
    stamps: dict[File, Stamp] = field(default_factory=dict)  # of the files that are read in place, again and again
    damaged: dict[str, str] = field(default_factory=dict)  # the files that were left out, and what is wrong with each
    days: dict[str, date] = field(default_factory=dict)  # of the files whose {date} tells one
    scan: _Scan | None = None


def fields_of(name: str, settings: Settings) -> list[Field]:
    """The fields that every such input may have, and those that the settings add."""
    added: dict[str, Field] = {}
    if name in ("impressions", "items"):
        added |= {each: Field(each, type_, is_attribute=True) for each, type_ in attribute_types(settings).items()}
    if name == "impressions":
        for outcome, kind in outcomes_of(Package(variables=settings.variables)).items():
            added[outcome] = Field(outcome, _OUTCOME_TYPES.get(kind, "number"), is_outcome=True)
        for dimension in settings.dimensions:
            if added.setdefault(dimension, Field(dimension, "name")).type != "name":
                raise InputError(
                    f"'{dimension}' is a dimension, which is text, and the formula computes with it.\n"
                    f'List another name in attributes, and map it: {dimension}_number = "{dimension}".'
                )
        if settings.judgments or "query" not in map(str.lower, settings.dimensions):
            added["query"] = Field("query", "name", required=settings.judgments is not None)
        if settings.surfaces is not None:
            added["surface"] = Field("surface", "name", required=True)
    # A dimension or an attribute may be one of the fields, such as the currency or the title.
    taken = set(map(str.lower, added))
    return [*(each for each in FIELDS[name] if each.name not in taken), *added.values()]


def open_source(
    engine: Engine, package: Package, settings: Settings, name: str, days: Span, impressions: Source | None = None
) -> Source:
    """An input as a typed query. Of {date} paths, it holds only the given days.

    Open the `impressions` first, and give them with the events: files that hold both are then fetched and parsed once.
    """
    section = settings.inputs[name]
    reading = reading_of(settings, name, days)
    if section.path is None:
        from rankwh.compiler.syntax import read_only

        place = section.table or f"sql of [{name}]"
        table_name = ".".join(map(package.macros.identifier, place.split(".")))
        sql = read_only(_dated(section.sql or f"select * from {table_name}", days), place, engine.dialect)
        parts = [scan_query(engine, sql, place, settings.folder)]
        return _source(engine, package, settings, parts, reading, [place])

    is_stream = name in LOGS and _is_one_stream(settings)
    if not (scan := impressions.scan if impressions and is_stream else None):
        readings = [reading_of(settings, each, days) for each in LOGS] if is_stream else [reading]
        scan = _scan(engine, settings, section.path, readings, days)
    sound = {file: stamp for file, stamp in scan.stamps.items() if file.name not in scan.damaged}
    with _unless_replaced(engine, sound):
        source = _source(engine, package, settings, scan.parts, reading, [file.name for file in sound])
    _refuse_replaced(sound)
    in_place = {file: sound[file] for part in scan.parts for file in part.in_place}
    return replace(source, stamps=in_place, damaged=scan.damaged, days=scan.days, scan=scan)


def _is_one_stream(settings: Settings) -> bool:
    shown, acted = settings.impressions, settings.events
    return acted is not None and (shown.path, shown.encoding, shown.header) == (
        acted.path,
        acted.encoding,
        acted.header,
    )


def _scan(engine: Engine, settings: Settings, path: str, readings: list[Reading], days: Span) -> _Scan:
    """The columns that any of the `readings` wants. Their time chooses rows, or comes parsed, if they agree on it."""
    first, name = readings[0], readings[0].name
    section, is_log = settings.inputs[name], name in LOGS
    if not (entries := find_entries(path, settings.folder, days)):
        when = f" for {days}" if has_date(path) else ""
        base = "" if is_address(path) else f"; it is relative to {settings.file}"
        raise InputError(
            f"no file matches {shown_address(path)}{when}, the path of [{name}].\n"
            f"Check {'the date and ' if when else ''}the path{base}."
        )
    wanted = [column for reading in readings for column in reading.wanted]
    time = first.time_column if all(each.time_column == first.time_column for each in readings) else None
    key = first.time_key if is_log and all(each.time_key == first.time_key for each in readings) else None
    paths = fetch(engine, entries, Need(wanted, days if is_log else None, time))
    header = tuple(section.header or ())
    files = [File(path, entry.name, section.encoding, header) for entry, path in zip(entries, paths, strict=True)]
    stamps = {file: file.stamp() for file in files}
    in_place = is_log and paths == [Path(entry.place) for entry in entries]
    with _unless_replaced(engine, stamps):
        times = Times(key, settings.timezone) if key else None
        parts, damaged = scan_sound_files(engine, files, wanted, times, in_place)
        if damaged and not (parts and is_log):
            raise InputError(damaged[min(damaged)])
    return _Scan(parts, stamps, damaged, {each.name: each.day for each in entries if each.day})


@contextmanager
def _unless_replaced(engine: Engine, stamps: dict[File, Stamp]) -> Iterator[None]:
    """A failure is put down to a file that was replaced meanwhile, or else to one that is damaged inside."""
    try:
        with naming_damage(engine.local, stamps):
            yield
    except InputError:
        _refuse_replaced(stamps)
        raise


def _refuse_replaced(stamps: dict[File, Stamp]) -> None:
    """A text file may grow while it is read. But the rows of a new one must not be read under the old one's header."""
    if replaced := [file.name for file, stamp in stamps.items() if not file.continues(stamp)]:
        raise InputError(changed_message(replaced)) from None


def _source(
    engine: Engine, package: Package, settings: Settings, parts: list[Part], reading: Reading, files: list[str]
) -> Source:
    read = set(map(column_key, reading.wanted))
    unread = dict.fromkeys(name for part in parts for name in part.offered if column_key(name) not in read)
    table = read_table(engine, package, parts, reading)
    if "page_of" in settings.impressions.columns:
        if reading.name == "impressions":
            table = with_pages_joined(engine, package, table, reading.first_position)
        elif reading.name == "events":
            table = with_ids_of_first_pages(engine, package, table)
    return Source(table, files, list(unread))


def _dated(sql: str, days: Span) -> str:
    """So that a query can skip the partitions that are not needed."""
    return sql.replace("{first_day}", str(days.first)).replace("{last_day}", str(days.last))


def reading_of(settings: Settings, name: str, days: Span) -> Reading:
    section = settings.inputs[name]
    fields = fields_of(name, settings)
    names = [each.name for each in fields]
    mapping, where = {}, None
    first_position = settings.impressions.first_position if name == "impressions" else 1
    if section.columns or section.where:
        # sqlglot is slow to import, and a log with our own column names has no use for it.
        from rankwh.compiler.expressions import Expression

        for key, text in section.columns.items():
            if key not in names:
                aside = _UNLISTED.get(name, "")
                raise InputError(f"unknown key '{key}' under [{name}.columns]. {suggestion(key, names)}{aside}")
            sql = text.replace("{first_position}", str(first_position))
            mapping[key] = Expression(sql, f"{key} under [{name}.columns]", windows=key == "request_id")
        where = Expression(_dated(section.where, days), f"where under [{name}]") if section.where else None
    if (timestamp_format := section.timestamp_format) and settings.engine == "spark":
        from rankwh.compiler.functions import java_time_format

        timestamp_format = java_time_format(timestamp_format)
    needs_outcome = name == "impressions" and not (settings.events or settings.judgments)
    return Reading(
        name, fields, mapping, where, timestamp_format, section.decimal, first_position, needs_outcome, section.preset
    )
