"""When a change began, counted in days before the checked one. Arrays are laid out as in baseline.py."""

import numpy as np

from rankwh.alerting.baseline import ROUNDING, WEEK, Counts, Flags, Floats


def of_run(residuals: Floats) -> Counts:
    """The start of the run of days that lie at least half as far out as the checked one, on its side."""
    backwards = residuals[:, ::-1] / np.where(residuals[:, -1:] == 0, np.nan, residuals[:, -1:])
    # Going back, a bad day adds at most 0.2 and an ordinary one takes off 0.5; a gap does neither. The run starts
    # where the sum peaks, so it stops short of an old outage.
    support = np.nancumsum(np.minimum(backwards, 0.7) - 0.5, axis=1)
    return np.asarray(support.argmax(axis=1))


def of_shape(residuals: Floats) -> tuple[Counts, Flags]:
    """The start of the fall that fits best by least squares, and whether it is a slope and not a step."""
    days = residuals.shape[1]
    elapsed = np.arange(days)[:, None] - np.arange(days) + 1  # by day and start
    shapes = np.hstack([elapsed > 0, np.maximum(elapsed, 0)[:, :-WEEK]]).astype(float)
    known = ~np.isnan(residuals)
    centred = np.nan_to_num(residuals - np.nanmean(residuals, axis=1, keepdims=True))
    variation = known @ shapes**2 - (known @ shapes) ** 2 / known.sum(axis=1, keepdims=True)
    fits = -(centred @ shapes) / np.sqrt(np.maximum(variation, 1e3 * ROUNDING))
    best = np.where(np.hstack([known, known[:, :-WEEK]]), fits, -np.inf).argmax(axis=1)
    return days - 1 - best % days, best >= days
