"""trec_eval's C code, through its Python binding."""

import sys
from pathlib import Path
from statistics import fmean

import pytrec_eval

if sys.argv[1].endswith(".parquet"):
    from nested import judgments_and_run

    judgments, run = judgments_and_run(*sys.argv[1:])
    measures = {"ndcg@10": "ndcg_cut_10", "ap@10": "map_cut_10"}
else:
    with Path(sys.argv[1]).open() as qrels, Path(sys.argv[2]).open() as lines:
        judgments, run = pytrec_eval.parse_qrel(qrels), pytrec_eval.parse_run(lines)
    measures = {"ndcg@10": "ndcg_cut_10", "ap": "map"}

scores = pytrec_eval.RelevanceEvaluator(judgments, set(measures.values())).evaluate(run)
for name, measure in measures.items():
    print(name, fmean(query[measure] for query in scores.values()))
