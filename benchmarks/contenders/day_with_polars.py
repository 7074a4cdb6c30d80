"""The core of the daily job, by hand: grades, NDCG@10 and AP for each request. The arguments are the two logs.

It trusts them to be clean, and every event to name its request. It checks nothing and writes nothing.
"""

import sys

import polars as pl

kind, value, grade, position = map(pl.col, ("event_type", "value", "grade", "position"))
impressions = pl.scan_parquet(sys.argv[1])


def rank_in_request():
    """For sorted rows. It is faster than rank().over()."""
    row, request = pl.int_range(pl.len()), pl.col("request_id")
    return row + 1 - pl.when(request.ne_missing(request.shift())).then(row).forward_fill()


graded = (
    pl.scan_parquet(sys.argv[2])
    .with_columns(
        grade=pl.when(kind == "purchase")
        .then(3)
        .when((kind == "cart") | (kind == "dwell") & (value > 30))
        .then(2)
        .otherwise((kind == "dwell") & (value >= 5)),
        revenue=pl.when(kind == "purchase").then(value),
    )
    .filter(grade > 0)
    .group_by("request_id", "item_id")
    .agg(grade.max(), pl.sum("revenue"))
)
scored = (
    impressions.join(graded, on=["request_id", "item_id"])
    .sort("request_id", "position")
    .with_columns(gain=(position <= 10) * grade / (position + 1).log(2), precision=rank_in_request() / position)
    .sort("request_id", "grade", descending=[False, True])
    .with_columns(position=rank_in_request())
    .with_columns(ideal=(position <= 10) * grade / (position + 1).log(2))
    .group_by("request_id")
    .agg(pl.sum("revenue"), ndcg=pl.sum("gain") / pl.sum("ideal"), ap=pl.mean("precision"))
)
requests = (
    impressions.filter(position == 1)
    .select("request_id", "model")
    .join(scored, on="request_id", how="left")
    .fill_null(0)
    .collect(engine="streaming")
)
print("requests", len(requests))
for name, column in {"ndcg@10": "ndcg", "ap": "ap", "revenue": "revenue"}.items():
    print(name, requests[column].mean())
