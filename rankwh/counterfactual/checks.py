"""Whether people click as a replay assumes: by the position's propensity, times the item's own appeal."""

import math
from dataclasses import dataclass, field

import numpy as np

from rankwh.counterfactual.curves import BUCKETS, Curve, arrays, jackknife_variance, offer_curves, reach_of
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.statistics.estimator import Array

# A scale whose interval reaches further than this rests on a handful of lists, and would add nothing but noise.
_VAGUEST = 3
# A ranker that gains under this share of its clicks over the shuffle is a poor test of the model, so that scale is used
# only if it can tell 0 from 1.
_SMALL_LOSS = 0.1
# A click ends the search if lists hold under this share of the expected pairs of clicks, by this many standard errors.
_FEW_PAIRS, _ERRORS = 0.9, 4
# A measured curve takes trust in the top for attention, so without a check almost none of a change need be real.
_ALMOST_NONE = 0.01


@dataclass(frozen=True)
class Check:
    """How much of a predicted change in clicks is real.

    The clicks that are not real take with them what a click is worth in each other metric.
    """

    note: str = ""
    scale: float = 1.0
    rivals: tuple[float, ...] = ()  # other scales, whose figures an interval must hold too
    errors: Array = field(default_factory=lambda: np.zeros(0))  # how a measured scale moves without each bucket
    least: float = 1.0  # every interval also holds this share of each of its ends

    def is_measured(self, scale: float) -> bool:
        """Whether a scale has the noise of the shuffled lists. One that is held down to 1 has none."""
        return bool(len(self.errors)) and not scale == 1 < max(self.rivals)

    def scales(self, metric: str) -> list[float]:
        """The estimate's scale, and then the others that its interval allows for.

        Only clicks are checked, so revenue may need no scale. DCG needs none if clicks end the search, as an order
        can then be better and get no more of them.
        """
        own = {"clicks": [self.scale], "revenue": [self.scale, 1.0], "dcg": [1.0, self.scale]}[metric]
        return list(dict.fromkeys([*own, *self.rivals]))

    def resampled(self, scale: float, changes: Array, clicks: Array) -> Array:
        """A metric's changes at a scale, with a row for each bucket. `clicks` is what the change in clicks is worth."""
        scales = scale + self.errors if self.is_measured(scale) else np.full(len(changes), scale)
        return np.asarray(changes - ((1 - scales) * clicks.T).T)


def check_clicks(engine: DuckDB, package: Package, curve: Curve, has_shuffle: bool) -> Check:
    """Read `sampled` and `noticed`; and `cells`, if the curve is from shuffled lists."""
    is_measured = bool(len(curve.jackknife))
    found = _against_shuffle(engine, package, curve) if is_measured and has_shuffle else ""
    return found if isinstance(found, Check) else _by_pattern(engine, package, found, is_measured)


def _against_shuffle(engine: DuckDB, package: Package, curve: Curve) -> Check | str:
    """The shuffled model is a candidate that really ran, so its loss can be both predicted and seen.

    If it cannot be, the answer is the reason.
    """
    kinds = "select count(*) filter (is_shuffled) * count(*) filter (is_judged) from sampled group by person < 0"
    if not arrays(engine, kinds)[0].any():
        return ", since only one of the two arms has visitors with an id. Shuffle for a random share of all visitors"
    engine.table("matched", package.query("counterfactual/matched"))
    sums = "select bucket, sum(loss), sum(weight), sum(weight * clicks) from matched group by bucket"
    buckets, losses, weights, clicks = arrays(engine, sums)
    offer_curves(engine, np.vstack([curve.propensities, curve.jackknife]))
    _, predicted = arrays(engine, package.query("counterfactual/predicted_loss"))
    if len(buckets) < BUCKETS or not (len(predicted) and predicted.all()):
        return ", since too few have ranked lists of the same day, segment and length"
    seen = losses.sum() - np.bincount(1 + buckets, losses)
    scales = seen / predicted
    found, reach = float(scales[0]), float(reach_of(jackknife_variance(scales[1:])))
    if reach > (_VAGUEST if abs(predicted[0]) > _SMALL_LOSS * clicks.sum() else 1):
        return ", since they are too few, or do about as well as the ranked ones"
    scale = min(max(found, 0.0), 1.0)
    note = (
        f"The model of clicks {'held' if abs(found - 1) <= reach else 'did not hold'} on the shuffled lists. It "
        f"predicts that shuffling changes the clicks on a list by {-predicted[0] / weights.sum():+.3f}, and they "
        f"changed by {-seen[0] / weights.sum():+.3f}, which is {found:z.0%} of that ({found - reach:z.0%} to "
        f"{found + reach:z.0%}). "
    ) + (f"Changes in clicks are scaled to {scale:z.0%}." if scale < 1 else "Changes in clicks are never scaled up.")
    return Check(note, scale, (found,), scales[1:] - found)


def _by_pattern(engine: DuckDB, package: Package, reason: str, is_measured: bool) -> Check:
    """If a click ends the search, one item's gain is another's loss, and few lists have two clicks."""
    [(found, expected)] = engine.execute(package.query("counterfactual/double_clicks"))
    unchecked = f"The model of clicks could not be checked against shuffled lists{reason}."
    if found >= min(_FEW_PAIRS * expected, expected - _ERRORS * math.sqrt(expected)):
        note = f"{unchecked} If people trust the top positions, changes are smaller than they look"
        if is_measured:
            limit = "So read each estimate as the most to expect; its interval reaches almost to 0."
            return Check(f"{note}. {limit}", least=_ALMOST_NONE)
        return Check(f"{note}.")
    note = (
        f"{unchecked} A click seems to end the search, as lists hold only {found / expected:.0%} of the pairs of "
        "clicks that it predicts. Changes in clicks are scaled to that, and none is called a gain or a loss."
    )
    return Check(note, found / expected, (0.0, 1.0))
