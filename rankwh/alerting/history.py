"""The days that a checked day is compared with, read from the warehouse and brought to its age."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import compress

import numpy as np

from rankwh.alerting.baseline import HISTORY_DAYS, MONTH, WEEK, Floats
from rankwh.alerting.watchlist import TRAFFIC, Watchlist
from rankwh.package.days import Span
from rankwh.results.rows import Row
from rankwh.selection.devices import without_devices
from rankwh.selection.same_age import SameAge
from rankwh.selection.selection import Selection
from rankwh.selection.series import Figures, Series, batches, by_day, published, summed
from rankwh.selection.statuses import PUBLISHED, SOUND

_BATCH_REQUESTS = 1_000_000


class _Table:
    """The figures of the days from twelve weeks before a span, so that each of its days need only cut out its own."""

    def __init__(self, figures: Figures, span: Span) -> None:
        self._days = list(span.widened(before=HISTORY_DAYS))
        self._rows = {series: nth for nth, series in enumerate(set().union(*figures.values()))}
        # The last row stands for any series that no day has.
        self._values = np.full((len(self._rows) + 1, len(self._days)), np.nan)
        self._requests = np.zeros_like(self._values)
        for day, rows in figures.items():
            cells = [self._rows[series] for series in rows], (day - self._days[0]).days
            self._values[cells] = [row["value"] for row in rows.values()]
            self._requests[cells] = [row["requests"] for row in rows.values()]

    def up_to(self, day: date, series: Sequence[Series], earlier: Collection[date]) -> tuple[Floats, Floats]:
        """The values and their requests on this day and those `earlier`, laid out as in baseline.py."""
        end = (day - self._days[0]).days + 1
        columns = slice(end - HISTORY_DAYS - 1, end)
        cells = [self._rows.get(each, -1) for each in series], columns
        counts = [each in earlier or each == day for each in self._days[columns]]
        return np.where(counts, self._values[cells], np.nan), np.where(counts, self._requests[cells], 0)


@dataclass(frozen=True)
class Compared:
    """One day, and the days before it."""

    day: date
    today: dict[Series, Row]
    published: _Table
    earlier: Figures  # those of the last four weeks are as they stood at the day's age
    is_aged: bool  # whether they differ from the published ones
    waiting: set[str]  # the metrics that cannot be brought to that age

    def measured(self, series: Sequence[Series]) -> set[Series]:
        """Those that have had a value in the last four weeks. Traffic of 0 is none."""
        values, requests = (each[:, -MONTH - 1 :] for each in self.published.up_to(self.day, series, self.earlier))
        return set(compress(series, np.count_nonzero(~np.isnan(values) & (requests > 0), axis=1)))

    def arrays(self, series: Sequence[Series]) -> tuple[Floats, Floats]:
        """The values and their requests, laid out as in baseline.py."""
        values, requests = self.published.up_to(self.day, series, self.earlier)
        if self.is_aged:
            # Only the last four weeks are scored again as they stood, since that is slow. Older days are scaled
            # by the ratio of those weeks' figures at that age to their final ones.
            month = {each: rows for each, rows in self.earlier.items() if (self.day - each).days <= MONTH}
            table = _Table(month | {self.day: self.today}, Span(self.day, self.day))
            aged, aged_requests = table.up_to(self.day, series, month)
            both = ~np.isnan(values + aged)
            both[:, -1] = False
            then, now = (np.where(both, np.abs(each), 0).sum(axis=1, keepdims=True) for each in (aged, values))
            values *= np.divide(then, now, out=np.where(both.any(axis=1, keepdims=True), 1, np.nan), where=now > 0)
            values[:, -MONTH - 1 :], requests[:, -MONTH - 1 :] = aged[:, -MONTH - 1 :], aged_requests[:, -MONTH - 1 :]
        # The days before the first request, as before a surface was launched, say nothing of its traffic.
        values[:, :-1][requests.cumsum(axis=1)[:, :-1] == 0] = np.nan
        return values, requests


class History:
    """What a rule needs to check the published days of a span."""

    def __init__(self, selection: Selection, watchlist: Watchlist, span: Span) -> None:
        self.selection, self.watchlist, is_calibrated = selection, watchlist, watchlist.is_calibrated
        self.length = HISTORY_DAYS if is_calibrated else WEEK
        self.holidays = set(selection.settings.alerts.holidays if is_calibrated else [])

        read = span.widened(before=self.length)
        self.runs = selection.during(read, PUBLISHED).runs
        self.days = [day for day in self.runs if day in span]
        self.baseline_days = fit_for_baselines(selection, read, with_holidays=not is_calibrated)
        recent = selection.during(days_before(span.first, min(self.length, MONTH)), SOUND)
        self.notes: list[str] = [*recent.omissions]
        self.notes += selection.during(span, PUBLISHED).notes
        self.published = self._published([day for day in self.runs if day not in span], watchlist.least)
        self.published |= self._published(self.days, 0)
        self._table = _Table(self.published, span)
        if lacking := self._lacking():
            self.notes.append(self.selection.not_built(lacking))
        sampled = {each for day in self.days for each in (day, day - timedelta(days=1))} & self.runs.keys()
        self._sampled: Figures = {}
        for days in self._batches(sorted(sampled) if is_calibrated else []):
            with selection.connect("recommendation_metrics", days=days) as engine:
                rows = summed(selection, engine, "recommendation_metrics", watchlist.read, watchlist.least)
            self._sampled |= by_day(rows)

    def _batches(self, days: list[date]) -> Iterator[list[date]]:
        """Every request may be a segment of its own, so a long span is read a few days at a time."""
        return batches({day: self.runs[day] for day in days}, _BATCH_REQUESTS)

    def _published(self, days: list[date], least: int) -> Figures:
        figures: Figures = {}
        for batch in [days] if least > 1 else self._batches(days):
            figures |= published(self.selection, batch, self.watchlist.read, self.watchlist.in_segments, least)
        for metric, changed in self.selection.redefined(days).items():
            for day in changed:
                figures[day] = {series: row for series, row in figures.get(day, {}).items() if series.metric != metric}
        return {day: self._watched(figures.get(day, {})) for day in days}

    def _watched(self, rows: dict[Series, Row]) -> dict[Series, Row]:
        """The rows of the watched series, with the day's traffic as one more."""
        requests = sum({series.model: row["requests"] for series, row in rows.items() if not series.dimension}.values())
        counts = {TRAFFIC: {"value": float(requests), "requests": requests}}
        return {series: row for series, row in (rows | counts).items() if series in self.watchlist}

    def _lacking(self) -> dict[str, list[date]]:
        """The measures and dimensions that days were built without. A day with no request lacks none."""
        built = {
            day: {name for each in self.published[day] if each != TRAFFIC for name in (each.metric, each.dimension)}
            for day in self.days
        }
        wanted = [each.name for each in self.watchlist.measures]
        wanted += self.selection.settings.dimensions if self.watchlist.in_segments else []
        gaps = {name: [day for day, names in built.items() if names and name not in names] for name in wanted}
        return {name: days for name, days in gaps.items() if days}

    def variances(self, day: date, series: Sequence[Series]) -> list[float]:
        """Of one request's value, on this day or the one before, whichever is larger.

        On a day when a rare outcome never happens, the variance would be 0.
        """
        days = [self._sampled.get(each, {}) for each in (day, day - timedelta(days=1))]
        return [max(rows.get(each, {}).get("variance") or 0.0 for rows in days) for each in series]

    def before(self, day: date) -> Compared:
        since = self.selection.settings.alerts.since
        first = since if since and since <= day else date.min
        earlier = sorted(each for each in self.baseline_days if 0 < (day - each).days <= self.length and each >= first)
        unlike = self.selection.no_baseline_for(day).intersection(earlier)
        earlier = [each for each in earlier if each not in unlike]
        same_age = SameAge(
            self.selection, self.runs[day], {each: self.runs[each] for each in earlier if (day - each).days <= MONTH}
        )
        notes = [*without_devices(self.selection.warehouse, unlike, are_left_out=True), *same_age.notes]
        self.notes += [note for note in notes if note not in self.notes]
        final = {
            each: self.published[each] for each in earlier if each in same_age.earlier or (day - each).days > MONTH
        }
        if not same_age.is_needed:
            return Compared(day, self.published[day], self._table, final, is_aged=False, waiting=set())

        rescored = same_age.figures(self.watchlist.read, self.watchlist.least)
        alike = {each: self._watched(rescored.get(each, {})) for each in same_age.earlier}
        if self.runs[day]["built_at"] >= self.selection.settings.start_of(day + timedelta(days=1)):
            # The day was over when it was built, so a log that ends early has lost traffic.
            for each, rows in alike.items():
                rows |= {series: row for series, row in final[each].items() if series == TRAFFIC}
        waiting = {measure.name for measure in self.watchlist.measures if not same_age.can_compare(measure)}
        return Compared(day, self.published[day], self._table, final | alike, is_aged=True, waiting=waiting)


def fit_for_baselines(selection: Selection, span: Span, *, with_holidays: bool = False) -> set[date]:
    """Of these days, the only ones that alerts compare another day with."""
    holidays = [] if with_holidays else selection.settings.alerts.holidays
    return set(selection.during(span, SOUND).days) - set(holidays)


def days_before(day: date, count: int) -> Span:
    return Span(day, day).widened(before=count, after=-1)
