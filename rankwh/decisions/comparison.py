"""`rankwh compare`: two models' traffic side by side. The sums are SQL; this turns them into tests."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from scipy.special import bdtr

from rankwh.days import Day, Span, spans_of
from rankwh.decisions.period import Period, Window
from rankwh.decisions.verdict import BETTER, THIN, UNCLEAR, WORSE, Verdict, by_segment, judge
from rankwh.errors import InputError, count_of, listed, suggestion
from rankwh.measures import Measure, daily_measures
from rankwh.results import Row, Rows
from rankwh.settings import Config, load_settings
from rankwh.significance import FEWEST_EVENTS, FEWEST_USERS, LEVEL, Estimate, adjust
from rankwh.warehouse.built import not_built
from rankwh.warehouse.store import Warehouse

log = logging.getLogger(__name__)

# Every comparison checks its split, so the bar is high enough for false alarms to stay rare.
SPLIT_LEVEL = 0.001


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    rows: list[Row]
    traffic: str
    cautions: list[str]
    verdict: Verdict


def compare(
    a: str,
    b: str,
    date: Day,
    to: Day | None = None,
    *,
    by: str | None = None,
    split: float | None = None,
    retention_days: int | None = None,
    config: Config = "rankwh.toml",
) -> Rows:
    """Model `b` against model `a` on every daily measure and on retention. The last note is the verdict.

    `by` adds rows for each segment of a dimension. `split` is the share of users that `b` was meant to get;
    like `retention_days`, it defaults to the [experiment] settings.
    """
    period = Period(Warehouse.open(load_settings(config)), Span.parse(date, to))
    window = period.window(retention_days)
    by = by and period.dimension(by, period.days)
    whole = compare_models(period, a, b, window, split)
    rows, notes = whole.rows, [whole.traffic, *whole.cautions]
    if by:
        segments = compare_segments(period, a, b, by, period.measures, window)
        rows = [{"segment": None, **row} for row in rows] + segments
        notes.append(by_segment(by, segments, period.ndcg))
    return Rows(rows, notes=[*notes, f"Verdict: {whole.verdict}"])


def compare_models(period: Period, a: str, b: str, window: Window, split: float | None = None) -> Comparison:
    split = period.settings.experiment.split(a, b) if split is None else split
    if not 0 < split < 1:
        raise InputError(f"--split is {split:g}, but it is the share of users meant for {b}, such as 0.1.")
    days = _days_of(period, a, b)
    rows, counts = _measure_rows(period, a, b, None, period.measures)
    retention = _retention_rows(period, a, b, None, window)
    rows += retention or [_row(_retention(window), {"segment": None, "a": None, "b": None})]
    _conclude(rows, period.measures)
    for row in rows:
        del row["segment"]

    biases = [*_uneven_split(counts, b, split), *_unequal_days(a, b, days)]
    cautions = [*biases, *_mixed_users(counts), *_unbuilt_measures(period), *period.cautions()]
    if not retention:
        reason = window.why_open if counts["users"] else "the requests have no user_id."
        cautions.append(f"Retention is unavailable: {reason}")
    if thin := [row["metric"] for row in worth_showing(rows, period.ndcg) if row["result"] == THIN]:
        cautions.append(f"Too little data to judge {listed(thin)}.")
    verdict = judge(a, b, rows, period.ndcg, is_suspect=bool(biases))
    return Comparison(a, b, rows, _traffic(period, a, b, counts), cautions, verdict)


def compare_segments(
    period: Period, a: str, b: str, by: str, measures: list[Measure], window: Window | None = None
) -> list[Row]:
    """The measures and, given a window, retention. These tests are one family, apart from those of the whole."""
    rows = _measure_rows(period, a, b, by, measures)[0] + (_retention_rows(period, a, b, by, window) if window else [])
    _conclude(rows, period.measures)
    return sorted(rows, key=lambda row: row["segment"])


def worth_showing(rows: list[Row], ndcg: str) -> list[Row]:
    """Not the metrics that the logs give nothing for, such as revenue without purchases. NDCG is always expected."""
    return [row for row in rows if row["a"] or row["b"] or row["metric"] == ndcg]


def model_days(period: Period) -> dict[str, set[date]]:
    """The days on which each model ran, the busiest model first."""
    with period.connect("daily_metrics") as engine:
        return {row["model"]: set(row["days"]) for row in engine.rows(period.package.query("decisions/traffic"))}


def _days_of(period: Period, a: str, b: str) -> dict[str, set[date]]:
    if a == b:
        raise InputError(f"both models are '{a}'. Name two different ones.")
    days = model_days(period)
    for model in (a, b):
        if model not in days:
            raise InputError(f"model '{model}' has no requests in {period.span}. {suggestion(model, days)}")
    return days


def _measure_rows(period: Period, a: str, b: str, by: str | None, measures: list[Measure]) -> tuple[list[Row], Row]:
    """The rows, and the counts of who saw which model."""
    log.info("Summing by user")
    query = period.package.query
    with period.connect("recommendation_metrics") as engine:
        engine.spool("clusters", query("decisions/clusters", a=a, b=b, by=by, measures=measures))
        rows = [
            _row(measure.name, sums)
            for nth, measure in enumerate(measures, 1)
            for sums in engine.rows(query("decisions/difference", nth=nth))
        ]
        return rows, engine.rows(query("decisions/split"))[0]


def _retention_rows(period: Period, a: str, b: str, by: str | None, window: Window) -> list[Row]:
    if not window.first_days:
        return []
    log.info("Following users")
    query = period.package.query
    with period.connect("recommendation_metrics", also=window.days) as engine:
        engine.spool("clusters", query("decisions/retained", a=a, b=b, by=by, window=window))
        return [_row(_retention(window), sums) for sums in engine.rows(query("decisions/difference", nth=1))]


def _retention(window: Window) -> str:
    return f"retention@{window.length}"


def _row(metric: str, sums: Row) -> Row:
    a, b = sums["a"], sums["b"]
    row = {"segment": sums["segment"], "metric": metric, "a": a, "b": b}
    row |= dict.fromkeys(["difference", "relative", "ci_low", "ci_high", "p_value", "p_adjusted"])
    row["result"] = THIN
    if a is None or b is None:
        return row
    row |= {"difference": b - a, "relative": (b - a) / abs(a) if a else None}
    if estimate := _difference(sums):
        row["ci_low"], row["ci_high"] = estimate.interval
        row |= {"p_value": estimate.p_value, "result": THIN if _is_thin(sums) else UNCLEAR}
    return row


def _difference(sums: Row) -> Estimate | None:
    """Welch's t, with clusters of unequal size counted as the fewer equal ones that they are worth."""
    if min(sums["a_clusters"], sums["b_clusters"]) < 2:
        return None
    variances = [sums["a_variance"], sums["b_variance"]]
    freedoms = [max(1.0, sums[f"{arm}_effective_clusters"] - 1) for arm in "ab"]
    if sum(variances) <= (1e-12 * max(abs(sums["a"]), abs(sums["b"]))) ** 2:
        return None
    welch = sum(variances) ** 2 / sum(v * v / freedom for v, freedom in zip(variances, freedoms, strict=True))
    # Welch's formula is for independent arms; users of both are to be counted once.
    freedom = min(freedoms) if sums["covariance"] else welch
    return Estimate(sums["b"] - sums["a"], max(0.0, sum(variances) - 2 * sums["covariance"]), freedom)


