"""How often each alert rule fires on simulated series: `python benchmarks/alert_rates.py`.

A trial is one day of 50 series. Noise has a standard deviation of 1, so drops are in units of σ.
The table that this prints is the one in docs/monitoring.md.
"""

from dataclasses import dataclass

import numpy as np

from rankwh.monitoring.bounds import HISTORY_DAYS, WEEK, History, calibrated, three_sigma
from rankwh.settings.monitoring import Alerts

SERIES = 50
TRIALS = 4_000
SEED = 5


@dataclass(frozen=True)
class Case:
    name: str
    days: int = 28  # of history
    tail: int | None = None  # Student's degrees of freedom; normal if None
    weekend: float = 0  # how much lower two days of each week are
    is_sampling: bool = False  # the noise comes from the requests, so their variance tells of it
    lasted: int = 0  # days before the checked one on which the drop was already there


CASES = (
    Case("Normal, 28 days"),
    Case("Normal, 14 days", days=14),
    Case("Normal, 7 days", days=7),
    Case("Normal, all from sampling", is_sampling=True),
    Case("Normal, weekends 5σ lower", weekend=5),
    Case("Normal, fifth day of the drop", days=56, lasted=4),
    Case("Heavy tails, t(5)", tail=5),
    Case("Heavy tails, t(3)", tail=3),
)


def simulate(case: Case, trials: int) -> np.ndarray:
    """A row for each series of each trial; the last column is the checked day."""
    random = np.random.default_rng(SEED)
    shape = (trials * SERIES, HISTORY_DAYS + 1)
    if case.tail:
        values = random.standard_t(case.tail, shape) * np.sqrt(1 - 2 / case.tail)
    else:
        values = random.standard_normal(shape)
    weekdays = (np.arange(shape[0])[:, None] // SERIES + np.arange(shape[1])) % WEEK
    values -= case.weekend * (weekdays >= 5)
    values[:, : HISTORY_DAYS - case.days] = np.nan
    return values


def fires(rule: str, case: Case, values: np.ndarray, drop: float = 0) -> np.ndarray:
    values = values.copy()
    values[:, -1 - case.lasted :] -= drop
    requests = np.ones_like(values)
    history = History(values[:, :-1], requests[:, :-1])
    if rule == "three-sigma":
        return three_sigma(history).exclude(values[:, -1])
    variance = np.full(len(values), float(case.is_sampling))
    risk = Alerts().false_alarms / SERIES
    return calibrated(history, history, requests[:, -1], variance, risk).exclude(values[:, -1])


def rates(rule: str, case: Case, trials: int = TRIALS) -> dict[str, float]:
    values = simulate(case, trials)
    false_alarms = fires(rule, case, values)
    return {
        "Quiet days": 1 - false_alarms.reshape(trials, SERIES).any(axis=1).mean(),
        "False alarms a check": false_alarms.mean(),
        **{f"{drop}σ caught": fires(rule, case, values[: len(values) // 10], drop).mean() for drop in (4, 6, 8)},
    }


def main() -> None:
    rows = []
    for case in CASES:
        for rule in ("calibrated", "three-sigma"):
            shares = rates(rule, case)
            shown = {name: f"{share:.{3 if 'False' in name else 1}%}" for name, share in shares.items()}
            rows.append({"Noise and history": case.name, "Rule": rule, **shown})
    for cells in [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
