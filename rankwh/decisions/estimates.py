"""The difference between two arms and its variance, from sums by user. docs/verdicts.md explains the method."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankwh.statistics.significance import FEWEST_EVENTS, FEWEST_USERS, LEVEL, Estimate

Array = NDArray[Any]

# Past this skewness of the difference, an arm's own spread is a poor guide to its error.
_SKEWED = 0.1
# Amounts are capped at this quantile of the users who have any.
CAP = 0.95


@dataclass(frozen=True)
class Difference:
    a: float | None = None
    b: float | None = None
    estimate: Estimate | None = None  # of b - a, for a single look
    is_thin: bool = True
    is_opposed: bool = False  # of capped amounts: what lies above the cap seems to differ the other way


class Cells:
    """The layout of sums by user, stratum and arm. Arms are compared within strata, and users are independent.

    `share` is each cell's part of its user, so that a user who met both arms is not counted as two. `repeats` is
    how many such cells may be one person's, where there is no id to tell; it widens their part of the variance.
    """

    def __init__(self, user: Array, stratum: Array, is_b: Array, share: Array, repeats: Array | float = 1) -> None:
        self._widening = np.sqrt(repeats)
        self.user, self.is_b, self.share = np.unique(user, return_inverse=True)[1], is_b, share
        strata, stratum = np.unique(stratum, return_inverse=True)
        self._group, self._groups = 2 * stratum + is_b, 2 * len(strata)
        self._users = int(self.user.max(initial=0)) + 1
        self._place = self.user + is_b * self._users

    def per_user(self, amounts: Array) -> Difference:
        """NaN stands for what could not be measured."""
        return self.ratio(amounts, np.where(np.isnan(amounts), 0, self.share))

    def capped(self, amounts: Array) -> Difference | None:
        """Per user, with the largest users' amounts scaled down, if that takes away most of the variance."""
        totals = np.bincount(self.user, _or_zero(amounts))
        if np.count_nonzero(totals) < FEWEST_EVENTS:
            return None
        cap = np.quantile(np.abs(totals[totals != 0]), CAP, method="lower")
        scale = cap / np.maximum(np.abs(totals), cap)
        if np.var(totals * scale) >= np.var(totals) / 2:
            return None
        capped, rest = (self.per_user(amounts * part[self.user]) for part in (scale, 1 - scale))
        below, above = capped.estimate, rest.estimate
        is_opposed = bool(below and above and below.value * above.value < 0 and above.p_value < LEVEL)
        return replace(capped, is_opposed=is_opposed)

    def ratio(self, numerators: Array, denominators: Array) -> Difference:
        """Each arm's sum of numerators over its sum of denominators, averaged over the strata with the same weights."""
        y, n = _or_zero(numerators), _or_zero(denominators)
        sums, totals = self._by_group(y), self._by_group(n)
        is_usable = (self._by_group(n > 0).min(axis=1) > 1) & (totals.min(axis=1) > 0)
        if not is_usable.any():
            a, b = (float(s / t) if t else None for s, t in zip(sums.sum(axis=0), totals.sum(axis=0), strict=True))
            return Difference(a, b)
        totals[~is_usable] = 1
        weights = is_usable * totals.prod(axis=1) / totals.sum(axis=1)
        weights /= weights.sum()
        a, b = map(float, weights @ (sums / totals))

        # By the delta method, a cell's influence is its residual over its arm's denominator. A large cell pulls the
        # ratio toward itself and so hides its own residual; dividing by sqrt(1 - its leverage) undoes that.
        leverage = n * self._of_cells(is_usable[:, None] / totals)
        residuals = (y - n * self._of_cells(sums / totals)) / np.sqrt(np.maximum(1 - leverage, 1e-12))
        residuals *= self._widening
        scales = weights[:, None] / totals
        scale = self._of_cells(scales)
        parts = self._by_user(scale * n)
        influences = self._by_user(scale * residuals)
        variances = np.einsum("ij,ij->i", influences, influences)
        covariance = float(np.einsum("i,i", *influences))
        informative = int(min(np.count_nonzero(y), np.count_nonzero(y != n)))
        is_thin = _is_thin(np.count_nonzero(parts, axis=1), informative)

        rounding = 1e-12 * max(abs(a), abs(b))
        if variances.sum() <= rounding**2:
            is_certain = abs(b - a) > 1000 * rounding and not is_thin
            return Difference(a, b, Estimate(b - a, 0, 1), is_thin) if is_certain else Difference(a, b)
        # Users of unequal weight count as the fewer equal ones that they are worth.
        freedoms = np.maximum(1, 1 / np.einsum("ij,ij->i", parts, parts) - 1)
        # Welch's formula is for independent arms; users of both are to be counted once.
        freedom = freedoms.min() if covariance else variances.sum() ** 2 / (variances**2 / freedoms).sum()
        variance = max(0.0, variances.sum() - 2 * covariance) * self._allowance_for_skew(residuals, scales, totals)
        return Difference(a, b, Estimate(b - a, float(variance), float(freedom)), is_thin)

    def _allowance_for_skew(self, residuals: Array, scales: Array, totals: Array) -> float:
        """A small arm that has yet to meet a large order looks both poorer and steadier than it is.

        Where the difference is skewed, the variance is therefore at least what both arms' users together suggest.
        """
        squares = residuals * residuals
        own, cubes = self._by_group(squares), self._by_group(squares * residuals)
        sizes = totals / totals.sum(axis=1, keepdims=True)
        pooled = (own.sum(axis=1, keepdims=True) * sizes * scales**2).sum()
        third_moment = (cubes.sum(axis=1, keepdims=True) * sizes * (scales * [-1, 1]) ** 3).sum()
        return max(1.0, float(pooled / (own * scales**2).sum())) if abs(third_moment) > _SKEWED * pooled**1.5 else 1.0

    def _by_group(self, values: Array) -> Array:
        """A row for each stratum, and a column for each arm."""
        return np.bincount(self._group, values, self._groups).reshape(-1, 2)

    def _of_cells(self, by_group: Array) -> Array:
        return by_group.ravel()[self._group]

    def _by_user(self, values: Array) -> Array:
        """A row for each arm, and a column for each user."""
        return np.bincount(self._place, values, 2 * self._users).reshape(2, -1)


def _or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0.0, values)


def _is_thin(users: Array, informative: int) -> bool:
    """Too few users, or too few expected in the smaller arm to have done (or not done) the thing that is counted."""
    return bool(users.min() < FEWEST_USERS or informative * users.min() / users.sum() < FEWEST_EVENTS)