def _is_thin(sums: Row) -> bool:
    """Too few users, or too few expected in the smaller arm to have done the thing that is counted."""
    smaller, larger = sorted([sums["a_clusters"], sums["b_clusters"]])
    return bool(smaller < FEWEST_USERS or sums["informative_clusters"] * smaller / (smaller + larger) < FEWEST_EVENTS)


def _conclude(family: list[Row], measures: list[Measure]) -> None:
    adjust(family)
    lower_is_better = {measure.name for measure in measures if measure.lower_is_better}
    for row in family:
        if row["result"] == UNCLEAR and row["p_adjusted"] < LEVEL:
            row["result"] = BETTER if (row["difference"] < 0) == (row["metric"] in lower_is_better) else WORSE


def _traffic(period: Period, a: str, b: str, counts: Row) -> str:
    def served(arm: str) -> str:
        users = counts[f"{arm}_users"]
        return count_of(counts[f"{arm}_requests"], "request") + (f" from {count_of(users, 'user')}" if users else "")

    return f"{period.span}: {a} served {served('a')}; {b}, {served('b')}."


def _uneven_split(counts: Row, b: str, split: float) -> Iterator[str]:
    """Exact binomial tests. A model may well change how often users come, but not which model they meet first."""
    lone = "requests without a user_id" if counts["users"] else "requests"
    for unit, total, in_b in [
        ("users", counts["users"], counts["users_first_in_b"]),
        (lone, counts["lone_requests"], counts["lone_requests_in_b"]),
    ]:
        if total and 2 * min(bdtr(in_b, total, split), bdtr(total - in_b, total, 1 - split)) < SPLIT_LEVEL:
            yield (
                f"Uneven split: {b} has {in_b / total:.1%} of {total:,} {unit}, not the {split * 100:g}% expected. "
                "If that was the plan, set shares under [experiment]; if not, check the assignment and the logging."
            )


def _unequal_days(a: str, b: str, days: dict[str, set[date]]) -> Iterator[str]:
    if alone := days[a] ^ days[b]:
        yield (
            f"Unequal days: only one of the models ran on {listed(spans_of(alone))}, "
            "so the calendar may explain a difference."
        )


def _unbuilt_measures(period: Period) -> Iterator[str]:
    # A measure of the logs alone needs only the counts that every day has.
    built = {measure.name for measure in period.measures}
    names = [each.name for each in daily_measures(period.package) if not (each.logs_only and each.name in built)]
    if lacking := period.lacking("metric", names, period.days):
        yield not_built(lacking)


def _mixed_users(counts: Row) -> Iterator[str]:
    if shared := counts["shared_users"]:
        share = shared / counts["users"]
        yield (
            f"Users in both arms: {shared:,} ({share:.1%}) saw both models. The intervals allow for it, "
            "but lasting effects such as retention are blurred."
        )
    if lone := counts["lone_requests"]:
        yield (
            f"No user_id on {count_of(lone, 'request')}: each counts as a user of its own, "
            "so the intervals are too narrow if the same people made many."
        )
