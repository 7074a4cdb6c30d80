"""The parts of the page about change over time: alerts, trends and the quality of the logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from rankwh.dashboard import charts
from rankwh.dashboard.scope import Part, Scope
from rankwh.errors import count_of, listed
from rankwh.monitoring.incidents import departure, incidents
from rankwh.monitoring.series import Reader
from rankwh.monitoring.status import JUDGED, Status, has_fallen
from rankwh.monitoring.watchlist import REQUESTS
from rankwh.results import Row, Rows

_ALERTS, _SEGMENT_CHARTS, _REASONS = 4, 6, 8
_ALSO_TRENDED = ("ctr", "bounce_rate", "conversion_rate", "revenue")


def alerts(scope: Scope, checks: Rows) -> Part:
    """The last day's verdict, with its incidents and its alerts: NDCG's first, and the largest departures first."""
    today = [row for row in checks if row["dt"] == scope.day]
    judged = [row for row in today if row["status"] in JUDGED]
    firing = [row for row in today if row["status"] == Status.FIRING]
    firing.sort(key=lambda row: (row["metric"] != scope.period.ndcg, -departure(row)))
    result, headline = ("worse", _alarm(firing)) if firing else _without_alerts(today)
    stories = incidents(Reader(scope.period.warehouse), firing)
    return {
        "result": result,
        "headline": headline,
        "rows": firing[:_ALERTS],
        "has_bands": any(row["expected"] is not None for row in checks),
        "firing": len(firing),
        "checked": len(judged),
        "unchecked": sorted({row["status"] for row in today} - {*JUDGED, Status.VANISHED}),
        "vanished": sorted({_name(row) for row in today if row["status"] == Status.VANISHED}),
        "notes": [*map(str, stories[:_ALERTS]), *(note for note in checks.notes if str(scope.day) in note)],
    }


def _without_alerts(today: list[Row]) -> tuple[str, str]:
    """The day is called usual only if every model's totals were judged, and every judged series is in its range."""
    by_status = _grouped(today, "status")
    if gone := sorted({row["model"] for row in by_status[Status.VANISHED] if not row["dimension"]}):
        return "worse", f"No traffic for {listed(gone)}."
    if by_status[Status.HOLIDAY]:
        return "unclear", "A declared holiday: nothing was judged."
    if not any(by_status[status] for status in JUDGED):
        return "unclear", "The day cannot be checked yet: nothing could be judged."
    doubts = {
        "no traffic in {}": {_name(row) for row in by_status[Status.VANISHED]},
        "no value any more for {}": {row["metric"] for row in by_status[Status.NOT_MEASURED]},
        "unusual figures for {}": {_name(row) for row in by_status[Status.UNUSUAL]},
        "traffic moved between models: {}": {_name(row) for row in by_status[Status.MOVED]},
        "not all could be judged for {}": {_name(r) for r in today if not r["dimension"] and r["status"] not in JUDGED},
    }
    for doubt, names in doubts.items():
        if names:
            return "unclear", f"No alerts, but {doubt.format(listed(sorted(names)))}."
    return "better", "No alerts: the day is within its usual range."


def _alarm(firing: list[Row]) -> str:
    worst = firing[0]
    moves = ("drifted down", "drifted up") if worst["kind"] == "drift" else ("fell", "rose")
    size = f" {departure(worst):.0%}" if worst["expected"] else ""
    moved = "lost its value" if worst["value"] is None else moves[not has_fallen(worst)] + size
    where = f"in {worst['segment']}" if worst["dimension"] else "overall"
    return f"{count_of(len(firing), 'alert')}: {worst['metric']} {moved} {where} for {worst['model']}."


def _name(row: Row) -> str:
    return f"{row['segment']} ({row['model']})" if row["dimension"] else str(row["model"])


def trends(scope: Scope, checks: Rows) -> list[Part]:
    """A chart for each metric that alerts watch, with its band, and for the business metrics that have a value."""
    watched = _grouped((row for row in checks if not row["dimension"]), "metric")
    published = _grouped(scope.rows("trends", "daily_metrics"), "metric")
    texts = {REQUESTS: "Requests a day."} | {measure.name: measure.text for measure in scope.period.measures}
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
