"""`rankwh lists`: the worst requests. Also the queries that showed nothing."""

from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows
from rankwh.selection.selection import Selection
from rankwh.settings import Config


def lists(
    date: Day,
    to: Day | None = None,
    *,
    surface: str | None = None,
    where: str | None = None,
    top: int = 20,
    config: Config = "rankwh.toml",
) -> Rows:
    """The `top` requests with the lowest NDCG at k, among those for which the SQL condition `where` holds."""
    span, selection, top = Span.parse(date, to), Selection.open(config), check_top(top)
    selection = selection.meeting(where, selection.columns).asked_for(span)
    selection = selection.on(surface)
    served = {} if selection.surface is None else {"surface": selection.surface}
    found = [row | served for row in worst_lists(selection, top)]
    if not found:
        place = f" of {selection.surface}" if selection.surface else ""
        notes = [f"No scored request{place} on {span}{'' if where is None else ' meets the condition'}."]
    else:
        notes = [f"`rankwh explain --date {found[0]['dt']} REQUEST_ID` shows a list item by item."]
    if not selection.settings.judgments and any(row["relevant"] == 0 for row in found):
        notes.append('A list in which nothing was relevant scores 0. --where "relevant > 0" leaves those out.')
    query = selection.query_column or "query"
    dimensions = [name for name in selection.dimensions if name != query]
    columns = [
        "request_id",
        *served,
        "model",
        query,
        *dimensions,
        "ndcg",
        "shown",
        "relevant",
        *["dt"] * (len(span) > 1),
    ]
    return Rows(({name: row.get(name) for name in columns} for row in found), columns, [*notes, *selection.notes])


def worst_lists(selection: Selection, top: int, *, could_be_better: bool = False) -> Rows:
    """With `could_be_better`, only those that had a relevant item, and not in its best place."""
    facts = dict.fromkeys([*filter(None, [selection.query_column]), *selection.dimensions])
    is_judged = bool(selection.settings.judgments)
    sql = selection.package.query(
        "drilldown/worst_lists", facts=facts, top=top, could_be_better=could_be_better, is_judged=is_judged
    )
    with selection.connect("recommendation_metrics", *["request_items"] * (could_be_better and is_judged)) as engine:
        return engine.rows(sql)


def queries_without_results(selection: Selection, top: int) -> Rows:
    """The most frequent first. Each row also has the number of such `queries`."""
    with selection.connect("recommendation_metrics") as engine:
        return engine.rows(selection.package.query("drilldown/no_results", top=top))


def check_top(top: int) -> int:
    if not 1 <= top <= 10**9:
        raise InputError(f"--top is {top}, but it is how many rows to show. Give a number such as 20.")
    return top
