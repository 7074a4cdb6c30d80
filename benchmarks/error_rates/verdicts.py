"""How often `rankwh compare` gives a verdict on simulated tests.

Each test is looked at on each of its 56 days, and ends at its first verdict. NumPy stands in for the SQL that sums
by user; the split, the statistics and the verdict are the product's own, and a test checks that the command agrees.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from benchmarks.error_rates import Rate, Row
from rankwh.decisions.cohort import DAYS_BEFORE
from rankwh.decisions.findings import BETTER, INVALID, UNCLEAR, Finding
from rankwh.decisions.metrics import CAPPED, REQUESTS, REVENUE, Roles
from rankwh.decisions.split import FEW_MOVERS, Split, examine
from rankwh.decisions.verdict import NOT_WORSE, outcome, weigh
from rankwh.statistics.estimator import Array, Cells

DAYS, PLANNED_DAYS, RETENTION_DAYS = 56, 14, 7
USERS, TRIALS, SEED, MARGIN = 4_000, 100, 14, 0.1
FIRST = date(2023, 7, 15)
ROLES = Roles("ndcg@10", "dcg@10_per_user", f"retention@{RETENTION_DAYS}")


@dataclass(frozen=True)
class World:
    name: str
    shares: tuple[float, ...] = (0.5,)  # of b; each but the last lasts a week
    keeps_arm: bool = False  # users keep the arm that they met first, when the shares change
    spread: float = 0.8  # of the logarithm of an order's value
    days_before: int = 0  # on which everyone got a
    signs_in: float = 0  # the chance, after each request, that a user does, and gets a from then on


WORLDS = (
    World("Steady, 50/50"),
    World("Ramp-up, users switch", (0.1, 0.5, 0.9)),
    World("Ramp-up, users keep their arm", (0.1, 0.5, 0.9), keeps_arm=True),
    World("Steady, 90/10, skewed revenue", (0.1,), spread=2),
    World("Steady, with history", days_before=DAYS_BEFORE),
    World("Users cross over to A", signs_in=0.1),
)


@dataclass(frozen=True)
class Requests:
    """In order of their days, which count from the test's first."""

    day: Array
    user: Array
    is_b: Array
    ndcg: Array
    dcg: Array
    revenue: Array

    def during(self, first: int, end: int) -> "Requests":
        part = slice(*np.searchsorted(self.day, [first, end]))
        return Requests(*(column[part] for column in vars(self).values()))


