"""Runs the models of sql/models on an engine, as dbt would."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date

from rankwh.daily.team_sql import naming_team_sql
from rankwh.engines import Engine
from rankwh.package.days import Span, start_of, zone_named
from rankwh.package.rendering import Model, Package
from rankwh.settings import Settings
from rankwh.warehouse.tables import compression_of
from rankwh.warehouse.writer import Writer

log = logging.getLogger(__name__)

# The tables that count only what was shown.
OF_LISTS = ("daily_attribute_exposure", "daily_item_exposure", "shown_items")
# In an order that lets each intermediate table be freed early.
TABLES = (
    "rejected_rows",
    "daily_quality_reasons",
    "daily_quality",
    "daily_health",
    "daily_status",
    "user_devices",
    "all_purchases",
    "credited_events",
    "request_items",
    "daily_positions",
    "recommendation_metrics",
    "daily_metrics",
    "daily_segment_metrics",
    *OF_LISTS,
)
# It reads earlier days' tables, so it is built once they are all there.
EXPOSURE = "daily_exposure"


def for_days(package: Package, span: Span) -> Package:
    reach, zone = package.macros.reach(), zone_named(package.variables["timezone"])
    midnights = [start_of(day, zone) for day in span.widened(reach["before"] - 1, reach["after"])]
    return package.using(first_day=span.first, last_day=span.last, midnights=midnights)


def stage(engine: Engine, writer: Writer, days: Iterable[date], model: Model) -> None:
    """Write a daily table's days into the writer's staging folder, and make a view of them."""
    folders = {day: writer.new_folder(model.name, day) for day in days}
    engine.publish(model.name, model.sql, folders, compression_of(model.name))


def run_models(
    engine: Engine, plan: Sequence[Model], settings: Settings, publish: Callable[[Model], None] | None = None
) -> Iterator[str]:
    """Build each model, and yield its name. `publish` writes a daily table and makes a view of it.
    Other tables are dropped once nothing needs them."""
    needs: dict[str, set[str]] = {}
    for model in plan:
        views = [each for each in plan if each.name in model.parents and each.materialized == "view"]
        needs[model.name] = set(model.parents).union(*(needs[view.name] for view in views))
    readers = Counter(name for model in plan if model.materialized != "view" for name in needs[model.name])
    temporary = {model.name for model in plan if model.materialized == "table"}

    for model in plan:
        if model.materialized == "view":
            engine.view(model.name, model.sql)
            continue
        log.info("Building %s", model.name.rpartition("__")[2].replace("_", " "))
        with naming_team_sql(settings, model.name):
            if publish and model.name not in temporary:
                publish(model)
            else:
                engine.table(model.name, model.sql, model.row_key)
        yield model.name
        readers.subtract(needs[model.name])
        for name in needs[model.name] & temporary:
            if not readers[name]:
                engine.drop(name)
