"""`rankwh prune`: delete old days."""

from rankwh.package.days import Day, parse_day
from rankwh.results.errors import InputError, count_of
from rankwh.results.rows import Rows
from rankwh.settings import Config
from rankwh.upkeep.changes import PUBLISH_NOTE, existing
from rankwh.warehouse.deleting import sweep
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.pruned import record_pruned
from rankwh.warehouse.writer import open_writer


def prune(before: Day, *, config: Config = "rankwh.toml") -> Rows:
    """Delete every day before this one. Returns a row for each day that was deleted."""
    first, settings = parse_day(before), existing(config)
    if first > settings.today():
        raise InputError(f"{first} is in the future, so every day would be deleted. Check the date.")
    with open_writer(settings) as writer:
        warehouse = writer.warehouse
        days = [day for day in warehouse.commits if day < first]
        published = warehouse.runs.keys() & days
        runs = warehouse.facts("runs", "select * from runs", published)
        builds = {(run["dt"], None if is_recovered(run) else run["built_at"]) for run in runs}
        record_pruned(writer.root, builds | {(day, None) for day in published - {run["dt"] for run in runs}})
        if settings.has_catalog_tables:
            from rankwh.warehouse.spark_catalog import drop_catalog_days

            drop_catalog_days(settings, writer.scratch, warehouse.manifest.tables, first)
        if days:
            sweep(writer.root, first)
        for day in days:
            warehouse.damaged.pop(day, None)
    requests = {run["dt"]: run["requests"] for run in runs if run["is_current"]}
    left = count_of(len(warehouse.runs) - len(published), "day")
    notes = [f"Deleted {count_of(len(days), 'day')}, which leaves {left}.", PUBLISH_NOTE]
    rows = [{"dt": day, "requests": requests.get(day)} for day in days]
    return Rows(rows, ["dt", "requests"], notes if days else [f"No day is before {first}."])
