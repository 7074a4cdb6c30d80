"""The day or the range of a page: its alerts, what was checked, and the health of its logs."""

from collections import defaultdict
from datetime import date

from rankwh.alerting.checks import check_days
from rankwh.alerting.incidents import departure, incidents
from rankwh.alerting.status import JUDGED, Status, has_fallen, places
from rankwh.alerting.watchlist import REQUESTS
from rankwh.dashboard.scope import Part, Scope, grouped
from rankwh.dashboard.snapshot import without_ids
from rankwh.dashboard.wording import days, runs_of
from rankwh.package.days import Span
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.series import Series
from rankwh.selection.statuses import MISSING, Note

_PLACES, _INCIDENTS, _REASONS = 12, 4, 8
# Each day is judged against its own history, which is too slow for all the days behind a served page of one day.
_CHECKED_DAYS = 14


def checks(scope: Scope, span: Span | None = None) -> Rows:
    """Every watched series on these days: by default those of the period, or the last few behind one served day.

    Nothing fires on a doubtful day, since rows that the logs lost look just like a worse model.
    """
    if not span:
        is_whole = scope.is_report or scope.address.is_range or len(scope.period.span) <= _CHECKED_DAYS
        span = scope.period.span if is_whole else scope.span.widened(before=_CHECKED_DAYS - 1)

    def read() -> Rows:
        rows, doubtful = check_days(scope.period, span), scope.doubtful(span)
        for row in rows:
            if row["dt"] in doubtful and row["status"] == Status.FIRING:
                row["status"] = Status.UNUSUAL
        return rows

    return scope.remember(("checks", span), read)


def alerts(scope: Scope) -> Part:
    """The verdict on the days of the page, for its model and its segment."""
    key = ("alerts", scope.address, scope.span, scope.is_report)
    return scope.remember(key, lambda: _alerts(scope))


def _alerts(scope: Scope) -> Part:
    checked = checks(scope)
    own = [row for row in checked if _is_about(scope, row)]
    asked = [row for row in own if row["dt"] in scope.span]
    last = [row for row in asked if row["dt"] == scope.day]
    judged, firing = [row for row in asked if row["status"] in JUDGED], _firing(scope, asked)
    result, headline = state(scope, asked)
    if scope.later:
        refused = f"{runs_of(scope.later)} {'were' if scope.later[1:] else 'was'} refused"
        result, headline = "worse", f"{refused}, so this is {days(scope.day)}. {headline}"
    stories = incidents(scope.period, firing) if firing and not scope.place else []
    latest: dict[tuple[object, ...], dict[str, Row]] = defaultdict(dict)
    for row in firing:
        place = latest[row["model"], row["dimension"], row["segment"]]
        place.setdefault(row["metric"], row | {"has_fallen": has_fallen(row)})
    unjudged = grouped((row for row in last if row["status"] not in JUDGED), "status")
    alerted = {row["dt"] for row in own if row["status"] == Status.FIRING}
    return {
        "result": result,
        "headline": headline,
        "places": [list(rows.values()) for rows in latest.values()][:_PLACES],
        "firing": firing,
        "incidents": stories[:_INCIDENTS],
        "checked": len(set(map(Series.of, judged))),
        "metrics": list(dict.fromkeys(row["metric"] for row in judged)),
        "models": list(dict.fromkeys(row["model"] for row in judged if row["model"])),
        "dimensions": list(dict.fromkeys(row["dimension"] for row in judged if row["dimension"])),
        "unchecked": {status: places(rows) for status, rows in sorted(unjudged.items()) if status != Status.VANISHED},
        "traffic": next((row for row in last if row["metric"] == REQUESTS), None),
        "vanished": places(unjudged.get(Status.VANISHED, [])),
        "alerted": sorted(alerted if len(scope.span) > 1 else alerted - {scope.day}, reverse=True),
        "health": health(scope),
        "notes": [note for note in checked.notes if str(scope.day) in note and not isinstance(note, Note)],
    }


def _is_about(scope: Scope, row: Row) -> bool:
    is_in_place = not scope.place or scope.place == {row["dimension"]: row["segment"]}
    return is_in_place and (not scope.address.model or row["model"] in (None, scope.address.model))


def _firing(scope: Scope, rows: list[Row]) -> list[Row]:
    """The latest day first, and on it NDCG's alerts and then the largest departures."""
    firing = [row for row in rows if row["status"] == Status.FIRING]
    firing.sort(key=lambda row: (row["dt"], row["metric"] == scope.period.ndcg, departure(row)), reverse=True)
    return firing


def state(scope: Scope, rows: list[Row]) -> tuple[str, str]:
    """How the days of the span went, as a tone and a headline. `rows` are their checks."""
    firing, doubtful, is_range = _firing(scope, rows), scope.doubtful(scope.span), len(scope.span) > 1
    if firing and is_range:
        count = len({row["dt"] for row in firing})
        return "worse", f"Alerts on {count} of {len(scope.span)} days. On {days(firing[0]['dt'])}, {_alarm(firing[0])}."
    if firing:
        return "worse", f"{count_of(len(firing), 'alert')}: {_alarm(firing[0])}."
    if doubtful:
        whose = f"The logs of {runs_of(doubtful)}" if is_range else "The day's logs"
        return "unclear", f"{whose} are doubtful, so a fall in the figures may be only lost rows."
    if gaps := [day for day in scope.span if day not in scope.period.days]:
        return "unclear", f"No alerts, but nothing is published for {runs_of(gaps)}."
    return _without_alerts(scope, rows)


