"""`rankwh alerts`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from rankwh.alerting import alert_table
from rankwh.alerting.baseline import WEEK
from rankwh.alerting.checks import ALERT_COLUMNS, check_days, watched_surfaces
from rankwh.alerting.history import days_before
from rankwh.alerting.incidents import incidents, short
from rankwh.alerting.reported import Reported
from rankwh.alerting.status import JUDGED, Status, places
from rankwh.alerting.watchlist import Watchlist
from rankwh.alerting.webhook import Webhook
from rankwh.package.days import Day, Span, spans_of
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series, by_day
from rankwh.settings import Config, load_settings
from rankwh.warehouse.rules import days_through

_NO_REQUESTS = "Nothing could be judged: there are no requests."


def alerts(
    date: Day | None = None,
    to: Day | None = None,
    *,
    rule: str = "calibrated",
    surface: str | None = None,
    config: Config = "rankwh.toml",
) -> Rows:
    """The series that fire from `date` (default: yesterday) to `to`. The notes tell each incident.

    Each surface is checked under its own settings, unless `surface` names one. The few days before are checked again
    if they were rebuilt, and what fires on them and has not been reported comes first. Every result is saved in
    daily_alerts, and what fires is posted to the webhook, if there is one.
    """
    settings = load_settings(config)
    span = Span.parse(date or settings.today() - timedelta(days=1), to)
    selection = Selection.open(settings).asked_for(span)
    days_through(selection.warehouse, span)
    surfaces = watched_surfaces(selection, span, surface)
    webhooks = [Webhook.of(settings, each.surface) for each in surfaces]
    rounds = [_Round(each, span, rule, is_asked=date is not None) for each in surfaces]

    posts: dict[Webhook | None, list[_Round]] = defaultdict(list)
    for webhook, each in zip(webhooks, rounds, strict=True):
        posts[webhook].append(each)
    for webhook, shared in posts.items():
        stories = [story for each in shared for story in each.stories]
        title = f"rankwh: {count_of(len(stories), 'incident')}{' (simulated data)' if settings.simulated else ''}"
        is_told = webhook.post([title, *stories], _rows(shared)) if webhook and stories else True
        for each in shared:
            each.record(is_told=is_told)
    alert_table.save(selection.warehouse, rule, [row for each in rounds for row in (*each.rechecked, *each.checked)])

    notes = [story for each in rounds for story in each.stories]
    notes += [note for each in rounds for note in each.notes] or [_NO_REQUESTS]
    notes += dict.fromkeys(note for each in rounds for note in each.checked.notes)
    first, *others = ALERT_COLUMNS
    return Rows(_rows(rounds), [first, *["surface"] * (settings.surfaces is not None), *others], notes)


class _Round:
    """One surface, checked on the days of a span and on those before it that need it."""

    def __init__(self, selection: Selection, span: Span, rule: str, *, is_asked: bool) -> None:
        self.selection, self.rule, self.reported = selection, rule, Reported(selection, rule)
        self.checked = check_days(selection, span, rule)
        self.rechecked = _rechecked(selection, span, rule, self.reported)
        told = {day: self.reported.on(day) for day in by_day(self.rechecked)}
        # If the user named a day, an earlier one counts only if it has been checked before.
        self.followed = [row for row in self.rechecked if not is_asked or told[row["dt"]] is not None]
        self.news = [row for row in _firing(self.followed) if Series.of(row) not in (told[row["dt"]] or ())]
        self.firing = [*self.news, *_firing(self.checked)]
        self.stories = self._labelled(incidents(selection, self.firing))

    def record(self, *, is_told: bool) -> None:
        days: dict[date, set[Series]] = {row["dt"]: set() for row in [*self.followed, *self.checked]}
        self.reported.add(days | _series_by_day(self.firing if is_told else []))

    @property
    def notes(self) -> list[str]:
        notes = _summary(self.checked, Watchlist(self.selection, is_calibrated=self.rule == "calibrated").least)
        if self.news:
            notes.append(f"Not yet reported from earlier days: {listed(spans_of(_series_by_day(self.news)))}.")
        if unasked := {row["dt"] for row in _firing(self.rechecked)} - {row["dt"] for row in self.followed}:
            notes.append(f"Earlier days fire too: see `rankwh alerts {Span(min(unasked), max(unasked)).options}`.")
        return self._labelled(notes)

    def _labelled(self, lines: Iterable[object]) -> list[str]:
        surface = self.selection.surface
        return [f"{short(surface)}: {line}" if surface else str(line) for line in lines]


def _rows(rounds: Iterable[_Round]) -> list[Row]:
    firing = (row for each in rounds for row in each.firing)
    return [{name: row[name] for name in ("dt", "surface", *ALERT_COLUMNS) if name in row} for row in firing]


def _firing(checked: list[Row]) -> list[Row]:
    return [row for row in checked if row["status"] == Status.FIRING]


def _series_by_day(rows: list[Row]) -> dict[date, set[Series]]:
    return {day: set(series) for day, series in by_day(rows).items()}


def _rechecked(selection: Selection, span: Span, rule: str, reported: Reported) -> Rows:
    """The days just before that a build has refreshed, which empties their rows of the table, and the days of the
    last week whose alerts the webhook did not take."""
    warehouse, settings = selection.warehouse, selection.settings
    unsettled = math.ceil(settings.settling_time / timedelta(days=1)) + 1
    before = [day for day in days_before(span.first, max(unsettled, WEEK)) if day in warehouse.runs]
    saved = alert_table.read(warehouse, before)
    saved = [row for row in saved if (row["rule"], row.get("surface")) == (rule, selection.surface)]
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
    return notes or [_NO_REQUESTS]


def _names(rows: list[Row], status: Status) -> Sequence[object]:
    """What the note on a status lists: days, metrics, series or places."""
    if status == Status.HOLIDAY:
        return list(spans_of({row["dt"] for row in rows}))
    if status == Status.NOT_FINAL:
        return list(dict.fromkeys(row["metric"] for row in rows))
    if status in (Status.UNUSUAL, Status.NOT_MEASURED):
        return list(dict.fromkeys(Series.of(row).name for row in rows))
    return places(rows)
