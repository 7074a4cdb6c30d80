"""Late events do not change what was shown, so a refresh keeps the tables that count nothing else."""

import json
from collections.abc import Mapping
from datetime import date

import rankwh
from rankwh.daily.logs import Logs
from rankwh.daily.stamps import is_as_written
from rankwh.engines.duck import parquet
from rankwh.results.rows import Row
from rankwh.warehouse import Warehouse
from rankwh.warehouse.stored_settings import to_store


def days_with_same_lists(logs: Logs, warehouse: Warehouse, runs: Mapping[date, Row]) -> list[date]:
    """Of some published days that are being built again, those whose tables of lists would come out as they are."""
    if logs.engine is not logs.engine.local:  # To send a cluster those tables costs more than to build them.
        return []
    days = [
        day
        for day, run in runs.items()
        if run["version"] == rankwh.__version__ and is_as_written(warehouse, day)
        if json.loads(run["settings"]) == json.loads(json.dumps(to_store(logs.settings)))
    ]
    for table in ("recommendation_metrics", "daily_item_exposure", "shown_items"):  # from the quickest to compare
        if days:
            published = f"select * from {parquet(warehouse.files(table, days))}"
            sql = logs.package.query(
                "checks/changed_lists",
                table=table,
                days=days,
                published=published,
                columns=logs.engine.types(published),
                shown_items=logs.package.model("shown_items").sql,
            )
            changed = {row["dt"] for row in logs.engine.rows(sql)}
            days = [day for day in days if day not in changed]
    return days
