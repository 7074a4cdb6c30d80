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
LEVEL, SIGMA = 0.5, 0.01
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
    Case("t(3)", rule="three-sigma"),
    Case("Normal", tail=None, rule="three-sigma"),
)


def simulate(case: Case, trials: int, seed: int) -> np.ndarray:
    """A row for each series of each trial, in σ: HISTORY_DAYS of history, and then four weeks."""
    random = np.random.default_rng(seed)
    shape = (trials * SERIES, _BURN_IN + HISTORY_DAYS + MONTH)
    shocks = (
        random.standard_t(case.tail, shape) * np.sqrt(1 - 2 / case.tail) if case.tail else random.normal(size=shape)
    )
    noise = lfilter([np.sqrt(1 - case.correlation**2)], [1, -case.correlation], shocks)[:, _BURN_IN:]
    weekdays = (np.arange(len(noise))[:, None] // SERIES + np.arange(noise.shape[1])) % WEEK
    noise -= case.weekend * (weekdays >= 5)
    noise[:, : HISTORY_DAYS - case.days] = np.nan
    return noise


def fires(case: Case, noise: np.ndarray, day: int = 0) -> np.ndarray:
    """By trial and series, on a day of the four weeks. No sampling error is known, so none widens a limit."""
    values = LEVEL + SIGMA * noise[:, day : day + HISTORY_DAYS + 1]
    if case.rule == "three-sigma":
        return three_sigma(values).fires.reshape(-1, SERIES)
    is_total = np.arange(SERIES)[:, None] < TOTALS
    risk = risks(is_total, Alerts().false_alarms)
    found = []
    for batch in np.split(values, range(_BATCH, len(values), _BATCH)):
        ones, trials = np.ones((len(batch), 1)), (len(batch) // SERIES, 1)
        watched = Watched(batch, np.ones_like(batch), 0 * ones, -ones, np.tile(is_total, trials), LEAST_DRIFT * ones)
        found.append(calibrated(watched, np.tile(risk, trials)).fires)
    return np.concatenate(found).reshape(-1, SERIES)


def rates(case: Case, trials: int = TRIALS, seed: int = SEED) -> dict[str, float]:
    noise = simulate(case, trials, seed)
    elapsed = np.maximum(np.arange(noise.shape[1]) - HISTORY_DAYS + 1, 0)
    dropped = noise[: trials // 10 * SERIES] - DROP * (elapsed > 0)
    drifting = noise[: trials // 100 * SERIES] - DRIFT * elapsed
    first, second = fires(case, dropped), fires(case, dropped, 1)
    return {
        "Quiet days": 1 - fires(case, noise).any(axis=1).mean(),
        "Drop in a total, first day": first[:, :TOTALS].mean(),
        "Any drop, by the second day": (first | second).mean(),
        "Drift, within 28 days": np.any([fires(case, drifting, day) for day in range(MONTH)], axis=0).mean(),
    }


def main() -> None:
    for nth, case in enumerate(CASES):
        shares = {name: f"{share:.1%}" for name, share in rates(case).items()}
        row = {"Rule": case.rule, "Noise": case.noise, "History": f"{case.days} days", **shares}
        for cells in [row.values()] if nth else [row, ["---"] * len(row), row.values()]:
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
