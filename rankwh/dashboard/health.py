"""The parts of the page about change over time: alerts, trends and the quality of the logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from rankwh.dashboard import charts
from rankwh.dashboard.scope import Part, Scope
from rankwh.errors import count_of, listed
from rankwh.monitoring.checks import Status
from rankwh.results import Row, Rows

_ALERTS, _SEGMENT_CHARTS, _REASONS = 4, 6, 8
_ALSO_TRENDED = ("ctr", "bounce_rate", "conversion_rate", "revenue")


def alerts(scope: Scope, checks: Rows) -> Part:
    """The last day's verdict, with its alerts: NDCG's first, and the largest departures first."""
    today = [row for row in checks if row["dt"] == scope.day]
    firing = [row for row in today if row["status"] == Status.FIRING]
    firing.sort(key=lambda row: (row["metric"] != scope.period.ndcg, -_departure(row)))
    calm = [row for row in today if row["status"] == Status.OK]
    vanished = {_name(row) for row in today if row["status"] == Status.VANISHED}
    gone = sorted({row["model"] for row in today if row["status"] == Status.VANISHED and not row["dimension"]})
    if firing:
        result, headline = "worse", _alarm(firing)
    elif gone:
        result, headline = "worse", f"No traffic for {listed(gone)}."
    elif vanished:
        result, headline = "unclear", f"No alerts, but no traffic in {listed(sorted(vanished))}."
    elif calm:
        result, headline = "better", "No alerts: the day is within its usual range."
    else:
        result, headline = "unclear", "The day cannot be checked yet."
    return {
        "result": result,
        "headline": headline,
        "rows": firing[:_ALERTS],
        "has_bands": any(row["expected"] is not None for row in checks),
        "firing": len(firing),
        "checked": len(firing) + len(calm),
        "unchecked": sorted({row["status"] for row in today} - {Status.FIRING, Status.OK, Status.VANISHED}),
        "vanished": sorted(vanished),
        "notes": [note for note in checks.notes if str(scope.day) in note],
    }


def _departure(row: Row) -> float:
    return float(abs(row["value"] - row["expected"]) / (abs(row["expected"]) or 1))


def _alarm(firing: list[Row]) -> str:
    worst = firing[0]
    moved = "fell" if worst["value"] < worst["expected"] else "rose"
    size = f" {_departure(worst):.0%}" if worst["expected"] else ""
    where = f"in {worst['segment']}" if worst["dimension"] else "overall"
    return f"{count_of(len(firing), 'alert')}: {worst['metric']} {moved}{size} {where} for {worst['model']}."


def _name(row: Row) -> str:
    return f"{row['segment']} ({row['model']})" if row["dimension"] else str(row["model"])


def trends(scope: Scope, checks: Rows) -> list[Part]:
    """A chart for each metric that alerts watch, with its band, and for the business metrics that have a value."""
    watched = _grouped((row for row in checks if not row["dimension"]), "metric")
    published = _grouped(scope.rows("trends", "daily_metrics"), "metric")
    texts = {measure.name: measure.text for measure in scope.period.measures}
    series = {name: watched.get(name) or published[name] for name in (scope.period.ndcg, *watched, *_ALSO_TRENDED)}
    return [
        _chart(scope, name, texts.get(name, ""), _lines(scope, rows))
        for name, rows in series.items()
        if name == scope.period.ndcg or any(row["value"] for row in rows)
    ]


def segment_trends(scope: Scope, checks: Rows) -> list[Part]:
    """The segments that fire on the last day, then the largest, each in one metric: NDCG unless another fires."""
    series = _grouped(
        (row for row in checks if row["dimension"] and row["model"] in scope.colours), "dimension", "segment", "metric"
    )

    def priority(key: tuple[str, str, str]) -> tuple[bool, bool, int]:
        rows = series[key]
        fires = any(row["dt"] == scope.day and row["status"] == Status.FIRING for row in rows)
        return not fires, key[2] != scope.period.ndcg, -sum(row["requests"] for row in rows)

    chosen: dict[tuple[str, str], str] = {}
    for dimension, segment, metric in sorted(series, key=priority):
        chosen.setdefault((dimension, segment), metric)
    keys = [(*segment, metric) for segment, metric in chosen.items()][:_SEGMENT_CHARTS]
    lines = {key: _lines(scope, series[key]) for key in keys}

    def alike(metric: str) -> list[charts.Line]:
        return [line for key in keys if key[2] == metric for line in lines[key].values()]

    return [
        _chart(scope, segment, f"{metric}, by {dimension}", lines[dimension, segment, metric], alike(metric))
        for dimension, segment, metric in keys
    ]


def _lines(scope: Scope, rows: list[Row]) -> dict[str, charts.Line]:
    """A line over all the days for each model that is drawn; a day that it lacks is a gap."""
    days = list(scope.period.span)
    by_model = _grouped(rows, "model")

    def line(model: str) -> charts.Line:
        found = {row["dt"]: row for row in by_model[model]}
        value, lower, upper, status = (
            [found.get(day, {}).get(column) for day in days] for column in ("value", "lower", "upper", "status")
        )
        # A band may reach below 0, where these metrics do not go.
        lower = [end if end is None or (y or 0) < 0 else max(0, end) for end, y in zip(lower, value, strict=True)]
        return charts.Line(scope.colours[model], days, value, lower, upper, [each == Status.FIRING for each in status])

    return {model: line(model) for model in scope.colours if model in by_model}


def _chart(
    scope: Scope, title: str, text: str, lines: dict[str, charts.Line], beside: Sequence[charts.Line] = ()
) -> Part:
    return {
        "title": title,
        "text": text,
        "svg": charts.trend(scope.period.span, list(lines.values()), beside),
        "latest": {model: line.y[-1] for model, line in lines.items()},
        "fires": any(line.alerts[-1] for line in lines.values()),
    }


def _grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[itemgetter(*columns)(row)].append(row)
    return groups


def quality(scope: Scope) -> Part:
    rows = scope.rows("quality", "daily_quality_reasons", day=scope.day, most=_REASONS)
    return {"rows": rows, "run": scope.period.runs[scope.day]}
