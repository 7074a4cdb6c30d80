"""Runs, judgments and catalogues as tables with named columns: CSV, JSON Lines, Parquet and data frames."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from rankwh.engines import EngineError
from rankwh.engines.duck import file_list, identifier
from rankwh.inputs.fields import Field, FieldType, Reading
from rankwh.inputs.layout import File, column_key, find_layout, is_row_of_data
from rankwh.inputs.scan import ORIGIN, Part, scan_files, scan_query
from rankwh.inputs.spellings import Ambiguous
from rankwh.inputs.table import read_table
from rankwh.inputs.totals import refuse_totals_row
from rankwh.offline.cells import one_row_per_item
from rankwh.offline.columns import (
    choose_columns,
    known_names,
    lacks_grade,
    naming,
    refuse_unnamed_grades,
    useful_columns,
)
from rankwh.offline.grades import grade_advice
from rankwh.offline.loading import Loaded, Role, Session, unrated_notes
from rankwh.results.errors import InputError, count_of, listed

_NAMES = ("query_id", "item_id", "model", "request", "user", "segment")
# Every other column is a number. A label is the text of a grade.
_TYPES: dict[str, FieldType] = {"position": "whole", "ts": "time", "label": "id"}
_TYPES |= dict.fromkeys([*_NAMES, "user_id", "category"], "name")
_REQUIRED = ("query_id", "item_id", "position", "score", "grade")


def read_files(session: Session, files: Sequence[File], origin: str, role: Role) -> Loaded:
    known = known_names(session, role)
    header = _header(session, files[0], known)
    parts = scan_files(session.engine, files, [*known, *useful_columns(session, header, role)])
    parts[0] = replace(parts[0], offered=parts[0].offered or header)
    if lacks_grade(session, _offered(parts[0]), role):
        [part] = scan_files(session.engine, files[:1], _offered(parts[0]))
        refuse_unnamed_grades(session, part.sql, part.kinds, part.origin)
    return _read(session, parts, origin, role)


def read_frame(session: Session, frame: Any, origin: str, role: Role) -> Loaded:
    try:
        session.engine.connection.register("frame", frame)
    except (duckdb.Error, TypeError) as error:
        forms = "a path" if role == "catalogue" else "a path, a dict of queries, a matrix"
        raise InputError(
            f"{origin} is a {type(frame).__name__} that cannot be read as a table. "
            f"Give {forms}, or a pandas, Polars or Arrow table."
        ) from error
    offered = tuple(session.engine.types("from frame"))
    if lacks_grade(session, offered, role):
        refuse_unnamed_grades(session, "from frame", offered, origin)
    columns = useful_columns(session, offered, role) or offered[:1]
    part = scan_query(session.engine, f"select {', '.join(map(identifier, columns))} from frame", origin, Path())
    session.engine.connection.unregister("frame")
    return _read(session, [replace(part, offered=offered)], origin, role)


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


def _read(session: Session, parts: Sequence[Part], origin: str, role: Role) -> Loaded:
    if role != "catalogue":
        parts = [one_row_per_item(session, part, _offered(part), role) for part in parts]
    choices = [choose_columns(session, _offered(part), part.origin, role) for part in parts]
    columns = choices[0]
    for part, chosen in zip(parts, choices, strict=True):
        if chosen.keys() != columns.keys():
            raise InputError(f"{part.origin} and {parts[0].origin} have different columns. Export them alike.")
    parts = [_renamed(part, chosen, role) for part, chosen in zip(parts, choices, strict=True)]
    fields = _fields(session, parts)
    is_text = any(part.is_text for part in parts)
    relation = session.store(role, _typed(session, parts, fields, role), is_costly=is_text)
    if role == "catalogue":
        refuse_totals_row(session.engine, session.package, relation)
    if unrated := _refuse_bad_rows(session, relation, fields, "line" if is_text else "row"):
        session.engine.view("rated", f"select * from {relation} where not isnan(grade)")
        relation = "rated"
    for ours in columns:
        if ours in ("model", "request", "user"):
            _refuse_several_lists(session, relation, origin, ours, columns[ours])
        elif ours.startswith("rival"):
            _refuse_two_orders(session, relation, origin, ours, columns)

    values = [each.name for each in fields if each.name not in (*_NAMES, "label") and "rival" not in each.name]
    integers = frozenset(each.name for each in fields if each.type == "integer")
    is_labelled = "score" not in (column_key(columns[name]) for name in values if name in columns)
    notes = _notes(session, parts[0], columns, role) + unrated_notes(unrated)
    return Loaded(relation, origin, values, integers, is_labelled, notes, has_segment="segment" in columns)


def _offered(part: Part) -> list[str]:
    """Of JSON, `offered` has only the keys of the first lines, and `kinds` only the keys that were asked for."""
    return list(dict.fromkeys([*part.kinds, *part.offered]))


def _renamed(part: Part, columns: dict[str, str], role: Role) -> Part:
    # A JSON key whose every value is null is offered, but not read.
    values = {ours: identifier(theirs) if theirs in part.kinds else "null::text" for ours, theirs in columns.items()}
    kinds = {ours: part.kinds.get(theirs, "text") for ours, theirs in columns.items()}
    if role == "judgments":
        values["label"], kinds["label"] = values.setdefault("grade", "1"), kinds.setdefault("grade", "integer")
    renamed = ", ".join(f"{value} as {ours}" for ours, value in values.items())
    return replace(part, sql=f"select {renamed}, {ORIGIN} from ({part.sql})", kinds=kinds)


def _fields(session: Session, parts: Sequence[Part]) -> list[Field]:
    """A row tells only of its first unreadable value, so those that may be forgiven come last."""
    fields = []
    for name in sorted(parts[0].kinds, key=lambda name: name.startswith(("grade", "rival"))):
        kinds = {part.kinds[name] for part in parts}
        if name in ("query_id", "item_id", "position") and kinds == {"integer"}:
            fields.append(Field(name, "integer"))
        elif name != "label" or session.grades or "text" in kinds:
            fields.append(Field(name, _TYPES.get(name, "number")))
    return fields


def _typed(session: Session, parts: Sequence[Part], fields: Sequence[Field], role: Role) -> str:
    try:
        table = read_table(session.engine, session.package, parts, Reading(role, fields))
    except Ambiguous as error:
        evidence = str(error).splitlines()[0]
        raise InputError(f"{evidence}\nWrite numbers as 1234.5, and times as 2023-07-15 12:00:00.") from None
    return session.sql("labelled", source=table.sql, grades=session.grades) if "label" in table.columns else table.sql


def _refuse_bad_rows(session: Session, relation: str, fields: Sequence[Field], unit: str) -> int:
    """A row with an empty grade is no fault, but no judgment either. Returns how many there are."""
    names = [each.name for each in fields]
    required = [name for name in names if name in _REQUIRED]
    numbers = [name for name in names if name in ("position", "score", "grade", "weight", "popularity")]
    [found] = session.engine.rows(
        session.sql("first_problem", relation=relation, fields=names, required=required, numbers=numbers)
    )
    if not found["problems"]:
        return int(found["unrated"])
    file, line, code, value, reason = found["first"]
    fault, _, name = code.partition("_")
    if fault == "no" and name in names:
        reason = f"the {name} is missing{' or NaN' if name == 'score' else ''}"
    elif fault == "unreadable" and name in names:
        wanted = {"position": "a whole number from 0 up", "ts": "a time"}.get(name, "a number")
        reason = f"the {name} '{value}' is not {'in --grades' if name == 'grade' and session.grades else wanted}"
    more = f", and {count_of(found['problems'] - 1, f'more faulty {unit}')}" if found["problems"] > 1 else ""
    message = f"{file}, {unit} {line:,}: {reason or code}. Correct or remove it{more}."
    if code == "unreadable_grade" and "label" in names:
        labels = session.engine.execute(f"select distinct label from {relation} where label <> '' order by 1 limit 13")
        message += f"\n{grade_advice(session)}."
        message += f" The column holds: {listed((label for (label,) in labels), most=12)}." if len(labels) < 13 else ""
    raise InputError(message)


def _refuse_several_lists(session: Session, relation: str, origin: str, ours: str, column: str) -> None:
    if not (mixed := session.row("mixed", relation=relation, column=ours)):
        return
    evidence = f"query '{mixed['query_id']}' has both '{mixed['one']}' and '{mixed['another']}' as its {column}"
    if ours == "model":
        raise InputError(f"{origin} holds several runs: {evidence}. Give each run a table of its own.")
    raise InputError(
        f"{origin} holds several lists for one query: {evidence}.\nKeep one list for each query, or give each list "
        f"an id and judgments of its own, and name it: --column query_id={column}. If they are one list, drop {column}."
    )


def _refuse_two_orders(session: Session, relation: str, origin: str, rival: str, columns: dict[str, str]) -> None:
    """Most tables are stored in order, and one pass then clears them without a sort."""
    if session.engine.value(session.sql("is_in_order", relation=relation, score=rival)):
        return
    if found := session.row("disagreement", relation=relation, score=rival):
        position, score = columns["position"], columns[rival]
        raise InputError(
            f"{origin} has two orders, which disagree: in query '{found['query_id']}', item '{found['item_id']}' at "
            f"{position} {found['position']} has a higher {score} than an item before it.\n"
            f"To order by {score}, give {naming('score', score)}. "
            f"To keep {position}, give --column position={position}."
        )


def _notes(session: Session, part: Part, columns: dict[str, str], role: Role) -> list[str]:
    if role != "judgments" or "grade" in columns or "grade" in session.columns:
        return []
    return [f"{part.origin} has no grade column, so each of its items has grade 1."]
