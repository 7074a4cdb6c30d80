"""One lazy query, with no window over rows that are not relevant."""

import sys

import polars as pl

grade, position = pl.col("grade"), pl.col("position")
judgments = pl.scan_parquet(sys.argv[1])


def rank_in_query():
    """For sorted rows. It is faster than rank().over()."""
    row = pl.int_range(pl.len())
    return row + 1 - pl.when(pl.col("query_id").ne_missing(pl.col("query_id").shift())).then(row).forward_fill()


ideal = (
    judgments.sort("query_id", "grade", descending=[False, True])
    .with_columns(position=rank_in_query())
    .with_columns(gain=(position <= 10) * grade / (position + 1).log(2))
    .group_by("query_id")
    .agg(ideal=pl.sum("gain"), relevant=pl.len())
)
found = (
    pl.scan_parquet(sys.argv[2])
    .filter(position <= 10)
    .join(judgments, on=["query_id", "item_id"])
    .sort("query_id", "position")
    .with_columns(gain=grade / (position + 1).log(2), precision=rank_in_query() / position)
    .group_by("query_id")
    .agg(pl.sum("gain", "precision"))
)
means = ideal.join(found, on="query_id", how="left").select(
    ndcg=(pl.col("gain") / pl.col("ideal")).fill_null(0).mean(),
    ap=(pl.col("precision") / pl.col("relevant")).fill_null(0).mean(),
)
ndcg, ap = means.collect().row(0)
print("ndcg@10", ndcg)
print("ap@10", ap)
