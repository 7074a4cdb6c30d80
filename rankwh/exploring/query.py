"""`rankwh query`."""

import re

from rankwh.compiler.syntax import read_only
from rankwh.engines import EngineError
from rankwh.engines.duck import literal
from rankwh.exploring.narrowing import days_seen
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows
from rankwh.selection.statuses import unsound_days
from rankwh.settings import Config, load_settings
from rankwh.warehouse.store import Warehouse
from rankwh.warehouse.tables import built_tables


def query(sql: str, *, config: Config = "rankwh.toml") -> Rows:
    """Run one SELECT on the published tables. The notes name the days that are doubtful or refused."""
    statement = read_only(sql, "the query")
    warehouse = Warehouse.open(load_settings(config), may_be_empty=True)
    tables = list(warehouse.manifest.tables)
    # Making a view reads its days' files, so it gets only the days that the query can see.
    named = [table for table in sorted({*tables, *built_tables()}) if re.search(rf"(?i)\b{table}\b", statement)]
    with warehouse.connect([], []) as engine:
        engine.execute(f"set TimeZone = {literal(warehouse.settings.timezone)}")  # for current_date and the like
        for table in sorted({*tables, *named}):
            days = days_seen(engine, statement, table, warehouse.commits) if table in named else []
            engine.view(table, warehouse.select(table, days))
        try:
            rows = engine.rows(statement)
        except EngineError as error:
            warehouse.blame_damage(error)
            raise InputError(f"the query failed: {error}\nThe tables are: {', '.join(tables)}.") from error
    rows.notes += unsound_days(warehouse.statuses()) if named else []
    return rows
