"""`rankwh lists`: the worst requests. Also the queries that showed nothing."""

from collections.abc import Sequence
from datetime import date

from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows
from rankwh.selection.conditions import Selection, check_top, lacking_columns, query_column, request_columns
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.built import Built, not_built
from rankwh.warehouse.rules import require_same_rules


def lists(
    date: Day, to: Day | None = None, *, where: str | None = None, top: int = 20, config: Config = "rankwh.toml"
) -> Rows:
    """The `top` requests with the lowest NDCG at k, among those for which the SQL condition `where` holds."""
    span = Span.parse(date, to)
    built = Built(Warehouse.open(load_settings(config)))
    days = list(require_same_rules(built.warehouse, built.warehouse.days_in(span)))
    found = worst_lists(built, days, Selection(where=where), check_top(top))
    if not found:
        notes = [f"No scored request on {span}{'' if where is None else ' meets the condition'}."]
    else:
        notes = [f"`rankwh explain --date {found[0]['dt']} REQUEST_ID` shows a list item by item."]
    if not built.settings.judgments and any(row["relevant"] == 0 for row in found):
        notes.append('A list in which nothing was relevant scores 0. --where "relevant > 0" leaves those out.')
    query = query_column(built) or "query"
    dimensions = [name for name in built.dimensions if name != query]
    columns = ["request_id", "model", query, *dimensions, "ndcg", "shown", "relevant", *["dt"] * (len(span) > 1)]
    return Rows(({name: row.get(name) for name in columns} for row in found), columns, notes)


def worst_lists(
    built: Built, days: Sequence[date], selection: Selection, top: int, *, could_be_better: bool = False
) -> Rows:
    """With `could_be_better`, only those that had a relevant item, and not in its best place."""
    condition, read = selection.condition(request_columns(built))
    if lacking := lacking_columns(built, read, days):
        raise InputError(not_built(lacking))
    facts = dict.fromkeys([*filter(None, [query_column(built)]), *built.dimensions])
    is_judged = bool(built.settings.judgments)
    sql = built.package.query(
        "drilldown/worst_lists",
        facts=facts,
        condition=condition,
        top=top,
        could_be_better=could_be_better,
        is_judged=is_judged,
    )
    tables = ["recommendation_metrics", *["request_items"] * (could_be_better and is_judged)]
    with selection.blamed(), built.warehouse.connect(tables, days) as engine:
        return engine.rows(sql)


def queries_without_results(built: Built, days: Sequence[date], selection: Selection, top: int) -> Rows:
    """The most frequent first. Each row also has the number of such `queries`."""
    condition, _ = selection.condition(request_columns(built))
    with built.warehouse.connect(["recommendation_metrics"], days) as engine:
        return engine.rows(built.package.query("drilldown/no_results", condition=condition, top=top))
