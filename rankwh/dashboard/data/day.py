"""The last day of a page: its alerts, what was checked, and the health of its logs."""

from collections import defaultdict

from rankwh.alerting.checks import check_days
from rankwh.alerting.incidents import departure, incidents
from rankwh.alerting.status import JUDGED, Status, has_fallen
from rankwh.alerting.watchlist import REQUESTS
from rankwh.dashboard.scope import Part, Scope
from rankwh.dashboard.snapshot import without_ids
from rankwh.package.days import Span
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.statuses import Note

_PLACES, _INCIDENTS, _REASONS = 12, 4, 8
# Each day is judged against its own history, which is too slow for all the days of a served page.
_CHECKED_DAYS = 14


def checks(scope: Scope) -> Rows:
    """Every watched series on the last days of the period or, in the report, on all."""
    span = scope.period.span
    if len(span) > _CHECKED_DAYS and not scope.is_report:
        span = Span(scope.day, scope.day).widened(before=_CHECKED_DAYS - 1)
    return scope.snapshot.remember(("checks", span), lambda: check_days(scope.period, span))


def alerts(scope: Scope) -> Part:
    """The day's verdict on the page's model and segment. NDCG's alerts come first, and then the largest departures."""
    return scope.snapshot.remember(("alerts", scope.address, scope.is_report), lambda: _alerts(scope))


def _alerts(scope: Scope) -> Part:
    checked = checks(scope)
    own = [row for row in checked if _is_about(scope, row)]
    today = [row for row in own if row["dt"] == scope.day]
    judged = [row for row in today if row["status"] in JUDGED]
    firing = [row for row in today if row["status"] == Status.FIRING]
    firing.sort(key=lambda row: (row["metric"] != scope.period.ndcg, -departure(row)))
    result, headline = ("worse", _alarm(firing)) if firing else _without_alerts(today)
    logs = health(scope)
    if logs["is_doubtful"]:
        result, headline = "unclear", f"The day's logs are doubtful. {headline if firing else 'There are no alerts.'}"
    stories = incidents(scope.period, firing) if firing and not scope.place else []
    places = defaultdict(list)
    for row in firing:
        places[row["model"], row["dimension"], row["segment"]].append(row | {"has_fallen": has_fallen(row)})
    earlier = {row["dt"] for row in own if row["status"] == Status.FIRING} - {scope.day}
    return {
        "result": result,
        "headline": headline,
        "places": list(places.values())[:_PLACES],
        "firing": firing,
        "incidents": stories[:_INCIDENTS],
        "checked": len(judged),
        "metrics": list(dict.fromkeys(row["metric"] for row in judged)),
        "models": list(dict.fromkeys(row["model"] for row in judged)),
        "dimensions": list(dict.fromkeys(row["dimension"] for row in judged if row["dimension"])),
        "unchecked": _unchecked(today),
        "traffic": sorted((row for row in today if row["metric"] == REQUESTS), key=lambda row: -row["requests"]),
        "vanished": sorted({_name(row) for row in today if row["status"] == Status.VANISHED}),
        "earlier": sorted(earlier, reverse=True),
        "health": logs,
        "notes": [note for note in checked.notes if str(scope.day) in note and not isinstance(note, Note)],
    }


def _is_about(scope: Scope, row: Row) -> bool:
    is_in_place = not scope.place or scope.place == {row["dimension"]: row["segment"]}
    return is_in_place and scope.address.model in (None, row["model"])


def blamed(scope: Scope) -> Scope:
    """The scope, narrowed to the segment of the day's first alert, and to its model if no other model fires."""
    if scope.place or len(scope.focus) > 1 or not (found := alerts(scope))["firing"]:
        return scope
    places = [(row["dimension"], row["segment"]) for row in found["firing"] if row["dimension"]]
    places += [story.likeliest for story in found["incidents"] if story.likeliest]
    first, *others = {row["model"] for row in found["firing"]}
    dimension, segment = places[0] if places else (None, None)
    return scope.within(dimension, segment, None if others else first)


def _unchecked(today: list[Row]) -> dict[str, list[str]]:
    """The places that were not judged, by the reason."""
    places = defaultdict(list)
    for row in today:
        if row["status"] not in (*JUDGED, Status.VANISHED):
            places[row["status"]].append(row)
    found = {}
    for reason, rows in sorted(places.items()):
        wholly = {row["model"] for row in rows if not row["dimension"]}
        found[reason] = sorted(wholly) + sorted({_name(row) for row in rows if row["model"] not in wholly})
    return found


def _without_alerts(today: list[Row]) -> tuple[str, str]:
    """The day is called usual only if every model's totals were judged, and every judged series is in its range."""
    by_status = defaultdict(list)
    for row in today:
        by_status[row["status"]].append(row)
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


def health(scope: Scope) -> Part:
    """The day's health checks, if it was built with any."""
    period, day = scope.period, scope.day

    def read() -> Part:
        rows = scope.rows("health", "daily_health", days=[day]) if period.warehouse.has("daily_health", day) else Rows()
        for row in rows:
            row["detail"] = without_ids(row["detail"])
        findings = [row for row in rows if row["status"] != "ok"]
        return {"rows": rows, "findings": findings, "is_doubtful": period.statuses[day].status == "doubtful"}

    return scope.snapshot.remember(("health", scope.day), read)


def quality(scope: Scope) -> Part:
    rows = scope.rows("quality", "daily_quality_reasons", day=scope.day, most=_REASONS)
    return {"rows": rows, "run": scope.period.runs[scope.day], "health": health(scope)}
