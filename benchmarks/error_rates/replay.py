"""How often the intervals of `replay` hold a known truth.

Each trial simulates a log, and gives it to the product's own SQL and solver.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.error_rates import Rate, Row
from rankwh.counterfactual.checks import check_clicks
from rankwh.counterfactual.curves import BUCKETS, CLICKS_PER_KNOT, Curve, Pairs
from rankwh.counterfactual.estimates import Estimator
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.statistics.estimator import Array

QUERIES, LENGTH, REQUESTS = 100, 10, 10_000
# No power of the position: attention falls off after the first row of four.
CURVE = np.array([1, 0.8, 0.7, 0.6, 0.35, 0.3, 0.28, 0.25, 0.16, 0.15])
TRIALS, SEED = 250, 11
# The share of the clicks that end the search.
STOPS = {"stop": 1, "half": 0.5}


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
    `trust` the top, and click there whatever it holds; or also leave after `half` of their clicks; or read down the
    whole list and `stop` at their first click.
    """

    def __init__(self, habit: str = "look") -> None:
        random = np.random.default_rng(SEED)
        self.habit = habit
        self.looks = np.ones(LENGTH) if habit == "stop" else CURVE
        odds = random.normal(-1.6, 0.9, (QUERIES, LENGTH))
        self.appeal = 0.65 / (1 + np.exp(-odds))
        noise = {"a": 1.3, "b": 1.3, "candidate": 0.4}
        self.orders = {name: np.argsort(-odds + random.normal(0, size, odds.shape)) for name, size in noise.items()}
        self.price = random.lognormal(0, 0.5, odds.shape)

    def chances(self, appeal: Array) -> Array:
        """Of a click at each position, given the appeal of what is there."""
        if self.habit in STOPS:
            seen = self.looks * appeal
            goes_on = 1 - STOPS[self.habit] * seen
            return np.asarray(seen * np.cumprod(goes_on, axis=-1) / goes_on)
        return np.asarray(CURVE * (appeal + (self.habit == "trust") * 0.15 * CURVE**2 * (1 - appeal)))

    def figures(self, ranker: str) -> Array:
        """The true clicks, DCG and revenue per request. An item's grade is its chance of a click at the top."""
        appeal, price = (np.take_along_axis(each, self.orders[ranker], axis=1) for each in (self.appeal, self.price))
        appeal = np.multiply.outer([0.5, 1.5], appeal)
        clicks, grades = self.chances(appeal), self.chances(appeal[..., None] * np.ones(LENGTH))[..., 0]
        by_position = np.array([clicks, grades / np.log2(np.arange(LENGTH) + 2), clicks * price])
        return np.asarray(by_position.sum(axis=-1).mean(axis=(1, 2)))

    def clicks(self, ranker: str) -> float:
        return float(self.figures(ranker)[0])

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
        if self.habit in STOPS:
            likes = random.random(appeal.shape) < self.looks * appeal
            stops = likes & (random.random(appeal.shape) < STOPS[self.habit])
            return Log(user, query, item, likes & (stops.cumsum(axis=1) == stops))
        return Log(user, query, item, random.random(appeal.shape) < self.chances(appeal))


@dataclass(frozen=True)
class Case:
    name: str
    source: str  # of the curve: "shuffled", "harvested" or "known"
    trials: int = TRIALS
    lists: int = 2_000  # that are shuffled
    habit: str = "look"


CASES = (
    Case("True curve stated", "known"),
    Case("2,000 shuffled", "shuffled"),
    Case("300 shuffled", "shuffled", lists=300),
    Case("2,000 shuffled, trusting", "shuffled", habit="trust"),
    Case("2,000 shuffled, stopping", "shuffled", habit="stop"),
    Case("Harvested", "harvested"),
    Case("Harvested, trusting", "harvested", habit="trust"),
)


def offer_lists(engine: DuckDB, logs: dict[str, Log]) -> None:
    """As History.sample would. Ranker a is the one to be judged."""
    log = Log(*(np.concatenate(parts) for parts in zip(*map(astuple, logs.values()), strict=True)))
    model = np.repeat(np.arange(len(logs)), [len(each.user) for each in logs.values()])
    lists = {"list_key": np.arange(len(model)), "model": model, "query": log.query, "person": log.user}
    engine.connection.register("logged", lists)
    engine.table(
        "sampled",
        f"""select *, model = 0 as is_judged, model = 1 and {"random" in logs} as is_shuffled, 0 as dt, 0 as segment,
        {LENGTH} as shown, {LENGTH} as length, person % {BUCKETS} as bucket from logged""",
    )
    request, place = np.nonzero(log.clicked)
    engine.connection.register("noticed", {"list_key": request, "position": place + 1})


