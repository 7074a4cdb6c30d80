"""The tables of the pages as rows for CSV, under the names that the commands and the warehouse use."""

from collections.abc import Callable, Iterable

from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.data import changes, day, experiment, exposure, items, lists, queries, surfaces, trends, week
from rankwh.dashboard.scope import Part, Scope
from rankwh.results.errors import suggestion
from rankwh.results.rows import Row, Rows

_OUTCOMES = "impressions mean_position clicks click_rate purchases revenue"


def table_of(scope: Scope, page: str) -> tuple[str, Rows]:
    """The table that the address names, or else the page's main one, and its name."""
    if scope.address.format != "csv":
        raise BadAddress(f"format is '{scope.address.format}', but a table downloads only as csv.")
    name = scope.address.table or (page if page in _TABLES else "trends")
    if name not in _TABLES:
        raise BadAddress(f"there is no table '{name}'. {suggestion(name, _TABLES)}")
    return name, _TABLES[name](scope)


def _rows(rows: Iterable[Row], columns: str | Iterable[str]) -> Rows:
    """Only the columns that are named leave, so that no user's id does."""
    return Rows(rows, columns.split() if isinstance(columns, str) else list(columns))


def _known(part: Part) -> Part:
    if "lacking" in part:
        raise BadAddress(f"this table has no rows. {part['lacking']}")
    return part


def _surfaces(scope: Scope) -> Rows:
    rows = (row | {"models": ", ".join(row["models"])} for row in surfaces.surfaces(scope))
    return _rows(rows, "surface models requests k ndcg ctr revenue alerts")


def _changes(table: Part) -> Rows:
    cut = _known(table)["found"].cut
    names = ["segment", *["title"] * (table["by"] == "item"), cut.volume, *cut.details]
    return _rows(table["rows"], [*names, f"{cut.volume}_before", "mean_before", "change", "p_adjusted", "result"])


def _comparison(scope: Scope) -> Rows:
    found = _known(experiment.comparison(scope))
    return Rows(row | {"arm": arm.b, "verdict": arm.verdict.result} for arm in found["arms"] for row in arm.rows)


def _arms(scope: Scope) -> Rows:
    _known(experiment.comparison(scope))
    tables = experiment.by_segment(scope, every_dimension=False)["tables"]
    return Rows(
        {"dimension": dimension, "segment": row["segment"]} | row | {"arm": b}
        for dimension, table in tables.items()
        for b, found in _known(table)["arms"].items()
        for row in found["rows"]
    )


def _queries(scope: Scope) -> Rows:
    metric = scope.measure.name
    name = f"{metric}_per_request" if metric == "revenue" else metric
    rows = (row | {name: row["score"]} for row in _known(queries.queries(scope))["rows"])
    gains = queries.GAINS if scope.address.sort == "opportunity" else ()
    return _rows(rows, dict.fromkeys(["query", "requests", name, "no_results", "ctr", "revenue", *gains]))


def _worst(scope: Scope) -> Rows:
    facts = dict.fromkeys([*filter(None, [scope.query_column]), *scope.period.dimensions])
    return _rows(
        _known(lists.worst(scope))["lists"], ["dt", "request_id", "model", *facts, "ndcg", "shown", "relevant"]
    )


def _list_metrics(scope: Scope) -> Rows:
    values = lists.one_list(scope)["values"]
    return _rows(({"metric": measure.name, "value": value} for measure, value in values), "metric value")


_TABLES: dict[str, Callable[[Scope], Rows]] = {
    "trends": lambda scope: _rows(
        sorted(trends.trends(scope)["rows"], key=lambda row: (row["dt"], row["model"], row["metric"])),
        "dt model metric value requests",
    ),
    "surfaces": _surfaces,
    "alerts": lambda scope: _rows(
        day.alerts(scope)["firing"], "dt model dimension segment metric value expected lower upper kind since"
    ),
    "changes": lambda scope: _changes(changes.changes_by(scope, scope.address.by or "model")),
    "no-results": lambda scope: _rows(changes.no_results(scope), "query no_results requests"),
    "worst": _worst,
    "wanted": lambda scope: _rows(lists.wanted_items(scope), "item_id title lists shown grade position"),
    "queries": _queries,
    "list": lambda scope: _rows(
        _known(lists.one_list(scope))["rows"],
        "position item_id title signals attributes grade discounted_gain ideal_position ideal_gain",
    ),
    "list-metrics": _list_metrics,
    "compare": _comparison,
    "arms": _arms,
    "items": lambda scope: _changes(changes.item_changes(scope)["table"]),
    "found": lambda scope: _rows(items.found_items(scope), "item_id title impressions"),
    "positions": lambda scope: _rows(
        _known(exposure.positions(scope))["rows"], "model position impressions click_rate"
    ),
    "exposure": lambda scope: _rows(
        _known(exposure.exposure(scope))["models"].values(),
        "dt model impressions sampled_impressions coverage gini top_1_percent_share long_tail_share novelty",
    ),
    "item": lambda scope: _rows(
        _known(items.trend(scope))["rows"], "dt model impressions clicks click_rate purchases revenue"
    ),
    "item-positions": lambda scope: _rows(
        _known(items.places(scope))["positions"], "position impressions clicks click_rate purchases revenue"
    ),
    "item-queries": lambda scope: _rows(_known(items.places(scope))["queries"] or [], f"query {_OUTCOMES}"),
    "item-items": lambda scope: _rows(_known(items.places(scope))["items"], f"item_id title {_OUTCOMES}"),
    "retention": lambda scope: Rows(_known(experiment.retention(scope))["rows"]),
    "health": lambda scope: _rows(day.health(scope)["rows"], "dt check status detail"),
    "days": lambda scope: _rows(day.quality(scope)["statuses"], "dt status detail"),
    "quality": lambda scope: _rows(day.quality(scope)["rows"], "input outcome reason on_day day_share in_all share"),
    "week": lambda scope: _rows(_known(week.week(scope))["rows"], "metric value before p_adjusted result"),
}
