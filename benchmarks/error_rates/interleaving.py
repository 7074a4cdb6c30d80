"""Interleaving on simulated users, beside an A/B test.

Two rankers sort twenty items by their appeal, blurred by noise, and show ten. An item is clicked with its appeal,
times the user's eagerness, times the chance that its position is seen.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.error_rates import Rate, Row
from rankwh.decisions.findings import Finding, correct
from rankwh.decisions.interleaving import preference
from rankwh.statistics.estimator import Array, Cells

ITEMS, SHOWN, REQUESTS = 20, 10, 3
DAYS, PLANNED_DAYS, USERS_A_DAY, TRIALS = 56, 14, 50, 400
USERS, SEED = 200_000, 14


def rank(random: np.random.Generator, blurs: tuple[float, float], alike: float) -> tuple[Array, Array]:
    """The items' appeal and both rankers' scores, for a request of each user. `alike` is their noise's correlation."""
    appeal = 0.6 * random.random((USERS, ITEMS)) ** 2
    shared, own = random.standard_normal(appeal.shape), random.standard_normal((2, *appeal.shape))
    return appeal, appeal + np.reshape(blurs, (2, 1, 1)) * (alike**0.5 * shared + (1 - alike) ** 0.5 * own)


def draft(random: np.random.Generator, scores: Array) -> tuple[Array, Array]:
    """The lists, and each position's team: 0, 1, or -1 where the rankers agree."""
    scores, lists, filled = scores.copy(), np.arange(USERS), np.zeros(USERS, int)
    items, teams = np.zeros((2, USERS, 2 * SHOWN), int)
    for _ in range(SHOWN):
        picks, first = scores.argmax(axis=2), random.integers(2, size=USERS)
        agree = picks[0] == picks[1]
        for offset, team in enumerate([first, 1 - first]):
            items[lists, filled + offset] = picks[team, lists]
            teams[lists, filled + offset] = np.where(agree, -1, team)
            scores[:, lists, picks[team, lists]] = -np.inf
        filled += 2 - agree
    return items[:, :SHOWN], teams[:, :SHOWN]


def simulate(random: np.random.Generator, blurs: tuple[float, float], alike: float) -> tuple[Array, Array]:
    """Each user's clicks on each team's items if interleaved, and on each ranker's own lists if not."""
    chance = random.beta(2, 2, (USERS, 1)) / np.arange(1, SHOWN + 1) ** 0.7
    credits, alone = np.zeros((2, 2, USERS))
    for _ in range(REQUESTS):
        appeal, scores = rank(random, blurs, alike)
        mixed, teams = draft(random, scores)
        lists = np.array([*np.argsort(-scores, axis=2)[:, :, :SHOWN], mixed])
        clicks = random.random(lists.shape) < chance * np.take_along_axis(appeal[None], lists, axis=2)
        alone += clicks[:2].sum(axis=2)
        credits += [(clicks[2] & (teams == team)).sum(axis=1) for team in (0, 1)]
    return credits, alone


def finding(credits: Array, progress: float | None) -> Finding:
    found = Finding("clicks", preference(Cells(np.arange(credits.shape[1])), *credits)[0], progress)
    correct([found])
    return found


def false_verdicts(random: np.random.Generator, alike: float, trials: int) -> Rate:
    """Each trial draws its users from those of two equal rankers, and is looked at daily."""
    credits, _ = simulate(random, (0.3, 0.3), alike)
    # Every user comes once more with the teams swapped, or a chance lead in this pool would be true of every trial.
    credits = np.hstack([credits, credits[::-1]])
    tests = (credits[:, random.integers(2 * USERS, size=DAYS * USERS_A_DAY)] for _ in range(trials))
    days = range(1, DAYS + 1)
    looks = ((finding(each[:, : day * USERS_A_DAY], day / PLANNED_DAYS).is_clear for day in days) for each in tests)
    return Rate.of([any(each) for each in looks])


def saving(random: np.random.Generator, alike: float) -> float:
    """The users that an A/B test on clicks needs, over those that interleaving needs: the ratio of their squared z."""
    credits, alone = simulate(random, (0.3, 0.24), alike)
    cells = Cells(np.arange(2 * USERS), np.arange(2 * USERS) >= USERS)
    mixed, apart = finding(credits, None).estimate, cells.per_user(alone.ravel())[0].estimate
    assert mixed and apart
    return (mixed.value**2 / mixed.variance / USERS) / (apart.value**2 / apart.variance / (2 * USERS))


def rows(trials: int) -> Iterator[Row]:
    random = np.random.default_rng(SEED)
    for name, alike in {"Similar rankers": 0.95, "Unrelated rankers": 0}.items():
        facts = {"Saving": f"{float(f'{saving(random, alike):.1g}'):g}×"}
        yield Row(name, {"False verdict": false_verdicts(random, alike, trials)}, facts)