def fitted(engine: DuckDB, package: Package, logs: dict[str, Log]) -> Curve:
    if "random" in logs:
        engine.table("cells", package.query("counterfactual/shuffled_cells", has_gaps=False))
    else:
        rows = {
            "context": [log.query[:, None] * LENGTH + log.item for log in logs.values()],
            "position": [np.tile(np.arange(1, LENGTH + 1), len(log.user)) for log in logs.values()],
            "bucket": [np.repeat(log.user % BUCKETS, LENGTH) for log in logs.values()],
            "clicked": [log.clicked.astype(int) for log in logs.values()],
        }
        engine.connection.register("seen", {name: np.concatenate(parts).ravel() for name, parts in rows.items()})
        engine.table(
            "cells",
            "select context, position, bucket, count(*) as impressions, sum(clicked) as clicks from seen group by all",
        )
    pairs = Pairs.of_cells(engine, package)
    return pairs.fit(pairs.knots(CLICKS_PER_KNOT), LENGTH)


def offer_moves(engine: DuckDB, world: World, log: Log) -> None:
    request, place = np.nonzero(log.clicked)
    user, clicked = log.user[request], (log.query[request], log.item[request, place])
    moves = {"person": user, "bucket": user % BUCKETS, "position": place + 1, "revenue": world.price[clicked]}
    moves["new_position"] = np.argsort(world.orders["candidate"])[clicked] + 1
    engine.connection.register("moves", moves | dict.fromkeys(("clicks", "gain"), np.ones(len(place))))
    user, requests = np.unique(log.user, return_counts=True)
    engine.connection.register("users", {"person": user, "clicks": requests, "dcg": requests, "revenue": requests})


def measure(case: Case) -> dict[str, Any]:
    """Each figure has a value for clicks, DCG and revenue. Gains are shares of the logged ranker's figure."""
    world, random, package = World(case.habit), np.random.default_rng(SEED), Package()
    logged = world.figures("a")
    truth, trials, curve_covered = world.figures("candidate") - logged, [], []
    with tempfile.TemporaryDirectory() as scratch, DuckDB(Path(scratch)) as engine:
        engine.execute("set threads = 1")
        for _ in range(case.trials):
            other = {"shuffled": {"random": case.lists}, "harvested": {"b": REQUESTS}, "known": {}}[case.source]
            logs = {name: world.log(random, name, count) for name, count in ({"a": REQUESTS} | other).items()}
            offer_lists(engine, logs)
            curve = fitted(engine, package, logs) if other else Curve.stated(CURVE)
            check = check_clicks(engine, package, curve, "random" in logs)
            offer_moves(engine, world, logs["a"])
            rows = Estimator(engine, package, LENGTH, check).under(curve).values()
            trials.append([[row[name] for row in rows] for name in ("difference", "ci_low", "ci_high")])
            curve_covered.append((np.abs(np.log(curve.propensities / CURVE)) <= np.log(curve.margins))[1:])
    gains, lows, highs = np.transpose(trials, (1, 0, 2))
    return {
        "truth": truth / logged,
        "gain": gains.mean(axis=0) / logged,
        "spread": gains.std(axis=0) / logged,
        "covered": ((lows <= truth) & (truth <= highs)).mean(axis=0),
        "better": (lows > 0).mean(axis=0),
        "curve_covered": float(np.mean(curve_covered)),
    }


def rows(trials: int) -> Iterator[Row]:
    for case in CASES:
        found = measure(replace(case, trials=trials))
        shares = {"Called better": found["better"][0]}
        shares |= dict(zip(("Clicks covered", "DCG covered", "Revenue covered"), found["covered"], strict=True))
        truth, gain = found["truth"][0], found["gain"][0]
        facts = {"Truth": f"{truth:+z.1%}", "Estimate": f"{gain:+z.1%}"}
        yield Row(case.name, {name: Rate(round(share * trials), trials) for name, share in shares.items()}, facts)
