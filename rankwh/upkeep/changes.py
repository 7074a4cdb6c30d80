"""What the commands of upkeep share: finding the warehouse, and committing its changed days."""

import logging
from collections.abc import Callable
from datetime import date

from rankwh.results.errors import InputError
from rankwh.settings import Config, Settings, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.writer import Writer

log = logging.getLogger(__name__)

PUBLISH_NOTE = "If you publish to PostgreSQL, the next `rankwh publish` carries the change."


def existing(config: Config) -> Settings:
    """A mistyped place must not look like a warehouse that had nothing to remove."""
    settings = load_settings(config)
    if not (warehouse := Warehouse(settings)).manifest.tables:
        raise InputError(f"{warehouse.root} has no days yet. Check `warehouse` in the settings.")
    return settings


def rewrite(writer: Writer, stage: Callable[[date], bool]) -> list[date]:
    """Commit anew each sound day for which `stage` has written a changed run."""
    days, warehouse = [], writer.warehouse
    for day in sorted(warehouse.commits.keys() - warehouse.damaged.keys()):
        log.info("Searching %s", day)
        if stage(day):
            days.append(day)
        else:
            writer.discard(day)
    if days:
        # Builds do not copy daily_alerts to Spark, so neither does this.
        tables = {name: columns for name, columns in warehouse.manifest.tables.items() if name != "daily_alerts"}
        writer.copy_to_spark(days, tables)
        writer.commit(days, {})
    return days
