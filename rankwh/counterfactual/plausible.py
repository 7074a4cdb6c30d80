"""The curves that the logs allow when none is known, and the search for a candidate's worst and best among them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from rankwh.counterfactual.curves import CLICKS_PER_KNOT, Curve, Pairs
from rankwh.statistics.estimator import Array

# With no bias at all no order would matter, and no difference in clicks would have a sign.
LEAST_EXPONENT = 0.01
# The steepest exponent is at least this, in case a poor ranker flattens the click rates. The value is a
# typical one, and is not derived from anything.
_TYPICAL_EXPONENT = 0.5
# Click rates are smoothed over positions with less than this share of the clicks, or noise would add up to a fall.
_SHARE_PER_KNOT = 0.02
# The search tries each step at these shares of the way from its least fall to its greatest.
_SHARES = np.linspace(0, 1, 9)


@dataclass(frozen=True)
class Plausible:
    """Every curve that falls, from each position to the next, by no more than the click rate or a steep power does.

    If the logged ranker's items get no better down the list, click rates fall at least as fast as attention.
    """

    exponent: float  # the top of the interval of the click rates' exponent
    steepest: Curve

    @classmethod
    def of_click_rates(cls, positions: Array, impressions: Array, clicks: Array, depth: int) -> Self:
        if np.count_nonzero(clicks) < 2:
            return cls(2.0, Curve.power(2, depth))
        pairs = Pairs(positions, clicks, (clicks[:, None] * impressions / (impressions[:, None] + impressions))[None])
        ends = positions[[0, -1]]
        at_end = pairs.fit(ends, ends[-1]).propensities[-1]
        spread = np.cov(np.log(positions), aweights=clicks, ddof=0) * clicks.sum()
        exponent = -math.log(at_end) / math.log(ends[1] / ends[0]) + 1.96 / math.sqrt(spread)
        exponent = round(min(max(exponent, _TYPICAL_EXPONENT), 5), 2)
        rates = pairs.fit(pairs.knots(max(CLICKS_PER_KNOT, _SHARE_PER_KNOT * clicks.sum())), depth)
        steps = [np.diff(np.log(each.propensities), prepend=0) for each in (rates, Curve.power(exponent, depth))]
        return cls(exponent, Curve.stated(np.exp(np.minimum(*steps).cumsum())))

    def extremes(self, here: Array, there: Array, amounts: Array, squares: Array, is_dcg: bool) -> list[Curve]:
        """The curves that give about the lowest and the highest end of an interval, for these sums of moves.

        From the flattest curve and from the steepest, the search changes one step at a time while that helps.
        """
        depth = len(self.steepest)
        here, there = here.clip(max=depth), there.clip(max=depth)
        places = np.unique([1, depth, *here, *there[there > 0]])
        least = LEAST_EXPONENT * np.diff(np.log(places), prepend=0)
        most = -np.diff(np.log(self.steepest.propensities[places - 1]), prepend=0)
        # A row for each old place. A column for each new one, after a first for the dropped items.
        sums, square_sums = np.zeros((2, len(places), len(places) + 1))
        cells = np.searchsorted(places, here), np.searchsorted(places, there, side="right")
        np.add.at(sums, cells, amounts)
        np.add.at(square_sums, cells, squares)

        def reach(falls: Array, sign: int) -> Array:
            """How far each row of falls takes an interval, which is rough as it leaves out the users."""
            weights = np.exp(falls.cumsum(axis=1))
            if is_dcg:
                change, variance = weights @ sums.sum(axis=1), weights**2 @ square_sums.sum(axis=1)
            else:
                looks = np.pad(1 / weights, ((0, 0), (1, 0)))
                change = (weights @ sums * looks).sum(axis=1) - amounts.sum()
                variance = ((weights**2 @ square_sums * looks - 2 * weights @ square_sums) * looks).sum(axis=1)
                variance += squares.sum()
            return np.asarray(sign * change + 1.96 * np.sqrt(variance.clip(min=0)))

        def climb(falls: Array, sign: int) -> Array:
            for _ in range(10):
                before = falls
                for step in range(1, len(places)):
                    trials = np.tile(falls, (len(_SHARES), 1))
                    trials[:, step] = least[step] + _SHARES * (most[step] - least[step])
                    falls = trials[reach(trials, sign).argmax()]
                if np.array_equal(falls, before):
                    break
            return falls

        curves = []
        for sign in (-1, 1):
            found = np.array([climb(start, sign) for start in (least, most)])
            levels = found[reach(found, sign).argmax()].cumsum()
            curves.append(Curve.stated(np.exp(-np.interp(np.log(np.arange(1, depth + 1)), np.log(places), levels))))
        return curves
