"""How often `rankwh compare` gives a verdict on simulated tests: `python benchmarks/verdict_rates.py`.

Each test is looked at on each of its 56 days, and ends at its first verdict. NumPy stands in for the SQL that sums
by user; the split, the statistics and the verdict are the product's own, and a test checks that the command agrees.
The table that this prints is the one in docs/verdicts.md.
"""

import argparse
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from rankwh.decisions.findings import BETTER, INVALID, UNCLEAR, Finding
from rankwh.decisions.metrics import CAPPED, REQUESTS, REVENUE, Roles
from rankwh.decisions.split import FEW_MOVERS, examine
from rankwh.decisions.verdict import outcome, weigh
from rankwh.statistics.estimator import Array, Cells

DAYS, PLANNED_DAYS, RETENTION_DAYS = 56, 14, 7
USERS, TRIALS, SEED = 4_000, 400, 14
FIRST = date(2023, 7, 15)
ROLES = Roles("ndcg@10", "dcg@10_per_user", f"retention@{RETENTION_DAYS}")


@dataclass(frozen=True)
class World:
    name: str
    shares: tuple[float, ...] = (0.5,)  # of b; each but the last lasts a week
    keeps_arm: bool = False  # users keep the arm that they met first, when the shares change
    spread: float = 0.8  # of the logarithm of an order's value


WORLDS = (
    World("Steady, 50/50"),
    World("Ramp-up, users switch", (0.1, 0.5, 0.9)),
    World("Ramp-up, users keep their arm", (0.1, 0.5, 0.9), keeps_arm=True),
    World("Steady, 90/10, skewed revenue", (0.1,), spread=2),
)


@dataclass(frozen=True)
class Requests:
    """In order of their days."""

    day: Array
    user: Array
    is_b: Array
    ndcg: Array
    dcg: Array
    revenue: Array


