"""Where a metric changed: the drill-down, by segment, query and item."""

from rankwh.dashboard.data.day import blamed
from rankwh.dashboard.data.items import kind
from rankwh.dashboard.scope import Part, Scope
from rankwh.exploring.cuts import cut_for
from rankwh.exploring.segments import break_down
from rankwh.exploring.worst import queries_without_results
from rankwh.package.days import Span
from rankwh.results.errors import InputError
from rankwh.statistics.significance import LEVEL

_ROWS, _ITEM_ROWS, _CHOICES = 10, 20, 100
_MOST_TABLES = 3


def changes(scope: Scope) -> Part:
    """A table for one dimension that the page has not fixed, and one for the queries."""
    fixed = {*scope.selection.values, scope.period.query_column}
    free = [name for name in [*scope.period.dimensions, "model"] if name not in fixed]
    if len(scope.days_of) < 2 and "model" in free:
        free.remove("model")
    if scope.place:
        names = free[:_MOST_TABLES]
    else:
        wanted = scope.dimension or blamed(scope).dimension
        names = [wanted] if wanted in free else free[:1]
    if scope.query_column and not scope.address.query:
        names.append(scope.query_column)
    return {"tables": [changes_by(scope, name) for name in names], "choices": [] if scope.place else free}


def changes_by(scope: Scope, by: str) -> Part:
    return _table(scope, by, scope.measure.name, _ROWS)


def item_changes(scope: Scope) -> Part:
    metric = scope.measure.name if scope.measure.name in ("revenue", "conversion_rate") else None
    return {
        "table": _table(scope, kind(scope), metric, _ITEM_ROWS),
        "choices": [*scope.period.settings.attributes, "item"],
    }


def _table(scope: Scope, by: str, metric: str | None, top: int) -> Part:
    if not (days := scope.selection.days):
        return {"by": by, "lacking": f"No day of {scope.focus} is final yet."}
    try:
        found = break_down(cut_for(scope.selection, [by], metric, None), scope.most(top))
    except InputError as error:
        return {"by": by, "lacking": str(error)}
    if not found.whole["volume"]:
        judged = " with judgments" if scope.measure.is_judged and not found.cut.of_items else ""
        return {"by": by, "lacking": f"There are no {found.cut.volume}{judged} here on {scope.focus}."}
    harm = 1 if found.cut.lower_is_better else -1
    # Lost rows are beyond chance too, so no change of a doubtful day is called better or worse.
    is_doubtful = bool(set(days).intersection(scope.doubtful(scope.focus)))
    for row in found.rows:
        difference = None if row["mean"] is None or row["mean_before"] is None else row["mean"] - row["mean_before"]
        is_clear = not is_doubtful and row["p_adjusted"] is not None and row["p_adjusted"] < LEVEL
        result = "unclear" if not (is_clear and difference) else "worse" if harm * difference > 0 else "better"
        row.update(difference=difference, result=result)
    earlier = Span(found.earlier[0], found.earlier[-1]) if found.change is not None else None
    return {"by": by, "found": found, "rows": found.rows, "earlier": earlier, "is_doubtful": is_doubtful}


def no_results(scope: Scope) -> list[Part]:
    if not scope.query_column or scope.address.query:
        return []
    return queries_without_results(scope.selection, scope.most(_ROWS))


def segment_choices(scope: Scope) -> dict[str, list[str]]:
    """The largest segments of each dimension, for the form."""

    def read() -> dict[str, list[str]]:
        rows = scope.rows("largest_segments", "daily_segment_metrics", days=[scope.day], most=_CHOICES)
        found = {row["dimension"]: sorted(row["segments"]) for row in rows}
        return {name: found.get(name, []) for name in scope.period.dimensions if name != scope.period.query_column}

    return scope.remember(("segments", scope.day), read)
