"""Each series of each day, checked against the days before it."""

import logging
import math
from collections.abc import Sequence
from datetime import date, timedelta
from enum import StrEnum

import numpy as np

from rankwh.days import Span, spans_of
from rankwh.errors import InputError, listed, suggestion
from rankwh.monitoring.bounds import BASELINE_DAYS, HISTORY_DAYS, WEEK, Bounds, History, calibrated, three_sigma
from rankwh.monitoring.same_age import SameAge
from rankwh.monitoring.series import Figures, Reader, Series, by_day
from rankwh.results import Row, Rows
from rankwh.settings import Settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.built import not_built
from rankwh.warehouse.rules import current_runs, other_rules, under_present_rules

log = logging.getLogger(__name__)

RULES = ("calibrated", "three-sigma")
COLUMNS = ("dt", *Series._fields, "value", "expected", "lower", "upper", "requests", "status")


class Status(StrEnum):
    OK = "ok"
    FIRING = "firing"
    LITTLE_HISTORY = "too little history"
    FEW_REQUESTS = "too few requests"
    NOT_FINAL = "waits for the final day"
    VANISHED = "vanished"


def check_days(warehouse: Warehouse, span: Span, rule: str = "calibrated") -> Rows:
    """One row per day and series. Days that are missing, or were built under other rules, have none.

    A day's rows are the same in whichever span it is checked.
    """
    if rule not in RULES:
        raise InputError(f"unknown rule '{rule}'. {suggestion(rule, RULES)}")
    checker = _Checker(Reader(warehouse), span, rule)
    rows = [row for day in checker.days for row in checker.check(day)]
    return Rows(rows, COLUMNS, checker.notes)


def least_requests(settings: Settings, rule: str) -> int:
    """What a series needs on a day to be judged. The familiar rule has no minimum."""
    return settings.alerts.min_requests if rule == "calibrated" else 0


