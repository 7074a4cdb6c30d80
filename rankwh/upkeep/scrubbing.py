"""`rankwh scrub`: clear the secrets that old days may hold."""

import json
from datetime import date

from rankwh.daily import provenance
from rankwh.engines.duck import DuckDB
from rankwh.results.errors import count_of
from rankwh.results.rows import Rows
from rankwh.settings import Config
from rankwh.upkeep.changes import PUBLISH_NOTE, existing, require_no_damage, rewrite
from rankwh.warehouse.deleting import sweep
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.stored_settings import is_in_the_clear
from rankwh.warehouse.writer import open_writer


def scrub(*, config: Config = "rankwh.toml") -> Rows:
    """Clear what release 0.1.0 stored in the clear: SQL in runs.settings, and log lines in rejected_rows.detail.

    Returns a row for each day that had either.
    """
    with open_writer(existing(config)) as writer, DuckDB(writer.scratch) as engine:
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

        days = rewrite(writer, clear)
        sweep(writer.root)
        require_no_damage(warehouse, "scrub")
    return Rows([{"dt": day} for day in days], ["dt"], [f"Cleared {count_of(len(days), 'day')}.", PUBLISH_NOTE])
