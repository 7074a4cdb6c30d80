"""How often `opportunities` finds a buried item, or a gain that is not there: `python benchmarks/opportunity_rates.py`.

Each simulated query is a trial, and all are judged in one run. The table that this prints is in docs/opportunities.md.
"""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet

import rankwh
from rankwh.statistics.estimator import Array

DAY, EXPONENT, SEED = "2024-03-04", 0.8, 7
LOOKED_AT = np.arange(1, 9) ** -EXPONENT
FALLING = 0.4 - 0.04 * np.arange(8)
# Each item's chance of a click when it is looked at, in the logged order.
KINDS = {
    "The best item is seventh": np.where(np.arange(8) == 6, 0.8, FALLING),
    "Perfectly ranked": FALLING,
    "Perfectly ranked, and seldom clicked": FALLING / 10,
    "All items are equal": np.full(8, 0.3),
}
# The requests for a query, and the queries of each kind.
SIZES = {50: 500, 200: 500, 1_000: 100}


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


def main() -> None:
    random, cases, tables, start = np.random.default_rng(SEED), [], [], 0
    for requests, count in SIZES.items():
        for kind, appeal in KINDS.items():
            cases.append((kind, requests, queries := range(start, start := start + count)))
            tables.append(pyarrow.table(simulated(random, appeal, queries, requests)))
    log = pyarrow.concat_tables(tables)
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "rankwh.toml")
        pyarrow.parquet.write_table(
            log.append_column("ts", pyarrow.repeat(DAY, len(log))), Path(scratch, "log.parquet")
        )
        config.write_text(f'measures = ["ndcg@10"]\n[impressions]\npath = "log.parquet"\n[bias]\nexponent = {EXPONENT}')
        rankwh.metrics(DAY, config=config)
        found = {int(row["query"]): row for row in rankwh.opportunities(DAY, top=start, config=config)}
    print("| The query | Requests | Trials | True gain | Mean estimate | Called better | Covered |")
    print("|---|---|---|---|---|---|---|")
    for kind, requests, queries in sorted(cases, key=lambda case: list(KINDS).index(case[0])):
        gain, low, high = np.array([[found[each][name] for each in queries] for name in ("gain", "ci_low", "ci_high")])
        truth = true_gain(KINDS[kind]) * requests
        print(
            f"| {kind} | {requests:,} | {len(queries)} | {truth:.1f} | {gain.mean():.1f} | {np.mean(low > 0):.1%} "
            f"| {np.mean((low <= truth) & (truth <= high)):.1%} |"
        )


if __name__ == "__main__":
    main()