class _Checker:
    def __init__(self, reader: Reader, span: Span, rule: str) -> None:
        self.reader, self.settings = reader, reader.settings.alerts
        self.is_calibrated = rule == "calibrated"
        self.least = least_requests(reader.settings, rule)
        self.baseline_days, self.history_days = (BASELINE_DAYS, HISTORY_DAYS) if self.is_calibrated else (WEEK, WEEK)
        self.measures = reader.measures_named(self.settings.metrics or [reader.ndcg, "ap"])

        runs = current_runs(reader.warehouse, span.widened(before=self.history_days))
        self.runs = under_present_rules(reader.warehouse, runs)
        self.days = [day for day in self.runs if day in span]
        self.notes = self._notes_on_gaps(span.widened(before=self.baseline_days), runs)

        self.published = reader.published([day for day in self.runs if day not in span], self.measures, self.least)
        self.published |= reader.published(self.days, self.measures)
        if lacking := self._lacking():
            self.notes.append(not_built(lacking))
        self.sampled = self._sampled({*self.days, *(day - timedelta(days=1) for day in self.days)} & self.runs.keys())

    def _notes_on_gaps(self, compared: Span, runs: dict[date, Row]) -> list[str]:
        notes = []
        published = self.reader.warehouse.runs
        first = min(published)
        if missing := [day for day in compared if day > first and day not in published]:
            notes.append(f"Missing from the warehouse: {listed(spans_of(missing))}.")
        if message := other_rules(self.reader.warehouse, [run for day, run in runs.items() if day in compared]):
            notes.append(f"Left out: {message}")
        return notes

    def _lacking(self) -> dict[str, list[date]]:
        """The measures and dimensions that days were built without. A day with no request lacks none."""
        built = {day: {name for s in self.published[day] for name in (s.metric, s.dimension)} for day in self.days}
        wanted = [*(measure.name for measure in self.measures), *self.reader.settings.dimensions]
        gaps = {name: [day for day, names in built.items() if names and name not in names] for name in wanted}
        return {name: days for name, days in gaps.items() if days}

    def _sampled(self, days: set[date]) -> Figures:
        """The figures that need a pass over the requests."""
        with self.reader.warehouse.connect(["recommendation_metrics"], days if self.is_calibrated else []) as engine:
            return by_day(engine.rows(self.reader.summary_sql("recommendation_metrics", self.measures, self.least)))

    def check(self, day: date) -> list[Row]:
        log.info("Checking %s", day)
        alike, waiting = self._alike(day)
        rows = {series: _unjudged(day, series, row) for series, row in self.published[day].items()}
        for series, row in rows.items():
            if row["value"] is None or row["requests"] < self.least:
                row["status"] = Status.FEW_REQUESTS.value
            elif series.metric in waiting:
                row["status"] = Status.NOT_FINAL.value
        if judged := [series for series, row in rows.items() if row["status"] == Status.LITTLE_HISTORY]:
            bounds = self._bounds(day, judged, alike)
            _judge([rows[series] for series in judged], bounds)
        rows |= {series: _vanished(day, series) for series in self._expected(day, alike) if series not in rows}

        order = [measure.name for measure in self.measures]
        return [
            rows[s] for s in sorted(rows, key=lambda s: (s.model, s.dimension or "", s.segment, order.index(s.metric)))
        ]

    def _earlier_runs(self, day: date, count: int) -> dict[date, Row]:
        since = self.settings.since if self.settings.since and self.settings.since <= day else date.min
        return {each: self.runs[each] for each in _days_before(day, count) if each in self.runs and each >= since}

    def _alike(self, day: date) -> tuple[Figures, set[str]]:
        """The baseline at the day's age, and the metrics that cannot be brought to it."""
        same_age = SameAge(self.reader, self.runs[day], self._earlier_runs(day, self.baseline_days))
        self.notes += [note for note in same_age.notes if note not in self.notes]
        if not same_age.is_needed:
            return {each: self.published[each] for each in same_age.earlier}, set()
        waiting = {measure.name for measure in self.measures if not same_age.can_compare(measure)}
        return same_age.figures(self.measures, self.least), waiting

    def _bounds(self, day: date, series: Sequence[Series], alike: Figures) -> Bounds:
        history = self._history(day, series, alike)
        if not self.is_calibrated:
            return three_sigma(history)
        # Bonferroni's correction, which holds however the series depend on each other.
        tests = max(1, int((history[-BASELINE_DAYS:].known.sum(axis=1) >= WEEK).sum()))
        requests = np.array([self.published[day][each]["requests"] for each in series], dtype=float)
        # A day on which a rare outcome never happens has no variance of its own, so the day before counts too.
        samples = [self.sampled[day], self.sampled[day - timedelta(days=1)]]
        variance = np.array([max(rows.get(each, {}).get("variance") or 0 for rows in samples) for each in series])
        published = {each: self.published[each] for each in self._earlier_runs(day, HISTORY_DAYS)}
        return calibrated(
            self._history(day, series, published), history, requests, variance, self.settings.false_alarms / tests
        )

    def _history(self, day: date, series: Sequence[Series], figures: Figures) -> History:
        days = [figures.get(each, {}) for each in _days_before(day, self.history_days)]
        values, requests = (
            np.array([[rows[each][column] if each in rows else None for rows in days] for each in series], dtype=float)
            for column in ("value", "requests")
        )
        return History(values, requests).only(requests >= self.least)

    def _expected(self, day: date, alike: Figures) -> set[Series]:
        """The last week's models, and its segments of some volume, in the metrics and dimensions that the day has.

        A day whose requests were all rejected has none to go by, and has lost everything.
        """
        kinds = {(series.dimension, series.metric) for series in self.published[day]}
        return {
            series
            for each in _days_before(day, WEEK)
            for series, row in alike.get(each, {}).items()
            if ((series.dimension, series.metric) in kinds or not kinds)
            and (not series.dimension or row["requests"] >= self.least)
        }


def _days_before(day: date, count: int) -> Span:
    return Span(day, day).widened(before=count, after=-1)


def _unjudged(day: date, series: Series, figures: Row) -> Row:
    known = {"dt": day, **series._asdict(), "value": figures["value"], "requests": figures["requests"]}
    return dict.fromkeys(COLUMNS) | known | {"status": Status.LITTLE_HISTORY.value}


def _vanished(day: date, series: Series) -> Row:
    return _unjudged(day, series, {"value": None, "requests": 0}) | {"status": Status.VANISHED.value}


def _judge(rows: Sequence[Row], bounds: Bounds) -> None:
    firing = bounds.exclude(np.array([row["value"] for row in rows]))
    for row, expected, margin, fires in zip(
        rows, bounds.expected.tolist(), bounds.margin.tolist(), firing, strict=True
    ):
        if not math.isnan(expected):
            status = Status.FIRING if fires else Status.OK
            row.update(expected=expected, lower=expected - margin, upper=expected + margin, status=status.value)
