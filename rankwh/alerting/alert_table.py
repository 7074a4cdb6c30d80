"""daily_alerts: every check's result, for BI tools."""

import json
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import date

from rankwh.engines.duck import DuckDB, file_list
from rankwh.results.errors import InputError
from rankwh.results.rows import Row
from rankwh.warehouse import Warehouse
from rankwh.warehouse.tables import ALERTS_COLUMNS
from rankwh.warehouse.writer import open_writer

log = logging.getLogger(__name__)

TABLE = "daily_alerts"


def read(warehouse: Warehouse, days: Iterable[date]) -> list[Row]:
    if TABLE not in warehouse.manifest.tables:
        return []
    with warehouse.connect([TABLE], days) as engine:
        return engine.rows(f"select * from {TABLE}")


def save(warehouse: Warehouse, rule: str, checked: Collection[Row]) -> None:
    """Replace the rule's rows of each day and surface that was checked. A failure to write is only a warning."""
    replaced = {(row["dt"], rule, row.get("surface")) for row in checked}
    days: dict[date, list[Row]] = defaultdict(list)
    for row in checked:
        days[row["dt"]].append(row | {"rule": rule})
    saved: dict[date, list[Row]] = defaultdict(list)
    for row in read(warehouse, days):
        saved[row["dt"]].append(row)
        if (row["dt"], row["rule"], row.get("surface")) not in replaced:
            days[row["dt"]].append(row)

    if changed := {day: rows for day, rows in days.items() if not _are_same(rows, saved[day])}:
        try:
            _write(warehouse, changed)
        except InputError as error:
            log.warning("%s was not updated: %s", TABLE, str(error).splitlines()[0])


def _are_same(new: list[Row], old: list[Row]) -> bool:
    """The last digits of a sum of doubles depend on the order of the threads."""

    def rounded(rows: list[Row]) -> set[tuple[object, ...]]:
        cells = ((row.get(column) for column in ALERTS_COLUMNS) for row in rows)
        return {tuple(f"{cell:.8g}" if isinstance(cell, float) else cell for cell in row) for row in cells}

    return rounded(new) == rounded(old)


def _write(checked: Warehouse, days: Mapping[date, list[Row]]) -> None:
    with open_writer(checked.settings, wait=False) as writer, DuckDB(writer.scratch) as engine:
        if any(writer.warehouse.runs.get(day) != checked.runs[day] for day in days):
            raise InputError("its days changed while they were being checked.")
        file = engine.scratch_file(".json")
        file.write_text(json.dumps([row for rows in days.values() for row in rows], default=str), encoding="utf-8")
        types = {name: type_.upper() for name, (type_, _) in ALERTS_COLUMNS.items()}
        if checked.settings.surfaces is None:
            del types["surface"]
        sql = f"select * from read_json({file_list([file])}, columns = {types}, hive_partitioning = false)"
        engine.write_days(sql, {day: writer.new_folder(TABLE, day) for day in days})
        for day in days:
            writer.carry_over(day)
        columns = {name: {"type": type_, "text": ALERTS_COLUMNS[name][1]} for name, type_ in engine.types(sql).items()}
        writer.commit(days, {TABLE: columns})
