"""The days of format 1 that a rebuild would credit otherwise, because their build did not read devices."""

from collections.abc import Collection
from datetime import date

from rankwh.package.days import spans_of
from rankwh.results.errors import listed
from rankwh.selection.statuses import MISSING, Note
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import rebuild

_LATEST = 7


def before_devices(warehouse: Warehouse) -> set[date]:
    """The fingerprint of the rules cannot tell, as a log needs no setting to have a device_id. So the latest days
    do: devices matter if those have some, and have events that name no request."""
    old = {day for day in warehouse.days if not warehouse.has("user_devices", day)}
    if not old:
        return old
    signs = {
        "recommendation_metrics": "device_id is not null",
        "credited_events": "matched_by in ('user_id', 'device_id')",
    }
    latest = [day for day in warehouse.days if day not in old][-_LATEST:]
    latest = [day for day in latest if all(warehouse.is_whole(table, day) for table in signs)]
    matter = (
        bool(latest)
        and "device_id" in warehouse.columns("recommendation_metrics")
        and all(
            warehouse.facts(table, f"select distinct dt from {table} where {sign}", latest)
            for table, sign in signs.items()
        )
    )
    return old if matter else set()


def without_devices(days: Collection[date], *, are_left_out: bool = False) -> list[Note]:
    """What to say of some of those days."""
    if not days:
        return []
    text = (
        f"{listed(spans_of(days))} {'was' if len(days) == 1 else 'were'} built before rankwh read device_id, "
        f"so fewer events were credited than on later days. {rebuild(days)}"
    )
    return [Note.about(sorted(days), MISSING, "Left out: " * are_left_out + text)]
