"""Its Numba code is already compiled and cached when it is timed."""

import sys

from ranx import Qrels, Run, evaluate

if sys.argv[1].endswith(".parquet"):
    from nested import judgments_and_run

    judgments, run = judgments_and_run(*sys.argv[1:])
    scores = evaluate(Qrels(judgments), Run(run), ["ndcg@10", "map@10"])
else:
    scores = evaluate(Qrels.from_file(sys.argv[1], "trec"), Run.from_file(sys.argv[2], "trec"), ["ndcg@10", "map"])

for measure, value in scores.items():
    print(measure.replace("map", "ap"), value)
