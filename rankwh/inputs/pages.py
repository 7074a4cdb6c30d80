"""Lists that were logged page by page, joined into one request each. The field `page_of` asks for it."""

from dataclasses import replace

from rankwh.engines import Engine
from rankwh.inputs.fields import NTH
from rankwh.inputs.table import Table
from rankwh.package.rendering import Package

# Pages that differ in one of these belong to different lists.
_FACTS = ("session_id", "list_name", "query", "model", "surface")


def with_pages_joined(engine: Engine, package: Package, impressions: Table, first_position: int) -> Table:
    """Leaves the tables `reused_ids` and `pages` on the engine, for the events."""
    columns = [name for name in impressions.columns if name != NTH.name]
    nth = "" if NTH.name in impressions.columns else f", cast(null as integer) as {NTH.name}"
    engine.spool("typed_pages", f"select *{nth} from ({impressions.sql}) as typed")
    facts = {name.lower(): name for name in columns if name.lower() in _FACTS}
    query = package.macros.identifier(facts["query"]) if "query" in facts else package.macros.text("null")
    engine.table("reused_ids", package.query("reading/reused_ids", query=query))
    apart = _with_own_ids(engine, package, "select * from typed_pages", [*columns, NTH.name])
    engine.view("paged_impressions", apart)
    engine.table("pages", package.query("reading/pages", facts=facts.values(), first_position=first_position))
    columns = [name for name in columns if name != "page_of"]
    sql = package.query("reading/joined_impressions", columns=columns, first_position=first_position)
    return Table(sql, columns, is_costly=True, is_text=False)


def with_ids_of_first_pages(engine: Engine, package: Package, events: Table) -> Table:
    if "request_id" not in events.columns:
        return events
    apart = _with_own_ids(engine, package, events.sql, events.columns)
    return replace(
        events, sql=package.query("reading/joined_events", source=apart, columns=events.columns), is_costly=True
    )


def _with_own_ids(engine: Engine, package: Package, source: str, columns: list[str]) -> str:
    """Some trackers keep a request's id when the visitor changes the query. Each query is a request of its own."""
    if not engine.rows("select 1 from reused_ids limit 1"):
        return source
    return package.query("reading/own_ids", source=source, columns=columns)
