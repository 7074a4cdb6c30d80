"""A line for each surface: its figures on the days of the page, and how those days went."""

from rankwh.dashboard.data.day import checks, state
from rankwh.dashboard.scope import Scope
from rankwh.results.rows import Row


def surfaces(scope: Scope) -> list[Row]:
    if len(scope.surfaces) < 2:
        return []
    return [_line(scope.on(name)) for name in scope.surfaces]


def _line(scope: Scope) -> Row:
    days = [day for day in scope.period.days if day in scope.span]
    totals = {row["metric"]: row for row in scope.rows("totals", "daily_metrics", days=days)}

    def total(metric: str, column: str = "value") -> object:
        return totals.get(metric, {}).get(column)

    result, headline = state(scope, checks(scope, scope.span)) if totals else ("unclear", "No requests.")
    return {
        "surface": scope.period.surface,
        "models": [model for model in scope.models if scope.days_of[model].intersection(days)],
        "requests": total("ap", "requests") or 0,
        "k": scope.period.settings.k,
        "ndcg": total(scope.period.ndcg),
        "ctr": total("ctr"),
        "revenue": total("revenue", "numerator") if total("revenue") is not None else None,
        "result": result,
        "alerts": headline,
    }
