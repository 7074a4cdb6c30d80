"""How often `opportunities` finds a buried item, or a gain that is not there. Each simulated query is a trial."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet

import rankwh
from benchmarks.error_rates import Rate, Row
from rankwh.statistics.estimator import Array

DAY, EXPONENT, SEED = "2024-03-04", 0.8, 7
LOOKED_AT = np.arange(1, 9) ** -EXPONENT
FALLING = 0.4 - 0.04 * np.arange(8)
# Each item's chance of a click when it is looked at, in the logged order.
KINDS = {
    "The best item is seventh": np.where(np.arange(8) == 6, 0.8, FALLING),
    "Perfectly ranked": FALLING,
    "All items are equal": np.full(8, 0.3),
}
TRIALS = 300
# A kind of query, and its requests.
WORLDS = {
    "Buried, 50 requests": (KINDS["The best item is seventh"], 50),
    "Buried, 200": (KINDS["The best item is seventh"], 200),
    "Buried, 1,000": (KINDS["The best item is seventh"], 1_000),
    "Perfect order, 200": (KINDS["Perfectly ranked"], 200),
    "Equal items, 1,000": (KINDS["All items are equal"], 1_000),
}


def true_gain(appeal: Array) -> float:
    """Of the best order, in clicks per request."""
    return float(LOOKED_AT @ (np.sort(appeal)[::-1] - appeal))


def simulated(random: np.random.Generator, appeal: Array, queries: range, requests: int) -> dict[str, Array]:
    """Each user makes a query twice, and clicks a quarter more or less than the mean."""
    request, place = np.indices((len(queries) * requests, 8)).reshape(2, -1)
    eager = random.choice([0.75, 1.25], len(queries) * requests // 2)[request // 2]
    query, request = queries.start + request // requests, request + 1_000 * queries.start
    columns = {"request_id": request, "user_id": request // 2, "query": query, "item_id": 8 * query + place}
    return columns | {"position": place + 1, "click": random.random(len(place)) < eager * (LOOKED_AT * appeal)[place]}


def rows(trials: int) -> Iterator[Row]:
    """The queries of all worlds are judged together, in one day's log."""
    random = np.random.default_rng(SEED)
    queries = {name: range(nth * trials, (nth + 1) * trials) for nth, name in enumerate(WORLDS)}
    parts = [simulated(random, appeal, queries[name], requests) for name, (appeal, requests) in WORLDS.items()]
    log = pyarrow.concat_tables(map(pyarrow.table, parts))
    with tempfile.TemporaryDirectory() as scratch:
        config, file = Path(scratch, "rankwh.toml"), Path(scratch, "log.parquet")
        pyarrow.parquet.write_table(log.append_column("ts", pyarrow.repeat(DAY, len(log))), file)
        config.write_text(f'measures = ["ndcg@10"]\n[impressions]\npath = "log.parquet"\n[bias]\nexponent = {EXPONENT}')
        rankwh.metrics(DAY, config=config)
        found = {int(row["query"]): row for row in rankwh.opportunities(DAY, top=len(WORLDS) * trials, config=config)}
    for name, (appeal, requests) in WORLDS.items():
        low, high = np.array([[found[query][end] for query in queries[name]] for end in ("ci_low", "ci_high")])
        truth = true_gain(appeal) * requests
        yield Row(name, {"Called better": Rate.of(low > 0), "Covered": Rate.of((low <= truth) & (truth <= high))})
