"""When a change began, counted in days before the checked one. Arrays are laid out as in baseline.py."""

import numpy as np

from rankwh.alerting.baseline import ROUNDING, SETTLING_DAYS, WEEK, Counts, Flags, Floats

# A series' days speak clearly against a start that has this much less support than the best: three deviations' worth.
_CLEARLY = 4.5


def of_step(residuals: Floats, size: Floats, spread: Floats) -> Floats:
    """The support for each start of a step of this `size`, the checked day first, on the scale of a log-likelihood."""
    # Going back, a bad day adds at most 0.2 and an ordinary one takes off 0.5, so that the sum peaks short of an old
    # outage. A gap does neither.
    shares = np.minimum(residuals / np.where(size == 0, np.nan, size), 0.7)
    sums = np.nancumsum(shares[:, ::-1] - 0.5, axis=1)
    # After two falls of one size, the days between them lie half way, where that sum is flat. So a start also earns
    # the jump from the known day before it to the mildest day since.
    known = np.maximum.accumulate(np.where(np.isnan(shares), 0, np.arange(shares.shape[1])), axis=1)
    before = np.nan_to_num(np.take_along_axis(shares, known, axis=1)).clip(0)[:, -2::-1]
    jumps = np.fmin.accumulate(shares[:, :0:-1], axis=1) - before
    support = (sums[:, :-1] + jumps)[:, : SETTLING_DAYS + 1]
    return np.asarray(np.nan_to_num(support * (size / np.maximum(spread, ROUNDING)) ** 2))


def shared(support: Floats) -> Counts:
    """The starts of changes that fire together. The clearest gives its start to all whose days do not speak against it.

    Noise thus does not split one incident in two, and a later incident does not take the start of an earlier one.
    """
    began, best = np.full(len(support), -1), support.max(axis=1)
    for nth in np.argsort(-best):
        if began[nth] < 0:
            start = support[nth].argmax()
            began[(began < 0) & (support[:, start] >= best - _CLEARLY)] = start
    return began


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
