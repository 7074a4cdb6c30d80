"""The parts of the page about what to decide: the arms, their segments, and NDCG against retention."""

from collections.abc import Sequence

from rankwh.dashboard import charts
from rankwh.dashboard.scope import Part, Scope
from rankwh.days import Span
from rankwh.decisions.arms import Experiment, arm_column, worth_showing
from rankwh.decisions.correlation import associate, cutoffs
from rankwh.decisions.pair import ArmDays, arm_days
from rankwh.decisions.period import Period
from rankwh.errors import InputError, listed
from rankwh.results import Row
from rankwh.significance import FEWEST_USERS, Estimate
from rankwh.warehouse.built import not_built

_SEGMENTS, _ARMS = 12, 6
# The value of a dimension that a request lacks.
_NO_VALUE = "(none)"
# Beside the measures at the cutoff k. The others are a click away.
_MAIN = ("ap", "ctr", "bounce_rate", "conversion_rate", "revenue")


def comparison(scope: Scope) -> Part:
    """Every arm against the first, over the days on which they ran together. The tables show the first pair."""
    try:
        column = arm_column(scope.period)
    except InputError as error:
        return {"lacking": f"Check arms under [experiment]: {error}"}
    days_of = arm_days(scope.period, column)
    arms = _arms(scope, column, days_of)
    if len(arms) < 2:
        kind = "models" if column == "model" else f"values of {column}"
        return {"lacking": f"It takes two {kind}, and {scope.period.span} has {listed(arms) or 'none'}."}
    a, *others = arms
    shared = days_of[a].keys() & {day for arm in others for day in days_of[arm]}
    period = Period(scope.period.warehouse, Span(min(shared), max(shared))) if shared else scope.period
    try:
        experiment = Experiment(period.without_doubtful_days(), column, a, others)
    except InputError as error:
        return {"lacking": f"There is no verdict: {error}"}
    comparisons = experiment.compare()
    whole = comparisons[0]

    def is_main(row: Row) -> bool:
        family, _, cutoff = row["metric"].partition("@")
        at_k = family in ("ndcg", "dcg", "precision") and cutoff == str(period.settings.k)
        return at_k or row["decides"] or row["metric"] in _MAIN or family == "retention"

    rows = _with_bars(worth_showing(whole.rows, period.ndcg))
    return {
        "whole": whole,
        "arms": comparisons,
        "span": period.span,
        "main": [row for row in rows if is_main(row)],
        "more": [row for row in rows if not is_main(row)],
        "dimensions": {
            name: _segments(scope, experiment, whole.b, name) for name in period.settings.dimensions if name != column
        },
    }


def _arms(scope: Scope, column: str, days_of: ArmDays) -> list[str]:
    """The planned arms. Without a plan, the first two, and those that still ran beside the first on its last day."""
    planned = [arm for arm in scope.period.settings.experiment.shares if arm in days_of]
    if len(planned) > 1:
        return planned
    if column == "model":
        arms = list(scope.colours)
    else:
        arms = planned + sorted([arm for arm in days_of if arm not in (*planned, _NO_VALUE)][:_ARMS])
    return arms[:2] + [arm for arm in arms[2:] if max(days_of[arms[0]]) in days_of[arm]]


def _segments(scope: Scope, experiment: Experiment, b: str, dimension: str) -> Part:
    period = experiment.period
    if lacking := period.lacking("dimension", [dimension], period.days):
        return {"lacking": not_built(lacking)}
    rows = [each.row | {"segment": each.segment} for each in experiment.segments(dimension, only=period.ndcg)[b]]
    sizes = scope.rows("largest_segments", "daily_segment_metrics", dimension=dimension, most=_SEGMENTS)
    found = {row["segment"]: row for row in rows}
    return {
        "rows": _with_bars([found[size["segment"]] for size in sizes if size["segment"] in found]),
        "all": len(found),
    }


def _with_bars(rows: Sequence[Row]) -> list[Row]:
    """Add where each row's interval lies on a scale of relative change that they share, from 0 to 100."""
    ends = {
        nth: [row[column] / abs(row["a"]) for column in ("ci_low", "difference", "ci_high")]
        for nth, row in enumerate(rows)
        if row["a"] and row["ci_low"] is not None
    }
    # One wild interval must not flatten the rest, so the scale stops at a doubling.
    reach = min(1.0, max((abs(end) for each in ends.values() for end in each), default=0)) or 1.0
    bars = {nth: [50 + 47 * max(-1.06, min(1.06, end / reach)) for end in each] for nth, each in ends.items()}
    return [row | {"bar": bars.get(nth)} for nth, row in enumerate(rows)]


def retention(scope: Scope) -> Part:
    period = scope.period
    window = period.window()
    association = associate(period, cutoffs(period), window)
    if not association.rows:
        return {"lacking": " ".join(association.notes)}
    bands = [band for band in association.bands if band["users"] >= FEWEST_USERS]
    intervals = [Estimate(band["retention"], band["variance"], band["users"] - 1).interval for band in bands]
    line = charts.Line(
        charts.INK,
        [band["value"] for band in bands],
        [band["retention"] for band in bands],
        [low for low, _ in intervals],
        [high for _, high in intervals],
    )
    svg = charts.rates_with_intervals(line, f"{period.ndcg} on the user's first day") if len(bands) > 1 else None
    return {"svg": svg, "rows": association.rows, "notes": association.notes, "days": window.length}
