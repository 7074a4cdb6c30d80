"""A curve of position bias, and the small solve that fits one to pairs of positions (Agarwal et al., 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, stdtrit

from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.statistics.estimator import Array

# For the jackknife, users are split into this many buckets, and the curve is fitted again without each bucket.
BUCKETS = 20
# A position with fewer clicks shares its estimate with its neighbours.
CLICKS_PER_KNOT = 30
# The share of the impressions that may lie at positions of which a curve knows nothing.
STRAY = 0.01
# The curve is flat past the positions that hold this share of the clicks. The rest are too few to give a slope.
_BULK = 0.995


@dataclass(frozen=True)
class Curve:
    """How much positions 1, 2, … are looked at, relative to the first."""

    propensities: Array
    jackknife: Array  # a row for each bucket left out; none if the curve is taken as exact
    foreign: str = ""  # words for the lists under study on which it was not measured

    @classmethod
    def stated(cls, values: Sequence[float] | Array) -> Self:
        return cls(np.asarray(values) / values[0], np.empty((0, len(values))))

    @classmethod
    def power(cls, exponent: float, depth: int) -> Self:
        return cls.stated(np.arange(1.0, depth + 1) ** -exponent)

    def __len__(self) -> int:
        return len(self.propensities)

    @property
    def margins(self) -> Array:
        """The factor by which each 95% interval reaches above and below its propensity."""
        return np.asarray(np.exp(reach_of(jackknife_variance(np.log(self.jackknife)))))

    def extended(self, depth: int) -> "Curve":
        """The curve, with its last value repeated down to position `depth`."""
        index = np.minimum(np.arange(max(depth, len(self))), len(self) - 1)
        return Curve(self.propensities[index], self.jackknife[:, index])

    def offer(self, engine: DuckDB) -> None:
        """Store the curve in the engine, as the relation `propensities`."""
        columns = {"position": np.arange(1, len(self) + 1, dtype=np.int32), "propensity": self.propensities}
        engine.connection.register("offered_curve", columns)
        engine.table("propensities", "select * from offered_curve")


@dataclass(frozen=True)
class Pairs:
    """What the same items earned at different positions."""

    positions: Array
    clicks: Array  # at each of them
    # [0, j, k] is the clicks at j of items that were also shown at k, as if both were shown equally often.
    # [1 + b, j, k] is the same without bucket b.
    wins: Array

    @classmethod
    def of_cells(cls, engine: DuckDB, package: Package) -> Self:
        """Read the relation `cells`, which has impressions and clicks by context, position and bucket."""
        engine.table("compared", package.query("counterfactual/compared"))
        found = arrays(engine, "select position, sum(clicks)::double from compared group by position order by position")
        positions, clicks = found
        wins = np.zeros((1 + BUCKETS, len(positions), len(positions)))
        bucket, here, there, amount = arrays(engine, package.query("counterfactual/pairs"))
        wins[1 + bucket, np.searchsorted(positions, here), np.searchsorted(positions, there)] = amount
        wins[1:] += wins[0]
        return cls(positions, clicks, wins.clip(min=0))

    def knots(self, least_clicks: float) -> Array:
        """The positions that get a fitted value of their own. They are at least `least_clicks` clicks apart."""
        reached = np.cumsum(self.clicks)
        last = max(1, int(np.searchsorted(reached, _BULK * reached[-1])))
        chosen = [0]
        for index in range(1, last):
            if min(reached[index] - reached[chosen[-1]], reached[-1] - reached[index]) >= least_clicks:
                chosen.append(index)
        return np.asarray(self.positions[[*chosen, last]])

    def smoothing(self, knots: Array) -> str:
        """A sentence for the notes, if the knots are fewer than the positions."""
        if len(knots) == len(self.positions):
            return ""
        return f" Where clicks are few it is drawn smoothly, through {len(knots)} positions in all."

    def fit(self, knots: Array, depth: int) -> Curve:
        """The most likely curve that is a power of the position from each knot to the next.

        Of two positions' clicks, j's share is θj / (θj + θk). That is a Bradley-Terry model, solved by Newton's
        method for all buckets at once.
        """
        basis, meetings = _basis(self.positions, knots), self.wins + self.wins.transpose(0, 2, 1)
        logs = np.zeros((len(self.wins), len(knots) - 1))
        for _ in range(50):
            level = logs @ basis.T
            share = expit(level[:, :, None] - level[:, None, :])
            slope = (self.wins - meetings * share).sum(axis=2) @ basis
            spread = meetings * share * (1 - share)
            bend = basis.T @ (spread.sum(axis=2)[:, :, None] * basis - spread @ basis)
            step = np.linalg.solve(bend + 1e-9 * np.eye(len(knots) - 1), slope[:, :, None])[:, :, 0]
            logs += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
            if np.abs(step).max() < 1e-10:
                break
        curves = np.exp(logs @ _basis(np.arange(1, depth + 1), knots).T)
        return Curve(curves[0], curves[1:])


def jackknife_variance(estimates: Array) -> Array:
    """Along the first axis, whose estimates each leave out one bucket; 0 if there are none."""
    count = len(estimates)
    return np.asarray((count - 1) * estimates.var(axis=0) if count else np.zeros(estimates.shape[1:]))


def reach_of(variance: Array, freedom: Array | float = BUCKETS - 1) -> Array:
    """How far a 95% interval reaches to either side."""
    return np.asarray(stdtrit(freedom, 0.975) * np.sqrt(variance))


def offer_curves(engine: DuckDB, curves: Array, positions: Array | None = None) -> None:
    """Offer the relation `curves`, from rows of propensities that are at these positions or at 1, 2, …"""
    count, depth = curves.shape
    positions = np.arange(1, depth + 1) if positions is None else positions
    columns = {"curve": np.repeat(np.arange(count), depth), "position": np.tile(positions, count)}
    engine.connection.register("curves", columns | {"propensity": curves.ravel()})


def arrays(engine: DuckDB, sql: str) -> list[Array]:
    """The columns of a small result that has no nulls."""
    return [np.asarray(column) for column in engine.connection.execute(sql).fetchnumpy().values()]


def _basis(positions: Array, knots: Array) -> Array:
    """Each position's weight on each knot but the first, whose propensity is 1."""
    return np.column_stack([np.interp(np.log(positions), np.log(knots), unit) for unit in np.eye(len(knots))[1:]])
