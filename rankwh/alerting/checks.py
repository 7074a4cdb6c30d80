"""Each series of each day, checked against the days before it."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np

from rankwh.alerting import onset
from rankwh.alerting.baseline import MONTH, WEEK, Flags, Floats
from rankwh.alerting.bounds import Findings, Watched, calibrated, risks, three_sigma
from rankwh.alerting.history import Compared, History, days_before
from rankwh.alerting.status import Status, has_fallen, join_in
from rankwh.alerting.watchlist import TRAFFIC, Watchlist
from rankwh.package.days import Span
from rankwh.results.errors import InputError, listed, suggestion
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series
from rankwh.selection.statuses import PUBLISHED

log = logging.getLogger(__name__)

RULES = ("calibrated", "three-sigma")
ALERT_COLUMNS = ("dt", *Series._fields, "value", "expected", "lower", "upper", "kind", "since")
COLUMNS = (*ALERT_COLUMNS, "requests", "status")
_NO_FIGURES: Row = {"value": None, "requests": 0}


def check_days(selection: Selection, span: Span, rule: str = "calibrated") -> Rows:
    """One row per day and series. Days that are missing, or were built under other rules, have none.

    A day's rows are the same in whichever span it is checked. If the site has surfaces, select one of them.
    """
    if rule not in RULES:
        raise InputError(f"unknown rule '{rule}'. {suggestion(rule, RULES)}")
    checker = _Checker(selection, span, rule)
    surface = {} if selection.surface is None else {"surface": selection.surface}
    rows = [row | surface for day in checker.history.days for row in checker.check(day)]
    return Rows(rows, [*COLUMNS, *surface], checker.notes)


def watched_surfaces(selection: Selection, span: Span, surface: str | None = None) -> list[Selection]:
    """The one that is named, or else each that had requests lately, since it may have lost them all."""
    lately = selection.during(span.widened(before=MONTH), PUBLISHED)
    return lately.each_surface() if surface is None else [lately.on(surface)]


class _Checker:
    def __init__(self, selection: Selection, span: Span, rule: str) -> None:
        self.settings, self.is_calibrated = selection.settings.alerts, rule == "calibrated"
        self.watchlist = Watchlist(selection, is_calibrated=self.is_calibrated)
        self.history = History(selection, self.watchlist, span)
        self.least = self.watchlist.least
        self._crowded: set[str] = set()

    @property
    def notes(self) -> list[str]:
        crowded = (
            f"Only the {self.settings.max_segments:,} largest segments of {listed(sorted(self._crowded))} are watched. "
            "To watch more, raise max_segments under [alerts]."
        )
        return [*self.history.notes, *[crowded] * bool(self._crowded)]

    def check(self, day: date) -> list[Row]:
        log.info("Checking %s", day)
        compared = self.history.before(day)
        figures = compared.today | dict.fromkeys(self._vanished(compared), _NO_FIGURES)
        measured = compared.measured(list(figures))
        watched = sorted(figures if self.watchlist.is_chosen else measured, key=self._order)
        rows = {series: _row(day, series, figures[series]) for series in watched}
        for series, row in rows.items():
            row["status"] = self._obstacle(series, row, compared, was_measured=series in measured)
        if judged := {series: row for series, row in rows.items() if row["status"] is None}:
            self._judge(judged, compared)
        for row in rows.values():
            row["status"] = str(row["status"])
        return list(rows.values())

    def _order(self, series: Series) -> tuple[object, ...]:
        return series.model or "", series.dimension or "", series.segment, self.watchlist.names.index(series.metric)

    def _vanished(self, compared: Compared) -> set[Series]:
        """The series that had traffic in the week before, and have none on this day. Small segments do not count.

        Nor does a metric or a dimension that the day was built without, unless the day has no request at all.
        """
        kinds = Counter((series.dimension, series.metric) for series in compared.today if series != TRAFFIC)
        # Where only the largest segments are read, one that is absent may merely be smaller than it was.
        crowded = {name for (name, _), count in kinds.items() if name and count >= self.settings.max_segments}
        self._crowded |= crowded
        return {
            series
            for each in days_before(compared.day, WEEK)
            for series, row in compared.earlier.get(each, {}).items()
            if series not in compared.today
            and ((series.dimension, series.metric) in kinds or not kinds)
            and (not series.dimension or (row["requests"] >= self.least and series.dimension not in crowded))
        }

    def _obstacle(self, series: Series, row: Row, compared: Compared, *, was_measured: bool) -> Status | None:
        """Why a series is not judged, as far as that can be told without its history."""
        if compared.day in self.history.holidays:
            return Status.HOLIDAY
        if series == TRAFFIC:
            return None
        if not row["requests"]:
            return Status.VANISHED
        if row["requests"] < self.least or (row["value"] is None and not (self.is_calibrated and was_measured)):
            return Status.FEW_REQUESTS
        return Status.NOT_FINAL if series.metric in compared.waiting else None

    def _judge(self, rows: dict[Series, Row], compared: Compared) -> None:
        found = self._findings(list(rows), compared)
        for nth, (series, row) in enumerate(rows.items()):
            expected = float(found.expected[nth])
            is_small = series == TRAFFIC and max(row["requests"], expected) < self.least
            if math.isnan(expected) or is_small:
                row["status"] = Status.FEW_REQUESTS if is_small else Status.LITTLE_HISTORY
                continue
            row.update(expected=expected, lower=float(found.lower[nth]), upper=float(found.upper[nth]))
            row["status"] = (
                Status.FIRING if found.fires[nth] else Status.UNUSUAL if found.is_unusual[nth] else Status.OK
            )
            row["kind"] = "drift" if found.is_drift[nth] else "drop" if has_fallen(row) else "rise"
            row["since"] = compared.day - timedelta(days=int(found.began[nth]))

        checked = list(rows.values())
        join_in(checked)
        sudden = [nth for nth, row in enumerate(checked) if row["status"] == Status.FIRING and row["kind"] != "drift"]
        for nth, began in zip(sudden, onset.shared(found.support[sudden]), strict=True):
            checked[nth]["since"] = compared.day - timedelta(days=int(began))
        is_final = self.history.runs[compared.day]["is_final"]
        for row in checked:
            if row["status"] != Status.FIRING:
                row["kind"] = row["since"] = None
                if row["value"] is None:
                    row["status"] = Status.NOT_MEASURED if is_final else Status.NOT_FINAL

    def _findings(self, series: Sequence[Series], compared: Compared) -> Findings:
        values, requests = compared.arrays(series)
        counts = _column([each == TRAFFIC for each in series])
        if not self.is_calibrated:
            values[:, -1] = np.nan_to_num(values[:, -1])
            return three_sigma(values)

        values = np.where(counts | (requests >= self.least), values, np.nan)
        # What was measured until some day, and has had no value since, is judged as if it had fallen to 0.
        is_lost = np.isnan(values) & (np.cumsum(~np.isnan(values[:, ::-1]), axis=1)[:, ::-1] == 0)
        values[is_lost & (requests >= self.least)] = 0

        # Requests arrive by chance, so the variance of their count is about its mean.
        sizes = np.nansum(values, axis=1, keepdims=True) / (~np.isnan(values)).sum(axis=1, keepdims=True)
        watched = Watched(
            values,
            requests=np.where(counts, 1, requests),
            variance=np.where(counts, sizes, _column(self.history.variances(compared.day, series))),
            harm=_column([self.watchlist.harm(each) for each in series]),
            least_drift=_column([self.watchlist.least_drift(each) for each in series]),
        )
        return calibrated(watched, self._risks(values, _column([each.dimension is None for each in series])))

    def _risks(self, values: Floats, is_total: Flags) -> Floats:
        """Share the chance of a false alarm among the series that have enough history to be judged."""
        has_history = (~np.isnan(values[:, :-1])).sum(axis=1) >= WEEK
        shares = np.full(is_total.shape, self.settings.false_alarms)
        shares[has_history] = risks(is_total[has_history], self.settings.false_alarms)
        return shares


def _column(facts: Sequence[float]) -> Any:
    return np.array(facts)[:, None]


def _row(day: date, series: Series, figures: Row) -> Row:
    known = {"dt": day, **series._asdict(), "value": figures["value"], "requests": figures["requests"]}
    return dict.fromkeys(COLUMNS) | known
