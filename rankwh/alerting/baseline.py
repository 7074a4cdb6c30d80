"""What a series usually does: its level on each weekday, its trend, and the noise around them.

Arrays have a row for each series and a column for each calendar day. The last column is the day
that is checked, and NaN stands where there is no value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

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


class Fit:
    """Least squares on the `kept` days: a mean for each weekday and a straight trend or, from a short history,
    one mean. It predicts every day, and gives NaN with under a week of days, or for a weekday that it never saw."""

    def __init__(self, values: Floats, kept: Flags) -> None:
        self.kept, self.days = kept, kept.sum(axis=1, keepdims=True)
        time = np.arange(values.shape[1], dtype=float)
        weekdays = np.eye(WEEK)[np.arange(values.shape[1]) % WEEK]
        known, by_weekday = np.where(kept, values, 0), kept @ weekdays
        freedom = self.days - (by_weekday > 0).sum(axis=1, keepdims=True) - 1
        has_weekdays = freedom >= _WEEKDAY_FREEDOM
        self.freedom = np.where(has_weekdays, freedom, np.maximum(self.days - 1, 1))

        def sums(terms: Floats) -> Floats:
            return np.where(has_weekdays, terms @ weekdays @ weekdays.T, terms.sum(axis=1, keepdims=True))

        peers = sums(kept.astype(float))
        peers[(peers == 0) | (self.days < WEEK)] = np.nan
        self.level = sums(known) / peers
        offset = np.where(has_weekdays, time - sums(kept * time) / peers, 0)
        extent = np.maximum(self._total(offset**2), ROUNDING)
        self.expected = self.level + offset * self._total(offset * known) / extent
        self.residuals = values - self.expected
        self.scatter = np.sqrt(self._total(self.residuals**2) / self.freedom)
        # The standard error of a prediction, which includes that of the fit itself.
        self.spread = self.scatter * np.sqrt(1 + 1 / peers + offset**2 / extent)

    def _total(self, terms: Floats) -> Floats:
        return np.asarray(np.where(self.kept, terms, 0).sum(axis=1, keepdims=True))

    @cached_property
    def correlation(self) -> Floats:
        """How much of one day's noise is still there on the next."""
        noise = np.nan_to_num(np.where(self.kept, self.residuals, 0))
        products = (noise[:, 1:] * noise[:, :-1]).sum(axis=1, keepdims=True)
        return np.asarray(np.clip(products / np.maximum(self._total(noise**2), ROUNDING**2), 0, _HIGHEST_CORRELATION))


@dataclass(frozen=True)
class Usual:
    days: Flags  # all that were within reach of the days before them, or have become the new normal
    baseline: Flags  # those of the last eight weeks that the checked day is compared with


def usual_days(values: Floats, floor: Floats, collapses: Flags) -> Usual:
    """Go through the history in order, and set aside each day that was far from what the days before it predicted.

    A lasting drop thus stays out of its own baseline. `floor` is the least departure that counts on each day.
    """
    today = values.shape[1] - 1
    known = ~np.isnan(values)
    known[:, today] = False
    usual, remembered = known.copy(), known.copy()
    in_doubt = np.zeros_like(known)
    limits = -stdtrit(np.arange(BASELINE_DAYS), np.array([[_OUTLIER_CHANCE], [_DOUBT_CHANCE]]) / 2)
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
        margins = np.maximum(limits[:, fit.freedom] * fit.spread[:, new], floor[:, start:end])
        is_far, is_doubtful = np.abs(fit.residuals[:, new]) > margins + ROUNDING
        is_far |= collapses & (values[:, start:end] < collapse_level(values[:, window], kept))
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


def collapse_level(values: Floats, kept: Flags) -> Floats:
    """A quarter of the lowest kept day, if there is a week of them and all are above 0."""
    lowest = np.where(kept, values, np.inf).min(axis=1, keepdims=True)
    return np.where((lowest > 0) & (kept.sum(axis=1, keepdims=True) >= WEEK), lowest / 4, -np.inf)
