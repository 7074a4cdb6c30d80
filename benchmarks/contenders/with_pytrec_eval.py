"""trec_eval's C code, through its Python binding."""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytrec_eval


def nested(path, convert):
    """Parquet as {query: {item: value}}, with the text ids that pytrec_eval wants."""
    import pyarrow.parquet

    found = defaultdict(dict)
    for batch in pyarrow.parquet.ParquetFile(path).iter_batches():
        queries, items, values = batch.columns
        columns = (queries.cast("string"), items.cast("string"), values)
        for query, item, value in zip(*(column.to_pylist() for column in columns), strict=True):
            found[query][item] = convert(value)
    return dict(found)


if sys.argv[1].endswith(".parquet"):
    judgments, run = nested(sys.argv[1], int), nested(sys.argv[2], lambda position: -float(position))
    measures = {"ndcg@10": "ndcg_cut_10", "ap@10": "map_cut_10"}
else:
    with Path(sys.argv[1]).open() as qrels, Path(sys.argv[2]).open() as lines:
        judgments, run = pytrec_eval.parse_qrel(qrels), pytrec_eval.parse_run(lines)
    measures = {"ndcg@10": "ndcg_cut_10", "ap": "map"}

scores = pytrec_eval.RelevanceEvaluator(judgments, set(measures.values())).evaluate(run)
for name, measure in measures.items():
    print(name, fmean(query[measure] for query in scores.values()))
