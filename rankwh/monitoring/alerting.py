"""`rankwh alerts`."""

import math
from collections import Counter
from datetime import date, timedelta

from rankwh.days import Day, Span, spans_of
from rankwh.errors import count_of, listed
from rankwh.monitoring import alert_table, webhook
from rankwh.monitoring.bounds import WEEK
from rankwh.monitoring.checks import Status, check_days, least_requests
from rankwh.monitoring.reported import Reported
from rankwh.monitoring.series import Series, by_day
from rankwh.results import Row, Rows
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import days_through, require_same_rules

COLUMNS = ("dt", *Series._fields, "value", "expected", "lower", "upper")


def alerts(
    date: Day | None = None, to: Day | None = None, *, rule: str = "calibrated", config: Config = "rankwh.toml"
) -> Rows:
    """The series that fire from `date` (default: yesterday) to `to`; the notes tell of the others.

    The few days before are checked again if they were rebuilt, and what newly fires on them comes first.
    Every result is saved in daily_alerts, and what fires is posted to the webhook, if there is one.
    """
    settings = load_settings(config)
    address = webhook.address(settings)
    span = Span.parse(date or settings.today() - timedelta(days=1), to)
    warehouse = Warehouse.open(settings)
    require_same_rules(warehouse, days_through(warehouse, span))

    checked, rechecked = check_days(warehouse, span, rule), _rechecked(warehouse, span, rule)
    reported = Reported(warehouse, rule)
    told = {day: reported.on(day) for day in by_day(rechecked)}
    # Whoever names a day does not ask about earlier ones that were never checked.
    followed = [row for row in rechecked if date is None or told[row["dt"]] is not None]
    news = [row for row in _firing(followed) if Series.of(row) not in (told[row["dt"]] or ())]
    firing = [*news, *_firing(checked)]
    if address and firing:
        webhook.post(address, firing, simulated=settings.simulated)
    reported.add({row["dt"]: set() for row in [*followed, *checked]} | _series_by_day(firing))
    alert_table.save(warehouse, rule, [*rechecked, *checked])

    notes = _summary(checked, least_requests(settings, rule))
    if news:
        notes.append(f"Newly firing on earlier days: {listed(spans_of(_series_by_day(news)))}.")
    if unasked := {row["dt"] for row in _firing(rechecked)} - {row["dt"] for row in followed}:
        notes.append(f"Earlier days fire too: see `rankwh alerts {Span(min(unasked), max(unasked)).options}`.")
    return Rows(firing, COLUMNS, [*notes, *checked.notes])


def _firing(checked: list[Row]) -> list[Row]:
    return [{column: row[column] for column in COLUMNS} for row in checked if row["status"] == Status.FIRING]


def _series_by_day(rows: list[Row]) -> dict[date, set[Series]]:
    return {day: set(series) for day, series in by_day(rows).items()}


def _rechecked(warehouse: Warehouse, span: Span, rule: str) -> Rows:
    """A build refreshes the provisional days before it, which empties their rows of the table."""
    settings = warehouse.settings
    unsettled = math.ceil((settings.attribution_hours + settings.lateness_hours) / 24) + 1
    before = [day for day in Span(span.first, span.first).widened(unsettled, -1) if day in warehouse.runs]
    saved = {row["dt"] for row in alert_table.read(warehouse, before) if row["rule"] == rule}
    return Rows(row for gap in spans_of(set(before) - saved) for row in check_days(warehouse, gap, rule))


def _summary(checked: Rows, least: int) -> list[str]:
    counts = Counter(row["status"] for row in checked)
    judged = counts[Status.OK] + counts[Status.FIRING]
    notes = [
        f"{counts[Status.FIRING] or 'None'} of {count_of(judged, 'check')} fired."
        if judged
        else "Nothing could be judged."
    ]
    reasons = {
        Status.LITTLE_HISTORY: f"Too little history (under {WEEK} comparable days)",
        Status.FEW_REQUESTS: f"Too few requests (under {least:,}, or no value)" if least else "No value",
        Status.NOT_FINAL: "Judged only once the day is final",
        Status.VANISHED: "Vanished (traffic in the week before, and none now)",
    }
    for status, reason in reasons.items():
        series = [Series.of(row) for row in checked if row["status"] == status]
        if series:
            notes.append(f"{reason}: {listed(_names(series, status))}.")
    return notes


def _names(series: list[Series], status: Status) -> list[str]:
    """Metrics or else places; a model stands for all of its segments."""
    if status == Status.NOT_FINAL:
        return list(dict.fromkeys(each.metric for each in series))
    models = {each.model for each in series if not each.dimension}
    return list(dict.fromkeys(each.model if each.model in models else each.place for each in series))
