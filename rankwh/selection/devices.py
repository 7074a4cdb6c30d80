"""The days whose build did not follow people: it read no devices, and kept only the purchases that it credited."""

from collections.abc import Collection, Iterable
from datetime import date

from rankwh.package.days import spans_of
from rankwh.results.errors import listed
from rankwh.selection.statuses import MISSING, Note
from rankwh.warehouse import Warehouse

_LATEST = 7
_SIGNS = {
    "recommendation_metrics": "device_id is not null",
    "credited_events": "matched_by in ('user_id', 'device_id')",
}


def before_people(warehouse: Warehouse, days: Iterable[date]) -> list[date]:
    """Every build that follows people records this table in its commit, even if it is empty."""
    return [day for day in days if not warehouse.has("all_purchases", day)]


def before_devices(warehouse: Warehouse, days: Iterable[date]) -> set[date]:
    """Those of them that a rebuild would credit otherwise.

    The fingerprint of the rules cannot tell, as a log needs no setting to have a device_id. So the latest days do:
    devices matter if those have some, and have events that name no request.
    """
    if not (old := before_people(warehouse, days)) or "device_id" not in warehouse.columns("recommendation_metrics"):
        return set()
    latest = sorted(set(warehouse.days).difference(before_people(warehouse, warehouse.days)))[-_LATEST:]
    latest = [day for day in latest if all(warehouse.is_whole(table, day) for table in _SIGNS)]
    found = (
        warehouse.facts(table, f"select distinct dt from {table} where {_SIGNS[table]}", latest) for table in _SIGNS
    )
    return set(old) if all(found) else set()


def without_devices(warehouse: Warehouse, days: Collection[date], *, are_left_out: bool = False) -> list[Note]:
    """What to say of some of those days."""
    if not days:
        return []
    text = (
        f"{listed(spans_of(days))} {'was' if len(days) == 1 else 'were'} built before rankwh read device_id, "
        f"so fewer events were credited than on later days. {warehouse.rebuild(days)}"
    )
    return [Note.about(sorted(days), MISSING, "Left out: " * are_left_out + text)]
