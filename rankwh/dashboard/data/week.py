"""A week against the week before."""

from dataclasses import replace
from datetime import date, timedelta

from rankwh.dashboard.scope import Part, Scope
from rankwh.dashboard.wording import runs_of
from rankwh.decisions.names import describe
from rankwh.package.days import Span
from rankwh.package.measures import Measure
from rankwh.results.rows import Row
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import FINAL
from rankwh.statistics.significance import LEVEL, holm
from rankwh.statistics.user_sums import UserSums

_WEEK = timedelta(days=7)
_SHARES = ("ctr", "conversion_rate", "zero_result_rate", "session_success_rate")
# For the metrics that a verdict has no name for.
_LABELS = {
    "requests": "Requests",
    "conversion_rate": "Conversion rate",
    "revenue": "Revenue per request",
    "zero_result_rate": "Empty lists",
    "session_success_rate": "Successful sessions",
}


def of_the_week(scope: Scope) -> Scope:
    """The seven days that end with the page's own. Only final days are drilled into, as the rest may lack events."""
    week = Span(scope.day, scope.day).widened(before=6)
    return replace(scope, span=week, focus=week, accepted=FINAL)


def week(scope: Scope) -> Part:
    """A day counts only if it is final, and so is the same weekday of the other week."""
    span, before = scope.span, Span(scope.span.first - _WEEK, scope.day - _WEEK)
    both = scope.narrowed(scope.period.during(Span(before.first, span.last), FINAL))
    own = [day for day in both.days if day in span]
    days = [day for day in own if day - _WEEK in both.days] or own
    earlier = [day - _WEEK for day in days if day - _WEEK in both.days]
    if not days:
        return {"lacking": f"No day of {span} is final yet.", "before": before}
    now, then = _totals(both, days), _totals(both, earlier)
    if not now:
        return {"lacking": f"There are no requests here on {span}.", "before": before}

    lacking = both.lacking("metric", [each.name for each in both.measures], [*earlier, *days])
    chosen = [each for each in both.measures if each.name in (both.ndcg, *_SHARES, "revenue") or each.family == "team"]
    measures = [each for each in chosen if each.name not in lacking]
    measures = [each for each in measures if each.name == both.ndcg or _value(now, each) or _value(then, each)]
    measures.sort(key=lambda each: each.name != both.ndcg)
    p_values = _tests(both, measures, days, earlier) if then else {}
    rows = [_row(each, _value(now, each), _value(then, each), p_values.get(each.name)) for each in measures]
    requests = [totals["ap"]["requests"] if totals else None for totals in (now, then)]
    traffic = {"metric": "requests", "value": requests[0], "before": requests[1], "p_adjusted": None, "result": None}
    for row in (rows := [traffic, *rows]):
        label, meaning = describe(both, row["metric"])
        row |= {"label": _LABELS.get(label, label), "meaning": "" if label == "revenue" else meaning}
    return {"rows": rows, "before": before, "is_compared": bool(then), "notes": _notes(span, days, earlier)}


def _totals(selection: Selection, days: list[date]) -> dict[str, Row]:
    if not days:
        return {}
    with selection.connect("daily_metrics", days=days) as engine:
        return {row["metric"]: row for row in engine.rows(selection.package.query("dashboard/totals"))}


def _value(totals: dict[str, Row], measure: Measure) -> float | None:
    return totals.get(measure.name, {}).get("value")


def _tests(selection: Selection, measures: list[Measure], days: list[date], earlier: list[date]) -> dict[str, float]:
    """The p-value of each change that has enough users, by the drill-down's method and with Holm's correction."""
    users = selection.users_of([*earlier, *days])
    sql = selection.package.query("dashboard/week_sums", measures=measures, users=users, first=days[0])
    with selection.connect("recommendation_metrics", days=[*earlier, *days]) as engine:
        sums = UserSums(engine, sql, users.repeats)
        found = {
            measure.name: difference.estimate.p_value
            for nth, measure in enumerate(measures if sums.segments else [], 1)
            for difference in sums.cells.ratio(sums.amounts(f"numerator_{nth}"), sums.amounts(f"denominator_{nth}"))
            if difference.estimate and not difference.is_thin
        }
    return dict(zip(found, holm(found.values()), strict=True))


def _row(measure: Measure, value: float | None, before: float | None, p_adjusted: float | None) -> Row:
    result = "too little data"
    if value is not None and before is not None and p_adjusted is not None:
        is_better = (value < before) == measure.lower_is_better
        result = "unclear" if p_adjusted >= LEVEL else "better" if is_better else "worse"
    figures = {"metric": measure.name, "value": value, "before": before, "is_share": measure.name in _SHARES}
    return figures | {"p_adjusted": p_adjusted, "result": result}


def _notes(span: Span, days: list[date], earlier: list[date]) -> list[str]:
    left_out = [day for day in span if day not in days]
    if not earlier:
        gaps = [f"Left out, as not final: {runs_of(left_out)}."] if left_out else []
        return ["The week before has no final day to compare with.", *gaps]
    if not left_out:
        return []
    return [
        f"Left out of both weeks: {runs_of(left_out)} and {runs_of(day - _WEEK for day in left_out)}. "
        "A weekday counts only if it is final in both."
    ]