def simulate(world: World, random: np.random.Generator, lift: float = 0, users: int = USERS) -> Requests:
    """Users differ in taste, in how often they come and in how much they browse. Lists do better as the weeks pass,
    as a user comes back, and once they sign in. Those of b are useful more often by the factor 1 + `lift`."""
    comes = random.random((world.days_before + DAYS, users)) < random.beta(1, 9, users)
    day, user = np.nonzero(comes)
    visit = comes.cumsum(axis=0)[day, user]
    repeats = random.poisson(random.lognormal(-0.7, 0.8, users)[user]) + 1
    day, user, visit = (np.repeat(each, repeats) for each in (day - world.days_before, user, visit))

    assigned_on = comes.argmax(axis=0)[user] if world.keeps_arm else day
    is_b = random.random(users)[user] < np.take(world.shares, assigned_on // 7, mode="clip")
    signs_in = np.flatnonzero(random.random(len(day)) < world.signs_in)
    is_signed_in = np.arange(len(day)) > _first(user[signs_in], signs_in, users, len(day))[user]
    is_b &= (day >= 0) & ~is_signed_in
    chance = random.beta(6, 8, users)[user] * (1 + 0.005 * day) * np.where(visit > 1, 1.2, 1) * (1 + lift * is_b)
    chance *= np.where(is_signed_in, 1.3, 1)
    is_useful = random.random(len(day)) < chance
    ndcg = is_useful * random.beta(4, 2, len(day))
    buys = is_useful & (random.random(len(day)) < 0.2)
    revenue = buys * random.lognormal(3, world.spread, len(day)).round(2)
    return Requests(day, user, is_b, ndcg, ndcg * random.integers(1, 4, len(day)), revenue)


def _first(key: Array, row: Array, keys: int, otherwise: int) -> Array:
    """The first row of each key."""
    first = np.full(keys, otherwise)
    np.minimum.at(first, key, row)
    return first


def divide(requests: Requests, days: int, planned: float) -> tuple[Split, Array]:
    """The split, and the arm that each request counts for."""
    day, user, is_b = requests.day, requests.user, requests.is_b
    users, rows = int(user.max()) + 1, np.arange(len(day))
    first_of = _first(user, rows, users, len(day))[user]
    dates = [FIRST + timedelta(each) for each in range(days)]

    def by_day(chosen: Array) -> Array:
        return np.bincount(2 * day[chosen] + is_b[chosen], minlength=2 * days).reshape(-1, 2)

    new, movers = by_day(first_of == rows), np.count_nonzero(np.bincount(user, is_b != is_b[first_of]))
    if movers > FEW_MOVERS * new.sum():
        active = by_day(np.diff((day * users + user) * 2 + is_b, prepend=-1) != 0)
        split = examine("b", planned, dates, new, 0 * new, active)
        key = _stages(split, day) * abs(split.ramp) * users + user

        def drift_on(chosen: list[date]) -> tuple[float, float]:
            own = rows[np.isin(day, [(each - FIRST).days for each in chosen])]
            began = is_b[_first(key[own], own, int(key.max()) + 1, len(day))[key[own]]]
            drift = np.bincount(user[own], 1.0 * is_b[own] - began)
            return float(drift.sum()), float(drift @ drift)

        if not split.is_one_way(dates, drift_on):
            return split, is_b
    return examine("b", planned, dates, new, 0 * new, 0 * new), is_b[first_of]


def _stages(split: Split, day: Array) -> Array:
    return np.searchsorted([(change - FIRST).days for change in split.changes], day, side="right")


def look(
    everything: Requests, days: int, planned: float, margin: float | None = None
) -> tuple[str, dict[str, Finding]]:
    """The verdict after so many days, and the findings behind it."""
    requests, before = everything.during(0, days), everything.during(-DAYS_BEFORE, 0)
    split, is_b = divide(requests, days, planned)
    day, user, end = requests.day, requests.user, len(requests.day)
    users, stage = int(everything.user.max()) + 1, _stages(split, day)
    first = _first(user, np.arange(end), users, end)
    first_of, first = first[user], first[first < end]

    keys = (stage * users + user) * 2 + is_b
    sizes = np.bincount(keys)
    present = np.flatnonzero(sizes)
    one = np.zeros(len(sizes), int)
    one[keys] = np.arange(end)
    one, sizes = one[present], sizes[present].astype(float)
    stratum, share = stage[first_of[one]] * DAYS + stage[one], sizes / np.bincount(user)[user[one]]
    cells = Cells(user[one], is_b[one], stratum=stratum, share=share)

    def sums(name: str) -> tuple[Array, Array]:
        """For each cell, and for its user before the test."""
        earlier = np.bincount(before.user, getattr(before, name, None), users)[user[one]]
        return np.bincount(keys, getattr(requests, name, None))[present], np.where(is_known, earlier, np.nan)

    is_known = np.bincount(before.user, minlength=users)[user[one]] > 0
    ndcg, dcg, revenue, counts = map(sums, ("ndcg", "dcg", "revenue", "requests"))
    differences = {ROLES.ndcg: cells.ratio(ndcg[0], sizes, (ndcg[1], counts[1]) if is_known.any() else None)[0]}
    totals = {ROLES.gain: dcg, REQUESTS: counts, REVENUE: revenue}
    differences |= {name: cells.per_user(*each[: 1 + is_known.any()])[0] for name, each in totals.items()}
    if capped := cells.capped(revenue[0]):
        differences[CAPPED[REVENUE]] = capped
    findings = {name: Finding(name, each, days / PLANNED_DAYS) for name, each in differences.items()}

    if len(closed := first[day[first] + RETENTION_DAYS < days]):
        since = day - day[first_of]
        is_retained = np.bincount(user, (since >= 1) & (since <= RETENTION_DAYS))[user[closed]] > 0
        followed = Cells(user[closed], is_b[closed], stratum=stage[closed])
        progress = (days - RETENTION_DAYS) / PLANNED_DAYS
        findings[ROLES.retention] = Finding(ROLES.retention, followed.per_user(1.0 * is_retained)[0], progress)
    weigh([findings], ROLES)
    return INVALID if split.fault else outcome(findings, margin), findings


def first_verdicts(world: World, trials: int, lift: float = 0, margin: float | None = None) -> list[tuple[str, int]]:
    """Each test's first verdict other than unclear, and its day."""
    random = np.random.default_rng([SEED, WORLDS.index(world), round(100 * (1 + lift))])
    found = []
    for _ in range(trials):
        requests = simulate(world, random, lift)
        verdicts = ((look(requests, days, world.shares[0], margin)[0], days) for days in range(1, DAYS + 1))
        found.append(next((each for each in verdicts if each[0] != UNCLEAR), (UNCLEAR, DAYS)))
    return found


def rows(trials: int) -> Iterator[Row]:
    for world in WORLDS:
        same, better = first_verdicts(world, trials), first_verdicts(world, trials, 0.2)
        worse = first_verdicts(world, trials, -MARGIN, MARGIN)
        outcomes = {
            "False verdict": [verdict not in (UNCLEAR, INVALID) for verdict, _ in same],
            "Falsely invalid": [verdict == INVALID for verdict, _ in same],
            "Falsely not worse": [verdict == NOT_WORSE for verdict, _ in worse],
            "Gain found": [verdict == BETTER and day <= PLANNED_DAYS for verdict, day in better],
        }
        yield Row(world.name, {name: Rate.of(each) for name, each in outcomes.items()})
