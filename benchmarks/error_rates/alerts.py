"""How often each alert rule fires on simulated series.

A day has 50 series: four totals and 46 segments, each with noise of its own. Changes are in standard deviations (σ)
of that noise.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from benchmarks.error_rates import Rate, Row
from rankwh.alerting.baseline import HISTORY_DAYS, MONTH, WEEK
from rankwh.alerting.bounds import Watched, calibrated, risks, three_sigma
from rankwh.alerting.watchlist import LEAST_DRIFT
from rankwh.settings.monitoring import Alerts

SERIES, TOTALS = 50, 4
TRIALS = 1_000
SEED = 5
LEVEL, SIGMA, REQUESTS = 0.5, 0.01, 1_000
DROP, DRIFT = 8, 0.2
_BURN_IN = 50
_BATCH = 10 * SERIES


@dataclass(frozen=True)
class Case:
    name: str
    days: int = HISTORY_DAYS  # of history, on the day when a change begins
    tail: int | None = 3  # Student's degrees of freedom; normal if None
    correlation: float = 0  # of one day's noise with the next's
    weekend: float = 0  # how much lower two days of each week are
    sigma: float = SIGMA
    sampled: float = 0  # the part of the variance that is sampling error, when one model has all the traffic
    has_tests: bool = False
    rule: str = "calibrated"


CASES = (
    Case("Usual"),
    Case("28 days' history", 28),
    Case("7 days' history", 7),
    Case("Normal noise", tail=None),
    Case("Weekends 5σ lower", weekend=5),
    Case("Correlation 0.5", correlation=0.5),
    Case("Correlation 0.8, 28 days", 28, correlation=0.8),
    Case("Tests come and go", sampled=0.5, has_tests=True),
    Case("σ is 10%", sigma=LEVEL / 10),
    Case("Rule `three-sigma`", rule="three-sigma"),
)


def simulate(case: Case, trials: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The noise in σ, and the model's share of the traffic. Each has a row for each series of each trial, with
    HISTORY_DAYS of history and then four weeks."""
    random = np.random.default_rng(seed)
    shape = (trials * SERIES, _BURN_IN + HISTORY_DAYS + MONTH)
    shocks = (
        random.standard_t(case.tail, shape) * np.sqrt(1 - 2 / case.tail) if case.tail else random.normal(size=shape)
    )
    noise = lfilter([np.sqrt(1 - case.correlation**2)], [1, -case.correlation], shocks)[:, _BURN_IN:]
    shares = _shares_in_tests(trials, random) if case.has_tests else np.ones_like(noise)
    noise = np.sqrt(1 - case.sampled) * noise + np.sqrt(case.sampled / shares) * random.normal(size=noise.shape)
    weekdays = (np.arange(len(noise))[:, None] // SERIES + np.arange(noise.shape[1])) % WEEK
    noise -= case.weekend * (weekdays >= 5)
    noise[:, : HISTORY_DAYS - case.days] = np.nan
    return noise, shares


def _shares_in_tests(trials: int, random: np.random.Generator) -> np.ndarray:
    """Every other series is of a second model. For one to four weeks in five, it has 10% to 90% of the traffic."""
    days = np.arange(HISTORY_DAYS + MONTH) + random.integers(5 * WEEK, size=(trials, 1))
    is_running = days % (5 * WEEK) < random.integers(WEEK, MONTH + 1, size=(trials, 1))
    second = is_running * random.uniform(0.1, 0.9, size=(trials, 1))
    pairs = np.stack([1 - second, np.where(is_running, second, np.nan)], axis=1)
    return np.tile(pairs, (1, SERIES // 2, 1)).reshape(trials * SERIES, -1)


def fires(case: Case, noise: np.ndarray, shares: np.ndarray, day: int = 0) -> np.ndarray:
    """By trial and series, on a day of the four weeks."""
    days = slice(day, day + HISTORY_DAYS + 1)
    values, requests = LEVEL + case.sigma * noise[:, days], REQUESTS * np.nan_to_num(shares[: len(noise), days])
    if case.rule == "three-sigma":
        return three_sigma(values).fires.reshape(-1, SERIES)
    is_total = np.arange(SERIES)[:, None] < TOTALS
    is_served = requests[:, -1].reshape(-1, SERIES) > 0
    risk = np.concatenate([risks(is_total[served], Alerts().false_alarms) for served in is_served])
    found = np.zeros(len(values), bool)
    for batch in np.split(np.arange(len(risk)), range(_BATCH, len(risk), _BATCH)):
        rows, ones = np.flatnonzero(is_served)[batch], np.ones((len(batch), 1))
        variance = REQUESTS * case.sampled * case.sigma**2 * ones
        watched = Watched(values[rows], requests[rows], variance, -ones, LEAST_DRIFT * ones)
        found[rows] = calibrated(watched, risk[batch]).fires
    return found.reshape(-1, SERIES)


def rates(case: Case, trials: int) -> dict[str, Rate]:
    """A trial is a day for false alarms, and a series for changes. Only series with traffic throughout count there."""
    noise, shares = simulate(case, trials, SEED)
    elapsed = np.maximum(np.arange(noise.shape[1]) - HISTORY_DAYS + 1, 0)
    step = 2 if case.has_tests else 1

    def found(change: np.ndarray, within: int, watched: int = SERIES) -> Rate:
        changed = noise[: math.ceil(trials * step / watched) * SERIES] - change
        has_fired = np.any([fires(case, changed, shares, day) for day in range(within)], axis=0)
        return Rate.of(has_fired[:, :watched:step].ravel()[:trials])

    return {
        "False alarm": Rate.of(fires(case, noise, shares).any(axis=1)),
        "Total's drop, day 1": found(DROP * (elapsed > 0), 1, TOTALS),
        "Any drop, day 2": found(DROP * (elapsed > 0), 2),
        "Drift, day 28": found(DRIFT * elapsed, MONTH),
    }


def rows(trials: int) -> Iterator[Row]:
    return (Row(case.name, rates(case, trials)) for case in CASES)
