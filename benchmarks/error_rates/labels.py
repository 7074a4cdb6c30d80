"""How often the interval of a mean from a model's labels, corrected by people's, holds the truth."""

from collections.abc import Iterator

import numpy as np

from benchmarks.error_rates import Rate, Row
from rankwh.reference.labels import corrected_mean, drawn_queries
from rankwh.statistics.significance import Estimate

TRIALS, DRAWN, SEED = 1_000, 200, 0
LABELLED = (DRAWN, 20)
REQUESTS = 2_000 // np.arange(1, 2_001)


def trial(random: np.random.Generator, number: int) -> list[bool]:
    """A pool is drawn from traffic that follows Zipf's law. Frequent queries score higher, and the model errs less."""
    truth = np.clip(random.normal(0.5 + 0.04 * np.log(REQUESTS), 0.2), 0, 1)
    model = truth + random.normal(0.12 - 0.01 * np.log(REQUESTS), 0.1)
    # The draw goes by the queries' names, so each trial has names of its own.
    pool = drawn_queries({f"{number} {nth}": each for nth, each in enumerate(REQUESTS.tolist())}, DRAWN)
    order = random.permutation(DRAWN)
    queries = np.array([int(query.split()[1]) for query in pool])[order]
    weights = np.array(list(pool.values()))[order]
    peoples = (np.where(np.arange(DRAWN) < labelled, truth[queries], np.nan) for labelled in LABELLED)
    intervals = (Estimate(*corrected_mean(people, model[queries], weights)).interval for people in peoples)
    return [low <= np.average(truth, weights=REQUESTS) <= high for low, high in intervals]


def rows(trials: int) -> Iterator[Row]:
    random = np.random.default_rng(SEED)
    covered = np.transpose([trial(random, number) for number in range(trials)])
    for labelled, outcomes in zip(LABELLED, covered, strict=True):
        yield Row(f"People label {labelled} queries", {"Covered": Rate.of(outcomes)})
