"""Lists that were logged page by page, joined into one request each. The field `page_of` asks for it."""

from dataclasses import replace

from rankwh.engines import Engine
from rankwh.inputs.fields import NTH
from rankwh.inputs.table import Table
from rankwh.package.rendering import Package

# Pages that differ in one of these belong to different lists.
_FACTS = ("session_id", "list_name", "query", "model", "surface")


def with_pages_joined(engine: Engine, package: Package, impressions: Table, first_position: int) -> Table:
    """Leaves the table `pages` on the engine, for the events."""
    numbered = impressions.sql
    if NTH.name not in impressions.columns:
        numbered = f"select *, cast(null as integer) as {NTH.name} from ({numbered}) as typed"
    engine.spool("paged_impressions", numbered)
    facts = [name for name in impressions.columns if name.lower() in _FACTS]
    engine.table("pages", package.query("reading/pages", facts=facts, first_position=first_position))
    columns = [name for name in impressions.columns if name not in ("page_of", NTH.name)]
    sql = package.query("reading/joined_impressions", columns=columns, first_position=first_position)
    return Table(sql, columns, is_costly=True, is_text=False)


def with_ids_of_first_pages(package: Package, events: Table) -> Table:
    if "request_id" not in events.columns:
        return events
    sql = package.query("reading/joined_events", source=events.sql, columns=events.columns)
    return replace(events, sql=sql, is_costly=True)
