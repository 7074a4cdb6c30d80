"""How often each alert rule fires on simulated series: `python benchmarks/alert_rates.py`.

A trial is one day of 50 series: four totals and 46 segments, each with noise of its own. Changes are in standard
deviations (σ) of that noise. The table that this prints is the one in docs/alert-rules.md.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from rankwh.alerting.baseline import HISTORY_DAYS, MONTH, WEEK
from rankwh.alerting.bounds import Watched, calibrated, risks, three_sigma
from rankwh.alerting.watchlist import LEAST_DRIFT
from rankwh.settings.monitoring import Alerts

SERIES, TOTALS = 50, 4
TRIALS = 2_000
SEED = 5
LEVEL, SIGMA, REQUESTS = 0.5, 0.01, 1_000
DROP, DRIFT = 8, 0.2
_BURN_IN = 50
_BATCH = 10 * SERIES


@dataclass(frozen=True)
class Case:
    noise: str
    days: int = HISTORY_DAYS  # of history, on the day when a change begins
    tail: int | None = 3  # Student's degrees of freedom; normal if None
    correlation: float = 0  # of one day's noise with the next's
    weekend: float = 0  # how much lower two days of each week are
    sigma: float = SIGMA
    sampled: float = 0  # the part of the variance that is sampling error, when one model has all the traffic
    has_tests: bool = False
    rule: str = "calibrated"


CASES = (
    *(Case("t(3)", days) for days in (84, 42, 28, 14, 7)),
    *(Case("Normal", days, tail=None) for days in (84, 28, 7)),
    Case("t(3), weekends 5σ lower", weekend=5),
    Case("t(3), correlation 0.5", correlation=0.5),
    Case("t(3), correlation 0.5", 28, correlation=0.5),
    Case("t(3), correlation 0.8", correlation=0.8),
    Case("t(3), correlation 0.8", 28, correlation=0.8),
    Case("Normal, correlation 0.7", tail=None, correlation=0.7),
    Case("t(3), and as much sampling error", sampled=0.5),
    Case("The same, with tests that start and end", sampled=0.5, has_tests=True),
    Case("σ a tenth of the level, mostly sampling error", sigma=LEVEL / 10, sampled=0.9),
    Case("σ a tenth of the level, all t(3)", sigma=LEVEL / 10),
    Case("t(3)", rule="three-sigma"),
    Case("Normal", tail=None, rule="three-sigma"),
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


def rates(case: Case, trials: int = TRIALS, seed: int = SEED) -> dict[str, float]:
    """Changes are counted in the series that have traffic throughout."""
    noise, shares = simulate(case, trials, seed)
    elapsed = np.maximum(np.arange(noise.shape[1]) - HISTORY_DAYS + 1, 0)
    dropped = noise[: trials // 10 * SERIES] - DROP * (elapsed > 0)
    drifting = noise[: trials // 100 * SERIES] - DRIFT * elapsed
    first, second = fires(case, dropped, shares), fires(case, dropped, shares, 1)
    drifts = np.any([fires(case, drifting, shares, day) for day in range(MONTH)], axis=0)
    step = 2 if case.has_tests else 1
    return {
        "Quiet days": 1 - fires(case, noise, shares).any(axis=1).mean(),
        "Drop in a total, first day": first[:, :TOTALS:step].mean(),
        "Any drop, by the second day": (first | second)[:, ::step].mean(),
        "Drift, within 28 days": drifts[:, ::step].mean(),
    }


def main() -> None:
    for nth, case in enumerate(CASES):
        shares = {name: f"{share:.1%}" for name, share in rates(case).items()}
        row = {"Rule": case.rule, "Noise": case.noise, "History": f"{case.days} days", **shares}
        for cells in [row.values()] if nth else [row, ["---"] * len(row), row.values()]:
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
