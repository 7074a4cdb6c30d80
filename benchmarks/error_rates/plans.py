"""How often a simulated test of the planned length finds its change.

Each test is planned anew, from four weeks of its own traffic, and is looked at once, on the planned day. NumPy stands
in for the SQL that sums by user, and a test checks that the command agrees.
"""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.error_rates import Rate, Row
from rankwh.decisions.cohort import DAYS_BEFORE
from rankwh.decisions.findings import BETTER, Finding, correct
from rankwh.decisions.forecast import nearest_forecast, scale_of
from rankwh.statistics.estimator import Array, Cells, Difference
from rankwh.statistics.significance import LEVEL

KNOWN, FARTHEST, PLANNED_DAYS, TRIALS, SEED = 28, 90, 14, 250, 28
USERS, NEWCOMERS = 6_000, 1_000
# How many days a user stays, on average, and the changes that are planned for.
WORLDS = {
    "One visit": (1, 0.2, 0.1),
    "Three weeks": (21, 0.12, 0.09),
    "For good": (None, 0.12, 0.07),
}


def visits(random: np.random.Generator, stay: int | None, days: int = KNOWN + FARTHEST) -> tuple[Array, Array, Array]:
    """The day, user and expected clicks of each visit. Users differ in how often they come and click."""
    if stay is None:
        first, last = np.zeros(USERS, int), np.full(USERS, days)
    else:
        first = random.integers(-4 * stay, days, NEWCOMERS * (days + 4 * stay) // math.isqrt(stay))
        last = first + random.geometric(1 / stay, len(first)) - 1
    lengths = np.maximum(0, np.minimum(last + 1, days) - np.maximum(first, 0))
    user = np.repeat(np.arange(len(first)), lengths)
    day = np.maximum(first, 0)[user] + np.arange(len(user)) - (lengths.cumsum() - lengths)[user]
    comes = random.random(len(user)) < random.beta(1, 2, len(first))[user]
    return day[comes], user[comes], random.uniform(0.1, 1.5, len(first))[user[comes]]


def clicks_per_user(day: Array, user: Array, clicks: Array, span: range, before: int, has_arms: bool) -> Difference:
    def sums(first: int, end: int) -> Array:
        chosen, users = (day >= first) & (day < end), int(user.max()) + 1
        return np.where(np.bincount(user, chosen, users) > 0, np.bincount(user, chosen * clicks, users), np.nan)

    now, earlier = sums(span.start, span.stop), sums(span.start - before, span.start)
    entered = np.flatnonzero(~np.isnan(now))
    return Cells(entered, entered % 2 == 1 if has_arms else None).per_user(now[entered], earlier[entered])[0]


def planned_days(day: Array, user: Array, clicks: Array, known: int, change: float) -> int | None:
    """From the first `known` days, of which the first half stand in for the test's history."""
    before = min(DAYS_BEFORE, known // 2)

    def after(days: int) -> Difference:
        return clicks_per_user(day, user, clicks, range(before, before + days), before, has_arms=False)

    forecast = nearest_forecast(
        after, known - before, scale_of(0.5, change), lambda each: each.days_to_show(change, PLANNED_DAYS, LEVEL)
    )
    return forecast.days_to_show(change, PLANNED_DAYS, LEVEL) if forecast else None


def trial(
    random: np.random.Generator, stay: int | None, change: float, farthest: int = FARTHEST
) -> tuple[int, Finding]:
    day, user, expected = visits(random, stay, KNOWN + farthest)
    clicks = random.poisson(expected * (1 + change * (day >= KNOWN) * (user % 2)))
    days = min(farthest, planned_days(day, user, clicks, KNOWN, change) or farthest)
    difference = clicks_per_user(day, user, clicks, range(KNOWN, KNOWN + days), DAYS_BEFORE, has_arms=True)
    correct([found := Finding("clicks_per_user", difference, days / PLANNED_DAYS)])
    return days, found


def rows(trials: int) -> Iterator[Row]:
    random = np.random.default_rng(SEED)
    for name, (stay, *changes) in WORLDS.items():
        for change in changes:
            days, findings = zip(*(trial(random, stay, change) for _ in range(trials)), strict=True)
            found = Rate.of([finding.result == BETTER for finding in findings])
            yield Row(f"{name}, {change:+.0%}", {"Found": found}, {"Median days": f"{np.median(days):.0f}"})
