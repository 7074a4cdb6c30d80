"""What format 2 changes in a day of format 1, which is one without daily_status.

The changes are queries. A writer stores their rows as a new run of the day. Until one has, readers read through them,
so a warehouse that is read-only, or whose migration was cut short, gives the same rows as a migrated one.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date

from rankwh.engines.duck import literal, scratch_engine
from rankwh.package.rendering import Package
from rankwh.warehouse.commits import Listing
from rankwh.warehouse.manifest import FORMAT, Manifest
from rankwh.warehouse.stored_settings import without_sql
from rankwh.warehouse.tables import STATUS, status_columns

# A query of a table's rows on some days, as they are stored.
Stored = Callable[[str, list[date]], str]

_NO_HEALTH = """select null::date as dt, '' as "check", '' as status, '' as detail where false"""


def changed_tables(listing: Listing) -> list[str]:
    if STATUS in listing:
        return []
    # Release 0.1.0, which had no request_items, stored users' SQL and whole lines of the logs.
    return [STATUS] if "request_items" in listing else [STATUS, "runs", "rejected_rows"]


def migrated_manifest(manifest: Manifest) -> Manifest:
    if manifest.format == FORMAT:
        return manifest
    return replace(manifest, format=FORMAT, tables=manifest.tables | {STATUS: status_columns()})


def migrated_rows(table: str, days: Mapping[date, Listing], stored: Stored) -> str:
    """A query of one of the `changed_tables` of these days."""
    if table == "rejected_rows":
        return f"select * replace (null::text as detail) from ({stored(table, list(days))})"
    runs = stored("runs", list(days))
    if table == "runs":
        return _without_secrets(runs)
    checked = [day for day, listing in days.items() if "daily_health" in listing]
    health = stored("daily_health", checked) if checked else _NO_HEALTH
    return str(Package("duckdb").macros.statuses(f"(select * from ({runs}) where is_current)", f"({health})"))


def _without_secrets(runs: str) -> str:
    with scratch_engine() as engine:
        found = {text: json.loads(text) for (text,) in engine.execute(f"select settings from ({runs})")}
    cases = "".join(
        f"when {literal(text)} then {literal(json.dumps(without_sql(settings), ensure_ascii=False))} "
        for text, settings in found.items()
        if "digests" not in settings
    )
    return f"select * replace (case settings {cases}else settings end as settings) from ({runs})" if cases else runs
