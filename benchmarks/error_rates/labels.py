"""How often the interval of a mean from a model's labels, corrected by people's, holds the truth."""

from collections.abc import Iterator

import numpy as np
import pyarrow

import rankwh
from benchmarks.error_rates import Rate, Row
from rankwh.reference.labels import corrected_mean, drawn_queries
from rankwh.statistics.estimator import Array
from rankwh.statistics.significance import Estimate

TRIALS, DRAWN, SEED = 1_000, 200, 0
LABELLED = (DRAWN, 20)
ITEMS, SHOWN, PAIRS = 20, 5, 4
REQUESTS = 2_000 // np.arange(1, 2_001)


def whole_queries(random: np.random.Generator, number: int) -> list[bool]:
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


def graded(random: np.random.Generator, queries: int) -> tuple[Array, Array, Array]:
    """True grades, the model's, and a run. The model overrates items with the query's words, and the run seeks them."""
    shape = (queries, ITEMS)
    truth, has_words = random.choice(4, shape, p=[0.5, 0.25, 0.15, 0.1]), random.random(shape) < 0.3
    model = np.clip(truth + has_words + random.choice([-1, 0, 1], shape, p=[0.15, 0.7, 0.15]), 0, 3)
    return truth, model, np.argsort(-truth - random.normal(0, 1.2, shape) - 2 * has_words)[:, :SHOWN]


def true_ndcg(random: np.random.Generator) -> float:
    truth, _, run = graded(random, 200_000)
    discounts = 1 / np.log2(np.arange(SHOWN) + 2)
    best = -np.sort(-truth)[:, :SHOWN] @ discounts
    return float(np.mean(np.take_along_axis(truth, run, axis=1) @ discounts / np.where(best, best, 1)))


def few_pairs(random: np.random.Generator, ndcg: float) -> bool:
    """People label a few items of every query. The items are in no order, so the first are a random draw."""

    def labels(grades: Array) -> pyarrow.Table:
        query, item = np.indices(grades.shape).reshape(2, -1)
        return pyarrow.table({"query_id": query, "item_id": item, "grade": grades.ravel()})

    truth, model, run = graded(random, DRAWN)
    people = labels(truth[:, :PAIRS])
    [row] = rankwh.evaluate(dict(enumerate(run.tolist())), people, f"ndcg@{SHOWN}", model_labels=labels(model))
    return bool(row["value_low"] <= ndcg <= row["value_high"])


def rows(trials: int) -> Iterator[Row]:
    random = np.random.default_rng(SEED)
    covered = np.transpose([whole_queries(random, number) for number in range(trials)])
    for labelled, outcomes in zip(LABELLED, covered, strict=True):
        yield Row(f"People label {labelled} queries", {"Covered": Rate.of(outcomes)})
    # These trials go through the whole command, and are far slower.
    ndcg = true_ndcg(random)
    outcomes = [few_pairs(random, ndcg) for _ in range(min(trials, 200))]
    yield Row(f"People label {PAIRS} of each query's {ITEMS} items", {"Covered": Rate.of(outcomes)})
