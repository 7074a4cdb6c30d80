"""Turns a candidate's `moves` and `users` into differences with intervals, under one curve or a range of curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rankwh.counterfactual.checks import Check
from rankwh.counterfactual.curves import BUCKETS, Curve, arrays, jackknife_variance, offer_curves, reach_of
from rankwh.counterfactual.plausible import LEAST_EXPONENT, Plausible
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.results.rows import Row
from rankwh.statistics.estimator import Array
from rankwh.statistics.user_sums import UserSums

FIGURES = ("logged", "replayed", "difference", "ci_low", "ci_high", "result")
DEPENDS = "depends on the bias"


class Bounds(NamedTuple):
    """An estimate and the ends of its 95% interval. Each is one number, or one for each of several things."""

    value: Array
    low: Array
    high: Array


@np.errstate(divide="ignore", invalid="ignore")
def bounds(change: Array, of_users: Array, freedom: Array, resampled: Array) -> Bounds:
    """Add the users' variance to that of the changes `resampled` by bucket, with Satterthwaite's degrees of freedom."""
    of_buckets = jackknife_variance(resampled)
    if len(resampled):
        # Dividing by a noisy propensity flatters any candidate, by an amount that the jackknife measures.
        change = change - (BUCKETS - 1) * (resampled.mean(axis=0) - change)
    variance = of_users + of_buckets
    freedom = np.where(variance > 0, variance**2 / (of_users**2 / freedom + of_buckets**2 / (BUCKETS - 1)), 1)
    reach = reach_of(variance, freedom)
    return Bounds(change, change - reach, change + reach)


def spanning(cases: Sequence[Bounds], least: float = 1) -> Bounds:
    """The first case's estimate, in an interval that holds them all, and the `least` share of them too."""
    values, lows, highs = zip(*cases, strict=True)
    low, high = np.min(lows, axis=0), np.max(highs, axis=0)
    return Bounds(values[0], np.minimum(low, least * low), np.maximum(high, least * high))


def changes_under(
    engine: DuckDB, package: Package, k: int, keys: Sequence[str] = (), leave_out: bool = False
) -> dict[str, Array]:
    """Each metric's total change under each of the `curves` in turn, from `move_totals`."""
    sql = package.query("counterfactual/under_curves", k=k, keys=list(keys), leave_out=leave_out, buckets=BUCKETS)
    return dict(zip(package.macros.replay_terms(k), arrays(engine, sql), strict=True))


class Estimator:
    def __init__(self, engine: DuckDB, package: Package, k: int, check: Check, repeats: float = 1) -> None:
        self.engine, self.package, self.k, self.check = engine, package, k, check
        # A measured scale shares the users' noise, so then the buckets carry all of it.
        self._is_by_bucket = bool(len(check.errors))
        self.terms = package.macros.replay_terms(k)
        engine.table("move_totals", package.query("counterfactual/move_totals", key="bucket"))
        sums = UserSums(engine, "select * from users order by person", repeats)
        self._cells, self._people = sums.cells, sums.person
        self._requests = {key: sums.amounts(key) for key in self.terms}

    def under(self, curve: Curve) -> dict[str, Row]:
        """Each metric's figures under one curve."""
        curve.offer(self.engine)
        by_user = self.package.macros.replay_sums("moves", "propensities", self.k, self.terms)
        sums = self.engine.connection.execute(f"{by_user} order by person").fetchnumpy()
        places = np.searchsorted(self._people, sums["person"])
        changes = {key: np.bincount(places, sums[f"change_{key}"], len(self._people)) for key in self.terms}
        resampled = dict.fromkeys(self.terms, np.zeros(0))
        if len(curve.jackknife):
            offer_curves(self.engine, curve.jackknife)
            resampled = changes_under(self.engine, self.package, self.k, leave_out=self._is_by_bucket)
        found = {terms["name"]: dict.fromkeys(FIGURES) for terms in self.terms.values()}
        for key, terms in self.terms.items():
            if not (requests := self._requests[key].sum()):
                continue
            total = float(sums[f"logged_{key}"].sum())
            worth = total / (sums["logged_clicks"].sum() or np.inf)
            cases = [
                self._bounds(
                    changes[key] - (1 - scale) * worth * changes["clicks"],
                    self._requests[key],
                    self.check.resampled(scale, resampled[key], worth * resampled["clicks"]) / requests,
                )
                for scale in self.check.scales(key)
            ]
            difference, low, high = map(float, spanning(cases, self.check.least))
            result = "better" if low > 0 else "worse" if high < 0 else "unclear"
            ends = (None, None) if np.isnan(low) else (low, high)
            logged = float(total / requests)
            figures = (logged, logged + difference, difference, *ends, result)
            found[terms["name"]] = dict(zip(FIGURES, figures, strict=True))
        return found

    def _bounds(self, changes: Array, requests: Array, resampled: Array) -> Bounds:
        """Too few users give no interval."""
        variance, freedom = 0.0, 1.0
        if changes.any():
            [gain] = self._cells.ratio(changes, requests)
            if not gain.estimate:
                variance = np.nan
            elif not self._is_by_bucket:
                variance, freedom = gain.estimate.variance, gain.estimate.freedom
        return bounds(changes.sum() / requests.sum(), np.array(variance), np.array(freedom), resampled)

    def across(self, plausible: Plausible) -> dict[str, Row]:
        """Each metric's figures when the curve is unknown: an interval that spans all the plausible ones."""
        depth = len(plausible.steepest)
        curves = [Curve.power(each, depth) for each in (LEAST_EXPONENT, plausible.exponent)]
        for key in self.terms:
            sums = arrays(self.engine, self.package.query("counterfactual/move_sums", metric=key, k=self.k))
            here, there, amounts, squares = sums
            curves += plausible.extremes(here, there, amounts, squares, is_dcg=key == "dcg") if len(here) else []
        cases = [self.under(curve) for curve in curves]
        plain = self.under(Curve.power(0, depth))
        exponents = np.linspace(LEAST_EXPONENT, max(2, plausible.exponent), 200)
        positions = self._positions()
        offer_curves(self.engine, positions ** -exponents[:, None], positions)
        scanned = {
            self.terms[key]["name"]: each for key, each in changes_under(self.engine, self.package, self.k).items()
        }
        found = {}
        for metric, row in plain.items():
            if row["logged"] is None:
                found[metric] = row | {"break_even": None}
                continue
            lows, highs, results = ([case[metric][name] for case in cases] for name in ("ci_low", "ci_high", "result"))
            is_unmoved = not scanned[metric].any()
            found[metric] = {
                "logged": row["logged"],
                "replayed": row["logged"] if is_unmoved else None,
                "difference": 0.0 if is_unmoved else None,
                "ci_low": None if None in lows else min(lows),
                "ci_high": None if None in highs else max(highs),
                "result": results[0] if len(set(results)) == 1 else DEPENDS,
                "break_even": _first_zero(exponents, scanned[metric]),
            }
        return found

    def _positions(self) -> Array:
        used = "select position from move_totals union select new_position from move_totals where new_position > 0"
        return arrays(self.engine, used)[0]


def _first_zero(exponents: Array, changes: Array) -> float | None:
    for at in np.flatnonzero(changes[:-1] * changes[1:] < 0)[:1]:
        return float(
            exponents[at] + (exponents[at + 1] - exponents[at]) * changes[at] / (changes[at] - changes[at + 1])
        )
    return None
