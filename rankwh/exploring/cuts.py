"""The two things that a drill-down can divide: requests, and the impressions of items.

Each puts its rows of both periods into one relation, `facts`. The rest of the drill-down is the same for both.
"""

from collections.abc import Sequence
from datetime import date

from rankwh.engines import DuckDB
from rankwh.results.errors import InputError, listed, suggestion
from rankwh.selection.same_age import SameAge
from rankwh.selection.selection import Selection
from rankwh.selection.users import Users

ITEM_METRICS = ("clicks", "purchases", "revenue")
_ITEM_METRIC_OF = {"ctr": "clicks", "conversion_rate": "purchases"}


class Requests:
    """A daily metric by dimensions, model or query."""

    of_items, volume = False, "requests"

    def __init__(self, selection: Selection, by: Sequence[str], metric: str | None, where: str | None) -> None:
        self.selection, self.by = selection.meeting(where, selection.columns), by
        self.measure = selection.measure(metric or selection.ndcg)
        self.name, self.lower_is_better = self.measure.name, self.measure.lower_is_better
        self.details = ["mean", "median", *["no_results"] * (selection.query_column in by)]

    def lacking(self, days: Sequence[date]) -> dict[str, list[date]]:
        columns = self.selection.lacking_columns({*self.by, *self.selection.read}, days)
        return columns | self.selection.lacking("metric", [self.name], days)

    def can_age(self, same_age: SameAge) -> bool:
        return same_age.can_compare(self.measure)

    def tables(self, same_age: SameAge | None, users: Users) -> Sequence[str]:
        return same_age.tables if same_age else ["recommendation_metrics"]

    def facts(self, engine: DuckDB, days: Sequence[date], earlier: Sequence[date], same_age: SameAge | None) -> str:
        before = same_age.requests(engine, self.measure) if same_age else "recommendation_metrics"
        periods = [("recommendation_metrics", days), (before, earlier)]
        selection = self.selection
        return selection.package.query(
            "drilldown/request_facts",
            by=self.by,
            measure=self.measure,
            selection=selection,
            unit=selection.unit,
            periods=periods,
        )


class Items:
    """Clicks, purchases or revenue per impression, by item or by one attribute, and perhaps by model."""

    of_items, volume, lower_is_better = True, "impressions", False
    details = [*(f"{name}_per_impression" for name in ITEM_METRICS), "mean"]

    def __init__(self, selection: Selection, by: Sequence[str], metric: str | None, where: str | None) -> None:
        self.by = by
        self.column, *others = (name for name in by if name != "model")
        if others:
            raise InputError(
                f"{listed(by)} cannot be crossed: the warehouse counts an item's impressions by day and model only.\n"
                "Cross an item or an attribute with model, or give one --by."
            )
        text = (metric or "clicks").lower().removesuffix("_per_impression")
        self.metric = _ITEM_METRIC_OF.get(text, text)
        if self.metric not in ITEM_METRICS:
            raise InputError(f"{metric} describes whole lists, and not items. {suggestion(text, ITEM_METRICS)}")
        self.name = f"{self.metric} per impression"
        self.unmeasured: list[str] = []
        self._exposure = "daily_item_exposure" if self.column == "item_id" else "daily_attribute_exposure"
        self.selection = selection.meeting(where, {"dt": "DATE", "model": "VARCHAR", self.column: "VARCHAR"})

    def lacking(self, days: Sequence[date]) -> dict[str, list[date]]:
        if self.column != "item_id":
            return self.selection.lacking_attribute(self.column, days)
        old = [day for day in days if not self.selection.warehouse.has("request_items", day)]
        return {"request_items": old} if old else {}

    def can_age(self, same_age: SameAge) -> bool:
        return False

    def tables(self, same_age: SameAge | None, users: Users) -> Sequence[str]:
        return ["recommendation_metrics", "request_items", self._exposure, *["shown_items"] * bool(users.busiest)]

    def facts(self, engine: DuckDB, days: Sequence[date], earlier: Sequence[date], same_age: SameAge | None) -> str:
        measured = engine.rows(
            f"select count(columns('^(clicks|purchases|revenue)$')) from recommendation_metrics where dt >= '{days[0]}'"
        )[0]
        self.unmeasured = [name for name in ITEM_METRICS if not measured[name]]
        if not measured[self.metric]:
            raise InputError(f"the logs have no measure of {self.metric} on these days. Choose another --metric.")
        return self.selection.package.query(
            "drilldown/item_facts",
            by=self.by,
            column=self.column,
            metric=self.metric,
            first=days[0],
            users=self.selection.users_of([*earlier, *days]),
            condition=self.selection.condition,
            surface=self.selection.surface,
            unit=self.selection.unit,
        )


def cut_for(selection: Selection, by: Sequence[str], metric: str | None, where: str | None) -> Requests | Items:
    """`by` holds names as the user wrote them. A name of both a dimension and an attribute means the dimension."""
    of_requests = [*selection.settings.dimensions, "model", *filter(None, [selection.query_column])]
    known = {"item": "item_id"} | {n.lower(): n for n in ["item_id", *selection.settings.attributes, *of_requests]}
    for text in by:
        if text.lower() == "query" and "query" not in known:
            raise InputError("the tables have no query. Map that column of the impressions, and rebuild the days.")
        if text.lower() == "surface" and selection.surface:
            raise InputError("no figure mixes two surfaces. Choose one with --surface, and another name for --by.")
        if text.lower() not in known:
            raise InputError(
                f"the tables have no dimension or attribute '{text}'. {suggestion(text, known)}\n"
                "To add one, list it in `dimensions` or `attributes` and rebuild the days."
            )
    names = list(dict.fromkeys(known[text.lower()] for text in by))
    return (Requests if set(names) <= set(of_requests) else Items)(selection, names, metric, where)
