"""How sure a ratio is, from sums by user. docs/verdicts.md explains the method."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rankwh.statistics.significance import FEWEST_EVENTS, FEWEST_USERS, LEVEL, Estimate

Array: TypeAlias = NDArray[Any]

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
    users: int = 0
    narrowed: float = 0  # the share of the standard error that the users' earlier days took away
    floor: float = 0  # the part of the variance that more users would not lessen

    def widened(self, variance: float, freedom: float) -> "Difference":
        """With a second error, which is independent of the users. The freedom is Satterthwaite's."""
        if not (self.estimate and variance):
            return self
        if freedom < 1:
            return replace(self, estimate=None, is_thin=True)
        own, whole = self.estimate, self.estimate.variance + variance
        freedom = whole**2 / (own.variance**2 / own.freedom + variance**2 / freedom)
        narrowed = 1 - math.sqrt(whole / (own.variance / (1 - self.narrowed) ** 2 + variance))
        return replace(self, estimate=Estimate(own.value, whole, freedom), narrowed=narrowed, floor=variance)


class Cells:
    """The layout of sums by user, stratum and side. Sides are compared within strata, and users are independent.

    The sides, a and b, are two arms or two periods. Without `is_b` there is one side, whose amounts are each user's
    gain, and `a` is 0. Segments count from 0, are judged apart, and share no number of a user.
    `share` is each cell's part of its user, so that a user who met both arms is not counted as two. `people` is how
    many people a cell stands for, where there is no id to tell: under 1 if several such cells may be one person's.
    """

    def __init__(
        self,
        user: Array,
        is_b: Array | None = None,
        *,
        segment: ArrayLike = 0,
        stratum: ArrayLike = 0,
        share: ArrayLike = 1.0,
        people: ArrayLike = 1.0,
    ) -> None:
        def each(values: ArrayLike) -> Array:
            return np.broadcast_to(values, len(user))

        self._signs = np.array([1] if is_b is None else [-1, 1])
        side, sides = each(0 if is_b is None else is_b), len(self._signs)
        self.user, self.share = np.unique(user, return_inverse=True)[1], each(share)
        self._people, self._heads = each(people), np.maximum(each(people), 1)
        self.segment, self._segments = each(segment), int(np.max(segment, initial=0)) + 1
        strata, numbers = np.unique((self.segment.astype(np.int64) << 32) + each(stratum), return_inverse=True)
        self._group, self._stratum_segment = sides * numbers + side, strata >> 32
        users = int(self.user.max(initial=0)) + 1
        self._place, self._user_segment, self._user_heads = self.user + side * users, *np.zeros((2, users), np.int64)
        self._user_segment[self.user], self._user_heads[self.user] = self.segment, self._heads

    def per_user(self, amounts: Array, before: Array | None = None) -> list[Difference]:
        """NaN stands for what could not be measured, and `before` for a user who had not been seen."""
        is_known = ~np.isnan(amounts)
        earlier = None if before is None else (before * is_known, 1.0 * (is_known & ~np.isnan(before)))
        return self.ratio(amounts, is_known * self.share, earlier)

    def capped(self, amounts: Array) -> Difference | None:
        """Per user, with the largest users' amounts scaled down, if that takes away most of the variance."""
        totals = np.bincount(self.user, _or_zero(amounts))
        if np.count_nonzero(totals) < FEWEST_EVENTS:
            return None
        cap = np.quantile(np.abs(totals[totals != 0]), CAP, method="lower")
        scale = cap / np.maximum(np.abs(totals), cap)
        if np.var(totals * scale) >= np.var(totals) / 2:
            return None
        [capped], [rest] = (self.per_user(amounts * part[self.user]) for part in (scale, 1 - scale))
        below, above = capped.estimate, rest.estimate
        is_opposed = bool(below and above and below.value * above.value < 0 and above.p_value < LEVEL)
        return replace(capped, is_opposed=is_opposed)

    @np.errstate(divide="ignore", invalid="ignore")  # A segment that cannot be judged gets NaN, and then no estimate.
    def ratio(
        self, numerators: Array, denominators: Array, before: tuple[Array, Array] | None = None
    ) -> list[Difference]:
        """For each segment, each side's numerators over its denominators, averaged alike over the strata.

        `before` has the same two sums for each cell's user, from days on which the sides did not yet differ.
        """
        y, n = _or_zero(numerators), _or_zero(denominators)
        plain = self._ratio(y, n, y)
        if before is None or not (foreseen := self._foreseen(y, n, *map(_or_zero, before))).any():
            return plain
        return list(map(_narrower, plain, self._ratio(y - foreseen, n, y)))

    def _foreseen(self, y: Array, n: Array, y_before: Array, n_before: Array) -> Array:
        """The part of each cell's residual that its user's earlier residual predicts, by one slope for both sides.

        This is CUPED (Deng and others, 2013). It adds up to 0 in each stratum, and is 0 for a new user.
        """
        y_before, n_before = self.share * y_before, self.share * n_before
        usual = _or_zero(self._by_group(y_before).sum(axis=1) / self._by_group(n_before).sum(axis=1))
        earlier = y_before - n_before * usual[self._group // len(self._signs)]
        residuals = y - n * self._of_cells(_or_zero(self._by_group(y) / self._by_group(n)))
        products, squares = (np.bincount(self.segment, earlier * each) for each in (residuals, earlier))
        is_known = (self._count(y_before != 0) >= FEWEST_USERS) & (squares > 1e-12 * self._count(y_before**2))
        return np.asarray(earlier * np.where(is_known, products / squares, 0)[self.segment])

    def _ratio(self, y: Array, n: Array, counted: Array) -> list[Difference]:
        """`counted` is y as it was logged, which tells whether there is enough to go on."""
        sums, totals = self._by_group(y), self._by_group(n)
        plain = self._over_strata(sums) / self._over_strata(totals)
        is_usable = (self._by_group((n > 0) * self._heads).min(axis=1) > 1) & (totals.min(axis=1) > 0)
        totals[~is_usable] = 1
        weights = (is_usable / (1 / totals).sum(axis=1))[:, None]
        weights = _or_zero(weights / self._over_strata(weights)[self._stratum_segment])
        values = np.where(self._over_strata(weights) > 0, self._over_strata(weights * sums / totals), plain)

        # By the delta method, a cell's influence is its residual over its side's denominator. A large cell pulls the
        # ratio toward itself and so hides its own residual; dividing by sqrt(1 - its leverage) undoes that.
        leverage = n / self._heads * self._of_cells(is_usable[:, None] / totals)
        residuals = (y - n * self._of_cells(sums / totals)) / np.sqrt(np.maximum(1 - leverage, 1e-12) * self._people)
        scales = weights / totals
        parts, influences = (self._by_user(self._of_cells(scales) * each) for each in (n, residuals))
        spreads = self._over_users(influences**2)
        [variance] = self._over_users([(self._signs @ influences) ** 2]).T
        variance *= self._allowance_for_skew(residuals, scales, totals)

        # Users of unequal weight count as the fewer equal ones that they are worth. Welch's formula is for independent
        # sides; users of both are to be counted once.
        freedoms = np.maximum(1, 1 / self._over_users(parts**2 / self._user_heads) - 1)
        welch = spreads.sum(axis=1) ** 2 / (spreads**2 / freedoms).sum(axis=1)
        freedom = np.where(self._over_users([influences.prod(axis=0)])[:, 0] != 0, freedoms.min(axis=1), welch)
        users = self._over_users((parts != 0) * self._user_heads)
        if len(self._signs) == 1:  # Only the users who gain or lose tell of a gain.
            changed = self._count(counted != 0)
            freedom, is_thin = np.minimum(freedoms[:, 0], changed - 1), changed < FEWEST_USERS
            values = np.column_stack([0 * values, values])
        else:  # The smaller side must be expected to have enough who did, and did not do, the thing that is counted.
            rarer = np.minimum(self._count(counted != 0), self._count(counted != n))
            expected = rarer * users.min(axis=1) / users.sum(axis=1)
            is_thin = ~((users.min(axis=1) >= FEWEST_USERS) & (expected >= FEWEST_EVENTS))
        figures = (*values.T, spreads.sum(axis=1), variance, freedom, is_thin, users.sum(axis=1))
        return [_difference(*segment) for segment in zip(*(each.tolist() for each in figures), strict=True)]

    def _allowance_for_skew(self, residuals: Array, scales: Array, totals: Array) -> Array:
        """A small side that has yet to meet a large order looks both poorer and steadier than it is.

        Where the difference is skewed, the variance is therefore at least what both sides' users together suggest.
        """
        squares = residuals * residuals
        own, cubes = self._by_group(squares), self._by_group(squares * residuals / np.sqrt(self._heads))
        sizes = totals / totals.sum(axis=1, keepdims=True)
        apart, pooled, third_moment = (
            self._over_strata(each).sum(axis=1)
            for each in (
                own * scales**2,
                own.sum(axis=1, keepdims=True) * sizes * scales**2,
                cubes.sum(axis=1, keepdims=True) * sizes * (scales * self._signs) ** 3,
            )
        )
        return np.where(np.abs(third_moment) > _SKEWED * pooled**1.5, np.maximum(1, pooled / apart), 1)

    def _by_group(self, values: Array) -> Array:
        """A row for each stratum, and a column for each side."""
        sides = len(self._signs)
        return np.bincount(self._group, values, sides * len(self._stratum_segment)).reshape(-1, sides)

    def _of_cells(self, by_group: Array) -> Array:
        return np.asarray(by_group.take(self._group))

    def _by_user(self, values: Array) -> Array:
        """A row for each side, and a column for each user."""
        sides = len(self._signs)
        return np.bincount(self._place, values, sides * len(self._user_segment)).reshape(sides, -1)

    def _over_strata(self, by_group: Array) -> Array:
        """A row for each segment, like the next."""
        return np.column_stack([np.bincount(self._stratum_segment, side, self._segments) for side in by_group.T])

    def _over_users(self, by_user: Array | list[Array]) -> Array:
        return np.column_stack([np.bincount(self._user_segment, side, self._segments) for side in by_user])

    def _count(self, cells: Array) -> Array:
        return np.bincount(self.segment, cells * self._heads, self._segments)


def _difference(
    a: float, b: float, spread: float, variance: float, freedom: float, is_thin: bool, users: float
) -> Difference:
    known = Difference(a if np.isfinite(a) else None, b if np.isfinite(b) else None, users=round(users))
    if known.a is None or known.b is None:
        return known
    rounding = 1e-12 * max(abs(a), abs(b))
    if spread > rounding**2:
        return replace(known, estimate=Estimate(b - a, variance, freedom) if freedom >= 1 else None, is_thin=is_thin)
    is_certain = abs(b - a) > 1000 * rounding and not is_thin
    return replace(known, estimate=Estimate(b - a, 0, 1), is_thin=False) if is_certain else known


def _narrower(plain: Difference, adjusted: Difference) -> Difference:
    if not (plain.estimate and adjusted.estimate and 0 < adjusted.estimate.variance < plain.estimate.variance):
        return plain
    return replace(adjusted, narrowed=1 - math.sqrt(adjusted.estimate.variance / plain.estimate.variance))


def _or_zero(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)
