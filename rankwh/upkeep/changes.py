"""What the commands of upkeep share: finding the warehouse, and committing its changed days."""

import logging
from collections.abc import Callable
from datetime import date

from rankwh.results.errors import InputError
from rankwh.settings import Config, Settings, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.writer import SoundPart, Writer

log = logging.getLogger(__name__)

PUBLISH_NOTE = "If you publish to PostgreSQL, the next `rankwh publish` carries the change."


def existing(config: Config) -> Settings:
    """A mistyped place must not look like a warehouse that had nothing to remove."""
    settings = load_settings(config)
    if not Warehouse(settings).manifest.tables:
        raise InputError(f"{settings.warehouse_path} has no days yet. Check `warehouse` in the settings.")
    return settings


def rewrite(writer: Writer, stage: Callable[[date], bool]) -> list[date]:
    """Commit anew each sound day for which `stage` has written a changed run."""
    days = []
    for day in writer.warehouse.days:
        log.info("Searching %s", day)
        if stage(day):
            days.append(day)
        else:
            writer.discard(day)
    if days and writer.warehouse.settings.has_catalog_tables:
        from rankwh.daily.spark_catalog import rewrite_catalog_days

        rewrite_catalog_days(writer, days)
    if days:
        writer.commit(days, {})
    return days


def require_no_damage(warehouse: SoundPart, command: str) -> None:
    if warehouse.damaged:
        raise InputError(
            f"{warehouse.damage_report()}\nThose days were passed over, and all others are done. "
            f"Once they are rebuilt or pruned, run `rankwh {command}`."
        )
