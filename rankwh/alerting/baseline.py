"""What a series usually does: its level on each weekday, its trend, and the noise around them.

Arrays have a row for each series and a column for each calendar day. The last column is the day
that is checked, and NaN stands where there is no value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Counts: TypeAlias = NDArray[np.int64]

WEEK = 7
MONTH = 4 * WEEK
BASELINE_DAYS = 8 * WEEK
HISTORY_DAYS = 12 * WEEK
# A change that has lasted longer than this is the new normal.
SETTLING_DAYS = 3 * WEEK
ROUNDING = 1e-9
# Weekday means and a trend cost seven degrees of freedom. With fewer than these left, they cost more than they gain.
_WEEKDAY_FREEDOM = 13
# A day that normal noise would produce this rarely stays out of later baselines.
_OUTLIER_CHANCE = 1e-4
# One that it would produce this rarely may be the start of a change, so it stays out until an ordinary day follows.
_DOUBT_CHANCE = 1e-3
_HIGHEST_CORRELATION = 0.9
# The median step from one day to the next, in deviations of normal noise.
_MEDIAN_STEP = 0.954


class Fit:
    """Least squares on the `kept` days: a mean for each weekday and a straight trend or, from a short history,
    one mean. It predicts every day, and gives NaN with under `fewest` days, or for a weekday that it never saw."""

    def __init__(self, values: Floats, kept: Flags, fewest: int = WEEK) -> None:
        self.kept, self.days = kept, kept.sum(axis=1, keepdims=True)
        self._time = time = np.arange(values.shape[1])
        # These sums have a column for each weekday.
        weekdays, weights, known = np.eye(WEEK)[time % WEEK], kept.astype(float), np.where(kept, values, 0)
        counts, totals = weights @ weekdays, known @ weekdays
        freedom = self.days - (counts > 0).sum(axis=1, keepdims=True) - 1
        has_weekdays = freedom >= _WEEKDAY_FREEDOM
        self.freedom = np.where(has_weekdays, freedom, np.maximum(self.days - 1, 1))

        self._peers = np.where(has_weekdays, counts, self.days)
        self._peers[(self._peers == 0) | (self.days < fewest)] = np.nan
        self._levels = np.where(has_weekdays, totals, totals.sum(axis=1, keepdims=True)) / self._peers
        self._middles = middles = weights @ (weekdays * time[:, None]) / np.maximum(counts, 1)
        # An endless extent in time leaves no trend.
        self._extent = np.where(has_weekdays, _dot(weights, time**2) - _dot(counts, middles**2), np.inf)
        slope = (_dot(known, time) - _dot(totals, middles)) / self._extent
        self.expected = (self._levels - slope * middles)[:, time % WEEK] + slope * time
        self.residuals = values - self.expected
        self._noise = np.where(kept, self.residuals, 0)
        self.scatter = np.sqrt(_dot(self._noise, self._noise) / self.freedom)

    @property
    def level(self) -> Floats:
        """Of each day's weekday, without the trend."""
        return self._levels[:, self._time % WEEK]

    def spread(self, days: slice = slice(None)) -> Floats:
        """The standard error of a prediction, which includes that of the fit itself."""
        time = self._time[days]
        leverage = 1 / self._peers[:, time % WEEK] + (time - self._middles[:, time % WEEK]) ** 2 / self._extent
        return np.asarray(self.scatter * np.sqrt(1 + leverage))

    @cached_property
    def correlation(self) -> Floats:
        """How much of one day's noise is still there on the next."""
        noise = np.nan_to_num(self._noise)
        carried = _dot(noise[:, 1:], noise[:, :-1]) / np.maximum(_dot(noise, noise), ROUNDING**2)
        return np.asarray(np.clip(carried, 0, _HIGHEST_CORRELATION))


def _dot(left: Floats, right: Floats | Counts) -> Floats:
    """The sum of the products along each row."""
    return np.asarray(np.einsum("...j,...j", left, right)[:, None])


@dataclass(frozen=True)
class Usual:
    days: Flags  # all that were within reach of the days before them, or have become the new normal
    baseline: Flags  # those of the last eight weeks that the checked day is compared with


