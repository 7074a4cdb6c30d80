"""How often the intervals of `bias` and `replay` hold a known truth: `python benchmarks/replay_coverage.py`.

Each trial simulates a log, and gives it to the product's own SQL and solver.
The table that this prints is the one in docs/replay.md.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rankwh.counterfactual.curves import BUCKETS, CLICKS_PER_KNOT, Curve, Pairs
from rankwh.counterfactual.estimates import Estimator
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.statistics.estimator import Array

QUERIES, LENGTH, REQUESTS = 100, 10, 10_000
# No power of the position: attention falls off after the first row of four.
CURVE = np.array([1, 0.8, 0.7, 0.6, 0.35, 0.3, 0.28, 0.25, 0.16, 0.15])
SEED = 11


@dataclass(frozen=True)
class Log:
    """A row for each request; `item` and `clicked` have a column for each position."""

    user: Array
    query: Array
    item: Array
    clicked: Array


class World:
    """Each query has ten items. The rankers a and b know their appeal roughly, and the candidate knows it well.

    Users differ in how often they come and in how much they click. They `look` at a position by chance; or also
    `trust` the top, and click there whatever it holds; or read down the list and `stop` at their first click.
    """

    def __init__(self, habit: str = "look") -> None:
        random = np.random.default_rng(SEED)
        self.habit = habit
        odds = random.normal(-1.6, 0.9, (QUERIES, LENGTH))
        self.appeal = 0.65 / (1 + np.exp(-odds))
        noise = {"a": 1.3, "b": 1.3, "candidate": 0.4}
        self.orders = {name: np.argsort(-odds + random.normal(0, size, odds.shape)) for name, size in noise.items()}

    def chances(self, appeal: Array) -> Array:
        """Of a click at each position, given the appeal of what is there."""
        if self.habit == "stop":
            return np.asarray(appeal * np.cumprod(1 - appeal, axis=-1) / (1 - appeal))
        return np.asarray(CURVE * (appeal + (self.habit == "trust") * 0.15 * CURVE**2 * (1 - appeal)))

    def clicks(self, ranker: str) -> float:
        """The true clicks per request."""
        appeal = np.take_along_axis(self.appeal, self.orders[ranker], axis=1)
        return float(np.mean([self.chances(eager * appeal).sum(axis=1).mean() for eager in (0.5, 1.5)]))

    def log(self, random: np.random.Generator, ranker: str, requests: int) -> Log:
        """`ranker` may also be "random", or "personal", which knows what suits each request."""
        users = requests // 4
        activity = random.lognormal(0, 0.8, users)
        user = random.choice(users, requests, p=activity / activity.sum())
        query = np.where(random.random(requests) < 0.5, random.integers(QUERIES, size=users)[user], -1)
        query = np.where(query < 0, random.integers(QUERIES, size=requests), query)
        appeal = self.appeal[query] * random.choice([0.5, 1.5], users)[user, None]
        if ranker == "personal":
            appeal = appeal * random.random(appeal.shape)
        if ranker in self.orders:
            item = self.orders[ranker][query]
        else:
            item = np.argsort(-appeal if ranker == "personal" else random.random(appeal.shape))
        appeal = np.take_along_axis(appeal, item, axis=1)
        if self.habit == "stop":
            likes = random.random(appeal.shape) < appeal
            return Log(user, query, item, likes & (likes.cumsum(axis=1) == 1))
        return Log(user, query, item, random.random(appeal.shape) < self.chances(appeal))


@dataclass(frozen=True)
class Case:
    name: str
    source: str  # of the curve: "shuffled", "harvested" or "known"
    trials: int
    lists: int = 2_000  # that are shuffled
    habit: str = "look"


CASES = (
    Case("The true curve, stated", "known", 500),
    Case("2,000 shuffled lists", "shuffled", 500),
    Case("300 shuffled lists", "shuffled", 500, lists=300),
    Case("Harvested from two fixed rankers", "harvested", 500),
    Case("Users trust the top positions", "shuffled", 100, habit="trust"),
    Case("Users stop at their first click", "shuffled", 100, habit="stop"),
)


def fitted(engine: DuckDB, package: Package, logs: list[Log], by_item: bool) -> Curve:
    rows = {
        "context": np.concatenate([(by_item * (log.query[:, None] * LENGTH + log.item)).ravel() for log in logs]),
        "position": np.concatenate([np.tile(np.arange(1, LENGTH + 1), len(log.user)) for log in logs]),
        "bucket": np.concatenate([np.repeat(log.user % BUCKETS, LENGTH) for log in logs]),
        "clicked": np.concatenate([log.clicked.ravel() for log in logs]).astype(int),
    }
    engine.connection.register("seen", rows)
    engine.table(
        "cells",
        "select context, position, bucket, count(*) as impressions, sum(clicked) as clicks from seen group by all",
    )
    pairs = Pairs.of_cells(engine, package)
    return pairs.fit(pairs.knots(CLICKS_PER_KNOT), LENGTH)


def offer_moves(engine: DuckDB, world: World, log: Log) -> None:
    request, place = np.nonzero(log.clicked)
    new_place = np.argsort(world.orders["candidate"])[log.query[request], log.item[request, place]]
    moves = {"person": log.user[request], "position": place + 1, "new_position": new_place + 1}
    engine.connection.register("moves", moves | dict.fromkeys(("clicks", "gain", "revenue"), np.ones(len(place))))
    user, requests = np.unique(log.user, return_counts=True)
    engine.connection.register("users", {"person": user, "clicks": requests, "dcg": requests, "revenue": requests})


def measure(case: Case) -> dict[str, float]:
    """Gains are in clicks, as a share of the logged ranker's."""
    world, random, package = World(case.habit), np.random.default_rng(SEED), Package()
    truth = world.clicks("candidate") - world.clicks("a")
    gains, covered, curves, curve_covered = [], [], [], []
    with tempfile.TemporaryDirectory() as scratch, DuckDB(Path(scratch)) as engine:
        engine.execute("set threads = 1")
        for _ in range(case.trials):
            log, curve = world.log(random, "a", REQUESTS), Curve.stated(CURVE)
            if case.source == "shuffled":
                curve = fitted(engine, package, [world.log(random, "random", case.lists)], by_item=False)
            elif case.source == "harvested":
                curve = fitted(engine, package, [log, world.log(random, "b", REQUESTS)], by_item=True)
            offer_moves(engine, world, log)
            row = Estimator(engine, package, LENGTH).under(curve)["clicks"]
            gains.append(row["difference"] / world.clicks("a"))
            covered.append(row["ci_low"] <= truth <= row["ci_high"])
            curves.append(curve.propensities / CURVE)
            curve_covered.append((np.abs(np.log(curves[-1])) <= np.log(curve.margins))[1:])
    return {
        "truth": truth / world.clicks("a"),
        "gain": float(np.mean(gains)),
        "spread": float(np.std(gains)),
        "covered": float(np.mean(covered)),
        "curve_error": float(np.abs(np.mean(curves, axis=0) - 1).max()),
        "curve_covered": float(np.mean(curve_covered)),
    }


def main() -> None:
    print("| Case | Trials | True gain | Estimate (spread) | Gain covered | Curve's worst bias | Curve covered |")
    print("|---|---|---|---|---|---|---|")
    for case in CASES:
        found = measure(case)
        has_curve = case.habit == "look" and case.source != "known"
        curve = f"{found['curve_error']:.1%} | {found['curve_covered']:.1%}" if has_curve else " | "
        print(
            f"| {case.name} | {case.trials} | {found['truth']:+.1%} | {found['gain']:+.1%} ({found['spread']:.1%}) "
            f"| {found['covered']:.1%} | {curve} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
