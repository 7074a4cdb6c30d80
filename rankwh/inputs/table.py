"""The one typed reader, of logs and of eval's tables: from raw columns to typed fields, with each bad value named."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rankwh.engines import Engine
from rankwh.engines.base import Kind
from rankwh.inputs.fields import NTH, Field, Reading
from rankwh.inputs.layout import column_key
from rankwh.inputs.mapping import Mapper
from rankwh.inputs.scan import Part
from rankwh.inputs.spellings import day_order, decimal_mark
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, listed

_DATE = "[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9].*"


@dataclass(frozen=True)
class Table:
    """A query with the fields that the input has, and `file`, `line`, `problem` and `detail`."""

    sql: str
    columns: list[str]
    is_costly: bool  # to read more than once, so it is better stored
    is_text: bool  # whose times are too slow to parse in every query


def read_table(engine: Engine, package: Package, parts: Sequence[Part], reading: Reading) -> Table:
    mapped: dict[str, dict[str, Kind]] = {}
    known = {column_key(name) for part in parts for name in part.kinds}
    if reading.preset:
        _require_layout(parts, reading, known)
        parts = [_with_json(engine, package, part, reading) for part in parts]
    elif reading.where and len(parts) > 1:
        # In one stream of lists and events, a JSON file that has none of this input's rows may lack its keys too.
        parts = [p for p in parts if p.has_header or Mapper(engine, package, p, reading, known).has_rows()] or parts
    for number, part in enumerate(parts, 1):
        view = f"mapped_{reading.name}_{number}"
        sql, mapped[view] = Mapper(engine, package, part, reading, known).mapped()
        engine.view(view, sql)

    present = [each for each in (*reading.fields, NTH) if any(each.name in kinds for kinds in mapped.values())]
    present = [_settled(engine, package, mapped, each) if each.type == "ordered" else each for each in present]
    spellings: dict[str, Any] = {}
    for each in present:
        as_text = [view for view, kinds in mapped.items() if kinds.get(each.name) == "text"]
        if as_text and each.type == "number":
            # A ranker's scores often have three decimals, and never marks for thousands.
            has_semicolons = reading.name != "run" and any(part.has_semicolons for part in parts)
            spellings[each.name] = reading.decimal or decimal_mark(engine, package, as_text, each.name, has_semicolons)
        elif each.type == "time":
            # In a log, timestamp_format is that of ts.
            given = None if each.is_attribute and reading.name == "impressions" else reading.timestamp_format
            if as_text or given:
                spellings[each.name] = given or day_order(engine, package, as_text, each.name)

    has_lists = any("rankwh_is_empty" in kinds or "rankwh_sharers" in kinds for kinds in mapped.values())
    # An expression may be slow, or give another value each time, as uuid() does.
    computes = reading.where is not None or not all(each.is_column for each in reading.mapping.values())
    is_costly = computes or has_lists or any(spelling != "." for spelling in spellings.values())
    has_text_times = any(
        each.type == "time" and kinds.get(each.name) == "text" for each in present for kinds in mapped.values()
    )
    is_text = has_text_times and any(part.is_text for part in parts)
    # What is read again and again is searched once for text that needs cleaning. Most has none, and passes as it is.
    for (view, kinds), part in zip(mapped.items(), parts, strict=True):
        texts = [each for each in present if kinds.get(each.name) == "text" and each.type in ("id", "name")]
        if texts and not (is_costly or reading.is_stored):
            search = package.query("reading/unclean", view=view, fields=texts, is_trimmed=part.is_trimmed)
            unclean = [row["name"] for row in engine.rows(search)]
            kinds |= {each.name: "other" for each in texts if each.name not in unclean}

    sql = package.query("reading/typed", parts=mapped, fields=present, spellings=spellings)
    return Table(sql, [each.name for each in present] + ["file", "line", "problem", "detail"], is_costly, is_text)


def _settled(engine: Engine, package: Package, mapped: Mapping[str, Mapping[str, Kind]], ordered: Field) -> Field:
    is_date = package.macros.matches(package.macros.identifier(ordered.name), _DATE)
    holds_times = any(
        kinds.get(ordered.name) in ("local time", "instant")
        or (kinds.get(ordered.name) == "text" and engine.rows(f"select 1 from {view} where {is_date} limit 1"))
        for view, kinds in mapped.items()
    )
    return replace(ordered, type="time" if holds_times else "number")


def _require_layout(parts: Sequence[Part], reading: Reading, known: set[str]) -> None:
    """A log without the preset's time is of another layout, or its tracker lets the time be left out."""
    columns = reading.mapping["ts"].columns if "ts" in reading.mapping else []
    if columns and parts[0].offered and not known.intersection(map(column_key, columns)):
        raise InputError(
            f"{parts[0].origin} has no column '{columns[0]}', which the preset {reading.preset} reads. "
            f"It has: {listed(parts[0].offered, most=20)}.\n"
            f"Log the time of every row under that name, map ts under [{reading.name}.columns], "
            "or choose another preset."
        )


def _with_json(engine: Engine, package: Package, part: Part, reading: Reading) -> Part:
    """Nested columns as JSON text, in which a field that is absent is null, as it is in a JSON file."""
    wanted = set(map(column_key, reading.wanted))
    types = {} if part.is_text else engine.types(part.sql)
    nested = [
        name
        for name, type_ in types.items()
        if column_key(name) in wanted and re.match(r"(?i)struct|map|array|.*\]", type_)
    ]
    if not nested:
        return part
    macros = package.macros
    sql = macros.replaced(part.sql, {name: macros.text(f"to_json({macros.identifier(name)})") for name in nested})
    return replace(part, sql=sql, kinds=part.kinds | dict.fromkeys(nested, "text"))
