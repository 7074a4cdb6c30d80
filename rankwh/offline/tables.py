"""Runs, judgments and catalogues as tables with named columns: CSV, JSON Lines, Parquet and data frames."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from rankwh.engines import EngineError
from rankwh.engines.duck import file_list, identifier
from rankwh.inputs.layout import File, column_key, find_layout, is_row_of_data
from rankwh.inputs.scan import ORIGIN, Part, scan_files, scan_query
from rankwh.offline.cells import one_row_per_item, without_objects
from rankwh.offline.columns import choose_columns, known_names, lacks_grade, refuse_unnamed_grades, useful_columns
from rankwh.offline.loading import Raw, Role, Session
from rankwh.results.errors import InputError


def raw_files(session: Session, files: Sequence[File], origin: str, role: Role) -> Raw:
    known = known_names(session, role)
    header = _header(session, files[0], known)
    parts = scan_files(session.engine, files, [*known, *useful_columns(session, header, role)])
    parts[0] = replace(parts[0], offered=parts[0].offered or header)
    return _chosen(session, parts, origin, role)


def raw_frame(session: Session, frame: Any, origin: str, role: Role) -> Raw:
    try:
        session.engine.connection.register("frame", frame)
    except (duckdb.Error, TypeError) as error:
        forms = "a path" if role == "catalogue" else "a path, a dict of queries, a matrix"
        raise InputError(
            f"{origin} is a {type(frame).__name__} that cannot be read as a table. "
            f"Give {forms}, or a pandas, Polars or Arrow table."
        ) from error
    offered = tuple(session.engine.types("from frame"))
    columns = useful_columns(session, offered, role) or offered[:1]
    part = scan_query(session.engine, f"select {', '.join(map(identifier, columns))} from frame", origin, Path())
    session.engine.connection.unregister("frame")
    return _chosen(session, [replace(part, offered=offered)], origin, role)


def _header(session: Session, file: File, known: Sequence[str]) -> tuple[str, ...]:
    """A text file's columns. If it is damaged, the scan says how."""
    keys = set(map(column_key, known))
    layout = find_layout(file, keys)
    if is_row_of_data(layout, keys):
        raise InputError(
            f"{file.name} has no header: line {layout.header_line} holds values, not the names of columns. "
            "Add a line of names, such as query_id,item_id,score."
        )
    if layout.format == "json array":
        with suppress(EngineError):
            return tuple(session.engine.types(f"from read_json({file_list([file.path])}, hive_partitioning = false)"))
    return layout.columns


def _chosen(session: Session, parts: Sequence[Part], origin: str, role: Role) -> Raw:
    if role != "catalogue":
        parts = [without_objects(session, part, _offered(part), role) for part in parts]
    if lacks_grade(session, _offered(parts[0]), role):
        refuse_unnamed_grades(session, parts[0].sql, parts[0].kinds, parts[0].origin)
    if role != "catalogue":
        parts = [one_row_per_item(session, part, _offered(part), role) for part in parts]
    choices = [choose_columns(session, _offered(part), part.origin, role) for part in parts]
    columns = choices[0]
    for part, chosen in zip(parts, choices, strict=True):
        if chosen.keys() != columns.keys():
            raise InputError(f"{part.origin} and {parts[0].origin} have different columns. Export them alike.")
    is_ungraded = role == "judgments" and "grade" not in columns and "grade" not in session.columns
    notes = [f"{parts[0].origin} has no grade column, so each of its items has grade 1."] if is_ungraded else []
    parts = [_renamed(part, chosen) for part, chosen in zip(parts, choices, strict=True)]
    return Raw(parts, origin, "line" if any(part.is_text for part in parts) else "row", columns, notes)


def _offered(part: Part) -> list[str]:
    """Of JSON, `offered` has only the keys of the first lines, and `kinds` only the keys that were asked for."""
    return list(dict.fromkeys([*part.kinds, *part.offered]))


def _renamed(part: Part, columns: dict[str, str]) -> Part:
    # A JSON key whose every value is null is offered, but not read.
    values = {ours: identifier(theirs) if theirs in part.kinds else "null::text" for ours, theirs in columns.items()}
    kinds = {ours: part.kinds.get(theirs, "text") for ours, theirs in columns.items()}
    renamed = ", ".join(f"{value} as {ours}" for ours, value in values.items())
    return replace(part, sql=f"select {renamed}, {ORIGIN} from ({part.sql})", kinds=kinds)