def usual_days(values: Floats, noise: Floats, risk: Floats) -> Usual:
    """Go through the history in order, and set aside each day that was far from what the days before it predicted.

    A lasting drop thus stays out of its own baseline. `noise` is the squared error that sampling gives each value.
    """
    today = values.shape[1] - 1
    known = ~np.isnan(values)
    known[:, today] = False
    limits = -stdtrit(np.arange(HISTORY_DAYS), np.array([[_OUTLIER_CHANCE], [_DOUBT_CHANCE]]) / 2)
    floor = sampling_margin(noise, risk)

    def departs(days: slice, expected: Floats, spread: Floats, freedom: Counts) -> Flags:
        """Whether each of these days is far out, and whether it is in doubt."""
        margins = np.maximum(limits[:, freedom] * spread, floor[:, days]) + ROUNDING
        has_collapsed = values[:, days] < collapse_level(expected, spread, noise[:, days], np.sqrt(risk))
        return np.asarray((np.abs(values[:, days] - expected) > margins) | has_collapsed)

    # The first days have none before them, so an outage is also looked for among the days around it.
    middle, spread, steps = _surroundings(np.where(known, values, np.nan))
    known &= ~departs(slice(None), middle, spread, steps)[0] | _is_weekly(values - middle)
    usual, remembered = known.copy(), known.copy()
    in_doubt = np.zeros_like(known)
    # Nothing is predicted from under a week of days.
    first_judged = WEEK + known.any(axis=0).argmax()
    # Older days are judged a week at a time, which takes a third of the work.
    starts = [*range(WEEK, today - SETTLING_DAYS, WEEK), *range(today - SETTLING_DAYS, today)]
    for start, end in zip(starts, [*starts[1:], today], strict=True):
        if start < first_judged or not known[:, start:end].any():
            continue
        window, new = slice(max(0, start - BASELINE_DAYS), end), slice(start - end, None)
        kept = (usual & remembered & ~in_doubt)[:, window]
        kept[:, new] = False
        fit = Fit(values[:, window], kept)
        is_far, is_doubtful = departs(slice(start, end), fit.expected[:, new], fit.spread(new), fit.freedom)
        usual[:, start:end] &= ~is_far
        if start >= today - SETTLING_DAYS:
            in_doubt[:, start:end] = is_doubtful
            in_doubt &= is_doubtful | ~known[:, start:end]

        month = slice(max(0, end - MONTH), end)
        unusual = known[:, month] & ~usual[:, month]
        if (settled := unusual.sum(axis=1) > SETTLING_DAYS).any():
            remembered[settled, :end] = False
            remembered[settled, month] = unusual[settled]
            usual[settled, month] = known[settled, month]
            in_doubt[settled] = False
    return Usual(usual, usual & remembered & ~in_doubt & (np.arange(today + 1) >= today - BASELINE_DAYS))


def _surroundings(values: Floats) -> tuple[Floats, Floats, Counts]:
    """The median of the week around each day; the deviation of the noise, from the steps between days; and the number
    of those steps. Neither an outage nor a lasting change moves these."""
    padded = np.pad(values, [(0, 0), (WEEK // 2, WEEK // 2)], constant_values=np.nan)
    steps = np.abs(np.diff(values))
    count = (~np.isnan(steps)).sum(axis=1, keepdims=True)
    return median(sliding_window_view(padded, WEEK, axis=1))[..., 0], median(steps) / _MEDIAN_STEP, count


def _is_weekly(departures: Floats) -> Flags:
    """Whether the day a week before or after departs the same way, and at least half as far."""
    padded = np.pad(departures, [(0, 0), (WEEK, WEEK)], constant_values=np.nan)
    products = np.fmax(padded[:, : -2 * WEEK] * departures, padded[:, 2 * WEEK :] * departures)
    return np.asarray(products > departures**2 / 2)


def median(values: Floats) -> Floats:
    """Of the known values along the last axis. NumPy's nanmedian is slow, and warns if there is none."""
    count = (~np.isnan(values)).sum(axis=-1, keepdims=True)
    middles = np.take_along_axis(np.sort(values), np.concatenate([(count - 1) // 2, count // 2], axis=-1), axis=-1)
    return np.asarray(middles.mean(axis=-1, keepdims=True))


def sampling_margin(noise: Floats, risk: Floats) -> Floats:
    """How far a value strays, with the chance `risk`, through a normal error whose square is `noise`."""
    return np.asarray(-ndtri(risk / 2) * np.sqrt(noise))


def collapse_level(expected: Floats, spread: Floats, noise: Floats, chance: Floats) -> Floats:
    """The value under which half of the level is lost, and more than `chance` explains.

    Revenue is so noisy that 0 may lie within five deviations of it, so the error is not taken to be normal. A count of
    mean m falls to x with a chance of at most exp(-(√m - √x)²), and a value is taken for a count of the same
    relative error.
    """
    error = np.maximum(spread, np.sqrt(noise)) / np.maximum(expected, ROUNDING)
    root = 1 - error * np.sqrt(-np.log(chance))
    return np.where((root > 0) & (expected > ROUNDING), expected * np.minimum(root**2, 0.5), -np.inf)
