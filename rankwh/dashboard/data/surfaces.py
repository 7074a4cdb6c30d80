"""A line for each surface: its figures on the days of the page, and how those days went."""

from rankwh.dashboard.data.day import checks, state
from rankwh.dashboard.scope import Scope
from rankwh.results.rows import Row


def surfaces(scope: Scope) -> list[Row]:
    if len(scope.surfaces) < 2:
        return []
    return [_line(scope.on(name), scope.is_report or name == scope.period.surface) for name in scope.surfaces]


def _line(scope: Scope, is_shown: bool) -> Row:
    """A surface that the page shows in full has its checks at hand. Any other needs only those of the span."""
    days = [day for day in scope.period.days if day in scope.span]
    totals = {row["metric"]: row for row in scope.rows("totals", "daily_metrics", days=days)}

    def total(metric: str, column: str = "value") -> object:
        return totals.get(metric, {}).get(column)

    checked = [row for row in checks(scope, None if is_shown else scope.span) if row["dt"] in scope.span]
    result, headline = state(scope, checked) if totals else ("unclear", "No requests.")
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