def blamed(scope: Scope) -> Scope:
    """The scope, narrowed to the segment of the day's first alert, and to its model if no other model fires."""
    if scope.place or len(scope.focus) > 1:
        return scope
    found = alerts(scope)
    if not (firing := [row for row in found["firing"] if row["dt"] == scope.day]):
        return scope
    segments = [(row["dimension"], row["segment"]) for row in firing if row["dimension"]]
    segments += [story.likeliest for story in found["incidents"][:1] if story.likeliest]
    models = {row["model"] for row in firing} - {None}
    dimension, segment = segments[0] if segments else (None, None)
    return scope.within(dimension, segment, models.pop() if len(models) == 1 else None)


def _without_alerts(scope: Scope, rows: list[Row]) -> tuple[str, str]:
    """The days are called usual only if every model's totals were judged, and the last day's are all in their range.

    The shuffled model is kept small on purpose, and a model that has gone was most likely retired.
    """
    is_range, shuffled = len(scope.span) > 1, scope.period.settings.bias.shuffled
    rows = [row for row in rows if shuffled is None or row["model"] != shuffled or scope.address.model]
    by_status = grouped(rows, "status")
    judged = {row["dt"] for status in JUDGED for row in by_status[status]}
    if not judged and by_status[Status.HOLIDAY]:
        return "unclear", "A declared holiday: nothing was judged."
    if not judged:
        return "unclear", f"The day{'s' * is_range} cannot be checked yet: nothing could be judged."
    if unjudged := [day for day in scope.span if day not in judged]:
        return "unclear", f"No alerts, but nothing could be judged on {runs_of(unjudged)}."
    running = {(row["dt"], row["model"]) for row in rows if row["requests"]}
    totals = [row for row in rows if not row["dimension"] and (row["dt"], row["model"]) in running]
    unusual = [row for row in by_status[Status.UNUSUAL] if row["dt"] == scope.day]
    doubts = {
        "no traffic in {}": places(row for row in by_status[Status.VANISHED] if (row["dt"], row["model"]) in running),
        "no value any more for {}": {row["metric"] for row in by_status[Status.NOT_MEASURED]},
        "unusual figures for {}": {Series.of(row).name for row in unusual if row["model"]},
        "unusual traffic": {row["metric"] for row in unusual if not row["model"]},
        "not all could be judged for {}": places(row for row in totals if row["status"] not in JUDGED),
    }
    for doubt, names in doubts.items():
        if names:
            return "unclear", f"No alerts, but {doubt.format(listed(sorted(names)))}."
    if is_range:
        return "better", f"No alerts on any of the {len(scope.span)} days."
    return "better", "No alerts: the day is within its usual range."


def _alarm(worst: Row) -> str:
    moves = ("drifted down", "drifted up") if worst["kind"] == "drift" else ("fell", "rose")
    size = f" {departure(worst):.0%}" if worst["expected"] else ""
    moved = "lost its value" if worst["value"] is None else moves[not has_fallen(worst)] + size
    where = f"in {worst['segment']}" if worst["dimension"] else "overall"
    return f"{worst['metric']} {moved} {where}" + (f" for {worst['model']}" if worst["model"] else "")


def health(scope: Scope) -> Part:
    """The health checks of those days of the span that were built with any, and the days that have no figures."""
    period = scope.period
    checked = [day for day in period.days if day in scope.span and period.warehouse.has("daily_health", day)]

    def read() -> list[Row]:
        rows = scope.rows("health", "daily_health", days=checked) if checked else Rows()
        return [row | {"detail": without_ids(row["detail"])} for row in rows]

    rows = scope.remember(("health", scope.span), read)
    by_check = grouped(rows, "check")
    statuses = (_status(scope, day) for day in [*scope.span, *scope.later])
    return {
        "days": checked,
        "rows": rows,
        "checks": {name: [row for row in own if row["status"] != "ok"] for name, own in by_check.items()},
        "findings": [row for row in rows if row["status"] != "ok"],
        "refused": [row for row in statuses if row["status"] == "refused"],
    }


def _status(scope: Scope, day: date) -> Row:
    if known := scope.period.statuses.get(day):
        return {"dt": day, "status": known.status, "detail": known.detail}
    return {"dt": day, "status": MISSING, "detail": "no build has published it."}


def quality(scope: Scope) -> Part:
    rows = scope.rows("quality", "daily_quality_reasons", day=scope.day, most=scope.most(_REASONS))
    statuses = [_status(scope, day) for day in [*scope.period.span, *scope.later]]
    return {"rows": rows, "run": scope.period.runs[scope.day], "health": health(scope), "statuses": statuses[::-1]}
