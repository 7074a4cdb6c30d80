"""The two rules: from a series' earlier days, the range in which its next value is no news.

Arrays have a row for each series. A history has a column for each calendar day, ending the day
before the one that is checked, and NaN where there is no value.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

WEEK = 7
BASELINE_DAYS = 4 * WEEK
# Whether a day of the baseline was itself unusual rests on the days before it.
HISTORY_DAYS = 2 * BASELINE_DAYS
# Weekday means cost six degrees of freedom. With fewer than these left, they cost more than they gain.
_WEEKDAY_FREEDOM = 14
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Bounds:
    """NaN where there is too little history."""

    expected: Floats
    margin: Floats

    def exclude(self, values: Floats) -> Flags:
        return np.abs(values - self.expected) > self.margin + _ROUNDING


@dataclass(frozen=True)
class History:
    values: Floats
    requests: Floats

    def __getitem__(self, days: slice) -> "History":
        return History(self.values[:, days], self.requests[:, days])

    @property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    def only(self, kept: Flags) -> "History":
        return History(np.where(kept, self.values, np.nan), self.requests)


def three_sigma(history: History) -> Bounds:
    """The mean of the seven days before, give or take three population standard deviations."""
    week = history.values[:, -WEEK:]
    return Bounds(week.mean(axis=1), 3 * week.std(axis=1))


def calibrated(published: History, alike: History, requests: Floats, variance: Floats, risk: float) -> Bounds:
    """A t prediction interval, which a steady series leaves with the chance `risk`.

    `published` has HISTORY_DAYS, and tells which days were unusual. `alike` has the same days as
    they stood at the age of the checked one, which has `requests`. `variance` is that of one request.
    """
    usual = published.known
    for day in range(WEEK, HISTORY_DAYS):
        before = _baseline(published[:day], usual[:, :day])
        bounds = _prediction(before, published.requests[:, day], variance, risk)
        usual[:, day] &= ~bounds.exclude(published.values[:, day])
    return _prediction(_baseline(alike, usual), requests, variance, risk)


def _baseline(history: History, usual: Flags) -> History:
    """The usual days of the last four weeks. Once too few are left, the change is the new normal."""
    recent, usual = history[-BASELINE_DAYS:], usual[:, -BASELINE_DAYS:]
    return recent.only(usual | ((usual & recent.known).sum(axis=1, keepdims=True) < WEEK))


def _prediction(baseline: History, requests: Floats, variance: Floats, risk: float) -> Bounds:
    padded = np.full((len(requests), BASELINE_DAYS), np.nan)
    padded[:, -baseline.values.shape[1] :] = baseline.values
    with np.errstate(divide="ignore", invalid="ignore"):
        by_weekday, pooled = _fit(padded.reshape(-1, 4, WEEK)), _fit(padded[:, :, None])
        has_weekdays = (by_weekday[1] >= 2) & (by_weekday[3] >= _WEEKDAY_FREEDOM)
        mean, peers, scatter, freedom = np.where(has_weekdays, by_weekday, pooled)

        # A day with fewer requests than the baseline's is noisier than they were.
        days = baseline.known.sum(axis=1)
        usual_noise = variance * np.where(baseline.known, 1 / baseline.requests, 0).sum(axis=1) / days
        noise = variance / requests
        spread = np.sqrt(scatter * (1 + 1 / peers) + np.maximum(noise - usual_noise, 0))
    t = -stdtrit(np.arange(BASELINE_DAYS), risk / 2)[freedom.astype(int)]
    # However flat the history, sampling alone moves a mean this far.
    margin = np.maximum(t * spread, -ndtri(risk / 2) * np.sqrt(noise))
    return Bounds(np.where(days >= WEEK, mean, np.nan), np.where(days >= WEEK, margin, np.nan))


def _fit(values: Floats) -> Floats:
    """For values by series, day and group: the first group's mean and size, and the variance
    within groups with its degrees of freedom. Four weeks back, the first weekday is the checked day's."""
    sizes = (~np.isnan(values)).sum(axis=1)
    means = np.nansum(values, axis=1) / sizes
    freedom = np.maximum(sizes - 1, 0).sum(axis=1)
    scatter = np.nansum((values - means[:, None]) ** 2, axis=(1, 2)) / freedom
    return np.array([means[:, 0], sizes[:, 0], scatter, freedom])
