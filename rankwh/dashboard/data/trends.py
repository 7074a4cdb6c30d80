"""Metrics day by day, with a line for each model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from rankwh.alerting.status import Status
from rankwh.alerting.watchlist import REQUESTS
from rankwh.dashboard.data.day import checks
from rankwh.dashboard.data.lines import Line, Lines
from rankwh.dashboard.scope import Part, Scope, grouped
from rankwh.package.measures import Measure
from rankwh.results.rows import Row

_SEGMENT_CHARTS = 6
_SHARES = ("ndcg", "ap", "ctr", "conversion_rate", "zero_result_rate", "session_success_rate", "reformulation_rate")
_BUSINESS = ("ctr", "bounce_rate", "conversion_rate", "revenue", "zero_result_rate")


def trends(scope: Scope) -> Part:
    """A chart of the page's metric, one of its traffic, and one of each watched or business metric with a value."""
    checked = [] if scope.address.query else checks(scope)
    bands = [row for row in checked if scope.place == ({row["dimension"]: row["segment"]} if row["dimension"] else {})]
    known = {measure.name: measure for measure in scope.period.measures}
    own = [name for name, measure in known.items() if measure.family == "team"]
    names = [scope.measure.name, scope.period.ndcg, *(row["metric"] for row in bands), *_BUSINESS, *own]
    measures = [known[name] for name in dict.fromkeys(names) if name in known]
    if scope.place:
        measures = [each for each in measures if each.name != "ap" or each == scope.measure]
    rows = _figures(scope, measures)
    rows += [row | {"metric": REQUESTS, "value": row["requests"]} for row in rows if row["metric"] == scope.period.ndcg]
    if not scope.place:
        rows += [row | {"metric": REQUESTS, "model": None} for row in scope.rows("traffic", "daily_metrics")]
    series, bands_of = grouped(rows, "metric"), grouped(bands, "metric")

    texts = {names[0]: "", REQUESTS: "Requests a day."} | {each.name: each.text for each in measures}
    charts = [
        _chart(scope, name, series[name], bands_of[name]) | {"title": name, "text": text}
        for name, text in texts.items()
        if name == names[0] or any(row["value"] for row in series[name])
    ]
    return {
        "charts": charts,
        "rows": [row for row in rows if row["model"] in scope.drawn and row["metric"] != REQUESTS],
        "has_bands": any(row["expected"] is not None for row in bands),
    }


def _figures(scope: Scope, measures: Sequence[Measure]) -> list[Row]:
    """The daily tables have the totals and the segments. A query's figures are summed from its requests."""
    names = [each.name for each in measures]
    if scope.address.query:
        with scope.selection.connect("recommendation_metrics", days=scope.period.days) as engine:
            rows = engine.rows(scope.period.package.macros.series("recommendation_metrics", measures, []))
    elif scope.place:
        places = list(scope.place.items())
        rows = scope.rows("trends", "daily_segment_metrics", metrics=names, models=scope.drawn, places=places)
    else:
        rows = scope.rows("trends", "daily_metrics", metrics=names, models=scope.drawn, places=[])
    return _as_defined(scope, rows)


def _as_defined(scope: Scope, rows: Iterable[Row]) -> list[Row]:
    """A team's metric has no value on the days when it meant something else."""
    period = scope.period
    changed = scope.remember(("redefined", period.span), lambda: period.redefined(period.days))
    return [row | {"value": None} if row["dt"] in changed.get(row["metric"], ()) else row for row in rows]


def segment_trends(scope: Scope) -> list[Part]:
    """The segments that fire on the last day, then the largest, each in the page's metric unless only another fires."""
    bands = grouped(
        (row for row in checks(scope) if row["dimension"] and row["model"] in scope.drawn),
        *("dimension", "segment", "metric"),
    )

    def priority(key: tuple[str, str, str]) -> tuple[bool, bool, int]:
        fires = any(row["dt"] == scope.day and row["status"] == Status.FIRING for row in bands[key])
        return not fires, key[2] != scope.measure.name, -sum(row["requests"] for row in bands[key])

    chosen: dict[tuple[str, str], str] = {}
    for key in sorted(bands, key=priority):
        chosen.setdefault(key[:2], scope.measure.name if priority(key)[0] else key[2])
    if not (places := list(chosen)[:_SEGMENT_CHARTS]):
        return []
    metrics = sorted({chosen[place] for place in places})
    rows = scope.rows("trends", "daily_segment_metrics", metrics=metrics, models=scope.drawn, places=places)
    series = grouped(_as_defined(scope, rows), "dimension", "segment", "metric")
    return [
        _chart(scope, key[2], series[key], bands[key]) | {"dimension": key[0], "title": key[1]}
        for key in ((*place, chosen[place]) for place in places)
    ]


def _chart(scope: Scope, metric: str, rows: list[Row], bands: list[Row]) -> Part:
    days = list(scope.period.span)
    figures, checked = ({(row["model"], row["dt"]): row for row in each} for each in (rows, bands))

    totals = {row["dt"]: row["value"] for row in rows if row["model"] is None}
    is_share = metric.partition("@")[0] in _SHARES
    is_ranking = any(each.name == metric and not each.logs_only for each in scope.period.measures)

    def line(model: str | None) -> Line:
        def column(source: dict[Any, Row], name: str) -> list[Any]:
            return [source.get((model, day), {}).get(name) for day in days]

        values = column(figures, "value")
        if model is None:
            values = [totals.get(day, 0 if day in scope.period.days else None) for day in days]
        elif metric == REQUESTS:
            first = min(scope.days_of[model])
            empty = _empty_days(scope, [day for day, y in zip(days, values, strict=True) if not y and day > first])
            values = [0 if day in empty else y for day, y in zip(days, values, strict=True)]
        # A band may reach below 0, or above 1, where its metric does not go.
        lower = [
            end and (end if (y or 0) < 0 else max(0, end))
            for end, y in zip(column(checked, "lower"), values, strict=True)
        ]
        upper = [end and (min(1, end) if is_share else end) for end in column(checked, "upper")]
        alerts = [status == Status.FIRING for status in column(checked, "status")]
        # Judgments may leave requests unscored, and a ranking measure's denominator counts the others.
        counts = column(figures, "denominator" if is_ranking else "requests")
        volumes = [] if metric == REQUESTS else [count and round(count) for count in counts]
        return Line(model or "all models", values, lower, upper, alerts, volumes)

    present = {model for model, _ in figures}
    lines = [line(model) for model in (scope.drawn if metric == REQUESTS else scope.ranked) if model in present]
    if metric == REQUESTS and not scope.address.model and (None, scope.day) in checked:
        # Traffic is watched in total, so the band and the alerts belong to the sum of the models.
        is_alone = len(scope.days_of) == 1 and lines
        lines = [replace(line(None), name=lines[0].name)] if is_alone else [line(None), *lines]
    return {"metric": metric, "values": Lines(days, lines), "fires": any(each.alerts[-1] for each in lines)}


def _empty_days(scope: Scope, days: list[date]) -> set[date]:
    """Of some days without a row, those that had no request. The others lack the page's dimension, or a build."""
    built = [day for day in days if day in scope.period.days]
    lacking = scope.period.lacking_columns(scope.place, built) if built else {}
    return set(built).difference(*lacking.values())
