"""`rankwh alerts`."""

import math
from collections import Counter
from datetime import date, timedelta

from rankwh.alerting import alert_table
from rankwh.alerting.baseline import WEEK
from rankwh.alerting.checks import ALERT_COLUMNS, check_days, least_requests
from rankwh.alerting.history import days_before
from rankwh.alerting.incidents import incidents
from rankwh.alerting.reported import Reported
from rankwh.alerting.status import JUDGED, Status
from rankwh.alerting.webhook import Webhook
from rankwh.package.days import Day, Span, spans_of
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series, by_day
from rankwh.settings import Config, load_settings
from rankwh.warehouse.rules import days_through


def alerts(
    date: Day | None = None, to: Day | None = None, *, rule: str = "calibrated", config: Config = "rankwh.toml"
) -> Rows:
    """The series that fire from `date` (default: yesterday) to `to`. The notes tell each incident.

    The few days before are checked again if they were rebuilt, and what fires on them and has not been reported
    comes first. Every result is saved in daily_alerts, and what fires is posted to the webhook, if there is one.
    """
    settings = load_settings(config)
    webhook = Webhook.of(settings)
    span = Span.parse(date or settings.today() - timedelta(days=1), to)
    selection = Selection.open(settings).asked_for(span)
    days_through(selection.warehouse, span)
    warehouse, checked = selection.warehouse, check_days(selection, span, rule)
    reported = Reported(warehouse, rule)
    rechecked = _rechecked(selection, span, rule, reported)
    told = {day: reported.on(day) for day in by_day(rechecked)}
    # If the user named a day, an earlier one counts only if it has been checked before.
    followed = [row for row in rechecked if date is None or told[row["dt"]] is not None]
    news = [row for row in _firing(followed) if Series.of(row) not in (told[row["dt"]] or ())]
    firing = [*news, *_firing(checked)]
    stories = [str(incident) for incident in incidents(selection, firing)]

    title = f"rankwh: {count_of(len(stories), 'incident')}{' (simulated data)' if settings.simulated else ''}"
    is_told = webhook.post([title, *stories], firing) if webhook and firing else True
    reported.add({row["dt"]: set() for row in [*followed, *checked]} | _series_by_day(firing if is_told else []))
    alert_table.save(warehouse, rule, [*rechecked, *checked])

    notes = [*stories, *_summary(checked, least_requests(settings, rule))]
    if news:
        notes.append(f"Not yet reported from earlier days: {listed(spans_of(_series_by_day(news)))}.")
    if unasked := {row["dt"] for row in _firing(rechecked)} - {row["dt"] for row in followed}:
        notes.append(f"Earlier days fire too: see `rankwh alerts {Span(min(unasked), max(unasked)).options}`.")
    return Rows(firing, ALERT_COLUMNS, [*notes, *checked.notes])


def _firing(checked: list[Row]) -> list[Row]:
    return [{column: row[column] for column in ALERT_COLUMNS} for row in checked if row["status"] == Status.FIRING]


def _series_by_day(rows: list[Row]) -> dict[date, set[Series]]:
    return {day: set(series) for day, series in by_day(rows).items()}


def _rechecked(selection: Selection, span: Span, rule: str, reported: Reported) -> Rows:
    """The days just before that a build has refreshed, which empties their rows of the table, and the days of the
    last week whose alerts the webhook did not take."""
    warehouse, settings = selection.warehouse, selection.settings
    unsettled = math.ceil(settings.settling_time / timedelta(days=1)) + 1
    before = [day for day in days_before(span.first, max(unsettled, WEEK)) if day in warehouse.runs]
    saved = [row for row in alert_table.read(warehouse, before) if row["rule"] == rule]
    refreshed = {day for day in before if (span.first - day).days <= unsettled} - {row["dt"] for row in saved}
    untold = {
        day
        for day, firing in _series_by_day(_firing(saved)).items()
        if (told := reported.on(day)) is not None and firing - told
    }
    return Rows(row for gap in spans_of(refreshed | untold) for row in check_days(selection, gap, rule))


def _summary(checked: Rows, least: int) -> list[str]:
    counts = Counter(row["status"] for row in checked)
    judged = sum(counts[status] for status in JUDGED)
    notes = [f"{counts[Status.FIRING] or 'None'} of {count_of(judged, 'check')} fired."] if judged else []
    if blind := {row["dt"] for row in checked} - {row["dt"] for row in checked if row["status"] in JUDGED}:
        notes.append(f"Nothing could be judged on {listed(spans_of(blind))}, so a fault there would go unseen.")
    reasons = {
        Status.UNUSUAL: "Unusual, but not far or long enough to fire",
        Status.MOVED: "Traffic moved between models, and none was lost",
        Status.HOLIDAY: "Declared a holiday",
        Status.LITTLE_HISTORY: f"Too little history (under {WEEK} comparable days)",
        Status.FEW_REQUESTS: f"Too few requests (under {least:,}, or no value)" if least else "No value",
        Status.NOT_FINAL: "Judged only once the day is final",
        Status.NOT_MEASURED: "No longer measured (a value in the four weeks before, and none now)",
        Status.VANISHED: "Vanished (traffic in the week before, and none now)",
    }
    for status, reason in reasons.items():
        if rows := [row for row in checked if row["status"] == status]:
            notes.append(f"{reason}: {listed(_names(rows, status))}.")
    if counts[Status.FEW_REQUESTS] and all(row["requests"] < least for row in checked):
        notes.append("To judge such small days, lower min_requests under [alerts].")
    return notes or ["Nothing could be judged: there are no requests."]


def _names(rows: list[Row], status: Status) -> list[object]:
    """What the note on a status lists: days, metrics, series or places. A model stands for all of its segments."""
    series = [Series.of(row) for row in rows]
    if status == Status.HOLIDAY:
        return list(spans_of({row["dt"] for row in rows}))
    if status == Status.NOT_FINAL:
        return list(dict.fromkeys(each.metric for each in series))
    if status in (Status.UNUSUAL, Status.NOT_MEASURED):
        return list(dict.fromkeys(f"{each.metric} of {each.place}" for each in series))
    models = {each.model for each in series if not each.dimension}
    return list(dict.fromkeys(each.model if each.model in models else each.place for each in series))
