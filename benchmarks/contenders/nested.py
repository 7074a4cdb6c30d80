"""Parquet as {query: {item: value}} with text ids, which is what pytrec_eval, ir_measures and ranx work on."""

from collections import defaultdict

import pyarrow.parquet as pq


def read(path, convert):
    nested = defaultdict(dict)
    for batch in pq.ParquetFile(path).iter_batches():
        queries, items, values = batch.columns
        columns = (queries.cast("string"), items.cast("string"), values)
        for query, item, value in zip(*(column.to_pylist() for column in columns), strict=True):
            nested[query][item] = convert(value)
    return dict(nested)


def judgments_and_run(judgments, run):
    return read(judgments, int), read(run, lambda position: -float(position))