def simulate(world: World, random: np.random.Generator, lift: float = 0, users: int = USERS) -> Requests:
    """Users differ in taste, in how often they come and in how much they browse. Lists do better as the weeks pass,
    and as a user comes back. Those of b are useful more often by the factor 1 + `lift`."""
    comes = random.random((DAYS, users)) < random.beta(1, 9, users)
    day, user = np.nonzero(comes)
    visit = comes.cumsum(axis=0)[day, user]
    repeats = random.poisson(random.lognormal(-0.7, 0.8, users)[user]) + 1
    day, user, visit = (np.repeat(each, repeats) for each in (day, user, visit))

    assigned_on = comes.argmax(axis=0)[user] if world.keeps_arm else day
    is_b = random.random(users)[user] < np.take(world.shares, assigned_on // 7, mode="clip")
    chance = random.beta(6, 8, users)[user] * (1 + 0.005 * day) * np.where(visit > 1, 1.2, 1) * (1 + lift * is_b)
    is_useful = random.random(len(day)) < chance
    ndcg = is_useful * random.beta(4, 2, len(day))
    buys = is_useful & (random.random(len(day)) < 0.2)
    revenue = buys * random.lognormal(3, world.spread, len(day)).round(2)
    return Requests(day, user, is_b, ndcg, ndcg * random.integers(1, 4, len(day)), revenue)


def look(requests: Requests, days: int, planned: float, one_look: bool = False) -> tuple[str, dict[str, Finding]]:
    """The verdict after so many days, and the findings behind it."""
    end = np.searchsorted(requests.day, days)
    day, user, is_b = requests.day[:end], requests.user[:end], requests.is_b[:end]
    users = int(user.max()) + 1
    first = np.full(users, end)
    np.minimum.at(first, user, np.arange(end))
    first_of, first = first[user], first[first < end]

    def by_day(rows: Array) -> Array:
        return np.bincount(2 * day[rows] + is_b[rows], minlength=2 * days).reshape(-1, 2)

    movers = np.count_nonzero(np.bincount(user, is_b != is_b[first_of]))
    visits = np.flatnonzero(np.diff(day * users + user, prepend=-1))
    new, active = by_day(first), by_day(visits) * (movers > FEW_MOVERS * len(first))
    split = examine("b", planned, [FIRST + timedelta(each) for each in range(days)], new, 0 * new, active)
    stage = np.searchsorted([(change - FIRST).days for change in split.changes], np.arange(days), side="right")[day]

    keys = (stage * users + user) * 2 + is_b
    sizes = np.bincount(keys)
    present = np.flatnonzero(sizes)
    one = np.zeros(len(sizes), int)
    one[keys] = np.arange(end)
    one, sizes = one[present], sizes[present].astype(float)
    stratum, share = stage[first_of[one]] * DAYS + stage[one], sizes / np.bincount(user)[user[one]]
    cells = Cells(user[one], is_b[one], stratum=stratum, share=share)
    ndcg, dcg, revenue = (
        np.bincount(keys, each[:end])[present] for each in (requests.ndcg, requests.dcg, requests.revenue)
    )
    differences = {ROLES.ndcg: cells.ratio(ndcg, sizes)[0]}
    totals = {ROLES.gain: dcg, REQUESTS: sizes, REVENUE: revenue}
    differences |= {name: cells.per_user(each)[0] for name, each in totals.items()}
    if capped := cells.capped(revenue):
        differences[CAPPED[REVENUE]] = capped
    findings = {
        name: Finding(name, each, None if one_look else days / PLANNED_DAYS) for name, each in differences.items()
    }

    if len(closed := first[day[first] + RETENTION_DAYS < days]):
        since = day - day[first_of]
        is_retained = np.bincount(user, (since >= 1) & (since <= RETENTION_DAYS))[user[closed]] > 0
        followed = Cells(user[closed], is_b[closed], stratum=stage[closed])
        progress = None if one_look else (days - RETENTION_DAYS) / PLANNED_DAYS
        findings[ROLES.retention] = Finding(ROLES.retention, followed.per_user(1.0 * is_retained)[0], progress)
    weigh([findings], ROLES)
    return INVALID if split.fault else outcome(findings), findings


def first_verdicts(world: World, trials: int, lift: float = 0, one_look: bool = False) -> list[tuple[str, int]]:
    """Each test's first verdict other than unclear, and its day."""
    random = np.random.default_rng([SEED, WORLDS.index(world), round(100 * lift)])
    found = []
    for _ in range(trials):
        requests = simulate(world, random, lift)
        verdicts = ((look(requests, days, world.shares[0], one_look)[0], days) for days in range(1, DAYS + 1))
        found.append(next((each for each in verdicts if each[0] != UNCLEAR), (UNCLEAR, DAYS)))
    return found


def rates(world: World, trials: int) -> dict[str, str]:
    same = [verdict for verdict, _ in first_verdicts(world, trials)]
    shares = {
        "False verdicts": np.mean([verdict not in (UNCLEAR, INVALID) for verdict in same]),
        "Falsely invalid": np.mean([verdict == INVALID for verdict in same]),
    }
    for lift in (0.1, 0.2):
        found = first_verdicts(world, trials // 2, lift)
        for days in (PLANNED_DAYS, DAYS):
            shares[f"+{lift:.0%} by day {days}"] = np.mean([each == BETTER and day <= days for each, day in found])
    return {"Test": world.name} | {name: f"{share:.{0 if '+' in name else 1}%}" for name, share in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=TRIALS, help="A/A tests of each kind; half as many for power")
    parser.add_argument("--world", type=int, choices=range(len(WORLDS)), help="only this row, counting from 0")
    options = parser.parse_args()
    for nth, world in enumerate(WORLDS if options.world is None else [WORLDS[options.world]]):
        row = rates(world, options.trials)
        for cells in [row, ["---"] * len(row), row.values()][2 * bool(nth) :]:
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
