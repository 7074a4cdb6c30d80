"""What a model's labels cost in time, and how often the corrected intervals cover, on simulated data.

Run it as `python -m benchmarks.model_labels`.
"""

import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

import rankwh
from rankwh.reference.labels import corrected_mean, drawn_queries
from rankwh.statistics.significance import Estimate

QUERIES, LENGTH = 20_000, 50
PAIRS = f"""
    select 'q' || q as query_id, 'd' || (hash(q, d) % 100000000) as item_id, q, d,
        greatest(hash(q, d, 1) % 7, 3)::integer - 3 as grade, d + hash(q, d, 2) % 1000 / 50 as score
    from range({QUERIES}) as queries (q), range({LENGTH}) as items (d)
"""
FILES = {
    "run": "select query_id, item_id, score from pairs",
    "model": "select query_id, item_id, least(grade + (hash(q, d, 3) % 5 = 0)::integer, 3) as grade from pairs",
    "people, all pairs of 100 queries": "select query_id, item_id, grade from pairs where q < 100",
    "people, a fifth of 100 queries": "select query_id, item_id, grade from pairs where q < 100 and d >= 40",
    "people, 2 pairs of every query": "select query_id, item_id, grade from pairs where d >= 48",
}


def timings() -> None:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        database.execute(f"create table pairs as {PAIRS}")
        paths = {name: Path(folder, f"{nth}.csv") for nth, name in enumerate(FILES)}
        for name, sql in FILES.items():
            database.execute(f"copy ({sql}) to '{paths[name]}'")
        run, model = paths.pop("run"), paths.pop("model")
        rankwh.evaluate({"q": ["a"]}, {"q": ["a"]})  # This loads the templates.
        cases = {"plain eval": (model, None)} | {name: (path, model) for name, path in paths.items()}
        for name, (judgments, model_labels) in cases.items():
            start = time.process_time()
            rankwh.evaluate(run, judgments, model_labels=model_labels)
            print(f"{QUERIES * LENGTH:,} pairs, {name}: {time.process_time() - start:.2f} CPU seconds")


def coverage(trials: int = 400, drawn: int = 200, labelled: int = 20) -> None:
    """A pool is drawn from traffic that follows Zipf's law. Frequent queries score higher, and the model errs less."""
    random = np.random.default_rng(0)
    requests = 2000 // np.arange(1, 2001)
    covered = np.zeros(2)
    for trial in range(trials):
        truth = np.clip(random.normal(0.5 + 0.04 * np.log(requests), 0.2), 0, 1)
        model = truth + random.normal(0.12 - 0.01 * np.log(requests), 0.1)
        pool = drawn_queries({f"{trial} {nth}": each for nth, each in enumerate(requests.tolist())}, drawn)
        order = random.permutation(drawn)
        queries = np.array([int(query.split()[1]) for query in pool])[order]
        weights = np.array(list(pool.values()))[order]
        for nth, people in enumerate([truth[queries], np.where(np.arange(drawn) < labelled, truth[queries], np.nan)]):
            low, high = Estimate(*corrected_mean(people, model[queries], weights)).interval
            covered[nth] += low <= np.average(truth, weights=requests) <= high
    for people, share in zip([drawn, labelled], covered / trials, strict=True):
        print(f"People label {people} of {drawn} drawn queries: {share:.1%} of the intervals cover the traffic's mean")


if __name__ == "__main__":
    timings()
    coverage()
