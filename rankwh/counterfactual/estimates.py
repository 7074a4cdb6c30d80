"""Turns a candidate's `moves` and `users` into differences with intervals, under one curve or a range of curves."""

from collections.abc import Sequence

import numpy as np

from rankwh.counterfactual.curves import BUCKETS, Curve, arrays, jackknife_variance
from rankwh.counterfactual.plausible import LEAST_EXPONENT, Plausible
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.results.rows import Row
from rankwh.statistics.estimator import Array
from rankwh.statistics.significance import Estimate
from rankwh.statistics.user_sums import UserSums

FIGURES = ("logged", "replayed", "difference", "ci_low", "ci_high", "result")
DEPENDS = "depends on the bias"


class Estimator:
    def __init__(self, engine: DuckDB, package: Package, k: int, repeats: float = 1) -> None:
        self.engine, self.package, self.k = engine, package, k
        self.terms = package.macros.replay_terms(k)
        engine.table("move_totals", package.query("counterfactual/move_totals"))
        sums = UserSums(engine, "select * from users order by person", repeats)
        self._cells, self._people = sums.cells, sums.column("person")
        self._requests = {key: sums.amounts(key) for key in self.terms}

    def under(self, curve: Curve) -> dict[str, Row]:
        """Each metric's figures under one curve.

        The interval adds the users' variance to the curve's, with Satterthwaite's degrees of freedom.
        """
        curve.offer(self.engine)
        by_user = self.package.macros.replay_sums("moves", "propensities", self.k, self.terms)
        sums = self.engine.connection.execute(f"{by_user} order by person").fetchnumpy()
        places = np.searchsorted(self._people, sums["person"])
        resampled = self._changes(curve.jackknife) if len(curve.jackknife) else {}
        found = {terms["name"]: dict.fromkeys(FIGURES) for terms in self.terms.values()}
        for key, terms in self.terms.items():
            if not (requests := self._requests[key].sum()):
                continue
            changes = np.bincount(places, sums[f"change_{key}"], len(self._people))
            [gain] = self._cells.ratio(changes, self._requests[key])
            logged, difference = (float(each.sum() / requests) for each in (sums[f"logged_{key}"], changes))
            of_curve = 0.0
            if resampled:
                differences = resampled[terms["name"]] / requests
                of_curve = float(jackknife_variance(differences))
                # Dividing by a noisy propensity flatters any candidate, by an amount that the jackknife measures.
                difference -= (BUCKETS - 1) * (float(differences.mean()) - difference)
            low, high = _interval(difference, gain.estimate, of_curve) if changes.any() else (0.0, 0.0)
            result = "unclear" if low is None or high is None or low <= 0 <= high else "better" if low > 0 else "worse"
            figures = (logged, logged + difference, difference, low, high, result)
            found[terms["name"]] = dict(zip(FIGURES, figures, strict=True))
        return found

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
        scanned = self._changes(positions ** -exponents[:, None], positions)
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

    def _changes(self, curves: Array, positions: Array | None = None) -> dict[str, Array]:
        """Each metric's total change under each row of propensities, which are at these positions or at 1, 2, …"""
        count, depth = curves.shape
        positions = np.arange(1, depth + 1) if positions is None else positions
        columns = {"curve": np.repeat(np.arange(count), depth), "position": np.tile(positions, count)}
        self.engine.connection.register("curves", columns | {"propensity": curves.ravel()})
        changes = arrays(self.engine, self.package.query("counterfactual/under_curves", k=self.k))
        return {terms["name"]: change for terms, change in zip(self.terms.values(), changes, strict=True)}


def _interval(difference: float, of_users: Estimate | None, of_curve: float) -> Sequence[float | None]:
    if not of_users:
        return None, None
    variance = of_users.variance + of_curve
    freedom = variance**2 / (of_users.variance**2 / of_users.freedom + of_curve**2 / (BUCKETS - 1)) if variance else 1
    return Estimate(difference, variance, freedom).interval


def _first_zero(exponents: Array, changes: Array) -> float | None:
    for at in np.flatnonzero(changes[:-1] * changes[1:] < 0)[:1]:
        return float(
            exponents[at] + (exponents[at + 1] - exponents[at]) * changes[at] / (changes[at] - changes[at + 1])
        )
    return None
