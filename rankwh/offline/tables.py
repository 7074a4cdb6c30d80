"""Runs and judgments as tables with named columns: CSV, JSON Lines, Parquet and data frames."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from rankwh.engines.duck import identifier
from rankwh.errors import InputError, count_of
from rankwh.inputs.layout import File, column_key
from rankwh.inputs.scan import FILE, Part, scan_files, scan_query
from rankwh.inputs.spellings import day_order, decimal_mark
from rankwh.inputs.table import Field
from rankwh.inputs.tidy import LINE, PROBLEM
from rankwh.offline.columns import NAMES, choose_columns, lacks_grade, refuse_unnamed_grades
from rankwh.offline.loading import Loaded, Role, Session

_FIELDS = {
    field.name: field
    for field in (
        Field("query_id", "name", required=True),
        Field("item_id", "name", required=True),
        Field("position", "whole", required=True),
        Field("score", "number", required=True),
        Field("model", "name"),
        Field("grade", "number", required=True),
        Field("weight", "number"),
        Field("ts", "time"),
    )
}


def read_files(session: Session, files: Sequence[File], origin: str, role: Role) -> Loaded:
    wanted = [name for spellings in NAMES[role].values() for name in spellings] + list(session.columns.values())
    parts = scan_files(session.engine, files, wanted)
    if lacks_grade(session, _offered(parts[0]), role):
        [part] = scan_files(session.engine, files[:1], _offered(parts[0]))
        refuse_unnamed_grades(session, part.sql, part.kinds, part.origin)
    return _read(session, parts, origin, role)


def read_frame(session: Session, frame: Any, origin: str, role: Role) -> Loaded:
    try:
        session.engine.connection.register("frame", frame)
    except (duckdb.Error, TypeError) as error:
        raise InputError(
            f"{origin} is a {type(frame).__name__} that cannot be read as a table. "
            "Give a path, a dict of queries, or a pandas, Polars or Arrow table."
        ) from error
    offered = list(session.engine.types("from frame"))
    columns = choose_columns(session, offered, origin, role)
    if lacks_grade(session, offered, role):
        refuse_unnamed_grades(session, "from frame", offered, origin)
    select = f"select {', '.join(map(identifier, dict.fromkeys(columns.values())))} from frame"
    part = scan_query(session.engine, select, origin, Path())
    session.engine.connection.unregister("frame")
    return _read(session, [part], origin, role)


def _read(session: Session, parts: Sequence[Part], origin: str, role: Role) -> Loaded:
    choices = [choose_columns(session, _offered(part), part.origin, role) for part in parts]
    columns = choices[0]
    views = {}
    for number, (part, chosen) in enumerate(zip(parts, choices, strict=True)):
        if chosen.keys() != columns.keys():
            raise InputError(f"{part.origin} and {parts[0].origin} have different columns. Export them alike.")
        views[f"{role}_part_{number}"] = _rename(session, part, chosen, f"{role}_part_{number}")

    integers = frozenset(
        name for name in ("query_id", "item_id", "position") if all(v.get(name) == "integer" for v in views.values())
    )
    fields = [_FIELDS[name] for name in next(iter(views.values()))]
    spellings = {field.name: _spelling(session, views, field) for field in fields}
    sql = session.sql("typed", parts=views, fields=fields, integers=integers, spellings=spellings)
    is_text = any(part.is_text for part in parts)
    relation = session.store(role, sql, is_costly=is_text)
    _refuse_bad_rows(session, relation, "line" if is_text else "row")
    if "model" in columns:
        _refuse_several_runs(session, relation, origin, columns["model"])

    values = [field.name for field in fields if field.name not in ("query_id", "item_id", "model")]
    is_labelled = "score" not in map(column_key, columns.values())
    return Loaded(relation, origin, values, integers, is_labelled, _notes(parts[0], columns, role))


def _offered(part: Part) -> list[str]:
    """Of JSON, `offered` has only the keys of the first lines, and `kinds` only the keys that were asked for."""
    return list(dict.fromkeys([*part.kinds, *part.offered]))


def _rename(session: Session, part: Part, columns: dict[str, str], view: str) -> dict[str, str]:
    """Make a view of the part under our names, and return their kinds."""
    for theirs in columns.values():
        kind = part.kinds.get(theirs)
        first = f"select {identifier(theirs)} from ({part.sql}) limit 1"
        # A list in a text file arrives as its text.
        if kind == "list" or (kind == "text" and re.fullmatch(r"\[.*,.*\]", session.engine.value(first) or "")):
            raise InputError(f"{theirs} in {part.origin} holds lists. Give one row for each item.")
    # A JSON key whose every value is null is offered, but not read.
    values = {ours: identifier(theirs) if theirs in part.kinds else "null::text" for ours, theirs in columns.items()}
    if not values.keys() & {"position", "score", "grade"}:
        values["grade"] = "1"
    renamed = ", ".join(f"{value} as {ours}" for ours, value in values.items())
    session.engine.view(view, f"select {renamed}, {FILE}, {LINE}, {PROBLEM} from ({part.sql})")
    return {ours: part.kinds.get(columns[ours], "text") if ours in columns else "integer" for ours in values}


def _spelling(session: Session, views: dict[str, dict[str, str]], field: Field) -> str:
    """The decimal mark or the order of day and month, where a column is text."""
    engine = session.engine
    texts = [view for view, kinds in views.items() if kinds[field.name] == "text"]
    try:
        if texts and field.type == "time":
            return day_order(engine, session.package, texts, field.name)
        commas = (engine.value(f"select 1 from {view} where contains({field.name}, ',') limit 1") for view in texts)
        if field.type == "number" and any(commas):
            return decimal_mark(engine, session.package, texts, field.name)
    except InputError as error:
        # Their remedies are settings, of which there are none here.
        remedy = "times as 2023-07-15 12:00:00" if field.type == "time" else "numbers as 1234.5"
        raise InputError(f"{str(error).splitlines()[0]}\nWrite {remedy}.") from None
    return "."


def _refuse_bad_rows(session: Session, relation: str, unit: str) -> None:
    found = session.row("first_problem", relation=relation)
    if found and found["problems"]:
        file, line, problem = found["first"]
        more = f", and {count_of(found['problems'] - 1, f'more faulty {unit}')}" if found["problems"] > 1 else ""
        raise InputError(f"{file}, {unit} {line:,}: {problem}. Correct or remove it{more}.")


def _refuse_several_runs(session: Session, relation: str, origin: str, column: str) -> None:
    if mixed := session.row("mixed_models", relation=relation):
        raise InputError(
            f"{origin} holds several runs: query '{mixed['query_id']}' has both '{mixed['one']}' and "
            f"'{mixed['another']}' as its {column}. Give each run a table of its own."
        )


def _notes(part: Part, columns: dict[str, str], role: Role) -> list[str]:
    if role == "run" or "grade" in columns:
        return []
    return [f"{part.origin} has no grade column, so each of its rows has grade 1."]
